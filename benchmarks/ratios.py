"""Each way to run kpe against YAKE. The runs of a round are made back to back, so that a slow spell falls on all."""

import sys
from collections import defaultdict
from statistics import median

from benchmarks.corpora import write
from benchmarks.extractors import seconds_of, yake_seconds
from benchmarks.running import KPE, median_runs
from benchmarks.worker import running
from tests.servers import Kafka, Redis


def ratios(bench):
    """YAKE, the commands, the library and the service on a backlog, by turns on each corpus."""
    found = defaultdict(lambda: defaultdict(list))
    with Kafka() as kafka, Redis() as redis:
        for number in range(bench.rounds):
            for place, (corpus, articles) in enumerate(bench.corpora.timed.items()):
                path = write(articles, bench.scratch / "articles.jsonl")
                one, two = median_runs([KPE, "process", path], [1, 2], repeats=1).values()
                seconds = {"`kpe process`": one.seconds, "`kpe process`, two cores": two.seconds}
                yardstick = yake_seconds(bench, articles)
                seconds["`kpe extract`"] = median_runs([KPE, "extract", path], [1], repeats=1)[1].seconds
                seconds["`extract_all()`"] = seconds_of(bench, sys.executable, "kpe_extract_all", articles)
                with running(kafka, redis, f"round-{number}-{place}") as worker:
                    seconds["The service on a backlog, two cores"] = len(articles) / worker.drain(articles)["rate"]
                for way, taken in seconds.items():
                    found[way][corpus].append(yardstick / taken)
                found["YAKE, articles a second"][corpus].append(len(articles) / yardstick)
    return {way: {corpus: median(each) for corpus, each in by_corpus.items()} for way, by_corpus in found.items()}
