"""The trained network as an ONNX graph for one article.

It is written node by node because torch would export each half of a GRU layer, and the padding, separately.
"""

from collections.abc import Mapping

import numpy as np
import torch
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor, nn

from kpe_core.training.network import BiGru, FeatureLayer, Network

_INPUTS = {
    "words": (TensorProto.INT64, 1),
    "classes": (TensorProto.INT32, 2),
    "numbers": (TensorProto.FLOAT, 2),
    "slots": (TensorProto.INT64, 2),
    "phrases": (TensorProto.FLOAT, 2),
}


class Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | Tensor, **attributes: int | str | list[int]) -> str:
        """Add a node, and return the name of its output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))  # type: ignore[arg-type]
        return output

    def _constant(self, value: Tensor) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value.detach().numpy()), name))
        return name

    def linear(self, layer: nn.Linear, value: str) -> str:
        return self.op("Gemm", value, layer.weight, layer.bias, transB=1)

    def features(self, layer: FeatureLayer, words: str) -> str:
        classes = self.op("Gather", layer.classes.weight, self.op("Add", "classes", layer.offsets.int()))
        phrases = self.linear(layer.phrase_out, self.op("Relu", self.linear(layer.phrase_hidden, "phrases")))
        slotted = self.op("Gather", phrases, "slots")
        parts = [words, self.op("Flatten", classes), "numbers", self.op("Flatten", slotted)]
        return self.op("Relu", self.linear(layer.mix, self.op("Concat", *parts, axis=1)))

    def bigru(self, layer: BiGru, value: str) -> str:
        def both(name: str) -> Tensor:
            """torch keeps its gates as reset, update, new; ONNX as update, reset, new."""
            reset, update, new = torch.stack([getattr(layer.onward, name), getattr(layer.backward, name)]).chunk(3, 1)
            return torch.cat([update, reset, new], 1)

        states = self.op(
            "GRU",
            self.op("Unsqueeze", value, torch.tensor([1])),
            both("weight_ih_l0"),
            both("weight_hh_l0"),
            torch.cat([both("bias_ih_l0"), both("bias_hh_l0")], 1),
            direction="bidirectional",
            hidden_size=layer.onward.hidden_size,
            linear_before_reset=1,
        )
        return self.op("Flatten", states)  # from (tokens, directions, 1, hidden)

    def serialise(self, name: str, inputs: Mapping[str, tuple[int, int]], output: str) -> bytes:
        """`inputs` gives the type and rank of each. The output is a table of floats."""
        given = [helper.make_tensor_value_info(name, kind, [None] * rank) for name, (kind, rank) in inputs.items()]
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, [None, None])
        proto = helper.make_graph(self.nodes, name, given, [result], self.constants)
        model = helper.make_model_gen_version(proto, opset_imports=[helper.make_opsetid("", 18)])
        return bytes(model.SerializeToString())


def to_onnx(network: Network) -> bytes:
    graph = Graph()
    tokens = graph.op("Gather", network.words.weight, "words")
    if network.features:
        tokens = graph.features(network.features, tokens)
    states = graph.bigru(network.upper, graph.bigru(network.lower, tokens))
    emissions = graph.op("LogSoftmax", graph.linear(network.out, graph.op("Concat", tokens, states, axis=1)))
    return graph.serialise("tagger", _INPUTS, emissions)
