"""Boilerplate, through the linker. The news is fiction."""

import pytest

from kpe_core import link
from kpe_core.linking.cleaning import FINGERPRINTS
from tests.core.test_boilerplate import BACKGROUND, FOLLOW_UPS, NEWS, NOTICE
from tests.linking.newsroom import Newsroom

SITE = "しおかぜ新報デジタル"
OF_BOILERPLATE = ("しおかぜ", "新報", "デジタル", "会員", "購読", "電子版")
SHAPES = [("{}｜" + SITE, "{}"), ("{}", NOTICE), ("{}｜" + SITE, NOTICE), ("{}", "{}\n" + NOTICE)]


def feed(pairs, title, body):
    return [{"id": headline, "title": title.format(headline), "body": body.format(text)} for headline, text in pairs]


def assert_clean(phrases):
    assert phrases
    assert not [phrase.text for phrase in phrases if any(word in phrase.text for word in OF_BOILERPLATE)]


@pytest.mark.parametrize(("title", "body"), SHAPES)
def test_four_articles_are_enough_for_it_to_give_no_phrase_story_or_duplicate(title, body):
    linked = link(feed(NEWS, title, body))
    assert len({each.story_id for each in linked.values()}) == 4
    for each in linked.values():
        assert_clean(each.keyphrases)
        assert not [item for item in each.related if item.relation == "duplicate" or item.same_story]
        assert not [key for item in each.related for key in item.shared if any(word in key for word in OF_BOILERPLATE)]


def test_a_follow_up_behind_the_same_notice_joins_its_story():
    first, second = "星影電子が工場を閉鎖", "星影電子の工場閉鎖"
    linked = link(feed([*NEWS, (second, "")], "{}", NOTICE))
    assert linked[first].story_id == linked[second].story_id
    assert [(item.article_id, item.relation == "duplicate") for item in linked[second].related] == [(first, False)]


def test_a_story_keeps_its_repeated_background_and_its_wire_copies():
    articles = feed(FOLLOW_UPS, "{}｜" + SITE, "{}" + BACKGROUND + NOTICE) + feed(NEWS, "{}｜" + SITE, "{}" + NOTICE)
    linked = link([*articles, articles[0] | {"id": "copy"}])
    assert len({linked[title].story_id for title, _ in FOLLOW_UPS} | {linked["copy"].story_id}) == 1
    assert any("鳴海峠" in phrase.text for title, _ in FOLLOW_UPS for phrase in linked[title].keyphrases)
    assert [item.article_id for item in linked["copy"].related if item.relation == "duplicate"] == [FOLLOW_UPS[0][0]]


@pytest.mark.parametrize("interrupt", [Newsroom.restart, Newsroom.rebuild])
@pytest.mark.parametrize("after", [3, 4])
def test_what_it_has_learnt_outlasts_a_restart_and_a_rebuild(interrupt, after):
    newsroom = Newsroom()
    for number, fields in enumerate(feed([*NEWS, FOLLOW_UPS[0]], "{}", NOTICE)):
        if number == after:
            interrupt(newsroom)
        newsroom.publish(fields)
    assert len({event.story_id for event in newsroom.keyphrases.values()}) == 5
    for event in newsroom.keyphrases.values():
        assert_clean(event.keyphrases)


def test_no_fingerprint_outlasts_its_article_or_the_window():
    newsroom = Newsroom(window_articles=3)
    for fields in (articles := feed(NEWS, "{}", "{}")):
        newsroom.publish(fields)
    newsroom.publish(articles[-1] | {"status": "canceled"})
    assert {row.id for row in newsroom.store.scan(FINGERPRINTS)} == {each["id"] for each in articles[1:3]}
