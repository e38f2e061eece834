"""`kpe evaluate`: compare methods on labelled articles."""

import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import click
import msgspec
from click.core import ParameterSource
from tqdm import tqdm

from kpe_core.article import RefusedError
from kpe_core.evaluation.comparison import CONTENDERS, Comparison, plan
from kpe_core.evaluation.labels import Labelled, LabelledSet, from_doccano, read_labels
from kpe_core.evaluation.report import render
from kpe_core.evaluation.table import Table, describe
from kpe_core.model.folder import Model
from kpe_core.reading.files import Refusal, read_records
from kpe_core.text.house_words import HouseWords
from streams import samples
from streams.cli import method_options, options
from streams.cli.method_options import file_name
from streams.cli.output import write
from streams.cli.terminal import note

_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command(epilog=f"The methods: {', '.join(CONTENDERS)}. `kpe extract --help` lists their parameters.")
@options.input_file
@click.option("--samples", "use_samples", is_flag=True, help="Use the bundled, invented articles in place of FILE.")
@click.option("--method", "-m", "methods", metavar="NAME,...", multiple=True, help="Compare only these.")
@method_options.parameters
@click.option(
    "--sweep",
    "sweeps",
    metavar="NAME=A,B,...",
    multiple=True,
    callback=method_options.by_name,
    help="Try each value, with every method that has the parameter. Several sweeps give every combination.",
)
@method_options.corpus
@click.option("--table", is_flag=True, help="Print the table even when the output is not a terminal.")
@click.option("--details", is_flag=True, help="Print the table, and a second one with the other figures.")
@click.option("--json", "json_path", type=_OUTPUT, help="Also write every figure and interval to this file.")
@click.option("--html", "html_path", type=_OUTPUT, help="Also write a report with charts and sample phrases.")
@options.model
@options.house_words
def evaluate(
    file: BinaryIO,
    encoding: str,
    use_samples: bool,
    methods: tuple[str, ...],
    parameters: dict[str, str],
    sweeps: dict[str, str],
    corpus: BinaryIO | None,
    table: bool,
    details: bool,
    json_path: Path | None,
    html_path: Path | None,
    model_path: Path | None,
    keep_words: Path | None,
    block_words: Path | None,
) -> None:
    """Compare methods, and the full pipeline, on articles that have a `story` or `keyphrases`.

    FILE may also be doccano's JSONL export. Left out on a terminal, it is the bundled samples.
    """
    named = click.get_current_context().get_parameter_source("file") != ParameterSource.DEFAULT
    if named and use_samples:
        raise click.UsageError("give FILE or --samples, not both")
    for path in filter(None, (json_path, html_path)):
        if not path.parent.is_dir():
            raise click.UsageError(f"cannot write {path}: there is no folder {path.parent}")
        if any(_is_same_file(path, Path(file_name(f))) for f in (file, corpus) if f):
            raise click.UsageError(f"writing {path} would overwrite the articles")
        if any(_is_same_file(path, words) for words in (keep_words, block_words) if words):
            raise click.UsageError(f"writing {path} would overwrite the house words")
    if json_path and html_path and _is_same_file(json_path, html_path):
        raise click.UsageError(f"--json and --html would both write {html_path}; give each its own file")
    try:
        swept = {name: values.split(",") for name, values in sweeps.items()}
        runs = plan([name for listed in methods for name in listed.split(",")], parameters, swept)
    except ValueError as error:
        raise click.UsageError(str(error)) from None

    if use_samples or (not named and sys.stdin.isatty()):
        name, content, encoding = "the bundled samples (invented, model-labelled)", samples.PATH.read_bytes(), "utf-8"
    else:
        name, content = Path(file_name(file)).name, file.read()
    labels = LabelledSet(_read_labelled(name, content, encoding))
    note(f"{name}: {describe(labels)}")
    reference = method_options.read_corpus(corpus, encoding)
    comparison = Comparison(labels, Model.load(model_path), reference, HouseWords.read(keep_words, block_words))
    outcomes = [
        pair for run in tqdm(runs, unit="method", leave=False, disable=None) for pair in comparison.results(run)
    ]
    results = [result for result, _ in outcomes]

    if json_path:
        json_path.write_bytes(msgspec.json.format(msgspec.json.encode(results)) + b"\n")
    if html_path:
        html_path.write_text(render(name, labels, outcomes), encoding="utf-8", errors="replace")
    if table or details or sys.stdout.isatty():
        tables = [Table.of(results), *[Table.of(results, details=True)] * details]
        write(["\n\n".join(str(table) for table in tables if table.figures)], str.splitlines, readable=True)
        note("Brackets hold 95% bootstrap intervals. Speeds are by CPU time, tokenising included.")
    else:
        write(results, lambda result: ())


def _is_same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


def _read_labelled(name: str, content: bytes, encoding: str) -> Iterator[Labelled]:
    lines = (from_doccano(line, number) for number, line in enumerate(io.BytesIO(content), 1))
    for item in read_records(io.BytesIO(b"".join(lines)), encoding, options.chosen_map()):
        if isinstance(item, Refusal):
            options.report_refusal(name, item)
            continue
        try:
            yield read_labels(item.article, item.value)
        except RefusedError as error:
            options.report_refusal(name, Refusal(item.line, error.reason, error.message))
