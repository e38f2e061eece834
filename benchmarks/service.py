"""The service: on a backlog, at a steady pace, and as its window fills and rolls."""

import json
import random
import time
from itertools import islice
from statistics import fmean
from urllib.parse import urlencode

from benchmarks.linking import recall
from benchmarks.running import REPEATS
from benchmarks.synthetic import Feed
from benchmarks.worker import PACE, percentiles, pooled, running
from kpe_core.linking.vector_index import FULL_SEGMENT
from streams.redis_store import RedisStore
from tests.servers import Kafka, Redis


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
    with Kafka() as kafka, Redis() as redis:
        with running(kafka, redis, "warm-up") as worker:  # For Java's compiler: no real broker has just started.
            worker.latency(bench.corpora.news[: 10 * PACE])
        runs = []
        for number in range(REPEATS):  # One run is shorter than a slow spell of the machine.
            with running(kafka, redis, f"run-{number}") as worker:
                runs.append(worker.latency(bench.corpora.news))
    return pooled(runs)


def rolling(bench):
    """A window of 10,000 synthetic articles that rolls over three times: does memory level off?"""
    size = max(100, round(10_000 * bench.share))
    with Kafka() as kafka, Redis() as redis, running(kafka, redis, "kpe", window_articles=size) as worker:
        return {"window": size, "steps": _fill(worker, redis, Feed(bench.corpora), size // 4, steps=16)}


def window(bench):
    """A full window of synthetic articles: cost, memory, restart, look-ups, latency and recall."""
    size, feed = max(100, round(bench.window * bench.share)), Feed(bench.corpora)
    with Kafka() as kafka, Redis() as redis:
        with running(kafka, redis, "kpe", window_articles=size) as worker:
            steps = _fill(worker, redis, feed, size // 20, steps=48)  # Expired ids are forgotten from step 40.
            results = {
                "window": size,
                "steps": steps,
                "small_ms": fmean(step["cpu_ms"] for step in steps[1:3]),  # Centred on a tenth of the window.
                "full_ms": fmean(step["cpu_ms"] for step in steps[20:]),
                "restart_seconds": worker.restart(),
                "lookups": _lookups(worker.process, max(20, round(500 * bench.share))),
            }
            # The restart built the index afresh. Its largest rebuild comes when the oldest segment is half gone.
            span = min(6000, size // 4)
            worker.drain(list(islice(feed, min(FULL_SEGMENT, size) // 2 - span // 4)))
            results["latency"] = pooled([worker.latency(list(islice(feed, span)))])
        return results | recall(RedisStore(redis.url, "kpe"), islice(feed, 150))


def _fill(worker, redis, feed, step_size, steps):
    rows = []
    for step in range(1, steps + 1):
        drain = worker.drain(list(islice(feed, step_size)))
        rows.append(
            {
                "sent": step * step_size,
                "in_window": round(worker.process.metric("kpe_window_articles")),
                "rate": drain["rate"],
                "cpu_ms": sum(ms for name, ms in drain["cpu_ms"].items() if name != "Kafka"),
                "stage_ms": drain["stage_ms"],
                "worker_megabytes": drain["megabytes_now"],
                "worker_peak_megabytes": drain["megabytes"],
                "redis_megabytes": redis.client.info("memory")["used_memory"] / 2**20,
            }
        )
    return rows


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
