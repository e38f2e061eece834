"""The units that the published methods rank: words, and phrases by one of their patterns."""

from collections.abc import Iterable
from functools import cache
from typing import Annotated, Literal

import msgspec
import numpy as np

from kpe_core.arrays import Bools, Floats, Ints, ranges
from kpe_core.methods.method import Method
from kpe_core.text.candidates import Candidates, find_candidates
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import Tokens

type Tag = Literal["NOUN", "PROPN", "ADJ", "VERB", "NUM"]
type Tags = Annotated[tuple[Tag, ...], msgspec.Meta(min_length=1)]
type Pattern = Literal["compounds", "parts", "noun-phrases", "runs", "words"]

NOUNS: Tags = ("NOUN", "PROPN")
POS_BY_TAG: dict[str, tuple[Pos, ...]] = {
    "NOUN": (Pos.COMMON_NOUN, Pos.VERBAL_NOUN, Pos.ADVERBIAL_NOUN, Pos.COUNTER, Pos.SUFFIX, Pos.PREFIX),
    "PROPN": (Pos.PROPER_NOUN, Pos.PERSON, Pos.PLACE),
    "ADJ": (Pos.ADJECTIVAL, Pos.ADJECTIVE),
    "VERB": (Pos.VERB,),
    "NUM": (Pos.NUMBER,),
}
"""Universal Dependencies' tags in UniDic's terms. A token from another tagger becomes the first of its row."""
_IS_AFFIX = np.isin(np.arange(len(Pos)), [Pos.PREFIX, Pos.SUFFIX, Pos.COUNTER])


class PhraseMethod(Method, frozen=True, kw_only=True):
    """A method that picks its content words by part of speech, and its candidates by a pattern."""

    pos: Tags = (*NOUNS, "ADJ")
    candidates: Pattern = "compounds"
    max_words: Annotated[int, msgspec.Meta(ge=1)] | None = None

    def content(self, tokens: Tokens) -> Bools:
        return tagged_as(tokens, self.pos)

    def phrases(self, tokens: Tokens) -> Candidates:
        match self.candidates:
            case "compounds":
                found = compounds(tokens, find_candidates(tokens))
            case "parts":
                found = find_candidates(tokens)
            case "noun-phrases":
                found = noun_phrases(tokens)
            case "runs":
                found = runs(tokens, self.content(tokens))
            case "words":
                found = words(tokens, self.content(tokens) & ~_IS_AFFIX[tokens.pos])
        return self.short_enough(tokens, found)

    def short_enough(self, tokens: Tokens, found: Candidates) -> Candidates:
        return found if self.max_words is None else only(tokens, found, found.last - found.first < self.max_words)


def tagged_as(tokens: Tokens, tags: Iterable[Tag]) -> Bools:
    chosen: Bools = _table(tuple(tags))[tokens.pos]
    return chosen


def words(tokens: Tokens, chosen: Bools) -> Candidates:
    """Single words. H5N1 is one, though MeCab cuts it up."""
    first, last = _stretches(np.ones(len(tokens), bool), tokens.glued)
    return _grouped(tokens, first[chosen[first]], last[chosen[first]])


def compounds(tokens: Tokens, parts: Candidates) -> Candidates:
    """Whole noun phrases, numbers and joining marks included: 台風15号, ジョージ・ブッシュ."""
    return only(tokens, parts, parts.whole)


def runs(tokens: Tokens, chosen: Bools) -> Candidates:
    """Every maximal stretch of chosen tokens."""
    return _grouped(tokens, *_stretches(chosen, tokens.adjoins))


def noun_phrases(tokens: Tokens) -> Candidates:
    """adjective* noun+, as long as possible."""
    noun, adjective = tagged_as(tokens, NOUNS), tagged_as(tokens, ["ADJ"])
    may_continue = tokens.adjoins.copy()
    may_continue[1:] &= ~(noun[:-1] & adjective[1:])
    first, last = _stretches(noun | adjective, may_continue)
    return _grouped(tokens, first[noun[last]], last[noun[last]])


def only(tokens: Tokens, phrases: Candidates, kept: Bools) -> Candidates:
    """The phrases that these mentions make."""
    return Candidates.group(tokens, phrases.first[kept], phrases.last[kept], phrases.whole[kept])


def first_mentions(phrases: Candidates) -> tuple[Ints, Ints]:
    """The first and last token of each phrase's first mention."""
    return phrases.first[phrases.bounds[:-1]], phrases.last[phrases.bounds[:-1]]


def spread(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Lay ranges end to end: the range that each item is from, and the item."""
    return np.arange(len(starts)).repeat(lengths), ranges(starts, lengths)


def sum_over_words(phrases: Candidates, by_token: Floats) -> Floats:
    first, last = first_mentions(phrases)
    phrase, token = spread(first, last - first + 1)
    return np.bincount(phrase, by_token[token], len(phrases)).astype(float)


def _stretches(chosen: Bools, may_continue: Bools) -> tuple[Ints, Ints]:
    continues = np.zeros(len(chosen) + 1, bool)
    continues[1:-1] = chosen[:-1] & chosen[1:] & may_continue[1:]
    return (chosen & ~continues[:-1]).nonzero()[0], (chosen & ~continues[1:]).nonzero()[0]


def _grouped(tokens: Tokens, first: Ints, last: Ints) -> Candidates:
    return Candidates.group(tokens, first, last, np.ones(len(first), bool))


@cache
def _table(tags: tuple[Tag, ...]) -> Bools:
    return np.isin(np.arange(len(Pos)), [pos for tag in tags for pos in POS_BY_TAG[tag]])
