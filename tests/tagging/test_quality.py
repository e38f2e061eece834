"""Floors under the bundled model's tags, on articles that it never learnt from. docs/quality.md has the figures."""

import os
from pathlib import Path

import pytest

from kpe_core import Extractor
from kpe_core.evaluation.tags import average, judge
from kpe_core.events import Keyphrase
from recipes import corpus
from streams import samples


def figures(articles):
    found = Extractor().extract_all(articles)
    pairs = zip(found, articles, strict=True)
    labels = [(own, [[tag] if isinstance(tag, str) else tag for tag in a["keyphrases"]], a) for own, a in pairs]
    return average([judge(own, key, article.get("other_tags", ())) for own, key, article in labels])


def kept_back(path):
    return [own for own in corpus.labelled(corpus.read(path)) if corpus.is_kept_back(own) and "keyphrases" in own]


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (["ＩＭＦ", "融資", "中国"], (True, 1, 1, True)),
        (["ＩＭＦ", "国際通貨基金", "発表"], (False, 1 / 3, 1 / 2, True)),
        (["imf", "融資"], (True, 2 / 3, 1, True)),
        (["融資", "中国"], (False, 2 / 3, 1 / 2, False)),
    ],
)
def test_a_list_is_fit_with_its_subject_and_at_most_one_wasted_slot(shown, expected):
    phrases = [*(Keyphrase(text, text, 1, [], "id") for text in shown), Keyphrase("こと", "こと", 0, [])]
    assert judge(phrases, [["国際通貨基金", "IMF"], ["融資"]], [["中国"]]) == pytest.approx(expected)


def test_the_samples():
    """They are fiction, and their labels give only the key tags, so a fine one counts as wrong."""
    found = figures([article for article in corpus.read(samples.PATH) if article.get("keyphrases")])
    assert found.key_recall >= 0.62
    assert found.subject_shown >= 0.8


def test_wikinews_of_2007(data_dir):
    found = figures(kept_back(data_dir / "wikinews_2005_2007.jsonl"))
    assert found.fit_lists >= 0.7
    assert found.key_recall >= 0.75


@pytest.mark.parametrize(("feed", "floor"), [("full", 0.8), ("leads", 0.8), ("headlines", 0.7)])
def test_the_feeds(feed, floor):
    if "KPE_TEST_FEEDS" not in os.environ:
        pytest.skip("set KPE_TEST_FEEDS to the folder of news feeds")
    found = figures(kept_back(Path(os.environ["KPE_TEST_FEEDS"], f"{feed}.jsonl")))
    assert found.fit_lists >= floor
    assert found.key_recall >= 0.8
