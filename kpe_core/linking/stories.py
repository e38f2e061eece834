"""Which story each article belongs to: joining, starting, merging and leaving."""

from bisect import bisect_left, insort
from hashlib import blake2b
from itertools import chain, count, islice
from operator import attrgetter
from statistics import fmean

from kpe_core.events import StoryEvent, StoryPhrase
from kpe_core.linking.copies import find_original
from kpe_core.linking.journal import Journal
from kpe_core.linking.neighbours import Neighbours, Search
from kpe_core.linking.rows import STORIES, Entry, Story, stories_index, timeline_index
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.window import Window

_ORDER = attrgetter("time", "serial")
_FIRST, _LATEST = 4, 8
_RIVALS = 3


class Stories:
    def __init__(self, window: Window, search: Search, journal: Journal, settings: LinkSettings) -> None:
        self._window, self._search, self._journal, self._settings = window, search, journal, settings
        self.rows = {story.event.story_id: story for story in journal.store.scan(STORIES)}
        self.members: dict[str, list[Entry]] = {}
        """Oldest first."""
        for entry in sorted(window.entries.values(), key=_ORDER):
            self.members.setdefault(entry.story_id, []).append(entry)

    def sample(self, story_id: str) -> list[Entry]:
        """The originals that speak for a story, oldest first: how it began, and where it is now."""
        members = self.members[story_id]
        if len(members) <= _FIRST + _LATEST:
            return [member for member in members if not member.copy_of]
        first = islice((member for member in members if not member.copy_of), _FIRST)
        latest = islice((member for member in reversed(members) if not member.copy_of), _LATEST)
        return sorted({*first, *latest}, key=_ORDER)

    def latest(self, story_id: str) -> Entry:
        return next(member for member in reversed(self.members[story_id]) if not member.copy_of)

    def place(self, entry: Entry, neighbours: Neighbours, before: str | None = None) -> list[str]:
        """Put an arrival in the window and in a story, the one it was in `before` a correction if that still fits.

        Returns the stories that it showed to be the same as its own, and that were merged away.
        """
        if original := find_original(entry, neighbours, self._journal):
            entry.copy_of, fitting = original.id, {original.story_id: 0.0}
        else:
            fitting = self._fitting(entry, neighbours)
        if before and (before in fitting or not (fitting or before in self.members)):
            story_id = before
        else:
            story_id = next(iter(fitting), None) or self._start(entry)
        entry.affinity = fitting.pop(story_id, 0.0)
        self._window.add(entry)
        self._join(entry, story_id)
        return [self._merge(entry.story_id, rival) for rival in fitting if self._are_one(entry.story_id, rival)]

    def _fitting(self, entry: Entry, neighbours: Neighbours) -> dict[str, float]:
        """The stories that an article could join, best first, with its affinity to each.

        It must be close to the members on average, so a story cannot creep from event to event.
        """
        closest: dict[str, float] = {}
        for other, similarity in neighbours.items():
            if similarity < self._settings.join_similarity or len(closest) == _RIVALS:
                break
            closest.setdefault(other.story_id, similarity)
        samples = {story_id: self.sample(story_id) for story_id in closest}
        self._search.extend(entry, neighbours, chain(*samples.values()))
        affinity = {
            story_id: 0.15 * closest[story_id] + 0.85 * fmean([neighbours[member] for member in sample])
            for story_id, sample in samples.items()
        }
        ranked = sorted(affinity, key=lambda story_id: -affinity[story_id])
        return {
            story_id: affinity[story_id] for story_id in ranked if affinity[story_id] >= self._bar(samples[story_id])
        }

    def _bar(self, sample: list[Entry]) -> float:
        """A tight story asks more of a newcomer than a loose one does."""
        least = self._settings.join_similarity
        cohesion = fmean([member.affinity for member in sample if member.affinity] or [0])
        return min(max(least, 0.4 * cohesion), 2 * least)

    def _are_one(self, first_id: str, second_id: str) -> bool:
        few, many = sorted((self.sample(first_id), self.sample(second_id)), key=len)
        closeness = fmean([self._search.similarities(member, many).mean() for member in few[-_FIRST:]])
        return closeness >= min(self._bar(few), self._bar(many))

    def _start(self, entry: Entry) -> str:
        """Name a new story after its first article, so that a rebuild gives it the same id."""
        names = (f"s-{blake2b(f'{n} {entry.id}'.encode(), digest_size=6).hexdigest()}" for n in count())
        story_id = next(name for name in names if name not in self.rows)
        self.rows[story_id] = Story(StoryEvent(story_id, 0, [], 0, None, None))
        return story_id

    def _join(self, entry: Entry, story_id: str) -> None:
        entry.story_id = story_id
        insort(self.members.setdefault(story_id, []), entry, key=_ORDER)
        self._journal.post(timeline_index(story_id), entry.time, entry.id)
        self._journal.save(entry)

    def leave(self, entry: Entry) -> None:
        members, story = self.members[entry.story_id], self.rows[entry.story_id]
        place = bisect_left(members, entry.order, key=_ORDER)
        del members[place]
        if place < story.cursor:
            story.cursor -= 1
            self.save(story)
        if not members:
            del self.members[entry.story_id]
        self._journal.post(timeline_index(entry.story_id), entry.time, entry.id, present=False)

    def _merge(self, first_id: str, second_id: str) -> str:
        """The larger story, or else the older, takes in the other. Returns the one that is gone."""
        kept_id, gone_id = sorted(
            (first_id, second_id), key=lambda s: (-len(self.members[s]), self.members[s][0].order)
        )
        for member in reversed(self.members[gone_id].copy()):
            self.leave(member)
            self._join(member, kept_id)
        kept, gone = self.rows[kept_id], self.rows[gone_id]
        kept.absorbed, gone.absorbed, gone.behind = (*kept.absorbed, gone_id, *gone.absorbed), (), 0
        self.describe(gone_id, [], merged_into=kept_id)
        return gone_id

    def describe(self, story_id: str, phrases: list[StoryPhrase], merged_into: str | None = None) -> bool:
        """Bring a story's event up to date, and say whether a reader would see a difference."""
        story = self.rows[story_id]
        old = story.event
        latest = self.latest(story_id) if story_id in self.members else None
        size = len(self.members.get(story_id, ()))
        new = StoryEvent(story_id, old.revision, phrases, size, latest.id if latest else None, merged_into)
        self._list(story, present=False)
        if changed := _gist(new) != _gist(old):
            story.event = new
        story.time = int(latest.time) if latest else 0
        self._list(story, present=True)
        self.save(story)
        return changed

    def save(self, story: Story) -> None:
        self._journal.put(STORIES, story.event.story_id, story)

    def forget(self, story_id: str) -> None:
        """Drop a story that has no members left."""
        story = self.rows[story_id]
        self._list(story, present=False)
        for gone in (story_id, *story.absorbed):
            del self.rows[gone]
            self._journal.put(STORIES, gone, None)

    def _list(self, story: Story, present: bool) -> None:
        for min_size in range(1, min(story.event.size, 2) + 1):
            self._journal.post(stories_index(min_size), story.time, story.event.story_id, present)


def _gist(event: StoryEvent) -> object:
    return event.size, event.latest_article_id, event.merged_into, {phrase.key for phrase in event.keyphrases}
