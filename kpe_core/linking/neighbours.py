"""An article's neighbours: candidates from the postings and from Annoy, rescored exactly with time decay."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from kpe_core.arrays import Floats, Ints, find
from kpe_core.linking.rows import Entry
from kpe_core.linking.settings import K, LinkSettings
from kpe_core.linking.window import DAY, Window, key_terms

Neighbours: TypeAlias = dict[Entry, float]
"""Other articles, with their similarity to one."""

_LATEST_POSTINGS = 64  # of each phrase, which keeps a search's cost flat as the window fills


class Search:
    def __init__(self, window: Window, settings: LinkSettings) -> None:
        self._window, self._settings = window, settings

    def neighbours(self, entry: Entry) -> Neighbours:
        """Closest first, among the originals of the window other than `entry` itself."""
        window = self._window
        serials = set(self._posted_with(entry))
        if self._settings.use_annoy:
            serials.update(window.vectors.nearest(window.vector(entry), K["vec"]))
        serials.discard(entry.serial)
        others = [window.originals[serial] for serial in sorted(serials, reverse=True)]
        similarities = self.similarities(entry, others)
        values = similarities.tolist()
        return {others[at]: values[at] for at in (-similarities).argsort(kind="stable").tolist() if values[at] > 0}

    def extend(self, entry: Entry, known: Neighbours, others: Iterable[Entry]) -> None:
        """Add to `known` the similarities of these others too."""
        if missing := [other for other in others if other not in known and other is not entry]:
            known.update(zip(missing, self.similarities(entry, missing).tolist(), strict=True))

    def similarities(self, entry: Entry, others: Sequence[Entry]) -> Floats:
        """In 0 to 1: how much the texts share, faded by the time between them."""
        if not others or not len(entry.ids):
            return np.zeros(len(others))
        sizes = np.array([len(other.ids) for other in others])
        days = np.abs(np.array([other.time for other in others]) - entry.time) / DAY
        # A few shared phrases give short articles a high cosine on little evidence.
        evidence = (np.minimum(sizes, K["cap"]) * (min(len(entry.ids), K["cap"]) / K["cap"] ** 2)) ** K["piv"]
        similarities: Floats = _cosines(entry, others, sizes) * evidence * (days <= self._settings.window_days)
        if self._settings.use_time_decay:
            similarities *= K["floor"] + (1 - K["floor"]) / (1 + (days / self._window.half_life) ** K["fade"])
        return similarities

    def _posted_with(self, entry: Entry) -> list[int]:
        """The articles that share the most weight of key terms with this one."""
        terms, weights = key_terms(entry)
        postings = [self._window.postings.get(term, b"")[-_LATEST_POSTINGS:] for term in terms]
        serials, places = np.unique(np.frombuffer(b"".join(postings), np.int64), return_inverse=True)
        if len(serials) > K["cand"]:
            votes = np.bincount(places, (weights**2).repeat(list(map(len, postings))))
            serials = serials[votes.argsort(kind="stable")[-K["cand"] :]]
        found: list[int] = serials.tolist()
        return found


def _cosines(entry: Entry, others: Sequence[Entry], sizes: Ints) -> Floats:
    """A blend of two cosines: of all that both say, and of what either is about with all that the other says."""
    ids = np.concatenate([other.ids for other in others])
    sieve = np.zeros(1 << 14, bool)  # spares most ids the binary search
    sieve[entry.ids >> 18] = True
    theirs = sieve.take(ids >> 18).nonzero()[0]
    ours, shared = find(entry.ids, ids[theirs])
    theirs, ours = theirs[shared], ours[shared]
    weights = np.concatenate([other.weights for other in others])[theirs].astype(float)
    focus = np.concatenate([other.focus for other in others])[theirs].astype(float)
    our_weights, our_focus = entry.weights.astype(float)[ours], entry.focus.astype(float)[ours]
    lam = K["lam"]
    products = (1 - lam) * weights * our_weights + lam / 2 * (weights * our_focus + focus * our_weights)
    return np.bincount(sizes.cumsum().searchsorted(theirs, "right"), products, len(others)).astype(float, copy=False)
