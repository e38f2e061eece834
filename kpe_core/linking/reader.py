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
    RECORDS,
    STORIES,
    TAGS,
    THEMES,
    Record,
    Story,
    phrase_index,
    stories_index,
    tag_index,
)
from kpe_core.linking.storage.store import END_OF_TIME, Store
from kpe_core.linking.versions.history import HISTORIES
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
        lone = {
            record.id: record for record in self._records(m.id for s in stories if not s.summary for m in s.members)
        }

        def event(story: Story) -> StoryEvent:
            summary = story.summary or render.summarise([lone[m.id] for m in story.members if m.id in lone])
            return render.story_event(story, summary)

        return list(map(event, stories))

    def timeline(self, story_id: str, offset: int, limit: int) -> list[Headline]:
        [story] = self.store.get(STORIES, [story_id])
        return self.headlines([member.id for member in story.members[::-1][offset : offset + limit]]) if story else []

    def theme(self, theme_id: str) -> ThemeEvent | None:
        [theme] = self.store.get(THEMES, [theme_id])
        return render.theme_event(theme) if theme else None

    def theme_stories(self, theme_id: str, offset: int, limit: int) -> list[StoryEvent]:
        [theme] = self.store.get(THEMES, [theme_id])
        return self.story_events([id_ for _, id_ in theme.stories[::-1][offset : offset + limit]]) if theme else []

    def tag(self, tag_id: str) -> TagEvent | None:
        [tag] = self.store.get(TAGS, [tag_id])
        return render.tag_event(tag) if tag and tag.revision else None

    def tagged(self, tag_id: str, offset: int, limit: int) -> list[Headline]:
        return self.headlines([id_ for _, id_ in self.store.newest(tag_index(tag_id), offset, limit)])

    def carrying(self, phrase: str, offset: int, limit: int) -> list[Headline]:
        """The articles of the window that have this keyphrase."""
        return self.headlines([id_ for _, id_ in self.store.newest(phrase_index(key_of(phrase)), offset, limit)])

    def headlines(self, ids: Sequence[str]) -> list[Headline]:
        return [
            Headline(r.id, it.title, it.local_time, r.placement.story_id, it.url, it.source, list(it.sections))
            for r in self._records(ids)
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

    def _records(self, ids: Iterable[str]) -> list[Record]:
        return list(filter(None, self.store.get(RECORDS, list(ids))))


def _with_text(record: Record, document: Document) -> Published:
    event = render.keyphrases_event(record)
    article = replace(document.article, anchors={}, published_at=record.headline.published_at)
    if document.article.anchors:
        mentions = replace(document, article=article).mentions
        for phrase, pick in zip(event.keyphrases, record.picks, strict=True):
            phrase.spans = mentions.keyphrase(document.place(pick.id), "", 0).spans if pick.id in document.ids else []
    return Published(article, event)
