"""One `kpe serve` with default settings, on a real Kafka and Redis that share its cores."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import pairwise
from typing import NamedTuple, get_args

import numpy as np
import psutil

from benchmarks.tools import peak_megabytes
from streams.service.kafka import Group, Message, Sender
from streams.service.metrics import Stage
from streams.service.topics import ARTICLES, EVENTS
from streams.settings import Cluster
from tests.servers import wait_until
from tests.service.harness import Service

PACE = 50
"""Articles a second, when latency is measured."""


def percentiles(seconds):
    p50, p99, most = 1000 * np.percentile(seconds, [50, 99, 100])
    return {"count": len(seconds), "p50": p50, "p99": p99, "max": most}


class Latencies(NamedTuple):
    seconds: list[float]
    rebuilds: int


def pooled(runs):
    seconds = [each for run in runs for each in run.seconds]
    return percentiles(seconds) | {"rebuilds": sum(run.rebuilds for run in runs)}


@contextmanager
def running(kafka, redis, prefix, **settings):
    with Service(kafka.address, redis.url, prefix, Cluster.partitions, session_timeout=None, **settings) as service:
        worker = TimedWorker(service, kafka, redis)
        yield worker
        service.workers.pop().kill()  # Only a failure has its log printed.


class TimedWorker:
    def __init__(self, service, kafka, redis):
        self._service, self._servers = service, {"Kafka": kafka, "Redis": redis}
        self._start()
        self._sender = Sender(service.cluster)

    def restart(self):
        """Seconds from a new process's start until it is ready and linking."""
        self._service.workers.pop().stop()
        started = time.perf_counter()
        self._start()
        return time.perf_counter() - started

    def drain(self, articles):
        """Publish them all at once, and wait until Kafka has confirmed the events of the last."""
        messages, before = list(map(self._message, articles)), self.process.metric("kpe_articles_total")
        cpu, stages, started = self._cpu_seconds(), self._stage_seconds(), time.perf_counter()
        self._sender.send(messages)
        while (done := self.process.metric("kpe_articles_total") - before) < len(messages):
            assert self.process.process.poll() is None, "the worker has ended"
            expected = (time.perf_counter() - started) * (len(messages) - done) / max(done, 1)
            time.sleep(np.clip(expected / 2, 0.02, 0.5))  # Asking takes CPU from what is being timed.
        rate = len(messages) / (time.perf_counter() - started)
        assert not self.process.metric("kpe_dead_letters_total"), "articles were refused"

        def each(before, after):
            return {name: 1000 * (after[name] - before[name]) / len(messages) for name in before}

        return {
            "articles": len(messages),
            "rate": rate,
            "cpu_ms": each(cpu, self._cpu_seconds()),
            "stage_ms": each(stages, self._stage_seconds()),
            "megabytes": sum(peak_megabytes(process.pid) for process in self._processes()),
            "megabytes_now": sum(process.memory_info().rss for process in self._processes()) / 2**20,
        }

    def latency(self, articles):
        """From when each article is due to be sent until a consumer of committed records has its keyphrases."""
        cluster, due, seconds, indexed = self._service.cluster, {}, [], []

        def send():
            started = time.perf_counter() + 1  # The consumer connects meanwhile.
            for number, article in enumerate(articles):
                due[article["id"].encode()] = at = started + number / PACE
                time.sleep(max(0, at - time.perf_counter()))
                self._sender.send([self._message(article)])

        with closing(Group(cluster, "benchmark")) as group, ThreadPoolExecutor() as threads:
            [start] = group.partitions(cluster.name(EVENTS["keyphrases"]))
            start.offset = group.end(start.topic, 0)
            indexed.append(self.process.metric("kpe_index_articles"))
            sending, deadline = threads.submit(send), time.monotonic() + len(articles) / PACE + 120
            for batch in group.read([start], follow=True):
                now = time.perf_counter()
                seconds += [now - due.pop(record.key) for record in batch if record.key in due]
                if len(seconds) == len(articles):
                    break
                assert time.monotonic() < deadline, sending.result() or "events are missing"
                if len(seconds) > 500 * len(indexed):  # The index is never rebuilt as often as this.
                    indexed.append(self.process.metric("kpe_index_articles"))
        indexed.append(self.process.metric("kpe_index_articles"))
        return Latencies(seconds, rebuilds=sum(old != new for old, new in pairwise(indexed)))

    def _start(self):
        self.process = self._service.start(wait=False).wait_ready(600)
        wait_until(lambda: self.process.metric("kpe_linker_active"), 600, "the linker")

    def _message(self, article):
        return Message(self._service.cluster.name(ARTICLES), None, json.dumps(article, ensure_ascii=False).encode())

    def _processes(self):
        main = psutil.Process(self.process.process.pid)
        return [main, *main.children()]

    def _cpu_seconds(self):
        main, *children = self._processes()
        servers = {name: [psutil.Process(server.process.pid)] for name, server in self._servers.items()}
        groups = {"analyser": children, "main process": [main], **servers}
        return {name: sum(sum(process.cpu_times()[:2]) for process in group) for name, group in groups.items()}

    def _stage_seconds(self):
        return {
            stage: self.process.metric("kpe_stage_duration_seconds_sum", stage=stage)
            for stage in get_args(Stage.__value__)
        }
