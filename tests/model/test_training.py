"""The stages of training, on invented articles."""

import io
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from kpe_core.article import Article
from kpe_core.model.background import Seen
from kpe_core.model.folder import Model
from kpe_core.text.hashing import id_of
from kpe_core.training import autoencoder, tally, teachers
from kpe_core.training.corpus import count, spool_corpus
from kpe_core.training.tags.labels import TrainingArticle

DAY = datetime(2027, 1, 2, tzinfo=UTC)
RAILWAY = [
    ("北浜線が運休", "北浜線は倒木のため運休した。汐見鉄道は代行バスを出す。"),
    ("北浜線の運休続く", "汐見鉄道によると、北浜線の倒木の撤去は難航し、運休が続く。"),
    ("北浜線が運転再開", "汐見鉄道は倒木で運休していた北浜線の運転を再開した。"),
]


def spool(articles):
    return [item.article for item in spool_corpus(map(TrainingArticle, articles), io.BytesIO(), io.BytesIO())]


def chosen_keys(lesson):
    firsts = lesson.candidates.bounds[lesson.chosen]
    return list(map(lesson.tokens.key, lesson.candidates.first[firsts], lesson.candidates.last[firsts], strict=False))


@pytest.fixture
def corpus():
    texts = [*RAILWAY, ("青葉動物園でパンダ誕生", "青葉動物園でパンダの双子が生まれた。")]
    return spool(Article(id=title, title=title, body=body, published_at=DAY) for title, body in texts)


def test_a_tally_that_merges_many_times_counts_like_a_counter(monkeypatch):
    monkeypatch.setattr(tally, "_PENDING_ROWS", 50)
    rng, counted, expected = np.random.default_rng(0), tally.Tally(1), Counter()
    for _ in range(100):
        ids = rng.zipf(1.3, 20).astype(np.uint32)
        counted.add(ids, np.ones((20, 1), np.int32))
        expected.update(ids.tolist())
    ids, counts = counted.commonest(2, 10_000)
    assert list(zip(ids, counts[:, 0], strict=True)) == sorted(item for item in expected.items() if item[1] >= 2)
    assert counted.commonest(2, 3)[0].tolist() == sorted(id_ for id_, _ in expected.most_common(3))


def test_the_corpus_is_each_articles_last_record_in_order_of_time():
    corpus = spool(
        [
            Article(id="a", title="誤報", published_at=DAY),
            Article(id="b", title="撤回", published_at=DAY),
            Article(id="c", title="先日", published_at=DAY - timedelta(1)),
            Article(id="a", title="訂正", published_at=DAY),
            Article(id="b", status="canceled"),
        ]
    )
    assert [(article.id, article.title) for article in corpus] == [("0", "先日"), ("1", "訂正")]


def test_the_background_counts_articles_and_drops_phrases_seen_once(corpus):
    background, _ = count(corpus, 1)
    seen = background.lookup(np.array([id_of(key) for key in ("北浜線", "汐見", "パンダ")], np.uint32))
    assert background.articles == 4
    assert seen.tolist() == [[3, 3, 3, 3], [3, 0, 0, 0], [0, 0, 0, 0]]


def test_consensus_teaches_what_a_story_shares_and_hides_the_story_from_the_counts(corpus, bundled):
    background, _ = count(corpus, 1)
    background.articles = 1000  # or the story's phrases, being in three articles of four, would count as common
    model = Model("teacher", background, bundled.encoder, bundled.tags, bundled.stories, None)
    railway, (panda,) = sorted(teachers.story_consensus(corpus, model), key=len, reverse=True)
    assert len(railway) == 3
    for lesson in railway:
        assert set(chosen_keys(lesson)) == {"北浜線", "運休", "倒木", "汐見鉄道"}
        assert not lesson.seen[:, Seen.AT_ALL].any()
        assert lesson.weight > 10 * panda.weight


def test_the_papers_teacher_chooses_only_whole_phrases_that_a_neighbour_has(corpus, bundled):
    lessons = [chosen_keys(lesson) for (lesson,) in teachers.plain_nfidf(corpus, bundled)]
    assert set(lessons[0]) == {"北浜線", "運休", "倒木", "汐見鉄道"}
    assert lessons[3] == []


def test_the_autoencoders_expanded_loss_is_the_squared_error(monkeypatch):
    monkeypatch.setattr(autoencoder, "TEMPERATURE", 1e9)  # which leaves log(articles) of the contrastive term
    rng = np.random.default_rng(0)
    clean = torch.tensor(rng.random((4, 9)) * (rng.random((4, 9)) < 0.6))
    table, decoder = torch.tensor(rng.normal(size=(2, 9, 3)))
    torch.manual_seed(0)
    loss = autoencoder._loss(csr_array(clean.numpy()), table, decoder)

    torch.manual_seed(0)
    kept = torch.zeros(4, 9, dtype=torch.bool)
    kept[clean > 0] = torch.rand(int((clean > 0).sum())) >= 0.5
    rebuilt = torch.stack([(2 * clean * mask @ table).tanh() @ decoder.T for mask in (kept, ~kept)])
    expected = ((clean - rebuilt) ** 2 - clean**2).sum(2).mean() + np.log(4)
    assert loss.item() == pytest.approx(expected.item())
