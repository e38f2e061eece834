"""Results as a table, for the terminal and for the report."""

from collections.abc import Sequence
from typing import NamedTuple

import tabulate

from kpe_core.evaluation.comparison import SPEED, Result
from kpe_core.evaluation.figures import Figure
from kpe_core.evaluation.labels import LabelledSet
from kpe_core.evaluation.measures import DEPTHS

HEADLINES = {
    "F@5": "Sharing F@5: do the articles of a story get the same phrases?",
    "gold F1@5": "Gold F1@5: are they the labelled phrases?",
    "MAP@10": "MAP@10: are a story's earlier articles found?",
}
MAIN_FIGURES = [
    *(f"{name}@{depth}" for depth in DEPTHS for name in ("P", "R", "F")),
    *(f"gold {name}@{depth}" for depth in DEPTHS for name in ("P", "R", "F1")),
    "MAP@10",
    SPEED,
]
_WITH_INTERVAL = {"F@5", "gold F1@5"}

tabulate.MIN_PADDING = 0  # its two spare columns for each header would not fit a terminal


class Table(NamedTuple):
    figures: list[str]
    rows: list[list[str]]
    """A result's name, then a cell for each figure."""

    @classmethod
    def of(cls, results: Sequence[Result], *, details: bool = False) -> Table:
        """The main figures, or the rest."""
        measured = dict.fromkeys(name for result in results for name in result.figures)
        names = (
            [n for n in measured if n not in MAIN_FIGURES] if details else [n for n in MAIN_FIGURES if n in measured]
        )
        return cls(names, [[r.name, *(_cell(name, r.figures.get(name)) for name in names)] for r in results])

    def __str__(self) -> str:
        headers = ["method", *("\n".join(name.replace(" per ", "/").rsplit(" ", 1)) for name in self.figures)]
        if any("\n" in header for header in headers):
            headers = [header if "\n" in header else f"\n{header}" for header in headers]
        return tabulate.tabulate(
            self.rows, headers, disable_numparse=True, colalign=["left", *["right"] * len(self.figures)]
        )


def describe(labels: LabelledSet) -> str:
    parts = [f"{len(labels.articles):,} articles"]
    if labels.stories:
        parts.append(f"{sum(map(len, labels.stories)):,} in {len(labels.stories):,} labelled stories")
    if labels.with_gold:
        parts.append(f"{len(labels.with_gold):,} with gold keyphrases")
    return ", ".join(parts)


def _cell(name: str, figure: Figure | None) -> str:
    if figure is None:
        return ""
    if name == SPEED:
        return f"{figure.value:,.0f}"
    if name in _WITH_INTERVAL and figure.low is not None and figure.high is not None:
        return f"{_short(figure.value)} ({_short(figure.low, 2)}-{_short(figure.high, 2)})"
    return _short(figure.value)


def _short(value: float, digits: int = 3) -> str:
    return f"{value:.{digits}f}".removeprefix("0")
