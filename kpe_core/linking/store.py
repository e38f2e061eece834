"""Where the window's state is kept: typed tables and time-ordered indexes, changed all at once."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass(frozen=True, eq=False)
class Table[T]:
    """Rows of one type by a string key. `kpe_core.packing` can pack them."""

    name: str
    kind: type[T]


type Posting = tuple[str, int, str]
"""An index's name, a time and an id. The index is a story's timeline, a phrase's articles, or the list of stories.

The time is in epoch seconds, and may be negative.
"""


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

    def newest(self, index_name: str, offset: int, limit: int) -> list[str]:
        """A page of an index's ids, by time and then id, descending."""

    def commit(self, changes: Changes) -> None: ...


class MemoryStore:
    """The store of `kpe process` and `kpe demo`. It holds the rows themselves, and nothing outlives the process."""

    def __init__(self) -> None:
        self._tables: defaultdict[Table[Any], dict[str, Any]] = defaultdict(dict)
        self._indexes: dict[str, list[tuple[int, str]]] = {}

    def get[T](self, table: Table[T], keys: Sequence[str]) -> list[T | None]:
        return list(map(self._tables[table].get, keys))

    def scan[T](self, table: Table[T]) -> Iterator[T]:
        return iter(list(self._tables[table].values()))

    def newest(self, index_name: str, offset: int, limit: int) -> list[str]:
        return [id_ for _, id_ in self._indexes.get(index_name, [])[-1 - offset : -1 - offset - limit : -1]]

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
