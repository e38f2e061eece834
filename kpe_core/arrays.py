"""The array types that the package passes around, and a few idioms on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Bools = NDArray[np.bool_]
type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Ids = NDArray[np.uint32]
"""Hashes of keys. Words and phrases are compared by these, so that few strings are ever made."""


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`range(start, start + length)` for each pair, end to end."""
    shifts: Ints = (starts - lengths.cumsum() + lengths).repeat(lengths)
    return shifts + np.arange(len(shifts))


def owners(bounds: Ints) -> Ints:
    """For each item, the i for which it lies in `bounds[i]:bounds[i + 1]`."""
    return np.arange(len(bounds) - 1).repeat(bounds[1:] - bounds[:-1])


def find(ascending: Ids, wanted: Ids) -> tuple[Ints, Bools]:
    """For each wanted id, a valid index into `ascending`, which is not empty, and whether the id is there."""
    at = ascending[:-1].searchsorted(wanted)
    return at, ascending[at] == wanted


def distinct[Item: np.integer[Any]](values: NDArray[Item]) -> tuple[NDArray[Item], Ints]:
    """`np.unique` with its inverse, in half the time on arrays as short as ours."""
    ascending = np.sort(values)
    new = np.ones(len(values), bool)
    np.not_equal(ascending[1:], ascending[:-1], out=new[1:])
    unique = ascending[new]
    return unique, unique.searchsorted(values)


def unit(vector: Floats) -> Floats:
    """Scaled to length 1, unless it is zero."""
    return (vector / (np.sqrt(vector @ vector) or 1)).astype(np.float32)
