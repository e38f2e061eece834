"""Which phrases an article uses only as a piece of something longer."""

import numpy as np

from kpe_core.arrays import Bools, Ids
from kpe_core.text.candidates import Candidates, continuing
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import Script, Tokens


def broken_words(tokens: Tokens, candidates: Candidates) -> Bools:
    """Those whose every mention ends or starts inside what a reader takes for one word: 共和|国, 不|具合, プレー|オフ.

    A name may lose its affix: 黒田|氏.
    """
    pos, katakana = tokens.pos, tokens.script == Script.KATAKANA.value
    common = pos < Pos.PLACE.value
    inside = continuing(tokens)
    inside[1:-1] &= (
        (katakana[:-1] & katakana[1:])
        | (common[:-1] & (pos[1:] == Pos.SUFFIX.value))
        | ((pos[:-1] == Pos.PREFIX.value) & common[1:])
    )
    cut = inside[candidates.first] | inside[candidates.last + 1]
    broken: Bools = np.logical_and.reduceat(cut, candidates.bounds[:-1])
    return broken


def bound_parts(tokens: Tokens, candidates: Candidates) -> Bools:
    """Those that come several times, always joined to the same word: コンゴ in コンゴ民主共和国."""
    joined, firsts = continuing(tokens), candidates.bounds[:-1]
    joined_on = joined.copy()
    joined_on[1:-1] &= (tokens.pos[:-1] < Pos.PLACE.value) | (tokens.pos[1:] != Pos.SUFFIX.value)

    def constant(neighbours: Ids) -> Bools:
        least = np.minimum.reduceat(neighbours, firsts)
        same: Bools = (least > 0) & (least == np.maximum.reduceat(neighbours, firsts))
        return same

    before = tokens.word[candidates.first - 1] * joined[candidates.first]
    after = tokens.word.take(candidates.last + 1, mode="clip") * joined_on[candidates.last + 1]
    return (constant(before) | constant(after)) & (candidates.counts > 1)
