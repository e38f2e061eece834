"""Keeping what is published right as articles come and go, with bounded work for each."""

from collections.abc import Iterable, Sequence

from kpe_core.events import KeyphrasesEvent, RelatedEvent, StoryEvent
from kpe_core.linking.announcer import Announcer
from kpe_core.linking.consensus import Consensus, matters, story_phrases
from kpe_core.linking.journal import Journal
from kpe_core.linking.neighbours import Neighbours, Search
from kpe_core.linking.orders import Orders
from kpe_core.linking.related import RelatedLists, mirror
from kpe_core.linking.rows import Entry, Link, Pick, phrase_index
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.stories import Stories
from kpe_core.linking.window import Window

WHOLE_STORY = 16
"""A story up to this size is revised whole at each change. A larger one revises about this many, and falls behind."""
_TURN_ON_CHANGE = 4
_TURN_ON_TICK = 128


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
        self.behind = {story_id: 0.0 for story_id, story in sorted(stories.rows.items()) if story.behind}
        """Stories with members yet to catch up, and when each last changed; longest quiet first."""

    def link(self, entry: Entry, neighbours: Neighbours) -> None:
        """Give an article its list, and offer it to the lists of those it is related to."""
        links = self.lists.draw_links(entry, neighbours)
        self._relink(entry, links.values())
        for other, link in links.items():
            if not entry.copy_of or link.duplicate:
                for each in (other, *self._window.copies.get(other.id, ())[:_TURN_ON_CHANGE]):
                    if each is not entry:
                        self._relink(each, (*each.links, mirror(link, entry)))

    def relist(self, entries: Sequence[Entry]) -> None:
        """Draw lists afresh and republish them, because something that they showed has changed or gone."""
        self._journal.documents(entries)
        for entry in entries:
            self.lists.assign(entry, ())
            self.lists.replace(entry, self.lists.draw_links(entry, self._search.neighbours(entry)).values())
            self._announcer.changed(RelatedEvent, entry.id)

    def story_changed(self, story_id: str, now: float, also: Iterable[Entry] = ()) -> None:
        """Revise a story's event and a bounded number of its members, `also` among them."""
        self.behind.pop(story_id, None)
        if story_id not in self._stories.members:
            self._stories.forget(story_id)
            self._announcer.changed(StoryEvent, story_id)
            return
        members, story = self._stories.members[story_id], self._stories.rows[story_id]
        if len(members) <= WHOLE_STORY:
            story.behind = 0
            self._revise(story_id, members)
        else:
            story.behind, self.behind[story_id] = len(members), now
            self._revise(story_id, [*also, *self._stories.sample(story_id), *self._turn(story_id, _TURN_ON_CHANGE)])

    def catch_up(self) -> None:
        """Revise some more members of the story that has been quiet longest."""
        story_id = next(iter(self.behind))
        self._revise(story_id, self._turn(story_id, _TURN_ON_TICK))
        if not self._stories.rows[story_id].behind:
            del self.behind[story_id]

    def unpublish(self, entry: Entry) -> None:
        self._set_picks(entry, ())
        self.lists.assign(entry, ())

    def _turn(self, story_id: str, most: int) -> list[Entry]:
        """The next members in rotation."""
        members, story = self._stories.members[story_id], self._stories.rows[story_id]
        count = min(most, story.behind)
        turn = [members[(story.cursor + step) % len(members)] for step in range(count)]
        story.cursor, story.behind = (story.cursor + count) % len(members), story.behind - count
        return turn

    def _revise(self, story_id: str, members: Sequence[Entry]) -> None:
        members = list(dict.fromkeys(members))
        sample, blocked = self._stories.sample(story_id), self._orders.blocked
        documents = self._journal.documents([*sample, *members])
        spoken = documents[: len(sample)]
        consensus = Consensus(sample, spoken, self._window.frequencies, self._settings, [(o, link.score) for link in sample[-1].links if (o := self._window.entries.get(link.article_id)) and o.story_id != story_id])
        for member, document in zip(members, documents[len(sample) :], strict=True):
            picks = consensus.pick(document, blocked)
            stale = member.published_story_id != story_id or any(blocked.occurs_in(pick.key) for pick in member.picks)
            if stale or matters(member.picks, picks):
                member.published_story_id = story_id
                self._set_picks(member, picks)
                self._journal.save(member)
                self._announcer.changed(KeyphrasesEvent, member.id)

        latest = sample[-1]
        lacking = [m for m in members if all(link.article_id != latest.id for link in m.links)]
        to_latest = self.lists.explain_from(latest, lacking)
        for member in members:
            self._relink(
                member, (*member.links, mirror(to_latest[member], latest)) if member in to_latest else member.links
            )
        if self._stories.describe(story_id, story_phrases(sample, spoken)):
            self._announcer.changed(StoryEvent, story_id)

    def _relink(self, entry: Entry, links: Iterable[Link]) -> None:
        if self.lists.replace(entry, links):
            self._announcer.changed(RelatedEvent, entry.id)

    def _set_picks(self, entry: Entry, picks: tuple[Pick, ...]) -> None:
        old, new = ({pick.key for pick in each} for each in (entry.picks, picks))
        for key in old ^ new:
            self._journal.post(phrase_index(key), entry.time, entry.id, present=key in new)
        for each, change in ((entry.picks, -1), (picks, 1)):
            self._window.frequencies.carried[entry.ids[[p.phrase for p in each[:5]]] >> 8] += change
        entry.picks = picks
