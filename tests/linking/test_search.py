import numpy as np
import pytest

from kpe_core.linking import vector_index
from kpe_core.linking.neighbours import FOCUS_SHARE, cosines
from kpe_core.linking.vector_index import VectorIndex, rebuild_due
from tests.linking.newsroom import Newsroom


def clustered(count, size=32):
    random = np.random.default_rng(0)
    centres = random.standard_normal((count // 10, size))
    vectors = centres[random.integers(len(centres), size=count)] + 0.3 * random.standard_normal((count, size))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def test_cosines_agree_with_a_plain_loop():
    newsroom = Newsroom()
    newsroom.publish_samples()
    entries = list(newsroom.linker.window.entries.values())

    def dot(a, a_values, b, b_values):
        theirs = dict(zip(b.ids.tolist(), b_values.tolist(), strict=True))
        return sum(value * theirs.get(id_, 0) for id_, value in zip(a.ids.tolist(), a_values.tolist(), strict=True))

    for a in entries:
        expected = [
            (1 - FOCUS_SHARE) * dot(a, a.weights, b, b.weights)
            + FOCUS_SHARE * (dot(a, a.focus, b, b.weights) * dot(a, a.weights, b, b.focus)) ** 0.5
            for b in entries
        ]
        assert cosines(a, entries) == pytest.approx(expected)


def test_every_vector_is_found_at_once_and_through_rebuilds():
    vectors = clustered(4000)
    index = VectorIndex(np.empty(0, np.int64), vectors[:0])
    for serial, vector in enumerate(vectors):
        index.add(serial, vector)
        assert serial in index.nearest(vector, 3)
    assert index.indexed + index.buffered == len(vectors)
    assert 0 < index.buffered < 2 * rebuild_due(index.indexed)
    exact = np.argsort(vectors[:200] @ vectors.T)[:, -5:]
    found = sum(
        len(set(index.nearest(vector, 5)) & set(best)) for vector, best in zip(vectors, exact.tolist(), strict=False)
    )
    assert found / exact.size >= 0.95


def test_what_is_removed_is_never_found_and_leaves_at_the_next_rebuild():
    vectors = clustered(4000)
    index = VectorIndex(np.arange(2000), vectors[:2000])
    for serial in range(1000):
        index.remove(serial)
    assert min(serial for vector in vectors[:100] for serial in index.nearest(vector, 10)) >= 1000
    for serial in range(2000, 4000):
        index.add(serial, vectors[serial])
    assert index.indexed + index.buffered == 3000


def test_an_annoy_that_answers_with_one_neighbour_is_exposed(monkeypatch):
    class Broken(vector_index.AnnoyIndex):
        def get_nns_by_vector(self, *arguments):
            return super().get_nns_by_vector(*arguments)[:1]

    monkeypatch.setattr(vector_index, "AnnoyIndex", Broken)
    with pytest.raises(RuntimeError, match="disagrees with exact search"):
        VectorIndex(np.arange(2000), clustered(2000))
