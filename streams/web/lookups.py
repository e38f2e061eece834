"""The API's look-ups. Each takes a query string's values, may block on the store, and returns what JSON can hold."""

from functools import partial

from msgspec.structs import asdict

from kpe_core.desk import history, trends
from kpe_core.linking.reader import Reader
from streams.web import shapes
from streams.web.errors import ApiError
from streams.web.query import Query, number, page, text, until


def article(reader: Reader, query: Query) -> object:
    published = _found(reader.article(text(query, "id")), "article")
    shown, event = published.article, published.keyphrases
    links = [link for record in reader.records([shown.id]) for link in record.links]
    shared = (key for link in links for key in link.shared.splitlines())
    story = reader.story(event.story_id or "")
    return {
        "article_id": shown.id,
        "title": shown.title,
        "body": shown.body,
        "archived": published.archived,
        "published_at": shown.time,
        "url": shown.url,
        "source": shown.source,
        "sections": shown.sections,
        "story_id": event.story_id,
        "story": story and {"title": story.title, "size": story.size},
        "theme_ids": event.theme_ids,
        "themes": shapes.themes(reader, event.theme_ids),
        "keyphrases": event.keyphrases,
        "tags": shapes.tags(reader, (phrase.tag_id for phrase in event.keyphrases)),
        "spellings": shapes.spellings(reader, shared, [shown.id, *(link.article_id for link in links)]),
    }


def related(reader: Reader, query: Query) -> object:
    return _found(reader.related(text(query, "id")), "article")


def story(reader: Reader, query: Query) -> object:
    event = _found(reader.story(text(query, "id")), "story")
    articles, next_offset = page(query, partial(reader.timeline, event.story_id, until=until(query)))
    return asdict(event) | {
        "tags": shapes.tags(reader, (phrase.tag_id for phrase in event.keyphrases)),
        "themes": shapes.themes(reader, event.theme_ids),
        "articles": articles,
        "next_offset": next_offset,
    }


def stories(reader: Reader, query: Query) -> object:
    shared_only = number(query, "min_size", 1, range(1, 3)) == 2
    events, next_offset = page(query, partial(reader.stories, min_size=2 if shared_only else 1, until=until(query)))
    return {"stories": shapes.story_cards(reader, events), "next_offset": next_offset}


def phrase(reader: Reader, query: Query) -> object:
    articles, next_offset = page(query, partial(reader.carrying, text(query, "q")))
    return {"articles": articles, "next_offset": next_offset}


def tag(reader: Reader, query: Query) -> object:
    event = _found(reader.tag(text(query, "id")), "tag")
    articles, next_offset = page(query, partial(reader.tagged, event.tag_id, until=until(query)))
    story_events = reader.story_events(list(dict.fromkeys(line.story_id for line in articles)))
    return asdict(event) | {
        "chart": [bar._asdict() for bar in trends.tag_chart(reader, event.tag_id)],
        "articles": articles,
        "stories": shapes.story_cards(reader, story_events),
        "next_offset": next_offset,
    }


def theme(reader: Reader, query: Query) -> object:
    event = _found(reader.theme(text(query, "id")), "theme")
    events, next_offset = page(query, partial(reader.theme_stories, event.theme_id, until=until(query)))
    return asdict(event) | {
        "chart": [bar._asdict() for bar in trends.theme_chart(reader, event.theme_id)],
        "stories": shapes.story_cards(reader, events),
        "next_offset": next_offset,
    }


def themes(reader: Reader, query: Query) -> object:
    events, next_offset = page(query, partial(reader.themes, until=until(query)))
    latest = {line.article_id: line for line in reader.headlines([event.latest_article_id or "" for event in events])}
    listed = [
        asdict(event) | {"latest": line} for event in events if (line := latest.get(event.latest_article_id or ""))
    ]
    return {"themes": listed, "next_offset": next_offset}


def trending(reader: Reader, _: Query) -> object:
    found = trends.trending(reader)
    rates = {rise.id: {"recent": rise.recent, "usual": round(rise.usual, 2)} for rise in found.tags + found.stories}
    cards = shapes.story_cards(reader, reader.story_events([rise.id for rise in found.stories]))
    return {
        "as_of": found.as_of,
        "days": found.span // trends.DAY,
        "tags": [each | rates[each["tag_id"]] for each in shapes.tags(reader, (rise.id for rise in found.tags))],
        "stories": [card | rates[card["story_id"]] for card in cards],
    }


def orders(reader: Reader, query: Query) -> object:
    given, next_offset = page(query, reader.orders)
    return {"orders": [history.describe(reader, each) for each in given], "next_offset": next_offset}


LOOKUPS = (article, related, story, stories, phrase, tag, theme, themes, trending, orders)


def _found[T](value: T | None, noun: str) -> T:
    if value is None:  # the same answer for an embargoed article as for one that never was
        raise ApiError(404, "not_found", f"there is no such {noun}")
    return value
