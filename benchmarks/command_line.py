"""The `kpe` command, from its start to its exit."""

from benchmarks.corpora import write
from benchmarks.running import KPE, median_runs, run


def cold(bench):
    """How long a new process takes to answer, with its files in the page cache."""
    calls = {"kpe --help": ["--help"], "kpe extract --text": ["extract", "--text", bench.corpora.news[0]["body"]]}
    return {name: median_runs([KPE, *arguments], [2], repeats=7)[2].seconds for name, arguments in calls.items()}


def batch(bench):
    """`kpe train` and `kpe evaluate` on the labelled news, with their defaults, on two cores."""
    news = write(bench.corpora.news, bench.scratch / "news.jsonl")
    calls = {"kpe train": ["train", news, "--out", bench.scratch / "model"], "kpe evaluate": ["evaluate", news]}
    return {name: run([KPE, *arguments], 2).seconds for name, arguments in calls.items()}
