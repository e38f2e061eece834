"""From a record's bytes to an event, and from an event to rows, in the order of their tables' columns."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC
from hashlib import blake2b
from typing import Any, overload

import msgspec
from sqlalchemy import Table

from kpe_core.article import in_japan
from kpe_core.events import Event, KeyphrasesEvent, RelatedEvent, StoryEvent, TagEvent, ThemeEvent
from streams.mirror.tables import ID_LENGTH, Tables
from streams.service.topics import EVENTS

type Row = tuple[Any, ...]

_ESCAPE = re.compile(rb"(\\\\)|\\u0000")
_decode, _encode = msgspec.json.Decoder(Event).decode, msgspec.json.Encoder().encode


def read_event(topic: str, value: bytes) -> Event:
    """Decode an event of this topic, or raise `ValueError`. NUL, which PostgreSQL cannot hold, becomes U+FFFD."""
    if rb"\u0000" in value:
        value = _ESCAPE.sub(lambda match: match[1] or rb"\ufffd", value)
    event: Event = _decode(value)
    if EVENTS[str(event.__struct_config__.tag)] != topic:
        raise ValueError("the event belongs on another topic")
    if not 0 <= event.revision < 1 << 63 or not 0 <= getattr(event, "size", 0) < 1 << 31:
        raise ValueError("its revision or size is out of range")
    if isinstance(event, KeyphrasesEvent) and event.published_at:
        event.published_at = in_japan(event.published_at).astimezone(UTC)  # SQLite drops the zone
    return event


@overload
def fit_id(id_: str) -> str: ...
@overload
def fit_id(id_: str | None) -> str | None: ...
def fit_id(id_: str | None) -> str | None:
    """An id that is too long for an index ends in its hash instead. kpe itself publishes none."""
    if id_ is None or len(id_) <= ID_LENGTH:
        return id_
    return id_[: ID_LENGTH - 32] + blake2b(id_.encode(), digest_size=16).hexdigest()


def rows_of(event: Event, tables: Tables) -> Iterator[tuple[Table, list[Row]]]:
    """All of a subject's rows. An article that is withdrawn, or deleted from the archive, has none."""
    id_ = fit_id(event.subject)

    def numbered(items: Iterable[Row]) -> list[Row]:
        return [(id_, position, *item) for position, item in enumerate(items, 1)]

    def ids(items: Iterable[str | None]) -> list[Row]:
        return numbered((fit_id(item),) for item in dict.fromkeys(items) if item is not None)

    match event:
        case KeyphrasesEvent(retracted=False, keyphrases=phrases) if event.story_id or phrases:
            headline = event.title, event.url, event.source, event.published_at
            yield tables.articles, [(id_, event.revision, *headline, fit_id(event.story_id), event.model)]
            yield tables.article_tags, ids(phrase.tag_id for phrase in phrases)
            yield tables.article_themes, ids(event.theme_ids)
            yield tables.article_sections, numbered(zip(event.sections))
            yield tables.article_keyphrases, numbered((p.text, p.key, p.score, p.kind, _json(p.spans)) for p in phrases)
        case RelatedEvent(retracted=False, related=links):
            found = ((fit_id(to.article_id), to.score, to.relation, to.same_story, _json(to.shared)) for to in links)
            yield tables.links, numbered(found)
        case StoryEvent():
            members = _json([fit_id(member) for member in event.article_ids])
            yield tables.stories, [(id_, *_group(event), members, fit_id(event.merged_into), id_)]
            yield tables.story_themes, ids(event.theme_ids)
            yield (
                tables.story_keyphrases,
                numbered((p.text, p.key, p.score, fit_id(p.tag_id)) for p in event.keyphrases),
            )
        case ThemeEvent():
            yield tables.themes, [(id_, *_group(event), fit_id(event.merged_into), id_)]
        case TagEvent():
            yield tables.tags, [(id_, event.revision, event.name, event.kind, fit_id(event.merged_into), id_)]
            yield tables.tag_aliases, numbered(zip(event.aliases))


def _group(event: StoryEvent | ThemeEvent) -> Row:
    return event.revision, event.title, event.size, fit_id(event.latest_article_id)


def _json(value: object) -> str:
    return _encode(value).decode()
