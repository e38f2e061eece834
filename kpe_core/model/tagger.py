"""The BiGRU-CRF as it is served: the network in ONNX Runtime, the CRF in numpy."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from kpe_core.arrays import Floats, Ints
from kpe_core.model.crf import Crf
from kpe_core.model.features import Features, Featuriser
from kpe_core.text.candidates import Candidates
from kpe_core.text.tokens import Tokens

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


@dataclass
class Tagger:
    featuriser: Featuriser
    network: bytes
    """In ONNX."""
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
        emissions: Floats = self._session.run(None, features._asdict())[0]
        return emissions

    @cached_property
    def _session(self) -> InferenceSession:
        """Started on first use: a process that only links never pays for it."""
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # no pool, so nothing spins
        options.enable_mem_pattern = False  # it would keep a plan for every length of article
        return onnxruntime.InferenceSession(self.network, options, providers=["CPUExecutionProvider"])
