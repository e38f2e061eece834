"""The denoising autoencoder (Okura, Tagami and Tajima, 2016), whose encoding half a model keeps."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from tqdm import trange

from kpe_core.arrays import Floats

SIZE = 64
EPOCHS = 6
BATCH = 256
CORRUPTION = 0.5
TEMPERATURE = 0.1


def fit_autoencoder(articles: csr_array, rng: np.random.Generator, progress: bool) -> Floats:
    """From TF-IDF weights (articles, phrases) to the encoder's table (phrases, SIZE)."""
    start = _singular_vectors(articles, rng)
    table = nn.Parameter(torch.from_numpy(start))
    decoder = nn.Parameter(torch.from_numpy(start.copy()))
    optimiser = torch.optim.Adam([table, decoder], 2e-3, fused=True)
    for _ in trange(EPOCHS, desc="Encoder", unit="epoch", disable=not progress):
        order = rng.permutation(articles.shape[0])
        for batch in np.array_split(order, -(-len(order) // BATCH)):
            loss = _loss(articles[batch], table, decoder)
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()
    return table.detach().numpy()


def _loss(clean: csr_array, table: Tensor, decoder: Tensor) -> Tensor:
    """Two corrupted copies of an article must rebuild it, and be nearer to each other than to other articles."""
    rows, starts = torch.from_numpy(clean.indices).long(), torch.from_numpy(clean.indptr[:-1]).long()
    weights = torch.from_numpy(clean.data)

    def project(matrix: Tensor, weights: Tensor) -> Tensor:
        return nn.functional.embedding_bag(rows, matrix, starts, mode="sum", per_sample_weights=weights)

    kept = torch.rand(len(rows)) >= CORRUPTION
    codes = torch.stack([project(table, weights * mask / (1 - CORRUPTION)).tanh() for mask in (kept, ~kept)])
    # |x - Dh|² less the constant |x|², expanded so that no article is ever as wide as the vocabulary.
    error = ((codes @ (decoder.T @ decoder) - 2 * project(decoder, weights)) * codes).sum(2).mean()
    one, other = nn.functional.normalize(codes, dim=2)
    return error + nn.functional.cross_entropy(one @ other.T / TEMPERATURE, torch.arange(len(one)))


def _singular_vectors(articles: csr_array, rng: np.random.Generator) -> Floats:
    """By subspace iteration, which unlike ARPACK takes a corpus of any size. Columns past its rank are zero."""
    basis = rng.standard_normal((articles.shape[0], SIZE + 16), np.float32)
    for _ in range(4):
        basis = np.linalg.qr(articles @ (articles.T @ basis))[0]
    vectors = np.linalg.svd(articles.T @ basis, full_matrices=False)[0][:, :SIZE]
    return np.pad(vectors, ((0, 0), (0, SIZE - vectors.shape[1])))
