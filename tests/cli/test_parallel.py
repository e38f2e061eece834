import itertools
import multiprocessing
import os
import signal
import threading
import time
from contextlib import closing
from functools import partial

import pytest

from streams import parallel


@pytest.fixture(autouse=True)
def spawning(monkeypatch):
    """Forked workers need a process of their own: see test_process.py."""
    monkeypatch.setattr(parallel, "_may_fork", lambda: False)


def ordered_map(*arguments, jobs, size=lambda _: 500):
    with closing(parallel.ordered_map(*arguments, jobs, size)) as chunks:
        for chunk in chunks:
            yield from chunk


def slow_square(numbers):
    time.sleep(0.001 * len(numbers))
    return [(number * number, os.getpid()) for number in numbers]


def build():
    return slow_square


def build_fatal(parent):
    return slow_square if os.getpid() == parent else lambda _: os._exit(1)


def test_results_keep_their_order_across_processes_and_input_is_read_only_a_little_ahead():
    numbers = itertools.count()
    results = ordered_map(slow_square, build, numbers, jobs=2)
    from_worker = 0
    for number, (square, pid) in enumerate(results):
        assert square == number * number
        from_worker += pid != os.getpid()
        if from_worker == 200:
            break
    results.close()
    assert next(numbers) < number + 1500
    assert not multiprocessing.active_children()


def test_large_items_go_one_at_a_time():
    mapped = []
    results = ordered_map(lambda chunk: mapped.extend(chunk) or chunk, build, range(50), jobs=1, size=lambda _: 100_000)
    assert next(results) == 0
    assert mapped == [0]
    assert list(results) == list(range(1, 50))


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("size", [0, 1, 15, 300])
def test_every_item_comes_out_once(jobs, size):
    assert [square for square, _ in ordered_map(slow_square, build, range(size), jobs=jobs)] == [
        n * n for n in range(size)
    ]
    assert not multiprocessing.active_children()


def test_a_result_comes_before_the_next_item_does_and_no_worker_starts_for_a_trickle():
    answered = threading.Semaphore(0)

    def trickle():
        for number in range(200):
            yield number
            answered.acquire()

    for _ in ordered_map(slow_square, build, trickle(), jobs=2):
        assert not multiprocessing.active_children()
        answered.release()


def test_an_error_in_the_input_comes_after_the_items_before_it():
    def failing():
        yield 3
        raise OSError("disk gone")

    results = ordered_map(slow_square, build, failing(), jobs=2)
    assert next(results)[0] == 9
    with pytest.raises(OSError, match="disk gone"):
        next(results)


def test_a_worker_leaves_ctrl_c_and_sigterm_to_its_parent():
    with closing(parallel.WorkerProcess(build)) as worker:
        [child] = multiprocessing.active_children()
        for name in signal.SIGINT, signal.SIGTERM:
            os.kill(child.pid, name)
            worker.submit([3])
            assert worker.result() == [(9, child.pid)]


def test_a_dead_worker_is_an_error_and_not_a_hang():
    with pytest.raises(OSError, match="worker process died"):
        for _ in ordered_map(slow_square, partial(build_fatal, os.getpid()), itertools.count(), jobs=2):
            pass
