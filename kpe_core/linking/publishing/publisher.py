"""The subjects that a step has changed, turned into events with their revisions."""

from collections.abc import Iterator
from itertools import chain
from typing import Literal

from msgspec.structs import replace

from kpe_core.events import Event, KeyphrasesEvent, RelatedEvent
from kpe_core.linking.orders import Orders
from kpe_core.linking.publishing import render
from kpe_core.linking.storage.rows import RECORDS, RETRACTIONS, STORIES, TAGS, THEMES, Record, Retraction, Task
from kpe_core.linking.storage.state import State
from kpe_core.linking.storage.store import Store
from kpe_core.linking.versions.history import HISTORIES

type Topic = Literal["keyphrases", "related", "story", "theme", "tag"]


class Publisher:
    """Owns the revisions. One is the log position of the step that made it, plus one, so no loss of state lowers it."""

    def __init__(self, state: State, orders: Orders, model_version: str) -> None:
        self._state, self._orders, self._model = state, orders, model_version
        self._changed: dict[tuple[Topic, str], None] = {}

    def changed(self, topic: Topic, subject: str) -> None:
        self._changed[topic, subject] = None

    def article_changed(self, article_id: str) -> None:
        self._changed["keyphrases", article_id] = self._changed["related", article_id] = None

    def is_changed(self, topic: Topic, subject: str) -> bool:
        return (topic, subject) in self._changed

    def publish(self, revision: int) -> list[Event]:
        changed, self._changed = self._changed, {}
        self._state.prefetch(RECORDS, [id_ for topic, id_ in changed if topic in ("keyphrases", "related")])
        return [self._event(topic, subject, revision) for topic, subject in changed]

    def postpone(self) -> list[Task]:
        """Give the changes as tasks instead of events."""
        changed, self._changed = self._changed, {}
        return [Task(*each) for each in changed]

    def repeat(self, article_id: str) -> list[Event]:
        """An article's events as they were last published."""
        record = self._state.get(RECORDS, article_id)
        if not record and not self._state.get(RETRACTIONS, article_id):
            return []
        subjects: list[tuple[Topic, str]] = [("keyphrases", article_id), ("related", article_id)]
        if record:
            del subjects[: record.archived]  # the archive has too little to make that event again
            subjects += [("tag", pick.tag_id) for pick in record.picks if pick.tag_id]
            subjects += [("story", record.placement.story_id)]
        return [self._event(*each, None) for each in subjects if each not in self._changed]

    def _event(self, topic: Topic, subject: str, revision: int | None) -> Event:
        state = self._state
        if topic in ("keyphrases", "related"):
            record = state.get(RECORDS, subject)
            return (
                self._article_event(topic, record, revision) if record else self._retraction(topic, subject, revision)
            )
        if topic == "story":
            story = state.need(STORIES, subject)
            if revision:
                state.put(STORIES, subject, story := replace(story, revision=revision))
            summary = story.summary or render.summarise(state.rows(RECORDS, [member.id for member in story.members]))
            return render.story_event(story, summary)
        if topic == "theme":
            theme = state.need(THEMES, subject)
            state.put(THEMES, subject, theme := replace(theme, revision=revision or theme.revision))
            return render.theme_event(theme)
        tag = state.need(TAGS, subject)
        if revision:
            state.put(TAGS, subject, tag := replace(tag, revision=revision))
        return render.tag_event(tag)

    def _article_event(self, topic: Topic, record: Record, revision: int | None) -> Event:
        if topic == "keyphrases":
            if revision:
                self._state.put(RECORDS, record.id, record := replace(record, keyphrases_revision=revision))
            return render.keyphrases_event(record, self._orders.blocked)
        if revision:
            self._state.put(RECORDS, record.id, record := replace(record, related_revision=revision))
        return render.related_event(record, self._state.rows(RECORDS, [link.article_id for link in record.links]))

    def _retraction(self, topic: Topic, article_id: str, revision: int | None) -> Event:
        """The event of an article with no record: it is withdrawn, or else it was deleted from the archive."""
        if revision:
            self._state.put(RETRACTIONS, article_id, Retraction(article_id, revision))
        revision = self._state.need(RETRACTIONS, article_id).revision
        retracted = not self._state.need(HISTORIES, article_id).live
        if topic == "related":
            return RelatedEvent(article_id, revision, retracted, [])
        return KeyphrasesEvent(article_id, revision, None, self._model, retracted, [])


def every_subject(store: Store, topic: str) -> Iterator[Task]:
    """The tasks that would publish again all that one topic should hold."""
    match topic:
        case "keyphrases" | "related":
            ids = chain((record.id for record in store.scan(RECORDS)), (gone.id for gone in store.scan(RETRACTIONS)))
            return (Task(topic, id_) for id_ in ids)
        case "story":
            return (Task(topic, story.id) for story in store.scan(STORIES) if story.revision)
        case "theme":
            return (Task(topic, theme.id) for theme in store.scan(THEMES) if theme.revision)
    return (Task("tag", tag.id) for tag in store.scan(TAGS) if tag.revision)
