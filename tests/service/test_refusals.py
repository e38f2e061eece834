"""Records that cannot be taken: none stops the stream, and none is lost."""

import json
import random
from base64 import b64decode

import pytest
from confluent_kafka.admin import NewTopic

from kpe_core.packing import FORMAT
from streams.service.kafka import Message, Sender
from streams.service.records import FORMAT_HEADER
from streams.service.timestamps import TIMESTAMP_HEADER
from tests.service.news import final

BODY = "この本文はログに出てはならない。"


def article(id_, **fields):
    return {"id": id_, "title": "北浜線が運休", "body": BODY, **fields}


def published(service):
    return {id_ for kind, id_ in final(service.events()) if kind == "keyphrases"}


def test_bad_records_are_kept_with_their_reasons_and_replays_do_not_pile_up(service):
    bad = [
        b"\xff{",
        None,
        b"[" * 100_000,
        article("undated", embargo_until="soon"),
        article("long", body="雨" * 300_000),
    ]
    worker = service.start(log_level="debug")
    service.publish([*bad, article("good")], partition=0, headers=[("trace", b"\x00")])
    service.settle()
    assert published(service) == {"good"}

    letters, sent = service.json("dead-letters", "list"), service.records("articles")
    reasons = ["invalid_encoding", "empty_record", "too_deep", "invalid_embargo", "too_large"]
    assert [letter["reason"] for letter in letters] == reasons
    assert [letter["article_id"] for letter in letters] == [None, None, None, "undated", "long"]
    for letter, record in zip(letters, sent[:5], strict=True):
        assert (letter["value"] and b64decode(letter["value"])) == record.value
        assert list(letter["origin"].values()) == [record.topic, 0, record.offset, record.timestamp]
    assert worker.metric("kpe_dead_letters_total") == 5
    assert [line["article_id"] for line in worker.logged("linked")] == ["good"]
    assert BODY not in worker.output

    for _ in range(2):
        assert "Sent 5 records" in service.kpe("dead-letters", "replay").stderr
        service.settle()
    assert [letter["reason"] for letter in service.json("dead-letters", "list")] == reasons
    assert len(service.json("dead-letters", "list", "--all")) == 15
    for again, first in zip(service.records("articles")[-5:], sent[:5], strict=True):
        assert again[:4] == (*first[:3], [*first.headers, (TIMESTAMP_HEADER, b"%d" % first.timestamp)])


def test_a_document_of_several_articles_is_linked_but_for_those_refused_and_is_replayed_once(service):
    def item(id_, date="Mon, 06 Jan 2025 09:00:00 +0900"):
        text = f"<title>北浜線が運休</title><description>{BODY}</description>"
        return f'<item><guid isPermaLink="false">{id_}</guid>{text}<pubDate>{date}</pubDate></item>'

    items = item("a") + item("raises") + item("b") + item("undated", "soon")
    mapped = {"id": "mapped", "after": {"midashi": "新空港が開港"}}
    service.start("poison", map="title=after.midashi || title")
    service.publish([f'<rss version="2.0"><channel>{items}</channel></rss>'.encode(), mapped])
    service.settle()
    assert published(service) == {"a", "b", "mapped"}
    assert [letter["article_id"] for letter in service.json("dead-letters", "list")] == ["raises", "undated"]
    assert len(service.records("dead-letters")) == 1
    assert "Sent 1 record " in service.kpe("dead-letters", "replay").stderr


def test_an_article_that_crashes_a_stage_is_refused_and_can_be_replayed(real_kafka, service):
    ids = ["first", "raises", "second", "dies", "third", "unlinkable", "last"]
    service.publish(map(article, ids))
    worker = service.start("poison")
    service.settle()
    assert published(service) == {"first", "second", "third", "last"}
    assert worker.metric("kpe_window_articles") == 4
    reasons = {letter["article_id"]: letter["reason"] for letter in service.json("dead-letters", "list")}
    assert reasons == {"raises": "analysis_failed", "dies": "analysis_failed", "unlinkable": "linking_failed"}
    assert service.json("status", "dies")[0]["state"] == "refused"
    assert worker.stop() == 0
    assert BODY not in worker.output

    service.publish([article("raises", title="訂正された見出し")])
    service.kpe("dead-letters", "replay")
    assert "Sent 0 records" in service.kpe("dead-letters", "replay").stderr
    worker = service.start()
    service.settle()
    assert published(service) == set(ids)
    assert worker.metric("kpe_articles_total", outcome="superseded") == 1  # The replay did not undo the correction.
    assert not service.json("dead-letters", "list")


def test_records_near_the_limit_fit_the_log_and_their_dead_letters(real_kafka, service):
    chance = random.Random(0)
    noise = chance.randbytes((8 << 20) - 10_000)
    longest = "".join(chr(chance.randrange(0x4E00, 0x9FA0)) + "の"[: chance.randrange(2)] for _ in range(200_000))
    service.publish([noise, article("longest", title="", body=longest[:200_000])])
    service.start()
    service.settle()
    [letter] = service.json("dead-letters", "list")
    assert b64decode(letter["value"]) == noise
    assert published(service) == {"longest"}


def test_topics_made_too_small_do_not_stop_the_stream(real_kafka, service):
    small, admin = {"max.message.bytes": "20000"}, real_kafka.admin()
    configs = {"dead-letters": small, "log": small | {"cleanup.policy": "compact"}}
    for made in admin.create_topics(
        [NewTopic(service.cluster.name(n), 1, config=c) for n, c in configs.items()]
    ).values():
        made.result()
    body = "".join(chr(random.Random(number).randrange(0x4E00, 0x9FA0)) for number in range(20_000))
    service.publish([article("before"), b"{", article("large", body=body), article("after")])
    service.start()
    service.settle()
    assert published(service) == {"before", "after"}
    letters = service.json("dead-letters", "list")
    assert [(each["article_id"], each["truncated"]) for each in letters] == [(None, False), ("large", True)]
    assert "send it again from its source" in service.kpe("dead-letters", "replay", status=1).stderr


def test_a_newer_format_in_the_log_stops_the_linker_and_is_never_skipped(real_kafka, service):
    worker, log = service.start(), service.cluster.name("log")
    Sender(service.cluster).send([Message(log, b"junk", b"junk")])
    service.settle()
    assert [json.loads(record.value)["reason"] for record in service.records("dead-letters")] == ["unreadable"]

    Sender(service.cluster).send([Message(log, b"new", b"?", [(FORMAT_HEADER, b"%d" % (FORMAT + 1))])])
    assert worker.last_words().endswith("upgrade this worker")
    assert service.start(wait=False).last_words().endswith("upgrade this worker")


def test_a_newer_format_in_redis_is_refused_untouched(service, redis_server):
    redis_server.client.hset(meta := f"{service.cluster.prefix}:meta", "format", FORMAT + 1)
    assert f"has format {FORMAT + 1}" in service.start(wait=False).last_words()
    assert redis_server.client.hgetall(meta) == {b"format": b"%d" % (FORMAT + 1)}


@pytest.mark.parametrize(("partitions", "policy"), [(2, "compact"), (1, "compact,delete")])
def test_a_log_that_could_not_rebuild_the_window_is_refused(real_kafka, service, partitions, policy):
    admin, log = real_kafka.admin(), service.cluster.name("log")
    admin.create_topics([NewTopic(log, partitions, config={"cleanup.policy": policy})])[log].result()
    assert "must have 1 partition and cleanup.policy=compact" in service.start(wait=False).last_words()
