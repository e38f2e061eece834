"""Look-ups straight from the store, which any worker can answer. Embargoed and withdrawn articles are absent."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Literal

import msgspec
from msgspec.structs import replace

from kpe_core.analysis import Document
from kpe_core.article import Article, Status, in_japan
from kpe_core.events import KeyphrasesEvent, RelatedEvent, StoryEvent, TagEvent, ThemeEvent
from kpe_core.linking.publishing import render
from kpe_core.linking.storage.rows import (
    DOCUMENTS,
    ORDERS,
    ORDERS_INDEX,
    RECORDS,
    STORIES,
    TAGS,
    THEMES,
    THEMES_INDEX,
    GivenOrder,
    Record,
    Story,
    Tag,
    Theme,
    phrase_index,
    stories_index,
    tag_index,
)
from kpe_core.linking.storage.store import END_OF_TIME, Store, Table
from kpe_core.linking.versions.history import HISTORIES
from kpe_core.tagging import identity
from kpe_core.text.normalise import key_of


class Published(msgspec.Struct):
    """The spans index the article's visible text, even where it was sent as HTML."""

    article: Article
    keyphrases: KeyphrasesEvent
    archived: bool = False
    """If so, it has no body."""


class Headline(msgspec.Struct):
    article_id: str
    title: str
    published_at: datetime
    story_id: str
    url: str | None
    source: str | None
    sections: list[str]


class Fate(msgspec.Struct):
    """What became of an article id."""

    state: Literal["published", "embargoed", "withdrawn", "expired"]
    status: Status
    version: str | None
    embargo_until: datetime | None
    """When a version that is being held will be released."""
    superseded: list[str]
    """The last few versions that were replaced, or that came too late."""


class Reader:
    """Pages are newest first."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def article(self, article_id: str) -> Published | None:
        [record] = self.store.get(RECORDS, [article_id])
        while record and not record.archived:
            # A correction may be committed between the reads, and then they must be made again.
            [document], [again] = self.store.get(DOCUMENTS, [article_id]), self.store.get(RECORDS, [article_id])
            if again == record:
                return _with_text(record, document) if document else None
            record = again
        if not record:
            return None
        line = record.headline
        shown = Article(
            id=record.id, title=line.title, published_at=line.published_at, url=line.url, source=line.source
        )
        return Published(replace(shown, sections=line.sections), render.keyphrases_event(record), archived=True)

    def related(self, article_id: str) -> RelatedEvent | None:
        [record] = self.store.get(RECORDS, [article_id])
        if not record:
            return None
        return render.related_event(record, self.store.get(RECORDS, [it.article_id for it in record.links]))

    def story(self, story_id: str) -> StoryEvent | None:
        return next(iter(self.story_events([story_id])), None)

    def stories(
        self, offset: int, limit: int, min_size: Literal[1, 2] = 1, until: int = END_OF_TIME
    ) -> list[StoryEvent]:
        """`until` is in epoch seconds, and is compared with a story's latest article."""
        return self.story_events([id_ for _, id_ in self.store.newest(stories_index(min_size), offset, limit, until)])

    def story_events(self, ids: Sequence[str]) -> list[StoryEvent]:
        stories = [story for story in self.store.get(STORIES, ids) if story and story.revision]
        lone = {record.id: record for record in self.records(m.id for s in stories if not s.summary for m in s.members)}

        def event(story: Story) -> StoryEvent:
            summary = story.summary or render.summarise([lone[m.id] for m in story.members if m.id in lone])
            return render.story_event(story, summary)

        return list(map(event, stories))

    def timeline(self, story_id: str, offset: int, limit: int, until: int = END_OF_TIME) -> list[Headline]:
        [story] = self.store.get(STORIES, [story_id])
        ids = [member.id for member in reversed(story.members) if int(member.time) <= until] if story else []
        return self.headlines(ids[offset : offset + limit])

    def theme(self, theme_id: str) -> ThemeEvent | None:
        [theme] = self.store.get(THEMES, [theme_id])
        return render.theme_event(theme) if theme else None

    def themes(self, offset: int, limit: int, until: int = END_OF_TIME) -> list[ThemeEvent]:
        return self.theme_events([id_ for _, id_ in self.store.newest(THEMES_INDEX, offset, limit, until)])

    def theme_events(self, ids: Sequence[str]) -> list[ThemeEvent]:
        return [render.theme_event(theme) for theme in self.store.get(THEMES, ids) if theme]

    def theme_stories(self, theme_id: str, offset: int, limit: int, until: int = END_OF_TIME) -> list[StoryEvent]:
        [theme] = self.store.get(THEMES, [theme_id])
        ids = [id_ for time, id_ in reversed(theme.stories) if int(time) <= until] if theme else []
        return self.story_events(ids[offset : offset + limit])

    def tag(self, tag_id: str) -> TagEvent | None:
        return next(iter(self.tag_events([tag_id])), None)

    def tag_events(self, ids: Sequence[str]) -> list[TagEvent]:
        return [render.tag_event(tag) for tag in self.store.get(TAGS, ids) if tag and tag.revision]

    def tag_called(self, spelling: str) -> Tag | None:
        """The tag that has this name or alias."""
        tag = self.follow(TAGS, identity.tag_id(key_of(spelling)))
        return tag if tag and tag.name else None

    def tagged(self, tag_id: str, offset: int, limit: int, until: int = END_OF_TIME) -> list[Headline]:
        return self.headlines([id_ for _, id_ in self.store.newest(tag_index(tag_id), offset, limit, until)])

    def follow[T: (Story, Theme, Tag)](self, table: Table[T], id_: str) -> T | None:
        """The story, theme or tag that an id now stands for, after any merges."""
        [row], seen = self.store.get(table, [id_]), {id_}
        while row and row.merged_into and row.merged_into not in seen:  # A commit between two reads can make a loop.
            seen.add(row.merged_into)
            [row] = self.store.get(table, [row.merged_into])
        return row

    def orders(self, offset: int, limit: int) -> list[GivenOrder]:
        ids = [id_ for _, id_ in self.store.newest(ORDERS_INDEX, offset, limit)]
        return list(filter(None, self.store.get(ORDERS, ids)))

    def order(self, order_id: str) -> GivenOrder | None:
        return self.store.get(ORDERS, [order_id])[0]

    def newest_time(self) -> int | None:
        """The feed's own clock: the date of its newest article, in epoch seconds."""
        return next((time for time, _ in self.store.newest(stories_index(1), 0, 1)), None)

    def carrying(self, phrase: str, offset: int, limit: int) -> list[Headline]:
        """The articles of the window that have this keyphrase."""
        return self.headlines([id_ for _, id_ in self.store.newest(phrase_index(key_of(phrase)), offset, limit)])

    def headlines(self, ids: Sequence[str]) -> list[Headline]:
        return [
            Headline(r.id, it.title, it.local_time, r.placement.story_id, it.url, it.source, list(it.sections))
            for r in self.records(ids)
            for it in [r.headline]
        ]

    def fate(self, article_id: str) -> Fate | None:
        [history], [record] = self.store.get(HISTORIES, [article_id]), self.store.get(RECORDS, [article_id])
        if not history:
            return None
        stamp = standing.stamp if (standing := history.standing) else next(reversed(history.withdrawals), None)
        fate = Fate("published", history.status, stamp.label if stamp else None, None, list(history.superseded))
        if history.held_until:
            fate.state, fate.embargo_until = "embargoed", in_japan(datetime.fromtimestamp(history.held_until, UTC))
        elif history.status != "usable":
            fate.state = "withdrawn"
        elif not record or record.archived:
            fate.state = "expired"
        return fate

    def records(self, ids: Iterable[str]) -> list[Record]:
        """Of those that are published."""
        return list(filter(None, self.store.get(RECORDS, list(ids))))


def _with_text(record: Record, document: Document) -> Published:
    event = render.keyphrases_event(record)
    article = replace(document.article, anchors={}, published_at=record.headline.published_at)
    if document.article.anchors:
        mentions = replace(document, article=article).mentions
        for phrase, pick in zip(event.keyphrases, record.picks, strict=True):
            phrase.spans = mentions.keyphrase(document.place(pick.id), "", 0).spans if pick.id in document.ids else []
    return Published(article, event)
