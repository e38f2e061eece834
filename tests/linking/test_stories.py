from collections import defaultdict
from dataclasses import replace
from datetime import timedelta
from itertools import combinations

import pytest

from kpe_core.events import KeyphrasesEvent, TagEvent
from kpe_core.linking import propose
from kpe_core.linking.inputs import Tick
from kpe_core.linking.linker import Linker
from kpe_core.linking.scoring.groups import Neighbour
from kpe_core.linking.storage.rows import DOCUMENTS
from kpe_core.linking.updating.updater import WHOLE_STORY
from kpe_core.model.stories import TermEncoder
from kpe_core.text.normalise import key_of
from tests.linking.newsroom import BEARS, RECORDS, Newsroom, count_update, model, sample


def test_the_first_article_on_an_empty_store_gets_its_names(newsroom):
    step = newsroom.publish(sample(1))
    kinds = {type(event).__name__ for event in step.events}
    assert kinds == {"KeyphrasesEvent", "RelatedEvent", "StoryEvent", "TagEvent"}
    assert {"北浜線", "鳴海峠"} <= set(newsroom.keys("1")[:5])
    assert newsroom.listed("1") == {}


def test_the_samples_fall_into_their_stories(newsroom):
    newsroom.publish_samples()
    found, labelled = defaultdict(set), defaultdict(set)
    for number, record in enumerate(RECORDS.values(), 1):
        found[newsroom.story_id(str(number))].add(number)
        labelled[record["story"] or number].add(number)
    assert sorted(map(sorted, found.values())) == sorted(map(sorted, labelled.values()))


def test_the_samples_stories_share_no_theme_or_link_for_being_in_one_prefecture():
    newsroom = Newsroom()
    newsroom.publish_samples()
    assert not newsroom.themes
    assert all(item.same_story for event in newsroom.related.values() for item in event.related)


def test_separate_events_on_one_subject_share_a_theme_and_are_listed_after_the_event():
    newsroom = Newsroom()
    for article in BEARS:
        newsroom.publish(article)
    newsroom.publish_samples(34)
    assert newsroom.story_id("seen") == newsroom.story_id("caught") != newsroom.story_id("attack")
    [theme] = {tuple(newsroom.keyphrases[article["id"]].theme_ids) for article in BEARS}
    assert (len(theme), newsroom.keyphrases["34"].theme_ids) == (1, [])
    first, *rest = newsroom.listed("seen")
    assert first == "caught"
    assert rest
    assert "34" not in rest


def test_a_story_splits_when_a_member_turns_out_to_belong_with_a_newcomer(monkeypatch):
    chances = dict.fromkeys(combinations(("29", "22", "3", "1"), 2), 0.95) | {("34", "9"): 0.95}
    chances |= {("9", id_): 0.7 for id_ in ("1", "3", "22", "29")}

    def judged(_network, entry, others, _inputs):
        found = [(chances.get((entry.id, other.id), 0), other) for other in others]
        return [Neighbour(chance, chance, 0, other) for chance, other in found if chance]

    monkeypatch.setattr(propose, "judged", judged)
    newsroom = Newsroom()
    newsroom.linker.proposer._stories._network = lambda inputs: inputs[:, 1:2]  # the mean chance with its members
    newsroom.publish_samples(1, 3, 22, 29, 9)
    [before] = {newsroom.story_id(id_) for id_ in ("1", "3", "9")}
    newsroom.publish_samples(34)
    assert (
        newsroom.story_id("1") == newsroom.story_id("3") == before != newsroom.story_id("9") == newsroom.story_id("34")
    )


def test_a_stored_window_is_encoded_again_for_another_model():
    newsroom = Newsroom()
    newsroom.publish_samples(1, 2)
    stories, encoder = model().stories, model().stories.encoder
    turned = TermEncoder(encoder.vocabulary, encoder.table[:, ::-1], encoder.scales * 2)
    linker = Linker(replace(model(), stories=replace(stories, encoder=turned)), newsroom.store)
    for article_id, entry in newsroom.linker.window.entries.items():
        assert linker.window.entries[article_id].features.vector == pytest.approx(entry.features.vector[::-1], abs=1e-5)


def test_a_story_shares_the_phrase_that_names_it(newsroom):
    newsroom.publish_samples()
    for number in (1, 3, 9, 22, 29):
        assert "北浜線" in newsroom.keys(str(number))[:5]
    story = newsroom.stories[newsroom.story_id("1")]
    assert (story.size, story.latest_article_id) == (5, "29")
    assert "北浜線" in [phrase.key for phrase in story.keyphrases[:3]]


def test_every_keyphrase_slices_out_of_its_article_and_scores_fall(newsroom):
    newsroom.publish_samples()
    for event in newsroom.events:
        if isinstance(event, KeyphrasesEvent):
            scores = [phrase.score for phrase in event.keyphrases]
            assert scores == sorted(scores, reverse=True)
            assert 0 <= scores[-1] <= scores[0] <= 1
            for phrase in event.keyphrases:
                span = phrase.spans[0]
                assert sample(int(event.article_id))[span.field][span.start : span.end] == phrase.text


def test_the_very_next_article_finds_one_and_is_linked_back(newsroom):
    newsroom.publish_samples(1, 3)
    earlier, later = newsroom.listed("3")["1"], newsroom.listed("1")["3"]
    assert (earlier.relation, later.relation) == ("earlier", "later")
    assert earlier.same_story
    assert "北浜線" in earlier.shared


def test_an_article_that_arrives_late_is_still_the_earlier_one(newsroom):
    newsroom.publish_samples(3, 1)
    assert newsroom.listed("3")["1"].relation == "earlier"
    assert newsroom.stories[newsroom.story_id("1")].latest_article_id == "3"


def test_unrelated_news_revises_nothing_and_is_not_listed(newsroom):
    newsroom.publish_samples(1, 3)
    step = newsroom.publish(sample(34))
    subjects = {event.subject for event in step.events if not isinstance(event, TagEvent)}
    assert subjects == {"34", newsroom.story_id("34")}
    assert newsroom.listed("34") == {}


def test_a_shared_footer_neither_links_articles_nor_gives_them_phrases(newsroom):
    footer = "\n■関連記事\n" + "".join(f"・{sample(number)['title']}\n" for number in (2, 4, 6, 11, 18, 19, 23))
    for number in (1, 34):
        newsroom.publish(sample(number, body=sample(number)["body"] + footer))
    assert newsroom.listed("34") == {}
    for number in (1, 34):
        own = key_of(sample(number)["title"] + sample(number)["body"])
        assert all(key in own for key in newsroom.keys(str(number)))


def test_two_stories_merge_when_an_article_shows_them_to_be_one(store):
    newsroom = Newsroom(store, join_similarity=0.15)
    first, second = sample(4), sample(26, published_at=sample(4)["published_at"])
    newsroom.publish(first)
    newsroom.publish(second | {"title": "丸浪運輸に改善命令", "body": second["body"][60:]})
    before = {newsroom.story_id("4"), newsroom.story_id("26")}
    assert len(before) == 2
    newsroom.publish(first | {"id": "both", "title": second["title"], "body": second["body"] + first["body"]})
    [kept] = {newsroom.keyphrases[id_].story_id for id_ in ("4", "26", "both")}
    [gone] = before - {kept}
    assert (newsroom.stories[gone].merged_into, newsroom.stories[gone].size) == (kept, 0)
    assert newsroom.reader.story(gone).merged_into == kept
    assert [story.story_id for story in newsroom.reader.stories(0, 10)] == [kept]
    assert all(item.same_story for item in newsroom.listed("4").values())


def test_wire_copies_count_once_and_take_one_place(newsroom):
    newsroom.publish_samples(18, 19)
    newsroom.publish(sample(18, id="third", title="養鶏場で鳥インフル確認"))
    newsroom.publish_samples(23)
    assert newsroom.linker.window.frequencies.articles == 2
    assert set(newsroom.listed("23")) == {"18"}
    for copy in ("18", "19", "third"):
        assert sorted(item.relation for item in newsroom.listed(copy).values()) == ["duplicate", "later"]
    assert newsroom.stories[newsroom.story_id("18")].size == 4


def test_a_copy_stands_in_for_a_withdrawn_original(newsroom):
    newsroom.publish_samples(18, 19, 23)
    newsroom.publish({"id": "18", "status": "canceled"})
    assert set(newsroom.listed("23")) == {"19"}
    assert set(newsroom.listed("19")) == {"23"}


def test_the_same_template_with_other_figures_is_no_copy(newsroom):
    newsroom.publish(count_update(1))
    newsroom.publish(count_update(2))
    assert newsroom.listed("count-2")["count-1"].relation == "earlier"


def test_a_large_story_costs_bounded_work_and_catches_up_when_quiet(newsroom):
    size = 300
    steps = [newsroom.publish(count_update(number)) for number in range(size)]
    latest = f"count-{size - 1}"
    assert max(len(step.events) for step in steps) <= 4 * WHOLE_STORY
    story = newsroom.stories[newsroom.story_id("count-0")]
    assert (story.size, story.latest_article_id) == (size, latest)
    assert not newsroom.linker.wants_tick(newsroom.now.timestamp())

    newsroom.restart()
    ticks = newsroom.wait()
    assert len(ticks) > 1
    assert all(latest in newsroom.listed(f"count-{number}") for number in range(size - 1))
    assert max(len(event.related) for event in newsroom.related.values()) == 10

    newsroom.publish({"id": latest, "status": "withheld"})
    assert all(latest not in newsroom.listed(f"count-{number}") for number in range(size - 1))


def test_catching_up_pauses_between_ticks_while_articles_are_coming(newsroom):
    for number in range(150):
        newsroom.publish(count_update(number))
    newsroom.now += timedelta(minutes=1)
    newsroom.publish_samples(1)
    now = newsroom.now.timestamp()
    assert newsroom.linker.wants_tick(now)
    newsroom.send(Tick())
    assert [newsroom.linker.wants_tick(now + seconds) for seconds in (0.05, 0.15)] == [False, True]
    assert len(newsroom.wait(seconds=1)) > 1
    assert not newsroom.linker.stats().stale


def test_long_articles_do_not_fill_memory_and_are_read_back_from_the_store(monkeypatch):
    monkeypatch.setitem(vars(DOCUMENTS), "cached", 100_000)
    newsroom = Newsroom()
    for number in range(10):
        update = count_update(number)
        newsroom.publish(update | {"body": update["body"] + "。" * 20_000})
    cached = newsroom.linker._state._cache[DOCUMENTS]
    assert sum(len(document.article.body) for document in cached.values()) < 50_000
    assert "count-0" not in cached
    assert len({newsroom.story_id(f"count-{number}") for number in range(10)}) == 1


def test_a_restart_changes_nothing_that_follows(newsroom):
    undisturbed = Newsroom()
    undisturbed.publish_samples()
    for number in range(1, len(RECORDS) + 1):
        newsroom.publish_samples(number)
        if number % 8 == 0:
            newsroom.restart()
    assert newsroom.events == undisturbed.events


@pytest.mark.parametrize("title", ["", "！？…", "そして"])
def test_an_article_with_no_phrases_has_its_events_all_the_same(newsroom, title):
    newsroom.publish_samples(1)
    for article_id in "ab":
        newsroom.publish({"id": article_id, "title": title, "body": "。"})
        assert (newsroom.keys(article_id), newsroom.listed(article_id)) == ([], {})


def test_time_tells_a_repeat_event_from_a_follow_up(newsroom):
    newsroom.publish_samples(20)
    newsroom.publish(sample(21))
    newsroom.now += timedelta(days=400)
    newsroom.publish(sample(21, id="next year", published_at=sample(21)["published_at"] + timedelta(days=400)))
    assert newsroom.story_id("20") == newsroom.story_id("21") != newsroom.story_id("next year")
