"""Articles that have left the window are still withdrawn, corrected and edited. The window holds three."""

from contextlib import closing
from datetime import timedelta

import pytest

from kpe_core.linking.linker import Linker
from kpe_core.linking.loading import WindowShrinkError
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.storage.rows import DOCUMENTS, RECORDS
from kpe_core.linking.storage.state import State
from kpe_core.reading.files import read_articles
from streams.redis_store import RedisStore
from tests.linking.newsroom import TODAY, Newsroom, count_update, model, sample
from tests.servers import Redis

STORY = "1", "3", "9"


@pytest.fixture
def newsroom(store):
    """One story, all in the archive."""
    newsroom = Newsroom(store, window_articles=3)
    newsroom.publish_samples(1, 3, 9, 33, 34, 35)
    assert all(newsroom.reader.article(id_).archived for id_ in STORY)
    assert set(newsroom.listed("1")) == {"3", "9"}
    newsroom.restart()
    return newsroom


def test_it_is_served_without_its_body(newsroom):
    served = newsroom.reader.article("1")
    assert (served.article.title, served.article.body) == (sample(1)["title"], "")
    tags = [(phrase.text, phrase.tag_id) for phrase in newsroom.keyphrases["1"].keyphrases if phrase.tag_id]
    assert [(phrase.text, phrase.tag_id) for phrase in served.keyphrases.keyphrases] == tags != []
    assert newsroom.reader.related("1") == newsroom.related["1"]
    assert {document.article.id for document in newsroom.store.scan(DOCUMENTS)} == {"33", "34", "35"}
    assert len(newsroom.texts_in_log()) == 3


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_withdrawal_mends_the_lists_and_the_story(newsroom, rebuilt):
    if rebuilt:
        newsroom.rebuild()
    newsroom.publish({"id": "9", "status": "canceled"})
    story = newsroom.stories[newsroom.story_id("1")]
    assert (story.size, story.latest_article_id, story.article_ids) == (2, "3", ["3", "1"])
    assert (set(newsroom.listed("1")), set(newsroom.listed("3"))) == ({"3"}, {"1"})
    assert sample(9)["title"] not in newsroom.visible()


def test_a_withdrawal_of_the_first_article_takes_its_headline_from_the_storys_title(newsroom):
    assert newsroom.stories[story_id := newsroom.story_id("1")].title == sample(1)["title"]
    newsroom.publish({"id": "1", "status": "withheld"})
    assert newsroom.stories[story_id].title == sample(3)["title"]


def test_a_correction_keeps_its_links_and_story_and_shows_its_new_headline(newsroom):
    story_id = newsroom.story_id("9")
    assert newsroom.publish(sample(9, title="北浜線の土砂崩れ、排水路に原因")).outcome == "corrected"
    assert (newsroom.story_id("9"), newsroom.stories[story_id].size) == (story_id, 3)
    assert set(newsroom.listed("9")) == {"1", "3"}
    assert newsroom.listed("1")["9"].title == "北浜線の土砂崩れ、排水路に原因"
    assert sample(9)["title"] not in newsroom.visible()


def test_a_correction_to_other_news_leaves_the_lists_and_the_story(newsroom):
    newsroom.publish(sample(18, id="9"))
    assert (set(newsroom.listed("1")), newsroom.stories[newsroom.story_id("1")].size) == ({"3"}, 2)


def test_sending_it_again_changes_nothing(newsroom):
    before = newsroom.related["3"], newsroom.stories[newsroom.story_id("3")], newsroom.keys("3")
    assert newsroom.publish(sample(3)).outcome == "repeated"
    assert (newsroom.related["3"], newsroom.stories[newsroom.story_id("3")], newsroom.keys("3")) == before
    assert len(newsroom.texts_in_log()) == 3


def test_orders_reach_it(newsroom):
    newsroom.order("block", phrase="北浜線")
    assert not [key for id_ in STORY for key in newsroom.keys(id_) if "北浜線" in key]
    assert "北浜線" not in newsroom.stories[newsroom.story_id("1")].title + str([*newsroom.tags.values()])
    newsroom.order("unlink", article_id="1", other_id="9")
    assert set(newsroom.listed("1")) == {"3"}
    detach = newsroom.order("detach", article_id="3")
    assert (newsroom.listed("3"), newsroom.listed("1")) == ({}, {})
    assert newsroom.story_id("3") != newsroom.story_id("1")
    newsroom.undo(detach)
    assert newsroom.story_id("3") == newsroom.story_id("1")


def test_story_ids_last_through_a_correction_of_the_first_article_and_a_rebuild(store):
    newsroom = Newsroom(store)
    newsroom.publish_samples(1, 3, 9)
    story_id = newsroom.story_id("1")
    newsroom.publish(sample(1, title="北浜線が不通に"))
    newsroom.rebuild()
    newsroom.publish_samples(22)
    assert {id_: story.size for id_, story in newsroom.stories.items()} == {story_id: 4}


def test_a_correction_with_no_date_keeps_its_first(store):
    newsroom = Newsroom(store)
    newsroom.publish_samples(1, 3)
    newsroom.publish(sample(1, title="北浜線が不通に", published_at=None))
    assert newsroom.stories[newsroom.story_id("1")].latest_article_id == "3"
    assert newsroom.listed("3")["1"].published_at == sample(1)["published_at"]


def test_a_correction_of_letter_case_shows_everywhere(store):
    newsroom = Newsroom(store)
    for name in "Hoshikage", "HOSHIKAGE":
        newsroom.publish(
            {"id": "a", "title": f"{name}が新工場", "body": f"{name}は青羽市に工場を建てる。{name}の発表。"}
        )
        assert name in [phrase.text for phrase in newsroom.stories[newsroom.story_id("a")].keyphrases]
    assert "Hoshikage" not in newsroom.visible()


@pytest.mark.parametrize("copies", [False, True])
@pytest.mark.parametrize("newest_first", [False, True])
def test_the_work_of_mass_withdrawals_grows_with_their_number(monkeypatch, copies, newest_first):
    writes, put = [], State.put
    monkeypatch.setattr(State, "put", lambda *arguments: writes.append(None) or put(*arguments))

    def work(size):
        newsroom, ids = Newsroom(), [f"count-{number}" for number in range(size)]
        for number, id_ in enumerate(ids):
            newsroom.publish(count_update(0 if copies else number) | {"id": id_})
        newsroom.wait()
        writes.clear()
        for id_ in ids[:: -1 if newest_first else 1]:
            newsroom.publish({"id": id_, "status": "canceled"})
        newsroom.wait()
        assert "count-" not in str([event.related for event in newsroom.related.values()])
        return len(writes)

    assert work(200) <= 8 * work(50)


def test_old_records_are_deleted_only_if_that_is_set():
    for days, kept in (None, {"1", "3", "33", "34", "35"}), (200, {"33", "34", "35"}):
        newsroom = Newsroom(window_days=100, archive_days=days)
        for number in 1, 3, 33, 34, 35:
            newsroom.publish(sample(number, published_at=TODAY - timedelta(days=300 * (number < 10), minutes=-number)))
            newsroom.now += timedelta(hours=1)
        newsroom.wait()
        assert {record.id for record in newsroom.store.scan(RECORDS)} == kept
    assert (newsroom.keyphrases["1"].retracted, newsroom.keys("1"), newsroom.listed("1")) == (False, [], {})
    newsroom.publish({"id": "1", "status": "withheld"})
    assert newsroom.keyphrases["1"].retracted


@pytest.mark.parametrize("setting", ["window_days", "window_articles"])
def test_the_window_shrinks_only_on_purpose(store, setting):
    Newsroom(store).publish_samples(1, 3, 9)
    with pytest.raises(WindowShrinkError, match=f"KPE_{setting.upper()} is 2.*--shrink-window"):
        Linker(model(), store, LinkSettings(**{setting: 2}))
    store.commit(Linker(model(), store, LinkSettings(shrink_window=True, **{setting: 2})).take_changes())
    assert Linker(model(), store, LinkSettings(**{setting: 2})).stats().articles == 3


def test_an_archived_article_takes_under_two_kilobytes_of_redis(start, data_dir):
    redis = start(Redis({"appendonly": "no"}))
    with (data_dir / "wikinews_2005_2007.jsonl").open("rb") as file:
        articles = list(read_articles(file))
    (store := RedisStore(redis.url, "kpe")).claim()
    with closing(Linker(model(), store, LinkSettings(window_articles=100))) as linker:

        def used_after(some):
            for document in linker.analyser.each(some):
                linker.apply(document, linker.position, TODAY.timestamp())
                if linker.position % 100 == 0:
                    store.commit(linker.take_changes())
            keys = redis.client.scan_iter()
            return sum(redis.client.memory_usage(key, samples=0) for key in keys)

        before, after = used_after(articles[:100]), used_after(articles[100:])
    print(size := (after - before) / (len(articles) - 100))
    assert size <= 2048
