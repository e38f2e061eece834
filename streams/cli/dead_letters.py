"""`kpe dead-letters list` and `replay`"""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from kpe_core.article import JAPAN
from streams import settings
from streams.cli.output import write
from streams.cli.terminal import counted, note

if TYPE_CHECKING:
    from streams.service.dead_letters import DeadLetter


@click.group()
def dead_letters() -> None:
    """Show the records that the service refused, or send them in again."""


@dead_letters.command("list")
@click.option("--all", "replayed_too", is_flag=True, help="Also those that have been replayed.")
@settings.cluster
def list_letters(replayed_too: bool, cluster: settings.Cluster) -> None:
    """Print the refused records that have not been replayed, oldest first.

    As JSON, each has its original bytes, which may be under embargo.
    """
    from streams.service.dead_letters import DeadLetters

    reasons: Counter[str] = Counter()
    for letter in DeadLetters(cluster).read(replayed_too=replayed_too):
        write([letter], describe)
        reasons[letter.reason] += 1
    details = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
    note(counted(reasons.total(), "dead letter") + (details and f": {details}"))


@dead_letters.command()
@settings.cluster
def replay(cluster: settings.Cluster) -> None:
    """Send each listed record in again as it was, once the cause is mended.

    One that is refused again is listed again, once.
    """
    from streams.service.dead_letters import DeadLetters

    sent = lost = 0
    for letter in DeadLetters(cluster).replay():
        sent, lost = sent + (not letter.truncated), lost + letter.truncated
        if letter.truncated:
            note(f"{_place(letter)} was too large to keep; send it again from its source")
    note(f"Sent {counted(sent, 'record')} in again.")
    if lost:
        raise click.exceptions.Exit(1)


def describe(letter: DeadLetter) -> Iterator[str]:
    yield f"{letter.refused_at.astimezone(JAPAN):%F %T}  {letter.reason}  {letter.article_id or '-'}  {_place(letter)}"
    yield f"  {letter.message}"


def _place(letter: DeadLetter) -> str:
    return f"{letter.origin.topic}[{letter.origin.partition}] offset {letter.origin.offset}"
