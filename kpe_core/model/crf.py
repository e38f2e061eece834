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
        # The backward recurrence is the forward one on the reversed article, so one matrix advances both.
        weights, none = np.exp(self._log) * ALLOWED, np.zeros(ALLOWED.shape)
        self._step = np.block([[weights.T, none], [none, weights]])
        self._from_outside = np.concatenate([weights[_O], weights[:, _O]]).reshape(2, len(Tag), 1)

    def span_probabilities(self, emissions: Floats, places: Ints, first: Ints, last: Ints) -> Floats:
        """That exactly the tokens `first` to `last` are one phrase. `emissions` are log probabilities (tokens, Tag)."""
        log = np.maximum(emissions.T.astype(np.float64, order="C"), _FLOOR)
        emitted = np.exp(log)
        forward, backward = self._paths(emitted, places)
        through = forward * (backward / emitted)

        inner = last - first - 1  # how many tokens are tagged I
        inside = (log[_I] + self._log[_I, _I]).cumsum()
        by_inside = self._log[_B, _I] + self._log[_I, _E] - self._log[_I, _I]
        bridge = np.where(inner > 0, inside[last - 1] - inside[first] + by_inside, self._log[_B, _E])
        several = forward[_B][first] * np.exp(bridge) * backward[_E][last]
        weight = np.where(inner < 0, through[_S][first], several * (places[last] > inner))
        probabilities: Floats = np.minimum(weight / through.sum(0)[first], 1.0)
        return probabilities

    def _paths(self, emitted: Floats, places: Ints) -> tuple[Floats, Floats]:
        """(Tag, tokens): the weight of all paths up to a token, and on from it. Both take in its own emission."""
        edge = np.ones((2, 1, len(places)))
        edge[0, 0] = places == 0
        edge[1, 0, 1:] = edge[0, 0, :0:-1]
        both = np.array([emitted, emitted[:, ::-1]])
        opening = both * edge
        # Flat, moving on a token is a shift by one. Nothing leaks between rows, since each starts at an edge.
        continuing = (both - opening).ravel()[1:]
        opening = (opening * self._from_outside).ravel()
        paths = opening.reshape(len(self._step), -1).copy()
        later, opening = paths.ravel()[1:], opening[1:]
        for _ in range(places.max()):  # after n steps, the first n + 1 tokens of every run are right
            np.add(self._step.dot(paths).ravel()[:-1] * continuing, opening, out=later)
        return paths[: len(Tag)], paths[len(Tag) :, ::-1]
