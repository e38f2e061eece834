"""Pretrained word vectors, which tell the networks what a word is like when the labels never showed it."""

from dataclasses import dataclass

import numpy as np

from kpe_core.arrays import Floats, Ids, Ints, find


@dataclass(slots=True)
class WordVectors:
    ids: Ids
    """Of words and compounds, ascending."""
    entries: Ints
    """(ids, 2): each one's row of `table`, and its rarity: ten times the logarithm of its rank by frequency."""
    table: Floats
    """(rows, size). A rare word shares the row of a commoner one like it. Row 0, for unknown words, is zero."""

    def lookup(self, ids: Ids) -> tuple[Ints, Ints]:
        """Each id's row and rarity, both 0 if it is unknown."""
        order = ids.argsort()  # a search in order stays in the CPU's cache
        at, known = find(self.ids, ids[order])
        entries = np.empty((len(ids), 2), np.int32)
        entries[order] = self.entries.take(at, axis=0) * known[:, None]
        return entries[:, 0], entries[:, 1]
