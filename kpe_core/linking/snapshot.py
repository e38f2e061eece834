"""The part of a linker's memory that its rows do not settle: the order of its queues, and the shape of its indexes.

A linker that is loaded without it is just as right, but may find other faint neighbours and publish in another order.
"""

import msgspec

from kpe_core.linking.linker import Linker
from kpe_core.linking.retrieval.index import IndexSnapshot
from kpe_core.linking.storage.rows import Task


class Snapshot(msgspec.Struct):
    tasks: list[Task]
    behind: dict[str, float]
    index: IndexSnapshot


def take_snapshot(linker: Linker) -> Snapshot:
    return Snapshot(list(linker.tasks), dict(linker.behind), linker.window.index.snapshot())


def restore(linker: Linker, snapshot: Snapshot) -> None:
    """For a linker that was just loaded from the same rows, with the same model."""
    linker.tasks.take(len(linker.tasks))
    linker.tasks.add(snapshot.tasks)
    linker.behind.clear()
    linker.behind.update(snapshot.behind)
    linker.window.index.restore(snapshot.index)
