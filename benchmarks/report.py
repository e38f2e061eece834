"""The figures as Markdown tables and a chart. What was not run is left out."""

import json
import math
import operator
import re
from contextlib import suppress
from pathlib import Path
from statistics import median

from tabulate import tabulate

DOCS = Path(__file__).parents[1] / "docs"
_READS = "stories", "story", "article", "related", "tag", "theme", "themes", "trending", "review"
SIGNS = {"≥": operator.ge, "≤": operator.le}


def tables(figures):
    setting = figures["setting"]
    text = f"Measured on {setting['machine']}."
    if setting["share"] < 1:
        text += f" **A trial at {setting['share']:.1%} of the full sizes.**"
    for section in (_targets, _spread, _speeds, _memory, _stages, _batch, _latencies, _growth, _lookups, _desk):
        with suppress(KeyError):
            title, headers, rows = section(figures)
            if rows:
                cells = [[_number(cell) if isinstance(cell, int | float) else cell for cell in row] for row in rows]
                align = ["left"] + ["right"] * (len(headers) - 1)
                text += f"\n\n## {title}\n\n{tabulate(cells, headers, 'pipe', colalign=align, disable_numparse=True)}"
    return text


def write_page(figures):
    page = DOCS / "speed.md"
    generated = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)", re.DOTALL)
    page.write_text(
        generated.sub(
            lambda _: f"![Speed and sharing F@5 of each extractor](speed.svg)\n\n{tables(figures)}\n",
            page.read_text("utf-8"),
        ),
        "utf-8",
    )
    (DOCS / "speed.svg").write_text(_chart(figures), "utf-8")
    (DOCS / "speed.json").write_text(json.dumps(figures, indent=1) + "\n")


def _number(value):
    return f"{value:,.0f}" if isinstance(value, int) or value >= 100 else f"{value:.3g}"


def _contenders(figures):
    parts = ("commands", "backlog", "library", "yake", "peers")
    return {name: by_corpus for part in parts for name, by_corpus in figures.get(part, {}).items()}


def _corpora(figures):
    news = figures["setting"]["news"]
    return {"news": news, "headlines": "Headlines", "livedoor": "livedoor", "long": "100,000 characters"}


def _targets(figures):
    def paired(name):
        return lambda: median(figures["turns"][name])

    def most(column):
        return max(step[column] for step in full["steps"])

    full, story = figures.get("window", {}), figures.get("story", {})
    size = f"at {full.get('window', 0):,}"
    targets = [
        ("`kpe process`, one core, × YAKE", "≥", 3, paired("process")),
        ("`kpe extract`, one core, × YAKE", "≥", 4, paired("extract")),
        ("`kpe process`, two cores, same output, × one core", "≥", 1.5, paired("process on two")),
        ("`kpe extract`, two cores, same output, × one core", "≥", 1.5, paired("extract on two")),
        ("The service on a backlog, × YAKE", "≥", 3, paired("service")),
        ("Publish to event, p50, ms", "≤", 30, lambda: figures["latency"]["p50"]),
        ("Publish to event, p99, ms", "≤", 150, lambda: figures["latency"]["p99"]),
        (f"Publish to event {size}, p50, ms", "≤", 30, lambda: full["latency"]["p50"]),
        (f"Publish to event {size}, p99, ms", "≤", 150, lambda: full["latency"]["p99"]),
        (f"Cost of an article {size}, × at a tenth of that", "≤", 1.5, lambda: full["full_ms"] / full["small_ms"]),
        (f"Recall@10 of neighbours {size}", "≥", 0.95, lambda: full["recall"]),
        (f"Worker's peak memory {size}, MB", "≤", 2000, lambda: most("worker_peak_megabytes")),
        (f"Redis {size}, KB an article", "≤", 8, lambda: 1024 * full["steps"][-1]["redis_megabytes"] / full["window"]),
        ("Rise of the worker's memory in the last fill, %", "≤", 1, lambda: full["worker_rise"]),
        ("Rise of Redis's memory in the last fill, %", "≤", 1, lambda: full["redis_rise"]),
        (f"Restart to ready {size}, s", "≤", 30, lambda: full["restart_seconds"]),
        (f"Slowest kind of look-up {size}, p99, ms", "≤", 50, lambda: max(t["p99"] for t in full["lookups"].values())),
        (
            f"Last arrivals in a story of {story.get('in_one_story', 0):,}, × ordinary ones",
            "≤",
            3,
            lambda: story["story"]["ms"] / story["ordinary"]["ms"],
        ),
        ("The desk's slowest kind of read, p99, ms", "≤", 100, lambda: _slowest(figures, _READS)),
        ("Search or preview, p99, ms", "≤", 300, lambda: _slowest(figures, ("search", "preview"))),
        ("An order or its undoing, p99, ms", "≤", 2000, lambda: _slowest(figures, ("order", "undo"))),
        ("`kpe extract --text`, cold, s", "≤", 1, lambda: figures["cold"]["kpe extract --text"]),
        ("`kpe --help`, s", "≤", 0.3, lambda: figures["cold"]["kpe --help"]),
    ]
    rows = []
    for what, sign, target, measured in targets:
        with suppress(KeyError):
            if (value := measured()) is not None:
                rows.append([what, value, f"{sign} {target:,}", "yes" if SIGNS[sign](value, target) else "**no**"])
    return "Targets", ["What", "Measured", "Target", "Met"], rows


def _spread(figures):
    names = {
        "process": "`kpe process`, × YAKE",
        "extract": "`kpe extract`, × YAKE",
        "service": "The service, × YAKE",
        "process on two": "`kpe process`, two cores × one",
        "extract on two": "`kpe extract`, two cores × one",
    }
    rounds = {name: figures["turns"][key] for key, name in names.items()}
    rows = [[name, len(ratios), min(ratios), max(ratios)] for name, ratios in rounds.items()]
    return "How far the ratios vary", ["", "Rounds", "Least", "Most"], rows


def _speeds(figures):
    def cell(by_corpus, corpus):
        if "rate" not in (timed := by_corpus.get(corpus, {})):
            return "fails" if timed else ""
        yardstick = figures.get("yake", {}).get("YAKE", {}).get(corpus, {}).get("rate")
        return _number(timed["rate"]) + (f" ({_number(timed['rate'] / yardstick)}×)" if yardstick else "")

    corpora = _corpora(figures)
    rows = [
        [
            name,
            *(cell(by_corpus, corpus) for corpus in corpora),
            f"{score:.2f}" if (score := by_corpus.get("F@5")) else "",
        ]
        for name, by_corpus in _contenders(figures).items()
    ]
    return "Articles a second (and × YAKE)", ["", *corpora.values(), "F@5"], rows


def _memory(figures):
    corpora = _corpora(figures)
    rows = [
        [name, *(by_corpus.get(corpus, {}).get("megabytes", "") for corpus in corpora)]
        for name, by_corpus in _contenders(figures).items()
    ]
    return "Peak memory, MB", ["", *corpora.values()], rows


def _stages(figures):
    [by_corpus], names = figures["backlog"].values(), _corpora(figures)
    rows = [
        [names[corpus], *timed["cpu_ms"].values(), *timed["stage_ms"].values()] for corpus, timed in by_corpus.items()
    ]
    headers = ["", *(f"{name} CPU" for name in by_corpus["news"]["cpu_ms"]), *by_corpus["news"]["stage_ms"]]
    return "Where the service's time goes, ms an article", headers, rows


def _batch(figures):
    rows = [[f"`{name}`", *cost.values()] for name, cost in figures["batch"].items()]
    return "Training and evaluating", ["", "Articles", "Seconds", "Peak MB"], rows


def _latencies(figures):
    runs = {"Empty at the start": figures.get("latency"), "Full": figures.get("window", {}).get("latency")}
    columns = "count", "rebuilds", "p50", "p99", "max"
    rows = [[name, *(run[column] for column in columns)] for name, run in runs.items() if run]
    return (
        "Publish to event at 50 articles a second, ms",
        ["Window", "Articles", "Rebuilds", "p50", "p99", "Most"],
        rows,
    )


def _growth(figures):
    columns = "sent", "in_window", "rate", "cpu_ms", "worker_megabytes", "redis_megabytes"
    steps = figures["window"]["steps"]
    rows = [[step[column] for column in columns] for step in [steps[1], *steps[4::5]]]
    headers = ["Sent", "In the window", "Articles/s", "CPU ms an article", "Worker MB", "Redis MB"]
    return "As the window fills and rolls (synthetic feed)", headers, rows


def _lookups(figures):
    rows = [[f"`{path}`", times["p50"], times["p99"]] for path, times in figures["window"]["lookups"].items()]
    return "Look-ups in the full window, ms", ["", "p50", "p99"], rows


def _desk(figures):
    desk = figures["desk"]
    times = desk["requests"] | {"Publish to event, alone": desk["stream_alone"]}
    times["Publish to event, beside the editor"] = desk["stream_with_editor"]
    rows = [[name, each["count"], each["p50"], each["p99"]] for name, each in times.items()]
    title = (
        f"The editors' desk on {desk['window']:,} articles, ms (searchable {desk['index_seconds']:.0f} s after them)"
    )
    return title, ["", "Count", "p50", "p99"], rows


def _slowest(figures, kinds):
    return max(times["p99"] for name, times in figures["desk"]["requests"].items() if name.partition(":")[0] in kinds)


def _chart(figures):
    """For each extractor, a bar for its speed, on a scale of powers of ten, and one for its F@5."""
    scored = [
        (name, timed["news"]["rate"], timed["F@5"]) for name, timed in _contenders(figures).items() if timed.get("F@5")
    ]
    height = 44 + 28 * len(scored)
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {height}" font-family="sans-serif" font-size="13">',
        f'<rect width="760" height="{height}" fill="white"/>',
        '<text x="160" y="20" font-weight="bold">Articles a second on one core (log scale)</text>',
        '<text x="490" y="20" font-weight="bold">Sharing F@5</text>',
    ]
    for place, (name, rate, score) in enumerate(sorted(scored, key=lambda row: -row[2])):
        top, colour = 34 + 28 * place, "#1f5fbf" if name.startswith("kpe") else "#a0a7b0"
        shapes.append(f'<text x="150" y="{top + 14}" text-anchor="end">{name}</text>')
        for left, width, label in (
            (160, 75 * max(math.log10(rate), 0), _number(rate)),
            (490, 225 * score, f"{score:.2f}"),
        ):
            shapes.append(f'<rect x="{left}" y="{top}" width="{width:.0f}" height="19" fill="{colour}"/>')
            shapes.append(f'<text x="{left + width + 6:.0f}" y="{top + 14}">{label}</text>')
    return "\n".join([*shapes, "</svg>\n"])
