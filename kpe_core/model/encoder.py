"""The encoding half of the denoising autoencoder: an article's phrases in, a short vector out."""

from dataclasses import dataclass

import numpy as np

from kpe_core.arrays import Floats, Ids
from kpe_core.model.vocabulary import rows_of


@dataclass(slots=True)
class Encoder:
    vocabulary: Ids
    table: Floats
    """(vocabulary + 1, size). Row 0, for unknown phrases, is zero."""

    @property
    def size(self) -> int:
        return int(self.table.shape[1])

    def encode(self, ids: Ids, weights: Floats) -> Floats:
        """A unit vector from phrases and their unit-length TF-IDF weights; zero if no phrase is known."""
        rows = self.table.take(rows_of(ids, self.vocabulary), axis=0)
        vector: Floats = np.tanh(weights.astype(np.float32, copy=False) @ rows)
        return vector / (float(vector @ vector) ** 0.5 or 1.0)
