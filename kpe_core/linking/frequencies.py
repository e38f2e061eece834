"""Rolling document frequencies: the IDF of NF-IDF."""

import numpy as np

from kpe_core.arrays import Floats, Ids
from kpe_core.linking.settings import K
from kpe_core.model.background import Background, Seen

# Counters are shared by ids with the same top 24 bits. That keeps them at 64 MB whatever the window holds,
# and about one rare phrase in 500 shares with a common one.
_SHIFT = 8


class Frequencies:
    """In how many articles each phrase occurs: those of the window, on top of the model's corpus."""

    def __init__(self, background: Background) -> None:
        self._counts = np.zeros(1 << (32 - _SHIFT), np.int32)
        self._counts[background.ids >> _SHIFT] = background.counts[:, Seen.AT_ALL]
        self._articles = background.articles
        self.carried = np.zeros(1 << 24, np.int32)
        self.live = np.zeros(1 << 24, np.int32)

    def count(self, ids: Ids, articles: int) -> None:
        """Add an article's phrases, or with -1 take them away."""
        self._counts[ids >> _SHIFT] += articles * K["live"]
        self.live[ids >> _SHIFT] += articles
        self._articles += articles * K["live"]

    def idf(self, ids: Ids) -> Floats:
        """Always above zero."""
        return np.log1p(self._articles / (self._counts[ids >> _SHIFT] + K.get("smooth", 2.0)))
