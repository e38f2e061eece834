"""Story consensus: score phrases for a whole story, and give each article the best ones that it contains."""

from collections.abc import Sequence

import numpy as np

from kpe_core.analysis import Document
from kpe_core.arrays import Bools, Floats, Ids, distinct, find
from kpe_core.linking.retrieval.frequencies import Frequencies


class Consensus:
    """NF-IDF with the story as the neighbourhood, times what the articles themselves make of each phrase."""

    def __init__(self, documents: Sequence[Document], shown: Ids, size: int, frequencies: Frequencies) -> None:
        """`documents` are the sample of a story of `size` articles, and `shown` the top phrases that they have now."""
        sampled = len(documents)
        if sampled > 1:
            self._ids, places = distinct(np.concatenate([document.ids for document in documents]))
        else:  # as for most arrivals
            self._ids, places = documents[0].ids, np.arange(len(documents[0].ids))
        holders = np.bincount(places)

        def mean(values: Sequence[Floats | Bools]) -> Floats:
            return values[0].astype(float) if sampled == 1 else np.bincount(places, np.concatenate(values)) / holders

        shown_here = np.bincount(self._ids.searchsorted(shown), minlength=len(holders))
        shown_elsewhere = np.maximum(frequencies.shown.of(self._ids) - shown_here * (size / sampled), 0)
        shown_elsewhere *= 1000 / max(frequencies.articles, 1000)  # a rate, so that a full window is no harsher
        headlined = mean([document.in_title for document in documents])
        # The logarithm of a product. docs/quality.md says how the exponents were chosen.
        logs = (
            9.0 * np.log(holders)
            + 4.0 * (holders == sampled)
            + (2.0 - 1.0 / sampled) * np.log(frequencies.idf(self._ids))
            + 1.75 * np.log(mean([document.form for document in documents]))
            + 3.6 * (headlined > 0)
            + 0.8 * headlined
            # What one article suggests counts for less as more of them show what they really share.
            + 2.0 / sampled * np.log(mean([document.emphasis for document in documents]))
            + 0.6 / sampled * np.log(0.03 + mean([document.tagged for document in documents]))
            # A phrase that other stories show does not lead a reader to this one.
            - 3.4 * np.log1p(1.5 * shown_elsewhere / sampled**0.6)
            # What is published stays unless something is clearly better.
            + 1.3 * (shown_here > 0)
        )
        self._scores: Floats = np.exp(0.15 * (logs - logs.max(initial=-np.inf)))  # the root spreads them over 0 to 1

    def scores(self, document: Document) -> Floats:
        """In 0 to 1. Phrases that the sampled articles lack come last, in the tagger's order."""
        if document.ids is self._ids:
            return self._scores
        scores: Floats = document.tagged.astype(float) * 1e-6
        if len(self._ids):
            at, known = find(self._ids, document.ids)
            scores = np.where(known, self._scores[at], scores)
        return scores
