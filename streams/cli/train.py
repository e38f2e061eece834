"""`kpe train`: a model folder from an archive, with or without editors' labels."""

import sys
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO

import click

from kpe_core.article import RefusedError
from kpe_core.model.folder import Recipe, read_vectors
from kpe_core.reading.files import Refusal
from kpe_core.training.tags.labels import TrainingArticle, read_training_article
from streams.cli import options
from streams.cli.terminal import counted, note

_FEW_ARTICLES = 1000


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.File("rb"))
@options.encoding
@options.setting(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to make. A model that is already there is replaced; anything else is left alone.",
)
@options.setting("--paper", is_flag=True, help="Follow the paper: words alone, taught by plain NF-IDF.")
@options.setting(
    "--steps",
    type=click.IntRange(min=1),
    show_default="three passes over the articles",
    help="Batches that the tagger learns from.",
)
@options.setting("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="The same seed gives the same model.")
@click.option(
    "--test",
    type=click.File("rb"),
    multiple=True,
    help="Labelled articles to report on. By default, the latest sixth of the labels is kept back for that.",
)
@click.option("--names", type=click.File("rb"), multiple=True, help="Texts that are not news, and only teach names.")
@click.option(
    "--vectors", type=click.File("rb"), help="Learn tags afresh with these word vectors, not from the bundled model."
)
def train(
    files: tuple[BinaryIO, ...],
    encoding: str,
    out: Path,
    test: tuple[BinaryIO, ...],
    names: tuple[BinaryIO, ...],
    vectors: BinaryIO | None,
    **recipe: Any,
) -> None:
    """Build a model from the articles of each FILE, or standard input.

    They need no labels. Where they have editors' `keyphrases`, it learns to choose tags as those editors do. Use it
    with --model or KPE_MODEL.
    """
    if missing := [name for name in ("torch", "onnx") if not find_spec(name)]:
        raise click.ClickException(
            f"training needs {' and '.join(missing)}: in kpe's folder, run pip install '.[train]'"
        )
    import torch

    from kpe_core.training import output
    from kpe_core.training import train as training

    torch.set_num_threads(1)  # the matrices are too small to share out, and the model then does not depend on cores
    sources = training.Sources(
        list(_read(test, encoding)), list(_read(names, encoding)), read_vectors(vectors.read()) if vectors else None
    )
    if test and not any(item.labels.key for item in sources.test):
        raise click.UsageError("no article of --test has `keyphrases`")
    report = training.train(_read(files or [sys.stdin.buffer], encoding), out, Recipe(**recipe), sources, progress=True)
    articles = report.model.background.articles
    note(f"Model {report.version}, from {counted(articles, 'article')}, is in {out}")
    if articles < _FEW_ARTICLES:
        note(f"That is few. Below about {_FEW_ARTICLES:,} articles, expect the bundled model to do better.")
    click.echo(output.comparison(report), nl=False)


def _read(files: Iterable[BinaryIO], encoding: str) -> Iterator[TrainingArticle]:
    for file in files:
        for record in options.accepted_records(file, encoding):
            try:
                yield read_training_article(record.article, record.value)
            except RefusedError as error:
                options.report_refusal(
                    getattr(file, "name", "<stdin>"), Refusal(record.line, error.reason, error.message)
                )
