"""NFKC and case folding that remember where each character came from."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kpe_core.arrays import Ints

# These normalise and fold one for one, and never combine with what precedes them.
_PLAIN = "\n -~×‐-‖‘-‣※←-↓−─-♯、-〠ぁ-ゖァ-ヾ㐀-䶵一-鿯！-･\u3000"
_AWKWARD = re.compile(f"[^{_PLAIN}]+")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]")
_BREAKS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_LONGEST_CLUSTER = 32  # NFKC is quadratic in a pile of combining marks


class Normalised(NamedTuple):
    """Character i of `text`, and of `text.casefold()`, came from `source[starts[i]:ends[i]]`."""

    text: str
    starts: Ints
    ends: Ints


def normalise(source: str) -> Normalised:
    """Apply NFKC, drop invisible characters, and turn control characters into line breaks."""
    pieces: list[str] = []
    resized: list[tuple[int, int, int]] = []
    done = 0
    for start, end in _clusters(source):
        piece = _normalise_cluster(source[start:end])
        pieces += (unicodedata.normalize("NFKC", source[done:start]), piece)
        if end - start != 1 or len(piece) != 1:
            resized.append((start, end, len(piece)))
        done = end
    pieces.append(unicodedata.normalize("NFKC", source[done:]))

    starts = np.arange(len(source))
    ends = starts + 1
    if resized:
        lengths = np.ones(len(source), np.intp)
        for start, end, length in resized:
            lengths[start:end] = 0
            lengths[start], ends[start] = length, end
        starts, ends = starts.repeat(lengths), ends.repeat(lengths)
    return Normalised("".join(pieces), starts, ends)


def key_of(phrase: str) -> str:
    """The normal form that articles share: ＷＨＯ and who have one."""
    normal = normalise(phrase).text if _AWKWARD.search(phrase) else unicodedata.normalize("NFKC", phrase)
    return " ".join(normal.casefold().split())


def _clusters(source: str) -> Iterator[tuple[int, int]]:
    """Cut each awkward stretch, with the character before it, into pieces that normalise independently."""
    for match in _AWKWARD.finditer(source):
        start = max(match.start() - 1, 0)
        for at in range(start + 1, match.end()):
            if at - start >= _LONGEST_CLUSTER or not _continues(source[start:at], source[at]):
                yield start, at
                start = at
        yield start, match.end()


@lru_cache(maxsize=1 << 14)
def _continues(cluster: str, character: str) -> bool:
    if unicodedata.category(character).startswith("M"):
        return True
    return _normalise_cluster(cluster + character) != _normalise_cluster(cluster) + _normalise_cluster(character)


@lru_cache(maxsize=1 << 14)
def _normalise_cluster(cluster: str) -> str:
    normal = unicodedata.normalize("NFKC", _BREAKS.sub("\n", _INVISIBLE.sub("", cluster)))
    folded = normal.casefold()
    # ß folds to ss. Doing that now lets the rest keep its case for MeCab and fold later with no shift.
    return normal if len(folded) == len(normal) else folded
