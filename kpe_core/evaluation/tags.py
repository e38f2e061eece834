"""Whether an article's tags are fit to publish, against an editor's."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from kpe_core.evaluation.labels import comparable
from kpe_core.events import Keyphrase

type Tags = Sequence[Sequence[str]]
"""The spellings of each."""


class TagFigures(NamedTuple):
    fit_lists: float
    """The subject is shown, and at most one tag is wrong, repeated, or missing from the first three."""
    precision: float
    key_recall: float
    subject_shown: float


def judge(keyphrases: Iterable[Keyphrase], key: Tags, fine: Tags = ()) -> TagFigures:
    """For one article. `key` are the tags that it should have, the subject first, and `fine` others that would do."""
    allowed = [set(map(comparable, spellings)) for spellings in (*key, *fine)]
    shown = [comparable(phrase.text) for phrase in keyphrases if phrase.tag_id]
    places = (next((place for place, tag in enumerate(allowed) if phrase in tag), None) for phrase in shown)
    found = {place for place in places if place is not None}
    slots = max(len(shown), min(3, len(allowed)))
    recall = sum(place < len(key) for place in found) / min(len(key), 5)
    return TagFigures(0 in found and slots - len(found) <= 1, len(found) / slots, recall, 0 in found)


def average(figures: Sequence[TagFigures]) -> TagFigures:
    return TagFigures(*np.mean(figures, axis=0).tolist())
