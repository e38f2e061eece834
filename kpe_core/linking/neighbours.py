"""An article's neighbours: candidates from the postings and from Annoy, rescored exactly with time decay."""

from collections.abc import Iterable, Sequence

import numpy as np

from kpe_core.arrays import Floats, find
from kpe_core.linking.rows import Entry
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.window import DAY, LONGEST_HALF_LIFE, Window

type Neighbours = dict[Entry, float]
"""Other articles, with their similarity to one."""

FOCUS_SHARE = 0.45

_FROM_POSTINGS, _MOST_FROM_POSTINGS = 48, 72
_ARTICLES_A_LOOKALIKE = 10_000  # postings do not fade with time, so a large window's old look-alikes need room too
_FROM_VECTORS = 8

_AMPLE_PHRASES = 120
_FADING_FLOOR = 0.15


class Search:
    def __init__(self, window: Window, settings: LinkSettings) -> None:
        self._window, self._settings = window, settings

    def neighbours(self, entry: Entry) -> Neighbours:
        """Closest first, among the originals of the window other than `entry` itself."""
        window = self._window
        wanted = min(_FROM_POSTINGS + len(window.originals) // _ARTICLES_A_LOOKALIKE, _MOST_FROM_POSTINGS)
        serials = set(window.postings.closest(entry, wanted))
        if self._settings.use_annoy:
            serials.update(window.vectors.nearest(window.vector(entry), _FROM_VECTORS))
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
        days = np.abs(np.array([other.time for other in others]) - entry.time) / DAY
        # A few shared phrases give short articles a high cosine on little evidence.
        sizes = np.minimum([len(other.ids) for other in others], _AMPLE_PHRASES)
        evidence = (sizes * (min(len(entry.ids), _AMPLE_PHRASES) / _AMPLE_PHRASES**2)) ** 0.2
        similarities: Floats = cosines(entry, others) * evidence * (days <= self._settings.window_days)
        if self._settings.use_time_decay:
            half_life = self._window.half_life
            # The busier the feed, the more look-alikes turn up by chance, so the less a cosine proves.
            similarities *= (half_life / LONGEST_HALF_LIFE) ** 0.1
            similarities *= _FADING_FLOOR + (1 - _FADING_FLOOR) / (1 + (days / half_life) ** 2)
        return similarities


def cosines(entry: Entry, others: Sequence[Entry]) -> Floats:
    """A blend of two: of all that both articles say, and of what each is about with all that the other says.

    The second must hold both ways, so that a passing mention or a list of links is not enough.
    """
    ids = np.concatenate([other.ids for other in others])
    sieve = np.zeros(1 << 14, bool)  # spares most ids the binary search
    sieve[entry.ids >> 18] = True
    theirs = sieve.take(ids >> 18).nonzero()[0]
    ours, shared = find(entry.ids, ids[theirs])
    theirs, ours = theirs[shared], ours[shared]
    owner = np.array([len(other.ids) for other in others]).cumsum().searchsorted(theirs, "right")

    weights = np.concatenate([other.weights for other in others])[theirs].astype(float)
    focus = np.concatenate([other.focus for other in others])[theirs].astype(float)
    our_weights, our_focus = entry.weights.astype(float)[ours], entry.focus.astype(float)[ours]
    products = weights * our_weights, weights * our_focus, focus * our_weights
    whole, there, back = (np.bincount(owner, each, len(others)) for each in products)
    blend: Floats = (1 - FOCUS_SHARE) * whole + FOCUS_SHARE * np.sqrt(there * back)
    return blend
