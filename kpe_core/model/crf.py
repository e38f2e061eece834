"""The CRF as it is served: the probability that a span is tagged, by forward-backward.

Between two runs of nouns the tag is always O, so each run is a chain of its own, which leaves O and returns to it.
All runs advance together, and a recurrence takes only as many steps as the longest has tokens.
"""

from enum import IntEnum

import numpy as np

from kpe_core.arrays import Bools, Floats, Ints

LONGEST_RUN = 24
_FLOOR = -20.0  # with LONGEST_RUN, keeps a path's weight inside float64, so that no step has to rescale


class Tag(IntEnum):
    OUTSIDE = 0
    BEGIN = 1
    INSIDE = 2
    END = 3
    SINGLE = 4


_O, _B, _I, _E, _S = map(int, Tag)

ALLOWED = np.zeros((len(Tag), len(Tag)), bool)
"""[from, to]: a phrase that has begun must go on or end, and only such a phrase may."""
ALLOWED[np.ix_([_O, _E, _S], [_O, _B, _S])] = ALLOWED[np.ix_([_B, _I], [_I, _E])] = True


def places_in_runs(continues: Bools) -> Ints:
    """How many tokens of its run precede each token. An overlong run, such as a flattened table, is cut up."""
    at = np.arange(len(continues))
    places: Ints = (at - np.maximum.accumulate(at * ~continues)) % LONGEST_RUN
    return places


class Crf:
    def __init__(self, transitions: Floats) -> None:
        """`transitions` are log weights, [from, to]. Those that BIESO forbids are ignored."""
        self.transitions = transitions
        self._log = transitions.astype(np.float64)
        self._weights = np.exp(self._log) * ALLOWED

    def span_probabilities(self, emissions: Floats, places: Ints, first: Ints, last: Ints) -> Floats:
        """That exactly the tokens `first` to `last` are one phrase. `emissions` are log probabilities (tokens, Tag)."""
        log = np.maximum(emissions, _FLOOR, dtype=np.float64)
        emitted = np.exp(log)
        opens = places == 0
        closes = np.append(opens[1:], True)
        steps = int(places.max())
        # The weight of all paths up to a token, and of all paths on from it. Both take in its own emission.
        forward = _sweep(emitted, opens, self._weights, steps)
        backward = _sweep(emitted[::-1], closes[::-1], self._weights.T, steps)[::-1]
        through = forward * backward / emitted
        total = through @ np.ones(len(Tag))

        inner = last - first - 1
        inside = (log[:, _I] + self._log[_I, _I]).cumsum()
        by_inside = self._log[_B, _I] + self._log[_I, _E] - self._log[_I, _I]
        bridge = np.where(inner > 0, inside[last - 1] - inside[first] + by_inside, self._log[_B, _E])
        several = forward[:, _B][first] * np.exp(bridge) * backward[:, _E][last]
        weight = np.where(inner < 0, through[:, _S][first], several * (places[last] > inner))
        probabilities: Floats = np.minimum(weight / total[first], 1.0)
        return probabilities


def _sweep(emitted: Floats, opens: Bools, transitions: Floats, steps: int) -> Floats:
    """After n steps, the first n + 1 tokens of every run are right."""
    opening = emitted * opens[:, None]
    continuing = (emitted - opening)[1:]
    opening *= transitions[_O]
    paths = opening.copy()
    before, after, opening = paths[:-1], paths[1:], opening[1:]
    for _ in range(steps):
        np.add(before.dot(transitions) * continuing, opening, out=after)
    return paths
