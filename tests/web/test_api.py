import asyncio
import json
import threading
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import UTC, datetime

import pytest

from kpe_core.article import Article
from kpe_core.extractor import extract
from streams.redis_store import StoreUnavailableError
from streams.web import api, pasted
from streams.web.limited_pool import LimitedPool
from tests.web.client import ask, get

TEXT = "𠮷田電機は青羽市に半導体工場を建設する。半導体工場には県の補助金が出る。"
GUARDED = [
    "/",
    "/api/stories",
    "/api/article?id=a",
    "/api/related?id=a",
    "/api/story?id=a",
    "/api/phrase?q=a",
    *(
        f"/api/{name}?q=a&id=a"
        for name in ("search", "tag", "theme", "themes", "trending", "review", "orders", "session")
    ),
]


def every_answer(address, headers=None):
    answers = [ask(address, path, headers=headers) for path in GUARDED]
    answers += [ask(address, f"/api/{name}", {"body": "雨"}, headers) for name in ("extract", "preview")]
    return {status for status, _ in answers}


def test_from_a_story_to_its_articles_their_phrases_and_links(news, serve):
    address = serve()
    newest = get(address, "stories")["stories"][0]
    assert newest["latest"]["article_id"] == newest["latest_article_id"] == "sample-39"
    timeline = get(address, "story", id=newest["story_id"])["articles"]
    assert [line["article_id"] for line in timeline] == ["sample-39", "sample-33", "sample-10"]

    article = get(address, "article", id="sample-10")
    best = article["keyphrases"][0]
    span = best["spans"][0]
    assert article[span["field"]][span["start"] : span["end"]] == best["text"]
    assert timeline[-1] in get(address, "phrase", q=best["text"])["articles"]
    links = {item["article_id"]: item["relation"] for item in get(address, "related", id="sample-10")["related"]}
    assert links["sample-39"] == "later"


def test_pages_add_up_to_the_whole(news, serve):
    address = serve()
    whole, paged, offset = get(address, "stories", limit=100), [], 0
    while offset is not None:
        page = get(address, "stories", limit=4, offset=offset)
        paged, offset = paged + page["stories"], page["next_offset"]
    assert paged == whole["stories"]
    assert get(address, "stories", limit=len(paged))["next_offset"] is None
    assert get(address, "stories", min_size=2)["stories"] == [story for story in paged if story["size"] > 1] != paged


def test_any_id_can_be_looked_up(pipeline, serve):
    awkward = "https://news.example/../a b+c?d=%2F&e#記事"
    pipeline.add(Article(id=awkward, body=TEXT))
    assert get(serve(), "article", id=awkward)["body"] == TEXT


@pytest.mark.parametrize(
    "query",
    [
        *(f"stories?{bad}" for bad in ("limit=0", "limit=101", "limit=x", "offset=-1", "offset=" + "9" * 5000)),
        *("stories?min_size=3", "article", "phrase?q=" + "a" * 513, "stories?to=soon"),
        *("search", "search?q=+", "search?q=a&from=2027-02-30", "search?from=2027-01-02&to=2027-01-01"),
    ],
    ids=lambda query: query[:20],
)
def test_a_bad_query_is_refused(serve, query):
    status, body = ask(serve(), f"/api/{query}")
    assert (status, body["error"]) == (400, "bad_request")


def test_embargoed_and_withdrawn_articles_look_as_if_they_had_never_been(news, serve):
    address = serve()
    story_id = get(address, "article", id="sample-39")["story_id"]
    news.add(Article(id="sample-39", status="canceled"))
    news.add(Article(id="held", title="黒岳村の首長竜の化石は新種", embargo_until=datetime(2999, 1, 1, tzinfo=UTC)))
    for name in ("article", "related"):
        never = ask(address, f"/api/{name}?id=never%FF")
        assert never[0] == 404
        assert ask(address, f"/api/{name}?id=held") == ask(address, f"/api/{name}?id=sample-39") == never
    for name, query in [
        ("stories", {}),
        ("story", {"id": story_id}),
        ("phrase", {"q": "首長竜"}),
        ("related", {"id": "sample-10"}),
    ]:
        shown = str(get(address, name, **query))
        assert "sample-33" in shown
        assert not any(hidden in shown for hidden in ("sample-39", "held", "初公開"))


def test_an_outage_is_503_and_keeps_its_details(pipeline, serve, monkeypatch):
    def down(*_, **__):
        raise StoreUnavailableError("redis.internal refused")

    monkeypatch.setattr(pipeline.reader, "stories", down)
    status, body = ask(serve(), "/api/stories")
    assert (status, body["error"]) == (503, "store_unavailable")
    assert "internal" not in body["message"]


@pytest.mark.parametrize("answers", [[False], [True, False]], ids=["before", "during"])
def test_a_store_that_is_behind_is_503_but_pasted_text_is_still_answered(news, serve, answers):
    address = serve(is_current=iter(answers).__next__)
    status, body = ask(address, "/api/stories")
    assert (status, body["error"]) == (503, "catching_up")
    assert ask(address, "/api/extract", json.dumps({"body": TEXT, "methods": ["topicrank"]}))[0] == 200


def test_a_slow_store_holds_up_nothing_else(pipeline, serve, monkeypatch):
    entered, released = threading.Event(), threading.Event()

    def slow(_):
        entered.set()
        released.wait()

    monkeypatch.setattr(pipeline.reader, "article", slow)
    address = serve()
    with ThreadPoolExecutor() as threads:
        threads.submit(ask, address, "/api/article?id=a")
        entered.wait()
        answers = ask(address, "/healthz"), ask(address, "/api/stories")
        released.set()
    assert [status for status, _ in answers] == [200, 200]


def test_a_frozen_store_is_reported_without_waiting_for_it(pipeline, serve, monkeypatch):
    thawed = threading.Event()
    monkeypatch.setattr(api, "STORE_PATIENCE", 0.1)
    status, body = ask(serve(is_current=thawed.wait), "/api/stories")
    thawed.set()
    assert (status, body["error"]) == (503, "store_unavailable")


def test_pasted_text_gets_what_the_library_gives_and_is_not_stored(pipeline, serve):
    address = serve(block=["補助金"])
    _, body = ask(address, "/api/extract", json.dumps({"body": TEXT, "top_k": 20}))
    assert [result["method"] for result in body["results"]] == pasted.OFFERED
    assert "補助金" not in str(body["results"])
    _, body = ask(serve(), "/api/extract", json.dumps({"body": TEXT, "methods": ["topicrank"] * 9, "top_k": 2}))
    [result] = body["results"]
    assert [phrase["text"] for phrase in result["keyphrases"]] == [p.text for p in extract(TEXT, "topicrank", top_k=2)]
    assert get(address, "stories")["stories"] == []


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (json.dumps({"body": "𠮷" * 5000}), 200),
        (json.dumps({"body": "雨" * 5000, "title": "雨"}), 413),
        (json.dumps({"body": "㌖" * 1000}), 413),
        (json.dumps({"body": "x" * 300_000}), 413),
        *((bad, 400) for bad in ("", "[" * 9000, '{"body": 1}', '{"body": "\\ud800"}', b'{"body": "\xff"}')),
        *((bad, 400) for bad in ('{"text": "a"}', '{"methods": ["nfidf"]}', '{"top_k": 21}')),
    ],
    ids=lambda value: str(value)[:16],
)
def test_limits_on_pasted_text(serve, body, status):
    assert ask(serve(), "/api/extract", body)[0] == status


def test_a_form_on_another_site_cannot_post(serve):
    assert ask(serve(), "/api/extract", "{}", {"Content-Type": "text/plain"})[0] == 415


def test_comparisons_past_a_short_queue_are_turned_away_while_lookups_go_on(serve, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(pasted.Pasted, "compare", lambda *_: released.wait())
    address = serve()
    with ThreadPoolExecutor(5) as threads:
        answers = as_completed([threads.submit(ask, address, "/api/extract", "{}") for _ in range(5)])
        first, lookup = next(answers).result(), ask(address, "/api/stories")
        released.set()
        assert (first[0], lookup[0]) == (429, 200)
        assert [answer.result()[0] for answer in answers] == [200] * 4
    assert ask(address, "/api/extract", "{}")[0] == 200


def test_a_pool_rests_in_proportion_to_its_work(monkeypatch):
    rests = []
    monkeypatch.setattr(time, "thread_time", iter([0, 100, 100, 100]).__next__)
    monkeypatch.setattr(time, "sleep", rests.append)
    pool = LimitedPool("test", threads=1, capacity=1, rest=4)
    for _ in range(2):
        asyncio.run(pool.run(list))
    pool.close()
    assert rests == pytest.approx([0, 400], rel=0.1)


def test_away_from_loopback_with_no_token_only_the_probes_answer(serve):
    address = serve(public=True)
    assert every_answer(address) == every_answer(address, {"Authorization": "Bearer "}) == {403}
    assert ask(address, "/healthz")[0] == 200


@pytest.mark.parametrize("public", [True, False])
def test_a_token_is_needed_once_it_is_set(serve, public):
    address = serve(token="s3:cret", public=public)
    for wrong in ("", "Bearer", "Bearer s3", "Bearer é", "Basic é", "Basic !", "s3:cret"):
        assert every_answer(address, {"Authorization": wrong}) == {401}
    for right in ("Bearer s3:cret", "Basic " + b64encode(b"anyone:s3:cret").decode()):
        assert every_answer(address, {"Authorization": right, "Host": "kpe.example"}) == {200, 404}
    assert ask(address, "/healthz")[0] == 200


def test_on_loopback_only_loopback_names_are_served(serve):
    address = serve()
    for foreign in ("rebound.example:6066", "localhost.rebound.example", "127.0.0.1.rebound.example"):
        assert every_answer(address, {"Host": foreign}) == {403}
    for own in ("localhost:6066", "127.0.0.1", "[::1]:6066"):
        assert every_answer(address, {"Host": own}) == {200, 404}
    assert ask(address, "/healthz", headers={"Host": "worker:6066"})[0] == 200
