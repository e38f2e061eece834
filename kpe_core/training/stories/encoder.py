"""Trains the encoder on pairs that need no labels, through the same terms and weights that it is served."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from kpe_core.arrays import Floats, Ids, Ints, ranges
from kpe_core.model.stories import TermCounts, TermEncoder, emphasis
from kpe_core.model.vocabulary import rows_of
from kpe_core.training.stories.corpus import Terms

SIZE = 96
MOST_TERMS, LEAST_HOLDERS = 50_000, 4
EPOCHS, BATCH = 3, 512
DROPOUT = 0.3
TEMPERATURE = 0.15
RATE = 0.03
_SPREAD = 0.05  # of a new row
_SETTLED = 1e-4
"""The squared gradients that a row of the starting encoder is taken to have seen, so that it moves slowly."""


def fit_encoder(
    texts: Sequence[Terms],
    pairs: Ints,
    counts: TermCounts,
    start: TermEncoder | None,
    rng: np.random.Generator,
    progress: bool,
) -> TermEncoder:
    """Each row of `pairs` is two places in `texts`, which learn to be nearer each other than the rest of a batch."""
    if start and len(pairs) < BATCH:
        return start
    commonest = (-counts.holders).argsort(kind="stable")[:MOST_TERMS]
    chosen = np.sort(commonest[counts.holders[commonest] >= LEAST_HOLDERS])
    vocabulary = counts.ids[chosen]
    rarity = np.log(counts.articles / np.append(counts.articles, counts.holders[chosen] - 0.5)).astype(np.float32)
    table = _SPREAD * rng.standard_normal((len(rarity), start.size if start else SIZE), np.float32)
    squares = np.zeros(len(table), np.float32)
    if start:
        old = np.append(0, rows_of(vocabulary, start.vocabulary))
        table[old > 0] = start.table[old[old > 0]] * (start.scales[old[old > 0]] / rarity[old > 0])[:, None]
        squares[old > 0] = _SETTLED

    bags = _Bags(texts, vocabulary, rarity)
    batches = [each for _ in range(EPOCHS) for each in np.array_split(rng.permutation(pairs), len(pairs) // BATCH or 1)]
    for batch in tqdm(batches, "Story encoder", unit="batch", disable=not progress):
        used, columns, offsets, weights = bags.draw(batch.T.ravel(), rng)
        rows = torch.from_numpy(table[used]).requires_grad_()
        sums = nn.functional.embedding_bag(columns, rows, offsets, mode="sum", per_sample_weights=weights)
        gradient = torch.autograd.grad(_loss(*nn.functional.normalize(sums).chunk(2)), rows)[0].numpy()
        # Adagrad with one rate a row, on the rows that the batch used: a fraction of the work of a full step.
        squares[used] += np.square(gradient).mean(axis=1)
        table[used] -= gradient * (RATE / (np.sqrt(squares[used, None]) + 1e-8))

    encoder = _quantised(vocabulary, table * rarity[:, None])
    if start:
        return encoder  # in the axes that the networks know
    # The networks read the first dimensions alone, so those must be the ones along which articles differ most.
    sample = (texts[at] for at in rng.choice(pairs.ravel(), 5000).tolist())
    vectors = np.array([encoder(terms["id"], emphasis(terms["zone"], terms["count"])) for terms in sample])
    axes = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)[2]
    return _quantised(vocabulary, table * rarity[:, None] @ axes.T)


def _loss(one: Tensor, other: Tensor) -> Tensor:
    logits, target = one @ other.T / TEMPERATURE, torch.arange(len(one))
    return nn.functional.cross_entropy(logits, target) + nn.functional.cross_entropy(logits.T, target)


def _quantised(vocabulary: Ids, table: Floats) -> TermEncoder:
    scales = np.abs(table).max(axis=1) / 127
    return TermEncoder(vocabulary, (table / np.maximum(scales, 1e-9)[:, None]).round().astype(np.int8), scales)


class _Bags:
    """Texts as rows of the table and their weights, end to end."""

    def __init__(self, texts: Sequence[Terms], vocabulary: Ids, rarity: Floats) -> None:
        terms = np.concatenate(texts)
        self._rows = rows_of(terms["id"], vocabulary)
        self._weights = emphasis(terms["zone"], terms["count"]) * rarity[self._rows]
        self._lengths = np.array(list(map(len, texts)))
        self._starts = self._lengths.cumsum() - self._lengths

    def draw(self, texts: Ints, rng: np.random.Generator) -> tuple[Ints, Tensor, Tensor, Tensor]:
        """The rows that these texts use, and `embedding_bag`'s arguments over those, with some terms dropped."""
        at = ranges(self._starts[texts], self._lengths[texts])
        kept = (rng.random(len(at)) >= DROPOUT) & (self._rows[at] > 0)
        used, columns = np.unique(self._rows[at[kept]], return_inverse=True)
        offsets = np.arange(len(texts)).repeat(self._lengths[texts])[kept].searchsorted(np.arange(len(texts)))
        return used, torch.from_numpy(columns), torch.from_numpy(offsets), torch.from_numpy(self._weights[at[kept]])
