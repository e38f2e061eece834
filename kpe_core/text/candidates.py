"""The stretches of an article that could be keyphrases."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kpe_core.arrays import Bools, Ids, Ints, find, ranges
from kpe_core.text.hashing import id_of, narrow
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import Script, Tokens

MAX_TOKENS = 8
MAX_CHARACTERS = 40

_PARTS_OF_DATES = np.sort(
    np.array(
        [id_of(word) for word in [*"年月日時分秒頃約同", "午前", "午後", "平成", "昭和", "令和", "utc", "jst"]],
        np.uint32,
    )
)
_THE_SAME = id_of("同")  # 同博物館 points back at a name, and means nothing on its own


@dataclass(slots=True)
class Candidates:
    """Phrases and their mentions. Phrase i's mentions are `bounds[i]:bounds[i + 1]`, in reading order."""

    ids: Ids
    """Of each phrase's key, ascending within an article."""
    owner: Ints
    """Which article each phrase is of, ascending. Articles that share a key have a phrase each."""
    bounds: Ints
    first: Ints
    last: Ints
    """Each mention's first and last token."""
    whole: Bools
    """Whether the mention is a whole noun phrase rather than a part of a compound."""

    @classmethod
    def group(cls, tokens: Tokens, first: Ints, last: Ints, whole: Bools) -> Self:
        """Gather mentions, given in reading order, by their article and key."""
        hashes, owner = tokens.hasher.wide(tokens.start[first], tokens.end[last]), tokens.owner[first]
        order = np.lexsort((hashes, owner))
        hashes, owner = hashes[order], owner[order]
        new = np.ones(len(order) + 1, bool)
        new[1:-1] = (hashes[1:] != hashes[:-1]) | (owner[1:] != owner[:-1])
        bounds = new.nonzero()[0]
        return cls(narrow(hashes[bounds[:-1]]), owner[bounds[:-1]], bounds, first[order], last[order], whole[order])

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def counts(self) -> Ints:
        """How many mentions each phrase has."""
        return self.bounds[1:] - self.bounds[:-1]

    def by_article(self, tokens: Tokens) -> Ints:
        """Article i's phrases are `by_article[i]:by_article[i + 1]`."""
        return self.owner.searchsorted(np.arange(len(tokens.bounds)))

    def subset(self, phrases: Ints, most: int) -> Candidates:
        """These phrases alone, each with its first `most` mentions."""
        counts = np.minimum(self.counts[phrases], most)
        kept, bounds = ranges(self.bounds[phrases], counts), np.concatenate(([0], counts.cumsum()))
        mentions = self.first[kept], self.last[kept], self.whole[kept]
        return Candidates(self.ids[phrases], self.owner[phrases], bounds, *mentions)


def nominal(tokens: Tokens) -> Bools:
    """Which tokens can be part of a noun phrase."""
    return tokens.pos >= Pos.JOINER.value


def continuing(tokens: Tokens) -> Bools:
    """Which tokens go on with the noun phrase of the one before. One more item, for the end, is false."""
    inside = nominal(tokens)
    continues = np.zeros(len(inside) + 1, bool)
    continues[1:-1] = inside[1:] & inside[:-1] & tokens.adjoins[1:]
    return continues


def find_candidates(tokens: Tokens) -> Candidates:
    (first, last), continues = noun_phrases(tokens), continuing(tokens)
    return Candidates.group(tokens, first, last, whole=~continues[first] & ~continues[last + 1])


def noun_phrases(tokens: Tokens) -> tuple[Ints, Ints]:
    """The first and last token of each stretch of nouns that can be a phrase: not 水産省's 省, or a bare date."""
    pos, inside, continues = tokens.pos, nominal(tokens), continuing(tokens)
    previous = np.zeros_like(pos)
    previous[1:] = pos[:-1]
    previous *= continues[:-1]

    # A number stays with its counter, so 15 and 号 cannot be parted in 台風15号.
    counted = (previous == Pos.NUMBER.value) & (pos >= Pos.SUFFIX.value) & (pos <= Pos.NUMBER.value)
    bound = np.zeros(len(pos) + 1, bool)
    bound[:-1] = tokens.glued | counted
    opens = inside & ~bound[:-1] & (pos != Pos.SUFFIX.value) & (pos != Pos.JOINER.value)
    opens &= tokens.word != _THE_SAME
    closes = (pos >= Pos.SUFFIX.value) & ~bound[1:] & ((pos != Pos.NUMBER.value) | ~continues[1:])

    names_something = (pos >= Pos.ADVERBIAL_NOUN.value) | ((pos == Pos.COUNTER.value) & ~counted)
    names_something &= ~find(_PARTS_OF_DATES, tokens.word)[1] & (tokens.script != Script.DIGIT.value)
    named_before = np.zeros(len(pos) + 1, np.intp)
    names_something.cumsum(out=named_before[1:])

    run = (~continues[:-1]).cumsum()
    starts = opens.nonzero()[0]
    lengths = np.minimum(run.searchsorted(run[starts], "right") - starts, MAX_TOKENS)
    first, last = starts.repeat(lengths), ranges(starts, lengths)

    size = tokens.end[last] - tokens.start[first]
    too_long = (size > MAX_CHARACTERS) & (pos[first] != Pos.PROPER_NOUN.value)
    valid = closes[last] & (size > 1) & ~too_long & (named_before[last + 1] > named_before[first])
    return first[valid], last[valid]
