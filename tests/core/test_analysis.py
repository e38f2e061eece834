"""Articles are analysed several at a time, and none may leave a trace on another."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import astuple

from kpe_core import Extractor, HouseWords
from kpe_core.analysis import MAX_PHRASES, Analyser
from kpe_core.article import Article
from kpe_core.packing import pack
from tests.core.test_text import texts
from tests.linking.newsroom import model, sample

WORDS = HouseWords(keep=["東京地震", "ロボット・Pro"])
statuses = st.sampled_from(["usable", "usable", "withheld"])
batches = st.lists(st.builds(Article, id=st.just("a"), title=texts, body=texts, status=statuses), max_size=6)


def assert_same_as_alone(analyser, articles):
    for together, alone in zip(analyser.each(articles), map(analyser, articles), strict=True):
        assert together.article == alone.article
        assert pack(astuple(together)[1:]) == pack(astuple(alone)[1:])


@pytest.mark.parametrize("tagger", [True, False])
@given(batches)
@settings(max_examples=150)
def test_a_document_is_the_same_in_any_batch(tagger, articles):
    assert_same_as_alone(Analyser(model(), WORDS, use_tagger=tagger), articles)


@given(batches)
def test_keyphrases_are_the_same_in_any_batch(articles):
    extractor = Extractor(model=model(), words=WORDS)
    assert extractor.extract_all(articles) == list(map(extractor.extract, articles))


def test_only_the_crowded_article_of_a_batch_loses_phrases_and_only_its_own_footer():
    news = [Article(**sample(number)) for number in range(1, 30)]
    crowded = Article(id="crowded", body="".join(article.body for article in news))
    footed = Article(id="footed", body=f"{news[0].body}\n・深海魚の展示\n・風力発電の計画")
    articles = [news[1], crowded, footed, Article(id="empty"), crowded, *news * 3]
    assert_same_as_alone(analyser := Analyser(model()), articles)
    first, second, third, *_ = analyser.each(articles)
    assert len(first.ids) < len(second.ids) == MAX_PHRASES
    assert "深海魚" not in map(third.spelling, third.ids.tolist())
