"""Training examples: an article's features beside the tags of the phrases that its teacher chose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kpe_core.arrays import Bools, Ints
from kpe_core.model.crf import Tag
from kpe_core.model.features import PHRASE_FEATURES, Features, Reading
from kpe_core.text.candidates import Candidates

LONGEST_EXAMPLE = 192
"""In tokens. The rest of a long article still counts in its features, but teaches little for its cost."""


@dataclass
class Example:
    features: Features
    opens: Bools
    """Whether each token starts a run."""
    tags: Ints

    def __post_init__(self) -> None:
        """Arrays come back from a spool flat."""
        words, classes, numbers, slots, phrases = self.features
        shape = len(words), -1
        phrases = phrases.reshape(-1, PHRASE_FEATURES)
        self.features = Features(words, classes.reshape(shape), numbers.reshape(shape), slots.reshape(shape), phrases)

    @classmethod
    def of(cls, reading: Reading, candidates: Candidates, chosen: Sequence[int]) -> Self:
        """Tag every mention of the chosen phrases, given best first, that does not overlap a better one."""
        [(words, classes, numbers, slots, phrases)], places, firsts, lasts = reading
        tags = np.zeros(len(places), np.uint8)
        for phrase in chosen:
            own = slice(candidates.bounds[phrase], candidates.bounds[phrase + 1])
            for first, last in zip(firsts[own], lasts[own], strict=True):
                if places[last] >= last - first and not tags[first : last + 1].any():
                    tags[first:last] = Tag.INSIDE
                    tags[first] = Tag.BEGIN
                    tags[last] = Tag.END if last > first else Tag.SINGLE
        end = len(tags) if len(tags) <= LONGEST_EXAMPLE else LONGEST_EXAMPLE - places[LONGEST_EXAMPLE]
        return cls(
            Features(words[:end], classes[:end], numbers[:end], slots[:end], phrases), places[:end] == 0, tags[:end]
        )

    @classmethod
    def join(cls, examples: Sequence[Self]) -> Self:
        """Lay examples end to end."""
        features = [example.features for example in examples]
        rows = np.cumsum([0] + [len(own.phrases) for own in features[:-1]])
        shifted = [own._replace(slots=own.slots + row) for own, row in zip(features, rows, strict=True)]
        joined = Features(*map(np.concatenate, zip(*shifted, strict=True)))
        return cls(
            joined, np.concatenate([own.opens for own in examples]), np.concatenate([own.tags for own in examples])
        )
