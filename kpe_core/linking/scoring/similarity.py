"""How alike two articles are."""

from collections.abc import Sequence

import numpy as np

from kpe_core.analysis import Document
from kpe_core.arrays import Floats, find, unit
from kpe_core.linking.retrieval.features import Entry, Features
from kpe_core.linking.retrieval.window import CLOCK_ARRIVALS, DAY
from kpe_core.linking.settings import LinkSettings

FOCUS_SHARE = 0.45
_AMPLE_PHRASES = 120
_FADING_FLOOR = 0.15
_LONGEST_HALF_LIFE, _SHORTEST_HALF_LIFE = 70, 3
_HALF_LIFE_SPREADS = 12  # the middle half of the last arrivals is 20 articles


def weigh(document: Document, idf: Floats) -> Features:
    emphasis = document.emphasis.astype(float)
    weights = unit(emphasis * idf**2 * document.form.astype(float) ** 0.15)  # or a long name counts once a fragment
    focus = unit((document.tagged.astype(float) ** 1.5 + 0.25 * document.in_title) * emphasis**0.3 * idf)
    return Features(weights.astype(np.float16), focus.astype(np.float16))


def half_life_of(recent_times: Sequence[float]) -> float:
    """Days in which similarity fades by about half: within limits, the time that 240 articles take to come."""
    if len(recent_times) < CLOCK_ARRIVALS:
        return _LONGEST_HALF_LIFE
    times = sorted(recent_times)
    days = (times[len(times) * 3 // 4] - times[len(times) // 4]) / DAY
    return min(max(_HALF_LIFE_SPREADS * days, _SHORTEST_HALF_LIFE), _LONGEST_HALF_LIFE)


def similarities(entry: Entry, others: Sequence[Entry], half_life: float, settings: LinkSettings) -> Floats:
    """In 0 to 1: how much the texts share, faded by the time between them."""
    if not others or not len(entry.ids):
        return np.zeros(len(others))
    days = np.abs(np.array([other.time for other in others]) - entry.time) / DAY
    # A few shared phrases give short articles a high cosine on little evidence.
    sizes = np.minimum([len(other.ids) for other in others], _AMPLE_PHRASES)
    evidence = (sizes * (min(len(entry.ids), _AMPLE_PHRASES) / _AMPLE_PHRASES**2)) ** 0.2
    found: Floats = cosines(entry, others) * evidence * (days <= settings.window_days)
    if settings.use_time_decay:
        # The busier the feed, the more look-alikes turn up by chance, so the less a cosine proves.
        found *= (half_life / _LONGEST_HALF_LIFE) ** 0.1
        found *= _FADING_FLOOR + (1 - _FADING_FLOOR) / (1 + (days / half_life) ** 2)
    return found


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

    weights = np.concatenate([other.features.weights for other in others])[theirs].astype(float)
    focus = np.concatenate([other.features.focus for other in others])[theirs].astype(float)
    our_weights, our_focus = entry.features.weights.astype(float)[ours], entry.features.focus.astype(float)[ours]
    products = weights * our_weights, weights * our_focus, focus * our_weights
    whole, there, back = (np.bincount(owner, each, len(others)) for each in products)
    blend: Floats = (1 - FOCUS_SHARE) * whole + FOCUS_SHARE * np.sqrt(there * back)
    return blend
