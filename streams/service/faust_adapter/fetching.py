"""The thread in which Faust talks to Kafka, with fetches in order of time and commits that survive an outage."""

import asyncio
import heapq
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import accumulate
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition  # type: ignore[import-untyped]
from aiokafka.errors import KafkaError  # type: ignore[import-untyped]
from faust.transport.drivers.aiokafka import AIOKafkaConsumerThread
from mode.threads import WorkerThread

from streams.service.faust_adapter.headers import accept_any_header_name

BATCH = 200
"""The most records in a batch. It never waits to fill."""
IDLE = 0.25
"""Seconds that a fetch waits when there is nothing to read."""
HOLD_BYTES = 1 << 20
"""With this much of a partition waiting for its turn, no more of it is fetched."""

type Ignores = Callable[[bytes | None], bool]
"""Whether the agent has no use for a record with this value. Most such records then bypass Faust."""


class _DaemonThread(WorkerThread):
    """So that a broker which does not answer cannot keep a stopped worker alive."""

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.daemon = True

    def stop(self) -> None:
        self.is_stopped.wait(1)


class FetchingThread(AIOKafkaConsumerThread):
    """Its coroutines run in the thread, through `call_thread`."""

    Worker = _DaemonThread

    def __init__(self, *arguments: Any, options: Mapping[str, Any], ignores: Ignores, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self._options, self._ignores = options, ignores
        self._held: defaultdict[TopicPartition, deque[ConsumerRecord]] = defaultdict(deque)
        self._reading_ahead: asyncio.Task[None] | None = None

    def _create_worker_consumer(self, transport: object) -> AIOKafkaConsumer:
        accept_any_header_name()
        return AIOKafkaConsumer(**self._options)

    async def on_thread_stop(self) -> None:
        if self._reading_ahead:
            self._reading_ahead.cancel()
        with suppress(KafkaError, asyncio.CancelledError):  # aiokafka lets these out if it stops during an outage.
            await super().on_thread_stop()

    async def go_to(self, offset: int | None) -> dict[TopicPartition, int]:
        """Read every assigned partition from `offset`, or with None from the group's own."""
        await self._stop_reading_ahead()
        consumer = self._ensure_consumer()
        starts = {tp: await consumer.committed(tp) or 0 if offset is None else offset for tp in consumer.assignment()}
        self._held.clear()
        for partition, start in starts.items():
            consumer.seek(partition, start)
        return starts

    async def next_records(self) -> tuple[list[ConsumerRecord], dict[TopicPartition, int]]:
        """A batch, and the offset that follows it in each partition.

        The linker takes articles in the order that they come, and Kafka hands over a backlog a megabyte of each
        partition at a time. So a record is held until no partition can still bring an earlier one.
        """
        await self._stop_reading_ahead()
        consumer, held = self._ensure_consumer(), self._held
        partitions, deadline = consumer.assignment(), time.monotonic() + IDLE
        await self._fill(0)
        while (left := deadline - time.monotonic()) > 0 and (
            not any(held.values()) or any([not held[tp] and await self._has_more(tp) for tp in partitions])
        ):
            await self._fill(left)

        ending = [held[tp][-1] for tp in partitions if held[tp] and await self._has_more(tp)]
        batch: list[ConsumerRecord] = []
        for record in heapq.merge(*held.values(), key=lambda record: record.timestamp or 0):
            batch.append(record)
            if len(batch) == BATCH or any(record is last for last in ending):
                break
        for record in batch:
            held[TopicPartition(record.topic, record.partition)].popleft()
        ends = {tp: held[tp][0].offset if held[tp] else await consumer.position(tp) for tp in partitions}
        self._reading_ahead = asyncio.create_task(self._read_ahead())
        return batch, ends

    async def commit_if_possible(self, offsets: Mapping[TopicPartition, int]) -> bool:
        """Faust's own commit crashes the app in an outage. One that fails only means that records come again."""
        with suppress(KafkaError, TimeoutError):
            await asyncio.wait_for(self._ensure_consumer().commit(dict(offsets)), 3)
            return True
        return False

    async def _read_ahead(self) -> None:
        """Let the next batch take all that comes during this one.

        aiokafka stops after one fetch. That brings only the first record to come, and the rest would wait two batches.
        """
        while True:
            await self._fill(IDLE)

    async def _stop_reading_ahead(self) -> None:
        """It loses no record: `getmany` moves the position only as it returns."""
        task, self._reading_ahead = self._reading_ahead, None
        if task:
            task.cancel()
            await asyncio.wait([task])
            if not task.cancelled():
                task.result()

    async def _fill(self, seconds: float) -> None:
        consumer = self._ensure_consumer()
        for partition in consumer.assignment():
            sizes = accumulate(100 + record.serialized_value_size for record in self._held[partition])
            (consumer.pause if any(size > HOLD_BYTES for size in sizes) else consumer.resume)(partition)
        for partition, records in (await consumer.getmany(timeout_ms=seconds * 1000)).items():
            # The last stays, so that a batch of nothing but ignored records does not look like an idle topic.
            self._held[partition] += (it for it in records if it is records[-1] or not self._ignores(it.value))

    async def _has_more(self, partition: TopicPartition) -> bool:
        consumer = self._ensure_consumer()
        end = consumer.last_stable_offset(partition)
        return end is None or bool(await consumer.position(partition) < end)
