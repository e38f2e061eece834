"""Labelled articles that are kept from training, and a model's figures on them."""

from collections.abc import Sequence
from typing import IO

from msgspec.structs import replace

from kpe_core.evaluation.tags import TagFigures, average, judge
from kpe_core.extractor import Extractor
from kpe_core.model.folder import Model
from kpe_core.training.spool import Spool
from kpe_core.training.tags.labels import TagLabels, TrainingArticle

ONE_IN, MOST = 6, 1000


def hold_out(corpus: Spool[TrainingArticle], file: IO[bytes]) -> tuple[Spool[TrainingArticle], list[TrainingArticle]]:
    """The corpus without the labels of its latest labelled articles, and those articles."""
    labelled = [place for place, item in enumerate(corpus) if item.labels.key]
    latest = labelled[len(labelled) - min(len(labelled) // ONE_IN, MOST) :]
    if not latest:
        return corpus, []
    rest = Spool(TrainingArticle, file)
    for place, item in enumerate(corpus):
        rest.append(item if place < latest[0] else replace(item, labels=TagLabels()))
    return rest, [corpus[place] for place in latest]


def tag_figures(model: Model, items: Sequence[TrainingArticle]) -> TagFigures:
    found = Extractor("tags", model=model).extract_each([item.article for item in items])
    return average([judge(own, item.labels.key, item.labels.fine) for own, item in zip(found, items, strict=True)])
