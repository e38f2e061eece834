"""The figures as Markdown tables. What was not run is left out."""

import re
from contextlib import suppress
from pathlib import Path

from tabulate import tabulate

DOCS = Path(__file__).parents[1] / "docs"
_READS = "stories", "story", "article", "related", "tag", "theme", "themes", "trending", "review"


def tables(figures):
    setting = figures["setting"]
    text = f"Measured on {setting['machine']}."
    if setting["share"] < 1:
        text += f" **A trial at {setting['share']:.1%} of the full sizes.**"
    if ratios := figures.get("ratios"):
        corpora = list(next(iter(ratios.values())))
        rows = [[way, *map(_number, by_corpus.values())] for way, by_corpus in ratios.items()]
        text += "\n\n" + _table(["Times as fast as YAKE", *corpora], rows)
    if rows := list(_costs(figures)):
        text += "\n\n" + _table(["", "Measured"], rows)
    return text


def write_page(figures):
    page = DOCS / "speed.md"
    generated = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)", re.DOTALL)
    page.write_text(generated.sub(lambda _: f"{tables(figures)}\n", page.read_text("utf-8")), "utf-8")


def _costs(figures):
    full, story = figures.get("window", {}), figures.get("story", {})
    at = f"A window of {full.get('window', 0):,}:"

    def slowest(*kinds):
        return max(times["p99"] for name, times in full["requests"].items() if name.partition(":")[0] in kinds)

    def spread(times):
        return times["p50"], times["p99"]

    rows = {
        "`kpe --help` and `kpe extract --text`, cold, s": lambda: figures["cold"].values(),
        "A new window: publish to event, p50 and p99, ms": lambda: spread(figures["latency"]),
        f"{at} publish to event, p50 and p99, ms": lambda: spread(full["stream_alone"]),
        f"{at} the same beside an editor": lambda: spread(full["stream_with_editor"]),
        f"{at} the editor's slowest kind of read, of search or preview, and of order, p99, ms": lambda: (
            slowest(*_READS),
            slowest("search", "preview"),
            slowest("order", "undo"),
        ),
        f"{at} a backlog, articles a second": lambda: [full["rate"]],
        f"{at} an article's CPU time, against that at a tenth of the size": lambda: [full["cost_ratio"]],
        f"{at} the worker's memory at a tenth of the size, and its peak, MB": lambda: full["worker_megabytes"],
        f"{at} Redis for an article in it, and for one in the archive, KB": lambda: full["redis_kilobytes"],
        f"{at} from restart to ready, s": lambda: [full["restart_seconds"]],
        f"{at} share of the ten closest articles that search finds": lambda: [full["recall"]],
        f"An arrival in a story of {story.get('in_one_story', 0):,}, against an ordinary one": lambda: [
            story["story"]["ms"] / story["ordinary"]["ms"]
        ],
        "`kpe train` and `kpe evaluate` on the labelled news, s": lambda: figures["batch"].values(),
    }
    for what, measured in rows.items():
        with suppress(KeyError):
            yield what, " / ".join(map(_number, measured()))
    for name, ratio in figures.get("peers", {}).items():
        yield f"{name}, times as fast as YAKE", _number(ratio)


def _table(headers, rows):
    return tabulate(rows, headers, "pipe", colalign=["left"] + ["right"] * (len(headers) - 1), disable_numparse=True)


def _number(value):
    return "none" if value is None else f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
