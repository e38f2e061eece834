"""Keeps a worker's search index up to date, in a thread that leaves most of the time to the stream."""

import threading
import time
from collections.abc import Callable
from contextlib import closing

import structlog

from kpe_core.desk.search import Search
from streams.service.health import EXPECTED
from streams.service.kafka import Group
from streams.service.linking import GROUP
from streams.service.topics import EVENTS
from streams.settings import Cluster

REST = 2
"""After each step, the thread rests for this many times the processor time that it took."""
ROUND = 0.25
"""Seconds between looks at the events. Larger batches cost less, and a search takes in the last few itself."""
ERASE_REST, LEAST_ERASE_WAIT = 100, 60
"""Rewriting the index waits for so many times what the last rewrite cost, and for these seconds at least."""
_LONGEST_TURN, _FULL_BATCH = 1, 500

log = structlog.get_logger()


class Indexing:
    """Every change to an article has a keyphrases event, and the event's key says which article to look at."""

    def __init__(
        self, cluster: Cluster, search: Search, is_current: Callable[[], bool], is_busy: Callable[[], bool]
    ) -> None:
        """`is_current` is asked of the store, and `is_busy` says that the stream needs all the time."""
        self._cluster, self._search, self._is_current, self._is_busy = cluster, search, is_current, is_busy
        self._stopped = threading.Event()
        self._erase_after = self._erase_cost = 0.0

    def __enter__(self) -> None:
        threading.Thread(target=self._run, name="index", daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self._stopped.set()

    def _run(self) -> None:
        while not self._stopped.wait(ROUND):
            try:
                if self._is_current():
                    self._follow()
            except EXPECTED:
                continue  # Health reports it.
            except Exception as error:
                log.error("cannot update the search index", cause=repr(error))
                self._stopped.wait(LEAST_ERASE_WAIT)

    def _follow(self) -> None:
        """Until the store falls behind. No event tells of all that a rebuild puts back, so it is then scanned again."""
        with closing(Group(self._cluster, GROUP)) as group:
            starts = group.partitions(self._cluster.name(EVENTS["keyphrases"]))
            for start, end in zip(starts, group.ends(starts), strict=True):
                start.offset = end
            scan = self._search.scan()  # After the ends are known, so that no change falls between.
            for batch in group.read(starts, follow=True):
                if self._stopped.is_set() or not self._is_current():
                    return
                self._search.changed(record.key.decode(errors="replace") for record in batch if record.key)
                if len(batch) < _FULL_BATCH:
                    self._take_turn(lambda: next(scan, False) or self._search.work() or self._erase())

    def _take_turn(self, step: Callable[[], bool]) -> None:
        """Work for a second at most. A step gives False if there was nothing to do."""
        deadline = time.monotonic() + _LONGEST_TURN
        while time.monotonic() < deadline and not self._stopped.is_set():
            started = time.thread_time()
            if self._is_busy() or not step():
                self._stopped.wait(ROUND)
                return
            self._stopped.wait(REST * (time.thread_time() - started))

    def _erase(self) -> bool:
        if not self._search.needs_erasing or time.monotonic() < self._erase_after:
            return False
        started = time.thread_time()
        finished = self._search.erase()
        self._erase_cost += time.thread_time() - started
        if finished:
            self._erase_after = time.monotonic() + max(ERASE_REST * self._erase_cost, LEAST_ERASE_WAIT)
            self._erase_cost = 0
        return True
