"""What Kafka's own retention and compaction leave undone: old input is deleted, and withdrawn text erased."""

import time
from contextlib import closing

import structlog
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    ConfigSource,
    ResourceType,
)

from streams.service.kafka import PATIENCE, Group, KafkaSettingError, KafkaUnavailableError
from streams.service.topics import ARTICLES, CONFIGS, DAY, EVENTS, LOG, UNTIL_READ, Topics
from streams.settings import Cluster

KEEP_INPUT = 7 * DAY
"""How old an input record must be, once it is analysed, to be deleted."""

log = structlog.get_logger()


class Housekeeping:
    """Calls block, and come from one thread."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._topics = cluster, Topics(cluster)
        self._failing: set[str] = set()

    def run(self) -> None:
        """One round. A job that fails is logged once, and tried again in the next."""
        for job in self.trim_input, self.restore_compaction, self.roll_quiet_topics:
            try:
                job()
                self._failing.discard(job.__name__)
            except (KafkaUnavailableError, KafkaSettingError) as error:
                if job.__name__ not in self._failing:
                    log.warning("housekeeping failed", job=job.__name__, cause=str(error))
                self._failing.add(job.__name__)

    def trim_input(self) -> None:
        """Delete the input that is both analysed and a week old, unless the operator chose another retention."""
        retention = int(self._topics.configs([ARTICLES])[ARTICLES]["retention.ms"].value or 0)
        if retention not in (UNTIL_READ, KEEP_INPUT):
            return
        with closing(Group(self._cluster, "analyse")) as group:
            marks = group.committed(group.partitions(self._cluster.name(ARTICLES)))
            for mark, recent in zip(marks, group.first_after(marks, time.time() - KEEP_INPUT / 1000), strict=True):
                mark.offset = max(0, mark.offset if recent < 0 else min(mark.offset, recent))
        with self._topics.explained(self._topics.admin):
            for deleted in self._topics.admin.delete_records(marks, request_timeout=PATIENCE).values():
                deleted.result()
        if retention == KEEP_INPUT:  # Only now that kpe has shown that it may delete in Kafka's place.
            self._set(ARTICLES, "retention.ms")

    def restore_compaction(self) -> None:
        """Mend an event topic that the broker made with its defaults, as it may when a consumer asks for one."""
        for suffix, config in self._topics.configs(EVENTS.values()).items():
            if all(ConfigSource(entry.source) != ConfigSource.DYNAMIC_TOPIC_CONFIG for entry in config.values()):
                self._set(suffix, *CONFIGS[suffix])

    def roll_quiet_topics(self) -> None:
        """Kafka never compacts a topic's last segment, and starts a new one only when something is appended."""
        quiet = []
        with closing(Group(self._cluster, "analyse", settled=False)) as group:
            for suffix, config in self._topics.configs([LOG, *EVENTS.values()]).items():
                since = time.time() - int(config["max.compaction.lag.ms"].value or DAY) / 1000
                if since > 0 and "compact" in str(config["cleanup.policy"].value):
                    partitions = group.partitions(self._cluster.name(suffix))
                    found = zip(partitions, group.first_after(partitions, since), group.ends(partitions), strict=True)
                    quiet += [partition for partition, recent, end in found if end and recent < 0]
        if quiet:
            self._append_markers(quiet)

    def _append_markers(self, partitions: list[TopicPartition]) -> None:
        """Abort a transaction that names the partitions but has sent nothing. No consumer sees the marker it leaves."""
        held_back = {"transactional.id": self._cluster.name("housekeeping"), "linger.ms": 50_000}
        producer = Producer(self._topics.config() | held_back)
        with self._topics.explained(producer):
            producer.init_transactions(PATIENCE)
            for topic in {each.topic for each in partitions}:
                producer.list_topics(topic, PATIENCE)
            producer.begin_transaction()
            for each in partitions:
                producer.produce(each.topic, partition=each.partition)  # With no key, a compacted topic refuses it.
            time.sleep(1)  # For the partitions to be added to the transaction.
            producer.abort_transaction(PATIENCE)

    def _set(self, suffix: str, *names: str) -> None:
        entries = [
            ConfigEntry(name, str(CONFIGS[suffix][name]), incremental_operation=AlterConfigOpType.SET) for name in names
        ]
        resource = ConfigResource(ResourceType.TOPIC, self._cluster.name(suffix), incremental_configs=entries)
        with self._topics.explained(self._topics.admin):
            self._topics.admin.incremental_alter_configs([resource], request_timeout=PATIENCE)[resource].result()
        log.info("changed a topic's settings", topic=resource.name, settings=names)
