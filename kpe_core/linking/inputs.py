"""What the linker is fed besides articles. All of it passes through one ordered log, so it can be replayed."""

from datetime import datetime
from typing import cast

import msgspec

from kpe_core.analysis import Document
from kpe_core.article import Status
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


class Withdrawal(msgspec.Struct, tag=True, array_like=True):
    """The linker's own form of a withdrawal, which replaces it in the log.

    It has what the withdrawal took from the version that it withdrew, since that is erased from the log.
    """

    article_id: str
    log_key: str
    status: Status
    number: float | None
    created: datetime | None
    received_at: datetime
    secret: bool


type Input = Document | Unlink | Detach | Block | Tick | Withdrawal
"""A log that keeps only the last record of each `log_key` is enough to rebuild the window."""


def unpack_input(data: bytes) -> Input:
    return cast(Input, unpack(data, cast(type[object], Input)))
