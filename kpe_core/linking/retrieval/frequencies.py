"""Rolling statistics: how rare a term or a phrase is, and how many articles have a phrase as a keyphrase."""

from math import log

import numpy as np

from kpe_core.arrays import Floats, Ids, Ints
from kpe_core.model.background import Background, Seen
from kpe_core.model.stories import TermCounts

_TERM_BITS = 22
_RAREST = 10_000


class Counts:
    """Ids with the same top bits share a counter, so the size is fixed whatever the window holds."""

    def __init__(self, bits: int) -> None:
        self._counts, self._shift = np.zeros(1 << bits, np.int32), 32 - bits

    def add(self, ids: Ids, amounts: int | Ints) -> None:
        np.add.at(self._counts, ids >> self._shift, np.asarray(amounts, np.int32))

    def of(self, ids: Ids) -> Ints:
        return self._counts.take(ids >> self._shift)


class Frequencies:
    """In how many articles each phrase occurs: those of the window, on top of the model's corpus."""

    def __init__(self, background: Background) -> None:
        self.holders = Counts(24)  # 64 MB; about one rare phrase in 500 shares a counter with a common one
        self.holders.add(background.ids, background.counts[:, Seen.AT_ALL])
        self._corpus = background.articles
        self.articles = 0
        self.shown = Counts(22)
        """How many articles have the phrase among their top keyphrases."""

    def count(self, ids: Ids, articles: int) -> None:
        """Add an article's phrases, or with -1 take them away."""
        self.holders.add(ids, articles)
        self.articles += articles

    def idf(self, ids: Ids) -> Floats:
        """Always above zero."""
        return np.log1p((self._corpus + self.articles) / (self.holders.of(ids) + 2.0))


class Rarity:
    """How rare each term is, in the model's corpus and the window together. Its size is fixed: ids share counters."""

    def __init__(self, counts: TermCounts) -> None:
        self._articles, self.formula = counts.articles, counts.formula
        self._holders = np.zeros(1 << _TERM_BITS, np.int32)
        np.add.at(self._holders, counts.ids >> 32 - _TERM_BITS, counts.holders)

    def count(self, ids: Ids, articles: int) -> None:
        """Add an article's terms, or with -1 take them away."""
        self._holders[ids >> 32 - _TERM_BITS] += articles
        self._articles += articles

    def of(self, ids: Ids) -> Floats:
        """An inverse document frequency that runs from 0 to 1, however many articles have been counted."""
        shares = self._holders.take(ids >> 32 - _TERM_BITS).astype(np.float32) / self._articles
        rarity: Floats = np.log(np.minimum(shares + 1 / _RAREST, 0.9)) / -log(_RAREST)
        return rarity
