"""Refused records: how one is kept, and how it is found and sent in again."""

from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from typing import Self

import msgspec
import structlog
from confluent_kafka import OFFSET_BEGINNING, TopicPartition
from msgspec.structs import asdict, replace

from kpe_core.article import RefusedError
from streams.service.kafka import Group, Message, Sender
from streams.service.timestamps import TIMESTAMP_HEADER, sent_at
from streams.service.topics import DEAD_LETTERS, REPLAYS, Topics
from streams.settings import Cluster

log = structlog.get_logger()


class Origin(msgspec.Struct, frozen=True):
    """Where the record came from. `timestamp` is its own, in epoch milliseconds."""

    topic: str
    partition: int
    offset: int
    timestamp: int


class Refused(msgspec.Struct, frozen=True):
    """Why one article was refused."""

    reason: str
    message: str
    article_id: str | None


class DeadLetter(msgspec.Struct, tag="dead_letter"):
    """A refused record. `reason` is a stable code. `key`, `value` and the headers' values are its bytes, in base64.

    `truncated` says that those were too large for the dead-letter topic, and can be had only from `origin`.
    `also_refused` has the record's other refused articles, if it held several.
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
    also_refused: list[Refused] = []

    @classmethod
    def of(cls, record: Message, refusal: RefusedError, article_id: str | None) -> Self:
        return cls.of_articles(record, [Refused(refusal.reason, refusal.message, article_id)])

    @classmethod
    def of_articles(cls, record: Message, refused: list[Refused]) -> Self:
        """One letter, so that the record's bytes are kept and replayed once."""
        origin, first = Origin(record.topic, record.partition, record.offset, record.timestamp), refused[0]
        cause = first.reason, first.message, first.article_id, datetime.now(UTC)
        return cls(*cause, origin, record.key, record.value, list(record.headers), also_refused=refused[1:])

    def by_article(self) -> Iterator[Self]:
        """A letter for each refused article."""
        yield (alone := replace(self, also_refused=[]))
        yield from (replace(alone, **asdict(each)) for each in self.also_refused)

    def without_bytes(self) -> Self:
        return replace(self, key=None, value=None, headers=[], truncated=True, also_refused=self.also_refused[:20])

    def to_message(self, cluster: Cluster) -> Message:
        from streams.service.records import cloud_headers  # It brings numpy, which reading letters does not need.

        origin = self.origin
        headers = cloud_headers(cluster, "dead_letter", f"{origin.topic}-{origin.partition}", origin.offset)
        return Message(cluster.name(DEAD_LETTERS), self.key, msgspec.json.encode(self), headers)

    def to_original(self) -> Message:
        """The record, with its first time in a header, so that it cannot pass for a newer version than it was.

        Its timestamp is the time of sending: with the old one, retention might delete it before it is read.
        """
        origin, first = self.origin, sent_at(self.origin.timestamp, self.headers) or self.refused_at
        headers = [header for header in self.headers if header[0] != TIMESTAMP_HEADER]
        headers.append((TIMESTAMP_HEADER, b"%d" % round(first.timestamp() * 1000)))
        return Message(origin.topic, self.key, self.value, headers, partition=origin.partition)

    def log(self) -> None:
        where = {"topic": self.origin.topic, "partition": self.origin.partition, "offset": self.origin.offset}
        log.warning("record refused", article_id=self.article_id, reason=self.reason, cause=self.message, **where)


class DeadLetters:
    """The topic, read by commands. PREFIX.replays has, for each partition, the offset that replays have reached."""

    def __init__(self, cluster: Cluster) -> None:
        self._topic_id = Topics(cluster).ensure([DEAD_LETTERS, REPLAYS])[DEAD_LETTERS]
        self._cluster = cluster

    def read(self, *, replayed_too: bool = False) -> Iterator[DeadLetter]:
        """A letter for each refused article."""
        with closing(Group(self._cluster, "replay")) as group:
            for _, letters in self._batches(group, replayed_too):
                for letter in letters:
                    yield from letter.by_article()

    def replay(self) -> Iterator[DeadLetter]:
        """Send each waiting record to where it came from. One that is refused again takes its old letter's place."""
        sender = Sender(self._cluster)
        with closing(Group(self._cluster, "replay")) as group:
            for ends, letters in self._batches(group, replayed_too=False):
                sender.send([letter.to_original() for letter in letters if not letter.truncated])
                marks = self._cluster.name(REPLAYS)
                sender.send([Message(marks, self._mark_key(end), b"%d" % end.offset, partition=0) for end in ends])
                yield from letters

    def _mark_key(self, partition: TopicPartition) -> bytes:
        return f"{self._topic_id} {partition.partition}".encode()

    def _replayed(self, group: Group, topic: str) -> list[TopicPartition]:
        """Version 0.1 kept its marks as the group's offsets, which Kafka forgets after a week."""
        start = TopicPartition(self._cluster.name(REPLAYS), 0, OFFSET_BEGINNING)
        marks = {mark.key: mark.value for batch in group.read([start], follow=False) for mark in batch}
        partitions = group.committed(group.partitions(topic))
        for each in partitions:
            each.offset = max(each.offset, int(marks.get(self._mark_key(each)) or -1))
        return partitions

    def _batches(self, group: Group, replayed_too: bool) -> Iterator[tuple[list[TopicPartition], list[DeadLetter]]]:
        topic = self._cluster.name(DEAD_LETTERS)
        starts = group.partitions(topic) if replayed_too else self._replayed(group, topic)
        for start in starts:
            if start.offset < 0:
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
