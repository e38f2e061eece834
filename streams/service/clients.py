"""What a program beside the service does: send it articles, and read its events."""

import queue
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing

import msgspec
from confluent_kafka import OFFSET_BEGINNING, OFFSET_END

from kpe_core.events import Event
from kpe_core.linking.store import Store
from kpe_core.reading.files import Record
from streams.service.kafka import Group, Message, Sender
from streams.service.progress import PROGRESS, Progress
from streams.service.topics import ARTICLES, EVENTS, LOG, Topics
from streams.settings import Cluster

BATCH = 500


def publish(cluster: Cluster, records: Iterable[Record]) -> Iterator[tuple[Record, bool]]:
    """Each record once Kafka has answered, with whether it fitted the topic's size limit."""
    Topics(cluster).ensure([ARTICLES])
    sender, topic = Sender(cluster), cluster.name(ARTICLES)
    for batch in _as_they_come(records):
        messages = [
            Message(topic, article.id.encode(), value, timestamp=round(article.received_at.timestamp() * 1000))
            for _, value, article in batch
        ]
        yield from ((record, at is not None) for record, at in zip(batch, sender.offer(messages), strict=True))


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
    with closing(Group(cluster, "analyse")) as group:
        marks = group.committed(group.partitions(cluster.name(ARTICLES)))
        unread = sum(group.end(mark.topic, mark.partition) - max(0, mark.offset) for mark in marks)
        linked = store.get(PROGRESS, [LOG])[0] or Progress()
        return unread + abs(group.end(cluster.name(LOG), 0) - min(linked.offset, linked.confirmed))


def _as_they_come(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Large batches from a file, and each record at once from a pipe that stays open."""
    waiting: queue.Queue[Record | Exception | None] = queue.Queue(BATCH)

    def read() -> None:
        try:
            for record in records:
                waiting.put(record)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        items = [waiting.get(), *(waiting.get() for _ in range(waiting.qsize()))]
        yield [item for item in items if isinstance(item, Record)]
        if isinstance(items[-1], Exception):
            raise items[-1]
        if items[-1] is None:
            return
