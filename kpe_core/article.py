"""An article as kpe understands it, whatever form it arrived in."""

from bisect import bisect_right
from datetime import UTC, datetime, timedelta, timezone
from typing import Literal, NamedTuple, TypeAlias

import msgspec

JAPAN = timezone(timedelta(hours=9))
MAX_CHARACTERS = 200_000
"""Of title and body together."""

Status: TypeAlias = Literal["usable", "withheld", "canceled"]
Field: TypeAlias = Literal["title", "body"]


class RefusedError(ValueError):
    """Input that kpe will not take. `reason` is a stable code, and the message names the cause."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message


class Anchor(NamedTuple):
    """Where a piece of visible text stood in its markup. The piece runs up to the next anchor."""

    visible: int
    sent_start: int
    sent_end: int
    literal: bool
    """Whether it was sent character for character, which `&amp;` was not."""


class Article(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One version of an article. `title` and `body` are plain text; a time with no zone is Japan time."""

    id: str
    title: str = ""
    body: str = ""
    published_at: datetime | None = None
    status: Status = "usable"
    embargo_until: datetime | None = None
    url: str | None = None
    source: str | None = None
    version: float | None = None
    version_created: datetime | None = None
    received_at: datetime = msgspec.field(default_factory=lambda: datetime.now(UTC))
    """The timestamp of the record that brought it."""
    anchors: dict[Field, list[Anchor]] = {}
    """For a field that was sent as HTML, the way back to it."""

    def __post_init__(self) -> None:
        if (size := len(self.title) + len(self.body)) > MAX_CHARACTERS:
            raise RefusedError("too_large", f"the article has {size:,} characters; the limit is {MAX_CHARACTERS:,}")
        for name in ("published_at", "embargo_until", "version_created", "received_at"):
            if (time := getattr(self, name)) and time.tzinfo is None:
                msgspec.structs.force_setattr(self, name, time.replace(tzinfo=JAPAN))

    @property
    def time(self) -> datetime:
        return self.published_at or self.received_at

    @property
    def text(self) -> str:
        """Title and body as one string: what offsets inside kpe index."""
        return f"{self.title}\n{self.body}"

    def locate(self, start: int, end: int) -> tuple[Field, int, int]:
        """Turn a stretch of `text` into a stretch of its field."""
        body_start = len(self.title) + 1
        return ("title", start, end) if start < body_start else ("body", start - body_start, end - body_start)

    def as_sent(self, field: Field, start: int, end: int) -> tuple[int, int]:
        """Turn a stretch of a field into a stretch of that field as it was sent, markup and all."""
        if not (anchors := self.anchors.get(field)):
            return start, end
        first, last = (anchors[bisect_right(anchors, at, key=lambda a: a.visible) - 1] for at in (start, end - 1))
        return (
            first.sent_start + (start - first.visible if first.literal else 0),
            last.sent_start + end - last.visible if last.literal else last.sent_end,
        )
