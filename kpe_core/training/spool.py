"""A list kept in a temporary file, so that a corpus costs eight bytes of memory an item."""

import zlib
from array import array
from collections.abc import Iterator
from typing import IO

from kpe_core.packing import pack, unpack


class Spool[T]:
    def __init__(self, kind: type[T], file: IO[bytes]) -> None:
        self._kind = kind
        self._file = file
        self._offsets = array("q", [0])

    def append(self, item: T) -> None:
        end = self._file.seek(self._offsets[-1])
        self._offsets.append(end + self._file.write(zlib.compress(pack(item), 1)))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> T:
        start = self._file.seek(self._offsets[index])
        return unpack(zlib.decompress(self._file.read(self._offsets[index + 1] - start)), self._kind)

    def __iter__(self) -> Iterator[T]:
        return map(self.__getitem__, range(len(self)))
