"""The `kpe` command, from its start to its exit."""

from benchmarks.corpora import write
from benchmarks.running import KPE, REPEATS, median_runs, run


def commands(bench):
    """`kpe extract` and `kpe process` on one core and on two."""
    corpora = bench.corpora.timed
    files = {name: write(articles, bench.scratch / f"{name}.jsonl") for name, articles in corpora.items()}
    one_article = write(corpora["news"][:1], bench.scratch / "one.jsonl")
    results = {}
    for command in ("process", "extract"):
        start_up = median_runs([KPE, command, one_article], [1])[1].seconds
        for name, path in files.items():
            count, repeats = len(corpora[name]), REPEATS if name == "news" else 1
            costs = median_runs([KPE, command, path], [1, 2], repeats)
            for cores, cost in costs.items():
                results.setdefault(f"kpe {command}, {cores} core{'s' * (cores > 1)}", {})[name] = {
                    "articles": count,
                    "rate": count / cost.seconds,
                    "seconds": cost.seconds,
                    "start_up_seconds": start_up,
                    "megabytes": cost.megabytes,
                }
    return results


def cold(bench):
    """How long a new process takes to answer, with its files in the page cache."""
    calls = {"kpe --help": ["--help"], "kpe extract --text": ["extract", "--text", bench.corpora.news[0]["body"]]}
    return {name: median_runs([KPE, *arguments], [2], repeats=7)[2].seconds for name, arguments in calls.items()}


def batch(bench):
    """`kpe train` and `kpe evaluate` on the labelled news, with their defaults, on two cores."""
    news = write(bench.corpora.news, bench.scratch / "news.jsonl")
    calls = {"kpe train": ["train", news, "--out", bench.scratch / "model"], "kpe evaluate": ["evaluate", news]}
    costs = {name: run([KPE, *arguments], 2) for name, arguments in calls.items()}
    count = len(bench.corpora.news)
    return {name: {"articles": count, "seconds": c.seconds, "megabytes": c.megabytes} for name, c in costs.items()}
