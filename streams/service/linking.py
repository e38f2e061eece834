"""The second stage: the one writer, which turns the log into state in the store and events in Kafka."""

import gc
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import batched
from typing import NamedTuple, Protocol

import structlog
from confluent_kafka import TopicPartition
from msgspec.structs import replace

from kpe_core.analysis import Analyser, Document
from kpe_core.article import RefusedError
from kpe_core.linking.inputs import Input, Release, Tick
from kpe_core.linking.linker import Linker, Step
from kpe_core.linking.preview import Preview
from kpe_core.linking.publishing.publisher import every_subject
from kpe_core.linking.storage.changelog import Saved, save_changes, save_everything
from kpe_core.linking.storage.state import StateLostError
from kpe_core.linking.storage.store import Store
from streams.redis_store import StoreSettingError
from streams.service.analyser_process import crash_report
from streams.service.dead_letters import DeadLetter
from streams.service.kafka import FencedSender, Group, Message
from streams.service.metrics import Metrics
from streams.service.progress import PROGRESS, PROGRESS_OF_FORMAT_1, Progress, Published, reconcile
from streams.service.records import (
    UNREADABLE,
    LogFormatError,
    event_message,
    is_bookkeeping,
    log_message,
    read_log_record,
    tombstone,
)
from streams.service.recovery import Recovery
from streams.service.topics import EVENTS, LOG
from streams.settings import Cluster

GROUP = "link"
TICK_REST = 60
"""Seconds without ticks after one has crashed the linker, as the next would do the same."""
_ROWS_A_TRANSACTION = 2000

log = structlog.get_logger()


class FencedStore(Store, Protocol):
    """A store with one writer at a time, as `RedisStore` describes."""

    def ping(self) -> None: ...

    def bind(self, cluster_id: str) -> None: ...

    def claim(self) -> None: ...

    def check(self) -> None: ...

    def delete_format_1(self) -> None: ...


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
    topic_ids: Mapping[str, str]
    store: FencedStore
    analyser: Analyser
    """For the articles of format 1."""
    load: Callable[[], Linker]
    metrics: Metrics
    input_read_until: Callable[[], float]
    """The latest time, in epoch seconds, for which all that the input topic then held is in the log."""
    crashes: dict[int, RefusedError] = field(default_factory=dict)
    """By offset, the inputs that made the linker raise. The next writer refuses them."""
    unreleasable: set[str] = field(default_factory=set)
    """Articles that made the linker raise as their embargo ended. They stay held, and hold up no other."""
    no_ticks_until: float = 0


class Writer:
    """One tenure as the writer. Calls block, and come from one thread. If one raises, close this and make another."""

    def __init__(self, stage: Linking) -> None:
        self._stage, self._topic, store = stage, stage.cluster.name(LOG), stage.store
        self._prompt_offset = -1
        """Of the last tick or release that this writer has put in the log."""
        store.ping()
        with closing(Group(stage.cluster, GROUP)) as group:
            # Kafka first, then the store, then read: whoever writes after this has taken both away again.
            self._sender = FencedSender(stage.cluster, GROUP, group)
            store.claim()
            [mark] = group.committed([TopicPartition(self._topic, 0)])
            end = group.end(self._topic, 0)
        published = Published(int(mark.metadata or 0), mark.offset) if mark.offset >= 0 else None
        stored = store.get(PROGRESS, [LOG])[0] or store.get(PROGRESS_OF_FORMAT_1, [LOG])[0] or Progress()
        plan = reconcile(stored, published, stage.topic_ids[LOG], end)
        progress, recovery = plan.progress, Recovery(stage.cluster, store, stage.analyser)
        if plan.behind:
            log.warning("the store is behind Kafka: rebuilding from the log", offset=progress.offset, end=end)
            progress = recovery.restore(plan)
        elif progress.base != stored.base and stored.log_id:
            log.warning("the log is not as the store remembers it: keeping the window", offset=progress.offset)
        recovery.migrate(progress)

        gc.collect()  # An earlier window must not stay beside this one.
        self._linker = stage.load()
        self._refill_topics(progress.topic_ids)
        self._store(replace(progress, topic_ids={suffix: stage.topic_ids[suffix] for suffix in EVENTS.values()}))
        store.delete_format_1()
        self._publish()
        if not progress.log_has_rows:
            self._replay(recovery)
            self._save_everything()
        log.info("linking", offset=self.offset, articles=self._linker.stats().articles)

    @property
    def offset(self) -> int:
        return self._progress.offset

    def handle(self, records: Sequence[Message], end: int) -> None:
        """Link the records up to offset `end`. With none, see to what an idle writer must."""
        if end < self.offset or (records and records[0].offset < self.offset):
            raise ReloadError("the log has gone backwards")
        inputs = [record for record in records if not is_bookkeeping(record.value)]
        if inputs or (not records and end > self.offset):
            self._link(inputs, end)
        elif records:
            pass  # The writer's own records are not worth a transaction. The next batch, even if empty, passes them.
        elif prompts := self._prompts():
            self._publish(prompts)
        elif self._stored != self._progress:  # Empty the outbox: its titles may since have been withdrawn.
            self._store(self._progress)
        self._stage.metrics.finished("link", len(inputs))
        self._stage.metrics.linking(self._linker.stats())

    def preview(self, document: Document) -> Preview:
        return self._linker.preview(document)

    def close(self) -> None:
        self._stage.metrics.linking(None)
        self._linker.close()

    def _link(self, records: Sequence[Message], end: int, *, silent: bool = False) -> None:
        cluster, metrics = self._stage.cluster, self._stage.metrics
        with metrics.timing("link"):
            items = list(map(self._read, records))
            self._linker.prefetch(item for item in items if isinstance(item, Document))
            results = [
                item if isinstance(item, DeadLetter) else self._apply(item, record, silent)
                for record, item in zip(records, items, strict=True)
                if item is not None
            ]
            letters = [result for result in results if isinstance(result, DeadLetter)]
            applied = [result for result in results if isinstance(result, Applied)]
            events = [message for each in applied for message in each.events]
            chores = [tombstone(cluster, key) for each in applied for key in each.step.obsolete]
            chores += [letter.to_message(cluster) for letter in letters]
        with metrics.timing("store"):
            if silent:  # Nothing is erased from the log before it has the rows that say the same.
                chores = self._progress.chores + chores
            self._store(replace(self._progress, offset=end, events=events, chores=chores))
        if silent:
            return
        with metrics.timing("publish"):
            self._publish(self._prompts())

        for item, step, _ in applied:
            metrics.linked(item, step)
            log.debug("linked", article_id=_article_id(item), outcome=step.outcome, events=len(step.events))
        for letter in letters:
            letter.log()
            metrics.refused(letter.reason)

    def _read(self, record: Message) -> Input | DeadLetter | None:
        try:
            item = read_log_record(record, self._stage.analyser)
        except LogFormatError:
            raise
        except UNREADABLE:
            return DeadLetter.of(record, RefusedError("unreadable", "not a record that kpe wrote to its log"), None)
        if item and (crash := self._stage.crashes.get(record.offset)):
            return DeadLetter.of(record, crash, _article_id(item))
        return item.document if isinstance(item, Saved) else item

    def _apply(self, item: Input, record: Message, silent: bool) -> Applied:
        stage = self._stage
        try:
            step = self._linker.apply(item, self._progress.base + record.offset, time.time(), silent=silent)
            return Applied(item, step, [event_message(stage.cluster, event) for event in step.events])
        except OSError, MemoryError, StateLostError, StoreSettingError:
            raise
        except Exception as error:
            stage.store.check()  # Rows that vanished under the linker are not this input's fault.
            stage.crashes[record.offset] = RefusedError("linking_failed", crash_report(error))
            if isinstance(item, Tick):
                stage.no_ticks_until = time.monotonic() + TICK_REST
            elif isinstance(item, Release):
                stage.unreleasable.add(item.article_id)
            raise ReloadError(f"record {record.offset} of the log crashed the linker: {crash_report(error)}") from None

    def _prompts(self) -> list[Input]:
        """The releases and the tick that are due, once the last ones have been read."""
        stage = self._stage
        if self._prompt_offset >= self.offset:
            return []
        prompts: list[Input] = [*self._linker.releases(stage.input_read_until(), stage.unreleasable)]
        may_tick = time.monotonic() >= stage.no_ticks_until and self._linker.wants_tick(time.time())
        return [*prompts, Tick()] if may_tick else prompts

    def _store(self, progress: Progress) -> None:
        """Commit the linker's changes, with the outbox that says what Kafka must get."""
        changes = self._linker.take_changes()
        if progress.log_has_rows and (rows := save_changes(changes, (progress.base, progress.offset))):
            saved = [log_message(self._stage.cluster, row) for row in rows]
            progress = replace(progress, chores=[*saved, *progress.chores])
        changes.put(PROGRESS, LOG, progress)
        self._stage.store.commit(changes)
        self._progress = self._stored = progress

    def _publish(self, prompts: Sequence[Input] = ()) -> None:
        progress = self._progress
        chores = progress.chores if progress.log_has_rows else []
        offsets = self._send([*progress.events, *chores, *(log_message(self._stage.cluster, it) for it in prompts)])
        confirmed = max(progress.confirmed, progress.offset)
        self._progress = replace(progress, confirmed=confirmed, events=[], chores=progress.chores[len(chores) :])
        if prompts:
            self._prompt_offset = offsets[-1]

    def _send(self, messages: Sequence[Message]) -> list[int]:
        progress = self._progress
        confirmed = max(progress.confirmed, progress.offset)  # A rebuild must not hide how far Kafka had come.
        return self._sender.send_with_offset(messages, TopicPartition(self._topic, 0, confirmed, str(progress.base)))

    def _refill_topics(self, known_ids: Mapping[str, str]) -> None:
        """Have everything published again on each event topic that is not the one that it was published on."""
        for topic, suffix in EVENTS.items():
            if known_ids.get(suffix, self._stage.topic_ids[suffix]) != self._stage.topic_ids[suffix]:
                log.warning("an event topic has lost events: filling it again", topic=self._stage.cluster.name(suffix))
                self._linker.tasks.add(every_subject(self._stage.store, topic))

    def _replay(self, recovery: Recovery) -> None:
        """Link again, in silence, the inputs that were published from a log with no rows."""
        end = self._progress.confirmed
        for batch in recovery.log_records(self.offset) if self.offset < end else ():
            if not (records := [record for record in batch if record.offset < end]):
                break
            self._link(records, records[-1].offset + 1, silent=True)
        self._store(replace(self._progress, offset=max(self.offset, end)))

    def _save_everything(self) -> None:
        """Copy the store into a log that lacks it, and then send what has waited for that."""
        stage, progress = self._stage, self._progress
        for rows in batched(
            save_everything(stage.store, (progress.base, self.offset)), _ROWS_A_TRANSACTION, strict=False
        ):
            self._send([log_message(stage.cluster, row) for row in rows])
        self._store(replace(progress, log_has_rows=True))
        self._publish()


def _article_id(item: object) -> str | None:
    return item.article.id if isinstance(item, Document) else item.article_id if isinstance(item, Release) else None
