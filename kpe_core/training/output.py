"""Where a trained model goes, and the card that goes with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from kpe_core.model.folder import ARRAYS, CARD, MANIFEST, NETWORK, Recipe


class Report(NamedTuple):
    version: str
    recipe: Recipe
    articles: int
    phrases: int
    words: int
    set_aside: int
    """Articles that the tagger was not shown."""
    agreement: float | None
    """On those, F1 of its spans against the teacher's."""


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `out` only once it is complete."""
    out = out.resolve()
    _check_replaceable(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as work:
        new = Path(work, "new")
        new.mkdir()
        yield new
        _check_replaceable(out)  # again, as training may have taken hours
        if out.exists():
            out.rename(Path(work, "old"))
        new.rename(out)


def _check_replaceable(out: Path) -> None:
    names = {path.name for path in out.iterdir()} if out.exists() else set()
    if names and names - {CARD} != {MANIFEST, ARRAYS, NETWORK}:
        raise ValueError(f"{out} holds something other than a model, so it will not be replaced: name a new folder")


def model_card(report: Report) -> str:
    paper = report.recipe.paper
    rows = {
        "Articles": f"{report.articles:,}",
        "Phrases in the background counts": f"{report.phrases:,}",
        "Words that the tagger knows": f"{report.words:,}",
        "The tagger reads": "every word, and nothing else" if paper else "the words and features of candidates",
        "Teacher": "plain NF-IDF" if paper else "story consensus",
        "Steps": f"{report.recipe.steps:,}",
        "Seed": f"{report.recipe.seed}",
    }
    if report.agreement is not None:
        rows[f"Span F1 against the teacher, on {report.set_aside:,} articles set aside"] = f"{report.agreement:.2f}"
    table = "".join(f"| {name} | {value} |\n" for name, value in rows.items())
    return (
        f"# kpe model {report.version}\n\n"
        "Background counts, an article encoder and a BiGRU-CRF tagger for Japanese news, made by `kpe train` from\n"
        "unlabelled articles. It holds hashes of their words and phrases, and none of their text.\n\n"
        f"| | |\n| --- | --- |\n{table}"
    )
