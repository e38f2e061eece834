"""The copy of the linker's rows in the log, from which a lost or outdated store is restored exactly.

Each commit's rows go to the log in one transaction with its events, so a rebuild decides nothing anew: stories keep
their ids, and the archive comes back. The log is compacted, so it holds each row once. Texts are in it as inputs.
"""

from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Any

import msgspec

from kpe_core.analysis import Document
from kpe_core.linking.retrieval.features import ENTRIES, UNWEIGHED
from kpe_core.linking.storage.rows import (
    DOCUMENTS,
    ONLY_ROW,
    ORDERS,
    PROGRESS,
    RECORDS,
    RETRACTIONS,
    STORIES,
    TAGS,
    THEMES,
    Task,
)
from kpe_core.linking.storage.state import State
from kpe_core.linking.storage.store import Changes, Store, Table
from kpe_core.linking.storage.tasks import Tasks
from kpe_core.linking.versions.history import HISTORIES, History
from kpe_core.linking.versions.judge import HELD, content_of, digest_of, log_key
from kpe_core.packing import pack, unpack

type Checkpoint = tuple[int, int]
"""Names a commit. A later commit has a higher one."""

_LOGGED: dict[str, Table[Any]] = {
    table.name: table for table in (HISTORIES, RECORDS, RETRACTIONS, STORIES, THEMES, TAGS, ORDERS, PROGRESS)
}
_AT_ONCE = 1000


class Saved(msgspec.Struct, tag=True, array_like=True, gc=False):
    """A row as one commit left it. A deletion is saved too, since Kafka keeps a tombstone only for a day."""

    table: str
    key: str
    data: bytes | None
    checkpoint: Checkpoint

    @property
    def log_key(self) -> str:
        """A text has the key of its input, so that one tombstone erases both."""
        return self.key if self.table == DOCUMENTS.name else f"row {self.table} {self.key}"

    @property
    def document(self) -> Document | None:
        return unpack(self.data, Document) if self.data and self.table == DOCUMENTS.name else None


LAST_ROW = Saved(PROGRESS.name, ONLY_ROW, None, (0, 0)).log_key
"""The key of the row that every commit has. Until the log holds it, the log has no whole copy of the store."""


def save_changes(changes: Changes, checkpoint: Checkpoint) -> list[Saved]:
    return [
        Saved(table.name, key, None if row is None else pack(row), checkpoint)
        for table, rows in changes.rows.items()
        if table.name in _LOGGED
        for key, row in rows.items()
    ]


def save_everything(store: Store, checkpoint: Checkpoint) -> Iterator[Saved]:
    """The whole store, for a log that is new or has lost its end."""
    for histories in batched(store.scan(HISTORIES), _AT_ONCE, strict=False):
        ids = [history.id for history in histories]
        for history, record, live in zip(histories, store.get(RECORDS, ids), store.get(DOCUMENTS, ids), strict=True):
            yield Saved(HISTORIES.name, history.id, pack(history), checkpoint)
            yield Saved(RECORDS.name, history.id, pack(record) if record else None, checkpoint)
            if live and history.live:
                yield Saved(DOCUMENTS.name, log_key(history.id, history.live.digest), pack(live), checkpoint)
    for held in store.scan(HELD):
        yield Saved(DOCUMENTS.name, held.log_key, pack(held), checkpoint)
    for table in _LOGGED.values():
        if table not in (HISTORIES, RECORDS):
            yield from (Saved(table.name, row.id, pack(row), checkpoint) for row in store.scan(table))


def restore(store: Store, log: Iterable[tuple[str, object]], after: Checkpoint) -> None:
    """Bring a store that is at one checkpoint up to the log's last. If it is interrupted, call it again.

    `log` has each record's key and content, from the store's own place in it to the end.
    """
    state, articles, texts = State(store), set[str](), set[str]()
    for some in batched(log, _AT_ONCE, strict=False):
        rows = [
            item for _, item in some if isinstance(item, Saved) and item.table in _LOGGED and item.checkpoint > after
        ]
        for name, table in _LOGGED.items():
            state.prefetch(table, [row.key for row in rows if row.table == name and table.postings])
        for row in rows:
            table = _LOGGED[row.table]
            state.put(table, row.key, None if row.data is None else unpack(row.data, table.kind))
            if table in (HISTORIES, RECORDS):
                articles.add(row.key)
        for key, item in some:
            if isinstance(document := item.document if isinstance(item, Saved) else item, Document):
                state.put(HELD, key, document)
                texts.add(key)
        store.commit(state.take())

    tasks = Tasks(state)
    for ids in batched(sorted(articles), _AT_ONCE // 4, strict=False):
        histories = state.rows(HISTORIES, ids)
        state.prefetch(RECORDS, ids)
        state.prefetch(HELD, [log_key(history.id, history.live.digest) for history in histories if history.live])
        for history in histories:
            tasks.add(_put_text_in_place(state, history))
        store.commit(state.take())
    _erase_other_texts(state, texts | {held.log_key for held in store.scan(HELD)})


def _put_text_in_place(state: State, history: History) -> list[Task]:
    """Give an article of the window the text of its live version, and any other none. Gives what to publish again."""
    id_, record, live = history.id, state.get(RECORDS, history.id), history.live
    if record and live and not record.archived:
        if document := state.get(HELD, log_key(id_, live.digest)):
            state.put(DOCUMENTS, id_, document)
            state.put(ENTRIES, id_, None)
            state.put(UNWEIGHED, id_, (record.headline.arrival, id_))
        if document or ((stored := state.get(DOCUMENTS, id_)) and content_of(stored.article) == live.content):
            return [Task("keyphrases", id_), Task("related", id_), Task("story", record.placement.story_id)]
        state.put(RECORDS, id_, msgspec.structs.replace(record, archived=True))
    state.delete(id_, DOCUMENTS, ENTRIES, UNWEIGHED)
    return []


def _erase_other_texts(state: State, keys: set[str]) -> None:
    """Leave held only the versions that may yet be shown."""
    for some in batched(keys, _AT_ONCE, strict=False):
        ids = [key.removeprefix("article ").rpartition(" ")[0] for key in some]
        for key, history in zip(some, state.store.get(HISTORIES, ids), strict=True):
            waiting = history.kept - {history.live and history.live.digest} if history else ()
            if digest_of(key) not in waiting:
                state.put(HELD, key, None)
        state.store.commit(state.take())
