"""A linear model that drops the hopeless candidates, so that the networks read only a third of them."""

from dataclasses import dataclass

import numpy as np

from kpe_core.arrays import Floats, Ints
from kpe_core.model.lexicon import Count
from kpe_core.text.candidates import Candidates
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import Tokens

MOST_KEPT = 36
"""Of one article."""
MOST_MENTIONS = 100
"""Of one phrase."""
LEAST_CHANCE = 0.015
NUMBERS, CLASSES = 16, 4


def describe(tokens: Tokens, candidates: Candidates, seen: Ints) -> tuple[Floats, Ints]:
    """(NUMBERS, phrases), and (CLASSES, phrases) as places among the weights. `seen` is from the lexicon."""
    firsts, counts = candidates.bounds[:-1], candidates.counts
    first, last = candidates.first[firsts], candidates.last[firsts]
    whole = np.add.reduceat(candidates.whole, firsts, dtype=np.intp)
    logs = np.log(seen.T.astype(np.float32) + 0.5)
    numbers = [
        *(np.log(counts), np.log1p(whole), whole > 0, tokens.in_title[first], tokens.sentence[first] == 1),
        *(np.log1p(tokens.places(first)), first == last, np.log(tokens.end[last] - tokens.start[first])),
        *(
            logs[column]
            for column in (Count.SEEN, Count.WHOLE, Count.IN_BODY, Count.HEADLINED, Count.OFFERED, Count.TAG)
        ),
        seen[:, Count.SEEN] == 0,
        np.log(np.diff(tokens.bounds)[candidates.owner]),
    ]
    pos = tokens.pos
    after = np.minimum(last + 1, tokens.bounds[candidates.owner + 1] - 1)
    classes = np.array([pos[first], pos[last], pos[first - 1] * (tokens.places(first) > 0), pos[after]], np.intp)
    return np.array(numbers, np.float32), classes + NUMBERS + len(Pos) * np.arange(CLASSES)[:, None]


@dataclass
class Sieve:
    weights: Floats
    """Of each number, and then of each part of speech in each class."""

    def chances(self, tokens: Tokens, candidates: Candidates, seen: Ints) -> Floats:
        """A rough probability that each phrase is fit to be a tag."""
        numbers, classes = describe(tokens, candidates, seen)
        logits = sum([*(numbers * self.weights[:NUMBERS, None]), *self.weights[classes]])  # in one order in any batch
        chances: Floats = 1 / (1 + np.exp(-np.clip(logits, -30, 30)))
        return chances


def survivors(candidates: Candidates, chances: Floats) -> Ints:
    """Each article's likeliest phrases, in the order of `candidates`. It keeps three however poor they are."""
    order = (candidates.owner - chances.astype(float) / 2).argsort(kind="stable")
    rank = np.arange(len(order)) - candidates.owner.searchsorted(candidates.owner)
    kept: Ints = np.sort(order[(rank < 3) | ((rank < MOST_KEPT) & (chances[order] > LEAST_CHANCE))])
    return kept
