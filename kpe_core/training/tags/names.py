"""Fit the name tagger to labelled names."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from kpe_core.arrays import Bools, Ints
from kpe_core.model.crf import Crf, Tag
from kpe_core.model.network import Inputs, ServedNetwork
from kpe_core.tagging.kinds import KINDS, PRIVATE
from kpe_core.tagging.names import NameTagger, Passage
from kpe_core.tagging.people import name_end
from kpe_core.text.tokens import Tokens
from kpe_core.training.tags.labels import TagLabels, locate
from kpe_core.training.tags.networks import NameNetwork

PIECE = 48
"""In tokens, about. Short pieces of like length make a batch quick."""
BATCH = 48
NO_KIND = -100  # which torch's loss ignores


class NameExample(NamedTuple):
    inputs: Inputs
    opens: Bools
    """Whether each token starts a run."""
    tags: Ints
    kinds: Ints


def name_spans(tokens: Tokens, labels: TagLabels) -> Iterator[tuple[int, int, int]]:
    """The first token, last token and kind of every mention of a name. A person's comes without the title."""
    for spellings, kind in labels.with_kinds():
        if kind != "concept":
            for spelling in spellings:
                for first, last in zip(*(edge.tolist() for edge in locate(tokens, spelling)), strict=True):
                    end = name_end(tokens, first, last) if kind in ("person", "private") else last
                    yield first, end, PRIVATE if kind == "private" else KINDS.index(kind)


def name_examples(tokens: Tokens, passage: Passage, labels: TagLabels) -> Iterator[NameExample]:
    """One article in pieces. Of two names that overlap, the longer is taught."""
    read, places, inputs = passage
    tags, kinds = np.zeros(len(read), np.int64), np.full(len(read), NO_KIND)
    for first, last, kind in sorted(name_spans(tokens, labels), key=lambda span: span[0] - span[1]):
        start, stop = read.searchsorted([first, last + 1])
        if stop - start == last + 1 - first and places[stop - 1] >= last - first and not tags[start:stop].any():
            tags[start:stop], kinds[start:stop] = Tag.INSIDE, kind
            tags[start], tags[stop - 1] = Tag.BEGIN, Tag.END if last > first else Tag.SINGLE
    runs = (places == 0).nonzero()[0]
    cuts = runs[np.diff(runs // PIECE, prepend=-1) > 0].tolist()
    for piece in map(slice, cuts, [*cuts[1:], len(read)], strict=True):
        yield NameExample(inputs.take(piece), places[piece] == 0, tags[piece], kinds[piece])


def fit_names(
    network: NameNetwork, examples: Sequence[NameExample], epochs: int, rate: float, progress: bool
) -> NameTagger:
    lengths = torch.tensor([len(example.tags) for example in examples])
    batches = [batch for _ in range(epochs) for batch in _batches(lengths)]
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
    network.train()
    for batch in tqdm(batches, "Names", unit="step", disable=not progress):
        inputs, *labels = zip(*(examples[place] for place in batch.tolist()), strict=True)
        opens, tags, kinds = (torch.from_numpy(np.concatenate(arrays)) for arrays in labels)
        emissions, kind_logits = network(Inputs(*map(np.concatenate, zip(*inputs, strict=True))), lengths[batch])
        loss = torch.nn.functional.cross_entropy(kind_logits, kinds, reduction="sum") / 2
        loss -= network.crf.log_likelihoods(emissions, opens, tags).sum()
        optimiser.zero_grad()
        (loss / BATCH).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimiser.step()
        schedule.step()
    network.eval()
    return NameTagger(ServedNetwork(network.to_onnx()), Crf(network.crf.transitions.detach().numpy().copy()))


def _batches(lengths: torch.Tensor) -> list[torch.Tensor]:
    """Pieces of like length go together, since a batch takes as many steps as its longest."""
    batches = torch.split((lengths + 8 * torch.rand(len(lengths))).argsort(), BATCH)
    return [batches[place] for place in torch.randperm(len(batches)).tolist()]
