"""A broker and a store inside this process, for `kpe demo`. Neither keeps anything."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

from confluent_kafka import Producer

from kpe_core.linking.store import Changes, MemoryStore, Table
from kpe_core.packing import pack, unpack
from streams.service.kafka import PATIENCE


class EmbeddedBroker:
    """librdkafka's mock cluster, on a free loopback port. It holds the last 5 MB of each partition."""

    def __enter__(self) -> Self:
        self._owner = Producer({"test.mock.num.brokers": 1, "log_level": 0})
        [broker] = self._owner.list_topics(timeout=PATIENCE).brokers.values()
        self.address = f"{broker.host}:{broker.port}"
        return self

    def __exit__(self, *_: object) -> None:
        del self._owner


class EmbeddedStore(MemoryStore):
    """It is always there, and nobody else writes to it. Rows are packed, so that a failed step leaves no trace."""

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

    def ping(self) -> None: ...

    def claim(self) -> None: ...

    def check(self) -> None: ...
