"""A comparison as one HTML page that loads nothing else."""

from collections.abc import Sequence
from importlib.resources import files

import jinja2

from kpe_core.evaluation.comparison import Result
from kpe_core.evaluation.labels import LabelledSet, comparable
from kpe_core.evaluation.meanings import MEANINGS
from kpe_core.evaluation.measures import Output
from kpe_core.evaluation.table import HEADLINES, Table, describe

_STORIES_SHOWN = 4
_ARTICLES_OF_A_STORY = 3
_PHRASES_SHOWN = 5


def render(name: str, labels: LabelledSet, outcomes: Sequence[tuple[Result, Output]]) -> str:
    charts = {figure: title for figure, title in HEADLINES.items() if figure in outcomes[0][0].figures}
    ranked_by = "gold F1@5" if "gold F1@5" in charts else "F@5"
    outcomes = sorted(outcomes, key=lambda outcome: -outcome[0].figures[ranked_by].value)
    results = [result for result, _ in outcomes]
    source = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True).from_string(
        source
    )
    return template.render(
        name=name,
        summary=describe(labels),
        results=results,
        charts=charts,
        ranked_by=ranked_by,
        meanings=MEANINGS,
        tables=[Table.of(results), Table.of(results, details=True)],
        samples=[
            {
                "articles": [labels.items[place] for place in places],
                "rows": [(result.name, _cells(labels, places, output)) for result, output in outcomes],
            }
            for places in _samples(labels)
        ],
    )


def _samples(labels: LabelledSet) -> list[list[int]]:
    """Groups of articles to show side by side. They are spread evenly over the file, not picked by their scores."""
    gold, size = labels.with_gold, _ARTICLES_OF_A_STORY
    groups = labels.stories or [gold[start : start + size] for start in range(0, len(gold), size)]
    return [group[:size] for group in groups[:: max(len(groups) // _STORIES_SHOWN, 1)][:_STORIES_SHOWN]]


def _cells(labels: LabelledSet, places: list[int], output: Output) -> list[list[tuple[str, bool, bool]]]:
    """Each article's best phrases, with whether another of its story that is shown has it, and whether it is gold."""
    tops = {place: output.phrases[place][:_PHRASES_SHOWN] for place in places}
    cells = []
    for place in places:
        others = {comparable(phrase) for other in places if other != place and labels.stories for phrase in tops[other]}
        gold = {comparable(spelling) for spellings in labels.items[place].keyphrases for spelling in spellings}
        cells.append([(phrase, comparable(phrase) in others, comparable(phrase) in gold) for phrase in tops[place]])
    return cells
