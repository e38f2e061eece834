"""Where a trained model goes, and the card that goes with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from kpe_core.evaluation.tags import TagFigures
from kpe_core.model import stories
from kpe_core.model.folder import ARRAYS, CARD, MANIFEST, NETWORK, TAG_FILES, Model, Recipe


class Report(NamedTuple):
    version: str
    recipe: Recipe
    model: Model
    words: int
    labelled: int
    """Articles whose editors' tags were learnt from."""
    set_aside: int
    """Articles that the tagger was not shown."""
    agreement: float | None
    """On those, F1 of its spans against the teacher's."""
    tested: int
    """Labelled articles that were kept back."""
    figures: tuple[TagFigures, TagFigures] | None
    """On those: the new model's, and the bundled one's."""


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
    if names and names - {CARD, stories.FILE, *TAG_FILES} != {MANIFEST, ARRAYS, NETWORK}:
        raise ValueError(f"{out} holds something other than a model, so it will not be replaced: name a new folder")


def comparison(report: Report) -> str:
    """A table of the new model's tags beside the bundled one's, or nothing if no article had labels to spare."""
    if not report.figures:
        return ""
    rows = [f"| On {report.tested:,} labelled articles kept back | This model | Bundled |", "| --- | --: | --: |"]
    for name, new, old in zip(TagFigures._fields, *report.figures, strict=True):
        rows.append(f"| {name.replace('_', ' ').capitalize()} | {new:.2f} | {old:.2f} |")
    return "\n".join(rows) + "\n"


def model_card(report: Report) -> str:
    paper, model = report.recipe.paper, report.model
    rows = {
        "Articles": f"{model.background.articles:,}",
        "Articles with labelled tags": f"{report.labelled:,}",
        "Phrases in the background counts": f"{len(model.background.ids):,}",
        "Phrases in the ranker's lexicon": f"{len(model.tags.lexicon.ids):,}",
        "Spellings among its aliases": f"{len(model.tags.aliases.table):,}",
        "Words that `bigru-crf` knows": f"{report.words:,}",
        "`bigru-crf` reads": "every word, and nothing else" if paper else "the words and features of candidates",
        "Its teacher": "plain NF-IDF" if paper else "story consensus",
        "Its steps": f"{report.recipe.steps:,}",
        "Seed": f"{report.recipe.seed}",
    }
    if report.agreement is not None:
        rows[f"Span F1 against the teacher, on {report.set_aside:,} articles set aside"] = f"{report.agreement:.2f}"
    table = "".join(f"| {name} | {value} |\n" for name, value in rows.items())
    return (
        f"# kpe model {report.version}\n\n"
        "A model for Japanese news, made by `kpe train`. It holds weights, and hashes of words and phrases, and none\n"
        "of its articles' text. Its word vectors come from chiVe, by Works Applications, under the Apache License\n"
        "2.0, unless others were given.\n\n"
        f"| | |\n| --- | --- |\n{table}\n{comparison(report)}"
    ).rstrip() + "\n"
