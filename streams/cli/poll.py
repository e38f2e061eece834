"""`kpe poll`"""

from collections.abc import Iterator
from functools import partial

import click
import msgspec

from kpe_core.reading.files import Record
from streams import settings
from streams.cli import options
from streams.cli.output import write
from streams.cli.terminal import counted, note

_POSITIVE = click.FloatRange(min=0, max=1e6, min_open=True)


@click.command()
@click.argument("urls", metavar="URL...", nargs=-1, required=True, envvar="KPE_FEEDS")
@click.option("--once", is_flag=True, help="Look at each feed once, and stop.")
@click.option("--print", "to_output", is_flag=True, help="Print the articles in place of sending them. Needs no Kafka.")
@options.setting("--interval", type=_POSITIVE, default=60, metavar="SECONDS", help="Between looks at a feed.")
@options.setting("--timeout", type=_POSITIVE, default=30, metavar="SECONDS", help="For one whole request.")
@options.setting("--max-megabytes", type=_POSITIVE, default=20, metavar="NUMBER", help="Of a feed, decompressed.")
@options.field_map
@settings.cluster
@settings.log_level
def poll(
    urls: tuple[str, ...],
    once: bool,
    to_output: bool,
    interval: float,
    timeout: float,
    max_megabytes: float,
    cluster: settings.Cluster,
    log_level: str,
) -> None:
    """Publish what is new or changed in RSS and Atom feeds, until SIGTERM or Ctrl-C.

    What has been sent is remembered in Kafka. Put addresses that hold a secret in KPE_FEEDS, with spaces between.
    """
    import asyncio

    from streams import logs
    from streams.polling.feeds import Feed
    from streams.polling.fetching import Limits
    from streams.polling.memory import Memory
    from streams.polling.poller import Poller
    from streams.service import clients

    try:
        feeds = [Feed.parse(url, number) for number, url in enumerate(dict.fromkeys(urls), 1)]
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    logs.configure(log_level)
    send, memory = (_print, Memory()) if to_output else (partial(clients.publish, cluster), Memory(cluster))
    poller = Poller(send, memory, options.chosen_map(), Limits(timeout, round(max_megabytes * 1e6)))
    asyncio.run(poller.run(feeds, None if once else interval))
    if once:
        done = f"{'Printed' if to_output else 'Sent'} {counted(poller.sent, 'article')}"
        note(f"{done}; refused {poller.refused:,}; {poller.failed:,} of {counted(len(feeds), 'feed')} failed.")
        raise click.exceptions.Exit(1 if poller.refused or poller.failed else 0)


def _print(records: list[Record]) -> Iterator[tuple[Record, bool]]:
    write([msgspec.Raw(record.value) for record in records], lambda value: [bytes(value).decode()])
    return ((record, True) for record in records)
