"""The BiGRU-CRF as it is served: the network in ONNX Runtime, the CRF in numpy."""

from dataclasses import dataclass

import numpy as np

from kpe_core.arrays import Floats, Ints
from kpe_core.model.crf import Crf
from kpe_core.model.features import Features, Featuriser
from kpe_core.model.network import ServedNetwork
from kpe_core.text.candidates import Candidates
from kpe_core.text.tokens import Tokens


@dataclass
class Tagger:
    featuriser: Featuriser
    network: ServedNetwork
    crf: Crf

    def probabilities(self, tokens: Tokens, candidates: Candidates, seen: Ints) -> Floats:
        """For each phrase, the probability that it is a keyphrase. `seen` holds their background counts."""
        if not len(candidates):
            return np.empty(0, np.float32)
        features, places, first, last = self.featuriser(tokens, candidates, seen)
        emissions = np.concatenate([self.emissions(own) for own in features if len(own.words)])
        spans = self.crf.span_probabilities(emissions, places, first, last)
        means: Floats = np.add.reduceat(spans, candidates.bounds[:-1]) / candidates.counts
        return means.astype(np.float32)

    def emissions(self, features: Features) -> Floats:
        """(tokens, Tag). One article a call, so that no result can depend on a batch."""
        return self.network(features._asdict())
