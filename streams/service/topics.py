"""kpe's topics: their settings, and the making and checking of them."""

from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer, TopicCollection
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic, ResourceType  # type: ignore[attr-defined]

from streams.service.kafka import MAX_MESSAGE_BYTES, PATIENCE, Client, KafkaSettingError
from streams.settings import Cluster

ARTICLES, LOG, DEAD_LETTERS = "articles", "log", "dead-letters"
EVENTS = {"keyphrases": "keyphrases", "related": "related", "story": "stories", "theme": "themes", "tag": "tags"}
"""The topic of each type of event."""

_DAY = 86_400_000
_OWN = {"max.message.bytes": MAX_MESSAGE_BYTES}
# Without a deadline, a quiet topic is never compacted, and withdrawn text stays on its disk.
_COMPACTED = _OWN | {"cleanup.policy": "compact", "max.compaction.lag.ms": _DAY}
CONFIGS: dict[str, dict[str, Any]] = {
    ARTICLES: {"cleanup.policy": "delete", "retention.ms": 7 * _DAY, "max.message.bytes": 8 << 20},
    LOG: _COMPACTED,
    **dict.fromkeys(EVENTS.values(), _COMPACTED),
    DEAD_LETTERS: _OWN | {"cleanup.policy": "delete", "retention.ms": 90 * _DAY},
}


class Topics(Client):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self._admin = AdminClient(self.config())
        self._cluster_id = ""
        self._checked_log = ""

    @property
    def embedded(self) -> bool:
        """Whether the broker is the demo's. Known once `ensure` has returned."""
        return self._cluster_id.startswith("mockCluster")

    def ensure(self, suffixes: Iterable[str] = CONFIGS) -> dict[str, str]:
        """Make those that are missing, and give each one's id, which changes if it is deleted and made again."""
        names = {self.cluster.name(suffix): suffix for suffix in suffixes}
        with self.explained(self._admin):
            self._cluster_id = self._cluster_id or self._admin.list_topics(timeout=PATIENCE).cluster_id or "unnamed"
            if self.embedded:
                return self._touch(names)
            found = self._admin.describe_topics(TopicCollection(list(names)), request_timeout=PATIENCE)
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

    def _create(self, names: dict[str, str]) -> None:
        """Replication is left to the broker. All but the input have one writer, and so one partition."""
        wanted = [
            NewTopic(
                name,
                self.cluster.partitions if suffix == ARTICLES else 1,
                config={setting: str(value) for setting, value in CONFIGS[suffix].items()},
            )
            for name, suffix in names.items()
        ]
        for name, made in self._admin.create_topics(wanted, request_timeout=3 * PATIENCE).items():
            if _failed(made, KafkaError.TOPIC_AUTHORIZATION_FAILED):
                raise KafkaSettingError(f"the topic {name} is missing, and kpe may not make it: see docs/operating.md")
            if not _failed(made, KafkaError.TOPIC_ALREADY_EXISTS):
                made.result()

    def _check_log(self, partitions: int) -> None:
        resource = ConfigResource(ResourceType.TOPIC, self.cluster.name(LOG))
        config = self._admin.describe_configs([resource], request_timeout=PATIENCE)[resource].result()
        policy = config["cleanup.policy"].value
        if partitions != 1 or policy != "compact":
            raise KafkaSettingError(
                f"the topic {resource.name} must have 1 partition and cleanup.policy=compact, as the window is "
                f"rebuilt from it; it has {partitions} and {policy}"
            )

    def _touch(self, names: dict[str, str]) -> dict[str, str]:
        """The embedded broker takes no admin requests, and makes a topic when a producer asks about it."""
        producer = Producer(self.config() | {"allow.auto.create.topics": True})
        for name in names:
            producer.list_topics(name, PATIENCE)
        return dict.fromkeys(names.values(), self._cluster_id)


def _failed(result: Future[Any], code: int) -> bool:
    failure = result.exception()
    return isinstance(failure, KafkaException) and failure.args[0].code() == code
