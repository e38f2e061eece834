"""Candidates for an article's neighbours: from the phrase postings, and from Annoy."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from kpe_core.arrays import Floats
from kpe_core.linking.retrieval.features import Entry
from kpe_core.linking.retrieval.postings import Postings
from kpe_core.linking.retrieval.vector_index import VectorIndex, VectorSnapshot
from kpe_core.model.folder import Model

_FROM_POSTINGS, _MOST_FROM_POSTINGS = 48, 72
_ARTICLES_A_LOOKALIKE = 10_000  # postings do not fade with time, so a large window's old look-alikes need room too
_FROM_VECTORS = 8


class IndexSnapshot(NamedTuple):
    serials: list[int]
    """In the order that they were added. A copy that takes its original's place comes later than its serial says."""
    vectors: VectorSnapshot


class Index:
    """Holds the window's originals."""

    def __init__(self, model: Model, entries: Sequence[Entry]) -> None:
        self._encoder = model.encoder
        self._encoded: tuple[Floats, Floats] | None = None
        self.entries = {entry.serial: entry for entry in entries}
        vectors = np.empty((len(entries), self._encoder.size), np.float32)
        for row, entry in enumerate(entries):
            vectors[row] = self._vector(entry)
        with ThreadPoolExecutor(1) as thread:  # Annoy builds without the GIL
            built = thread.submit(VectorIndex, np.array(list(self.entries), np.int64), vectors)
            self.postings = Postings(entries)
        self.vectors = built.result()

    def add(self, entry: Entry) -> None:
        self.entries[entry.serial] = entry
        self.postings.add(entry)
        self.vectors.add(entry.serial, self._vector(entry))

    def remove(self, entry: Entry) -> None:
        del self.entries[entry.serial]
        self.postings.remove(entry)
        self.vectors.remove(entry.serial)

    def candidates(self, entry: Entry, use_annoy: bool) -> list[Entry]:
        """The newest first, without `entry` itself."""
        wanted = min(_FROM_POSTINGS + len(self.entries) // _ARTICLES_A_LOOKALIKE, _MOST_FROM_POSTINGS)
        serials = set(self.postings.closest(entry, wanted))
        if use_annoy:
            serials.update(self.vectors.nearest(self._vector(entry), _FROM_VECTORS))
        serials.discard(entry.serial)
        return [self.entries[serial] for serial in sorted(serials, reverse=True)]

    def snapshot(self) -> IndexSnapshot:
        return IndexSnapshot(list(self.entries), self.vectors.snapshot())

    def restore(self, snapshot: IndexSnapshot) -> None:
        """For an index that has the same entries."""
        if list(self.entries) != snapshot.serials:
            self.entries = {serial: self.entries[serial] for serial in snapshot.serials}
            self.postings = Postings(self.entries.values())
        self.vectors.restore(snapshot.vectors)

    def _vector(self, entry: Entry) -> Floats:
        weights = entry.features.weights
        if not self._encoded or self._encoded[0] is not weights:  # an arrival is searched for, and then added
            self._encoded = weights, self._encoder.encode(entry.ids, weights)
        return self._encoded[1]
