"""The making of topics, and the housekeeping on them. No worker runs here."""

import time
from concurrent.futures import Future
from contextlib import closing
from unittest.mock import Mock

import pytest
from confluent_kafka import KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import NewTopic

from streams.service.housekeeping import KEEP_INPUT, Housekeeping
from streams.service.kafka import Group, Message, Sender
from streams.service.topics import ARTICLES, DAY, DEAD_LETTERS, LOG, UNTIL_READ, Topics
from tests.servers import wait_until

pytestmark = pytest.mark.usefixtures("real_kafka")


def make(service, suffix, config):
    topics, name = Topics(service.cluster), service.cluster.name(suffix)
    topics.admin.create_topics([NewTopic(name, 1, config={key: str(config[key]) for key in config})])[name].result()


def setting(service, suffix, name):
    return Topics(service.cluster).configs([suffix])[suffix][name].value


def test_size_limits_shrink_to_what_the_broker_allows(service):
    topics = Topics(service.cluster)
    real, refused = topics.admin, Future()
    refused.set_exception(KafkaException(KafkaError(KafkaError.POLICY_VIOLATION)))

    def create_topics(wanted, **options):
        too_large = any(int(each.config["max.message.bytes"]) > 5 << 20 for each in wanted)
        return {each.topic: refused for each in wanted} if too_large else real.create_topics(wanted, **options)

    topics.admin = Mock(wraps=real, create_topics=create_topics)
    topics.ensure()
    limits = [int(setting(service, each, "max.message.bytes")) >> 20 for each in (ARTICLES, LOG, DEAD_LETTERS)]
    assert limits == [2, 4, 4]


@pytest.mark.parametrize(
    ("retention", "left", "in_the_end"),
    [(None, b"bcd", UNTIL_READ), (KEEP_INPUT, b"bcd", UNTIL_READ), (-1, b"abcd", -1)],
    ids=["made by kpe", "made by version 0.1", "kept for good"],
)
def test_input_is_deleted_only_once_it_is_both_read_and_old(service, retention, left, in_the_end):
    def analysed(offset):
        with closing(Group(service.cluster, "analyse")) as group:
            group.commit([TopicPartition(service.cluster.name(ARTICLES), 0, offset)])
        Housekeeping(service.cluster).trim_input()
        return b"".join(record.value for record in service.records(ARTICLES))

    if retention:
        make(service, ARTICLES, {"retention.ms": retention})
    service.publish([b"a", b"b", b"c"], timestamp=1_100_000_000_000)
    service.publish([b"d"])
    assert analysed(1) == left
    assert analysed(4) == (b"d" if in_the_end == UNTIL_READ else b"abcd")
    wait_until(lambda: int(setting(service, ARTICLES, "retention.ms")) == in_the_end, 10)


def test_a_quiet_topic_is_compacted_and_its_consumers_see_nothing_new(service):
    make(service, "related", {"cleanup.policy": "compact", "max.compaction.lag.ms": 1000})
    make(service, "stories", {})
    Topics(service.cluster).ensure()
    topic = service.cluster.name("related")
    Sender(service.cluster).send([Message(topic, b"a", b"withdrawn text"), Message(topic, b"a", b"retraction")])
    time.sleep(1.2)
    Housekeeping(service.cluster).run()
    wait_until(lambda: [record.value for record in service.records("related")] == [b"retraction"], 30, "compaction")
    with closing(Group(service.cluster, "tail", settled=False)) as uncommitted:
        read = uncommitted.read([TopicPartition(topic, 0, 0)], follow=False)
        assert [record.value for batch in read for record in batch] == [b"retraction"]
    assert setting(service, "stories", "max.compaction.lag.ms") == str(DAY)
