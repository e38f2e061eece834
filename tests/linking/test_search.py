import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from kpe_core.arrays import distinct
from kpe_core.linking.retrieval import index, vector_index
from kpe_core.linking.retrieval.features import VIEWS
from kpe_core.linking.retrieval.postings import Postings, key_terms
from kpe_core.linking.retrieval.vector_index import VectorIndex
from kpe_core.linking.scoring.pairs import COLUMNS, compare
from tests.linking.newsroom import Newsroom


def clustered(count, size=32):
    random = np.random.default_rng(0)
    centres = random.standard_normal((count // 10, size))
    vectors = centres[random.integers(len(centres), size=count)] + 0.3 * random.standard_normal((count, size))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def test_likeness_agrees_with_a_plain_loop():
    newsroom = Newsroom()
    newsroom.publish_samples()
    entries = list(newsroom.linker.window.entries.values())

    def cosine(a, b, kinds, last):
        ours, theirs = ({id_: rest for id_, *rest in entry.features.weighed_terms.tolist()} for entry in (a, b))
        lengths = [
            sum(w * w for w, kind, zone in own.values() if kind in kinds and zone <= last) for own in (ours, theirs)
        ]
        shared = [zip(ours[id_], theirs[id_], strict=True) for id_ in ours.keys() & theirs.keys()]
        dot = sum(w[0] * w[1] for w, kind, zone in shared if min(kind) in kinds and max(zone) <= last)
        return dot / ((lengths[0] * lengths[1]) ** 0.5 + 0.05)

    for a in entries[::4]:
        expected = np.array([[cosine(a, b, *view) for view in VIEWS.values()] for b in entries])
        assert compare(a, entries)[:, COLUMNS["likeness"]] ** 2 == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("articles_a_lookalike", "rescored"), [(1000, 2), (30, 3), (1, 4)])
def test_a_larger_window_has_more_candidates_rescored_up_to_a_limit(monkeypatch, articles_a_lookalike, rescored):
    newsroom = Newsroom()
    newsroom.publish_samples()
    window = newsroom.linker.window
    monkeypatch.setattr(index, "_FROM_POSTINGS", 2)
    monkeypatch.setattr(index, "_MOST_FROM_POSTINGS", 4)
    monkeypatch.setattr(index, "_ARTICLES_A_LOOKALIKE", articles_a_lookalike)
    assert (
        max(len({entry, *window.index.candidates(entry, False)}) for entry in window.index.entries.values()) == rescored
    )


def test_postings_agree_with_a_plain_loop_however_they_were_made():
    newsroom = Newsroom()
    newsroom.publish_samples()
    entries = [replace(entry, serial=entry.serial + 2**39) for entry in newsroom.linker.window.index.entries.values()]
    loaded, added = Postings(entries), Postings([])
    for entry in entries:
        added.add(entry)
    assert loaded.buckets == added.buckets

    terms = {entry.serial: dict(zip(*key_terms(entry), strict=True)) for entry in entries}
    for entry in entries:
        ours = terms[entry.serial]
        shared = {serial: sum(ours[id_] * theirs.get(id_, 0) for id_ in ours) for serial, theirs in terms.items()}
        sharing = sorted(filter(shared.get, shared), key=shared.get)
        assert loaded.closest(entry, 99) == sorted(sharing)
        best = sorted(map(shared.get, loaded.closest(entry, 3)))
        assert best == pytest.approx([shared[serial] for serial in sharing[-3:]], abs=1e-3)


@given(st.lists(st.integers(0, 9)))
def test_distinct_is_numpys_unique(values):
    values = np.array(values, np.uint32)
    np.testing.assert_equal(distinct(values), np.unique(values, return_inverse=True))


@pytest.mark.parametrize("full_segment", [vector_index.FULL_SEGMENT, 1024])
def test_every_vector_is_found_at_once_and_through_rebuilds(monkeypatch, full_segment):
    monkeypatch.setattr(vector_index, "FULL_SEGMENT", full_segment)
    vectors = clustered(4000)
    index = VectorIndex(np.empty(0, np.int64), vectors[:0])
    for serial, vector in enumerate(vectors):
        index.add(serial, vector)
        assert serial in index.nearest(vector, 3)
    assert index.indexed + index.buffered == len(vectors)
    assert 0 < index.buffered < 2048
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


def test_a_rolling_index_stays_level_and_never_rebuilds_it_all(monkeypatch):
    monkeypatch.setattr(vector_index, "FULL_SEGMENT", 2048)
    vectors, window = clustered(40_000), 12_000
    index = VectorIndex(np.arange(window), vectors[:window])
    build, built = vector_index._build, []
    monkeypatch.setattr(vector_index, "_build", lambda *arguments: built.append(build(*arguments)) or built[-1])
    for serial in range(window, len(vectors)):
        index.add(serial, vectors[serial])
        index.remove(serial - window)
        assert window <= index.indexed + index.buffered < 1.5 * window
    assert max(len(segment.serials) for segment in built) < window / 2
    assert len(index._removed) == index.indexed + index.buffered - window

    live = range(len(vectors) - window, len(vectors))
    found = [index.nearest(vectors[serial], 3) for serial in live[::20]]
    assert all(serial in live for near in found for serial in near)
    assert np.mean([near[0] == serial for near, serial in zip(found, live[::20], strict=True)]) >= 0.95


def test_an_index_of_empty_articles_that_have_all_gone_still_answers():
    index, nothing = VectorIndex(np.arange(1024), np.zeros((1024, 8), np.float32)), np.zeros(8, np.float32)
    for serial in range(1024):
        index.remove(serial)
    for serial in range(1024, 3000):
        index.remove(serial)
        index.add(serial, nothing)
    index.add(3000, vector := np.eye(8, dtype=np.float32)[0])
    assert (index.indexed, index.nearest(vector, 3)) == (0, [3000])


def test_an_annoy_that_answers_with_one_neighbour_is_exposed(monkeypatch):
    class Broken(vector_index.AnnoyIndex):
        def get_nns_by_vector(self, *arguments):
            return super().get_nns_by_vector(*arguments)[:1]

    monkeypatch.setattr(vector_index, "AnnoyIndex", Broken)
    with pytest.raises(RuntimeError, match="disagrees with exact search"):
        VectorIndex(np.arange(2000), clustered(2000))
