"""Refused records: how one is kept, and how it is found and sent in again."""

from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from typing import Self

import msgspec
import structlog
from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from kpe_core.article import RefusedError
from streams.service.kafka import Group, Message, Sender
from streams.service.records import cloud_headers
from streams.service.topics import DEAD_LETTERS, Topics
from streams.settings import Cluster

log = structlog.get_logger()


class Origin(msgspec.Struct, frozen=True):
    """Where the record came from. `timestamp` is its own, in epoch milliseconds."""

    topic: str
    partition: int
    offset: int
    timestamp: int


class DeadLetter(msgspec.Struct, tag="dead_letter"):
    """A refused record. `reason` is a stable code. `key`, `value` and the headers' values are its bytes, in base64.

    `truncated` says that those were too large for the dead-letter topic, and can be had only from `origin`.
    """

    reason: str
    message: str
    article_id: str | None
    refused_at: datetime
    origin: Origin
    key: bytes | None
    value: bytes | None
    headers: list[tuple[str, bytes | None]]
    truncated: bool = False

    @classmethod
    def of(cls, record: Message, refusal: RefusedError, article_id: str | None) -> Self:
        origin = Origin(record.topic, record.partition, record.offset, record.timestamp)
        cause = refusal.reason, refusal.message, article_id, datetime.now(UTC)
        return cls(*cause, origin, record.key, record.value, list(record.headers))

    def without_bytes(self) -> Self:
        return msgspec.structs.replace(self, key=None, value=None, headers=[], truncated=True)

    def to_message(self, cluster: Cluster) -> Message:
        origin = self.origin
        headers = cloud_headers(cluster, "dead_letter", f"{origin.topic}-{origin.partition}", origin.offset)
        return Message(cluster.name(DEAD_LETTERS), self.key, msgspec.json.encode(self), headers)

    def to_original(self) -> Message:
        """With its own timestamp, so that it cannot pass for a newer version than it was."""
        origin = self.origin
        return Message(origin.topic, self.key, self.value, self.headers, max(origin.timestamp, 0), origin.partition)

    def log(self) -> None:
        where = {"topic": self.origin.topic, "partition": self.origin.partition, "offset": self.origin.offset}
        log.warning("record refused", article_id=self.article_id, reason=self.reason, cause=self.message, **where)


class DeadLetters:
    """The topic, read by commands. The offsets of the group PREFIX.replay mark what has been sent in again."""

    def __init__(self, cluster: Cluster) -> None:
        Topics(cluster).ensure([DEAD_LETTERS])
        self._cluster = cluster

    def read(self, *, replayed_too: bool = False) -> Iterator[DeadLetter]:
        with closing(Group(self._cluster, "replay")) as group:
            for _, letters in self._batches(group, replayed_too):
                yield from letters

    def replay(self) -> Iterator[DeadLetter]:
        """Send each waiting record to where it came from. One that is refused again takes its old letter's place."""
        sender = Sender(self._cluster)
        with closing(Group(self._cluster, "replay")) as group:
            for ends, letters in self._batches(group, replayed_too=False):
                sender.send([letter.to_original() for letter in letters if not letter.truncated])
                group.commit(ends)
                yield from letters

    def _batches(self, group: Group, replayed_too: bool) -> Iterator[tuple[list[TopicPartition], list[DeadLetter]]]:
        topic = self._cluster.name(DEAD_LETTERS)
        starts = group.committed(group.partitions(topic))
        for start in starts:
            if replayed_too or start.offset < 0:
                start.offset = OFFSET_BEGINNING
        # Fixed beforehand, or a replay would chase the letters that it causes.
        limits = {start.partition: group.end(topic, start.partition) for start in starts}
        seen: set[Origin] = set()  # A worker that restarts may refuse one record twice.
        for batch in group.read(starts, follow=False):
            ends, letters = {}, []
            for record in batch:
                if record.offset < limits[record.partition]:
                    ends[record.partition] = TopicPartition(topic, record.partition, record.offset + 1)
                    with suppress(msgspec.DecodeError):  # Not one of ours.
                        letter = msgspec.json.decode(record.value or b"", type=DeadLetter)
                        if letter.origin not in seen:
                            seen.add(letter.origin)
                            letters.append(letter)
            if ends:
                yield list(ends.values()), letters
