"""Whether the store has all that the linker has ever applied. One that is behind may hold text withdrawn since."""

import threading

from confluent_kafka import TopicPartition

from kpe_core.linking.storage.store import Store
from streams.service.kafka import Group
from streams.service.progress import PROGRESS, Progress
from streams.service.topics import LOG


class Freshness:
    """Remembers the furthest position in the log that Kafka's link group or the store has shown. For any thread."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._log_id = ""
        self._published: int | None = None
        self._furthest = 0

    def is_current(self) -> bool:
        """Ask the store. It is False until Kafka has answered once, since an old backup looks like any other state."""
        published, furthest = self._published, self._furthest  # First, as the store may move on meanwhile.
        progress = self._store.get(PROGRESS, [LOG])[0] or Progress()
        position = progress.base + progress.offset
        with self._lock:
            if progress.log_id == self._log_id:
                self._furthest = max(self._furthest, position)
        return published is not None and position >= furthest and progress.offset >= progress.confirmed

    def update(self, group: Group, log_id: str) -> None:
        """Ask Kafka's link group. If that has no offset, all of the log may have been published."""
        log = TopicPartition(group.cluster.name(LOG), 0)
        [mark] = group.committed([log])
        published = int(mark.metadata or 0) + mark.offset if mark.offset >= 0 else group.ends([log])[0]
        with self._lock:
            # When Kafka loses its count, and the store too, positions start again below those seen before.
            restarted = log_id != self._log_id or published < (self._published or 0)
            self._furthest = published if restarted else max(self._furthest, published)
            self._log_id, self._published = log_id, published
