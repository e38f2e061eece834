"""What producers and operators may do to the input topic, and how far it has been read."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewPartitions, NewTopic

from streams.service.kafka import Message
from streams.service.timestamps import TIMESTAMP_HEADER, with_times
from streams.service.topics import Topics
from streams.service.watermark import Watermark
from tests.servers import wait_until
from tests.service.harness import RawName
from tests.service.news import final

pytestmark = pytest.mark.usefixtures("real_kafka")


def article(id_, **fields):
    return {"id": id_, "title": "北浜線が運休", "body": "土砂崩れで北浜線が運休した。", **fields}


def live(service):
    service.settle()
    events = final(service.events())
    return {id_ for (kind, id_), event in events.items() if kind == "keyphrases" and not event["retracted"]}


def test_odd_headers_missing_timestamps_and_an_added_partition(service, real_kafka):
    worker, shift_jis = service.start(), [(RawName("件名".encode("shift_jis")), b"1")]
    service.publish_raw([article("a"), b"{", article("b")], headers=shift_jis)
    assert live(service) == {"a", "b"}
    assert "Sent 1 record" in service.kpe("dead-letters", "replay").stderr
    service.settle()
    [letter] = service.json("dead-letters", "list")
    assert [name for name, _ in letter["headers"]] == [r"\x8c\x8f\x96\xbc", TIMESTAMP_HEADER]

    service.publish_raw([{"id": "a", "status": "withheld"}, article("c")], timestamp=-1)
    assert live(service) == {"b", "c"}
    assert service.records("articles")[-1].timestamp == -1

    admin, topic = real_kafka.admin(), service.cluster.name("articles")
    admin.create_partitions([NewPartitions(topic, 2)])[topic].result()
    with worker.analyser_frozen():
        service.publish_raw([article("d")], partition=1)
        wait_until(lambda: worker.metric("kpe_consumer_lag_records", consumer="analyse") == 1, 20)
        worker.wait_unready('"analyse": "no progress')
    assert live(service) == {"b", "c", "d"}


def test_a_replay_does_not_undo_a_withdrawal_where_the_broker_sets_timestamps(service, real_kafka):
    admin, topic = real_kafka.admin(), service.cluster.name("articles")
    admin.create_topics([NewTopic(topic, 1, config={"message.timestamp.type": "LogAppendTime"})])[topic].result()
    service.publish([article("raises")])
    service.publish([{"id": "raises", "status": "withheld"}, article("other")])
    worker = service.start("poison")
    service.settle()
    for _ in range(2):  # Refused again, it still keeps its first time.
        service.kpe("dead-letters", "replay")
        service.settle()
    assert worker.stop() == 0
    service.kpe("dead-letters", "replay")
    service.start()
    assert live(service) == {"other"}
    assert not service.json("dead-letters", "list")
    assert service.cluster.name("replay") not in [each.group_id for each in admin.list_consumer_groups().result().valid]


def test_the_watermark_waits_for_every_partition_and_open_transaction(service, real_kafka):
    def passes(moment):
        watermark.update()
        return watermark.read_until() >= moment

    Topics(service.cluster).ensure()
    service.publish([article("a")])
    watermark, admin, topic = Watermark(service.cluster), real_kafka.admin(), service.cluster.name("articles")
    watermark.update()
    assert watermark.read_until() == 0

    service.start()
    sent = time.time()
    wait_until(lambda: passes(sent))
    assert service.records("log")

    producer = Producer({"bootstrap.servers": real_kafka.address, "transactional.id": topic})
    producer.init_transactions()
    producer.begin_transaction()
    producer.produce(topic, json.dumps(article("aborted")))
    producer.flush()
    service.publish([article("behind the transaction")])
    sent = time.time()
    assert not any(passes(sent) or time.sleep(0.1) for _ in range(15))
    producer.abort_transaction()
    wait_until(lambda: passes(sent))
    assert any(b"behind the transaction" in record.key for record in service.records("log"))

    admin.create_partitions([NewPartitions(topic, 2)])[topic].result()
    service.publish_raw([article("added")], partition=1)
    sent = time.time()
    wait_until(lambda: passes(sent))
    assert any(b"added" in record.key for record in service.records("log"))


def test_a_record_with_no_timestamp_is_dated_by_those_that_follow_it():
    def at(seconds, microseconds=0):
        return datetime.fromtimestamp(seconds, UTC) + timedelta(microseconds=microseconds)

    stamps = [(0, -1), (1, 5000), (0, 7000), (0, 10**18), (0, -1)]
    records = [Message("articles", None, None, (), timestamp, partition) for partition, timestamp in stamps]
    assert [(each.earliest, each.latest) for each in with_times(records, at(9))] == [
        (at(5, -1), at(7, -1)),
        (at(5), at(5)),
        (at(7), at(7)),
        (at(9, -2), at(9, -2)),
        (at(9, -1), at(9, -1)),
    ]
