"""The live articles, with the counts, postings and vectors by which they are weighed and found."""

import heapq
from array import array
from collections import defaultdict
from statistics import median_low

import numpy as np

from kpe_core.analysis import Document
from kpe_core.arrays import Ints, unit
from kpe_core.linking.frequencies import Frequencies
from kpe_core.linking.journal import Journal
from kpe_core.linking.rows import ENTRIES, Entry, Progress
from kpe_core.linking.settings import K, LinkSettings
from kpe_core.linking.vector_index import VectorIndex
from kpe_core.model.folder import Model

DAY = 86_400
_CLOCK_ARRIVALS = 41


def key_terms(entry: Entry) -> Ints:
    """Where an article's heaviest phrases are in its arrays. It is posted under these."""
    return (entry.weights + K["kf"] * entry.focus).argsort(kind="stable")[-K["terms"] :]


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
        self.postings: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))
        """The serials posted under each phrase id, in order of arrival."""
        self._ages: list[tuple[float, int, str]] = []
        for entry in self.entries.values():
            self._enrol(entry)
        vectors = np.empty((len(self.originals), self.encoder.size), np.float32)
        for row, entry in enumerate(self.originals.values()):
            vectors[row] = self.encoder.encode(entry.ids, entry.weights)
        self.vectors = VectorIndex(np.array(list(self.originals), np.int64), vectors)

    @property
    def pace(self) -> float:
        times = sorted(self._progress.recent_times)
        if len(times) < 10:
            return K["tmax"]
        return min(max((times[len(times) * 3 // 4] - times[len(times) // 4]) / DAY * K["tmul"], K["tmin"]), K["tmax"])

    def weigh(self, document: Document, now: float) -> Entry:
        """An arrival's entry, not yet in the window."""
        article, progress = document.article, self._progress
        rarity = self.frequencies.idf(document.ids) ** K["sim_idf"]
        weights = unit(document.emphasis * rarity)
        focus = unit((document.tagged.astype(float) ** K["tp"] + K["ti"] * document.in_title) * rarity ** K["fi"]) if self._settings.use_tagger else weights
        time = article.time.timestamp()
        progress.arrivals += 1
        progress.recent_times = (*progress.recent_times, min(time, now))[-_CLOCK_ARRIVALS:]
        return Entry(
            article.id, article.title, article.time, time, min(time, now), progress.arrivals, document.ids, weights, focus
        )

    def add(self, entry: Entry) -> None:
        self.entries[entry.id] = entry
        self._journal.save(entry)
        self._enrol(entry)
        if not entry.copy_of:
            self.vectors.add(entry.serial, self.encoder.encode(entry.ids, entry.weights))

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
        for term in entry.ids[key_terms(entry)].tolist():
            self.postings[term].remove(entry.serial)
            if not self.postings[term]:
                del self.postings[term]
        copies = self.copies.pop(entry.id, [])
        for copy in copies:
            copy.copy_of = None if copy is copies[0] else copies[0].id
            self.add(copy)

    def overdue(self) -> Entry | None:
        """The oldest article, if the window is too full or too long for it.

        The window ends at the median time of the last arrivals. So one absurd date moves nothing,
        and an archive stays while it is being filled in.
        """
        while self._ages:
            time, serial, article_id = self._ages[0]
            entry = self.entries.get(article_id)
            if entry and entry.serial == serial:
                start = median_low(self._progress.recent_times) - self._settings.window_days * DAY
                return entry if time < start or len(self.entries) > self._settings.window_articles else None
            heapq.heappop(self._ages)
        return None

    def _enrol(self, entry: Entry) -> None:
        heapq.heappush(self._ages, (entry.ages_from, entry.serial, entry.id))
        if entry.copy_of:
            self.copies.setdefault(entry.copy_of, []).append(entry)
            return
        self.originals[entry.serial] = entry
        self.frequencies.count(entry.ids, +1)
        for term in entry.ids[key_terms(entry)].tolist():
            self.postings[term].append(entry.serial)
