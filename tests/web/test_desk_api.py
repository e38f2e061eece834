"""Search, preview, review, and the pages of tags and themes."""

from kpe_core.article import Article
from kpe_core.linking.inputs import Order
from tests.linking.newsroom import sample
from tests.web.client import ask, get


def ids(answer):
    return [line["article_id"] for line in answer["articles"]]


def test_search_takes_dates_as_whole_days_in_japan(pipeline, serve):
    for id_, time in ("a", "2026-03-01T00:00"), ("b", "2026-03-01T23:59:59"), ("c", "2026-03-02T00:00"):
        pipeline.add(
            {"id": id_, "title": f"北浜線が運休{id_}", "published_at": time, "sections": id_, "source": "潮見"}
        )
    address = serve()
    assert ids(get(address, "search", q="運休", to="2026-03-01", **{"from": "2026-03-01"})) == ["b", "a"]
    assert ids(get(address, "search", q="運休", to="2026-03-01T12:00:00+09:00")) == ["a"]
    assert ids(get(address, "search", section="c", source="潮見")) == ["c"]
    first = get(address, "search", q="北浜線", limit=2)
    assert (ids(first), first["next_offset"], first["complete"]) == (["c", "b"], 2, True)
    assert get(address, "article", id="a")["sections"] == ["a"]


def test_a_hit_in_the_body_comes_with_the_text_around_it(news, serve):
    answer = get(serve(), "search", q="始発前")
    assert list(answer["excerpts"]) == ids(answer) == ["sample-01"]
    assert "埋まった。始発前で列車は" in answer["excerpts"]["sample-01"]


def test_a_preview_is_what_the_article_then_gets_and_leaves_nothing(pipeline, serve):
    for number in 1, 2, 3:
        pipeline.add(Article(**sample(number)))
    address, draft = serve(), sample(9, published_at=sample(9)["published_at"].isoformat())
    before = pipeline.linker.position, get(address, "stories")
    status, preview = ask(address, "/api/preview", draft | {"embargo_until": "2999-01-01"})
    assert status == 200
    assert (pipeline.linker.position, get(address, "stories")) == before

    pipeline.add(draft)
    article, related = get(address, "article", id="9"), get(address, "related", id="9")["related"]
    assert preview["story_id"] == article["story_id"] == get(address, "article", id="1")["story_id"]
    assert [tag["tag_id"] for tag in preview["tags"]] == [tag["tag_id"] for tag in article["tags"]] != []
    assert [item["article_id"] for item in preview["related"]] == [item["article_id"] for item in related] != []


def test_a_draft_that_cannot_be_previewed(serve):
    async def nobody(_):
        return None

    address = serve(preview=nobody)
    drafts = {}, {"body": {"a": 1}}, {"body": "雨", "published_at": "soon"}, {"body": "雨" * 20_001}, {"body": "雨"}
    assert [ask(address, "/api/preview", draft)[0] for draft in drafts] == [400, 400, 400, 413, 503]


def test_the_review_queue_has_the_evidence_and_loses_what_is_settled_or_withdrawn(news, serve, doubt):
    doubt(("sample-11", "sample-02"), ("sample-24", "sample-05"), ("sample-36", "sample-07"))
    address = serve()
    pair = min(get(address, "review")["links"], key=lambda link: link["article_id"])
    assert (pair["article_id"], pair["other_id"]) == ("sample-11", "sample-02")
    assert pair["other"]["lead"] == sample(2)["body"]
    news.link(Order("unlink", "sample-02", "sample-11"))
    news.add(Article(id="sample-05", status="canceled"))
    assert [link["article_id"] for link in get(address, "review")["links"]] == ["sample-36"]


def test_a_tag_and_a_theme_have_a_chart_of_all_their_articles(news, serve, gather):
    theme_id, address = gather("sample-04", "sample-11"), serve()
    [tag_id] = (tag["tag_id"] for tag in get(address, "search", q="北浜線")["tags"] if tag["name"] == "北浜線")
    tag, theme = get(address, "tag", id=tag_id), get(address, "theme", id=theme_id)
    assert "sample-01" in ids(tag)
    assert sum(bar["articles"] for bar in tag["chart"]) == len(tag["articles"])
    assert tag["chart"][-1]["last"] == tag["articles"][0]["published_at"][:10]
    assert sum(bar["articles"] for bar in theme["chart"]) == sum(it["size"] for it in theme["stories"]) == theme["size"]
    assert theme_id in [each["theme_id"] for each in get(address, "themes")["themes"]]
    assert [ask(address, f"/api/{name}?id=never")[0] for name in ("tag", "theme")] == [404, 404]


def test_a_link_is_explained_in_the_article_s_own_spelling(pipeline, serve):
    for id_, name, more in ("a", "ＳＨＩＯＭＩ電力", "計画を発表した"), ("b", "Shiomi電力", "調査を始めた"):
        body = f"{name}は白砂湾の洋上風力発電所の{more}。{name}によると、白砂湾に風車24基を並べる。{more}のは15日。"
        pipeline.add({"id": id_, "title": f"{name}、白砂湾で{more}", "body": body})
    address = serve()
    assert [get(address, "article", id=id_)["spellings"]["shiomi電力"] for id_ in "ab"] == ["SHIOMI電力", "Shiomi電力"]
