"""Editors' orders: each shows at once, lasts through follow-ups, corrections and rebuilds, and can be undone."""

import pytest

from kpe_core.analysis import Analyser
from kpe_core.article import Article
from kpe_core.linking.storage.rows import RECORDS, Link
from kpe_core.linking.updating import editing
from tests.linking.newsroom import Newsroom, model, sample


@pytest.fixture(params=[3, 100], ids=["archived", "in the window"])
def newsroom(request):
    """Two stories: a line that is closed (1, 3, 9), and a ferry (4, 6)."""
    newsroom = Newsroom(window_articles=request.param)
    newsroom.publish_samples(1, 3, 4, 6, 9, 33, 34, 35)
    return newsroom


def disturb(newsroom):
    newsroom.publish_samples(22)
    newsroom.publish(sample(3, source="訂正"))
    newsroom.rebuild()


def tags(newsroom, article_id):
    phrases = newsroom.keyphrases[article_id].keyphrases
    return {newsroom.tags[phrase.tag_id].name: phrase.tag_id for phrase in phrases if phrase.tag_id}


def test_tag_and_untag(newsroom):
    added = newsroom.order("tag", article_id="3", phrase="ローカル線の存続")
    removed = newsroom.order("untag", article_id="3", phrase="北浜線")
    for _ in range(2):
        assert next(iter(tags(newsroom, "3"))) == "ローカル線の存続"
        assert "北浜線" in tags(newsroom, "1").keys() - tags(newsroom, "3").keys()
        assert len(tags(newsroom, "3")) <= 5
        disturb(newsroom)
    tag_id = tags(newsroom, "3")["ローカル線の存続"]
    newsroom.undo(added)
    newsroom.undo(removed)
    assert newsroom.tags[tag_id].name == ""
    assert tags(newsroom, "3")["北浜線"] == tags(newsroom, "1")["北浜線"]


@pytest.mark.parametrize("to_new_story", [False, True])
def test_move(newsroom, to_new_story):
    home = newsroom.story_id("1")
    order = newsroom.order("move", article_id="3", story_id=None if to_new_story else newsroom.story_id("34"))
    assert "3" not in newsroom.listed("1")
    assert (set(newsroom.listed("3")), newsroom.stories[home].size) == (set() if to_new_story else {"34"}, 2)
    moved_to = newsroom.story_id("3")
    disturb(newsroom)
    assert newsroom.story_id("3") == moved_to != newsroom.story_id("1") == home
    newsroom.undo(order)
    assert newsroom.story_id("3") == home
    assert newsroom.listed("1")["3"].same_story


def test_merge_and_rename_stories(newsroom):
    gone, kept = newsroom.story_id("1"), newsroom.story_id("34")
    merge, rename = newsroom.order("merge", id=gone, into=kept), newsroom.order("rename", id=kept, name="特集")
    newsroom.rebuild()
    assert (newsroom.stories[gone].merged_into, newsroom.stories[kept].size) == (kept, 4)
    assert (newsroom.keyphrases["3"].story_id, newsroom.stories[kept].title) == (kept, "特集")
    newsroom.undo(merge)
    newsroom.undo(rename)
    assert (newsroom.stories[gone].merged_into, newsroom.stories[gone].article_ids) == (None, ["9", "3", "1"])
    assert (newsroom.stories[kept].title, newsroom.listed("34")) == (sample(34)["title"], {})


def test_merge_and_rename_themes(newsroom):
    newsroom.gather("1")
    newsroom.gather("34")
    [gone], [kept] = (newsroom.keyphrases[id_].theme_ids for id_ in ("1", "34"))
    sizes = newsroom.themes[gone].size, newsroom.themes[kept].size
    merge = newsroom.order("merge", id=gone, into=kept)
    newsroom.order("rename", id=kept, name="特集")
    newsroom.rebuild()
    assert (newsroom.themes[gone].merged_into, newsroom.keyphrases["3"].theme_ids) == (kept, [kept])
    assert (newsroom.themes[kept].title, newsroom.themes[kept].size) == ("特集", sum(sizes))
    newsroom.undo(merge)
    assert (newsroom.themes[gone].size, newsroom.themes[kept].size) == sizes


def test_merge_split_and_rename_tags(newsroom):
    line, pass_ = (tags(newsroom, "1")[name] for name in ("北浜線", "鳴海峠"))
    newsroom.order("untag", article_id="1", phrase="北浜線")
    merge = newsroom.order("merge", id=pass_, into=line)
    assert (newsroom.tags[pass_].merged_into, newsroom.tags[pass_].name) == (line, "")
    assert "鳴海峠" in newsroom.tags[line].aliases

    split = newsroom.order("split", id=line, alias="鳴海峠")
    assert tags(newsroom, "1")["鳴海峠"] not in (line, pass_)
    assert "鳴海峠" not in newsroom.tags[line].aliases
    newsroom.undo(split)
    assert "鳴海峠" in newsroom.tags[line].aliases
    newsroom.undo(merge)
    assert tags(newsroom, "1")["鳴海峠"] == pass_

    newsroom.order("rename", id=line, name="潮見鉄道北浜線")
    disturb(newsroom)
    assert tags(newsroom, "22")["潮見鉄道北浜線"] == line


def test_the_later_of_link_and_unlink_counts(newsroom):
    pin = newsroom.order("link", article_id="3", other_id="34")
    disturb(newsroom)
    assert ("34" in newsroom.listed("3"), "3" in newsroom.listed("34")) == (True, True)
    ban = newsroom.order("unlink", article_id="34", other_id="3")
    assert newsroom.listed("34") == {}
    newsroom.undo(ban)
    assert set(newsroom.listed("34")) == {"3"}
    newsroom.undo(pin)
    assert newsroom.listed("34") == {}


def test_a_block_is_enforced_a_few_records_at_a_time_even_across_a_restart(newsroom, monkeypatch):
    monkeypatch.setattr(editing, "_RECORDS_A_SWEEP", 2)
    newsroom.order("block", phrase="北浜")
    assert any("北浜線" in newsroom.keys(id_) for id_ in ("1", "3", "9"))
    newsroom.restart()
    newsroom.wait()
    assert not any("北浜線" in newsroom.keys(id_) for id_ in ("1", "3", "9"))


def test_undoing_a_verdict_puts_the_doubtful_link_back_for_review():
    newsroom = Newsroom()
    newsroom.publish_samples(1, 34)
    newsroom.linker._updater.lists.set_doubts("34", [doubt := Link("1", 0.4)])
    verdict = newsroom.order("unlink", article_id="1", other_id="34")
    assert newsroom.store.get(RECORDS, ["34"])[0].doubts == ()
    newsroom.undo(verdict)
    assert newsroom.store.get(RECORDS, ["34"])[0].doubts == (doubt,)


def test_an_order_that_is_delivered_again_after_its_undoing_stays_undone(newsroom):
    newsroom.undo(order := newsroom.order("block", phrase="北浜線"))
    assert newsroom.send(order).events == []


def test_a_preview_gives_what_publishing_would_and_keeps_nothing():
    newsroom = Newsroom()
    newsroom.publish_samples(1, 3, 34)
    preview = newsroom.linker.preview(Analyser(model())(Article(**sample(9))))
    assert not any(newsroom.linker.take_changes().rows.values())
    newsroom.publish_samples(9)
    assert preview.story_id == newsroom.story_id("9")
    assert [item.article_id for item in preview.related] == list(newsroom.listed("9"))
    assert preview.keyphrases[0].tag_id == newsroom.keyphrases["9"].keyphrases[0].tag_id
