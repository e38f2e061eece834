"""The mirror's loop: read a batch, commit it, and start again from the stored position after any failure."""

import time
from contextlib import closing

import structlog

from streams.mirror.database import Database, PositionMovedError, Positions
from streams.mirror.engines import DatabaseSettingError
from streams.mirror.progress import Progress
from streams.mirror.reader import EventReader
from streams.service.kafka import SEND_PATIENCE, KafkaUnavailableError
from streams.settings import Cluster

CHECK_SECONDS = 1
"""Between looks at the topics and the database, and between tries."""

log = structlog.get_logger()


class Mirror:
    def __init__(self, cluster: Cluster, database: Database) -> None:
        self.progress = Progress()
        self._cluster, self._database = cluster, database
        self._positions: Positions = {}
        self._trouble: type[Exception] | None = None

    def run(self, *, once: bool) -> None:
        """Mirror without end, waiting out outages. With `once`, stop at the present end or at the first failure."""
        while True:
            try:
                with closing(EventReader(self._cluster)) as reader, closing(self.progress):
                    if self._follow(reader, once=once):
                        return
            except PositionMovedError:
                self._report(PositionMovedError("another mirror is writing these tables, or they were restored"))
            except (ConnectionError, DatabaseSettingError) as error:
                # Once it has worked, a refusal is more likely a failover or a repair than a wrong setting.
                if once or (isinstance(error, DatabaseSettingError) and not self._positions):
                    raise
                self._report(error)
            time.sleep(CHECK_SECONDS)

    def _follow(self, reader: EventReader, *, once: bool) -> bool:
        """Mirror the topics as they are now. True when `once` is done, and False when they have changed."""
        database = self._database
        as_of, ends = time.monotonic(), reader.end_positions()
        if self._positions and (lag := _lag(self._positions, ends)):  # It must rise while the database is down.
            self.progress.behind(lag, as_of)
        self._positions = database.resume(ends)
        reader.start(self._positions)
        checked_at = moved_at = time.monotonic()
        while True:
            lag = _lag(self._positions, ends)
            self.progress.behind(lag, as_of)
            is_done = once and not lag
            if is_check_due := is_done or time.monotonic() - checked_at >= CHECK_SECONDS:
                database.erase_old_pages()
                checked_at, latest = time.monotonic(), reader.end_positions()
                if _topics(latest) != _topics(ends):
                    return False
                if is_done:
                    return True
                if not once:
                    as_of, ends = checked_at, latest

            batch = reader.next_batch(self._positions)
            has_moved = batch.after != self._positions
            if has_moved or is_check_due:
                database.write(batch.changes, self._positions, batch.after)
                self._positions = batch.after
                self.progress.committed(batch.records, batch.skipped)
                if self._trouble is not PositionMovedError:  # That one would come and go with every batch.
                    self._trouble = None
            if has_moved or not lag:
                moved_at = time.monotonic()
            elif time.monotonic() - moved_at > SEND_PATIENCE:
                raise KafkaUnavailableError(f"Kafka at {self._cluster.kafka} has records, but sends none")

    def _report(self, error: Exception) -> None:
        if self._trouble is not type(error):
            log.warning("waiting, then reading on from the stored position", cause=str(error))
        self._trouble = type(error)


def _lag(positions: Positions, ends: Positions) -> int:
    read = {(partition, at.topic_id): at.offset for partition, at in positions.items()}
    return sum(max(0, end.offset - read.get((partition, end.topic_id), 0)) for partition, end in ends.items())


def _topics(positions: Positions) -> object:
    """What changes when a topic is made again, or gains a partition."""
    return {partition: at.topic_id for partition, at in positions.items()}
