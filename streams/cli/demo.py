"""`kpe demo`"""

import threading
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import click

from kpe_core.linking.store import Store
from kpe_core.reading.files import Record
from streams import samples, settings
from streams.cli import options
from streams.cli.output import write_events
from streams.cli.terminal import counted, note

_PORTION_BYTES = 1 << 20
"""Fed at a time, as the embedded broker drops what is over 5 MB a partition, read or not."""


@click.command()
@click.argument("file", type=click.File("rb"), default=lambda: samples.PATH)
@options.encoding
@settings.http
@options.model
@options.house_words
def demo(
    file: BinaryIO,
    encoding: str,
    http: str,
    http_token: str | None,
    model_path: Path | None,
    keep_words: Path | None,
    block_words: Path | None,
) -> None:
    """Run the worker on an embedded broker and store, and feed it FILE or the invented samples.

    It needs no servers and keeps nothing. Ctrl-C stops it.
    """
    import asyncio

    from kpe_core.linking.settings import LinkSettings
    from kpe_core.text.house_words import HouseWords
    from streams import logs
    from streams.service.embedded import EmbeddedBroker, EmbeddedStore
    from streams.service.worker import Worker, WorkerSettings

    logs.configure("warning")
    note("Starting a worker on an embedded broker and store. The demo keeps nothing.")
    words, records = HouseWords.read(keep_words, block_words), options.accepted_records(file, encoding)
    with EmbeddedBroker() as broker:
        cluster, store = settings.Cluster(broker.address), EmbeddedStore()
        worker = Worker(WorkerSettings(cluster, http, http_token, model_path, words, LinkSettings()), store)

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
    """Print events until `stopped`, and feed the next portion whenever all is quiet."""
    from streams.service import clients

    fed, feeding = 0, True
    for events in clients.events(cluster, from_beginning=True):
        if stopped.is_set():
            return
        write_events(events, readable=True)
        if feeding and not events and not (fed and clients.backlog(cluster, store)):
            sent = sum(fitted for _, fitted in clients.publish(cluster, _portion(records)))
            fed, feeding = fed + sent, sent > 0
            if not feeding:
                click.echo(err=True)
                note(f"Fed {counted(fed, 'article')}. See their stories at {url}")
                note(f"To send more: kpe publish --kafka {cluster.kafka} FILE")
                note("Ctrl-C stops the demo, which keeps nothing.")


def _portion(records: Iterator[Record]) -> Iterator[Record]:
    size = 0
    while size < _PORTION_BYTES and (record := next(records, None)):
        size += len(record.value)
        yield record
