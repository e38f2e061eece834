"""Candidates for an article's neighbours: those that share its rare terms, and those whose vectors are near its own."""

from bisect import insort
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from kpe_core.linking.retrieval.features import Entry
from kpe_core.linking.retrieval.frequencies import Rarity
from kpe_core.linking.retrieval.postings import Postings
from kpe_core.linking.retrieval.vector_index import VectorIndex, VectorSnapshot
from kpe_core.linking.scoring.harm import keys_of
from kpe_core.model.stories import TermCounts

_FROM_POSTINGS, _MOST_FROM_POSTINGS = 24, 48
_ARTICLES_A_LOOKALIKE = 10_000  # postings do not fade with time, so a large window's old look-alikes need room too
_FROM_VECTORS = 12


class IndexSnapshot(NamedTuple):
    serials: list[int]
    """In the order that they were added. A copy that takes its original's place comes later than its serial says."""
    vectors: VectorSnapshot


class Index:
    """Holds the window's originals."""

    def __init__(self, counts: TermCounts, vector_size: int, entries: Sequence[Entry] = ()) -> None:
        self.entries: dict[int, Entry] = {}
        """By serial."""
        self.rarity = Rarity(counts)
        self._cases: defaultdict[int, list[Entry]] = defaultdict(list)
        vectors = np.empty((len(entries), vector_size), np.float32)
        for row, entry in enumerate(entries):
            vectors[row] = entry.features.vector
        with ThreadPoolExecutor(1) as thread:  # Annoy builds without the GIL
            built = thread.submit(VectorIndex, np.array([entry.serial for entry in entries], np.int64), vectors)
            self.postings = Postings(entries)
            for entry in entries:
                self._enrol(entry)
        self.vectors = built.result()

    def add(self, entry: Entry) -> None:
        self._enrol(entry)
        self.postings.add(entry)
        self.vectors.add(entry.serial, entry.features.vector)

    def remove(self, entry: Entry) -> None:
        del self.entries[entry.serial]
        self.rarity.count(entry.features.weighed_terms["id"], -1)
        for key in _case_keys(entry):
            self._cases[key].remove(entry)
            if not self._cases[key]:
                del self._cases[key]
        self.postings.remove(entry)
        self.vectors.remove(entry.serial)

    def candidates(self, entry: Entry, use_annoy: bool) -> list[Entry]:
        """The newest first, without `entry` itself."""
        if not entry.features.terms:
            return []
        wanted = min(_FROM_POSTINGS + len(self.entries) // _ARTICLES_A_LOOKALIKE, _MOST_FROM_POSTINGS)
        serials = set(self.postings.closest(entry, wanted))
        if use_annoy:
            serials.update(self.vectors.nearest(entry.features.vector, _FROM_VECTORS))
        serials.discard(entry.serial)
        return [self.entries[serial] for serial in sorted(serials, reverse=True)]

    def filed_under(self, key: int, limit: int) -> list[Entry]:
        """The latest articles whose case has this key."""
        return self._cases.get(key, [])[-limit:]

    def snapshot(self) -> IndexSnapshot:
        return IndexSnapshot(list(self.entries), self.vectors.snapshot())

    def restore(self, snapshot: IndexSnapshot) -> None:
        """For an index that has the same entries."""
        if list(self.entries) != snapshot.serials:
            self.entries = {serial: self.entries[serial] for serial in snapshot.serials}
            self.postings = Postings(self.entries.values())
        self.vectors.restore(snapshot.vectors)

    def _enrol(self, entry: Entry) -> None:
        self.entries[entry.serial] = entry
        self.rarity.count(entry.features.weighed_terms["id"], +1)
        for key in _case_keys(entry):
            insort(self._cases[key], entry, key=attrgetter("serial"))


def _case_keys(entry: Entry) -> tuple[int, ...]:
    return keys_of(case) if (case := entry.features.case) else ()
