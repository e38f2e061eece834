"""The aliases that a model remembers, as hashes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kpe_core.tagging.identity import REMEMBERED, tag_id


class Remembered(NamedTuple):
    key: str
    """The key that all the spellings of one thing share."""
    sketch: int
    """Of the full name."""

    def resembles(self, key: str) -> bool:
        """Whether this could be the full name, put another way."""
        other = sketch(key)
        return 2 * (self.sketch & other).bit_count() >= (self.sketch | other).bit_count()


@dataclass(eq=False)
class Aliases:
    table: NDArray[np.uint64]
    """A row for each spelling: `number` of its key, `number` of the full name's key, and `sketch` of that."""

    def get(self, key: str) -> Remembered | None:
        return self._by_id.get(tag_id(key))

    @cached_property
    def _by_id(self) -> dict[str, Remembered]:
        return {f"{own:016x}": Remembered(f"{REMEMBERED}{full:016x}", bits) for own, full, bits in self.table.tolist()}


NO_ALIASES = Aliases(np.empty((0, 3), np.uint64))


def number(key: str) -> int:
    return int(tag_id(key), 16)


def sketch(key: str) -> int:
    """One of 64 bits for each character: enough to compare two names, and too little to read one."""
    return sum({1 << ord(character) % 64 for character in key})
