"""Which version of an article counts, and whether it is live, whatever the order of arrival."""

from datetime import timedelta
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpe_core.article import Article
from kpe_core.linking.inputs import Release
from kpe_core.linking.versions.history import History, Version, rank, with_version, with_withdrawal
from kpe_core.linking.versions.judge import stamp_of
from tests.linking.newsroom import TODAY, Newsroom, sample

HOUR = timedelta(hours=1)


def at(seconds):
    return TODAY - HOUR + timedelta(seconds=seconds)


def shown_after(records, rebuild_after=None):
    newsroom = Newsroom()
    for place, record in enumerate(records):
        newsroom.publish({"id": "a", "title": "北浜線が運休"} | record)
        if place == rebuild_after:
            newsroom.rebuild()
    newsroom.wait()
    event, served = newsroom.keyphrases.get("a"), newsroom.reader.article("a")
    assert (event and not event.retracted and event.title) == (served and served.article.title) or event.retracted
    assert bool(served) == bool(event and not event.retracted)
    return served and served.article.title


@st.composite
def histories(draw):
    """Records for one id, of any mix of forms. No two have one timestamp."""
    records = []
    for second in draw(st.lists(st.integers(0, 9), min_size=2, max_size=5, unique=True)):
        record = {
            "title": f"北浜線の第{second}報",
            "received_at": at(second),
            "version": draw(st.sampled_from([None, 1, 2, "1.9", "1.10"])),
            "version_created": draw(st.sampled_from([None, None, at(-300), at(-200), at(-100)])),
            "status": draw(st.sampled_from(["usable"] * 6 + ["withheld"] * 3 + ["canceled"])),
            "embargo_until": draw(st.sampled_from([None] * 5 + [at(60), TODAY + 99 * HOUR])),
        }
        records.append(record)
    return records


@settings(max_examples=300)
@given(histories())
def test_a_history_depends_on_the_records_and_not_on_their_order(records):
    def outcome(ordered):
        history = History("a")
        for record in ordered:
            article = Article(id="a", **record)
            if article.status == "usable":
                history = with_version(history, Version(stamp_of(article), article.title.encode(), b""))
            else:
                history = with_withdrawal(history, stamp_of(article), article.status)
        return history.status, history.standing and history.standing.digest

    assert {outcome([*ordered, ordered[0]]) for ordered in permutations(records)} == {outcome(records)}


@settings(max_examples=40)
@given(histories(), st.randoms(), st.integers(0, 4))
def test_readers_see_the_same_in_every_order_and_after_a_rebuild(records, chance, rebuild_after):
    assert shown_after(chance.sample(records, len(records)), rebuild_after) == shown_after(records)


@pytest.mark.parametrize("field", ["received_at", "version_created"])
def test_a_delayed_version_does_not_undo_a_later_withdrawal(field):
    records = [{"version": 1, field: at(0)}, {"status": "withheld", field: at(20)}, {"version": 2, field: at(10)}]
    assert {shown_after(ordered) for ordered in permutations(records)} == {None}


def test_dotted_versions_go_by_their_parts():
    assert shown_after([{"version": "1.9"}, {"version": "1.10", "title": "訂正"}, {"version": "1.9"}]) == "訂正"
    assert shown_after([{"version": "1.9"}, {"version": "1.10", "status": "withheld"}]) is None
    in_order = [-1.5, 0.0, 1.0, "1.05", "1.1", 1.25, 1.5, "1.5.1", 1.9, "1.10", 2.0, "2.0.1", 10.0]
    assert sorted(in_order[1::2] + in_order[::2], key=rank) == in_order
    assert (rank("2.0"), rank("1.5")) == (rank(2.0), rank(1.5))


def test_within_one_millisecond_the_later_arrival_wins_even_if_the_first_comes_again():
    first, second = {"received_at": at(0), "title": "第一報"}, {"received_at": at(0), "title": "第二報"}
    assert shown_after([first, second, first]) == "第二報"


@pytest.mark.parametrize("second", [{"embargo_until": TODAY + 99 * HOUR}, {"status": "canceled"}])
@pytest.mark.parametrize("rebuilt", [False, True])
def test_an_embargo_that_has_ended_waits_for_the_records_behind_it(newsroom, second, rebuilt):
    newsroom.publish(sample(1, version=1, received_at=at(0), embargo_until=at(60)))
    assert newsroom.linker.releases(at(30).timestamp()) == []
    newsroom.publish(sample(1, version=2, received_at=at(10)) | second)
    newsroom.send(Release("1", TODAY.timestamp()))
    if rebuilt:
        newsroom.rebuild()
    newsroom.wait()
    assert newsroom.events == []


def test_a_correction_that_repeats_an_ended_embargo_does_not_hide_the_article(newsroom):
    newsroom.publish(sample(1, version=1, embargo_until=TODAY + HOUR))
    newsroom.wait(hours=1)
    assert newsroom.publish(sample(1, version=2, title="訂正", embargo_until=TODAY + HOUR)).outcome == "corrected"


def test_a_date_in_the_future_holds_an_article_but_a_fast_clock_does_not(newsroom):
    assert newsroom.publish(sample(1, published_at=TODAY + timedelta(minutes=5))).outcome == "published"
    assert newsroom.publish(sample(2, published_at=TODAY + 24 * HOUR)).events == []
    newsroom.wait(hours=24)
    assert newsroom.keys("2")


def test_nothing_is_published_of_a_withdrawal_for_an_id_that_never_showed(newsroom):
    assert newsroom.publish({"id": "draft", "status": "withheld"}).events == []


def test_an_article_that_cannot_be_released_holds_up_no_other(newsroom):
    for number in 1, 2:
        newsroom.publish(sample(number, embargo_until=TODAY + number * HOUR))
    later = (TODAY + 3 * HOUR).timestamp()
    assert [release.article_id for release in newsroom.linker.releases(later, passed_over={"1"})] == ["2"]
    assert [release.article_id for release in newsroom.linker.releases(later)] == ["1", "2"]
