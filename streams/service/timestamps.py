"""When each input record was sent, which decides between an article's versions that nothing else orders."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from streams.service.kafka import Message

TIMESTAMP_HEADER = "kpe_timestamp"
"""On a replayed dead letter, the record's first timestamp. The broker may overwrite the record's own."""
_EPOCH, _MOMENT = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


class Received(NamedTuple):
    """A record's value and time. The two times are the same unless the record has no timestamp."""

    value: bytes | None
    earliest: datetime
    latest: datetime


def sent_at(timestamp: int, headers: Sequence[tuple[str, bytes | None]]) -> datetime | None:
    """None for Kafka's -1, and for a number that is no time in milliseconds."""
    with suppress(ValueError, OverflowError):
        milliseconds = int(dict(headers).get(TIMESTAMP_HEADER) or timestamp)
        return _EPOCH + timedelta(milliseconds=milliseconds) if milliseconds >= 0 else None
    return None


def with_times(records: Sequence[Message], now: datetime) -> list[Received]:
    """Date a batch, which is in order of time.

    A record with no timestamp came before the next one in its partition, and before `now`. It may also have come
    before the next one of the batch, in whichever partition.
    """
    received, next_in_batch = [], now
    next_in_partition: dict[int, datetime] = {}
    for record in reversed(records):
        earliest = latest = sent_at(record.timestamp, record.headers)
        if earliest is None or latest is None:
            latest = next_in_partition.get(record.partition, now) - _MOMENT
            earliest = min(latest, next_in_batch - _MOMENT)
        received.append(Received(record.value, earliest, latest))
        if TIMESTAMP_HEADER not in dict(record.headers):  # A replay's time says nothing of its neighbours'.
            next_in_batch, next_in_partition[record.partition] = earliest, latest
    return received[::-1]
