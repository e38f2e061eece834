"""What the linker is fed besides articles. All of it passes through one ordered log, so it can be replayed."""

from typing import TypeAlias, cast

import msgspec

from kpe_core.analysis import Document
from kpe_core.packing import unpack


class Unlink(msgspec.Struct, tag=True, array_like=True):
    """An editor's order that two articles never list each other. `undo` lifts it."""

    first: str
    second: str
    undo: bool = False

    @property
    def log_key(self) -> str:
        return f"unlink {msgspec.json.encode(sorted([self.first, self.second])).decode()}"


class Detach(msgspec.Struct, tag=True, array_like=True):
    """An editor's order that an article stays in a story of its own. `undo` lifts it."""

    article_id: str
    undo: bool = False

    @property
    def log_key(self) -> str:
        return f"detach {self.article_id}"


class Block(msgspec.Struct, tag=True, array_like=True):
    """An editor's order never to publish a phrase, given by its key. `undo` lifts it."""

    key: str
    undo: bool = False

    @property
    def log_key(self) -> str:
        return f"block {self.key}"


class Tick(msgspec.Struct, tag=True, array_like=True):
    """A turn for work that no article prompts: ending embargoes, and letting stale articles catch up."""

    @property
    def log_key(self) -> str:
        return "tick"


Input: TypeAlias = Document | Unlink | Detach | Block | Tick
"""A log that keeps only the last record of each `log_key` is enough to rebuild the window."""


def unpack_input(data: bytes) -> Input:
    return cast(Input, unpack(data, cast(type[object], Input)))
