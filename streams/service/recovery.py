"""What a new writer does before it links: bring the store, the log and the event topics back into agreement."""

from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime

import msgspec
import structlog
from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from kpe_core.analysis import Analyser
from kpe_core.events import Event
from kpe_core.linking.storage import changelog, rows
from kpe_core.linking.storage.migration import migrate
from kpe_core.linking.storage.store import Store
from streams.service.kafka import Group, Message
from streams.service.progress import Plan, Progress
from streams.service.records import UNREADABLE, LogFormatError, LogItem, read_log_record
from streams.service.topics import EVENTS, LOG
from streams.settings import Cluster

log = structlog.get_logger()


class Recovery:
    def __init__(self, cluster: Cluster, store: Store, analyser: Analyser) -> None:
        self._cluster, self._store, self._analyser = cluster, store, analyser

    def restore(self, plan: Plan) -> Progress:
        """Take from the log the rows that the store lacks, if the log has any. Gives the progress to go on from."""
        progress = plan.progress
        last = (item for _, item in self._items(progress.offset, changelog.LAST_ROW.encode()))
        checkpoint = max((item.checkpoint for item in last if isinstance(item, changelog.Saved)), default=None)
        if not checkpoint or checkpoint <= plan.stored:
            return progress
        changelog.restore(self._store, self._items(progress.offset), plan.stored)
        base, offset = checkpoint
        if base >= progress.base:
            offset = max(offset, progress.confirmed)
        # The outbox is older than what has just been restored, so it must not be sent.
        caught_up = {"offset": offset, "events": [], "chores": [], "log_has_rows": base >= progress.base}
        return msgspec.structs.replace(progress, base=max(base, progress.base), **caught_up)

    def migrate(self, progress: Progress) -> None:
        """Make today's tables from those of format 1 and from the event topics, if there was a linker before."""
        has_run = progress.base or progress.offset or progress.confirmed
        if has_run and not self._store.get(rows.PROGRESS, [rows.ONLY_ROW])[0]:
            log.warning("migrating the stored state, and reading the archive from the event topics")
            migrate(self._store, self._analyser, self._events())

    def log_records(self, start: int) -> Iterator[list[Message]]:
        """The log's committed records, from this offset to its present end."""
        with closing(Group(self._cluster, "link")) as group:
            yield from group.read([TopicPartition(self._cluster.name(LOG), 0, start)], follow=False)

    def _items(self, start: int, key: bytes | None = None) -> Iterator[tuple[str, LogItem | None]]:
        for record in (record for batch in self.log_records(start) for record in batch if key in (None, record.key)):
            try:
                yield (record.key or b"").decode(), read_log_record(record, self._analyser)
            except LogFormatError:
                raise
            except UNREADABLE:
                continue  # It is a dead letter already, or will be once the linker comes to it.

    def _events(self) -> Iterator[tuple[Event, datetime]]:
        decode = msgspec.json.Decoder(Event).decode
        with closing(Group(self._cluster, "link")) as group:
            starts = [each for suffix in EVENTS.values() for each in group.partitions(self._cluster.name(suffix))]
            for start in starts:
                start.offset = OFFSET_BEGINNING
            for record in (record for batch in group.read(starts, follow=False) for record in batch if record.value):
                try:
                    yield decode(record.value or b""), datetime.fromtimestamp(record.timestamp / 1000, UTC)
                except msgspec.DecodeError:
                    log.warning("a record is not one of kpe's events", topic=record.topic, offset=record.offset)
