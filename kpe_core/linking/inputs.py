"""What the linker is fed. All of it passes through one ordered log, so that any worker can take over."""

from datetime import UTC, datetime
from secrets import token_hex
from typing import Literal

import msgspec

from kpe_core.analysis import Document

type OrderName = Literal["tag", "untag", "move", "merge", "split", "rename", "link", "unlink", "block", "detach"]

ORDER_FIELDS: dict[OrderName, tuple[str, ...]] = {
    "tag": ("article_id", "phrase"),
    "untag": ("article_id", "phrase"),
    "move": ("article_id", "story_id"),
    "merge": ("id", "into"),
    "split": ("id", "alias"),
    "rename": ("id", "name"),
    "link": ("article_id", "other_id"),
    "unlink": ("article_id", "other_id"),
    "block": ("phrase",),
    "detach": ("article_id",),
}


class Order(msgspec.Struct, tag=True, array_like=True, frozen=True):
    """An editor's order, with the fields that `ORDER_FIELDS` lists for it. It stands until it is undone."""

    order: OrderName
    article_id: str | None = None
    other_id: str | None = None
    story_id: str | None = None
    phrase: str | None = None
    id: str | None = None
    """Of a story, a theme or a tag."""
    into: str | None = None
    alias: str | None = None
    name: str | None = None
    editor: str = ""
    order_id: str = msgspec.field(default_factory=lambda: f"o-{token_hex(8)}")
    at: datetime = msgspec.field(default_factory=lambda: datetime.now(UTC))

    @property
    def log_key(self) -> str:
        return f"order {self.order_id}"


class Undo(msgspec.Struct, tag=True, array_like=True, frozen=True):
    """Lifts the order with this id, or every standing order that says the same as `like`."""

    order_id: str | None = None
    like: Order | None = None
    editor: str = ""

    @property
    def log_key(self) -> str:
        return f"undo {self.like.order_id if self.like else self.order_id}"


class Release(msgspec.Struct, tag=True, array_like=True, frozen=True):
    """A turn to end one article's embargo. The log before it holds all input that was sent up to `read_until`."""

    article_id: str
    read_until: float

    @property
    def log_key(self) -> str:
        return f"release {self.article_id}"


class Tick(msgspec.Struct, tag=True, array_like=True, frozen=True):
    """A turn for work that no article prompts."""

    @property
    def log_key(self) -> str:
        return "tick"


type Input = Document | Order | Undo | Release | Tick
