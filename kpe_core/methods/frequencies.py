"""In how many articles of a corpus each word or phrase occurs."""

from collections.abc import Sequence

import numpy as np

from kpe_core.arrays import Floats, Ids, Ints, find
from kpe_core.model.background import Background, Seen


class DocumentFrequencies:
    def __init__(self, articles: Sequence[Ids]) -> None:
        """Each article is its distinct ids."""
        self._articles = len(articles)
        # One spare id, which is not counted, keeps the table from being empty.
        ids = np.concatenate([*articles, np.array([np.iinfo(np.uint32).max], np.uint32)])
        ids.sort()
        ends = np.append((ids[1:] != ids[:-1]).nonzero()[0], len(ids) - 1)
        self._ids: Ids = ids[ends]
        self._counts: Ints = np.diff(ends, prepend=-1)
        self._counts[-1] -= 1

    def idf(self, ids: Ids, background: Background | None = None) -> Floats:
        """log(N / df), over this corpus and the background together. What neither has counts as seen once."""
        at, known = find(self._ids, ids)
        articles, counts = self._articles, self._counts[at] * known
        if background:
            articles, counts = articles + background.articles, counts + background.lookup(ids)[:, Seen.AT_ALL]
        idf: Floats = np.log(max(articles, 1) / np.maximum(counts, 1))
        return idf
