"""Names for the array types that the package passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Ids: TypeAlias = NDArray[np.uint32]
"""Hashes of keys. Words and phrases are compared by these, so that few strings are ever made."""
