"""An article's life and the editors' commands, through the service."""

import time
from datetime import UTC, datetime, timedelta

import zstandard

from tests.servers import wait_until
from tests.service.news import final, invent, ranking


def state(service, *arguments, **options):
    return service.json("status", *arguments, **options)[0]["state"]


def test_status_says_what_became_of_each_article(service):
    old, corrected, withdrawn = invent(3)
    service.start(window_articles=2)
    for records in (
        [old, corrected | {"version": 2}, withdrawn],
        [corrected | {"version": 1}, {"id": withdrawn["id"], "status": "withheld"}, {"id": "empty"}],
        [{"id": "held", "title": "解禁前", "embargo_until": "2999-01-01T00:00:00Z"}],
    ):
        service.publish(records, partition=0)
    service.settle()
    ids = old["id"], corrected["id"], withdrawn["id"], "held", "empty"
    assert [state(service, id_) for id_ in ids] == ["expired", "published", "withdrawn", "embargoed", "refused"]
    assert state(service, corrected["id"], "--version", 1) == "superseded"
    assert state(service, "nobody", status=1) == "unknown"

    kept = {record.key: record.value for record in service.records("log")}
    assert sorted(key.split()[1].decode() for key, value in kept.items() if value and b"article" in key) == [
        "held",
        ids[1],
    ]


def test_an_embargo_ends_unprompted_after_a_restart(service):
    worker = service.start()
    until = datetime.now(UTC) + timedelta(seconds=6)
    service.publish([{"id": "held", "title": "新空港が開港", "embargo_until": until.isoformat()}])
    service.settle()
    assert worker.stop() == 0
    service.start()
    [record] = wait_until(lambda: service.records("keyphrases"))
    assert record.timestamp >= int(until.timestamp() * 1000)
    service.settle()
    assert sum(record.key == b"release held" for record in service.records("log")) == 1


def test_a_withdrawn_title_leaves_redis_even_from_the_outbox(service, redis_server):
    articles = invent(30)
    articles[0]["title"] += "、撤回される見出し"
    service.publish([*articles, {"id": articles[0]["id"], "status": "canceled"}], partition=0)
    service.start()
    service.settle()
    assert "撤回される見出し" in str(service.events())

    def stored():
        tables = redis_server.client.keys(f"{service.cluster.prefix}:table:*")
        rows = (row for table in tables for row in redis_server.client.hvals(table))
        return b"".join(zstandard.decompress(row) if row.startswith(zstandard.FRAME_HEADER) else row for row in rows)

    wait_until(lambda: "撤回される見出し".encode() not in stored())
    assert articles[1]["title"].encode() in stored()


def test_editors_orders_take_effect_and_can_be_lifted(service):
    service.publish(invent(20), partition=0)
    service.start()

    def after(*command):
        if command:
            service.kpe(*command)
        service.settle()
        return final(service.events())

    now = after()
    first, second = next((id_, ranking(event)[0]) for (kind, id_), event in now.items() if event.get("related"))
    phrase = now["keyphrases", first]["keyphrases"][0]

    assert second not in ranking(after("unlink", first, second)["related", first])
    assert second in ranking(after("unlink", "--undo", second, first)["related", first])
    assert phrase["key"] not in ranking(after("block", phrase["text"])["keyphrases", first])
    assert phrase["key"] in ranking(after("block", "--undo", phrase["text"])["keyphrases", first])
    for undo, together in ((), False), (("--undo",), True):
        now = after("detach", *undo, first)
        assert (now["keyphrases", first]["story_id"] == now["keyphrases", second]["story_id"]) == together


def test_an_embargo_that_ended_while_no_worker_ran_waits_for_the_backlog_behind_it(service):
    until, sent = datetime.now(UTC) - timedelta(minutes=1), int(time.time() * 1000) - 120_000
    first = [{"id": id_, "title": "新空港が開港", "version": 1, "embargo_until": until.isoformat()} for id_ in "abc"]
    service.publish([*first, *invent(600)], timestamp=sent)
    later = {"embargo_until": "2098-01-01T00:00:00Z"}, {"status": "canceled"}
    service.publish(
        [each | {"version": 2} | change for each, change in zip(first, later, strict=False)], timestamp=sent
    )
    service.start()
    wait_until(lambda: b"c" in {record.key for record in service.records("keyphrases")})
    assert not {"a", "b"} & {event.get("article_id") for event in service.events()}


def test_an_article_that_crashes_the_linker_as_its_embargo_ends_holds_up_no_other(service):
    until = datetime.now(UTC) - timedelta(minutes=1)
    held = {"title": "新空港が開港", "embargo_until": until.isoformat()}
    service.publish([held | {"id": "unreleasable"}, held | {"id": "with it"}])
    service.start("poison")
    [letter] = wait_until(lambda: service.json("dead-letters", "list"))
    assert (letter["reason"], letter["article_id"]) == ("linking_failed", "unreleasable")
    service.publish([held | {"id": "after it"}])
    wait_until(lambda: {record.key for record in service.records("keyphrases")} == {b"with it", b"after it"})


def test_a_standby_with_a_smaller_window_refuses_to_start_unless_that_is_meant(service):
    service.publish(invent(5))
    first = service.start()
    service.settle()
    assert (
        "KPE_WINDOW_DAYS is 7, and the stored window has 365" in service.start(wait=False, window_days=7).last_words()
    )
    assert first.stop() == 0
    shrunk = service.start(command=("serve", "--shrink-window"), window_articles=2)
    wait_until(lambda: shrunk.metric("kpe_window_articles") == 2)
