"""Change a text, and remember where each character came from."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

import numpy as np

from kpe_core.arrays import Ints

type Edit = tuple[int, int, str]
"""A stretch of a text, and what takes its place."""


class Rule(NamedTuple):
    find: Callable[[str], list[Edit]]
    needs: str
    """It finds nothing in a text that has none of these characters."""


class Rewritten(NamedTuple):
    """Character i of `text` came from `source[starts[i]:ends[i]]`."""

    text: str
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, source: str) -> Self:
        places = np.arange(len(source) + 1)
        return cls(source, places[:-1], places[1:])

    def edit(self, edits: list[Edit]) -> Rewritten:
        """Apply edits that are in order, and neither overlap nor are empty. What is new comes from all it replaces."""
        if not edits:
            return self
        text, starts, ends = edited(self.text, edits), self.starts, self.ends
        if resized := [(start, end, len(new)) for start, end, new in edits if end - start != 1 or len(new) != 1]:
            lengths, ends = np.ones(len(starts), np.intp), ends.copy()
            for start, end, length in resized:
                lengths[start:end] = 0
                lengths[start], ends[start] = length, ends[end - 1]
            starts, ends = starts.repeat(lengths), ends.repeat(lengths)
        return Rewritten(text, starts, ends)


def edited(text: str, edits: Iterable[Edit]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end, new in edits:
        pieces += (text[done:start], new)
        done = end
    return "".join([*pieces, text[done:]])


def replacing(pattern: re.Pattern[str], new: str | Callable[[re.Match[str]], str], text: str) -> list[Edit]:
    """The edits that `pattern.sub` would make."""
    return [(*match.span(), new if isinstance(new, str) else new(match)) for match in pattern.finditer(text)]
