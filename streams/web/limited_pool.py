"""Runs the API's blocking work, off the event loop and out of the threads that the stream uses."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from streams.web.errors import ApiError


class LimitedPool:
    """A few threads and a short queue, past which a request is turned away at once.

    Python's threads share one core. So after each job, a thread rests for `rest` times the processor time it took.
    """

    def __init__(self, name: str, threads: int, capacity: int, rest: float) -> None:
        self._threads = ThreadPoolExecutor(threads, name)
        self._capacity, self._rest = capacity, rest
        self._resting_until = 0.0

    async def run[T](self, job: Callable[[], T]) -> T:
        if not self._capacity:
            raise ApiError(429, "busy", "too many requests are waiting; try again in a moment")
        self._capacity -= 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, self._work, job)
        finally:
            self._capacity += 1

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _work[T](self, job: Callable[[], T]) -> T:
        time.sleep(max(self._resting_until - time.monotonic(), 0))
        started = time.thread_time()
        try:
            return job()
        finally:
            self._resting_until = time.monotonic() + (time.thread_time() - started) * self._rest
