"""An article as kpe understands it, whatever form it arrived in."""

import math
import re
import unicodedata
from bisect import bisect_right
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from typing import Literal, NamedTuple

import msgspec

JAPAN = timezone(timedelta(hours=9))
MAX_CHARACTERS = 200_000
"""Of title and body together."""
CLOCK_TOLERANCE = timedelta(minutes=10)
"""How far ahead `published_at` may be, as from a fast clock, before the article is held until then."""

type Status = Literal["usable", "withheld", "canceled"]
type Field = Literal["title", "body"]


class RefusedError(ValueError):
    """Input that kpe will not take. `reason` is a stable code, and the message names the cause."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message


def in_japan(time: datetime) -> datetime:
    """A time with no zone is taken to be in Japan already."""
    try:
        return (time if time.tzinfo else time.replace(tzinfo=JAPAN)).astimezone(UTC).astimezone(JAPAN)
    except OverflowError:
        raise RefusedError("invalid_time", f"the time {time.isoformat()} is out of range") from None


def as_version(value: object) -> float | str | None:
    """A number as a float, and dotted numbers such as "1.10" as a string. Anything else, as ninjs allows, is None."""
    if isinstance(value, str):
        value = unicodedata.normalize("NFKC", value).strip() if len(value) <= 100 else ""
        if re.fullmatch(r"[0-9]+(\.[0-9]+)+", value):
            return value
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            return number if math.isfinite(number := float(value)) else None
    return None


class Anchor(NamedTuple):
    """Where a piece of visible text stood in its markup. The piece runs up to the next anchor."""

    visible: int
    sent_start: int
    sent_end: int
    literal: bool
    """Whether it was sent character for character, which `&amp;` was not."""


class Article(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One version of an article. `title` and `body` are plain text, and times are kept in Japan time."""

    id: str
    title: str = ""
    body: str = ""
    published_at: datetime | None = None
    status: Status = "usable"
    embargo_until: datetime | None = None
    url: str | None = None
    source: str | None = None
    version: float | str | None = None
    """A number, or a string of dotted numbers such as "1.10", which comes after "1.9"."""
    version_created: datetime | None = None
    received_at: datetime = msgspec.field(default_factory=lambda: datetime.now(UTC))
    """The timestamp of the record that brought it."""
    anchors: dict[Field, list[Anchor]] = {}
    """For a field that was sent as HTML, the way back to it."""
    sections: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if (size := len(self.title) + len(self.body)) > MAX_CHARACTERS:
            raise RefusedError("too_large", f"the article has {size:,} characters; the limit is {MAX_CHARACTERS:,}")
        # One form for each value, so that an article is the same before and after it is packed.
        for name in ("published_at", "embargo_until", "version_created", "received_at"):
            if time := getattr(self, name):
                msgspec.structs.force_setattr(self, name, in_japan(time))
        msgspec.structs.force_setattr(self, "version", as_version(self.version))
        sections = (self.sections,) if isinstance(self.sections, str) else tuple(self.sections)
        msgspec.structs.force_setattr(self, "sections", sections)

    @property
    def time(self) -> datetime:
        return self.published_at or self.received_at

    def is_public(self, now: datetime | None = None) -> bool:
        """Whether readers may see it: it is not withdrawn, under embargo, or dated in the future."""
        now = now or datetime.now(UTC)
        is_early = self.published_at is not None and self.published_at > now + CLOCK_TOLERANCE
        return self.status == "usable" and (self.embargo_until or now) <= now and not is_early

    @property
    def text(self) -> str:
        """Title and body as one string: what offsets inside kpe index."""
        return f"{self.title}\n{self.body}"

    def span(self, start: int, end: int) -> tuple[Field, int, int]:
        """Turn a stretch of `text` into a stretch of its field as that was sent, markup and all."""
        field: Field = "title"
        if start > (title_end := len(self.title)):
            field, start, end = "body", start - title_end - 1, end - title_end - 1
        if not (anchors := self.anchors.get(field)):
            return field, start, end
        first, last = (anchors[bisect_right(anchors, at, key=lambda a: a.visible) - 1] for at in (start, end - 1))
        return (
            field,
            first.sent_start + (start - first.visible if first.literal else 0),
            last.sent_start + end - last.visible if last.literal else last.sent_end,
        )
