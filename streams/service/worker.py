"""A worker: the two agents, the watch on Kafka and the store, and the HTTP port."""

import asyncio
import ctypes
import logging
import platform
import signal
import sys
from collections.abc import Callable, Coroutine
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import structlog
from aiohttp import web
from confluent_kafka import TopicPartition

from kpe_core.analysis import Analyser, Document
from kpe_core.desk.search import Search
from kpe_core.linking.inputs import Order, Undo
from kpe_core.linking.linker import Linker
from kpe_core.linking.loading import check_window
from kpe_core.linking.preview import Preview
from kpe_core.linking.reader import Reader
from kpe_core.linking.settings import LinkSettings
from kpe_core.model.folder import Model
from kpe_core.reading.mapping import FieldMap
from kpe_core.text.house_words import HouseWords
from streams.redis_store import StoreUnavailableError
from streams.service.agents import FATAL, RETRY, Agent, AnalyseAgent, LinkAgent
from streams.service.analyser_process import AnalyserProcess
from streams.service.analysing import Analysing
from streams.service.freshness import Freshness
from streams.service.health import Health
from streams.service.housekeeping import Housekeeping
from streams.service.http import serving
from streams.service.indexing import Indexing
from streams.service.kafka import Group, KafkaUnavailableError, Sender
from streams.service.linking import FencedStore, Linking
from streams.service.metrics import Metrics
from streams.service.previews import PreviewRelay
from streams.service.progress import PROGRESS, Progress
from streams.service.records import log_message
from streams.service.topics import LOG, Topics
from streams.service.watermark import Watermark
from streams.settings import Cluster
from streams.web.access import Access
from streams.web.app import build_app
from streams.web.backend import Backend

WATCH = 0.5
"""Seconds between looks at Kafka and the store."""
HOUSEKEEPING = 300
"""Seconds between rounds of housekeeping on the topics."""
DRAIN = 8
"""Seconds for the batches in hand when the worker stops. Any that takes longer is done again by the next owner."""
BUSY = 300
"""Records waiting, from which the search index stands aside."""
_M_MMAP_THRESHOLD = -3  # From malloc.h: a block of this size or more gets pages of its own.

log = structlog.get_logger()


@dataclass(frozen=True)
class WorkerSettings:
    cluster: Cluster
    http: str
    access: Access
    model_path: Path | None
    words: HouseWords
    linking: LinkSettings
    field_map: FieldMap
    session_timeout: float = 10


class Worker:
    def __init__(self, settings: WorkerSettings, store: FencedStore, relay: PreviewRelay | None = None) -> None:
        self._settings, self._store, self._relay = settings, store, relay
        self._model = Model.load(settings.model_path)
        self._metrics = Metrics(self._model.version)
        self.health = Health(self._metrics)
        self._topics = Topics(settings.cluster)
        self._freshness = Freshness(store)
        self._has_run = False
        self._reader = Reader(store)
        self._search, self._serves_page = Search(self._reader), False
        self._link: LinkAgent | None = None
        self._lag = 0

    def run(self, beside: Callable[[str], Coroutine[Any, Any, None]] | None = None) -> None:
        """Work until SIGTERM or SIGINT. `beside` is started with the page's URL."""
        sys.setswitchinterval(0.001)  # The linker's thread would keep the event loop waiting 5 ms at each step.
        if platform.libc_ver()[0] == "glibc":  # Or old index segments and tables leave holes that it never gives back.
            ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 1 << 20)
        if not logging.getLogger("kpe").isEnabledFor(logging.DEBUG):
            # Health says in one line what these say in many. Faust logs for its subclasses under their modules.
            for library in "aiokafka", "faust", "mode", "asyncio", "streams.service":
                logging.getLogger(library).setLevel(logging.CRITICAL)
        asyncio.run(self._run(beside))

    async def _run(self, beside: Callable[[str], Coroutine[Any, Any, None]] | None) -> None:
        settings, stop = self._settings, asyncio.Event()
        for name in signal.SIGTERM, signal.SIGINT:
            asyncio.get_running_loop().add_signal_handler(name, stop.set)
        for part in "kafka", "store":
            self.health.report(part, "starting")
        async with serving(settings.http, self._build_app, self._metrics, self.health) as url:
            log.info("serving", url=url, prefix=settings.cluster.prefix, model=self._model.version)
            jobs = self._watch_health(), self._watch_store(), self._work(), *([beside(url)] if beside else [])
            tasks = list(map(asyncio.create_task, jobs))
            stopped = asyncio.create_task(stop.wait())
            await asyncio.wait([stopped, *tasks], return_when=asyncio.FIRST_COMPLETED)
            self.health.report("worker", "stopping")
            for task in tasks:
                task.cancel()
            for result in await asyncio.gather(*tasks, return_exceptions=True):
                if isinstance(result, Exception):
                    raise result
        log.info("stopped")

    def _build_app(self, public: bool) -> web.Application:
        access, words = replace(self._settings.access, public=public), self._settings.words
        self._serves_page = not access.is_off
        reading = self._reader, self._freshness.is_current, self._search
        return build_app(Backend(*reading, self._send_order, self._preview, self._model, words), access)

    @cached_property
    def _order_sender(self) -> Sender:
        return Sender(self._settings.cluster)

    def _send_order(self, item: Order | Undo) -> None:
        try:
            self._order_sender.send([log_message(self._settings.cluster, item)])
        except KafkaUnavailableError:
            del self._order_sender  # It may have failed for good.
            raise

    async def _preview(self, document: Document) -> Preview | None:
        if self._link and self._link.is_linking:
            return await self._link.preview(document)
        return await asyncio.to_thread(self._relay.ask, document) if self._relay else None

    async def _watch_health(self) -> None:
        while True:
            self.health.check_for_stalls()
            await asyncio.sleep(WATCH)

    async def _watch_store(self) -> None:
        while True:
            try:
                await asyncio.to_thread(self._store.ping)
                if not self._has_run:  # A standby with a wrong setting must not wait until it takes over.
                    await asyncio.to_thread(check_window, self._store, self._settings.linking)
                self.health.report("store", None)
            except Exception as error:
                self._wait_out("store", error)
            await asyncio.sleep(WATCH)

    async def _work(self) -> None:
        while True:
            try:
                await self._run_agents(await asyncio.to_thread(self._prepare))
            except Exception as error:
                self._wait_out("kafka", error)
            await asyncio.sleep(RETRY)

    def _wait_out(self, part: str, error: Exception) -> None:
        """A wrong setting ends a worker that is starting. One that has worked waits for it to be put back."""
        if isinstance(error, FATAL) or (isinstance(error, ValueError) and not self._has_run):
            raise error
        self.health.report(part, error)

    def _prepare(self) -> dict[str, str]:
        cluster = self._settings.cluster
        ids, start = self._topics.ensure(), TopicPartition(cluster.name(LOG), 0, 0)
        self._store.bind(self._topics.cluster_id)
        with suppress(StoreUnavailableError):  # The watch on the store reports that.
            self._store.ping()
        for agent in AnalyseAgent, LinkAgent:
            # A dead linker's transaction may be open, and it is this worker's writer that will end it.
            with closing(Group(cluster, agent.group, settled=False)) as group:
                [mark] = group.committed([start])  # Faust would wait in silence if it may not use the group.
                # Say that nothing is published yet, or the linker would take the group for lost.
                if agent is LinkAgent and mark.offset < 0 and not group.end(start.topic, 0):
                    with suppress(KafkaUnavailableError):  # Another worker is in the group already.
                        group.commit([start])
        return ids

    async def _run_agents(self, topic_ids: dict[str, str]) -> None:
        """Until Faust crashes or a topic is replaced. Both are met by starting again from what is committed."""
        settings, cluster, embedded = self._settings, self._settings.cluster, self._topics.embedded
        analyser = AnalyserProcess(cluster, settings.model_path, settings.words, settings.field_map)
        watermark = Watermark(cluster)
        load = partial(Linker, self._model, self._store, settings.linking, settings.words)
        upgrader = Analyser(self._model, settings.words)
        linking = Linking(cluster, topic_ids, self._store, upgrader, load, self._metrics, watermark.read_until)
        common = cluster, self.health, settings.session_timeout, embedded
        # The embedded broker drops a partition's oldest records past 5 MB, read or not.
        analyse = AnalyseAgent(Analysing(cluster, analyser, self._metrics), self._linked if embedded else None, *common)
        self._link = link = LinkAgent(linking, *common)
        jobs = [analyse.run(), link.run(), self._watch_kafka([analyse, link], topic_ids, watermark)]
        jobs += [self._relay.answer(lambda: link.is_linking, link.preview)] if self._relay else []
        indexing = Indexing(cluster, self._search, self._freshness.is_current, self._is_busy)
        tasks = list(map(asyncio.create_task, jobs if embedded else [*jobs, self._keep_house(link)]))
        try:
            await analyse.off_loop(analyser.start)
            with indexing if self._serves_page else nullcontext():
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            await asyncio.gather(_stop(analyse), _stop(link))
            for task in tasks:
                task.cancel()

    def _is_busy(self) -> bool:
        return self._lag >= BUSY or bool(self.health.reasons)

    def _linked(self) -> int:
        return (self._store.get(PROGRESS, [LOG])[0] or Progress()).offset

    async def _watch_kafka(self, agents: list[Agent], topic_ids: dict[str, str], watermark: Watermark) -> None:
        """Lag is measured from here, so that it rises while an agent is stuck."""
        cluster = self._settings.cluster
        # Not closed here, as a thread may still be asking them.
        groups = {agent.group: Group(cluster, agent.group, settled=False) for agent in agents}

        def look() -> None:
            self._freshness.update(groups["link"], topic_ids[LOG])
            watermark.update()
            lags = {agent.group: _lag(agent, groups[agent.group]) for agent in agents}
            self._lag = sum(lags.values())
            for group, lag in lags.items():
                self._metrics.lagging(group, lag)

        while True:
            try:
                if await asyncio.to_thread(self._topics.ensure) != topic_ids:
                    log.warning("a topic has been made anew: starting the agents again")
                    return
                await asyncio.to_thread(look)
                self.health.report("kafka", None)
                self._has_run |= not self.health.reasons
            except KafkaUnavailableError as error:
                self.health.report("kafka", error)
            await asyncio.sleep(WATCH)

    async def _keep_house(self, link: LinkAgent) -> None:
        """On the linker's worker, so that only one does it."""
        housekeeping = Housekeeping(self._settings.cluster)
        while True:
            if link.is_linking:
                await asyncio.to_thread(housekeeping.run)
                await asyncio.sleep(HOUSEKEEPING)
            await asyncio.sleep(WATCH)


def _lag(agent: Agent, group: Group) -> int:
    """How many records wait in the agent's partitions."""
    assigned, unfinished = agent.input.assigned, agent.input.unfinished
    partitions = [each for each in group.partitions(agent.source) if (each.topic, each.partition) in assigned]
    if not partitions:
        return 0
    marks = group.committed(partitions)
    starts = {(mark.topic, mark.partition): max(0, mark.offset) for mark in marks} | unfinished
    ends = zip(marks, group.ends(marks), strict=True)
    return sum(max(0, end - starts[mark.topic, mark.partition]) for mark, end in ends)


async def _stop(agent: Agent) -> None:
    await agent.drain_and_stop(DRAIN)
    await agent.off_loop(agent.release)
