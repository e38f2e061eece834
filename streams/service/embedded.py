"""A broker and a store inside this process, for `kpe demo`. Neither keeps anything."""

from typing import Self

from confluent_kafka import Producer

from kpe_core.linking.storage.store import PackedStore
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


class EmbeddedStore(PackedStore):
    """It is always there, and nobody else writes to it."""

    def ping(self) -> None: ...

    def claim(self) -> None: ...

    def check(self) -> None: ...

    def bind(self, cluster_id: str) -> None: ...

    def delete_format_1(self) -> None: ...
