"""`kpe unlink`, `detach` and `block`: the orders that need only Kafka, and may come before their articles do."""

import getpass
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from streams import settings
from streams.cli.options import setting
from streams.cli.terminal import note

if TYPE_CHECKING:
    from kpe_core.linking.inputs import Order, Undo


def _login_name() -> str:
    with suppress(OSError):  # A container's user may have no name.
        return getpass.getuser()
    return "shell"


editor_name = setting("--editor", default=_login_name, show_default="your login name", help="Whose order it is.")
_undo = click.option("--undo", is_flag=True, help="Lift the order.")


@click.command()
@click.argument("first")
@click.argument("second")
@_undo
@editor_name
@settings.cluster
def unlink(first: str, second: str, undo: bool, editor: str, cluster: settings.Cluster) -> None:
    """Keep the articles FIRST and SECOND out of each other's related lists, now and later."""
    from kpe_core.linking.inputs import Order

    if first == second:
        raise click.UsageError("give the ids of two different articles")
    effect = "may list each other again" if undo else "will not list each other"
    _order(cluster, Order("unlink", first, second, editor=editor), undo, f"{first} and {second} {effect}")


@click.command()
@click.argument("article_id", metavar="ID")
@_undo
@editor_name
@settings.cluster
def detach(article_id: str, undo: bool, editor: str, cluster: settings.Cluster) -> None:
    """Take an article out of its story, and keep it in one of its own."""
    from kpe_core.linking.inputs import Order

    effect = "may join a story again" if undo else "will stand alone"
    _order(cluster, Order("detach", article_id, editor=editor), undo, f"{article_id} {effect}")


@click.command()
@click.argument("phrase")
@_undo
@editor_name
@settings.cluster
def block(phrase: str, undo: bool, editor: str, cluster: settings.Cluster) -> None:
    """Never publish PHRASE, or a phrase that contains it. The articles that carry it are published again."""
    from kpe_core.linking.inputs import Order
    from kpe_core.text.normalise import key_of

    if not key_of(phrase):
        raise click.UsageError("the phrase is empty")
    _order(
        cluster,
        Order("block", phrase=phrase, editor=editor),
        undo,
        f"{phrase} {'may be published again' if undo else 'will not be published'}",
    )


def send(cluster: settings.Cluster, item: Order | Undo) -> None:
    """Put an order in the log, so that it lasts through restarts and rebuilds."""
    from streams.service.kafka import Sender
    from streams.service.records import log_message
    from streams.service.topics import LOG, Topics

    message = log_message(cluster, item)
    Topics(cluster).ensure([LOG])
    Sender(cluster).send([message])


def _order(cluster: settings.Cluster, order: Order, undo: bool, effect: str) -> None:
    from kpe_core.linking.inputs import Undo

    send(cluster, Undo(like=order, editor=order.editor) if undo else order)
    note(f"Kafka has the order. Once the linker reads it, {effect}.")
