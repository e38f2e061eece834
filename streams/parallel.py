"""Work in other processes, and input read ahead in a thread: for the commands and the service alike."""

import atexit
import multiprocessing
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from queue import Empty, Queue, ShutDown
from typing import Any

type Mapper[T, R] = Callable[[list[T]], list[R]]
type Builder[T, R] = Callable[[], Mapper[T, R]]

_CHUNK_ITEMS, _CHUNK_SIZE = 64, 20_000
_CHUNKS_A_WORKER = 3
_STOP_SIGNALS = signal.SIGINT, signal.SIGTERM


class ReadAhead[T]:
    """Reads up to `capacity` items ahead in a thread, so that a pause in them holds nothing else up."""

    def __init__(self, items: Iterable[T], capacity: int = 0) -> None:
        self.ended = False
        """Whether `take` has come to the end."""
        self.error: Exception | None = None
        """What the items raised, which ended them."""
        self._queue: Queue[T] = Queue(capacity)
        self.thread = threading.Thread(target=self._read, args=(items,), daemon=True)
        self.thread.start()

    @property
    def waiting(self) -> int:
        return self._queue.qsize()

    def take(self, most: int, room: float = 1, size: Callable[[T], int] = lambda _: 0, *, wait: bool = True) -> list[T]:
        """The items that have come, up to `most` or until their sizes fill `room`. It waits only for the first."""
        chunk: list[T] = []
        try:
            while len(chunk) < most and room > 0:
                chunk.append(self._queue.get(block=wait and not chunk))
                room -= size(chunk[-1])
        except Empty:
            pass
        except ShutDown:
            self.ended = True
        return chunk

    def _read(self, items: Iterable[T]) -> None:
        try:
            for item in items:
                self._queue.put(item)
        except Exception as error:
            self.error = error
        self._queue.shutdown()


class WorkerProcess[T, R]:
    """A process that maps chunks in turn, with the function that `build` gives it. It ends when its parent does.

    Unlike a `ProcessPoolExecutor`'s, it may be killed at any moment, even in the middle of a reply.
    """

    def __init__(self, build: Builder[T, R], method: str = "spawn") -> None:
        context: Any = multiprocessing.get_context(method)
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(build, theirs, self._pipe), daemon=True)
        # It inherits this mask, so a signal to the whole group is the parent's alone to handle.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        try:
            self._process.start()
            atexit.register(self.close)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        theirs.close()
        self._replies: ReadAhead[list[R] | Exception] | None = None
        self._sender = ThreadPoolExecutor(1)  # The pipe may be full until the process ends the chunk in hand.
        self._unanswered = 0

    @property
    def has_result(self) -> bool:
        """Whether `result` would end at once."""
        return bool(self._replies and (self._replies.waiting or not self._replies.thread.is_alive()))

    @property
    def unfinished(self) -> int:
        """How many of the chunks submitted it has yet to map."""
        return self._unanswered - (self._replies.waiting if self._replies else 0)

    def submit(self, chunk: list[T]) -> None:
        self._replies = self._replies or ReadAhead(iter(self._pipe.recv, None))  # No thread until all have forked.
        self._unanswered += 1
        sending = self._sender.submit(self._pipe.send, chunk)
        sending.add_done_callback(lambda sent: self.kill() if sent.exception() else None)  # Or `result` would hang.

    def result(self) -> list[R]:
        """Wait for the results of the oldest chunk. It raises `ChildProcessError` if the process has died."""
        assert self._replies
        self._unanswered -= 1
        for reply in self._replies.take(1):
            if isinstance(reply, Exception):
                raise reply
            return reply
        self.close()
        raise ChildProcessError(f"a worker process died with status {self._process.exitcode}")

    def kill(self) -> None:
        """For any thread."""
        self._process.kill()

    def close(self) -> None:
        atexit.unregister(self.close)
        self.kill()
        self._process.join()
        self._sender.shutdown()
        if self._replies:
            self._replies.thread.join()
        self._pipe.close()


def _serve(build: Builder[Any, Any], pipe: Connection, parents_end: Connection) -> None:
    parents_end.close()  # Or the pipe would stay open when the parent dies.
    function = build()
    with suppress(EOFError, OSError):
        for chunk in iter(pipe.recv, None):
            try:
                reply: object = function(chunk)
            except Exception as error:
                reply = error
            pipe.send(reply)


def ordered_map[T, R](
    function: Mapper[T, R], build: Builder[T, R], items: Iterable[T], jobs: int, size: Callable[[T], int]
) -> Generator[list[R]]:
    """The results of `function` on chunks of the items, in order, from `jobs` processes, this one among them.

    `size` is an item's, in characters. No result may depend on where the chunks were cut.
    A worker that is not forked calls `build` for a `function` of its own. That, the items and the results must pickle.
    This process maps items itself whenever it would otherwise wait, so nothing waits for a worker to start.
    """
    # At once, before any thread: a fork costs next to nothing, and the model is loaded already.
    workers = [WorkerProcess(lambda: function, "fork") for _ in range(jobs - 1 if _may_fork() else 0)]
    source = ReadAhead(items, _CHUNK_ITEMS * _CHUNKS_A_WORKER)
    source.thread.join(0.01)  # A head start, or the first chunk would be short and leave the workers none.
    return _share_out(function, build, source, size, workers, jobs)


def _share_out[T, R](
    function: Mapper[T, R],
    build: Builder[T, R],
    source: ReadAhead[T],
    size: Callable[[T], int],
    workers: list[WorkerProcess[T, R]],
    jobs: int,
) -> Generator[list[R]]:
    starting: list[WorkerProcess[T, R]] = []
    pending: deque[WorkerProcess[T, R] | list[R]] = deque()  # For each chunk, who has it, or its results.
    take, most_pending = partial(source.take, _CHUNK_ITEMS, _CHUNK_SIZE, size), 2 * _CHUNKS_A_WORKER * jobs

    def keep_workers_busy() -> None:
        for worker in [each for each in starting if each.has_result]:
            worker.result()
            starting.remove(worker)
            workers.append(worker)
        while source.waiting and workers and len(pending) < most_pending:
            worker = min(workers, key=lambda each: each.unfinished)
            if worker.unfinished >= _CHUNKS_A_WORKER:
                return
            worker.submit(take(wait=False))
            pending.append(worker)

    try:
        while pending or not source.ended:
            head_is_done = pending and (isinstance(pending[0], list) or pending[0].has_result)
            if not head_is_done and len(pending) < most_pending and (chunk := take(wait=not pending)):
                while source.waiting and len(workers) + len(starting) < jobs - 1:  # None starts for a trickle.
                    starting.append(WorkerProcess(build))
                    starting[-1].submit([])
                pending.append(own := list[R]())
                keep_workers_busy()
                own += function(chunk)
            elif pending:
                head = pending.popleft()
                results = head if isinstance(head, list) else head.result()
                keep_workers_busy()
                yield results
    except ChildProcessError as error:
        raise OSError(f"{error}, perhaps for lack of memory; try --jobs 1") from None
    finally:
        for worker in workers + starting:
            worker.close()
    if source.error:
        raise source.error


def _may_fork() -> bool:
    """Only where Linux says that this is the one thread, since a child would inherit the locks of any other."""
    return len(list(Path("/proc/self/task").glob("*"))) == 1
