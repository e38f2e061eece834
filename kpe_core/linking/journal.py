"""The linker's view of its store: writes are gathered for one commit, and reads see them."""

from collections.abc import Sequence
from typing import cast

from cachetools import FIFOCache

from kpe_core.analysis import Document
from kpe_core.linking.rows import DOCUMENTS, ENTRIES, HELD, Entry
from kpe_core.linking.store import Changes, Store, Table

_CACHED_BYTES = 48 << 20  # news follows up what is recent, so most revisions need no round trip


class Journal:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._changes = Changes()
        self._documents: FIFOCache[str, Document] = FIFOCache(_CACHED_BYTES, _rough_bytes)

    def take(self) -> Changes:
        changes, self._changes = self._changes, Changes()
        return changes

    def put[T](self, table: Table[T], key: str, row: T | None) -> None:
        self._changes.put(table, key, row)

    def post(self, index_name: str, time: float, id_: str, present: bool = True) -> None:
        self._changes.postings[index_name, int(time), id_] = present

    def save(self, entry: Entry) -> None:
        self.put(ENTRIES, entry.id, entry)

    def keep_document(self, article_id: str, document: Document) -> None:
        self._documents[article_id] = document
        self.put(DOCUMENTS, article_id, document)

    def drop_document(self, article_id: str) -> None:
        self._documents.pop(article_id, None)
        self.put(DOCUMENTS, article_id, None)

    def documents(self, entries: Sequence[Entry]) -> list[Document]:
        found = {entry.id: self._documents[entry.id] for entry in entries if entry.id in self._documents}
        if missing := [entry.id for entry in entries if entry.id not in found]:
            fetched = self._read(DOCUMENTS, missing)
            self._documents.update(fetched)
            found |= fetched
        return [found[entry.id] for entry in entries]

    def document(self, entry: Entry) -> Document:
        return self._documents.get(entry.id) or self.documents([entry])[0]

    def held_document(self, article_id: str) -> Document:
        return self._read(HELD, [article_id])[article_id]

    def _read[T](self, table: Table[T], keys: list[str]) -> dict[str, T]:
        pending = self._changes.rows.get(table, {})
        stored = [key for key in keys if key not in pending]
        rows = dict(zip(stored, self.store.get(table, stored), strict=True))
        rows |= {key: pending[key] for key in keys if key in pending}
        if lost := [key for key, row in rows.items() if row is None]:
            raise StateLostError(f"the store has lost {table.name} row {lost[0]!r}")
        return cast(dict[str, T], rows)


def _rough_bytes(document: Document) -> int:
    article = document.article
    characters, anchors = len(article.title) + 1 + len(article.body), sum(map(len, article.anchors.values()))
    return 2500 + 2 * characters + 13 * len(document.ids) + 8 * len(document.starts) + 150 * anchors


class StateLostError(RuntimeError):
    """The store lacks a row that this linker wrote: it was flushed or restored under it."""
