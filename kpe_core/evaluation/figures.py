"""Figures with bootstrap intervals."""

from collections.abc import Callable, Iterable

import msgspec
import numpy as np

from kpe_core.arrays import Floats

RESAMPLES = 1000

type Tally = tuple[float, float]
"""A total and what it is out of, for one unit of resampling: a story, or an article with gold keyphrases."""


class Figure(msgspec.Struct, frozen=True, omit_defaults=True):
    """A value and its 95% interval. One unit gives no interval."""

    value: float
    low: float | None = None
    high: float | None = None


def ratio(tallies: Iterable[Tally]) -> Figure:
    return combined(lambda only: only, tallies)


def mean(values: Iterable[float]) -> Figure:
    return ratio((value, 1) for value in values)


def combined(formula: Callable[..., Floats], *tallies: Iterable[Tally]) -> Figure:
    """A formula of ratios over the same units. Every figure draws the same resamples, so a report repeats exactly."""
    table = np.array([list(column) for column in tallies], float)  # (ratios, units, 2)
    units = table.shape[1]
    random = np.random.default_rng(0)
    resampled = (table.take(random.integers(units, size=units), axis=1).sum(axis=1) for _ in range(RESAMPLES))
    totals, out_of = np.array([table.sum(axis=1), *resampled]).transpose(2, 1, 0)  # each (ratios, 1 + resamples)
    values = formula(*share(totals, out_of))
    interval = np.percentile(values[1:], [2.5, 97.5]).tolist() if units > 1 else []
    return Figure(*(round(float(value), 4) for value in (values[0], *interval)))


def share(part: Floats, whole: Floats) -> Floats:
    """Nothing out of nothing is zero."""
    return part / np.where(whole > 0, whole, 1)


def harmonic_mean(precision: Floats, recall: Floats) -> Floats:
    return share(2 * precision * recall, precision + recall)
