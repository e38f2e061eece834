"""An ordered map over worker processes, for input of any length that comes at any pace."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from queue import Empty, Queue
from typing import Any

type Mapper[T, R] = Callable[[list[T]], list[R]]
type Builder[T, R] = Callable[[], Mapper[T, R]]

_CHUNK_ITEMS, _CHUNK_SIZE = 64, 20_000
_CHUNKS_A_WORKER = 3

_worker_function: Mapper[Any, Any]


def ordered_map[T, R](
    function: Mapper[T, R],
    build: Builder[T, R],
    items: Iterable[T],
    jobs: int,
    size: Callable[[T], int],
) -> Generator[list[R]]:
    """The results of `function` on chunks of the items, in order, from `jobs` processes, this one among them.

    `size` is an item's, in characters. No result may depend on where the chunks were cut.
    A worker that is not forked calls `build` for a `function` of its own. That, the items and the results must pickle.
    This process maps items itself whenever it would otherwise wait, so nothing waits for a worker to start.
    """
    workers: _Workers[T, R] = _Workers(jobs - 1)
    if _may_fork():  # at once, before the feed's thread: it costs next to nothing, and the model is loaded already
        workers.start("fork", lambda: function)
    return _results(function, build, _Feed(items, size), workers, most_pending=2 * _CHUNKS_A_WORKER * jobs)


def _results[T, R](
    function: Mapper[T, R], build: Builder[T, R], feed: _Feed[T], workers: _Workers[T, R], most_pending: int
) -> Generator[list[R]]:
    pending: deque[Future[list[R]]] = deque()
    own: Future[list[R]]

    def share_out() -> None:
        while feed.has_backlog and workers.have_room():
            pending.append(workers.submit(feed.take(wait=False)))

    try:
        while pending or not feed.ended:
            share_out()
            head_is_late = pending and not pending[0].done() and len(pending) < most_pending
            if (head_is_late or not pending) and (chunk := feed.take(wait=not pending)):
                if feed.has_backlog:
                    workers.start("spawn", build)
                pending.append(own := Future())
                share_out()
                own.set_result(function(chunk))
            elif pending:
                yield pending.popleft().result()
    except BrokenProcessPool:
        raise OSError("a worker process died, perhaps for lack of memory; try --jobs 1") from None
    finally:
        workers.close()
    if feed.error:
        raise feed.error


def _may_fork() -> bool:
    """Only where Linux says that this is the one thread, since a child would inherit the locks of any other."""
    return len(list(Path("/proc/self/task").glob("*"))) == 1


class _Feed[T]:
    """Reads a little ahead in a thread, so that a pause in the input holds no result back."""

    def __init__(self, items: Iterable[T], size: Callable[[T], int]) -> None:
        self._size = size
        self.ended = self._filled_a_chunk = False
        self.error: Exception | None = None
        self._queue: Queue[tuple[T] | None] = Queue(_CHUNK_ITEMS * _CHUNKS_A_WORKER)
        reader = threading.Thread(target=self._read, args=(items,), daemon=True)
        reader.start()
        reader.join(0.01)  # a head start, or the first chunk would be short and leave the workers none

    def _read(self, items: Iterable[T]) -> None:
        try:
            for item in items:
                self._queue.put((item,))
        except Exception as error:
            self.error = error
        self._queue.put(None)

    @property
    def has_backlog(self) -> bool:
        """Whether input is waiting, and has come faster than a trickle."""
        return self._filled_a_chunk and not self._queue.empty()

    def take(self, wait: bool) -> list[T]:
        """The items that have come, up to a chunk."""
        chunk: list[T] = []
        room = _CHUNK_SIZE
        with suppress(Empty):
            while len(chunk) < _CHUNK_ITEMS and room > 0 and not self.ended:
                if boxed := self._queue.get(block=wait and not chunk):
                    chunk += boxed
                    room -= self._size(*boxed)
                else:
                    self.ended = True
            self._filled_a_chunk |= not self.ended
        return chunk


class _Workers[T, R]:
    """A pool that has room only once it has been started, and a worker is up."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._pool: ProcessPoolExecutor | None = None
        self._processes: set[BaseProcess] = set()
        self._running: list[Future[list[R]]] = []
        self._up = False

    def have_room(self) -> bool:
        self._up = self._up or any(future.done() for future in self._running)
        self._running = [future for future in self._running if not (self._up and future.done())]
        return self._up and len(self._running) < _CHUNKS_A_WORKER * self._count

    def start(self, method: str, build: Builder[T, R]) -> None:
        if self._pool or not self._count:
            return
        self._pool = ProcessPoolExecutor(self._count, multiprocessing.get_context(method), _set_up, (build,))
        others = multiprocessing.active_children()
        # Workers inherit this mask, so Ctrl-C is this process's alone to handle.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            for _ in range(self._count):
                self.submit([])
        finally:
            self._processes = set(multiprocessing.active_children()).difference(others)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def submit(self, chunk: list[T]) -> Future[list[R]]:
        assert self._pool
        self._running.append(self._pool.submit(_map_chunk, chunk))
        return self._running[-1]

    def close(self) -> None:
        """Spare the wait for workers to start, or to tidy up. But one that is ended in mid-reply hangs the pool."""
        if not self._up or all(future.done() for future in self._running):
            for process in self._processes:
                process.terminate()
        if self._pool:
            self._pool.shutdown()


def _set_up(build: Builder[Any, Any]) -> None:
    global _worker_function
    threading.Thread(target=_die_with_parent, daemon=True).start()
    _worker_function = build()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _map_chunk(chunk: list[Any]) -> list[Any]:
    return _worker_function(chunk)
