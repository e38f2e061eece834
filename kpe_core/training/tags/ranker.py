"""Fit the ranker to editors' tags."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from kpe_core.arrays import Floats, Ints
from kpe_core.model.network import Inputs, ServedNetwork
from kpe_core.tagging.features import Features
from kpe_core.tagging.kinds import KINDS, PERSON, PRIVATE
from kpe_core.tagging.ranker import CHANCES, Scores
from kpe_core.training.tags.labels import TagLabels, ids_of
from kpe_core.training.tags.names import name_spans
from kpe_core.training.tags.networks import RankerNetwork

BATCH = 16
UNKNOWN = -1
_WEIGHTS = torch.tensor([1, 1, 1, 3])  # private people are few, and matter most


class RankerExample(NamedTuple):
    """One article's phrases, or those of several end to end."""

    inputs: Inputs
    rivals: Ints
    chances: Floats
    """(phrases, CHANCES), or UNKNOWN."""
    kinds: Floats
    """(phrases, KINDS): probabilities, or zeros where the kind is not known."""

    @classmethod
    def of(cls, features: Features, inputs: Inputs, labels: TagLabels, guess: Scores | None) -> Self:
        """What the labels leave open is taught as an earlier model would `guess`, so that it is not forgotten."""
        ids = features.candidates.ids
        chances, kinds = np.full((len(ids), CHANCES), UNKNOWN, np.float32), np.zeros((len(ids), len(KINDS)), np.float32)
        if guess:
            chances[:], kinds[:] = (
                np.stack(guess[:CHANCES], axis=1),
                guess.kinds * np.maximum(guess.fit, guess.private)[:, None],
            )
        if labels.key:
            chances[:, :3] = np.stack(
                [np.isin(ids, ids_of(tags)) for tags in (labels.tags, labels.key, labels.key[:1])], 1
            )
            if labels.names is not None:
                chances[:, 3] = _holds_private_name(features, labels)
        for spellings, kind in labels.with_kinds():
            kinds[np.isin(ids, ids_of((spellings,)))] = np.eye(len(KINDS))[
                PERSON if kind == "private" else KINDS.index(kind)
            ]
        return cls(inputs._replace(numbers=inputs.numbers.astype(np.float16)), features.rivals(), chances, kinds)

    @classmethod
    def join(cls, examples: Sequence[Self]) -> Self:
        inputs, rivals, chances, kinds = zip(*examples, strict=True)
        numbers, words, classes = map(np.concatenate, zip(*inputs, strict=True))
        shifts = np.cumsum([0, *map(len, chances[:-1])])
        shifted = np.concatenate([own + shift for own, shift in zip(rivals, shifts, strict=True)], axis=1)
        return cls(
            Inputs(numbers.astype(np.float32), words, classes), shifted, np.concatenate(chances), np.concatenate(kinds)
        )


def _holds_private_name(features: Features, labels: TagLabels) -> Floats:
    candidates, private = features.candidates, np.zeros(len(features.tokens) + 1, bool)
    for first, last, kind in name_spans(features.tokens, labels):
        private[first + 1 : last + 2] |= kind == PRIVATE
    before = private.cumsum()
    mentions = np.add.reduceat(before[candidates.last + 1] > before[candidates.first], features.firsts, dtype=np.intp)
    shares: Floats = mentions / features.counts
    return shares


def fit_ranker(
    network: RankerNetwork, examples: Sequence[RankerExample], epochs: int, rate: float, progress: bool
) -> ServedNetwork:
    batches = [batch for _ in range(epochs) for batch in torch.split(torch.randperm(len(examples)), BATCH)]
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
    network.train()
    for batch in tqdm(batches, "Ranker", unit="step", disable=not progress):
        inputs, *arrays = RankerExample.join([examples[place] for place in batch.tolist()])
        rivals, chances, kinds = map(torch.from_numpy, arrays)
        chance_logits, kind_logits = network(inputs, rivals)
        known = (chances != UNKNOWN).float()
        loss = binary_cross_entropy_with_logits(chance_logits, chances * known, known * _WEIGHTS, reduction="sum")
        loss -= (kind_logits.log_softmax(1) * kinds).sum() / 2
        optimiser.zero_grad()
        (loss / BATCH).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
    network.eval()
    return ServedNetwork(network.to_onnx())
