"""Story consensus: how far each phrase would lead a reader from one of a story's articles to the others."""

from collections.abc import Sequence

import numpy as np

from kpe_core.analysis import Document
from kpe_core.arrays import Floats, Ids, distinct, find
from kpe_core.linking.retrieval.frequencies import Frequencies

_RARE = 7.0
"""The IDF from which a phrase counts in full: that of about one article in a thousand."""


class Consensus:
    """NF-IDF with the story as the neighbourhood, times what the ranker makes of each phrase in its articles."""

    def __init__(self, documents: Sequence[Document], shown: Ids, size: int, frequencies: Frequencies) -> None:
        """`documents` are a sample, two or more, of a story of `size` articles, and `shown` their top phrases now."""
        sampled = len(documents)
        self._ids, places = distinct(np.concatenate([document.ids for document in documents]))
        holders = np.bincount(places)
        merit = np.bincount(places, np.concatenate([document.merit for document in documents])) / holders
        form = np.bincount(places, np.concatenate([document.form for document in documents])) / holders

        shown_here = np.bincount(self._ids.searchsorted(shown), minlength=len(holders))
        shown_elsewhere = np.maximum(frequencies.shown.of(self._ids) - shown_here * (size / sampled), 0)
        shown_elsewhere *= 1000 / max(frequencies.articles, 1000)  # a rate, so that a full window is no harsher
        # docs/quality.md says how the constants were chosen.
        self._scores: Floats = (
            (holders - 1) / (sampled - 1)
            * np.minimum(frequencies.idf(self._ids) / _RARE, 1)
            * np.minimum(merit + 0.03, 1) ** 0.45
            * np.minimum(3 * form, 1) ** 0.3
            # A phrase that other stories show does not lead a reader to this one.
            / (1 + 0.25 * shown_elsewhere / sampled**0.6)
        )  # fmt: skip

    def scores(self, document: Document) -> Floats:
        """In 0 to 1, for each of its phrases. One that fewer than two of the sampled articles have gets 0."""
        if not len(self._ids):
            return np.zeros(len(document.ids))
        at, known = find(self._ids, document.ids)
        scores: Floats = self._scores[at] * known
        return scores
