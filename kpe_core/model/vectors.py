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
        at, known = find(self.ids, ids)
        entries = self.entries.take(at, axis=0).astype(np.int32) * known[:, None]
        return entries[:, 0], entries[:, 1]
