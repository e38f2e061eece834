"""Invented events, and the reading of the tables back into events."""

import json
from collections import defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime

from msgspec.structs import replace
from sqlalchemy import create_engine, text

from kpe_core.article import JAPAN
from kpe_core.events import (
    Keyphrase,
    KeyphrasesEvent,
    RelatedEvent,
    RelatedItem,
    Span,
    StoryEvent,
    StoryPhrase,
    TagEvent,
    ThemeEvent,
)
from streams.mirror.tables import Tables

NOON = datetime(2027, 1, 2, 12, tzinfo=JAPAN)


def article(id_, revision, title="北浜線が運休"):
    phrases = [
        Keyphrase(title, title.lower(), 0.9, [Span("title", 0, len(title))], "t1", "organisation"),
        Keyphrase("代行バス", "代行バス", 0.1, []),
    ]
    return KeyphrasesEvent(
        id_, revision, "s1", "m", False, phrases, ["h1"], title, NOON, "https://a.example/1", None, ["社会"]
    )


def retraction(id_, revision):
    return KeyphrasesEvent(id_, revision, None, "m", True, [])


def related(id_, revision, *others):
    links = [RelatedItem(other, "見出し", NOON, 0.5, "earlier", True, ["北浜線"]) for other in others]
    return RelatedEvent(id_, revision, False, links)


def story(id_, revision, merged_into=None, title="運休"):
    return StoryEvent(
        id_, revision, [StoryPhrase(title, title, 0.5, "t1")], 2, "a1", merged_into, title, ["h1"], ["a1", "a0"]
    )


def theme(id_, revision, merged_into=None, title="台風"):
    return ThemeEvent(id_, revision, title, 3, None, merged_into)


def tag(id_, revision, merged_into=None, name="潮見鉄道"):
    return TagEvent(id_, revision, name, "organisation", [f"{name}社", "潮鉄"], merged_into)


def random_event(random, revision, subjects=6):
    id_, other = (f"x{random.randrange(subjects)}" for _ in range(2))
    target = random.choice([None, other])
    return random.choice(
        [
            article(id_, revision, f"見出し{revision}"),
            retraction(id_, revision),
            related(id_, revision, *[other, "a1"][: revision % 3]),
            story(id_, revision, target, f"事故{revision}"),
            theme(id_, revision, target),
            tag(id_, revision, target),
        ]
    )


@contextmanager
def connect(url):
    engine = create_engine(url)
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()


def query(url, sql, **parameters):
    with connect(url) as connection:
        result = connection.execute(text(sql), parameters)
        return [tuple(row) for row in result] if result.returns_rows else None


def expected(events):
    """What `stored` should give after these events: the highest revisions, without what is withdrawn."""
    latest = {(type(event), event.subject): event for event in sorted(events, key=lambda event: event.revision)}
    found = {}
    for key, event in latest.items():
        if isinstance(event, RelatedEvent):
            if event.related:
                found[key] = [(to.article_id, to.score, to.relation, to.same_story, to.shared) for to in event.related]
        elif isinstance(event, KeyphrasesEvent):
            if not event.retracted:
                tags = list(dict.fromkeys(phrase.tag_id for phrase in event.keyphrases if phrase.tag_id))
                found[key] = replace(event, keyphrases=[replace(each, tag_id=None) for each in event.keyphrases]), tags
        else:
            found[key] = event
    return found


def stored(url):
    """The events that the tables hold, put together by column name."""
    tables = Tables("kpe_")
    with connect(url) as connection:
        snapshot = "BEGIN" if url.startswith("sqlite") else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        connection.exec_driver_sql(snapshot)

        def lists(table):
            found = defaultdict(list)
            for row in connection.execute(table.select().order_by(table.c.position)):
                found[row[0]].append(row)
            return found

        tags, themes, sections, phrases, story_themes, story_phrases, aliases = each_list = [
            lists(getattr(tables, name))
            for name in (
                *("article_tags", "article_themes", "article_sections", "article_keyphrases"),
                *("story_themes", "story_keyphrases", "tag_aliases"),
            )
        ]
        found = {
            (RelatedEvent, id_): [(r.related_id, r.score, r.relation, r.same_story, json.loads(r.shared)) for r in rows]
            for id_, rows in lists(tables.links).items()
        }
        for row in connection.execute(tables.articles.select()):
            id_, time = row.article_id, row.published_at
            keyphrases = [
                Keyphrase(p.phrase, p.phrase_key, p.score, [Span(**span) for span in json.loads(p.spans)], None, p.kind)
                for p in phrases.pop(id_, [])
            ]
            event = KeyphrasesEvent(
                *(id_, row.revision, row.story_id, row.model, False, keyphrases),
                [each.theme_id for each in themes.pop(id_, [])],
                *(row.title, time and time.replace(tzinfo=time.tzinfo or UTC), row.url, row.source),
                [each.section for each in sections.pop(id_, [])],
            )
            found[KeyphrasesEvent, id_] = event, [each.tag_id for each in tags.pop(id_, [])]
        for row in connection.execute(tables.stories.select()):
            found[StoryEvent, row.story_id] = StoryEvent(
                *(row.story_id, row.revision),
                [StoryPhrase(p.phrase, p.phrase_key, p.score, p.tag_id) for p in story_phrases.pop(row.story_id, [])],
                *(row.size, row.latest_article_id, row.merged_into, row.title),
                [each.theme_id for each in story_themes.pop(row.story_id, [])],
                json.loads(row.article_ids),
            )
        for row in connection.execute(tables.themes.select()):
            fields = row.revision, row.title, row.size, row.latest_article_id, row.merged_into
            found[ThemeEvent, row.theme_id] = ThemeEvent(row.theme_id, *fields)
        for row in connection.execute(tables.tags.select()):
            names = [each.alias for each in aliases.pop(row.tag_id, [])]
            found[TagEvent, row.tag_id] = TagEvent(row.tag_id, row.revision, row.name, row.kind, names, row.merged_into)
    assert not any(each_list), "rows were left without their subject"
    return found
