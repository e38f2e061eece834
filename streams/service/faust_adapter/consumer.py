"""Faust's consumer, changed to hand over batches and commit only those that are done.

Left to itself, Faust acknowledges a record whose agent raised and those that it drops in a rebalance, and may then
commit past them. So topics are declared with `acks=False`, and the consumer works in step with its agent: it fetches
a batch only when the last is done, and commits only what the agent has acknowledged.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from aiokafka import TopicPartition  # type: ignore[import-untyped]
from aiokafka.errors import IllegalStateError  # type: ignore[import-untyped]
from faust.transport.drivers.aiokafka import Consumer
from faust.types import TP, ChannelT, EventT, StreamT

from streams.service.faust_adapter.fetching import IDLE, FetchingThread, Ignores
from streams.service.kafka import Message

HANDOVER = 5
"""Seconds that a rebalance waits for the batch in hand. After that, the new owner does it again."""


class Batch(NamedTuple):
    records: list[Message]
    """In order of time. It is empty when the topic is idle."""
    ends: dict[TopicPartition, int]
    """The offset after this batch, for each partition that this worker owns."""
    assignment: int
    """It changes whenever reading starts again from the committed offsets."""


class BatchConsumer(Consumer):
    _thread: FetchingThread

    def __init__(
        self, *arguments: Any, options: Mapping[str, Any], commits: bool, ignores: Ignores, **named: Any
    ) -> None:
        self._options, self._commits, self._ignores = options, commits, ignores
        super().__init__(*arguments, **named)
        self.assigned: set[TP] = set()
        self.unfinished: dict[TopicPartition, int] = {}
        """Each partition's first offset that has not been acknowledged. A rebalance empties it until the next batch."""
        self._uncommitted: dict[TopicPartition, int] = {}
        self._assignment, self._positioned = 0, -1
        self._pending: Batch | None = None
        self._fetched: list[Any] = []
        self._ends: dict[TopicPartition, int] = {}
        self._wanted, self._delivered, self._between_batches = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._between_batches.set()
        self._draining = False

    async def batches(self, stream: StreamT[Any]) -> AsyncGenerator[Batch]:
        """A batch that is not acknowledged comes again."""
        while not self._draining:
            await self.can_resume_flow.wait()
            if not self._pending or self._pending.assignment != self._assignment:
                self._pending = await self._take(stream.channel)  # type: ignore[arg-type]
            if self._pending and not self._draining:
                self._between_batches.clear()
                try:
                    yield self._pending
                finally:
                    self._between_batches.set()

    def acknowledge(self, batch: Batch) -> None:
        self._pending = None
        if batch.assignment == self._assignment:
            self._uncommitted |= {tp: end for tp, end in batch.ends.items() if end != self.unfinished.get(tp)}
            self.unfinished = batch.ends

    async def go_to(self, offset: int | None) -> None:
        """Drop the batch in hand, and read on from `offset`, or with None from the committed ones."""
        self._pending = None
        self._read_offset.clear()  # Or Faust would drop the records that it has seen before.
        try:
            self.unfinished = await self._thread.call_thread(self._thread.go_to, offset)
        except IllegalStateError, AssertionError:  # How aiokafka says that the partitions have just gone.
            self._start_over()

    async def drain(self, seconds: float) -> None:
        """Take no more batches, and commit the one in hand if it ends in time."""
        self._draining = True
        await self.wait_empty(seconds)

    async def _take(self, channel: ChannelT[Any]) -> Batch | None:
        assignment = self._assignment
        if self._positioned != assignment:
            self._positioned = assignment
            await self.go_to(None)
        self._fetched, self._ends = [], {}
        self._delivered.clear()
        self._wanted.set()
        await self._delivered.wait()
        records = []
        while not channel.empty():
            records.append(_message(await channel.get()))
        if len(records) != len(self._fetched) or self._ends.keys() != self.unfinished.keys():
            self._start_over()
        return Batch(records, self._ends, assignment) if assignment == self._assignment else None

    def _start_over(self) -> None:
        self._assignment += 1
        self._uncommitted, self.unfinished = {}, {}

    # The rest is called by Faust.

    def _new_consumer_thread(self) -> FetchingThread:
        return FetchingThread(self, options=self._options, ignores=self._ignores, loop=self.loop, beacon=self.beacon)

    async def getmany(self, timeout: float) -> AsyncIterator[tuple[TP, Any]]:  # noqa: ASYNC109
        await self._wanted.wait()
        self._wanted.clear()
        try:
            if self.unfinished:
                self._fetched, self._ends = await self._thread.call_thread(self._thread.next_records)
            else:
                await asyncio.sleep(IDLE)
        except IllegalStateError, AssertionError:
            self._start_over()
        for record in self._fetched:
            if self.flow_active and self._positioned == self._assignment:
                partition = TP(record.topic, record.partition)
                yield partition, self._to_message(partition, record)
        self._delivered.set()

    async def commit(self, topics: object = None, start_new_transaction: bool = True) -> bool:
        offsets = dict(self._uncommitted) if self._commits else {}
        if offsets and await self._thread.call_thread(self._thread.commit_if_possible, offsets):
            self._uncommitted = dict(self._uncommitted.items() - offsets.items())
            return True
        return False

    async def wait_empty(self, seconds: float = HANDOVER) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._between_batches.wait(), seconds)
        await self.commit()

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        await super().on_partitions_revoked(revoked)
        self._start_over()

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self._start_over()
        self.assigned = set(assigned)
        await super().on_partitions_assigned(assigned, generation_id)

    async def perform_seek(self) -> None:
        """`_take` seeks instead. Faust would not, in a partition with no committed offset yet."""

    async def verify_all_partitions_active(self) -> None:
        """Faust would take a quiet topic for a stuck one."""


def _message(event: EventT[Any]) -> Message:
    record = event.message
    fields = record.topic, record.key, record.value, list(record.headers or ())
    timestamp = -1 if record.timestamp is None else round(record.timestamp * 1000)
    return Message(*fields, timestamp, record.partition, record.offset)  # type: ignore[arg-type]
