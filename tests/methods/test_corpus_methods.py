"""The methods that learn from other articles. All text here is invented."""

import math

import numpy as np
import pytest

from kpe_core import Extractor, extract
from kpe_core.methods import nfidf
from kpe_core.methods.frequencies import DocumentFrequencies
from kpe_core.methods.nfidf import Neighbourhood

FILLER = [f"政府が会見した。天気は{weather}。" for weather in ("晴天", "雨天")] * 10


def scores(phrases):
    return {phrase.text: phrase.score for phrase in phrases}


def ids(*values):
    return np.array(values, np.uint32)


def test_idf_is_log_n_over_df_even_at_the_ends_of_the_ids():
    top = 2**32 - 1
    frequencies = DocumentFrequencies([ids(0, 5, top), ids(5, top), ids(5), ids()])
    assert frequencies.idf(ids(0, 3, 5, top)) == pytest.approx(np.log([4, 4, 4 / 3, 2]))


def test_tfidf_noun_is_count_times_idf():
    found = Extractor("tfidf-noun").extract_all(["地震と地震と津波と晴天と政府", "津波と政府", *FILLER])[0]
    best = 2 * math.log(22)
    expected = {"地震": 1, "津波": math.log(11) / best, "晴天": math.log(2) / best, "政府": 0}
    assert scores(found) == pytest.approx(expected, abs=1e-4)


def test_tfidf_phrase_sums_its_words():
    found = Extractor("tfidf-phrase", corpus=FILLER).extract("津波警報と地震")
    assert scores(found) == {"津波警報": 1, "地震": 0.5}


def test_a_reference_corpus_replaces_the_texts_own():
    texts = ["地震と津波"] + ["地震と雷"] * 20
    assert Extractor("tfidf-noun").extract_all(texts)[0][0].text == "津波"
    assert Extractor("tfidf-noun", corpus=["津波"] * 20).extract_all(texts)[0][0].text == "地震"


@pytest.mark.parametrize("method", ["tfidf-noun", "tfidf-phrase", "nfidf"])
def test_with_no_corpus_the_model_says_what_is_rare(method):
    found = scores(extract("日本の年の珪藻", method))
    assert found["珪藻"] == 1 > found["日本"] > found.get("年", 0)


def test_nfidf_prefers_what_the_neighbours_share_and_leaves_out_the_article_itself():
    story = ["地震で津波と停電と停電", "地震で津波と避難", "地震で火災"]
    for shortlist in (0, 30):
        found = Extractor("nfidf", neighbours=2, shortlist=shortlist).extract_all([*story, *FILLER])[0]
        expected = {"地震": 1, "津波": math.log(23 / 2) / (2 * math.log(23 / 3)), "停電": 0}
        assert scores(found) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("largest_exact", [0, 1000])
def test_both_searches_find_the_nearest(largest_exact, monkeypatch):
    monkeypatch.setattr(nfidf, "LARGEST_EXACT_SEARCH", largest_exact)
    vectors = np.random.default_rng(0).normal(size=(200, 16)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    near = Neighbourhood((ids(place % 3, 9), vector) for place, vector in enumerate(vectors))
    nearest = (-vectors @ vectors[7]).argsort()[1:11]
    assert near.nearest(vectors[7], 10, own=7) == nearest.tolist()
    assert near.holders(ids(0, 4, 9), vectors[7], own=7).tolist() == [sum(nearest % 3 == 0), 0, 10]
    assert near.nearest(vectors[7] * 0, 10) == []


def test_collabrank_is_singlerank_outside_a_story_and_not_within_one():
    alone = "市立図書館が絵本の貸し出しを始めた。"
    story = [
        "北浜線が運休。潮見鉄道の北浜線は鳴海峠の土砂崩れで運休し、代行バスを走らせる。",
        "北浜線の運休が続く。潮見鉄道は鳴海峠の土砂崩れの復旧工事を始め、北浜線の再開を急ぐ。",
    ]
    single = Extractor("singlerank").extract_all([alone, *story])
    collab = Extractor("collabrank").extract_all([alone, *story])
    assert collab[0] == single[0]
    assert scores(collab[1]) != scores(single[1])
    assert Extractor("collabrank", corpus=[{"id": "x", "body": story[1]}]).extract_all(story[:1]) == [collab[1]]
