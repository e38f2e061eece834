"""`kpe order`: the page's orders from a shell, checked against the store in the same way."""

import time
from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING, Any

import click

from streams import settings
from streams.cli.editing import editor_name, send
from streams.cli.output import write
from streams.cli.terminal import counted, note

if TYPE_CHECKING:
    from kpe_core.linking.inputs import Order, Undo
    from kpe_core.linking.reader import Reader

PATIENCE = 5
"""Seconds that a command waits for the linker to carry its order out."""
_PAGE = 500

_ORDERS = {
    "tag": ("article_id phrase", "Give an article a tag."),
    "untag": ("article_id phrase", "Take a tag from an article."),
    "move": ("article_id story_id", "Put an article in a story, or with no STORY_ID in a new one."),
    "merge": ("id into", "Merge a story, theme or tag into another."),
    "split": ("id alias", "Part a spelling from a tag."),
    "rename": ("id name", "Name a story, theme or tag."),
    "link": ("article_id other_id", "Pin two articles in each other's related lists."),
    "unlink": ("article_id other_id", "Keep two articles out of each other's related lists."),
    "block": ("phrase", "Never publish a phrase."),
    "detach": ("article_id", "Keep an article alone, with no story mates and no links."),
}
"""Each order's arguments and help. The linker's own list is slow to import."""


@click.group()
def order() -> None:
    """Give, list, undo or export editors' orders."""


def _add_command(name: str, fields: str, summary: str) -> None:
    def give(editor: str, cluster: settings.Cluster, redis_url: str, **values: str | None) -> None:
        from kpe_core.desk.orders import checked, read_order

        reader = _reader(cluster, redis_url)
        _carry_out(cluster, reader, checked(reader, read_order({"order": name, **values}, editor)))

    command = editor_name(settings.cluster(settings.redis(give)))
    for field in reversed(fields.split()):
        command = click.argument(field, required=field != "story_id")(command)
    order.command(name, help=summary)(command)


for _name, (_fields, _summary) in _ORDERS.items():
    _add_command(_name, _fields, _summary)


@order.command()
@click.argument("order_id")
@editor_name
@settings.cluster
@settings.redis
def undo(order_id: str, editor: str, cluster: settings.Cluster, redis_url: str) -> None:
    """Undo an order."""
    from kpe_core.desk.orders import undoing

    reader = _reader(cluster, redis_url)
    _carry_out(cluster, reader, undoing(reader, order_id, editor))


@order.command("list")
@settings.cluster
@settings.redis
def list_orders(cluster: settings.Cluster, redis_url: str) -> None:
    """Print the orders, newest first."""
    from kpe_core.desk.history import describe

    reader = _reader(cluster, redis_url)
    for offset in count(0, _PAGE):
        if not (page := reader.orders(offset, _PAGE)):
            break
        write([describe(reader, given) for given in page], _describe)


@order.command()
@settings.cluster
@settings.redis
def export(cluster: settings.Cluster, redis_url: str) -> None:
    """Print the edited articles with their `keyphrases` and `story`, for `kpe train` and `kpe evaluate`."""
    from kpe_core.desk.history import labels

    lines = list(labels(_reader(cluster, redis_url)))
    write(lines, lambda line: [f"{line['id']}  {line.get('story', '')}  {line.get('keyphrases', '')}"])
    note(f"Exported {counted(len(lines), 'article')}.")


def _reader(cluster: settings.Cluster, redis_url: str) -> Reader:
    from kpe_core.linking.reader import Reader
    from streams.redis_store import RedisStore

    return Reader(RedisStore(redis_url, cluster.prefix))


def _carry_out(cluster: settings.Cluster, reader: Reader, item: Order | Undo) -> None:
    from kpe_core.desk.orders import is_applied

    send(cluster, item)
    deadline = time.monotonic() + PATIENCE
    while not (applied := is_applied(reader, item)) and time.monotonic() < deadline:
        time.sleep(0.05)
    state = "done" if applied else "in Kafka, and waiting for the linker"
    write([{"order_id": item.order_id, "applied": applied}], lambda _: [f"{item.order_id}: {state}"])


def _describe(given: dict[str, Any]) -> Iterator[str]:
    values = " ".join(str(given[field] or "-") for field in _ORDERS[given["order"]][0].split())
    undone = "  (undone)" if given["undone"] else ""
    yield f"{given['order_id']}  {given['at']:%F %T}  {given['editor']}  {given['order']} {values}{undone}"
