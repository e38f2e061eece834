"""The service at a steady pace, and as its window fills and rolls."""

import time
from itertools import islice
from statistics import fmean

import click

from benchmarks.desk import TOKEN, editors_work
from benchmarks.linking import recall
from benchmarks.synthetic import Feed
from benchmarks.worker import pooled, running
from streams.redis_store import RedisStore
from tests.servers import Kafka, Redis
from tests.servers.kafka import STOCK_JAVA

STEPS = 10
"""In which the window is filled. Half as many more then go to the archive."""


def latency(bench):
    """Publish to event in a new window, for the labelled news at 50 a second."""
    with Kafka(java=STOCK_JAVA) as kafka, Redis() as redis:
        runs = []
        for number in range(1 + bench.rounds):  # No real broker has just started, so the first run only warms Java up.
            with running(kafka, redis, f"run-{number}") as worker:
                runs.append(worker.latency(bench.corpora.news))
    return pooled(runs[1:])


def window(bench):
    """A full window of synthetic articles, and its archive: cost, memory, restart, latency, the desk and recall."""
    size, feed = max(100, round(bench.window * bench.share)), Feed(bench.corpora)
    with Kafka(java=STOCK_JAVA) as kafka, Redis() as redis:
        with running(kafka, redis, "kpe", window_articles=size, editors=f"editor:{TOKEN}") as worker:
            steps = [_step(worker, redis, feed, size // STEPS) for _ in range(STEPS * 3 // 2)]
            filled, rolling = steps[STEPS - 1], steps[STEPS:]
            archived = len(rolling) * (size // STEPS)
            results = {
                "window": size,
                "rate": fmean(step["rate"] for step in rolling),
                "cost_ratio": fmean(step["cpu_ms"] for step in rolling) / steps[1]["cpu_ms"],
                "worker_megabytes": [steps[0]["megabytes_now"], steps[-1]["megabytes"]],
                "redis_kilobytes": [filled["redis"] / size, (steps[-1]["redis"] - filled["redis"]) / archived],
                "restart_seconds": worker.restart(),
                **editors_work(bench, worker, feed),
            }
        return results | recall(RedisStore(redis.url, "kpe"), islice(feed, 300))


def _step(worker, redis, feed, size):
    drain = worker.drain(list(islice(feed, size)))
    click.echo(f"{time.strftime('%X')} {drain['rate']:,.0f} a second, {drain['megabytes_now']:,.0f} MB", err=True)
    cpu_ms = sum(ms for name, ms in drain["cpu_ms"].items() if name != "Kafka")
    time.sleep(1)  # for the outbox to be emptied
    return drain | {"cpu_ms": cpu_ms, "redis": redis.client.info("memory")["used_memory"] / 1024}
