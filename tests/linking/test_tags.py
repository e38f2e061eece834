"""One tag for each thing, whatever its spelling. The news is fiction."""

from tests.linking.newsroom import Newsroom


def report(id_, name, full=None):
    return {
        "id": id_,
        "title": f"{name}が声明を発表",
        "body": f"{full or name}は4日、漁業の規制について声明を発表した。{name}は各国に協力を求めている。",
    }


def tag_of(newsroom, article_id, words):
    [tag_id] = (it.tag_id for it in newsroom.keyphrases[article_id].keyphrases if it.tag_id and words in it.text)
    return tag_id


def test_an_alias_that_an_article_defines_merges_two_tags_and_leaves_with_that_article():
    newsroom = Newsroom()
    newsroom.publish(report("short", "NPFA"))
    newsroom.publish(report("long", "北洋漁業機構"))
    before = {tag_of(newsroom, "short", "NPFA"), tag_of(newsroom, "long", "北洋")}
    newsroom.publish(report("both", "NPFA", "北洋漁業機構（NPFA）"))
    [kept] = {tag_of(newsroom, "short", "NPFA"), tag_of(newsroom, "long", "北洋")}
    [gone] = before - {kept}
    assert newsroom.tags[gone].merged_into == kept
    assert {newsroom.tags[kept].name, *newsroom.tags[kept].aliases} == {"NPFA", "北洋漁業機構"}

    for article_id in "both", "long":
        newsroom.publish({"id": article_id, "status": "canceled"})
    assert (newsroom.tags[kept].name, newsroom.tags[kept].aliases) == ("NPFA", [])
    newsroom.publish({"id": "short", "status": "canceled"})
    assert "NPFA" not in newsroom.visible()


def test_a_title_finds_the_full_name_and_namesakes_stay_apart():
    newsroom = Newsroom()
    newsroom.publish(report("full", "樋渡首相", "樋渡誠司総理大臣"))
    newsroom.publish(report("short", "樋渡首相"))
    newsroom.publish(report("pitcher", "樋渡投手"))
    newsroom.publish(report("successor", "樋渡首相", "樋渡健一総理大臣"))
    full, short, pitcher, successor = (
        tag_of(newsroom, id_, "樋渡") for id_ in ("full", "short", "pitcher", "successor")
    )
    assert full == short
    assert len({full, pitcher, successor}) == 3
