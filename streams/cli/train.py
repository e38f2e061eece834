"""`kpe train`: a model folder from unlabelled articles."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

import click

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
def train(files: tuple[BinaryIO, ...], encoding: str, out: Path, paper: bool, steps: int | None, seed: int) -> None:
    """Build a model from the articles of each FILE, or standard input. They need no labels.

    Use it with --model or KPE_MODEL.
    """
    if missing := [name for name in ("torch", "onnx") if not find_spec(name)]:
        raise click.ClickException(
            f"training needs {' and '.join(missing)}: in kpe's folder, run pip install '.[train]'"
        )
    import torch

    from kpe_core.model.folder import Recipe
    from kpe_core.training import train as training

    torch.set_num_threads(1)  # the matrices are too small to share out, and the model then does not depend on cores
    articles = (
        record.article for file in files or [sys.stdin.buffer] for record in options.accepted_records(file, encoding)
    )
    report = training.train(articles, out, Recipe(paper=paper, steps=steps, seed=seed), progress=True)
    note(f"Model {report.version}, from {counted(report.articles, 'article')}, is in {out}")
    if report.articles < _FEW_ARTICLES:
        note(f"That is few. Below about {_FEW_ARTICLES:,} articles, expect the bundled model to do better.")
