"""A newsroom's own words: phrases to keep whole, and phrases never to publish."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Self

import ahocorasick

from kpe_core.text.normalise import key_of
from kpe_core.text.word_lists import phrases_to_block, phrases_to_keep


class PhraseList:
    """Phrases to look for in folded text. Their width and case do not matter."""

    def __init__(self, phrases: Iterable[str] = ()) -> None:
        self.keys = frozenset(filter(None, map(key_of, phrases)))
        self._automaton = ahocorasick.Automaton()
        for key in self.keys:
            self._automaton.add_word(key, len(key))
        self._automaton.make_automaton()

    def __bool__(self) -> bool:
        return bool(self.keys)

    def find(self, folded: str) -> Iterator[tuple[int, int]]:
        """Every mention, overlapping ones too, that does not cut a Latin word: AI is not in Taiwan."""
        for last, length in self._automaton.iter(folded) if self.keys else ():
            start, end = last + 1 - length, last + 1
            if not _inside_word(folded, start) and not _inside_word(folded, end):
                yield start, end

    def occurs_in(self, key: str) -> bool:
        return bool(self.keys) and any(self.find(key))


class HouseWords:
    """`keep` phrases are never split. No phrase that contains a `block` phrase is published.

    A string may hold a list, with separators or quotes.
    """

    def __init__(self, keep: Iterable[str] | PhraseList = (), block: Iterable[str] | PhraseList = ()) -> None:
        self.keep = keep if isinstance(keep, PhraseList) else PhraseList(_each(keep, phrases_to_keep))
        self.block = block if isinstance(block, PhraseList) else PhraseList(_each(block, phrases_to_block))

    @classmethod
    def read(cls, keep: str | PathLike[str] | None = None, block: str | PathLike[str] | None = None) -> Self:
        """Read UTF-8 text with a phrase or a list on each line. A line that starts with `# ` is a comment."""
        return cls(_lines(keep) if keep else (), _lines(block) if block else ())


def _lines(path: str | PathLike[str]) -> list[str]:
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 (byte {error.start}); save it as UTF-8") from None
    return [line for line in lines if not line.lstrip().startswith("# ")]


def _each(lines: Iterable[str], split: Callable[[str], list[str]]) -> list[str]:
    return [phrase for line in (lines.splitlines() if isinstance(lines, str) else lines) for phrase in split(line)]


NO_HOUSE_WORDS = HouseWords()


def _inside_word(text: str, at: int) -> bool:
    pair = text[max(at - 1, 0) : at + 1]
    return len(pair) == 2 and pair.isascii() and pair.isalnum()
