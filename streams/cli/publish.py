"""`kpe publish`"""

from typing import BinaryIO

import click

from kpe_core.reading.files import Refusal
from streams import settings
from streams.cli import options
from streams.cli.terminal import counted, note


@click.command()
@options.input_file
@settings.cluster
def publish(file: BinaryIO, encoding: str, cluster: settings.Cluster) -> None:
    """Send the articles in FILE to the input topic, and wait until Kafka has confirmed them.

    It is safe to run again after a failure: an article that comes twice is counted once.
    """
    from streams.service import clients

    sent = 0
    for record, fitted in clients.publish(cluster, options.accepted_records(file, encoding)):
        sent += fitted
        if not fitted:
            refusal = Refusal(record.line, "too_large", "the record is over the topic's max.message.bytes")
            options.report_refusal(getattr(file, "name", "<stdin>"), refusal)
    note(f"Sent {counted(sent, 'article')} to {cluster.name('articles')}; refused {options.refused_count():,}.")
