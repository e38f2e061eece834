"""`kpe mirror` on a real broker."""

import signal
import subprocess
import sys
import time
from functools import partial
from random import Random

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewPartitions

from streams.service.kafka import Message, Sender
from streams.service.records import event_message
from streams.service.topics import EVENTS, Topics
from tests.mirror.events import article, expected, query, random_event, stored, tag
from tests.servers import Kafka, free_port, wait_until
from tests.servers.postgresql import PASSWORD
from tests.service.harness import Service

DIES_BEFORE_ITS_POSITION = """
import signal
from streams.cli import main
from streams.mirror.database import Database
Database._store_positions = lambda *_: signal.raise_signal(signal.SIGKILL)
main()
"""


class Feed(Service):
    """Event topics that the test fills itself."""

    def __init__(self, kafka, prefix):
        super().__init__(kafka.address, None, prefix)
        self.topics, self.sent = Topics(self.cluster), []
        self.topics.ensure(EVENTS.values())

    def send(self, *events, **fields):
        Sender(self.cluster).send([event_message(self.cluster, event)._replace(**fields) for event in events])
        self.sent += events

    def send_random(self, count):
        random = Random(len(self.sent))
        self.send(*(random_event(random, len(self.sent) + number, subjects=40) for number in range(count)))

    def mirror(self, url):
        address = f"127.0.0.1:{free_port()}"
        process = self.start(wait=False, command=("mirror",), database_url=url, metrics=address)
        process.address = address
        return process

    def wait_equal(self, url):
        wait_until(lambda: stored(url) == expected(self.sent), what="the tables to equal the topics")


@pytest.fixture
def feed(real_kafka, prefix):
    with Feed(real_kafka, prefix) as feed:
        yield feed


def test_once_reads_what_is_committed_and_goes_on_from_there(feed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = f"sqlite:///{tmp_path}/kpe.db"
    assert "Mirrored 0 events" in feed.kpe("mirror", "--once").stderr
    producer = Producer({"bootstrap.servers": feed.cluster.kafka, "transactional.id": feed.cluster.prefix})
    producer.init_transactions(30)
    for id_, end in ("kept", producer.commit_transaction), ("aborted", producer.abort_transaction):
        producer.begin_transaction()
        message = event_message(feed.cluster, article(id_, 1))
        producer.produce(message.topic, message.value, message.key)
        producer.flush()
        end(30)
    feed.send_random(50)
    assert "Mirrored 51 events" in feed.kpe("mirror", "--once").stderr
    assert stored(url) == expected([*feed.sent, article("kept", 1)])

    topic, misplaced = feed.cluster.name("keyphrases"), event_message(feed.cluster, tag("t1", 1)).value
    Sender(feed.cluster).send([Message(topic, b"kept", value) for value in (b"secret", misplaced, None)])
    feed.send(article("last", 1))
    said = feed.kpe("mirror", "--once", status=1).stderr
    assert "Mirrored 2 events; skipped 2" in said
    assert "secret" not in said
    assert stored(url) == expected(feed.sent)


def test_two_mirrors_follow_new_partitions_and_a_new_topic(feed, url):
    feed.send_random(200)
    mirrors = [feed.mirror(url), feed.mirror(url)]
    wait_until(lambda: all(each.logged("caught up") for each in mirrors), what="both to catch up")
    for _ in range(5):
        feed.send_random(20)
    feed.wait_equal(url)

    name = feed.cluster.name("tags")
    feed.topics.admin.create_partitions([NewPartitions(name, 2)])[name].result()
    wait_until(lambda: len(query(url, "SELECT * FROM kpe_mirror_positions")) == 6, what="the new partition")
    feed.send(tag("second", 1000), partition=1)
    feed.wait_equal(url)

    feed.topics.admin.delete_topics([name])[name].result()
    feed.sent = [event for event in feed.sent if event.__struct_config__.tag != "tag"]
    feed.wait_equal(url)
    feed.send(tag("second", 1, name="新しい名"))  # Revisions may start again.
    feed.wait_equal(url)
    wait_until(lambda: not any(each.metric("kpe_mirror_lag_records") for each in mirrors), what="no lag")
    assert [each.stop() for each in mirrors] == [0, 0]


def test_kill_9_between_rows_and_position_loses_and_doubles_nothing(feed, url):
    feed.send_random(100)
    feed.kpe("mirror", url, "--once")
    before = stored(url)
    feed.send_random(100)
    killed = subprocess.run(
        [sys.executable, "-c", DIES_BEFORE_ITS_POSITION, "mirror", url, "--once"], env=feed.environment
    )
    assert killed.returncode == -signal.SIGKILL
    assert stored(url) == before
    assert "Mirrored 100 events" in feed.kpe("mirror", url, "--once").stderr
    assert stored(url) == expected(feed.sent)


def test_it_waits_out_a_database_crash_and_shows_its_lag(feed, postgresql):
    url = postgresql.new_database()
    feed.send_random(30)
    mirror = feed.mirror(url)
    wait_until(lambda: mirror.logged("caught up"), what="it to catch up")
    postgresql.kill()
    try:
        feed.send_random(25)
        wait_until(lambda: mirror.metric("kpe_mirror_lag_records") == 25, what="the lag to show")
        assert mirror.metric("kpe_mirror_lag_seconds") > 0
        assert "cannot use the database" in feed.kpe("mirror", url, "--once", status=1).stderr
    finally:
        postgresql.start()
    feed.wait_equal(url)
    wait_until(lambda: mirror.metric("kpe_mirror_records_total") == 55, what="the count")
    assert len(mirror.logged("waiting")) == 1
    assert PASSWORD not in mirror.output


@pytest.mark.chaos
def test_it_waits_out_a_broker_crash_and_being_killed_at_any_moment(start, prefix, url):
    kafka, random = start(Kafka()), Random(3)
    with Feed(kafka, prefix) as feed:
        for _ in range(5):
            mirror = feed.mirror(url)
            wait_until(partial(mirror.logged, "caught up"), what="it to catch up")
            feed.send_random(2000)
            time.sleep(random.uniform(0, 0.1))
            mirror.kill()
        mirror = feed.mirror(url)
        feed.wait_equal(url)
        kafka.kill()
        wait_until(lambda: mirror.logged("waiting"), what="it to notice")
        kafka.start()
        feed.send_random(50)
        feed.wait_equal(url)
        kafka.kill()
        assert mirror.stop() == 0
