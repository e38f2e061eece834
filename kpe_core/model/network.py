"""A trained network as it is served, in ONNX Runtime."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from kpe_core.arrays import Floats, Ints

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


class Inputs(NamedTuple):
    """What the name tagger reads of each token, or the ranker of each phrase."""

    numbers: Floats
    words: Ints
    """Rows of the word vectors."""
    classes: Ints

    def take(self, rows: slice) -> Inputs:
        return Inputs(self.numbers[rows], self.words[rows], self.classes[rows])


@dataclass
class ServedNetwork:
    onnx: bytes

    def __call__(self, inputs: Mapping[str, Floats | Ints]) -> Floats:
        output: Floats = self._session.run(None, inputs)[0]
        return output

    @cached_property
    def _session(self) -> InferenceSession:
        """Started on first use: a process that only links never pays for it."""
        import onnxruntime

        # For a program that imported ONNX Runtime before kpe_core could set ORT_DISABLE_TELEMETRY.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # no pool, so nothing spins
        options.enable_mem_pattern = False  # it would keep a plan for every length of article
        return onnxruntime.InferenceSession(self.onnx, options, providers=["CPUExecutionProvider"])
