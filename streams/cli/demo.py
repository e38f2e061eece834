"""`kpe demo`"""

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click
from click.core import ParameterSource

from kpe_core.reading.files import Record
from streams import samples, settings
from streams.cli import options
from streams.cli.output import write_events
from streams.cli.terminal import counted, note

if TYPE_CHECKING:
    from kpe_core.linking.storage.store import Store

_NO_LIMITS = {"window_articles": 1_000_000_000, "window_days": 365_000}


@click.command()
@click.argument("file", type=click.File("rb"), default=lambda: samples.PATH)
@options.encoding
@settings.http
@options.model
@options.house_words
@options.window
def demo(
    file: BinaryIO,
    encoding: str,
    http: str,
    http_token: str | None,
    editors: dict[str, str],
    model_path: Path | None,
    keep_words: Path | None,
    block_words: Path | None,
    **window: Any,
) -> None:
    """Run the worker on an embedded broker and store, and feed it FILE or the invented samples.

    It needs no servers and keeps nothing. The window has only the limits that you give. Ctrl-C stops it.
    """
    import asyncio

    from kpe_core.linking.settings import LinkSettings
    from kpe_core.text.house_words import HouseWords
    from streams import logs
    from streams.service.embedded import EmbeddedBroker, EmbeddedStore
    from streams.service.worker import Worker, WorkerSettings
    from streams.web.access import Access

    logs.configure("warning")
    note("Starting a worker on an embedded broker and store. The demo keeps nothing.")
    words, records = HouseWords.read(keep_words, block_words), options.accepted_records(file, encoding)
    source = click.get_current_context().get_parameter_source
    window |= {name: limit for name, limit in _NO_LIMITS.items() if source(name) == ParameterSource.DEFAULT}
    with EmbeddedBroker() as broker:
        cluster, store = settings.Cluster(broker.address), EmbeddedStore()
        linking, field_map = LinkSettings(**window), options.chosen_map()
        access = Access(http_token, editors, local_editor=None if editors else "demo")
        worker = Worker(WorkerSettings(cluster, http, access, model_path, words, linking, field_map), store)

        async def show(url: str) -> None:
            stopped = threading.Event()
            try:
                await asyncio.to_thread(_show, cluster, store, records, url, stopped)
            finally:
                stopped.set()

        worker.run(beside=show)
    note("Stopped. Nothing was kept.")


def _show(
    cluster: settings.Cluster, store: Store, records: Iterator[Record], url: str, stopped: threading.Event
) -> None:
    """Feed the records, and print events until `stopped`."""
    from streams.parallel import ReadAhead
    from streams.service import clients

    sending, fed, announced = ReadAhead(fitted for _, fitted in clients.publish(cluster, records)), 0, False
    for events in clients.events(cluster, from_beginning=True):
        if stopped.is_set():
            return
        write_events(events, readable=True)
        fed += sum(sending.take(sending.waiting + 1, wait=False))
        if sending.error:
            raise sending.error
        if sending.ended and not (announced or events or clients.backlog(cluster, store)):
            announced = True
            click.echo(err=True)
            note(f"Fed {counted(fed, 'article')}. See their stories at {url}")
            note(f"To send more: kpe publish --kafka {cluster.kafka} FILE")
            note("Ctrl-C stops the demo, which keeps nothing.")
