from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from kpe_core.linking.inputs import Order, Tick, Undo
from kpe_core.linking.retrieval import window
from kpe_core.linking.retrieval.features import ENTRIES
from kpe_core.linking.storage.rows import DOCUMENTS, RECORDS, STORIES, TAGS, THEMES
from kpe_core.linking.versions.history import HISTORIES
from kpe_core.linking.versions.judge import HELD
from kpe_core.packing import pack
from kpe_core.text.house_words import HouseWords
from tests.linking.newsroom import TODAY, Newsroom, count_update, sample

REPLAYS = [[], [True, True], [False, True]]
"""Rebuilds in a row, and whether Kafka has compacted the log before each."""


def replay(newsroom, replays):
    newsroom.restart()
    for compacted in replays:
        newsroom.rebuild(compacted)


def stored_bytes(newsroom):
    tables = (DOCUMENTS, HELD, RECORDS, STORIES, THEMES, TAGS, HISTORIES)
    return b"".join(
        [
            *(pack(row) for table in tables for row in newsroom.store.scan(table)),
            *(data for _, _, data, _ in newsroom.log.values()),
        ]
    )


def withdrawal(article_id, status="withheld", **fields):
    return {"id": article_id, "status": status} | fields


class TestRedelivery:
    def test_the_same_record_gives_the_same_events_and_is_counted_once(self, newsroom):
        first = newsroom.publish(sample(1, received_at=TODAY))
        newsroom.restart()
        again = newsroom.publish(sample(1, received_at=TODAY))
        assert (again.outcome, again.events, again.obsolete) == ("repeated", first.events, [])
        assert newsroom.linker.window.frequencies.articles == 1

    def test_the_same_text_sent_again_is_no_correction(self, newsroom):
        first, again = newsroom.publish(sample(1)), newsroom.publish(sample(1))
        assert (again.outcome, again.events) == ("repeated", first.events)
        assert len(newsroom.texts_in_log()) == 1

    def test_a_position_cannot_be_applied_twice(self, newsroom):
        newsroom.publish_samples(1)
        with pytest.raises(ValueError, match="applied already"):
            newsroom.linker.apply(Tick(), 0, 0)


class TestCorrections:
    def test_new_text_replaces_the_old_everywhere(self, newsroom):
        newsroom.publish_samples(1, 3, 10)
        assert newsroom.publish(sample(33, id="3")).outcome == "corrected"
        assert newsroom.story_id("3") == newsroom.story_id("10")
        assert (newsroom.listed("1"), newsroom.stories[newsroom.story_id("1")].size) == ({}, 1)
        assert [headline.article_id for headline in newsroom.reader.carrying("北浜線", 0, 10)] == ["1"]
        assert sample(3)["title"].encode() not in stored_bytes(newsroom)

    def test_a_new_headline_reaches_the_lists_and_the_story_keeps_its_id(self, newsroom):
        newsroom.publish_samples(1, 3, 34)
        stories = newsroom.story_id("3"), newsroom.story_id("34")
        newsroom.publish(sample(3, title="北浜線に代行バス"))
        newsroom.publish(sample(34, title="灯台文学賞決まる"))
        assert newsroom.listed("1")["3"].title == "北浜線に代行バス"
        assert (newsroom.story_id("3"), newsroom.story_id("34")) == stories

    @pytest.mark.parametrize("field", ["version", "version_created", "received_at"])
    def test_the_newest_version_wins_in_any_order_and_after_a_rebuild(self, field):
        for order in permutations((1, 2, 10)):
            newsroom = Newsroom()
            for rank in order:
                stamp = rank if field == "version" else TODAY + timedelta(minutes=rank)
                newsroom.publish(sample(1, title=f"第{rank}報") | {field: stamp})
            newsroom.rebuild()
            assert newsroom.reader.article("1").article.title == "第10報"
            assert len(newsroom.reader.fate("1").superseded) <= 2

    def test_a_late_older_version_changes_nothing(self, newsroom):
        newsroom.publish(sample(1, version=2))
        step = newsroom.publish(sample(10, id="1", version=1))
        assert (step.outcome, step.events) == ("superseded", [])
        assert newsroom.reader.fate("1").superseded == ["1"]


class TestWithdrawals:
    def test_it_leaves_every_event_and_the_store(self, newsroom):
        newsroom.publish_samples(1, 3, 9)
        newsroom.publish(withdrawal("9", title=sample(9)["title"]))
        assert newsroom.keyphrases["9"].retracted
        assert (newsroom.keys("9"), newsroom.listed("9"), newsroom.reader.article("9")) == ([], {}, None)
        assert newsroom.stories[newsroom.story_id("1")].latest_article_id == "3"
        assert "排水路" not in newsroom.visible()
        assert "排水路".encode() not in stored_bytes(newsroom)
        assert newsroom.reader.fate("9").state == "withdrawn"

    def test_a_story_ends_with_its_last_article(self, newsroom):
        newsroom.publish_samples(1)
        story_id = newsroom.story_id("1")
        newsroom.publish(withdrawal("1"))
        assert (newsroom.stories[story_id].size, newsroom.stories[story_id].keyphrases) == (0, [])
        assert newsroom.reader.stories(0, 10) == []

    @pytest.mark.parametrize("stamps", [[{"version": 3}], [{}], [{}, {}]])
    @pytest.mark.parametrize("replays", REPLAYS)
    def test_a_late_copy_does_not_bring_it_back_but_a_later_version_does(self, newsroom, stamps, replays):
        newsroom.publish(sample(1, version=3))
        for stamp in stamps:
            newsroom.publish(withdrawal("1", **stamp))
        replay(newsroom, replays)
        assert newsroom.keyphrases["1"].retracted
        assert newsroom.publish(sample(1, version=3)).outcome == "superseded"
        assert newsroom.publish(sample(1, version=4)).outcome == "published"
        assert not newsroom.keyphrases["1"].retracted

    def test_it_holds_when_it_overtakes_its_article(self, newsroom):
        newsroom.publish(withdrawal("1", version=2))
        assert newsroom.publish(sample(1, version=1)).events == []

    def test_a_cancellation_is_final(self, newsroom):
        newsroom.publish(sample(1, version=1))
        newsroom.publish(withdrawal("1", "canceled", version=2))
        assert newsroom.publish(sample(1, version=3)).outcome == "superseded"

    def test_an_expired_article_is_still_taken_off_live_lists(self, store):
        newsroom = Newsroom(store, window_articles=2)
        newsroom.publish_samples(1, 3, 34)
        assert newsroom.reader.fate("1").state == "expired"
        assert "1" in newsroom.listed("3")
        newsroom.restart()
        newsroom.publish(withdrawal("1"))
        assert newsroom.listed("3") == {}
        assert newsroom.keyphrases["1"].retracted


class TestEmbargoes:
    until = TODAY + timedelta(hours=1)

    def test_nothing_shows_until_the_time_and_then_it_is_released_after_a_restart(self, newsroom):
        unaware = Newsroom()
        unaware.publish_samples(1, 9)
        newsroom.publish_samples(1)
        assert newsroom.publish(sample(3, embargo_until=self.until)).events == []
        newsroom.publish_samples(9)
        assert newsroom.wait(minutes=59) == []
        assert newsroom.keyphrases["9"].keyphrases == unaware.keyphrases["9"].keyphrases
        assert (newsroom.reader.article("3"), newsroom.reader.fate("3").state) == (None, "embargoed")
        newsroom.restart()
        newsroom.wait(minutes=1)
        assert "3" in newsroom.listed("1")
        assert list(newsroom.store.scan(HELD)) == []

    @pytest.mark.parametrize("rebuilt", [False, True])
    def test_an_embargoed_correction_hides_the_live_version_until_then(self, newsroom, rebuilt):
        newsroom.publish(sample(1, version=1))
        newsroom.publish(sample(1, version=2, title="訂正", embargo_until=self.until))
        if rebuilt:
            newsroom.rebuild()
        assert newsroom.reader.article("1") is None
        assert newsroom.keyphrases["1"].retracted
        assert "北浜線" not in newsroom.visible()
        assert newsroom.reader.fate("1").embargo_until == self.until
        newsroom.wait(hours=1)
        assert newsroom.reader.article("1").article.title == "訂正"

    def test_a_newer_version_can_lengthen_it(self, newsroom):
        newsroom.publish(sample(1, version=1, embargo_until=self.until))
        newsroom.publish(sample(1, version=2, embargo_until=self.until + timedelta(hours=1)))
        newsroom.wait(hours=1)
        assert newsroom.events == []
        newsroom.wait(hours=1)
        assert newsroom.reader.fate("1").version == "2"

    def test_an_older_version_without_the_embargo_does_not_leak_it(self, newsroom):
        newsroom.publish(sample(1, version=2, embargo_until=self.until))
        assert newsroom.publish(sample(1, version=1)).events == []

    @pytest.mark.parametrize("statuses", [["withheld"], ["withheld", "withheld"], ["withheld", "canceled"]])
    @pytest.mark.parametrize("replays", REPLAYS)
    def test_one_withdrawn_under_embargo_is_never_heard_of(self, newsroom, statuses, replays):
        newsroom.publish(sample(1, id="scoop", embargo_until=self.until))
        for status in statuses:
            newsroom.publish(withdrawal("scoop", status))
        newsroom.wait(hours=2)
        assert newsroom.events == []
        replay(newsroom, replays)
        newsroom.publish(withdrawal("scoop"))
        assert "scoop" not in newsroom.visible()
        assert "北浜線".encode() not in stored_bytes(newsroom)

    @pytest.mark.parametrize("replays", REPLAYS)
    def test_one_that_is_released_after_all_can_be_retracted(self, newsroom, replays):
        newsroom.publish(sample(1, embargo_until=self.until))
        newsroom.publish(withdrawal("1"))
        newsroom.publish(sample(1))
        replay(newsroom, replays)
        newsroom.publish(withdrawal("1"))
        assert newsroom.keyphrases["1"].retracted


class TestEditors:
    @pytest.mark.parametrize("disturb", [Newsroom.restart, Newsroom.rebuild])
    def test_unlinked_articles_stay_apart(self, newsroom, disturb):
        newsroom.publish_samples(1, 3, 9)
        newsroom.send(Order("unlink", "9", "1"))
        disturb(newsroom)
        newsroom.publish(sample(9, title="続報"))
        assert set(newsroom.listed("1")) == set(newsroom.listed("9")) == {"3"}
        newsroom.send(Undo(like=Order("unlink", "1", "9")))
        assert set(newsroom.listed("1")) == {"3", "9"}

    def test_unlinking_a_copy_unlinks_its_original(self, newsroom):
        newsroom.publish_samples(18, 19, 23)
        newsroom.send(Order("unlink", "19", "23"))
        assert newsroom.listed("23") == {}
        assert set(newsroom.listed("18")) == {"19"}

    @pytest.mark.parametrize("disturb", [Newsroom.restart, Newsroom.rebuild])
    def test_a_detached_article_stays_alone(self, newsroom, disturb):
        newsroom.publish_samples(1, 3)
        newsroom.send(Order("detach", "3"))
        disturb(newsroom)
        newsroom.publish_samples(9)
        assert newsroom.story_id("1") == newsroom.story_id("9") != newsroom.story_id("3")
        assert (newsroom.listed("3"), set(newsroom.listed("1"))) == ({}, {"9"})
        newsroom.send(Undo(like=Order("detach", "3")))
        assert newsroom.story_id("3") == newsroom.story_id("1")

    @pytest.mark.parametrize("by_file", [False, True])
    def test_a_blocked_phrase_leaves_keyphrases_stories_and_explanations(self, newsroom, by_file):
        def carriers():
            lists = [
                phrase.key
                for event in (*newsroom.keyphrases.values(), *newsroom.stories.values())
                for phrase in event.keyphrases
            ]
            shared = [key for event in newsroom.related.values() for item in event.related for key in item.shared]
            return [key for key in lists + shared if "早瀬" in key]

        for number in range(40):
            newsroom.publish(count_update(number))
        assert carriers()
        if by_file:
            newsroom.words = HouseWords(block=["早瀬"])
            newsroom.restart()
            newsroom.wait()
        else:
            newsroom.send(Order("block", phrase="早瀬"))
        assert carriers() == []
        newsroom.restart()
        newsroom.publish(count_update(40))
        assert carriers() == []

    def test_an_unblocked_phrase_returns(self, newsroom):
        newsroom.send(Order("block", phrase="北浜線"))
        newsroom.publish_samples(1, 3)
        newsroom.send(Undo(like=Order("block", phrase="北浜線")))
        assert "北浜線" in newsroom.keys("1")


class TestTheWindow:
    def test_it_is_bounded_by_count_and_the_oldest_leave(self, store):
        newsroom = Newsroom(store, window_articles=3)
        newsroom.publish_samples(10, 1, 3, 9, 33)
        assert {entry.id for entry in store.scan(ENTRIES)} == {"9", "10", "33"}
        assert len(newsroom.texts_in_log()) == 3

    def test_a_large_one_sheds_several_of_its_oldest_at_a_time(self, store, monkeypatch):
        monkeypatch.setattr(window, "_SHED_SHARE", 5)
        newsroom, sizes = Newsroom(store, window_articles=10), []
        for number in range(17):
            newsroom.publish(count_update(number))
            sizes.append(newsroom.linker.stats().articles)
        assert sizes[9:] == [10, 8, 9, 10, 8, 9, 10, 8]
        assert {entry.id for entry in store.scan(ENTRIES)} == {f"count-{number}" for number in range(9, 17)}

    def test_it_is_bounded_by_article_time(self, store):
        newsroom = Newsroom(store, window_days=10)
        newsroom.publish_samples(1, 2, 33, 34, 35)
        newsroom.wait()
        assert set(newsroom.linker.window.entries) == {"33", "34", "35"}

    def test_it_is_bounded_by_article_time_on_a_feed_that_never_rests(self, store, monkeypatch):
        monkeypatch.setattr(window, "GRACE", 4)
        newsroom = Newsroom(store, window_days=10)
        newsroom.publish_samples(1, 2, 33, 34, 35)
        assert set(newsroom.linker.window.entries) == {"2", "33", "34", "35"}

    def test_an_archive_that_comes_out_of_order_is_still_linked(self, store):
        newsroom = Newsroom(store, window_days=10)
        newsroom.publish_samples(1, 33, 34, 35, 36, 3)
        assert newsroom.story_id("1") == newsroom.story_id("3")

    @pytest.mark.parametrize("year", [1, 1970, 2099, 9999])
    @pytest.mark.parametrize("place", [0, 1, 3])
    def test_one_absurd_date_does_not_empty_it(self, newsroom, year, place):
        articles = [sample(number) for number in (1, 3, 9)]
        articles.insert(place, sample(34, published_at=datetime(year, 6, 1, tzinfo=UTC)))
        for article in articles:
            newsroom.publish(article)
        newsroom.wait()
        assert {"1", "3", "9"} <= set(newsroom.linker.window.entries)
        assert ("34" in newsroom.keyphrases) == (year < 2000)  # a date in the future holds an article back

    def test_an_archive_is_linked_beside_live_news_and_never_pushes_it_out(self, store):
        newsroom = Newsroom(store, window_articles=20)
        newsroom.publish_samples(1, 3)
        for number in range(60):
            old = count_update(number)
            newsroom.publish(old | {"published_at": old["published_at"] - timedelta(days=3000)})
            if number == 30:
                newsroom.publish_samples(9)
        assert set(newsroom.listed("9")) == {"1", "3"}
        assert newsroom.story_id("count-58") == newsroom.story_id("count-59")

    def test_a_rebuild_republishes_everything_with_higher_revisions(self, newsroom):
        newsroom.publish_samples()
        before = dict(newsroom.keyphrases)
        newsroom.rebuild()
        for article_id, event in newsroom.keyphrases.items():
            assert event.revision > before[article_id].revision
            assert (event.story_id, event.keyphrases) == (before[article_id].story_id, before[article_id].keyphrases)
