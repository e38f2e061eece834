"""`kpe unlink`, `detach` and `block`. An order goes into the log, so it lasts through restarts and rebuilds."""

from typing import TYPE_CHECKING

import click

from streams import settings
from streams.cli.terminal import note

if TYPE_CHECKING:
    from kpe_core.linking.inputs import Input

_undo = click.option("--undo", is_flag=True, help="Lift the order.")


@click.command()
@click.argument("first")
@click.argument("second")
@_undo
@settings.cluster
def unlink(first: str, second: str, undo: bool, cluster: settings.Cluster) -> None:
    """Keep the articles FIRST and SECOND out of each other's related lists, now and later."""
    from kpe_core.linking.inputs import Unlink

    if first == second:
        raise click.UsageError("give the ids of two different articles")
    effect = "may list each other again" if undo else "will not list each other"
    _order(cluster, Unlink(first, second, undo), f"{first} and {second} {effect}")


@click.command()
@click.argument("article_id", metavar="ID")
@_undo
@settings.cluster
def detach(article_id: str, undo: bool, cluster: settings.Cluster) -> None:
    """Take an article out of its story, and keep it in one of its own."""
    from kpe_core.linking.inputs import Detach

    effect = "may join a story again" if undo else "will stand alone"
    _order(cluster, Detach(article_id, undo), f"{article_id} {effect}")


@click.command()
@click.argument("phrase")
@_undo
@settings.cluster
def block(phrase: str, undo: bool, cluster: settings.Cluster) -> None:
    """Never publish PHRASE, or a phrase that contains it. The articles that carry it are published again."""
    from kpe_core.linking.inputs import Block
    from kpe_core.text.normalise import key_of

    if not (key := key_of(phrase)):
        raise click.UsageError("the phrase is empty")
    _order(cluster, Block(key, undo), f"{phrase} {'may be published again' if undo else 'will not be published'}")


def _order(cluster: settings.Cluster, order: Input, effect: str) -> None:
    from streams.service.kafka import Sender
    from streams.service.records import log_message
    from streams.service.topics import LOG, Topics

    message = log_message(cluster, order)
    Topics(cluster).ensure([LOG])
    Sender(cluster).send([message])
    note(f"Kafka has the order. Once the linker reads it, {effect}.")
