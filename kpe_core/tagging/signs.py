"""The signs in an article of whether the people whom it names are public figures."""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from kpe_core.arrays import Bools, Floats, Ints
from kpe_core.tagging.kinds import PERSON, PRIVATE
from kpe_core.tagging.names import Names
from kpe_core.tagging.words import Cue, Words
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import Script, Tokens

_INTRODUCTION = 7
"""How many tokens before a name may tell of its bearer's calling."""


class Sign(IntEnum):
    """What stands by a name, at any of its mentions."""

    ACCUSED = 0
    HONORIFIC = 1
    AGE = 2
    OFFICE = 3
    """Right beside the name: 山田市長, 俳優の山田."""
    TITLE = 4
    INTRODUCED = 5
    """By any word of a public life, a little before."""
    RELATIVE = 6
    TAGGED_PRIVATE = 7
    TAGGED_PUBLIC = 8
    """These two are the name tagger's probabilities."""


class People(NamedTuple):
    word: Ints
    """For each token, a row of `signs` that it shares with that word's other uses as a name in its article, or 0."""
    signs: Floats
    """(words + 1, Sign)."""

    @classmethod
    def of(cls, tokens: Tokens, words: Words, names: Names) -> Self:
        cue, following = words.cue, words.following
        next_cue, public, private = cue[following[:-1]], names.kinds[:, PERSON], names.kinds[:, PRIVATE]
        # MeCab takes the 千葉 of 千葉容疑者 for a place.
        addressed = ((next_cue == Cue.ACCUSED.value) | (next_cue == Cue.HONORIFIC.value)) & (
            tokens.pos >= Pos.PLACE.value
        )
        at = ((public + private > 0.2) | (tokens.pos == Pos.PERSON.value) | addressed).nonzero()[0]

        edges = (~words.continues).nonzero()[0]
        run = edges.searchsorted(at, "right")
        start, stop = edges[run - 1], edges[run]
        after = following[stop - 1]
        aged = np.append(tokens.script == Script.DIGIT.value, False)[following[after]] & (
            cue[after] == Cue.BRACKET.value
        )
        barriers = (words.previous == len(tokens)) | (cue == Cue.RELATIVE.value) | (cue == Cue.TOPIC.value)
        barrier = barriers.nonzero()[0]
        earliest = np.maximum(barrier[barrier.searchsorted(at, "right") - 1], start - _INTRODUCTION)
        before = words.previous[start]
        introducer = np.where(cue[before] == Cue.OF.value, words.previous[before], before)

        def between(wanted: Bools, start: Ints, stop: Ints) -> Bools:
            places = wanted.nonzero()[0]
            return places.searchsorted(stop) > places.searchsorted(start)

        in_public = (cue >= Cue.OFFICE.value) & (cue <= Cue.CALLING.value)
        found = [
            between(cue == Cue.ACCUSED.value, at, stop),
            between(cue == Cue.HONORIFIC.value, at, stop) | (cue[after] == Cue.HONORIFIC.value),
            aged,
            between(cue == Cue.OFFICE.value, start, stop) | (cue[introducer] == Cue.OFFICE.value),
            between(cue == Cue.TITLE.value, at, stop),
            between(in_public, earliest, stop) | (cue[following[after]] == Cue.CALLING.value),
            (cue[earliest] == Cue.RELATIVE.value) & (start - earliest < 3),
            private[at],
            public[at],
        ]
        people, person = np.unique(tokens.owner[at].astype(np.int64) << 32 | tokens.word[at], return_inverse=True)
        word, signs = np.zeros(len(tokens), np.intp), np.zeros((len(people) + 1, len(Sign)), np.float32)
        word[at] = person + 1
        np.maximum.at(signs, person + 1, np.stack(found, axis=1, dtype=np.float32))
        return cls(word, signs)
