"""The random walk that every graph ranker takes."""

import math
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import numpy as np

from kpe_core.arrays import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type Damping = Annotated[float, msgspec.Meta(gt=0, le=0.99)]
type Graph = "Floats | csr_array[np.float64]"
"""Edge weights: [from, to]."""

_LARGEST_DENSE = 600
_TOLERANCE = 1e-6


def undirected(size: int, one_end: Ints, other_end: Ints) -> Graph:
    """Each listed pair adds 1 to the weight of its edge."""
    rows, columns = np.concatenate([one_end, other_end]), np.concatenate([other_end, one_end])
    if size <= _LARGEST_DENSE:
        return np.bincount(rows * size + columns, minlength=size * size).reshape(size, size).astype(float)
    from scipy.sparse import csr_array  # slow to import, and slower than numpy on an ordinary article

    return csr_array((np.ones(len(rows)), (rows, columns)), shape=(size, size))


def pagerank(graph: Graph, damping: float, restart: Floats | None = None) -> Floats:
    """Scores that sum to 1. `restart` need not, and is uniform if left out."""
    out_weights: Floats = graph.sum(axis=1)
    restart = np.ones(len(out_weights)) if restart is None else restart
    # A walker at a dead end restarts, which only rescales the solution. So let it vanish, and rescale at the end.
    step: Any = graph.T * (damping / np.where(out_weights > 0, out_weights, 1))
    visits: Floats = restart
    for _ in range(math.ceil(math.log(_TOLERANCE, damping))):
        visits = step.dot(visits)
        visits += restart
    return visits / (visits.sum() or 1)
