"""kpe's topics: their settings, and the making and checking of them."""

from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer, TopicCollection
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    ConfigEntry,
    ConfigResource,
    NewTopic,
    ResourceType,
)

from streams.service.kafka import MAX_MESSAGE_BYTES, PATIENCE, Client, KafkaSettingError
from streams.settings import Cluster

ARTICLES, LOG, DEAD_LETTERS, REPLAYS, POLLED = "articles", "log", "dead-letters", "replays", "polled"
EVENTS = {"keyphrases": "keyphrases", "related": "related", "story": "stories", "theme": "themes", "tag": "tags"}
"""The topic of each type of event."""

DAY = 86_400_000
"""In milliseconds, as Kafka's settings are."""
UNTIL_READ = 36_500 * DAY
"""The `retention.ms` that leaves deleting the input to kpe. Kafka would go by a record's timestamp, read or not."""
KEEP_POLLED = 730 * DAY
"""How long `kpe poll` remembers an item that has left its feed."""
_SIZE = "max.message.bytes"
_REFUSED_CONFIG = KafkaError.POLICY_VIOLATION, KafkaError.INVALID_CONFIG
_OWN = {_SIZE: MAX_MESSAGE_BYTES}
# Without a deadline, a quiet topic is never compacted, and withdrawn text stays on its disk.
_COMPACTED = _OWN | {"cleanup.policy": "compact", "max.compaction.lag.ms": DAY}
CONFIGS: dict[str, dict[str, Any]] = {
    ARTICLES: {"cleanup.policy": "delete", "retention.ms": UNTIL_READ, _SIZE: MAX_MESSAGE_BYTES // 2},
    LOG: _COMPACTED,
    **dict.fromkeys(EVENTS.values(), _COMPACTED),
    DEAD_LETTERS: _OWN | {"cleanup.policy": "delete", "retention.ms": 90 * DAY},
    REPLAYS: _COMPACTED,
    POLLED: _COMPACTED | {"cleanup.policy": "compact,delete", "retention.ms": KEEP_POLLED},
}
WORKERS_TOPICS = tuple(suffix for suffix in CONFIGS if suffix != POLLED)


class Topics(Client):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self.admin = AdminClient(self.config())
        self.cluster_id = ""
        """Kafka's own id of the cluster. Known once `ensure` has returned."""
        self._checked_log = ""

    @property
    def embedded(self) -> bool:
        """Whether the broker is the demo's. Known once `ensure` has returned."""
        return self.cluster_id.startswith("mockCluster")

    def ensure(self, suffixes: Iterable[str] = WORKERS_TOPICS) -> dict[str, str]:
        """Make those that are missing, and give each one's id, which changes if it is deleted and made again."""
        names = {self.cluster.name(suffix): suffix for suffix in suffixes}
        with self.explained(self.admin):
            self.cluster_id = self.cluster_id or self.admin.list_topics(timeout=PATIENCE).cluster_id or "unnamed"
            if self.embedded:
                return self._touch(names)
            found = self.admin.describe_topics(TopicCollection(list(names)), request_timeout=PATIENCE)
            if missing := {
                name: suffix for name, suffix in names.items() if _failed(found[name], KafkaError.UNKNOWN_TOPIC_OR_PART)
            }:
                self._create(missing)
                return self.ensure(names.values())
            ids = {suffix: str(found[name].result().topic_id) for name, suffix in names.items()}
            if LOG in ids and ids[LOG] != self._checked_log:
                self._check_log(len(found[self.cluster.name(LOG)].result().partitions))
                self._checked_log = ids[LOG]
        return ids

    def configs(self, suffixes: Iterable[str]) -> dict[str, dict[str, ConfigEntry]]:
        resources = {suffix: ConfigResource(ResourceType.TOPIC, self.cluster.name(suffix)) for suffix in suffixes}
        with self.explained(self.admin):
            found = self.admin.describe_configs(list(resources.values()), request_timeout=PATIENCE)
            return {suffix: found[resource].result() for suffix, resource in resources.items()}

    def _create(self, names: dict[str, str]) -> None:
        """Replication is left to the broker. All but the input have one writer, and so one partition."""
        divisor = self._size_divisor(next(iter(names)))
        wanted = []
        for name, suffix in names.items():
            config = CONFIGS[suffix] | {_SIZE: CONFIGS[suffix][_SIZE] // divisor}
            partitions = self.cluster.partitions if suffix == ARTICLES else 1
            wanted.append(NewTopic(name, partitions, config={setting: str(value) for setting, value in config.items()}))
        for name, made in self.admin.create_topics(wanted, request_timeout=3 * PATIENCE).items():
            if _failed(made, KafkaError.TOPIC_AUTHORIZATION_FAILED):
                raise KafkaSettingError(f"the topic {name} is missing, and kpe may not make it: see docs/operating.md")
            if _failed(made, *_REFUSED_CONFIG):
                raise KafkaSettingError(f"make the topic {name} as in docs/operating.md: {made.exception()}")
            if not _failed(made, KafkaError.TOPIC_ALREADY_EXISTS):
                made.result()

    def _size_divisor(self, name: str) -> int:
        """By how much all size limits must shrink for this broker. In proportion, a dead letter still fits."""
        for divisor in 1, 2, 4, 8, 16:
            trial = NewTopic(name, 1, config={_SIZE: str(MAX_MESSAGE_BYTES // divisor)})
            answer = self.admin.create_topics([trial], validate_only=True, request_timeout=3 * PATIENCE)[name]
            if not _failed(answer, *_REFUSED_CONFIG):
                return divisor
        return 1  # The size is not what it objects to.

    def _check_log(self, partitions: int) -> None:
        policy = self.configs([LOG])[LOG]["cleanup.policy"].value
        if partitions != 1 or policy != "compact":
            raise KafkaSettingError(
                f"the topic {self.cluster.name(LOG)} must have 1 partition and cleanup.policy=compact, as the window "
                f"is rebuilt from it; it has {partitions} and {policy}"
            )

    def _touch(self, names: dict[str, str]) -> dict[str, str]:
        """The embedded broker takes no admin requests, and makes a topic when a producer asks about it."""
        producer = Producer(self.config() | {"allow.auto.create.topics": True})
        for name in names:
            producer.list_topics(name, PATIENCE)
        return dict.fromkeys(names.values(), self.cluster_id)


def _failed(result: Future[Any], *codes: int) -> bool:
    failure = result.exception()
    return isinstance(failure, KafkaException) and failure.args[0].code() in codes
