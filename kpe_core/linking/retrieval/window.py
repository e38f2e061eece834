"""The recent articles, which are kept whole: who they are, the feed's pace, and which is next to leave."""

import heapq
from collections import Counter
from collections.abc import Container, Iterable

from kpe_core.linking.retrieval.features import Entry, encoded_by
from kpe_core.linking.retrieval.frequencies import Frequencies
from kpe_core.linking.retrieval.index import Index
from kpe_core.linking.settings import LinkSettings
from kpe_core.model.folder import Model

DAY = 86_400
CLOCK_ARRIVALS = 41
GRACE = 5000
"""Arrivals for which an article stays in a busy window, however old it is."""
_SHED_SHARE, _MOST_SHED = 10_000, 20


class Window:
    """It is memory alone. Of a set of copies, only the first is counted and indexed: it is the set's original."""

    def __init__(self, model: Model, settings: LinkSettings, entries: Iterable[Entry], apart: Container[str]) -> None:
        """The articles in `apart` when they are added stay out of the index, so that nothing finds them."""
        self._settings, self._apart = settings, apart
        self._unindexed: set[str] = set()
        self.entries: dict[str, Entry] = {}
        self.story_of: dict[str, str] = {}
        """A copy of what the records say, so that a search need not read them."""
        self.story_sizes: Counter[str] = Counter()
        """How many articles of the window each story has."""
        self.copy_sets: dict[int, list[Entry]] = {}
        """In order of arrival."""
        self.frequencies = Frequencies(model.background)
        self.arrivals = 0
        self.recent_times: tuple[float, ...] = ()
        self._ages: list[tuple[float, int, str]] = []
        entries = [encoded_by(model.stories.encoder, entry) for entry in entries]
        originals = [entry for entry in sorted(entries, key=lambda entry: entry.serial) if self._enrol(entry)]
        self.index = Index(model.stories.counts, model.stories.encoder.size, originals)

    def count_arrival(self, time: float) -> int:
        """Move the feed's clock on, and give the arrival's serial."""
        self.arrivals += 1
        self.recent_times = (*self.recent_times, time)[-CLOCK_ARRIVALS:]
        return self.arrivals

    @property
    def clock(self) -> float:
        """The feed's own time: the middle of its last arrivals, so that an absurd date does not move it."""
        times = sorted(self.recent_times) or [0.0]
        return times[(len(times) - 1) // 2]

    def is_original(self, article_id: str) -> bool:
        entry = self.entries.get(article_id)
        return entry is not None and self.copy_sets[entry.copy_set][0] is entry

    def place(self, article_id: str, story_id: str | None) -> None:
        """Note which story an article is in."""
        if before := self.story_of.pop(article_id, None):
            self.story_sizes[before] -= 1
            if not self.story_sizes[before]:
                del self.story_sizes[before]
        if story_id:
            self.story_of[article_id] = story_id
            self.story_sizes[story_id] += 1

    def add(self, entry: Entry) -> None:
        if self._enrol(entry):
            self.index.add(entry)

    def remove(self, article_id: str) -> Entry:
        """If it has copies, the first of them takes its place."""
        entry = self.entries.pop(article_id)
        self.place(article_id, None)
        copies = self.copy_sets[entry.copy_set]
        was_original = copies[0] is entry
        copies.remove(entry)
        if was_original:
            self.frequencies.count(entry.ids, -1)
            if article_id in self._unindexed:
                self._unindexed.remove(article_id)
            else:
                self.index.remove(entry)
        if not copies:
            del self.copy_sets[entry.copy_set]
        elif was_original:
            self.frequencies.count(copies[0].ids, +1)
            self.index.add(copies[0])
        return entry

    def room_to_make(self) -> int:
        """A large window that is full sheds a few articles at a time, which spares most arrivals that work."""
        limit = self._settings.window_articles
        return min(limit // _SHED_SHARE, _MOST_SHED) if len(self.entries) > limit else 0

    def overdue(self, at_rest: bool, room: int = 0) -> Entry | None:
        """The oldest article, if the window is too long for it, or too full to leave `room`.

        An archive comes only roughly in order, so age alone waits for a rest, or for many more arrivals.
        """
        while self._ages:
            time, serial, article_id = self._ages[0]
            entry = self.entries.get(article_id)
            if entry and entry.serial == serial:
                may_age = at_rest or self.arrivals - serial >= GRACE
                too_old = may_age and time < self.clock - self._settings.window_days * DAY
                return entry if too_old or len(self.entries) + room > self._settings.window_articles else None
            heapq.heappop(self._ages)
        return None

    def _enrol(self, entry: Entry) -> bool:
        """Take an entry into all but the index, and say whether it belongs there."""
        self.entries[entry.id] = entry
        heapq.heappush(self._ages, (entry.time, entry.serial, entry.id))
        copies = self.copy_sets.setdefault(entry.copy_set, [])
        copies.append(entry)
        if len(copies) == 1:
            self.frequencies.count(entry.ids, +1)
            if entry.id in self._apart:
                self._unindexed.add(entry.id)
        return len(copies) == 1 and entry.id not in self._unindexed
