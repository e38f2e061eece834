"""The CRF as it is served: the probability that a span is tagged, by forward-backward.

Between two runs of nouns the tag is always O, so each run is a chain of its own, which leaves O and returns to it.
All runs advance together, and a recurrence takes only as many steps as the longest has tokens.
"""

from enum import IntEnum

import numpy as np

from kpe_core.arrays import Bools, Floats, Ints, owners

LONGEST_RUN = 24
_FLOOR = -20.0  # with LONGEST_RUN, keeps a path's weight inside float64, so that no step has to rescale
_GRAIN = 2.0**-40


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
        # The backward recurrence is the forward one on the reversed run, so one matrix advances both.
        weights, none = np.exp(self._log) * ALLOWED, np.zeros(ALLOWED.shape)
        self._step = np.block([[weights, none], [none, weights.T]])
        self._from_outside = np.concatenate([weights[_O], weights[:, _O]])

    def span_probabilities(self, emissions: Floats, places: Ints, first: Ints, last: Ints) -> Floats:
        """That exactly the tokens `first` to `last` are one phrase. `emissions` are log probabilities (tokens, Tag)."""
        return self.probabilities(emissions, places, first, last)[0]

    def probabilities(self, emissions: Floats, places: Ints, first: Ints, last: Ints) -> tuple[Floats, Floats]:
        """Those of the spans, and (tokens, Tag): of each token's tag."""
        log = np.maximum(emissions, _FLOOR, dtype=np.float64)
        emitted = np.exp(log)
        forward, backward = self._paths(emitted, places)
        through = forward * (backward / emitted)

        inner = last - first - 1  # how many tokens are tagged I
        # Whole numbers add up exactly, so that a span owes not even a rounding error to the tokens before it.
        inside = ((log[:, _I] + self._log[_I, _I]) / _GRAIN).astype(np.int64).cumsum()
        by_inside = self._log[_B, _I] + self._log[_I, _E] - self._log[_I, _I]
        bridge = np.where(inner > 0, (inside[last - 1] - inside[first]) * _GRAIN + by_inside, self._log[_B, _E])
        several = forward[:, _B][first] * np.exp(bridge) * backward[:, _E][last]
        weight = np.where(inner < 0, through[:, _S][first], several * (places[last] > inner))
        totals = np.einsum("ij->i", through)
        return np.minimum(weight / totals[first], 1.0), through / totals[:, None]

    def _paths(self, emitted: Floats, places: Ints) -> tuple[Floats, Floats]:
        """(tokens, Tag): the weight of all paths up to a token, and on from it. Both take in its own emission."""
        edges = np.append((places == 0).nonzero()[0], len(places))
        longest_first = (edges[:-1] - edges[1:]).astype(np.int8).argsort(kind="stable")
        # Rows hold every run's first token, then the second of each that has one, and so on: a step is a slice.
        steps = np.append(0, np.bincount(places).cumsum())
        step = owners(steps)
        run = longest_first[np.arange(len(places)) - steps[step]]
        tokens = np.stack([edges[run] + step, edges[run + 1] - 1 - step], axis=1)

        paths = emitted.take(tokens, axis=0).reshape(len(places), -1)
        paths[: steps[1]] *= self._from_outside
        bounds = steps.tolist()
        for before, start, stop in zip(bounds, bounds[1:], bounds[2:], strict=False):
            paths[start:stop] *= paths[before : before + stop - start].dot(self._step)

        rows = np.empty((2, len(places)), np.intp)
        rows[0, tokens[:, 0]] = rows[1, tokens[:, 1]] = np.arange(0, 2 * len(places), 2)
        halves = paths.reshape(-1, len(Tag))
        return halves.take(rows[0], axis=0), halves.take(rows[1] + 1, axis=0)
