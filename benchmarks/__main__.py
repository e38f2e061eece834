"""Run the chosen parts, keep their figures as JSON, and print the tables."""

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import click
import psutil

from benchmarks import command_line, extractors, linking, ratios, report, service
from benchmarks.corpora import Corpora

PARTS = {
    part.__name__: part
    for part in (
        ratios.ratios,
        command_line.cold,
        service.latency,
        linking.story,
        service.window,
        command_line.batch,
        extractors.peers,
    )
}
HELP = "Time kpe. Nothing else should be running. With no PART, all are run:\n\n\b\n" + "\n".join(
    f"{name:<9} {part.__doc__.splitlines()[0]}" for name, part in PARTS.items()
)


class Bench(NamedTuple):
    corpora: Corpora
    share: float
    window: int
    scratch: Path
    rounds: int = 1


def machine():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores, memory = len(os.sched_getaffinity(0)), psutil.virtual_memory().total / 2**30
    name = processor[1] if processor else platform.machine()
    return f"{name}, {cores} cores, {memory:.0f} GiB, Python {platform.python_version()}"


@click.command(help=HELP, context_settings={"max_content_width": 120, "show_default": True})
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)), metavar="[PART]...")
@click.option("--share", type=click.FloatRange(0.001, 1), default=1, help="Of every corpus, window and duration.")
@click.option("--data", envvar="KPE_TEST_DATA", show_envvar=True, type=Path, help="The folder of real articles.")
@click.option("--window", type=click.IntRange(min=2000), default=200_000, help="Articles, for the part of that name.")
@click.option("--feeds", envvar="KPE_TEST_FEEDS", show_envvar=True, type=Path, help="The folder of dense feeds.")
@click.option("--rounds", type=click.IntRange(min=1), default=3, help="Of each comparison. The median counts.")
@click.option("--page", is_flag=True, help="Run nothing; put the results in docs/speed.md.")
def main(parts, share, data, window, feeds, rounds, page):
    results = Path(
        f"build/speed-{share:g}{'' if data else '-samples'}.json"
    )  # Parts that are not run keep their figures.
    figures = json.loads(results.read_text()) if results.exists() else {}
    if page:
        if not figures:
            raise click.ClickException(f"there are no results in {results}: run the benchmarks first")
        return report.write_page(figures)
    corpora = Corpora(data, share, feeds)
    if not data:
        click.echo("Without --data, only the bundled samples are timed, which is too few to judge by.", err=True)
    setting = {"machine": machine(), "share": share, "news": corpora.news_name}
    if figures.get("setting") != setting:
        figures = {"setting": setting, "runs": {}}
    commit = subprocess.getoutput("git describe --always --dirty")
    for name in parts or PARTS:
        click.echo(f"{time.strftime('%X')} {name}", err=True)
        started = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="kpe-bench-") as scratch:
            figures[name] = PARTS[name](Bench(corpora, share, window, Path(scratch), rounds))
        figures["runs"][name] = {"commit": commit, "seconds": round(time.monotonic() - started)}
        results.parent.mkdir(parents=True, exist_ok=True)
        results.write_text(json.dumps(figures, indent=1) + "\n")
    return click.echo(report.tables(figures))


if __name__ == "__main__":
    if sys.platform != "linux":
        sys.exit("The benchmarks need Linux, to pin programs to cores and to read their peak memory.")
    main()
