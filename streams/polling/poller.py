"""Each feed's own loop: fetch, send what is new, remember it, and wait."""

import asyncio
import random
import signal
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import aiohttp
import structlog
from msgspec.structs import replace

from kpe_core.reading.mapping import FieldMap
from kpe_core.reading.messages import Record, Refusal, read_document
from streams.polling.feeds import Feed, digest
from streams.polling.fetching import FeedError, Fetched, Limits, fetch, open_session
from streams.polling.memory import FeedState, Memory
from streams.polling.selection import choose
from streams.service.kafka import KafkaUnavailableError

LONGEST_BACK_OFF = 900
WHOLE_READ_SECONDS = 86_400
"""Between requests with no condition, since some servers call a feed unchanged when an old item was edited."""

type Send = Callable[[list[Record]], Iterable[tuple[Record, bool]]]
"""Gives each record once it is delivered, with whether it fitted."""

log = structlog.get_logger()


class Poller:
    def __init__(self, send: Send, memory: Memory, field_map: FieldMap, limits: Limits) -> None:
        self.sent = self.refused = self.failed = 0
        self._send, self._memory, self._field_map, self._limits = send, memory, field_map, limits
        self._map_digest = digest(field_map.expressions)
        self._reported: dict[Feed, set[tuple[str, str]]] = {}
        self._lock = threading.Lock()  # Around the memory, as two feeds may carry one item.
        self._states: dict[Feed, FeedState] = {}

    async def run(self, feeds: Sequence[Feed], interval: float | None) -> None:
        """Poll until SIGTERM or Ctrl-C, or with no interval once. What is being sent then is still remembered."""
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(len(feeds) + 4))  # A slow name server holds a thread.
        if interval is not None and (task := asyncio.current_task()):
            for number in signal.SIGINT, signal.SIGTERM:
                loop.add_signal_handler(number, task.cancel)
        with suppress(*() if interval is None else (asyncio.CancelledError,)):
            await self._load(interval)
            self._states = {feed: self._memory.feed(feed.key) for feed in feeds}
            async with open_session() as session:
                await asyncio.gather(*(self._follow(session, feed, interval) for feed in feeds))

    async def _load(self, interval: float | None) -> None:
        while True:
            try:
                return await asyncio.to_thread(self._memory.load)
            except KafkaUnavailableError as error:
                if interval is None:
                    raise
                log.warning("waiting for Kafka", cause=str(error))
                await asyncio.sleep(min(interval, 10))

    async def _follow(self, session: aiohttp.ClientSession, feed: Feed, interval: float | None) -> None:
        failures = 0
        while True:
            try:
                await self._look(session, feed)
                if failures:
                    log.info("the feed works again", feed=feed.name)
                failures, pause = 0, interval or 0
            except FeedError as error:
                self.failed, failures = self.failed + 1, failures + 1
                pause = max(back_off(interval or 0, failures), error.retry_after)
                log.warning("cannot read the feed", feed=feed.name, cause=str(error), wait_seconds=round(pause))
            except KafkaUnavailableError as error:
                if interval is None:
                    raise
                log.warning("waiting for Kafka", feed=feed.name, cause=str(error))
                pause = interval
            if interval is None:
                return
            await asyncio.sleep(pause)

    async def _look(self, session: aiohttp.ClientSession, feed: Feed) -> None:
        state, now = self._states[feed], time.time()
        if now < state.not_before:
            raise FeedError("it has asked to be left alone for now", state.not_before - now)
        is_current = state.field_map == self._map_digest and now - state.read_at < WHOLE_READ_SECONDS
        try:
            fetched = await fetch(session, feed, state.conditions if is_current else {}, self._limits)
        except FeedError as error:
            if error.retry_after:  # Kept, so that the next run from cron waits too.
                await asyncio.to_thread(self._deliver, feed, [], replace(state, not_before=now + error.retry_after))
            raise
        if fetched:
            await asyncio.to_thread(self._read, feed, fetched)
        else:
            await asyncio.to_thread(self._deliver, feed, [], state)  # which saves what an outage left unsaved

    def _read(self, feed: Feed, fetched: Fetched) -> None:
        try:
            items = read_document(fetched.content, fetched.base_url, fetched.encoding, self._field_map)
        except Exception as error:  # One feed must not stop the others.
            raise FeedError(f"reading it raised {type(error).__name__}, which is a bug in kpe") from None
        records = [item for item in items if isinstance(item, Record)]
        refusals = [item for item in items if isinstance(item, Refusal)]
        if not fetched.content.strip():
            raise FeedError("its answer is empty")
        if not records and (unknown := [each for each in refusals if each.reason == "unknown_format"]):
            raise FeedError(unknown[0].message)
        refusals += self._deliver(feed, records, FeedState(fetched.conditions, time.time(), self._map_digest))
        self._report(feed, refusals)

    def _deliver(self, feed: Feed, records: list[Record], state: FeedState) -> list[Refusal]:
        """Send before remembering, so that a crash between the two repeats an item and never loses one."""
        refusals, sent, memory = [], 0, self._memory
        with self._lock:
            due = {}
            for choice in list(choose(records, feed.key, memory)):
                if choice.record:
                    due[choice.record.article.id] = choice
                else:
                    memory.keep(choice.key, choice.state)
            for record, fitted in self._send([each.record for each in due.values() if each.record]) if due else ():
                if fitted:
                    memory.keep(due[record.article.id].key, due[record.article.id].state)
                    sent += 1
                else:
                    refusals.append(Refusal(record.line, "too_large", "the item is over the topic's max.message.bytes"))
            self.sent += sent
            self._states[feed] = state
            memory.keep(feed.key, state)
            memory.save()
        if sent:
            log.info("new or changed", feed=feed.name, articles=sent)
        return refusals

    def _report(self, feed: Feed, refusals: list[Refusal]) -> None:
        """Log each refusal once, though its item moves down the feed."""
        reported, self._reported[feed] = self._reported.get(feed, set()), set()
        for refusal in refusals:
            self._reported[feed].add(identity := (refusal.reason, refusal.article_id or ""))
            if identity not in reported:
                self.refused += 1
                log.warning("item refused", feed=feed.name, reason=refusal.reason, cause=str(refusal))


def back_off(interval: float, failures: int) -> float:
    """Twice as long after each failure, with a little chance, so that feeds that failed together drift apart."""
    return max(interval, min(interval * 2.0 ** min(failures, 30), LONGEST_BACK_OFF) * random.uniform(0.8, 1))
