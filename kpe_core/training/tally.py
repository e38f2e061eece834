"""Counts by id, summed over more articles than would fit in memory."""

import numpy as np

from kpe_core.arrays import Ids, Ints

_PENDING_ROWS = 1 << 20


class Tally:
    """Rows of counts. The first column is the one that says how common an id is."""

    def __init__(self, columns: int) -> None:
        self._ids = np.empty(0, np.uint32)
        self._counts = np.empty((0, columns), np.int32)
        self._pending: list[tuple[Ids, Ints]] = []
        self._pending_rows = 0

    def add(self, ids: Ids, counts: Ints) -> None:
        self._pending.append((ids, counts))
        self._pending_rows += len(ids)
        if self._pending_rows > max(_PENDING_ROWS, len(self._ids) // 8):
            self._merge()

    def lookup(self, ids: Ids) -> Ints:
        """The counts of ids that have been added."""
        self._merge()
        return self._counts[self._ids.searchsorted(ids)]

    def commonest(self, at_least: int, limit: int) -> tuple[Ids, Ints]:
        """Ids, ascending, and their counts. A corpus too small to have any gets one, so that no table is empty."""
        self._merge()
        common = (self._counts[:, 0] >= at_least).nonzero()[0]
        kept = np.sort(common[(-self._counts[common, 0]).argsort(kind="stable")[:limit]]) if len(common) else [0]
        return self._ids[kept], self._counts[kept]

    def _merge(self) -> None:
        if not self._pending:
            return
        ids, counts = map(np.concatenate, zip(*self._pending, strict=True))
        self._pending, self._pending_rows = [], 0
        new = np.setdiff1d(ids, self._ids)
        at = self._ids.searchsorted(new)
        self._ids, self._counts = np.insert(self._ids, at, new), np.insert(self._counts, at, 0, axis=0)
        np.add.at(self._counts, self._ids.searchsorted(ids), counts)
