"""The front door, with every method behind it. All text here is invented."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpe_core import METHODS, Article, Extractor, HouseWords, extract, link

every_method = pytest.mark.parametrize("method", METHODS)
TITLE, BODY = "ＥＶ充電網を拡大", "𠮷田商店🇯🇵はﾊﾞｽの充電網を広げる。地震のあと、潮見鉄道も Solar Grid に加わる。"


def texts(phrases):
    return [phrase.text for phrase in phrases]


@every_method
@settings(max_examples=25)
@given(st.lists(st.sampled_from([*"。、 \n\0・の㈱1", "地震", "ﾊﾞｽ", "𠮷田", "AI", "高い", "台風15号"])).map("".join))
def test_phrases_are_distinct_ordered_and_slice_back(method, body):
    article = {"title": TITLE, "body": body}
    for found in Extractor(method, top_k=4).extract_all([article, BODY])[0], extract(article, method, top_k=4):
        scores = [phrase.score for phrase in found]
        assert 0 < len({phrase.key for phrase in found}) == len(found) <= 4
        assert scores == sorted(scores, reverse=True)
        assert all(0 <= score <= 1 for score in scores)
        assert [article[p.spans[0].field][p.spans[0].start : p.spans[0].end] for p in found] == texts(found)


@every_method
def test_no_candidates_one_candidate_and_no_edges(method):
    extractor = Extractor(method)
    assert extractor.extract_all(["", " \n", "。！★…🙂"]) == [[], [], []]
    assert extractor.extract_all([]) == []
    for text, expected in ("地震", {"地震"}), ("地震" + "、" * 20 + "津波", {"地震", "津波"}):
        found = extractor.extract(text)
        assert set(texts(found)) == expected
        assert np.isfinite([phrase.score for phrase in found]).all()


@every_method
def test_house_words(method):
    words = HouseWords(keep=["海の日まつり"], block=["地震"])
    found = texts(extract("海の日まつり。地震。海の日まつり。", method, words=words))
    assert found == ["海の日まつり"]
    assert texts(extract("地震。津波。", method, words=words, keep_nested=True)) == ["津波"]


@pytest.mark.parametrize("method", ["tfidf-phrase", "singlerank", "topicrank", "multipartiterank", "nfidf"])
def test_a_long_article_of_ever_new_phrases_takes_bounded_memory(method):
    kanji = np.random.default_rng(0).integers(0x4E00, 0x5E00, (20_000, 2))
    text = "".join(f"東京{chr(first)}{chr(second)}、" for first, second in kanji)
    tracemalloc.start()
    try:
        assert extract(text, method)
        assert tracemalloc.get_traced_memory()[1] < 500e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"台風15号", "ジョージ・スミス", "被害"}),
        ({"max_words": 1}, {"被害"}),
        ({"candidates": "noun-phrases"}, {"台風", "号", "ジョージ", "スミス", "大きい被害"}),
        ({"candidates": "runs", "pos": "PROPN+VERB"}, {"ジョージ", "スミス", "語る"}),
        ({"candidates": "words", "pos": ["NOUN"]}, {"台風", "被害"}),
    ],
)
def test_candidate_patterns(options, expected):
    assert set(texts(extract("台風15号の大きい被害をジョージ・スミスが語る", "singlerank", **options))) == expected


def test_counting():
    found = extract("H5N1の検査と、H5N1の対策", "tf-all")
    assert [(p.text, p.score) for p in found] == [("H5N1", 1), ("の", 1), ("検査", 0.5), ("と", 0.5), ("対策", 0.5)]
    assert texts(extract("対策と検査と検査", "tf-noun")) == ["検査", "対策"]


def test_tagged_tokens_share_a_stem_and_keep_their_spelling():
    sentences = [
        [("Tidal", "ADJ", "tidal"), ("Turbines", "NOUN", "turbin"), ("spin", "VERB", "spin"), (" ", "SPACE")],
        [],
        [("One", "DET"), ("tidal", "ADJ"), ("turbine", "NOUN", "turbin"), ("failed", "VERB")],
    ]
    [phrase] = Extractor("positionrank").extract_tagged(sentences)
    assert (phrase.text, [(span.start, span.end) for span in phrase.spans]) == ("Tidal Turbines", [(0, 14), (24, 37)])


def test_tagged_tokens_obey_house_words():
    sentence = [("Bank", "PROPN"), ("of", "ADP"), ("Kitahama", "PROPN"), ("cuts", "VERB"), ("rates", "NOUN")]
    words = HouseWords(keep=["bank of kitahama"], block=["rates"])
    assert texts(Extractor("textrank", words=words).extract_tagged([sentence])) == ["Bank of Kitahama"]


@pytest.mark.parametrize("method", [name for name, method in METHODS.items() if method.takes_tagged])
def test_no_tagged_tokens(method):
    assert Extractor(method).extract_tagged([]) == Extractor(method).extract_tagged([[(".", "PUNCT")]]) == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Extractor("yake"), "no method 'yake'; the methods are tf-all"),
        (lambda: Extractor("textrank", alpha=1), "textrank has no parameter 'alpha'; it has pos"),
        (lambda: Extractor("bigru-crf", window=2), "it has none"),
        (lambda: Extractor("textrank", window=1), "window=1: Expected `int` >= 2"),
        (lambda: Extractor("textrank", damping=float("nan")), "damping=nan"),
        (lambda: Extractor("textrank", pos=["名詞"]), "choose from ADJ, NOUN"),
        (lambda: Extractor("topicrank", choice="last"), "choose from centroid, first, frequent"),
        (lambda: Extractor(top_k=0), "top_k must be at least 1"),
        (lambda: Extractor("nfidf").extract_tagged([]), "nfidf needs Japanese text"),
        (lambda: Extractor("textrank").extract_tagged([[("dog", "NN")]]), "Universal POS tag"),
        (lambda: Extractor("textrank").extract_tagged([("dog", "NOUN")]), "'dog' is not"),
        (lambda: extract({"desk": "地震"}), "neither a title nor a body"),
        (lambda: extract("雨" * 200_001), "limit of 200,000"),
        (lambda: link([{"id": 7, "body": "地震", "published_at": "yesterday"}]), "article '7'"),
        (lambda: link([], window=3), "link has no parameter 'window'"),
        (lambda: link([], window_days=0), "window_days"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_one_text_is_not_taken_for_a_list_nor_tokens_for_a_text():
    with pytest.raises(TypeError, match="a list of articles"):
        link("地震")
    with pytest.raises(TypeError, match="not list"):
        extract(["地震", "津波"])


def test_link_takes_dicts_and_articles():
    body = "潮見鉄道の北浜線は鳴海峠の土砂崩れで運休している。"
    linked = link(
        [
            {"id": 1, "title": "北浜線が運休", "body": body, "published_at": "2027-01-02", "desk": "社会"},
            {"id": "2", "title": "北浜線が再開へ", "body": f"{body}復旧は近い。", "published_at": "2027-01-03T09:00"},
            Article(id="3", body="市立図書館が絵本の貸し出しを始めた。"),
        ]
    )
    assert linked["1"].story_id == linked["2"].story_id != linked["3"].story_id
    assert [item.article_id for item in linked["2"].related] == ["1"]


def test_extraction_loads_nothing_heavy():
    script = """
import sys
from kpe_core import extract, link
assert extract("北浜線が運休") and extract("北浜線が運休", "textrank")
print({"torch", "faust", "scipy", "redis", "streams"} & sys.modules.keys())
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
