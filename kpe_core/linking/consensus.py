"""Story consensus: score phrases for a whole story, and give each article the best ones that it contains."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from sys import intern

import numpy as np

from kpe_core.analysis import Document
from kpe_core.arrays import Bools, Floats, Ids, distinct, find
from kpe_core.events import StoryPhrase
from kpe_core.linking.frequencies import Frequencies
from kpe_core.linking.rows import Entry, Pick, rounded
from kpe_core.text.house_words import PhraseList
from kpe_core.text.keyphrases import nested

KEYPHRASES = 10


class Consensus:
    """NF-IDF with the story as the neighbourhood, times what the articles themselves make of each phrase."""

    def __init__(
        self, entries: Sequence[Entry], documents: Sequence[Document], size: int, frequencies: Frequencies
    ) -> None:
        """`entries` and `documents` are those that speak for a story of `size` articles."""
        speakers = len(documents)
        if speakers > 1:
            self._ids, places = distinct(np.concatenate([document.ids for document in documents]))
        else:  # as for most arrivals
            self._ids, places = documents[0].ids, np.arange(len(documents[0].ids))
        holders = np.bincount(places)

        def mean(values: Sequence[Floats | Bools]) -> Floats:
            return values[0].astype(float) if speakers == 1 else np.bincount(places, np.concatenate(values)) / holders

        shown_here = np.bincount(self._ids.searchsorted(shown_ids(entries)), minlength=len(holders))
        shown_elsewhere = np.maximum(frequencies.shown.of(self._ids) - shown_here * (size / speakers), 0)
        shown_elsewhere *= 1000 / max(frequencies.articles, 1000)  # a rate, so that a full window is no harsher
        headlined = mean([document.in_title for document in documents])
        # The logarithm of a product. docs/quality.md says how the exponents were chosen.
        logs = (
            9.0 * np.log(holders)
            + 4.0 * (holders == speakers)
            + (2.0 - 1.0 / speakers) * np.log(frequencies.idf(self._ids))
            + 1.75 * np.log(mean([document.form for document in documents]))
            + 3.6 * (headlined > 0)
            + 0.8 * headlined
            # What one article suggests counts for less as more of them show what they really share.
            + 2.0 / speakers * np.log(mean([document.emphasis for document in documents]))
            + 0.6 / speakers * np.log(0.03 + mean([document.tagged for document in documents]))
            # A phrase that other stories show does not lead a reader to this one.
            - 3.4 * np.log1p(1.5 * shown_elsewhere / speakers**0.6)
            # What is published stays unless something is clearly better.
            + 1.3 * (shown_here > 0)
        )
        self._scores: Floats = np.exp(0.15 * (logs - logs.max(initial=-np.inf)))  # the root spreads them over 0 to 1

    def scores(self, document: Document) -> Floats:
        """In 0 to 1. Phrases that the speakers lack come last, in the tagger's order."""
        if document.ids is self._ids:
            return self._scores
        scores: Floats = document.tagged.astype(float) * 1e-6
        if len(self._ids):
            at, known = find(self._ids, document.ids)
            scores = np.where(known, self._scores[at], scores)
        return scores


def picks(document: Document, scores: Floats, blocked: PhraseList) -> Iterator[Pick]:
    """Best first, and lazily: most revisions end on finding the top ones unchanged."""
    ids, values = document.ids.data, scores.astype(float, copy=False).data
    for phrase, key in document.mentions.distinct((-scores).argsort(kind="stable").data, blocked):
        yield Pick(ids[phrase], key, values[phrase])


def shown_ids(entries: Sequence[Entry]) -> Ids:
    return np.array([pick.id for entry in entries for pick in entry.shown], np.uint32)


def story_phrases(entries: Sequence[Entry], documents: Sequence[Document]) -> list[StoryPhrase]:
    """What the articles agree on, each phrase spelt as in the first that has it."""
    totals: defaultdict[str, float] = defaultdict(float)
    sources: dict[str, tuple[Document, int]] = {}
    for entry, document in zip(entries, documents, strict=True):
        for pick in entry.picks:
            totals[pick.key] += pick.score
            if pick.key not in sources:
                sources[pick.key] = document, pick.id
    chosen: dict[str, StoryPhrase] = {}
    for key in sorted(totals, key=totals.__getitem__, reverse=True):
        if not nested(key, chosen):
            document, phrase_id = sources[key]
            chosen[key] = StoryPhrase(intern(document.spelling(phrase_id)), key, rounded(totals[key] / len(entries)))
            if len(chosen) == KEYPHRASES:
                break
    return list(chosen.values())
