"""The linker's view of its store: a cache of rows, and the writes that wait for the next commit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, islice
from typing import Any

from kpe_core.linking.storage.store import END_OF_TIME, Changes, Store, Table

_ROWS_A_READ = 1000


class StateLostError(RuntimeError):
    """The store lacks a row that this linker wrote: it was flushed or restored under it."""


class State:
    """Reads see every earlier write, committed or not. Rows are immutable: to change one, put another."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._cache: defaultdict[Table[Any], dict[str, Any]] = defaultdict(dict)
        """None stands for a row that is known to be absent."""
        self._cached_size: defaultdict[Table[Any], int] = defaultdict(int)
        self._written: defaultdict[Table[Any], dict[str, Any]] = defaultdict(dict)
        self._unindexed: dict[tuple[Table[Any], str], Any] = {}
        """For each row whose postings are out of date, the row that they still describe."""
        self._postings: defaultdict[str, dict[tuple[int, str], bool]] = defaultdict(dict)

    def get[T](self, table: Table[T], key: str) -> T | None:
        cache: dict[str, T | None] = self._cache[table]
        if key not in cache:
            self.prefetch(table, [key])
        return cache[key]

    def need[T](self, table: Table[T], key: str) -> T:
        """Get a row that must exist."""
        row: T | None = self._cache[table].get(key) or self.get(table, key)
        if row is None:
            raise StateLostError(f"the store has lost {table.name} row {key!r}")
        return row

    def rows[T](self, table: Table[T], keys: Sequence[str]) -> list[T]:
        """Get several rows that must exist, in one read."""
        cache = self._cache[table]
        rows: list[Any] = list(map(cache.get, keys))
        if not all(rows):
            self.prefetch(table, keys)
            rows = [self.need(table, key) for key in keys]
        return rows

    def prefetch(self, table: Table[Any], keys: Iterable[str]) -> None:
        """Read into the cache the rows that it lacks."""
        cache = self._cache[table]
        if missing := [key for key in keys if key not in cache]:
            written = self._written.get(table, {})
            for some in batched(missing, _ROWS_A_READ, strict=False):
                for key, row in zip(some, self.store.get(table, some), strict=True):
                    self._keep(table, key, written.get(key, row))

    def scan[T](self, table: Table[T]) -> Iterator[T]:
        """Every committed row, in no order and perhaps twice, then every row written since. It fills no cache."""
        yield from self.store.scan(table)
        yield from filter(None, list(self._written[table].values()))

    def newest(self, index_name: str, limit: int, until: int = END_OF_TIME) -> list[str]:
        """The ids in an index, from the time `until` back."""
        self._index()
        pending = self._postings.get(index_name, {})
        found = dict.fromkeys(self.store.newest(index_name, 0, limit + len(pending), until), True) | pending
        items = sorted((item for item, present in found.items() if present and item[0] <= until), reverse=True)
        return [id_ for _, id_ in items[:limit]]

    def put[T](self, table: Table[T], key: str, row: T | None) -> None:
        """Write a row, or with None delete it."""
        if table.postings and (table, key) not in self._unindexed:
            self._unindexed[table, key] = self.get(table, key)
        self._written[table][key] = row
        if table.size:
            self._keep(table, key, row)
        else:
            self._cache[table][key] = row

    def delete(self, key: str, *tables: Table[Any]) -> None:
        for table in tables:
            self.put(table, key, None)

    def evict(self, table: Table[Any], key: str) -> None:
        """Drop from the cache a row that is unlikely to be read again."""
        self._cache[table].pop(key, None)

    def take(self) -> Changes:
        """The writes since the last call. They must be committed before the next read."""
        self._index()
        postings = {(name, *item): kept for name, items in self._postings.items() for item, kept in items.items()}
        changes = Changes(self._written, postings)
        self._written, self._postings = defaultdict(dict), defaultdict(dict)
        for table, cache in self._cache.items():
            # The oldest quarter goes. News follows up what is recent, so most reads need no round trip.
            while max(len(cache), self._cached_size[table]) > table.cached:
                kept = min(len(cache), table.cached) * 3 // 4
                self._cache[table] = cache = dict(islice(cache.items(), len(cache) - kept, None))
                self._cached_size[table] = sum(map(table.size, filter(None, cache.values()))) if table.size else 0
        return changes

    def _keep(self, table: Table[Any], key: str, row: Any) -> None:
        self._cache[table][key] = row
        if table.size and row:
            self._cached_size[table] += table.size(row)

    def _index(self) -> None:
        """Turn the changes of rows into changes of postings."""
        for (table, key), before in self._unindexed.items():
            assert table.postings
            after = self._written[table][key]
            old, new = set(table.postings(before) if before else ()), set(table.postings(after) if after else ())
            for posting in old ^ new:
                self._postings[posting[0]][posting[1:]] = posting in new
        self._unindexed.clear()
