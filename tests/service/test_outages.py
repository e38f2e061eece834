"""Servers that stop, fill up or forget. The worker says so, waits, and carries on by itself."""

import shutil
import signal
import threading
import time
from contextlib import closing
from unittest.mock import Mock

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from streams.service.health import Health
from streams.service.kafka import (
    MAX_MESSAGE_BYTES,
    FencedSender,
    Group,
    KafkaSettingError,
    KafkaUnavailableError,
    Message,
)
from streams.service.metrics import Metrics
from streams.service.topics import EVENTS, Topics
from streams.settings import Cluster
from tests.servers import Kafka, Redis, wait_until
from tests.service.harness import Service
from tests.service.news import assert_undisturbed, final, invent

ARTICLES = invent(150)
WITHDRAWAL = {"id": ARTICLES[3]["id"], "status": "canceled"}


@pytest.fixture
def redis(start):
    return start(Redis())


@pytest.fixture
def service(real_kafka, redis, prefix):
    with Service(real_kafka.address, redis.url, prefix, session_timeout=3) as service:
        yield service


def rebuilt(service, worker, times=1):
    wait_until(lambda: len(worker.logged("the store is behind Kafka")) >= times)
    service.settle()
    wait_until(lambda: not worker.metric("kpe_stale_articles"))


def test_redis_down_at_the_start_then_restarted_then_out_of_memory(service, redis):
    redis.stop()
    service.publish(ARTICLES[:50])
    worker = service.start(wait=False)
    worker.wait_unready(f"Redis at {redis.address}")
    assert worker.get("/healthz")[0] == 200
    wait_until(lambda: worker.metric("kpe_consumer_lag_records", consumer="link") == 50)
    assert worker.metric("kpe_store_up") == worker.metric("kpe_ready") == 0
    assert len(worker.logged("not ready")) == 1
    redis.start()
    service.settle()

    redis.stop()
    service.publish(ARTICLES[50:100])
    worker.wait_unready("Redis")
    redis.start()
    service.settle()

    redis.client.config_set("maxmemory", 1)
    service.publish(ARTICLES[100:])
    worker.wait_unready("maxmemory")
    assert worker.metric("kpe_store_up") == 0
    redis.client.config_set("maxmemory", 0)
    assert_undisturbed(service, ARTICLES)
    assert "Traceback" not in worker.output
    assert not worker.logged("the store is behind")


def test_state_that_is_gone_or_behind_is_rebuilt_and_revisions_only_rise(service, redis):
    worker = service.start()
    service.publish(ARTICLES[:50])
    service.settle()
    redis.stop()
    backup = shutil.copytree(redis.folder / "appendonlydir", redis.folder / "backup")
    redis.start()
    service.publish([*ARTICLES[50:100], WITHDRAWAL])
    service.settle()

    redis.stop()
    shutil.rmtree(redis.folder / "appendonlydir")
    backup.rename(redis.folder / "appendonlydir")
    redis.start()
    rebuilt(service, worker)  # Noticed with no article to prompt it.
    assert_undisturbed(service, [*ARTICLES[:100], WITHDRAWAL])

    redis.client.flushall()
    service.publish(ARTICLES[100:])
    rebuilt(service, worker, times=2)
    assert_undisturbed(service, [*ARTICLES[:100], WITHDRAWAL, *ARTICLES[100:]])
    assert "Traceback" not in worker.output


def test_a_rebuild_from_the_compacted_log_keeps_withdrawals_embargoes_and_orders(service, redis, real_kafka):
    worker = service.start()
    entry = ConfigEntry("max.compaction.lag.ms", "100", incremental_operation=AlterConfigOpType.SET)
    resource, admin = (
        ConfigResource("topic", service.cluster.name("log"), incremental_configs=[entry]),
        real_kafka.admin(),
    )
    admin.incremental_alter_configs([resource])[resource].result()
    held = {"id": "held", "title": "解禁前の発表", "embargo_until": "2999-01-01T00:00:00Z"}
    service.publish([*ARTICLES[:50], WITHDRAWAL, held])
    service.settle()
    before = final(service.events())
    first, second = next((id_, e["related"][0]["article_id"]) for (_, id_), e in before.items() if e.get("related"))
    service.kpe("unlink", first, second)

    def erased():
        service.kpe("block", "架空の語")  # Kafka compacts a segment only once a later one has begun.
        return not any(ARTICLES[3]["body"].encode() in (record.value or b"") for record in service.records("log"))

    wait_until(erased, what="compaction")
    assert worker.stop() == 0
    redis.client.flushall()
    rebuilt(service, service.start())
    after = final(service.events())
    assert after["keyphrases", WITHDRAWAL["id"]]["retracted"]
    assert ("keyphrases", "held") not in after
    assert second not in [item["article_id"] for item in after["related", first]["related"]]
    assert service.json("status", "held")[0]["state"] == "embargoed"
    assert service.workers[-1].metric("kpe_window_articles") == 49


def test_a_lost_consumer_group_with_a_lost_store_does_not_lower_revisions(service, redis, real_kafka):
    service.publish(ARTICLES[:50])
    worker = service.start()
    service.settle()
    assert worker.stop() == 0
    admin = real_kafka.admin()
    admin.delete_consumer_groups([group := service.cluster.name("link")])[group].result()
    redis.client.flushall()
    rebuilt(service, service.start())
    assert_undisturbed(service, ARTICLES[:50])


def test_a_log_made_anew_keeps_the_window_and_the_revisions(service, redis, real_kafka):
    worker = service.start()
    service.publish(ARTICLES[:50])
    service.settle()
    admin = real_kafka.admin()
    admin.delete_topics([topic := service.cluster.name("log")])[topic].result()
    wait_until(lambda: worker.logged("the log is not as the store remembers"))
    service.publish(ARTICLES[50:])
    assert_undisturbed(service, ARTICLES)

    redis.client.flushall()  # The new log has been given all that the old one had.
    rebuilt(service, worker)
    assert_undisturbed(service, ARTICLES)


def test_an_event_topic_made_anew_is_filled_again_from_the_window_and_the_archive(service, real_kafka):
    worker = service.start(window_articles=10)
    service.publish([*ARTICLES[:30], WITHDRAWAL])
    service.settle()
    before, admin = final(service.events()), real_kafka.admin()
    for deleted in admin.delete_topics([service.cluster.name(suffix) for suffix in EVENTS.values()]).values():
        deleted.result()
    wait_until(lambda: len(worker.logged("an event topic has lost events")) == len(EVENTS))
    service.settle()
    wait_until(lambda: not worker.metric("kpe_stale_articles"))
    after = final(service.events())
    assert after.keys() == before.keys()
    for subject, event in after.items():
        assert event["revision"] > before[subject]["revision"]
        # An archived article has only its tags left.
        assert event | {"revision": 0, "keyphrases": []} == before[subject] | {"revision": 0, "keyphrases": []}


@pytest.mark.timeout(60)
def test_a_transaction_fails_if_the_client_never_returns_from_sending_its_offset(real_kafka, prefix, monkeypatch):
    Topics(cluster := Cluster(real_kafka.address, prefix, 1)).ensure()
    with closing(Group(cluster, "link")) as group:
        sender = FencedSender(cluster, "link", group)
    sender._producer = producer = Mock(wraps=sender._producer)
    producer.send_offsets_to_transaction = lambda *_: threading.Event().wait()
    monkeypatch.setattr("streams.service.kafka.SEND_PATIENCE", 0)
    with pytest.raises(KafkaUnavailableError, match="check that it is up"):
        sender.send_with_offset([], TopicPartition(cluster.name("log"), 0, 1))
    producer.commit_transaction.assert_not_called()


def test_an_offset_that_kafka_has_taken_does_not_count_if_its_messages_fail(real_kafka, prefix):
    Topics(cluster := Cluster(real_kafka.address, prefix, 1)).ensure()
    log, too_large = cluster.name("log"), Message(cluster.name("related"), b"key", bytes(MAX_MESSAGE_BYTES))
    with closing(Group(cluster, "link")) as group:
        sender = FencedSender(cluster, "link", group)
        sender.send_with_offset([], TopicPartition(log, 0, 1))
        with pytest.raises(KafkaSettingError, match="size"):
            sender.send_with_offset([too_large], TopicPartition(log, 0, 2))
        FencedSender(cluster, "link", group)
        assert group.committed([TopicPartition(log, 0)])[0].offset == 1


def test_a_worker_starts_without_waiting_for_a_dead_linkers_transaction_to_time_out(service):
    Topics(cluster := service.cluster).ensure()
    with closing(Group(cluster, "link")) as group:
        dead = FencedSender(cluster, "link", group)
    dead._producer = Mock(wraps=dead._producer, commit_transaction=Mock())
    dead.send_with_offset([], TopicPartition(cluster.name("log"), 0, 0))
    worker = service.start()
    assert not worker.logged("not ready")


@pytest.mark.chaos
def test_a_linker_that_hangs_in_its_client_is_not_ready(service):
    worker = service.start("hang")
    service.publish(ARTICLES[:1])
    worker.wait_unready('"link": "no progress')


def test_a_part_that_falls_silent_is_not_ready_until_it_reports(monkeypatch):
    health = Health(Metrics("test"))
    health.report("kafka", None)
    health.report("link", "loading the window")
    health.check_for_stalls()
    assert health.reasons.keys() == {"link"}
    monkeypatch.setattr("streams.service.health.STALL", -1)
    health.check_for_stalls()
    assert health.reasons == {"kafka": "no progress for over -1 s", "link": "loading the window"}
    health.report("kafka", None)
    assert health.reasons.keys() == {"link"}


@pytest.mark.parametrize("how", ["stop", pytest.param("kill", marks=pytest.mark.chaos)])
def test_kafka_stopped_and_restarted(start, redis, prefix, how):
    kafka = start(Kafka())
    with Service(kafka.address, redis.url, prefix, session_timeout=3) as service:
        worker = service.start()
        articles = invent(1000)
        service.publish(articles[:900])
        wait_until(lambda: worker.metric("kpe_window_articles"))
        getattr(kafka, how)()
        worker.wait_unready(f"Kafka at {kafka.address}")
        newcomer = service.start(wait=False)
        newcomer.wait_unready("check that it is up")
        kafka.start()
        service.publish(articles[900:])
        assert_undisturbed(service, articles)
        assert len(newcomer.logged("not ready")) == 1

        kafka.process.send_signal(signal.SIGSTOP)  # Its port still accepts connections.
        worker.wait_unready('"kafka":')

        kafka.kill()
        assert worker.stop() == 0
        for each in service.workers:
            assert len(each.logged()) == len(each.output.splitlines())
            assert "Traceback" not in each.output


@pytest.mark.chaos
def test_an_outage_of_kafka_longer_than_every_timeout(start, redis, prefix):
    kafka = start(Kafka())
    with Service(kafka.address, redis.url, prefix, session_timeout=3) as service:
        worker, articles = service.start(), invent(2000)
        service.publish(articles)
        wait_until(lambda: worker.metric("kpe_window_articles"))
        kafka.process.send_signal(signal.SIGSTOP)
        worker.wait_unready("Kafka")
        time.sleep(70)
        kafka.process.send_signal(signal.SIGCONT)
        assert_undisturbed(service, articles)
        assert "Traceback" not in worker.output
