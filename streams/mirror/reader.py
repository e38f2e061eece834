"""The mirror's side of Kafka: the five event topics, read from given positions without joining a group."""

from typing import Any, NamedTuple

import structlog
from confluent_kafka import KafkaError, KafkaException, TopicPartition

from streams.mirror.database import Changes, Position, Positions
from streams.mirror.rows import read_event
from streams.service.kafka import Group
from streams.service.topics import EVENTS, Topics
from streams.settings import Cluster

BATCH = 20_000, 64 << 20
"""The records and the bytes at which a batch ends. In a large one, more revisions of a subject cancel out."""

log = structlog.get_logger()


class Batch(NamedTuple):
    changes: Changes
    after: Positions
    records: int
    skipped: int


class EventReader(Group):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster, "mirror")
        self._topics = Topics(cluster)
        self._suffixes = {cluster.name(suffix): suffix for suffix in EVENTS.values()}

    def end_positions(self) -> Positions:
        """Where the committed records of each partition end now. A missing topic is made."""
        ids = self._topics.ensure(self._suffixes.values())
        partitions = [partition for name in self._suffixes for partition in self.partitions(name)]
        return {
            (suffix := self._suffixes[each.topic], each.partition): Position(ids[suffix], end)
            for each, end in zip(partitions, self.ends(partitions), strict=True)
        }

    def start(self, positions: Positions) -> None:
        starts = [
            TopicPartition(self.cluster.name(name), number, at.offset) for (name, number), at in positions.items()
        ]
        self._consumer.assign(starts)

    def next_batch(self, before: Positions) -> Batch:
        """What has come since `before`. It waits a moment for the first record, and not for the rest."""
        changes, offsets, records, size, skipped = Changes(), {}, 0, 0, 0
        with self.explained():
            items: list[Any] = [] if (first := self._consumer.poll(0.2)) is None else [first]
            while items:
                for item in items:
                    topic, error = self._suffixes.get(item.topic(), ""), item.error()
                    if error and error.code() != KafkaError._PARTITION_EOF:
                        raise KafkaException(error)
                    # The end of a partition is past the markers of transactions, which no record is.
                    offsets[topic, item.partition()] = item.offset() + (not error)
                    if not error:
                        records, size = records + 1, size + len(item)
                        skipped += not _add(changes, topic, item)
                items = self._consumer.consume(500, 0) if records < BATCH[0] and size < BATCH[1] else []
        after = {partition: at._replace(offset=offsets.get(partition, at.offset)) for partition, at in before.items()}
        return Batch(changes, after, records, skipped)


def _add(changes: Changes, topic: str, item: Any) -> bool:
    """Add a record to the changes. False if it is no event."""
    try:
        if (value := item.value()) is None:
            changes.delete(topic, (item.key() or b"").decode().replace("\0", "\ufffd"))
        else:
            changes.add(topic, read_event(topic, value))
    except ValueError, RecursionError:  # Its message could quote the record.
        log.error("skipped a record that is no event", topic=topic, partition=item.partition(), offset=item.offset())
        return False
    return True
