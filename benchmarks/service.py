"""The service: on a backlog, at a steady pace, and as its window fills and rolls."""

import json
import random
import time
from contextlib import contextmanager
from itertools import islice
from statistics import fmean
from urllib.parse import urlencode

import click

from benchmarks.linking import recall
from benchmarks.running import REPEATS
from benchmarks.synthetic import Feed
from benchmarks.worker import PACE, percentiles, pooled, running
from kpe_core.linking.retrieval.vector_index import FULL_SEGMENT
from streams.redis_store import RedisStore
from tests.servers import Kafka, Redis
from tests.servers.kafka import STOCK_JAVA

FILLS, STEPS = 5, 20
"""How many times the window's size is sent, and in how many steps each time."""


def backlog(bench):
    """The service draining each corpus, from an empty window."""
    results = {}
    with Kafka() as kafka, Redis() as redis:
        for name, articles in bench.corpora.timed.items():
            drains = []
            for attempt in range(REPEATS if name == "news" else 1):
                with running(kafka, redis, f"{name}-{attempt}") as worker:
                    drains.append(worker.drain(articles))
            results[name] = sorted(drains, key=lambda drain: drain["rate"])[len(drains) // 2]
    return {"the service, 2 cores": results}


def latency(bench):
    """Publish to event, for the labelled news at 50 a second."""
    with _long_running_kafka(bench) as kafka, Redis() as redis:
        runs = []
        for number in range(REPEATS):  # One run is shorter than a slow spell of the machine.
            with running(kafka, redis, f"run-{number}") as worker:
                runs.append(worker.latency(bench.corpora.news))
    return pooled(runs)


def window(bench):
    """A window of synthetic articles, filled five times over: cost, memory, restart, look-ups, latency and recall."""
    size, feed = max(100, round(bench.window * bench.share)), Feed(bench.corpora)
    with _long_running_kafka(bench) as kafka, Redis() as redis:
        with running(kafka, redis, "kpe", window_articles=size) as worker:
            steps = [_step(worker, redis, feed, size // STEPS, number + 1) for number in range(FILLS * STEPS)]
            results = {
                "window": size,
                "steps": steps,
                "small_ms": fmean(step["cpu_ms"] for step in steps[1:3]),  # Centred on a tenth of the window.
                "full_ms": fmean(step["cpu_ms"] for step in steps[STEPS:]),
                "worker_rise": _rise([step["worker_megabytes"] for step in steps]),
                "redis_rise": _rise([step["redis_megabytes"] for step in steps]),
                "restart_seconds": worker.restart(),
                "lookups": _lookups(worker.process, max(20, round(500 * bench.share))),
            }
            # The restart built the index afresh. Its largest rebuild comes when the oldest segment is half gone.
            span = min(300 * PACE, size // 4)
            worker.drain(list(islice(feed, min(FULL_SEGMENT, size) // 2 - span // 4)))
            results["latency"] = pooled([worker.latency(list(islice(feed, span)))])
        return results | recall(RedisStore(redis.url, "kpe"), islice(feed, 300))


@contextmanager
def _long_running_kafka(bench):
    """No real broker has just started, so Java is given time to compile it."""
    with Kafka(java=STOCK_JAVA) as kafka:
        with Redis() as redis, running(kafka, redis, "warm-up") as worker:
            worker.latency(list(islice(Feed(bench.corpora), round(200 * PACE * bench.share))))
        yield kafka


def _step(worker, redis, feed, size, number):
    drain = worker.drain(list(islice(feed, size)))
    click.echo(f"{time.strftime('%X')} {number * size:,} sent, {drain['megabytes_now']:,.0f} MB", err=True)
    return {
        "sent": number * size,
        "in_window": round(worker.process.metric("kpe_window_articles")),
        "rate": drain["rate"],
        "cpu_ms": sum(ms for name, ms in drain["cpu_ms"].items() if name != "Kafka"),
        "worker_megabytes": drain["megabytes_now"],
        "worker_peak_megabytes": drain["megabytes"],
        "redis_megabytes": redis.client.info("memory")["used_memory"] / 2**20,
    }


def _rise(megabytes):
    """In per cent, from the last fill but one to the last."""
    return 100 * (fmean(megabytes[-STEPS:]) / fmean(megabytes[-2 * STEPS : -STEPS]) - 1)


def _lookups(worker, rounds):
    """As a reader would browse, from a story anywhere in the list. Each request is on a new connection."""
    choose, seconds, stories = random.Random(0), {}, int(worker.metric("kpe_window_stories"))

    def get(path, **query):
        started = time.perf_counter()
        status, body = worker.get(f"{path}?{urlencode(query)}")
        seconds.setdefault(path, []).append(time.perf_counter() - started)
        assert status == 200, body
        return body

    for _ in range(rounds):
        get("/")
        story = json.loads(get("/api/stories", offset=choose.randrange(stories // 2 + 1)))["stories"][0]
        article_id = choose.choice(json.loads(get("/api/story", id=story["story_id"]))["articles"])["article_id"]
        get("/api/related", id=article_id)
        for phrase in json.loads(get("/api/article", id=article_id))["keyphrases"][:1]:
            get("/api/phrase", q=phrase["text"])
    return {path: percentiles(times) for path, times in seconds.items()}
