"""Lets aiokafka read a record whose header name is not UTF-8. Brokers accept one, and aiokafka stops at it for good."""

from collections import deque
from typing import Any

from aiokafka.consumer import fetcher  # type: ignore[import-untyped]
from aiokafka.record.default_records import DefaultRecordBatch, _DefaultRecordBatchPy  # type: ignore[import-untyped]
from aiokafka.record.memory_records import _MemoryRecordsPy  # type: ignore[import-untyped]


def accept_any_header_name() -> None:
    """From now on, a name's stray bytes are read as escapes such as `\\x8c`."""
    fetcher.MemoryRecords = _Batches


class _Batches(_MemoryRecordsPy):  # type: ignore[misc]
    """A fetch's batches: each for the compiled parser if that can read it, or else for the one in Python."""

    def next_batch(self) -> Any:
        data, batch = self._next_slice, super().next_batch()
        try:
            if isinstance(batch, DefaultRecordBatch):
                deque(DefaultRecordBatch(data), maxlen=0)
        except UnicodeDecodeError:
            return _EscapingBatch(data)
        return batch


class _EscapingBatch(_DefaultRecordBatchPy):  # type: ignore[misc]
    def __iter__(self) -> Any:
        super().__iter__()
        self._buffer: bytearray = _EscapingBytes(self._buffer)
        return self


class _EscapingBytes(bytearray):
    """The parser decodes nothing but header names, each from a slice of its buffer."""

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return _EscapingBytes(part) if isinstance(index, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "backslashreplace") -> str:
        return super().decode(encoding, errors)
