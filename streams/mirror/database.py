"""The mirror's side of the database: each batch of events is committed together with its position."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import structlog
from sqlalchemy import Connection, Table, inspect, select

from kpe_core.events import Event
from streams.mirror import engines
from streams.mirror.engines import DatabaseSettingError
from streams.mirror.merges import follow_merges
from streams.mirror.rows import Row, fit_id, rows_of
from streams.mirror.statements import among, insert
from streams.mirror.tables import FORMAT, Tables

log = structlog.get_logger()

type Partition = tuple[str, int]
"""A topic's name without the prefix, and a partition's number."""


class Position(NamedTuple):
    topic_id: str
    offset: int
    """Of the next record to read."""


type Positions = dict[Partition, Position]


class PositionMovedError(Exception):
    """The stored position is not the one expected: another mirror wrote, or a backup was restored."""


class Changes:
    """The highest revision of each subject among some records, by topic."""

    def __init__(self) -> None:
        self.events: dict[str, dict[str, Event]] = defaultdict(dict)
        self.deleted: dict[str, set[str]] = defaultdict(set)

    def add(self, topic: str, event: Event) -> None:
        events, subject = self.events[topic], fit_id(event.subject)
        if subject not in events or event.revision >= events[subject].revision:
            events[subject] = event

    def delete(self, topic: str, subject: str) -> None:
        """Forget a subject and its revision, as a tombstone makes the topic do."""
        self.events[topic].pop(fit_id(subject), None)
        self.deleted[topic].add(fit_id(subject))


class Database:
    """The tables of one feed, which is known by its KPE_PREFIX."""

    def __init__(self, address: str, feed: str, table_prefix: str = "kpe_") -> None:
        if not re.fullmatch("[a-z][a-z0-9_]{0,23}", table_prefix):
            raise ValueError("KPE_TABLE_PREFIX must be up to 24 small letters, digits and '_', a letter first")
        self.engine = engines.open_engine(address)
        self.tables = Tables(table_prefix)
        self._feed = feed
        self._has_old_pages = True

    def resume(self, ends: Positions) -> Positions:
        """Make any missing tables, and say where to read on in partitions that now end at `ends`."""
        tables = self.tables
        with engines.writing(self.engine) as connection:
            self._create_tables(connection)
            stored = self._positions(connection)
            topic_ids = {topic: end.topic_id for (topic, _), end in ends.items()}
            replaced = {topic for (topic, _), at in stored.items() if at.topic_id != topic_ids[topic]}
            for topic in sorted(replaced):
                log.warning("the topic is a new one, so its tables start again", topic=topic)
                connection.execute(tables.revisions.delete().where(tables.revisions.c.topic == topic))
                for table in tables.of_topic[topic]:
                    connection.execute(table.delete())
                self._has_old_pages = True
            positions = {partition: end._replace(offset=0) for partition, end in ends.items()}
            for partition, at in stored.items():
                # Past the end, Kafka has lost records or was restored. Reading it again is harmless.
                if partition in ends and partition[0] not in replaced and at.offset <= ends[partition].offset:
                    positions[partition] = at
            if positions != stored:
                self._store_positions(connection, positions)
        return positions

    def write(self, changes: Changes, before: Positions, after: Positions) -> None:
        """Apply the records between two positions, all or none."""
        with engines.writing(self.engine) as connection:
            if self._positions(connection) != before:
                raise PositionMovedError
            for topic, events in changes.events.items():
                self._replace(connection, topic, events, changes.deleted[topic])
                self._has_old_pages = True
            if after != before:
                self._store_positions(connection, after)

    def erase_old_pages(self) -> None:
        if self._has_old_pages:
            self._has_old_pages = not engines.erase_old_pages(self.engine)

    def close(self) -> None:
        self.engine.dispose()

    def _replace(self, connection: Connection, topic: str, events: dict[str, Event], deleted: Collection[str]) -> None:
        """Replace the rows of each subject, unless they are of a higher revision."""
        revisions = self.tables.revisions
        of_topic, subject = revisions.c.topic == topic, revisions.c.subject
        known: dict[str, int] = {}
        for condition in among(subject, events):
            known.update(connection.execute(select(subject, revisions.c.revision).where(of_topic, condition)).all())
        newer = {id_: event for id_, event in events.items() if id_ in deleted or event.revision >= known.get(id_, 0)}

        outdated = sorted({*deleted, *(newer.keys() & known.keys())})
        for condition in among(subject, outdated):
            connection.execute(revisions.delete().where(of_topic, condition))
        insert(connection, revisions, [(topic, id_, event.revision) for id_, event in newer.items()])

        rows: dict[Table, list[Row]] = defaultdict(list)
        for event in newer.values():
            for table, found in rows_of(event, self.tables):
                rows[table] += found
        for table in self.tables.of_topic[topic]:
            for condition in among(table.columns[0], outdated):
                connection.execute(table.delete().where(condition))
            insert(connection, table, rows[table])
            if "merged_into" in table.columns:
                follow_merges(connection, table, {*deleted, *newer})

    def _create_tables(self, connection: Connection) -> None:
        engines.check_encoding(connection)
        tables, remedy = self.tables, "give this mirror another --table-prefix"
        everything, inspector = tables.metadata.sorted_tables, inspect(connection)
        present = [table for table in everything if inspector.has_table(table.name)]
        if tables.mirror in present:
            for feed, found in connection.execute(tables.mirror.select()).all():
                if found > FORMAT:
                    raise DatabaseSettingError(f"the tables have format {found}, from a newer kpe: upgrade this one")
                if feed != self._feed:
                    raise DatabaseSettingError(f"the tables mirror the topics of the prefix {feed}: {remedy}")
        elif present:
            raise DatabaseSettingError(f"the table {present[0].name} was not made by kpe mirror: {remedy}")
        if present != everything:  # One that was dropped can be filled only by reading all again.
            for table in present:
                connection.execute(table.delete())
            tables.metadata.create_all(connection)
            insert(connection, tables.mirror, [(self._feed, FORMAT)])

    def _positions(self, connection: Connection) -> Positions:
        rows = connection.execute(self.tables.positions.select())
        return {(topic, number): Position(topic_id, offset) for topic, number, topic_id, offset in rows}

    def _store_positions(self, connection: Connection, positions: Positions) -> None:
        connection.execute(self.tables.positions.delete())
        insert(connection, self.tables.positions, [(*partition, *at) for partition, at in positions.items()])
