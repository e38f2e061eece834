"""The name tagger's and the ranker's networks in torch, each with its export to ONNX."""

from collections.abc import Sequence

import torch
from onnx import TensorProto
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from kpe_core.model.crf import Tag
from kpe_core.model.network import Inputs
from kpe_core.model.vectors import WordVectors
from kpe_core.tagging import features, names
from kpe_core.tagging.kinds import KINDS
from kpe_core.tagging.ranker import CHANCES
from kpe_core.training.crf import TrainableCrf
from kpe_core.training.export import Graph
from kpe_core.training.network import BiGru

WORD_SIZE, CLASS_SIZE = 8, 6
_PRIVACY_SIZE = 24
DROPOUT = 0.25
"""Of whole words too, since most of tomorrow's names will be unknown."""
_INPUTS = {
    "numbers": (TensorProto.FLOAT, 2),
    "words": (TensorProto.INT32, 2),
    "classes": (TensorProto.INT32, 2),
    "vectors": (TensorProto.FLOAT, 2),
}


class InputLayer(nn.Module):
    """Numbers, words and classes as one vector. The first word is read in full, and every word in brief."""

    vectors: Tensor
    mean: Tensor
    scale: Tensor

    def __init__(self, vectors: WordVectors, numbers: int, words: int, classes: Sequence[int], size: int) -> None:
        super().__init__()
        rows, width = vectors.table.shape
        self.register_buffer("vectors", torch.from_numpy(vectors.table), persistent=False)
        self.register_buffer("mean", torch.zeros(numbers))
        self.register_buffer("scale", torch.ones(numbers))
        self.offsets = torch.tensor([0, *classes[:-1]]).cumsum(0).int()
        self.brief = nn.Linear(width, WORD_SIZE, bias=False)
        self.words, self.classes = nn.Embedding(rows, WORD_SIZE), nn.Embedding(sum(classes), CLASS_SIZE)
        for table in self.words, self.classes:
            nn.init.zeros_(table.weight)  # what the labels never show then says nothing
        self.mix = nn.Linear(numbers + width + words * WORD_SIZE + len(classes) * CLASS_SIZE, size)
        self.dropout = nn.Dropout(DROPOUT)

    def standardise(self, numbers: Tensor) -> None:
        self.mean, self.scale = numbers.mean(0), 1 / (numbers.std(0, correction=0) + 0.05)

    def scaled(self, numbers: Tensor) -> Tensor:
        return (numbers - self.mean) * self.scale

    def export_scaled(self, graph: Graph) -> str:
        return graph.op("Mul", graph.op("Sub", "numbers", self.mean), self.scale)

    def forward(self, inputs: Inputs) -> Tensor:
        numbers, words, classes = map(torch.from_numpy, inputs)
        if self.training:
            words = words * (torch.rand(words.shape) >= DROPOUT)
        vectors = nn.functional.embedding(words, self.vectors)
        brief = self.brief(vectors) + self.words(words)
        lexical = torch.cat([vectors[:, 0], brief.flatten(1), self.classes(classes + self.offsets).flatten(1)], 1)
        mixed: Tensor = self.mix(torch.cat([self.scaled(numbers), self.dropout(lexical)], 1)).relu()
        return mixed

    def export(self, graph: Graph) -> str:
        op = graph.op
        brief = op("Gather", self.brief(self.vectors) + self.words.weight, "words")
        parts = [
            self.export_scaled(graph),
            op("Flatten", op("Gather", "vectors", op("Gather", "words", torch.tensor([0]), axis=1))),
            op("Flatten", brief),
            op("Flatten", op("Gather", self.classes.weight, op("Add", "classes", self.offsets))),
        ]
        return op("Relu", graph.linear(self.mix, op("Concat", *parts, axis=1)))


class NameNetwork(nn.Module):
    def __init__(self, vectors: WordVectors, size: int = 48, hidden: int = 24) -> None:
        super().__init__()
        self.inputs = InputLayer(vectors, names.NUMBERS, names.WORDS, names.class_sizes(), size)
        self.gru = BiGru(size, hidden)
        self.tags, self.kinds = (nn.Linear(size + 2 * hidden, outputs) for outputs in (len(Tag), len(KINDS)))
        self.crf = TrainableCrf()
        self.dropout = nn.Dropout(0.1)

    def forward(self, inputs: Inputs, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Log probabilities (tokens, Tag) and logits (tokens, KINDS), for passages that lie end to end."""
        tokens = self.dropout(self.inputs(inputs))
        padded = pad_sequence(list(tokens.split(lengths.tolist())))
        states = self.gru(padded, lengths).transpose(0, 1)[torch.arange(len(padded)) < lengths[:, None]]
        both = torch.cat([tokens, states], 1)
        return self.tags(both).log_softmax(1), self.kinds(both)

    def to_onnx(self) -> bytes:
        graph = Graph()
        tokens = self.inputs.export(graph)
        both = graph.op("Concat", tokens, graph.bigru(self.gru, tokens), axis=1)
        tags, kinds = graph.linear(self.tags, both), graph.linear(self.kinds, both)
        output = graph.op("Concat", graph.op("LogSoftmax", tags), graph.op("Softmax", kinds), axis=1)
        return graph.serialise("names", _INPUTS, output)


class RankerNetwork(nn.Module):
    """Two dense layers. Between them, each phrase is compared with the strongest of its rivals.

    Who is private is judged by two layers of their own, which a newsroom's taste in tags then cannot move.
    """

    def __init__(
        self, vectors: WordVectors, numbers: int, size: int = 128, hidden: int = 64, contest: int = 16
    ) -> None:
        super().__init__()
        self.inputs = InputLayer(vectors, numbers, features.WORDS, features.class_sizes(), size)
        self.strength = nn.Linear(size, contest)
        self.hidden = nn.Linear(size + features.RIVALRIES * contest, hidden)
        self.chances, self.kinds = nn.Linear(hidden, CHANCES - 1), nn.Linear(hidden, len(KINDS))
        self.signs, self.private = nn.Linear(numbers, _PRIVACY_SIZE), nn.Linear(_PRIVACY_SIZE, 1)
        nn.init.constant_(self.chances.bias, -3)  # few phrases are tags
        self.dropout = nn.Dropout(0.35)

    def freeze_privacy(self) -> None:
        for layer in self.signs, self.private:
            layer.requires_grad_(False)

    def forward(self, inputs: Inputs, rivals: Tensor) -> tuple[Tensor, Tensor]:
        """Logits (phrases, CHANCES) and (phrases, KINDS). See `Features.rivals`."""
        phrases = self.dropout(self.inputs(inputs))
        own = self.strength(phrases).relu()
        best = (
            torch.zeros_like(own).scatter_reduce(0, row[:, None].expand_as(own), own, "amax")[row] for row in rivals
        )
        hidden = self.hidden(torch.cat([phrases, *(strongest - own for strongest in best)], 1)).relu()
        signs = self.dropout(self.signs(self.inputs.scaled(torch.from_numpy(inputs.numbers))).relu())
        return torch.cat([self.chances(hidden), self.private(signs)], 1), self.kinds(hidden)

    def to_onnx(self) -> bytes:
        graph = Graph()
        op, phrases = graph.op, self.inputs.export(graph)
        own, gaps = op("Relu", graph.linear(self.strength, phrases)), []
        for rivalry in range(features.RIVALRIES):
            row = op("Transpose", op("Gather", "rivals", torch.tensor([rivalry])))
            best = op("ScatterND", own, row, own, reduction="max")  # a group's own row is one of its members
            gaps.append(op("Sub", op("GatherND", best, row), own))
        hidden = op("Relu", graph.linear(self.hidden, op("Concat", phrases, *gaps, axis=1)))
        chances, kinds = graph.linear(self.chances, hidden), graph.linear(self.kinds, hidden)
        signs = op("Relu", graph.linear(self.signs, self.inputs.export_scaled(graph)))
        chances = op("Concat", chances, graph.linear(self.private, signs), axis=1)
        output = op("Concat", op("Sigmoid", chances), op("Softmax", kinds), axis=1)
        return graph.serialise("ranker", _INPUTS | {"rivals": (TensorProto.INT64, 2)}, output)
