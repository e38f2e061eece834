"""An article's neighbours: candidates from the postings and from Annoy, rescored exactly with time decay."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TypeAlias

import numpy as np

from kpe_core.arrays import Floats, Ints, find
from kpe_core.linking.rows import Entry
from kpe_core.linking.settings import K, LinkSettings
from kpe_core.linking.window import DAY, Window, key_terms

Neighbours: TypeAlias = dict[Entry, float]
"""Similarities, closest first."""

_LATEST_POSTINGS = 64  # of each phrase, which keeps a search's cost flat as the window fills


def overlaps(entry: Entry, others: Sequence[Entry]) -> tuple[Ints, Ints, Floats]:
    """For each phrase shared with another article: which article, where it is in `entry`, and the product of weights."""
    if not others or not len(entry.ids):
        return np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)
    ids = np.concatenate([other.ids for other in others])
    sieve = np.zeros(1 << 14, bool)  # spares nine ids in ten the binary search
    sieve[entry.ids >> 18] = True
    hits = sieve.take(ids >> 18).nonzero()[0]
    own, shared = find(entry.ids, ids[hits])
    hits, own = hits[shared], own[shared]
    ends = np.array(list(accumulate([len(other.ids) for other in others])))
    weights = np.concatenate([other.weights for other in others])
    focus = np.concatenate([other.focus for other in others])
    lam = K["lam"]
    ours, our_focus = entry.weights[own], entry.focus[own]
    products = weights[hits] * ((1 - lam) * ours + lam / 2 * our_focus) + focus[hits] * (lam / 2 * ours)
    return ends.searchsorted(hits, "right"), own, products


def cosines(entry: Entry, others: Sequence[Entry]) -> Floats:
    other, _, products = overlaps(entry, others)
    return np.bincount(other, products, len(others)).astype(float, copy=False)


class Search:
    def __init__(self, window: Window, settings: LinkSettings) -> None:
        self._window, self._settings = window, settings

    def similarities(self, entry: Entry, others: Sequence[Entry]) -> Floats:
        """TF-IDF cosines, faded by the time between the articles."""
        settings = self._settings
        days = np.abs(np.array([other.time for other in others]) - entry.time) / DAY
        fading = K["floor"] + (1 - K["floor"]) / (1 + (days / self._window.pace) ** K["fade"])
        sizes = np.array([len(other.ids) for other in others])
        fading *= (np.minimum(sizes, K["cap"]) * min(len(entry.ids), K["cap"]) / K["cap"] ** 2) ** K["piv"]
        similarities: Floats = cosines(entry, others) * fading * (days <= settings.window_days)
        return similarities

    def neighbours(self, entry: Entry) -> Neighbours:
        """Among the originals of the window, other than `entry` itself."""
        window = self._window
        serials = set(self._posted_with(entry))
        if self._settings.use_annoy:
            serials.update(window.vectors.nearest(window.encoder.encode(entry.ids, entry.weights), K["vec"]))
        serials.discard(entry.serial)
        others = [window.originals[serial] for serial in sorted(serials, reverse=True)]
        scored = zip(others, self.similarities(entry, others).tolist(), strict=True)
        return {other: score for other, score in sorted(scored, key=lambda pair: -pair[1]) if score > 0}

    def _posted_with(self, entry: Entry) -> list[int]:
        """The articles that share the most weight of key terms with this one."""
        terms = key_terms(entry)
        postings = [self._window.postings.get(term, b"")[-_LATEST_POSTINGS:] for term in entry.ids[terms].tolist()]
        serials, places = np.unique(np.frombuffer(b"".join(postings), np.int64), return_inverse=True)
        if len(serials) > K["cand"]:
            votes = np.bincount(places, ((entry.weights[terms] + K["kf"] * entry.focus[terms]) ** 2).repeat(list(map(len, postings))))
            serials = serials[votes.argsort(kind="stable")[-K["cand"] :]]
        found: list[int] = serials.tolist()
        return found
