"""`kpe status`"""

from collections.abc import Iterator
from datetime import datetime

import click
import msgspec

from kpe_core.article import JAPAN
from streams import settings
from streams.cli.output import write


class Refused(msgspec.Struct):
    reason: str
    message: str
    refused_at: datetime


class Status(msgspec.Struct, tag="status"):
    article_id: str
    state: str
    refused: list[Refused]
    """Its records among the dead letters. A refused correction leaves the earlier version's state."""
    status: str | None = None
    version: str | None = None
    embargo_until: datetime | None = None
    superseded: list[str] = []


@click.command()
@click.argument("article_id", metavar="ID")
@click.option("--version", help="Ask about one version, which may have been superseded.")
@settings.cluster
@settings.redis
def status(article_id: str, version: str | None, cluster: settings.Cluster, redis_url: str) -> None:
    """Say what became of an article: published, embargoed, withdrawn, superseded, expired or refused.

    It exits with 1 if the article is unknown, as it is until a worker has read it.
    """
    from kpe_core.linking.reader import Reader
    from streams.redis_store import RedisStore
    from streams.service.dead_letters import DeadLetters

    fate = Reader(RedisStore(redis_url, cluster.prefix)).fate(article_id)
    refused = [
        Refused(letter.reason, letter.message, letter.refused_at)
        for letter in DeadLetters(cluster).read()
        if letter.article_id == article_id
    ]
    found = Status(article_id, "refused" if refused else "unknown", refused)
    if fate:
        found = msgspec.structs.replace(found, **msgspec.structs.asdict(fate))
        if version not in (None, fate.version):
            found.state = "superseded" if version in fate.superseded else "unknown"
    write([found], _describe)
    if found.state == "unknown":
        raise click.exceptions.Exit(1)


def _describe(found: Status) -> Iterator[str]:
    yield f"{found.article_id}: {found.state}"
    if found.version:
        yield f"  current version: {found.version} ({found.status})"
    if found.embargo_until:
        yield f"  a version is held until {found.embargo_until.astimezone(JAPAN).isoformat()}"
    if found.superseded:
        yield f"  superseded versions: {', '.join(found.superseded)}"
    for record in found.refused:
        yield f"  refused at {record.refused_at.astimezone(JAPAN):%F %T}: {record.message} ({record.reason})"
