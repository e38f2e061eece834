"""The API's look-ups. Each takes a query string's values, may block on the store, and returns what JSON can hold."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from kpe_core.events import StoryEvent
from kpe_core.linking.reader import Reader
from kpe_core.reading.limits import MAX_LENGTH
from streams.web.errors import ApiError

type Query = Mapping[str, str]

PAGE, MAX_PAGE, MAX_OFFSET = 20, 100, 1_000_000


def article(reader: Reader, query: Query) -> object:
    published = _found(reader.article(_text(query, "id")), "article")
    shown = published.article
    return {
        "article_id": shown.id,
        "title": shown.title,
        "body": shown.body,
        "published_at": shown.time,
        "url": shown.url,
        "source": shown.source,
        "story_id": published.keyphrases.story_id,
        "keyphrases": published.keyphrases.keyphrases,
    }


def related(reader: Reader, query: Query) -> object:
    return _found(reader.related(_text(query, "id")), "article")


def story(reader: Reader, query: Query) -> object:
    event = _found(reader.story(_text(query, "id")), "story")
    articles, next_offset = _page(query, partial(reader.timeline, event.story_id))
    return _story_fields(event) | {"articles": articles, "next_offset": next_offset}


def stories(reader: Reader, query: Query) -> object:
    shared_only = _number(query, "min_size", 1, range(1, 3)) == 2
    events, next_offset = _page(query, partial(reader.stories, min_size=2 if shared_only else 1))
    latest = {line.article_id: line for line in reader.headlines([event.latest_article_id or "" for event in events])}
    # An article may be withdrawn between the two reads.
    listed = [
        _story_fields(event) | {"latest": latest[event.latest_article_id]}
        for event in events
        if event.latest_article_id in latest
    ]
    return {"stories": listed, "next_offset": next_offset}


def phrase(reader: Reader, query: Query) -> object:
    articles, next_offset = _page(query, partial(reader.carrying, _text(query, "q")))
    return {"articles": articles, "next_offset": next_offset}


LOOKUPS = (article, related, story, stories, phrase)


def _story_fields(event: StoryEvent) -> dict[str, Any]:
    return {name: getattr(event, name) for name in event.__struct_fields__}


def _page[T](query: Query, read: Callable[[int, int], list[T]]) -> tuple[list[T], int | None]:
    offset = _number(query, "offset", 0, range(MAX_OFFSET + 1))
    limit = _number(query, "limit", PAGE, range(1, MAX_PAGE + 1))
    items = read(offset, limit + 1)
    return items[:limit], offset + limit if len(items) > limit else None


def _found[T](value: T | None, noun: str) -> T:
    if value is None:  # the same answer for an embargoed article as for one that never was
        raise ApiError(404, "not_found", f"there is no such {noun} in the window")
    return value


def _text(query: Query, name: str) -> str:
    if not 0 < len(value := query.get(name, "")) <= MAX_LENGTH["id"]:
        raise ApiError(400, "bad_request", f"{name} must be given, in {MAX_LENGTH['id']} characters at most")
    return value.encode(errors="replace").decode()


def _number(query: Query, name: str, default: int, allowed: range) -> int:
    value = query.get(name, str(default))
    if not (value.isdecimal() and len(value) < 10 and int(value) in allowed):
        raise ApiError(400, "bad_request", f"{name} must be a whole number from {allowed[0]} to {allowed[-1]:,}")
    return int(value)
