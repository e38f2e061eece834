"""Story consensus: score phrases for a whole story, and give each article the best ones that it contains."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

import numpy as np

from kpe_core.analysis import Document
from kpe_core.arrays import Floats, find
from kpe_core.events import StoryPhrase
from kpe_core.linking.frequencies import Frequencies
from kpe_core.linking.rows import Entry, Pick
from kpe_core.linking.settings import K, LinkSettings
from kpe_core.text.house_words import PhraseList

KEYPHRASES = 10
HEADLINE_PHRASES = 5
"""How many a page is taken to show. A change below them matters less."""


class Consensus:
    """NF-IDF with the story as the neighbourhood, times what the articles themselves make of each phrase."""

    def __init__(
        self, entries: Sequence[Entry], documents: Sequence[Document], frequencies: Frequencies, settings: LinkSettings, outside
    ) -> None:
        self._ids, places = np.unique(np.concatenate([document.ids for document in documents]), return_inverse=True)
        holders = np.bincount(places)
        n = len(documents)

        def mean(values):
            return np.bincount(places, np.concatenate(values)) / holders

        def lean(name):
            return K[name] + K[name + "1"] / n

        logs = (
            K["hold"] * np.log(holders) + K["full"] * (holders == n)
            + lean("idf") * np.log(frequencies.idf(self._ids))
            + np.log(mean([d.merit for d in documents]))
            + lean("cnt") * np.log(mean([d.emphasis for d in documents]))
            + lean("tany") * (mean([d.in_title for d in documents]) > 0)
            + lean("tagp") * np.log(K["eps"] + mean([d.tagged for d in documents]))
        )
        if outside and len(self._ids):
            at, known = find(self._ids, np.concatenate([e.ids for e, _ in outside]))
            weight = np.repeat([s for _, s in outside], [len(e.ids) for e, _ in outside])
            logs += lean("nf") * np.bincount(at, weight * known, len(logs)) / (sum(s for _, s in outside) + 0.05)
        others = frequencies.carried[self._ids >> 8]
        for entry in entries:
            others[self._ids.searchsorted(entry.ids[[p.phrase for p in entry.picks[:5]]])] -= 1
        logs -= lean("car") * np.log1p(np.maximum(others, 0) / n)
        logs += lean("exc") * np.log(holders / np.maximum(frequencies.live[self._ids >> 8], holders))
        self._scores = np.exp(logs)
        shown = [entry.ids[pick.phrase] for entry in entries for pick in entry.picks[:HEADLINE_PHRASES]]
        if shown:
            self._scores[self._ids.searchsorted(shown)] *= K["stick"]
        self._best = float(self._scores.max(initial=1e-9))

    def pick(self, document: Document, blocked: PhraseList) -> tuple[Pick, ...]:
        scores = self._scores_for(document)
        ranking = (-scores).argsort(kind="stable").tolist()
        chosen = islice(document.mentions.distinct(ranking, blocked), KEYPHRASES)
        # The square root spreads scores that are products of several factors over 0 to 1.
        return tuple(Pick(phrase, key, min(scores.item(phrase) / self._best, 1.0) ** 0.5) for phrase, key in chosen)

    def _scores_for(self, document: Document) -> Floats:
        scores: Floats = document.merit.astype(float) * 1e-6  # orders what only this article has
        if len(self._ids):
            at, known = find(self._ids, document.ids)
            scores += self._scores[at] * known
        return scores


def matters(old: Sequence[Pick], new: Sequence[Pick]) -> bool:
    """Whether a reader would notice: other phrases on top, or half of all of them."""
    if {pick.key for pick in old[:HEADLINE_PHRASES]} != {pick.key for pick in new[:HEADLINE_PHRASES]}:
        return True
    return len({pick.key for pick in new} - {pick.key for pick in old}) >= KEYPHRASES // 2


def story_phrases(entries: Sequence[Entry], documents: Sequence[Document]) -> list[StoryPhrase]:
    """What the articles agree on, each phrase spelt as in the first that has it."""
    totals: defaultdict[str, float] = defaultdict(float)
    sources: dict[str, tuple[Document, int]] = {}
    for entry, document in zip(entries, documents, strict=True):
        for pick in entry.picks:
            totals[pick.key] += pick.score
            sources.setdefault(pick.key, (document, pick.phrase))
    phrases: list[StoryPhrase] = []
    for key in sorted(totals, key=lambda key: -totals[key]):
        if len(phrases) < KEYPHRASES and not any(key in other.key or other.key in key for other in phrases):
            document, phrase = sources[key]
            phrases.append(StoryPhrase(document.mentions.spelling(phrase), key, round(totals[key] / len(entries), 4)))
    return phrases
