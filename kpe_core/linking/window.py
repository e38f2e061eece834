"""The live articles, with the counts, postings and vectors by which they are weighed and found."""

import heapq
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from kpe_core.analysis import Document
from kpe_core.arrays import Floats, unit
from kpe_core.linking.frequencies import Frequencies
from kpe_core.linking.journal import Journal
from kpe_core.linking.postings import Postings
from kpe_core.linking.rows import ENTRIES, Entry, Progress
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.vector_index import VectorIndex
from kpe_core.model.folder import Model

DAY = 86_400
LONGEST_HALF_LIFE, _SHORTEST_HALF_LIFE = 70, 3
"""Days in which similarity fades by about half. Between the two, it is the time that 240 articles take to come."""
GRACE = 5000
"""Arrivals for which an article stays in a busy window, however old it is."""
_SHED_SHARE, _MOST_SHED = 10_000, 20
_CLOCK_ARRIVALS = 41
_HALF_LIFE_SPREADS = 12  # the middle half of those arrivals is 20 articles


class Window:
    """A copy of a wire article is in `entries` alone, so that it counts once in every statistic."""

    def __init__(self, model: Model, journal: Journal, progress: Progress, settings: LinkSettings) -> None:
        self.encoder = model.encoder
        self._journal, self._progress, self._settings = journal, progress, settings
        stored = sorted(journal.store.scan(ENTRIES), key=lambda entry: entry.serial)
        self.entries = {entry.id: entry for entry in stored}
        self.originals: dict[int, Entry] = {}
        """By serial."""
        self.copies: dict[str, list[Entry]] = {}
        self.frequencies = Frequencies(model.background)
        self._ages: list[tuple[float, int, str]] = []
        self._encoded: tuple[Entry, Floats] | None = None
        self._read_clock()
        originals = [entry for entry in self.entries.values() if not entry.copy_of]
        vectors = np.empty((len(originals), self.encoder.size), np.float32)
        for row, entry in enumerate(originals):
            vectors[row] = self.vector(entry)
        with ThreadPoolExecutor(1) as thread:  # Annoy builds without the GIL
            index = thread.submit(VectorIndex, np.array([entry.serial for entry in originals], np.int64), vectors)
            self.postings = Postings(originals)
            for entry in self.entries.values():
                self._enrol(entry)
        self.vectors = index.result()

    def weigh(self, document: Document, now: float) -> Entry:
        """An arrival's entry, not yet in the window."""
        article, progress = document.article, self._progress
        idf, emphasis = self.frequencies.idf(document.ids), document.emphasis.astype(float)
        weights = unit(emphasis * idf**2 * document.form.astype(float) ** 0.15)  # or a long name counts once a fragment
        focus = unit((document.tagged.astype(float) ** 1.5 + 0.25 * document.in_title) * emphasis**0.3 * idf)
        time = article.time.timestamp()
        progress.arrivals += 1
        progress.recent_times = (*progress.recent_times, min(time, now))[-_CLOCK_ARRIVALS:]
        self._read_clock()
        return Entry(
            article.id,
            article.title,
            article.time,
            time,
            min(time, now),
            progress.arrivals,
            document.ids,
            weights.astype(np.float16),
            focus.astype(np.float16),
        )

    def vector(self, entry: Entry) -> Floats:
        if not self._encoded or self._encoded[0] is not entry:  # an arrival is searched for, and then added
            self._encoded = entry, self.encoder.encode(entry.ids, entry.weights)
        return self._encoded[1]

    def _read_clock(self) -> None:
        """Tell the feed's time and pace from the middle of its last arrivals, so that an absurd date moves neither.

        An archive thus stays in the window while it is being filled in. And a busy feed forgets sooner than a
        quiet one: it has more look-alike events a day, and its follow-ups come faster.
        """
        times = sorted(self._progress.recent_times) or [0.0]
        self._start = times[(len(times) - 1) // 2] - self._settings.window_days * DAY
        days = (times[len(times) * 3 // 4] - times[len(times) // 4]) / DAY
        pace = _HALF_LIFE_SPREADS * days if len(times) == _CLOCK_ARRIVALS else LONGEST_HALF_LIFE
        self.half_life = min(max(pace, _SHORTEST_HALF_LIFE), LONGEST_HALF_LIFE)

    def add(self, entry: Entry) -> None:
        self.entries[entry.id] = entry
        self._journal.save(entry)
        self._enrol(entry)
        if not entry.copy_of:
            self.postings.add(entry)
            self.vectors.add(entry.serial, self.vector(entry))

    def remove(self, entry: Entry) -> None:
        """If it has copies, the first of them takes its place."""
        del self.entries[entry.id]
        self._journal.put(ENTRIES, entry.id, None)
        if entry.copy_of:
            self.copies[entry.copy_of].remove(entry)
            if not self.copies[entry.copy_of]:
                del self.copies[entry.copy_of]
            return
        del self.originals[entry.serial]
        self.frequencies.count(entry.ids, -1)
        self.vectors.remove(entry.serial)
        self.postings.remove(entry)
        copies = self.copies.pop(entry.id, [])
        for copy in copies:
            copy.copy_of = None if copy is copies[0] else copies[0].id
            self.add(copy)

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
                too_old = time < self._start and (at_rest or self._progress.arrivals - serial >= GRACE)
                return entry if too_old or len(self.entries) + room > self._settings.window_articles else None
            heapq.heappop(self._ages)
        return None

    def _enrol(self, entry: Entry) -> None:
        heapq.heappush(self._ages, (entry.ages_from, entry.serial, entry.id))
        if entry.copy_of:
            self.copies.setdefault(entry.copy_of, []).append(entry)
            return
        self.originals[entry.serial] = entry
        self.frequencies.count(entry.ids, +1)
