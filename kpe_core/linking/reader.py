"""Look-ups straight from the store, which any worker can answer. Embargoed and withdrawn articles are absent."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

import msgspec

from kpe_core.article import Article, Status, in_japan
from kpe_core.events import KeyphrasesEvent, RelatedEvent, StoryEvent
from kpe_core.linking.ledger import label
from kpe_core.linking.render import keyphrases_event, related_event
from kpe_core.linking.rows import (
    DOCUMENTS,
    ENTRIES,
    HISTORIES,
    STORIES,
    Entry,
    phrase_index,
    stories_index,
    timeline_index,
)
from kpe_core.linking.store import Store
from kpe_core.text.normalise import key_of


class Published(msgspec.Struct):
    """The spans index the article's visible text, even where it was sent as HTML."""

    article: Article
    keyphrases: KeyphrasesEvent


class Headline(msgspec.Struct):
    article_id: str
    title: str
    published_at: datetime
    story_id: str


class Fate(msgspec.Struct):
    """What became of an article id."""

    state: Literal["published", "embargoed", "withdrawn", "expired"]
    status: Status
    version: str
    embargo_until: datetime | None
    """When a version that is being held will be released."""
    superseded: list[str]
    """The last few versions that were replaced, or that came too late."""


class Reader:
    def __init__(self, store: Store) -> None:
        self._store = store

    def article(self, article_id: str) -> Published | None:
        # A correction may be committed between the two reads, and then they must be made again.
        for _ in range(5):
            [entry], [document] = self._store.get(ENTRIES, [article_id]), self._store.get(DOCUMENTS, [article_id])
            if not entry or not document:
                break
            if entry.ids.tobytes() == document.ids.tobytes():
                article = msgspec.structs.replace(document.article, anchors={})
                return Published(article, keyphrases_event(entry, msgspec.structs.replace(document, article=article)))
        return None

    def related(self, article_id: str) -> RelatedEvent | None:
        [entry] = self._store.get(ENTRIES, [article_id])
        if not entry:
            return None
        return related_event(
            entry, {other.id: other for other in self._entries([link.article_id for link in entry.links])}
        )

    def story(self, story_id: str) -> StoryEvent | None:
        [story] = self._store.get(STORIES, [story_id])
        return story.event if story else None

    def stories(self, offset: int, limit: int, min_size: Literal[1, 2] = 1) -> list[StoryEvent]:
        """Newest first, as are the other pages."""
        ids = self._store.newest(stories_index(min_size), offset, limit)
        return [story.event for story in self._store.get(STORIES, ids) if story]

    def timeline(self, story_id: str, offset: int, limit: int) -> list[Headline]:
        return self.headlines(self._store.newest(timeline_index(story_id), offset, limit))

    def carrying(self, phrase: str, offset: int, limit: int) -> list[Headline]:
        """The articles that have this keyphrase."""
        return self.headlines(self._store.newest(phrase_index(key_of(phrase)), offset, limit))

    def headlines(self, ids: Sequence[str]) -> list[Headline]:
        return [Headline(entry.id, entry.title, entry.published_at, entry.story_id) for entry in self._entries(ids)]

    def fate(self, article_id: str) -> Fate | None:
        [history] = self._store.get(HISTORIES, [article_id])
        if not history or not (version := history.current or history.held):
            return None
        until = in_japan(history.held.embargo_until) if history.held and history.held.embargo_until else None
        fate = Fate("published", version.status, label(version), until, list(history.superseded))
        if not history.current:
            fate.state = "embargoed"
        elif version.status != "usable":
            fate.state = "withdrawn"
        elif history.expired:
            fate.state = "expired"
        return fate

    def _entries(self, ids: Sequence[str]) -> list[Entry]:
        return [entry for entry in self._store.get(ENTRIES, ids) if entry]
