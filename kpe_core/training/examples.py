"""Training examples: an article's features beside the tags of the phrases that its teacher chose."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from kpe_core.arrays import Bools, Ints
from kpe_core.model.crf import Tag
from kpe_core.model.features import Features, Reading
from kpe_core.text.candidates import Candidates

LONGEST_EXAMPLE = 400
"""In tokens. The rest of a long article still counts in its features, but teaches little for its cost."""


class Example(NamedTuple):
    features: Features
    opens: Bools
    tags: Ints

    @classmethod
    def of(cls, reading: Reading, candidates: Candidates, chosen: Sequence[int]) -> Self:
        """Tag every mention of the chosen phrases, given best first, that does not overlap a better one."""
        (words, classes, numbers, slots, phrases), places, firsts, lasts = reading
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
        features, opens, tags = zip(*examples, strict=True)
        rows = np.cumsum([0] + [len(own.phrases) for own in features[:-1]])
        shifted = [own._replace(slots=own.slots + row) for own, row in zip(features, rows, strict=True)]
        joined = Features(*map(np.concatenate, zip(*shifted, strict=True)))
        return cls(joined, np.concatenate(opens), np.concatenate(tags))
