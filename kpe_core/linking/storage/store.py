"""The interface of a store: typed tables and time-ordered indexes, changed all at once."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from kpe_core.packing import pack, unpack

type Posting = tuple[str, int, str]
"""An index's name, a time in epoch seconds, which may be negative, and an id."""

END_OF_TIME = 2**39 - 1


@dataclass(frozen=True, eq=False)
class Table[T]:
    """Rows of one type by a string key. `kpe_core.packing` can pack them."""

    name: str
    kind: type[T]
    postings: Callable[[T], Iterable[Posting]] | None = None
    """Where a row stands in the indexes. They follow from the rows alone, so they cannot drift from them."""
    cached: int = 1000
    """How much of it the linker keeps in memory: rows, or whatever `size` counts."""
    size: Callable[[T], int] | None = None
    compressed: bool = False
    """Whether its rows are mostly text, which a store does well to compress."""


@dataclass
class Changes:
    """Writes that a store applies all together or not at all."""

    rows: defaultdict[Table[Any], dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    """None deletes a row."""
    postings: dict[Posting, bool] = field(default_factory=dict)
    """False removes a posting. An id's time may change: one posting goes, and another comes."""

    def put[T](self, table: Table[T], key: str, row: T | None) -> None:
        self.rows[table][key] = row


class Store(Protocol):
    """Calls may block. One that cannot reach its server raises; it never answers that a row is absent."""

    def get[T](self, table: Table[T], keys: Sequence[str]) -> list[T | None]: ...

    def scan[T](self, table: Table[T]) -> Iterator[T]:
        """Every row, in no order, perhaps more than once."""

    def newest(self, index_name: str, offset: int, limit: int, until: int = END_OF_TIME) -> list[tuple[int, str]]:
        """A page of an index's times and ids, in descending order, from the time `until` back."""

    def count(self, index_name: str, since: int, until: int) -> int:
        """How many postings of an index have a time from `since` to `until`, both included."""

    def commit(self, changes: Changes) -> None: ...


class MemoryStore:
    """The store of the library and `kpe process`. It holds the rows themselves, and nothing outlives the process."""

    def __init__(self) -> None:
        self._tables: defaultdict[Table[Any], dict[str, Any]] = defaultdict(dict)
        self._indexes: dict[str, list[tuple[int, str]]] = {}

    def get[T](self, table: Table[T], keys: Sequence[str]) -> list[T | None]:
        return list(map(self._tables[table].get, keys))

    def scan[T](self, table: Table[T]) -> Iterator[T]:
        return iter(list(self._tables[table].values()))

    def newest(self, index_name: str, offset: int, limit: int, until: int = END_OF_TIME) -> list[tuple[int, str]]:
        index = self._indexes.get(index_name, [])
        end = max(bisect_left(index, (until + 1,)) - offset, 0)
        return index[max(end - limit, 0) : end][::-1]

    def count(self, index_name: str, since: int, until: int) -> int:
        index = self._indexes.get(index_name, [])
        return max(bisect_left(index, (until + 1,)) - bisect_left(index, (since,)), 0)

    def commit(self, changes: Changes) -> None:
        for table, rows in changes.rows.items():
            stored = self._tables[table]
            for key, row in rows.items():
                if row is None:
                    stored.pop(key, None)
                else:
                    stored[key] = row
        for (name, time, id_), present in changes.postings.items():
            index, item = self._indexes.setdefault(name, []), (time, id_)
            at = bisect_left(index, item)
            if at < len(index) and index[at] == item:
                del index[at]
            if present:
                index.insert(at, item)
            elif not index:
                del self._indexes[name]


class PackedStore(MemoryStore):
    """A store in memory that packs its rows, as Redis does, so that it shares no object with the linker."""

    def get[T](self, table: Table[T], keys: Sequence[str]) -> list[T | None]:
        rows: list[Any] = super().get(table, keys)
        return [None if row is None else unpack(row, table.kind) for row in rows]

    def scan[T](self, table: Table[T]) -> Iterator[T]:
        rows: Iterator[Any] = super().scan(table)
        return (unpack(row, table.kind) for row in rows)

    def commit(self, changes: Changes) -> None:
        packed = Changes(postings=changes.postings)
        for table, rows in changes.rows.items():
            packed.rows[table] = {key: None if row is None else pack(row) for key, row in rows.items()}
        super().commit(packed)
