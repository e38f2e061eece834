"""The second stage: the one writer, which turns the log into state in the store and events in Kafka."""

import gc
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import msgspec
import structlog
from confluent_kafka import TopicPartition

from kpe_core.analysis import Document
from kpe_core.article import RefusedError
from kpe_core.linking.inputs import Input, Tick
from kpe_core.linking.journal import StateLostError
from kpe_core.linking.linker import Linker, Step
from kpe_core.linking.store import Store
from streams.redis_store import StoreSettingError
from streams.service.analyser_process import crash_report
from streams.service.dead_letters import DeadLetter
from streams.service.kafka import FencedSender, Group, Message
from streams.service.metrics import Metrics
from streams.service.progress import PROGRESS, Progress, Published, reconcile
from streams.service.records import LogFormatError, event_message, log_message, read_input, tombstone
from streams.service.topics import LOG
from streams.settings import Cluster

GROUP = "link"
TICK_REST = 60
"""Seconds without ticks after one has crashed the linker, as the next would do the same."""

log = structlog.get_logger()


class FencedStore(Store, Protocol):
    """A store with one writer at a time, as `RedisStore` describes."""

    def ping(self) -> None: ...

    def claim(self) -> None: ...

    def check(self) -> None: ...


class ReloadError(Exception):
    """The writer cannot go on from the state that it has in memory."""


class Applied(NamedTuple):
    item: Input
    step: Step
    events: list[Message]


@dataclass
class Linking:
    """What outlasts a `Writer`."""

    cluster: Cluster
    log_id: str
    store: FencedStore
    load: Callable[[], Linker]
    metrics: Metrics
    input_read_until: Callable[[], float] = time.time
    """The latest time, in epoch seconds, for which all that the input topic then held is in the log."""
    crashes: dict[int, RefusedError] = field(default_factory=dict)
    """By offset, the inputs that made the linker raise. The next writer refuses them."""
    no_ticks_until: float = 0


class Writer:
    """One tenure as the writer. Calls block, and come from one thread. If one raises, close this and make another."""

    def __init__(self, stage: Linking) -> None:
        self._stage, self._topic = stage, stage.cluster.name(LOG)
        stage.store.ping()
        with closing(Group(stage.cluster, GROUP)) as group:
            # Kafka first, then the store, then read: whoever writes after this has taken both away again.
            self._sender = FencedSender(stage.cluster, GROUP, group)
            stage.store.claim()
            [mark] = group.committed([TopicPartition(self._topic, 0)])
            end = group.end(self._topic, 0)
        published = Published(int(mark.metadata or 0), mark.offset) if mark.offset >= 0 else None
        stored = stage.store.get(PROGRESS, [LOG])[0] or Progress()
        progress, behind = reconcile(stored, published, stage.log_id, end)

        gc.collect()  # An earlier window must not stay beside this one.
        self._linker = stage.load()
        self._progress = self._stored = progress
        self._rebuilt_at = end if behind else 0
        self._tick_offset = -1
        if behind:
            log.warning("the store is behind Kafka: rebuilding from the log", offset=progress.offset, end=end)
            self._linker.mute_until(progress.base + end)
        if progress.base != stored.base and stored.log_id:
            log.warning("the log is not as the store remembers it: keeping the window", offset=progress.offset)
        self._store(progress)
        self._publish(tick=False)
        log.info("linking", offset=self.offset, articles=self._linker.stats().articles)

    @property
    def offset(self) -> int:
        return self._progress.offset

    @property
    def rebuilding(self) -> bool:
        return self.offset < self._rebuilt_at

    def handle(self, records: Sequence[Message], end: int) -> None:
        """Link the records up to offset `end`. With none, see to what an idle writer must."""
        if end < self.offset or (records and records[0].offset < self.offset):
            raise ReloadError("the log has gone backwards")
        if records and all(record.value is None for record in records):
            # Our own tombstones are not worth a transaction. The next batch, even an empty one, steps over them.
            self._stage.metrics.finished("link", len(records))
        elif end > self.offset:
            self._link(records, end)
        elif self._wants_tick():
            self._publish(tick=True)
        elif self._stored != self._progress:  # Empty the outbox: its titles may since have been withdrawn.
            self._store(self._progress)
        self._stage.metrics.linking(self._linker.stats())

    def close(self) -> None:
        self._stage.metrics.linking(None)
        self._linker.close()

    def _link(self, records: Sequence[Message], end: int) -> None:
        cluster, metrics = self._stage.cluster, self._stage.metrics
        with metrics.timing("link"):
            results = list(filter(None, map(self._apply, records)))
            letters = [result for result in results if isinstance(result, DeadLetter)]
            applied = [result for result in results if isinstance(result, Applied)]
            events = [message for each in applied for message in each.events]
            chores = [log_message(cluster, note) for each in applied for note in each.step.rewritten]
            chores += [tombstone(cluster, key) for each in applied for key in each.step.obsolete]
            chores += [letter.to_message(cluster) for letter in letters]
        with metrics.timing("store"):
            self._store(msgspec.structs.replace(self._progress, offset=end, events=events, chores=chores))
        with metrics.timing("publish"):
            self._publish(tick=self._wants_tick())

        metrics.finished("link", len(records))
        for item, step, _ in applied:
            metrics.linked(item, step)
            log.debug("linked", article_id=_article_id(item), outcome=step.outcome, events=len(step.events))
        for letter in letters:
            letter.log()
            metrics.refused(letter.reason)

    def _apply(self, record: Message) -> Applied | DeadLetter | None:
        stage = self._stage
        try:
            item = read_input(record)
        except LogFormatError:
            raise
        except ValueError, TypeError, LookupError, msgspec.DecodeError:
            return DeadLetter.of(record, RefusedError("unreadable", "not a record that kpe wrote to its log"), None)
        if item is None:
            return None
        if crash := stage.crashes.get(record.offset):
            return DeadLetter.of(record, crash, _article_id(item))
        try:
            step = self._linker.apply(item, self._progress.base + record.offset, time.time())
            return Applied(item, step, [event_message(stage.cluster, event) for event in step.events])
        except OSError, MemoryError, StateLostError, StoreSettingError:
            raise
        except Exception as error:
            stage.store.check()  # Rows that vanished under the linker are not this input's fault.
            stage.crashes[record.offset] = RefusedError("linking_failed", crash_report(error))
            if isinstance(item, Tick):
                stage.no_ticks_until = time.monotonic() + TICK_REST
            raise ReloadError(f"record {record.offset} of the log crashed the linker: {crash_report(error)}") from None

    def _wants_tick(self) -> bool:
        free = self._tick_offset < self.offset and time.monotonic() >= self._stage.no_ticks_until
        return free and self._linker.wants_tick(time.time())

    def _store(self, progress: Progress) -> None:
        changes = self._linker.take_changes()
        changes.put(PROGRESS, LOG, progress)
        self._stage.store.commit(changes)
        self._progress = self._stored = progress

    def _publish(self, *, tick: bool) -> None:
        progress = self._progress
        messages = [*progress.events, *progress.chores, *([log_message(self._stage.cluster, Tick())] if tick else [])]
        confirmed = max(progress.confirmed, progress.offset)  # A rebuild must not hide how far Kafka had come.
        offsets = self._sender.send_with_offset(messages, TopicPartition(self._topic, 0, confirmed, str(progress.base)))
        self._progress = msgspec.structs.replace(progress, confirmed=confirmed, events=[], chores=[])
        if tick:
            self._tick_offset = offsets[-1]


def _article_id(item: Input) -> str | None:
    return item.article.id if isinstance(item, Document) else None
