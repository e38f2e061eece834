"""Keeping what is published right as articles come and go, with bounded work for each."""

from collections.abc import Iterable, Sequence
from itertools import islice

from kpe_core.events import KeyphrasesEvent, RelatedEvent, StoryEvent
from kpe_core.linking.announcer import Announcer
from kpe_core.linking.consensus import KEYPHRASES, Consensus, picks, shown_ids, story_phrases
from kpe_core.linking.journal import Journal
from kpe_core.linking.neighbours import Neighbours, Search
from kpe_core.linking.orders import Orders
from kpe_core.linking.related import RelatedLists, mirror
from kpe_core.linking.rows import SHOWN, Entry, Link, Pick, phrase_index
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.stories import Stories
from kpe_core.linking.window import Window

WHOLE_STORY = 16
"""A story up to this size is revised whole at each change. A larger one revises about this many, and falls behind."""
_TURN_ON_CHANGE = 4
_TURN_ON_TICK = 32  # an article that comes during a tick waits for it


class Reviser:
    def __init__(
        self,
        window: Window,
        search: Search,
        stories: Stories,
        orders: Orders,
        announcer: Announcer,
        journal: Journal,
        settings: LinkSettings,
    ) -> None:
        self._window, self._search, self._stories, self._orders = window, search, stories, orders
        self._announcer, self._journal, self._settings = announcer, journal, settings
        self.lists = RelatedLists(window, search, stories, orders, journal, settings)
        window.frequencies.shown.add(shown_ids(list(window.entries.values())), +1)
        self.behind = {story_id: 0.0 for story_id, story in sorted(stories.rows.items()) if story.behind}
        """Stories with members yet to catch up, and when each last changed; longest quiet first."""

    def arrived(self, entry: Entry, neighbours: Neighbours, now: float) -> None:
        """Give an article its phrases and its list, revise its story, and offer it to the lists of others."""
        members = self._due(entry.story_id, now, [entry])
        self._repick(members)
        links = self.lists.draw(entry, neighbours)
        self.lists.offer(entry, links.values())
        for other, link in links.items():
            if not entry.copy_of or link.duplicate:
                for each in (other, *self._window.copies.get(other.id, ())[:_TURN_ON_CHANGE]):
                    if each is not entry:
                        self._offer(each, [mirror(link, entry)])
        self._relink(members, neighbours if entry is self._stories.latest(entry.story_id) else {})

    def story_changed(self, story_id: str, now: float, also: Iterable[Entry] = ()) -> None:
        """Revise a story's event and a bounded number of its members, `also` among them."""
        if story_id in self._stories.members:
            self._revise(self._due(story_id, now, also))
        else:
            self.behind.pop(story_id, None)
            self._stories.forget(story_id)
            self._announcer.changed(StoryEvent, story_id)

    def catch_up(self) -> None:
        """Revise some more members of the story that has been quiet longest."""
        story_id = next(iter(self.behind))
        self._revise(self._turn(story_id, _TURN_ON_TICK))
        if not self._stories.rows[story_id].behind:
            del self.behind[story_id]

    def relist(self, entries: Sequence[Entry], republish: bool = False) -> None:
        """Draw lists afresh, because something that they showed has changed or gone."""
        for entry in entries:
            if self.lists.redraw(entry, self._search.neighbours(entry)) or republish:
                self._announcer.changed(RelatedEvent, entry.id)

    def unpublish(self, entry: Entry) -> None:
        self._set_picks(entry, ())
        self.lists.assign(entry, ())

    def _due(self, story_id: str, now: float, also: Iterable[Entry]) -> list[Entry]:
        """The members to revise now that their story has changed."""
        members, story = self._stories.members[story_id], self._stories.rows[story_id]
        self.behind.pop(story_id, None)
        if len(members) <= WHOLE_STORY:
            story.behind = 0
            return members
        story.behind, self.behind[story_id] = len(members), now
        return list(dict.fromkeys([*also, *self._stories.sample(story_id), *self._turn(story_id, _TURN_ON_CHANGE)]))

    def _turn(self, story_id: str, most: int) -> list[Entry]:
        """The next members in rotation."""
        members, story = self._stories.members[story_id], self._stories.rows[story_id]
        count = min(most, story.behind, len(members))
        turn = [members[(story.cursor + step) % len(members)] for step in range(count)]
        story.cursor, story.behind = (story.cursor + count) % len(members), max(story.behind - most, 0)
        return turn

    def _revise(self, members: Sequence[Entry]) -> None:
        self._repick(members)
        self._relink(members, {})

    def _repick(self, members: Sequence[Entry]) -> None:
        """Revise the keyphrases of some members of one story, and of the story itself."""
        story_id, blocked = members[0].story_id, self._orders.blocked
        sample = self._stories.sample(story_id)
        documents = self._journal.documents([*sample, *members])
        spoken = documents[: len(sample)]
        consensus = Consensus(sample, spoken, len(self._stories.members[story_id]), self._window.frequencies)
        for member, document in zip(members, documents[len(sample) :], strict=True):
            ranked = picks(
                document, consensus.scores(document) if self._settings.use_nfidf else document.tagged, blocked
            )
            shown = list(islice(ranked, SHOWN))
            if (
                member.published_story_id != story_id
                or {pick.key for pick in shown} != {pick.key for pick in member.shown}
                or (blocked and any(blocked.occurs_in(pick.key) for pick in member.picks))
            ):
                member.published_story_id = story_id
                self._set_picks(member, (*shown, *islice(ranked, KEYPHRASES - SHOWN)))
                self._announcer.changed(KeyphrasesEvent, member.id)
        if self._stories.describe(story_id, story_phrases(sample, spoken)):
            self._announcer.changed(StoryEvent, story_id)

    def _relink(self, members: Sequence[Entry], known: Neighbours) -> None:
        to_latest = self.lists.to_latest(members, known)
        for member in members:
            self._offer(member, [to_latest[member]] if member in to_latest else [])

    def _offer(self, entry: Entry, links: Iterable[Link]) -> None:
        if self.lists.offer(entry, links):
            self._announcer.changed(RelatedEvent, entry.id)

    def _set_picks(self, entry: Entry, chosen: tuple[Pick, ...]) -> None:
        old, new = {pick.key for pick in entry.picks}, {pick.key for pick in chosen}
        for key in old ^ new:
            self._journal.post(phrase_index(key), entry.time, entry.id, present=key in new)
        shown = self._window.frequencies.shown
        if entry.picks:
            shown.add(shown_ids([entry]), -1)
        entry.picks = chosen
        self._journal.save(entry)
        shown.add(shown_ids([entry]), +1)
