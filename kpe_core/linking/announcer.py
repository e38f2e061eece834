"""What a step has changed, turned into events with their revisions."""

from itertools import islice

import msgspec

from kpe_core.events import Event, KeyphrasesEvent, RelatedEvent, StoryEvent
from kpe_core.linking.journal import Journal
from kpe_core.linking.ledger import Ledger
from kpe_core.linking.render import keyphrases_event, related_event
from kpe_core.linking.rows import OWED, Owed
from kpe_core.linking.stories import Stories
from kpe_core.linking.window import Window


class Announcer:
    """A revision is the log position of the step that made it, plus one. So no loss of state can lower it."""

    def __init__(self, window: Window, stories: Stories, ledger: Ledger, journal: Journal, model: str) -> None:
        self._window, self._stories, self._ledger, self._journal, self._model = window, stories, ledger, journal, model
        self.owed = dict.fromkeys(sorted(journal.store.scan(OWED), key=_key))
        self._changed: dict[tuple[type[Event], str], None] = {}

    def changed(self, kind: type[Event], subject: str) -> None:
        self._changed[kind, subject] = None

    def article_changed(self, article_id: str) -> None:
        self.changed(KeyphrasesEvent, article_id)
        self.changed(RelatedEvent, article_id)

    def announce(self, revision: int) -> list[Event]:
        changed, self._changed = self._changed, {}
        return [event for kind, subject in changed if (event := self._event(kind, subject, revision))]

    def repeat(self, article_id: str) -> list[Event]:
        """An article's events as they were last published."""
        subjects: list[tuple[type[Event], str]] = [(KeyphrasesEvent, article_id), (RelatedEvent, article_id)]
        if entry := self._window.entries.get(article_id):
            subjects.append((StoryEvent, entry.story_id))
        return [event for each in subjects if each not in self._changed and (event := self._event(*each, None))]

    def postpone(self) -> None:
        """Owe the changes instead of announcing them."""
        changed, self._changed = self._changed, {}
        for kind, subject in changed:
            owed = Owed("story" if kind is StoryEvent else "article", subject)
            if owed not in self.owed:
                self.owed[owed] = None
                self._journal.put(OWED, _key(owed), owed)

    def pay(self, most: int) -> None:
        for owed in list(islice(self.owed, most)):
            del self.owed[owed]
            self._journal.put(OWED, _key(owed), None)
            if owed.kind == "story":
                self.changed(StoryEvent, owed.id)
            else:
                self.article_changed(owed.id)
        entries = self._window.entries
        self._journal.documents(
            [entries[id_] for kind, id_ in self._changed if kind is KeyphrasesEvent and id_ in entries]
        )

    def _event(self, kind: type[Event], subject: str, revision: int | None) -> Event | None:
        if kind is StoryEvent:
            return self._story_event(subject, revision)
        entry = self._window.entries.get(subject)
        if not entry:
            return self._retraction(kind, subject, revision)
        if revision:
            self._journal.save(entry)
        if kind is RelatedEvent:
            entry.related_revision = revision or entry.related_revision
            return related_event(entry, self._window.entries)
        entry.keyphrases_revision = revision or entry.keyphrases_revision
        return keyphrases_event(entry, self._journal.document(entry))

    def _story_event(self, story_id: str, revision: int | None) -> StoryEvent:
        story = self._stories.rows.get(story_id)
        if not story:
            return StoryEvent(story_id, revision or 0, [], 0, None, None)
        if revision:
            story.event = msgspec.structs.replace(story.event, revision=revision)
            self._stories.save(story)
        return story.event

    def _retraction(self, kind: type[Event], article_id: str, revision: int | None) -> Event | None:
        history = self._ledger.history(article_id)
        if not history.current or history.current.status == "usable":
            return None  # it has expired since it was owed
        if history.secret:
            return None
        if revision:
            history.retraction_revision = revision
            self._ledger.save(history)
        if not history.retraction_revision:
            return None  # it is still owed
        if kind is RelatedEvent:
            return RelatedEvent(article_id, history.retraction_revision, True, [])
        return KeyphrasesEvent(article_id, history.retraction_revision, None, self._model, True, [])


def _key(owed: Owed) -> str:
    return f"{owed.kind} {owed.id}"
