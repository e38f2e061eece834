from datetime import timedelta

import pytest
from msgspec.structs import replace

from kpe_core.pipeline import link
from kpe_core.reading.messages import parse_record, read_document
from streams.polling.memory import Memory
from streams.polling.selection import choose
from tests.polling.newspaper import item, rss


@pytest.fixture
def look():
    """`look(document)` gives the articles that a worker would get. `look.all` has every one so far."""
    memory = Memory()

    def look(document, feed="first-feed", clock=timedelta()):
        records = [
            record._replace(article=replace(record.article, received_at=record.article.received_at + clock))
            for record in read_document(document)
        ]
        sent = []
        for key, state, record in list(choose(records, feed, memory)):
            memory.keep(key, state)
            if record:
                sent.append(parse_record(record.value, record.article.received_at))
                assert sent[-1] == record.article
        look.all += sent
        return sent

    look.all = []
    return look


def updated(title, time):
    return item(1, title, **{"atom:updated": f"{time}T09:00:00+09:00"})


def winner(articles):
    """The text that a linker ends with, even if the records come to it backwards."""
    [linked] = link(reversed(articles)).values()
    return linked.keyphrases[0].text


def test_only_what_is_new_or_changed_is_sent_oldest_first(look):
    assert [each.id for each in look(rss(item(2), item(1)))] == ["1", "2"]
    dated = [item(4, pubDate="2027-01-01"), item(3, pubDate="2027-01-02")]
    assert [each.id for each in look(rss(*dated, item(2)))] == ["4", "3"]
    assert look(rss()) == []
    assert look(rss(item(1), item(2))) == []  # It dropped off, and came back.
    assert [each.title for each in look(rss(item(1), item(2, "運転を再開")))] == ["運転を再開"]


def test_a_change_wins_even_if_it_is_a_change_back_and_the_clock_was_put_back(look):
    for hours, title in enumerate(["潮見鉄道", "星影電子", "潮見鉄道", "鳴海高校"]):
        assert len(look(rss(item(1, title)), clock=timedelta(hours=-hours))) == 1
        assert winner(look.all) == title


def test_a_stale_copy_is_passed_over_but_a_date_from_the_future_does_not_block_a_correction(look):
    look(current := rss(updated("潮見鉄道", "2020-01-02")))
    assert look(rss(updated("星影電子", "2020-01-01"))) == look(current) == []
    look(rss(updated("星影電子", "2020-01-02")))
    assert winner(look.all) == "星影電子"
    look(rss(updated("潮見鉄道", "2999-01-01")))
    [corrected] = look(rss(updated("鳴海高校", "2020-01-03")))
    assert corrected.published_at.year == 2020
    assert winner(look.all) == "鳴海高校"


def test_an_id_that_is_listed_twice_is_sent_once_in_its_newest_form(look):
    document = rss(updated("旧", "2020-01-01"), updated("新", "2020-01-02"), item(2, "上"), item(2, "下"))
    assert {each.title for each in look(document)} == {"新", "上"}
    assert look(document) == []


def test_feeds_share_an_item_but_not_a_mere_number(look):
    look(rss(item(1)))
    section = rss(item(1, link="http://shiokaze.example/1?utm_source=rss"), name="社会面")
    assert look(section, "section") == look(section, "section") == look(rss(item(1))) == []

    [other] = look(rss(item(1, "駅伝で初優勝", link="https://aoba.example/1")), "another-site")
    [corrected] = look(rss(item(1, "駅伝で2連覇", link="https://aoba.example/one")), "another-site")
    assert corrected.id == other.id == "1@another-"
    assert [each.id for each in look(rss(item(1, link="https://shiokaze.example/moved")))] == ["1"]
