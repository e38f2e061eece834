"""Fit the sieve, by logistic regression."""

from collections.abc import Iterable

import numpy as np
from scipy.special import expit

from kpe_core.model.lexicon import Lexicon
from kpe_core.tagging.candidates import find_tag_candidates
from kpe_core.tagging.sieve import CLASSES, NUMBERS, Sieve, describe
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import tokenise
from kpe_core.training.tags.labels import TrainingArticle, ids_of

_SIZE = NUMBERS + CLASSES * len(Pos)
_NEWTON_STEPS = 10


def fit_sieve(lessons: Iterable[tuple[TrainingArticle, Lexicon]]) -> Sieve:
    tables, targets = [], []
    for item, lexicon in lessons:
        if len(candidates := find_tag_candidates(tokens := tokenise(item.article), lexicon)):
            numbers, classes = describe(tokens, candidates, lexicon.lookup(candidates.ids))
            table = np.zeros((len(candidates), _SIZE), np.float32)
            table[:, :NUMBERS] = numbers.T
            np.put_along_axis(table, classes.T, 1, axis=1)
            tables.append(table)
            targets.append(np.isin(candidates.ids, ids_of(item.labels.tags)))
    table, target, weights = np.concatenate(tables), np.concatenate(targets), np.zeros(_SIZE, np.float32)
    for _ in range(_NEWTON_STEPS):
        chances = expit(table @ weights)
        curvature = table.T @ (table * (chances * (1 - chances))[:, None]) + np.eye(_SIZE)
        weights += np.linalg.solve(curvature, table.T @ (target - chances) - weights)
    return Sieve(weights)
