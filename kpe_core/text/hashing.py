"""Hash any stretch of a text in constant time, without making a string of it."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from kpe_core.arrays import Ids, Ints

# Stored state and models hold these hashes, so changing a constant changes their formats.
_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 1 << 64)
_SCRAMBLE = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


class StretchHasher:
    """A polynomial hash modulo 2**64, read off prefix sums."""

    def __init__(self, codes: NDArray[np.uint32]) -> None:
        powers, self._inverses = _powers(max(len(codes), 4096).bit_length())
        self._prefix = np.zeros(len(codes) + 1, np.uint64)
        (codes * powers[: len(codes)]).cumsum(out=self._prefix[1:])

    def wide(self, starts: Ints, ends: Ints) -> NDArray[np.uint64]:
        """64 bits: enough to tell apart every phrase of the longest article."""
        value = (self._prefix[ends] - self._prefix[starts]) * self._inverses[starts]
        value ^= value >> _HALF
        value *= _SCRAMBLE
        return value


def narrow(hashes: NDArray[np.uint64]) -> Ids:
    """The high half, which keeps a sorted array sorted."""
    return (hashes >> _HALF).astype(np.uint32)


def id_of(key: str) -> int:
    """The id that a word or phrase with this key has in any article."""
    return int(narrow(StretchHasher(code_points(key)).wide(np.array([0]), np.array([len(key)])))[0])


@cache
def _powers(bits: int) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    powers, inverses = (np.full(1 << bits, base, np.uint64).cumprod(dtype=np.uint64) for base in (_BASE, _INVERSE))
    return powers, inverses
