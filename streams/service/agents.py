"""The two Faust agents. Each has an app and a consumer group of its own, so that neither holds the other up."""

import asyncio
import time
from abc import abstractmethod
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from kpe_core.analysis import Document
from kpe_core.linking.loading import WindowShrinkError
from kpe_core.linking.preview import Preview
from streams.redis_store import FencedError, StoreFormatError
from streams.service.analysing import Analysing
from streams.service.faust_adapter import Batch, BatchApp
from streams.service.health import Health
from streams.service.linking import Linking, Writer
from streams.service.metrics import Consumer
from streams.service.records import LogFormatError, is_bookkeeping
from streams.service.topics import ARTICLES, LOG
from streams.settings import Cluster

RETRY = 1
"""Seconds between attempts at a batch."""
FATAL = LogFormatError, StoreFormatError, WindowShrinkError
"""The worker exits on these, so that another can take over."""


class Agent(BatchApp):
    """Gives each batch of its topic to `handle` until that succeeds."""

    group: Consumer
    suffix: str

    def __init__(self, cluster: Cluster, health: Health, session_timeout: float, embedded: bool) -> None:
        self.source, self.health = cluster.name(self.suffix), health
        options = _consumer_options(cluster, self.group, session_timeout)
        options["check_crcs"] = not embedded  # That broker leaves them out of its transaction markers.
        # The linker's offset goes in one transaction with its events.
        super().__init__(self.source, options, commits=self.group == "analyse")
        self._thread = ThreadPoolExecutor(1, self.group)
        health.report(self.group, "joining its consumer group")

    @abstractmethod
    async def handle(self, batch: Batch) -> None: ...

    @abstractmethod
    def release(self) -> None:
        """Free what the stage holds. It blocks."""

    async def off_loop[T](self, call: Callable[..., T], *arguments: Any) -> T:
        return await self.loop.run_in_executor(self._thread, call, *arguments)

    async def consume(self, batches: AsyncIterator[Batch]) -> None:
        async for batch in batches:
            try:
                await self.handle(batch)
            except FATAL:
                raise
            except Exception as error:
                self.health.report(self.group, error)
                await asyncio.sleep(RETRY)


class AnalyseAgent(Agent):
    """It takes no batch while `linked`, if given, is short of what it has written to the log."""

    group, suffix = "analyse", ARTICLES

    def __init__(self, stage: Analysing, linked: Callable[[], int] | None, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._stage, self._linked = stage, linked

    async def handle(self, batch: Batch) -> None:
        if not batch.records:
            await self.off_loop(self._stage.analyser.analyse, [])
        elif self._linked and self._linked() < self._stage.written:
            return await asyncio.sleep(0.05)
        else:
            await self.off_loop(self._stage.handle, batch.records)
        self.input.acknowledge(batch)
        return self.health.report(self.group, None)

    def release(self) -> None:
        self._stage.close()


class LinkAgent(Agent):
    """It links on the worker that owns the log's partition, and stands by on the others."""

    group, suffix = "link", LOG

    def __init__(self, stage: Linking, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._stage = stage
        self._writer: Writer | None = None
        self._taken_in = -1

    def ignores(self, value: bytes | None) -> bool:
        return is_bookkeeping(value)

    @property
    def is_linking(self) -> bool:
        return self._writer is not None

    async def preview(self, document: Document) -> Preview | None:
        """On the linker's own thread, between two batches. Gives None if this worker is not linking by then."""
        return await self.off_loop(lambda: self._writer.preview(document) if self._writer else None)

    async def handle(self, batch: Batch) -> None:
        end = batch.ends.get((self.source, 0))
        if end is None:
            await self.off_loop(self.release)
        elif not self._writer or batch.assignment != self._taken_in:
            return await self._take_over(batch)
        else:
            if not batch.records:
                await self._check_claim()
            try:
                await self.off_loop(self._writer.handle, batch.records, end)
            except Exception:
                await self.off_loop(self.release)
                raise
        self.input.acknowledge(batch)
        return self.health.report(self.group, None)

    def release(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.close()

    async def _take_over(self, batch: Batch) -> None:
        """The store says where to read from. A writer that kept the log through a rebalance need not load again."""
        if self._writer:
            await self._check_claim()
        else:
            if self.group not in self.health.failures:
                self.health.report(self.group, "loading the window")
            self._writer = await self.off_loop(Writer, self._stage)
        self._taken_in = batch.assignment
        await self.input.go_to(self._writer.offset)

    async def _check_claim(self) -> None:
        """An outage alone does not cost the writer its state."""
        try:
            await self.off_loop(self._stage.store.check)
        except FencedError:
            await self.off_loop(self.release)
            raise


def _consumer_options(cluster: Cluster, group: Consumer, session_timeout: float) -> dict[str, Any]:
    return {
        "bootstrap_servers": cluster.brokers,
        "group_id": cluster.name(group),
        # The first member by name gets the log. That is the oldest, so a worker that joins does not move the linker.
        "client_id": f"{cluster.prefix}-{time.time_ns()}",
        "enable_auto_commit": False,
        "auto_offset_reset": "earliest",
        # A newsroom's aborted records were never sent. In the log, only the linker's own can be aborted.
        "isolation_level": "read_committed" if group == "analyse" else "read_uncommitted",
        "fetch_max_wait_ms": 100,
        "metadata_max_age_ms": 5000,  # How soon an added partition is noticed.
        "session_timeout_ms": int(session_timeout * 1000),
        "heartbeat_interval_ms": int(min(session_timeout / 4, RETRY / 2) * 1000),
        "rebalance_timeout_ms": 15_000,
        "max_poll_interval_ms": 2**31 - 1,  # Past it, Faust never joins again, and an outage may last any time.
        "security_protocol": cluster.protocol,
        "ssl_context": cluster.ssl_context(),
        "sasl_mechanism": cluster.kafka_sasl or "PLAIN",
        "sasl_plain_username": cluster.kafka_user,
        "sasl_plain_password": cluster.kafka_password,
    }
