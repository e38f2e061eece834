"""The BiGRU-CRF that finds where names begin and end, and of what kind they are."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from kpe_core.arrays import Floats, Ints
from kpe_core.model.crf import Crf, Tag, places_in_runs
from kpe_core.model.network import Inputs, ServedNetwork
from kpe_core.model.vectors import WordVectors
from kpe_core.tagging.kinds import KINDS
from kpe_core.tagging.words import Words
from kpe_core.text.candidates import Candidates
from kpe_core.text.mecab import pos_by_context
from kpe_core.text.tokens import Script, Tokens

NUMBERS, WORDS = 6, 5
_CHARACTERS = 3001  # hashed; a prime


def class_sizes() -> list[int]:
    """The context ids of a token and its neighbours, its script, and its first and last character."""
    return [*[len(pos_by_context())] * 3, len(Script), _CHARACTERS, _CHARACTERS]


class Passage(NamedTuple):
    """The tokens that the tagger reads: those of candidates and of their runs of nouns, each told of its neighbours."""

    read: Ints
    """Which of all the tokens they are."""
    places: Ints
    """Each one's place in its run."""
    inputs: Inputs

    @classmethod
    def of(cls, tokens: Tokens, words: Words, candidates: Candidates) -> Self:
        reach = np.zeros(len(tokens) + 1, np.intp)  # how far the stretches that start before a token extend
        edges = (~words.continues).nonzero()[0]
        starts = edges[edges.searchsorted(candidates.first, "right") - 1]
        np.maximum.at(reach, starts + 1, edges[edges.searchsorted(candidates.last, "right")])
        np.maximum.accumulate(reach, out=reach)
        read = (reach[1:] > np.arange(len(tokens))).nonzero()[0]
        places = places_in_runs(reach[read] > read)
        start, end = tokens.start[read], tokens.end[read]

        before, after = words.previous[read], words.following[read]
        rows = [words.row[at] for at in (read, words.previous[before], before, after, words.following[after])]
        classes = [words.context[read], words.context[before], words.context[after], tokens.script[read]]
        classes += [words.codes[start] % _CHARACTERS, words.codes[end - 1] % _CHARACTERS]
        numbers = [tokens.in_title[read], places == 0, tokens.adjoins[read], np.log(end - start)]
        numbers += [words.row[read] == 0, words.rarity[read]]
        inputs = Inputs(
            np.stack(numbers, axis=1, dtype=np.float32),
            np.stack(rows, axis=1, dtype=np.int32),
            np.stack(classes, axis=1, dtype=np.int32),
        )
        return cls(read, places, inputs)


class Names(NamedTuple):
    """What the tagger makes of some articles."""

    exact: Floats
    """For each mention of a candidate, the probability that it is one whole name."""
    kinds: Floats
    """(tokens, KINDS): the probability that a token is in a name of each kind."""
    crossed: Floats
    """For each token and one more, the probability that a name runs on into it."""

    @classmethod
    def none(cls, tokens: Tokens, candidates: Candidates) -> Self:
        return cls(
            np.zeros(len(candidates.first)), np.zeros((len(tokens), len(KINDS)), np.float32), np.zeros(len(tokens) + 1)
        )


@dataclass
class NameTagger:
    network: ServedNetwork
    crf: Crf

    def __call__(self, tokens: Tokens, words: Words, candidates: Candidates, vectors: WordVectors) -> Names:
        """There must be a candidate."""
        read, places, inputs = Passage.of(tokens, words, candidates)
        articles = (slice(*span) for span in pairwise(read.searchsorted(tokens.bounds).tolist()) if span[0] < span[1])
        # One article a call, as the GRU's state must not pass from one to the next.
        outputs = np.concatenate(
            [self.network(inputs.take(own)._asdict() | {"vectors": vectors.table}) for own in articles]
        )
        first = read.searchsorted(candidates.first)
        last = first + (candidates.last - candidates.first)
        exact, tags = self.crf.probabilities(outputs[:, : len(Tag)], places, first, last)
        names = Names.none(tokens, candidates)._replace(exact=exact)
        names.kinds[read] = outputs[:, len(Tag) :] * (1 - tags[:, [Tag.OUTSIDE]])
        names.crossed[read] = tags[:, Tag.INSIDE] + tags[:, Tag.END]
        return names
