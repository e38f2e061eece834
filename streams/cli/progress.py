"""A progress bar for a file of articles."""

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from typing import Any, BinaryIO


class FileProgress:
    """Shows how much of a file is done, and not merely read. For a pipe, it counts articles."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = getattr(file, "raw", file)
        self._size = 0
        with suppress(OSError):
            self._size = os.fstat(file.fileno()).st_size if file.seekable() else 0
        self._read_up_to: deque[int] = deque()
        self._done = 0
        self._bar: Any = None

    def track[T](self, records: Iterable[T]) -> Iterator[T]:
        """Pass the file's records on, noting where each ends. Another thread may draw them."""
        for count, record in enumerate(records, 1):
            self._read_up_to.append(self._file.tell() if self._size else count)
            yield record

    def advance(self, records: int) -> None:
        """Say that so many more are done."""
        self._done += records
        reached = max((self._read_up_to.popleft() for _ in range(records)), default=0)
        if self._bar is not None and reached:
            self._bar.set_postfix_str(f"{self._done:,} articles" if self._size else "", refresh=False)
            self._bar.update(reached - self._bar.n)

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Draw the bar if standard error is a terminal, below whatever else is written there."""
        if not sys.stderr.isatty():
            yield
            return
        from tqdm import tqdm
        from tqdm.contrib import DummyTqdmFile

        lines: Any = DummyTqdmFile(sys.stderr)
        unit = "B" if self._size else " articles"
        bar = tqdm(desc="Linking", total=self._size or None, unit=unit, unit_scale=True, leave=False, miniters=0)
        with bar as self._bar, redirect_stderr(lines):
            yield
