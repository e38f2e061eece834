"""What a program beside the service does: send it articles, and read its events."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING

import msgspec
from confluent_kafka import OFFSET_BEGINNING, OFFSET_END

from kpe_core.events import Event
from kpe_core.reading.files import Record
from streams.parallel import ReadAhead
from streams.service.kafka import Group, Message, Sender
from streams.service.topics import ARTICLES, EVENTS, LOG, Topics
from streams.settings import Cluster

if TYPE_CHECKING:
    from kpe_core.linking.storage.store import Store

BATCH = 500, 64 << 20
"""The most records that are sent at once, and the bytes at which a batch ends."""
EMBEDDED_BATCH = 100, 512 << 10
"""The same for the embedded broker, which drops a partition's oldest records past 5 MB, read or not."""


def publish(cluster: Cluster, records: Iterable[Record]) -> Iterator[tuple[Record, bool]]:
    """Send the records as they come. Give each once Kafka has answered, with whether it fitted the topic's limit."""
    topics = Topics(cluster)
    topics.ensure([ARTICLES])
    sender, topic = Sender(cluster), cluster.name(ARTICLES)
    most, room = EMBEDDED_BATCH if topics.embedded else BATCH
    source = ReadAhead(records, most)
    while batch := source.take(most, room, lambda record: len(record.value)):
        while topics.embedded and _unanalysed(cluster):
            time.sleep(0.05)
        messages = [
            Message(topic, each.article.id.encode(), each.value, (), round(each.article.received_at.timestamp() * 1000))
            for each in batch
        ]
        yield from ((record, at is not None) for record, at in zip(batch, sender.offer(messages), strict=True))
    if source.error:
        raise source.error


def events(cluster: Cluster, *, from_beginning: bool) -> Iterator[list[Event]]:
    """Batches without end, which are empty while nothing comes."""
    Topics(cluster).ensure(EVENTS.values())
    decode = msgspec.json.Decoder(Event).decode
    with closing(Group(cluster, "tail")) as group:
        starts = [partition for suffix in EVENTS.values() for partition in group.partitions(cluster.name(suffix))]
        for start in starts:
            start.offset = OFFSET_BEGINNING if from_beginning else OFFSET_END
        for batch in group.read(starts, follow=True):
            yield [decode(record.value) for record in batch if record.value]


def backlog(cluster: Cluster, store: Store) -> int:
    """How many records wait to be analysed, or to be linked and have their events confirmed."""
    from streams.service.progress import PROGRESS, Progress

    unread, linked = _unanalysed(cluster), store.get(PROGRESS, [LOG])[0] or Progress()
    with closing(Group(cluster, "link")) as group:
        return unread + abs(group.end(cluster.name(LOG), 0) - min(linked.offset, linked.confirmed))


def _unanalysed(cluster: Cluster) -> int:
    with closing(Group(cluster, "analyse")) as group:
        marks = group.committed(group.partitions(cluster.name(ARTICLES)))
        return sum(group.ends(marks)) - sum(max(0, mark.offset) for mark in marks)
