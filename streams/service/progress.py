"""How far the linker has come, by the store's account and by Kafka's, and where to go on if they differ.

An input's position is `base` plus its offset in the log. Revisions are positions, so whenever offsets are read
a second time or start afresh, `base` moves past every position used so far.
"""

from typing import NamedTuple

import msgspec

from kpe_core.linking.storage.store import Table
from streams.service.kafka import Message
from streams.service.records import is_bookkeeping


class Progress(msgspec.Struct, frozen=True):
    """The store's account. It is committed with the state that it describes."""

    log_id: str = ""
    base: int = 0
    offset: int = 0
    """Of the next record to link."""
    confirmed: int = 0
    """The offset that Kafka had confirmed when this was written."""
    events: list[Message] = []
    chores: list[Message] = []
    """Records for the log, and dead letters. With `events` they are the outbox: what Kafka may not have got yet."""
    log_has_rows: bool = False
    """Whether the log holds a whole copy of the store, up to the outbox."""
    topic_ids: dict[str, str] = {}
    """Of the event topics that hold all that has been published."""


PROGRESS, PROGRESS_OF_FORMAT_1 = Table("position", Progress, compressed=True), Table("outbox", Progress)


class Published(NamedTuple):
    """Kafka's account: the link group's offset, committed in one transaction with the events."""

    base: int
    offset: int


class Plan(NamedTuple):
    progress: Progress
    behind: bool
    """Whether Kafka may hold events that the store knows nothing of, so that it must be restored from the log."""
    stored: tuple[int, int]
    """The checkpoint that the store's rows are at."""


def reconcile(stored: Progress, published: Published | None, log_id: str, log_end: int) -> Plan:
    """`published` is None if Kafka has lost the group, and then anything in the log may have been published."""
    known = published or Published(0, log_end)
    if known.offset > log_end:  # The log has lost its end.
        known = Published(known.base + known.offset, log_end)

    base, offset = stored.base, stored.offset
    unused = max(known.base, stored.base + max(stored.offset, stored.confirmed))
    if stored.log_id != log_id or stored.base < known.base:  # An empty store, or a new log.
        base, offset = unused, 0
    elif stored.offset > log_end or known.offset < stored.confirmed:  # Kafka is behind the store.
        base, offset = unused, known.offset

    # If Kafka has come this far, it has these events, and perhaps newer ones that they must not follow.
    delivered = published and published.base + published.offset >= stored.base + stored.offset
    events = [] if delivered else stored.events
    same_log = stored.log_id == log_id and base == stored.base
    # Rows that were meant for another log are older than the copy that this one will get.
    chores = [it for it in stored.chores if same_log or not (it.value and is_bookkeeping(it.value))]
    # A Kafka that has lost the log's end has lost events too.
    lost_events = stored.log_id == log_id and not same_log and stored.base >= known.base
    topic_ids = dict.fromkeys(stored.topic_ids, "") if lost_events else stored.topic_ids
    progress = Progress(log_id, base, offset, known.offset, events, chores, same_log and stored.log_has_rows, topic_ids)
    return Plan(progress, known.offset > offset, (stored.base, stored.offset) if stored.log_id else (-1, 0))
