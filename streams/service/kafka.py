"""Blocking calls to Kafka, through librdkafka. Only the agents' consumers are Faust's: see faust_adapter."""

import operator
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import confluent_kafka
from confluent_kafka import OFFSET_END, Consumer, KafkaError, KafkaException, Producer, TopicPartition

from streams.settings import Cluster

PATIENCE = 5
"""Seconds that a question may take before Kafka counts as unreachable."""
SEND_PATIENCE = 15
MAX_MESSAGE_BYTES = 16 << 20
"""Room for the largest record that kpe reads, as base64 in its dead letter."""


class KafkaUnavailableError(ConnectionError):
    """Wait, and try again."""


class KafkaSettingError(ValueError):
    """Waiting will not help: a login, a right or a topic must change."""


class Message(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes | None]] = ()
    timestamp: int = 0
    """Epoch milliseconds. 0 is the time of sending."""
    partition: int = -1
    """-1 leaves it to the key."""
    offset: int = -1


class Client:
    """The settings of one librdkafka client, and the reading of its failures."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._heard: dict[int, str] = {}

    def config(self) -> dict[str, Any]:
        cluster, heard = self.cluster, self._heard  # No cycle through `self`, so a dropped client closes at once.
        config = {
            "bootstrap.servers": ",".join(cluster.brokers),
            "client.id": cluster.prefix,
            "security.protocol": cluster.protocol,
            "ssl.ca.location": cluster.kafka_ca,
            "ssl.certificate.location": cluster.kafka_cert,
            "ssl.key.location": cluster.kafka_key or cluster.kafka_cert,
            "sasl.mechanism": cluster.kafka_sasl,
            "sasl.username": cluster.kafka_user,
            "sasl.password": cluster.kafka_password,
            "allow.auto.create.topics": False,  # The broker would make them without compaction.
            "reconnect.backoff.max.ms": 1000,
            "socket.nagle.disable": True,
            "log_level": 0,
            "log.queue": True,  # Or a fatal error is printed as well as raised.
            "error_cb": lambda error: heard.update({error.code(): error.str()}),
        }
        return {name: value for name, value in config.items() if value is not None}

    @contextmanager
    def explained(self, client: Any = None) -> Iterator[None]:
        """A call that failed says only that it timed out. Polling `client` brings the reason."""
        try:
            yield
        except (KafkaException, SystemError) as failure:
            # A fatal error that is raised while a delivery callback is due comes wrapped in a SystemError.
            cause = failure.__cause__ if isinstance(failure, SystemError) else failure
            if not isinstance(cause, KafkaException):
                raise
            error = cause.args[0]
            with suppress(KafkaException):  # A fatal error is raised a second time.
                if client is not None and isinstance(polled := client.poll(0), confluent_kafka.Message):
                    error = polled.error() or error
            raise self._explain(error) from None
        finally:
            self._heard.clear()

    def _explain(self, error: KafkaError) -> Exception:
        kafka = f"Kafka at {self.cluster.kafka}"
        if KafkaError._AUTHENTICATION in self._heard:
            return KafkaSettingError(f"{kafka} refused the login: check KPE_KAFKA_SASL, its user and its password")
        if "verify failed" in self._heard.get(KafkaError._SSL, ""):
            return KafkaSettingError(f"the certificate of {kafka} is not trusted: check KPE_KAFKA_CA and the host name")
        if error.name().endswith("AUTHORIZATION_FAILED"):
            return KafkaSettingError(f"{kafka} denied access ({error.str()}): grant the ACLs in docs/operating.md")
        if error.code() == KafkaError.MSG_SIZE_TOO_LARGE:
            return KafkaSettingError(f"{kafka} refused a record's size: raise max.message.bytes on kpe's topics")
        if error.code() in (KafkaError._FENCED, KafkaError.INVALID_PRODUCER_EPOCH):
            return KafkaUnavailableError(f"{kafka} has taken the right to publish from this linker")
        remedy = "check that it is up, and KPE_KAFKA with its TLS and SASL settings"
        return KafkaUnavailableError(f"cannot use {kafka} ({error.str()}): {remedy}")


class Sender(Client):
    """Writes in order and without duplicates, and waits until Kafka has confirmed. For one thread at a time."""

    def __init__(self, cluster: Cluster, **extra: Any) -> None:
        super().__init__(cluster)
        settings = {
            "enable.idempotence": True,
            "compression.type": "lz4",
            "partitioner": "murmur2_random",  # As Java's producer, so that one key stays in one partition.
            "linger.ms": 20,  # Never waited out, as each call ends with a flush.
            "batch.size": 1 << 18,
            "message.max.bytes": MAX_MESSAGE_BYTES,
            "message.timeout.ms": SEND_PATIENCE * 1000,
            "queue.buffering.max.messages": 0,
        }
        self._producer = Producer(self.config() | settings | extra)

    def offer(self, messages: Sequence[Message]) -> list[int | None]:
        """The offset of each message, or None for one too large for its topic."""
        offsets = self._deliver(messages)
        # Kafka refuses a whole batch for its size, so each that failed is given a batch of its own.
        return [self._deliver([each])[0] if at is None else at for each, at in zip(messages, offsets, strict=True)]

    def send(self, messages: Sequence[Message]) -> list[int]:
        offsets = [offset for offset in self._deliver(messages) if offset is not None]
        if len(offsets) < len(messages):
            raise self._explain(KafkaError(KafkaError.MSG_SIZE_TOO_LARGE))
        return offsets

    def _deliver(self, messages: Sequence[Message]) -> list[int | None]:
        offsets: list[int | None] = [None] * len(messages)
        errors: list[KafkaError] = []

        def delivered(index: int, error: KafkaError | None, sent: confluent_kafka.Message) -> None:
            if error:
                errors.append(error)
            else:
                offsets[index] = sent.offset()

        with self.explained(self._producer):
            for index, (topic, key, value, headers, timestamp, partition, _) in enumerate(messages):
                try:
                    self._producer.produce(
                        topic,
                        value,
                        key,
                        partition,
                        on_delivery=partial(delivered, index),
                        timestamp=timestamp,
                        headers=list(headers),
                    )
                except KafkaException as failure:
                    errors.append(failure.args[0])
            if self._producer.flush(SEND_PATIENCE + 2):
                errors.append(KafkaError(KafkaError._MSG_TIMED_OUT))
            for error in errors:
                if error.code() != KafkaError.MSG_SIZE_TOO_LARGE:
                    raise KafkaException(error)
        return offsets


class Group(Client):
    """A consumer group's offsets, and records read without joining it.

    If `settled`, a question about an offset waits for any transaction that holds it to end.
    """

    def __init__(self, cluster: Cluster, name: str, *, settled: bool = True) -> None:
        super().__init__(cluster)
        settings = {
            "group.id": cluster.name(name),
            "enable.auto.commit": False,
            "isolation.level": "read_committed" if settled else "read_uncommitted",
            "enable.partition.eof": True,
            "auto.offset.reset": "earliest",
            "fetch.wait.max.ms": 100,
            "fetch.queue.backoff.ms": 10,
        }
        self._consumer = Consumer(self.config() | settings)

    def identity(self) -> object:
        return self._consumer.consumer_group_metadata()

    def partitions(self, topic: str) -> list[TopicPartition]:
        with self.explained(self._consumer):
            found = self._consumer.list_topics(topic, PATIENCE).topics[topic]
            if found.error:
                raise KafkaException(found.error)
        return [TopicPartition(topic, number) for number in sorted(found.partitions)]

    def end(self, topic: str, partition: int) -> int:
        with self.explained(self._consumer):
            return self._consumer.get_watermark_offsets(TopicPartition(topic, partition), PATIENCE)[1]

    def first_after(self, partitions: list[TopicPartition], seconds: float) -> list[int]:
        """Each partition's first offset that is stamped at this epoch time or later. It is negative if none is."""
        return self._list_offsets(partitions, round(seconds * 1000))

    def ends(self, partitions: list[TopicPartition]) -> list[int]:
        return self._list_offsets(partitions, OFFSET_END)

    def _list_offsets(self, partitions: list[TopicPartition], timestamp: int) -> list[int]:
        asked = [TopicPartition(each.topic, each.partition, timestamp) for each in partitions]
        deadline = time.monotonic() + PATIENCE
        with self.explained(self._consumer):
            while True:
                try:
                    return [each.offset for each in _checked(self._consumer.offsets_for_times(asked, PATIENCE))]
                except KafkaException as failure:  # A topic that has just been made has no leader for a moment.
                    if failure.args[0].code() != KafkaError.NOT_LEADER_FOR_PARTITION or time.monotonic() > deadline:
                        raise
                    time.sleep(0.1)

    def committed(self, partitions: list[TopicPartition]) -> list[TopicPartition]:
        """An offset is negative where the group has none."""
        with self.explained(self._consumer):
            return _checked(self._consumer.committed(partitions, PATIENCE))

    def commit(self, offsets: list[TopicPartition]) -> None:
        """Kafka refuses this while the group has members."""
        with self.explained(self._consumer):
            self._consumer.commit(offsets=offsets, asynchronous=False)

    def read(self, starts: Iterable[TopicPartition], *, follow: bool) -> Iterator[list[Message]]:
        """Batches, up to the present end. With `follow` they go on, and are empty while nothing comes."""
        starts = list(starts)
        unfinished, heard_at = {(start.topic, start.partition) for start in starts}, time.monotonic()
        self._consumer.assign(starts)
        while follow or unfinished:
            batch = []
            with self.explained():
                first = self._consumer.poll(0.1)
                for item in [] if first is None else [first, *self._consumer.consume(500, 0)]:
                    heard_at, error = time.monotonic(), item.error()
                    if not error:
                        batch.append(_message(item))
                    elif error.code() == KafkaError._PARTITION_EOF:
                        unfinished.discard((item.topic() or "", item.partition() or 0))
                    else:
                        raise KafkaException(error)
                if unfinished and time.monotonic() - heard_at > SEND_PATIENCE:
                    raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
            if batch or not unfinished:
                yield batch

    def close(self) -> None:
        self._consumer.close()


class FencedSender(Sender):
    """The one sender of a consumer group. Once a newer one has been made, Kafka takes nothing more from this one."""

    def __init__(self, cluster: Cluster, name: str, group: Group) -> None:
        extra: dict[str, Any] = {
            "transactional.id": cluster.name(name),
            "transaction.timeout.ms": 30_000,
            "retry.backoff.ms": 10,  # Kafka turns an offset away while it is still ending the last transaction.
        }
        super().__init__(cluster, **extra)
        self._group = group.identity()
        with self.explained(self._producer):
            self._producer.init_transactions(SEND_PATIENCE)

    def send_with_offset(self, messages: Sequence[Message], consumed: TopicPartition) -> list[int]:
        """Send the messages and commit the group's offset, both or neither. After a failure, make a new sender."""
        with self.explained(self._producer):
            self._producer.begin_transaction()
            # Its two round trips go beside those of the messages.
            offset_sent = _in_background(
                partial(self._producer.send_offsets_to_transaction, [consumed], self._group, SEND_PATIENCE)
            )
            offsets = self.send(messages)
            try:  # In an outage that call ignores its timeout, and may never return: librdkafka's issue 5456.
                offset_sent.result(SEND_PATIENCE + 2)
            except TimeoutError:
                raise KafkaException(KafkaError(KafkaError._TIMED_OUT)) from None
            self._producer.commit_transaction(SEND_PATIENCE)
        return offsets


def _in_background(call: Callable[[], object]) -> Future[object]:
    """Unlike an executor's, its thread cannot keep the process alive."""
    outcome: Future[object] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


def _checked(partitions: list[TopicPartition]) -> list[TopicPartition]:
    for partition in partitions:
        if partition.error:
            raise KafkaException(partition.error)
    return partitions


def _message(item: Any) -> Message:
    try:
        # For a name that is not UTF-8, the client returns with an error still set. A direct call may not notice.
        headers = operator.call(item.headers) or ()
    except UnicodeDecodeError, SystemError:
        headers = ()
    fields = item.topic(), item.key(), item.value(), headers
    return Message(*fields, item.timestamp()[1], item.partition(), item.offset())
