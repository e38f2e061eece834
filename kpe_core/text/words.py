"""MeCab's reading of a text, and how a stretch of it is made one word."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from kpe_core.arrays import Ints, ranges
from kpe_core.text.mecab import Pos, context_of, features_by_context


class Name(NamedTuple):
    start: int
    end: int
    pos: Pos


class Words(NamedTuple):
    """Of articles end to end. Every array has one item a word."""

    text: str
    offsets: list[int]
    """Where each article starts in the text, and where one more would."""
    start: Ints
    end: Ints
    pos: Ints
    context: Ints

    def at(self, place: int) -> int:
        """The word that a character is in, or else the next."""
        return int(self.end.searchsorted(place, "right"))

    def within(self, start: int, end: int) -> range:
        """The words that overlap a stretch."""
        return range(self.at(start), int(self.start.searchsorted(end)))

    def around(self, place: int, reach: int) -> tuple[int, int]:
        """The stretch within reach of a place, as far as its own article goes."""
        article = bisect_right(self.offsets, place)
        return max(place - reach, self.offsets[article - 1]), min(place + reach, self.offsets[article])

    def features(self, word: int) -> str:
        return features_by_context()[self.context.item(word)]

    def is_compound(self, start: int, end: int) -> bool:
        """Whether a stretch is a run of nouns, and so a phrase as it is."""
        nouns = all(self.pos.item(word) >= Pos.JOINER for word in self.within(start, end))
        return nouns and " " not in self.text[start:end]

    def joined(self, names: list[Name]) -> Words:
        """Make each name one word, leftmost and longest first. What is left of a word that it cuts is a particle."""
        if not names:
            return self
        chosen: list[Name] = []
        for name in sorted(names, key=lambda name: (name.start, -name.end)):
            if not chosen or name.start >= chosen[-1].end:
                chosen.append(name)
        starts, ends, kinds = np.array(chosen).T
        first, stop = self.end.searchsorted(starts, "right"), self.start.searchsorted(ends)
        stays = np.ones(len(self.start), bool)
        stays[ranges(first, stop - first)] = False
        # Of a word that holds the end of one name and the start of the next, only the part between them is left.
        before = np.maximum(self.start[first], np.concatenate(([0], ends[:-1])))
        after = np.minimum(self.end[stop - 1], np.concatenate((before[1:], [len(self.text)])))
        other = np.full(2 * len(chosen), Pos.OTHER)
        start = np.concatenate((self.start[stays], starts, before, ends))
        end = np.concatenate((self.end[stays], ends, starts, after))
        pos = np.concatenate((self.pos[stays], kinds, other)).astype(self.pos.dtype)
        context = np.concatenate((self.context[stays], [context_of(name.pos) for name in chosen], other * 0))
        order = start.argsort(kind="stable")
        order = order[(start < end)[order]]
        return Words(self.text, self.offsets, start[order], end[order], pos[order], context[order])
