"""The ratios that have targets. Each is of two runs made within seconds, so that a slow spell falls on both."""

from collections import defaultdict

from benchmarks.corpora import write
from benchmarks.extractors import yake_seconds
from benchmarks.running import KPE, median_runs
from benchmarks.worker import running
from tests.servers import Kafka, Redis

ROUNDS = 9


def turns(bench):
    """YAKE, the commands on one core and two, and the service on a backlog, by turns."""
    news, ratios = bench.corpora.news, defaultdict(list)
    path = write(news, bench.scratch / "news.jsonl")
    with Kafka() as kafka, Redis() as redis:
        for number in range(ROUNDS):
            with running(kafka, redis, f"round-{number}") as worker:
                rate = worker.drain(news)["rate"]
            yardstick = yake_seconds(bench)
            ratios["service"].append(rate * yardstick / len(news))
            for command in "process", "extract":
                one, two = median_runs([KPE, command, path], [1, 2], repeats=1).values()
                ratios[command].append(yardstick / one.seconds)
                ratios[f"{command} on two"].append(one.seconds / two.seconds)
    return ratios
