"""Fit the BiGRU-CRF to the teacher's tags."""

from collections.abc import Iterator

import torch
from torch import Tensor
from tqdm import tqdm

from kpe_core.arrays import Ints
from kpe_core.model.crf import Tag
from kpe_core.training.crf import TrainableCrf
from kpe_core.training.examples import Example
from kpe_core.training.network import Network
from kpe_core.training.spool import Spool

BATCH = 32
LEARNING_RATE = 1e-2
WEIGHT_DECAY = 0.05
_POOL = 20 * BATCH


def fit_tagger(network: Network, crf: TrainableCrf, examples: Spool[Example], draws: Ints, progress: bool) -> None:
    """Learn from the examples that `draws` lists, in random order."""
    parameters = [*network.parameters(), *crf.parameters()]
    optimiser = torch.optim.AdamW(parameters, LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    steps = -(-len(draws) // BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    network.train()
    for batch in tqdm(_batches(examples, draws), "Tagger", steps, unit="step", disable=not progress):
        loss = -crf.log_likelihoods(*_scored(network, batch)).sum() / len(batch)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(parameters, 10)
        optimiser.step()
        schedule.step()
    network.eval()


@torch.no_grad()
def agreement(network: Network, crf: TrainableCrf, examples: Spool[Example], unseen: Ints) -> float:
    """F1 of the spans that Viterbi tags against those that the teacher tagged."""
    both = either = 0
    for batch in _batches(examples, unseen):
        emissions, opens, tags = _scored(network, batch)
        found, wanted = _spans(crf.viterbi(emissions, opens)), _spans(tags)
        both, either = both + len(found & wanted), either + len(found) + len(wanted)
    return 2 * both / max(either, 1)


def _spans(tags: Tensor) -> set[tuple[int, int]]:
    single = tags == Tag.SINGLE
    firsts, lasts = ((single | (tags == edge)).nonzero()[:, 0].tolist() for edge in (Tag.BEGIN, Tag.END))
    return set(zip(firsts, lasts, strict=True))


def _batches(examples: Spool[Example], order: Ints) -> Iterator[list[Example]]:
    """Articles of like length go together, since a batch takes as many steps as its longest."""
    for start in range(0, len(order), _POOL):
        pool = sorted((examples[index] for index in order[start : start + _POOL]), key=lambda own: len(own.tags))
        for batch in torch.randperm(-(-len(pool) // BATCH)).tolist():
            yield pool[batch * BATCH : (batch + 1) * BATCH]


def _scored(network: Network, batch: list[Example]) -> tuple[Tensor, Tensor, Tensor]:
    joined = Example.join(batch)
    emissions = network(joined.features, torch.tensor([len(example.tags) for example in batch]))
    return emissions, torch.from_numpy(joined.opens), torch.from_numpy(joined.tags).long()
