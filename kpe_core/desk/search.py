"""Search over the window's text and the archive's headlines. Every hit is checked against the store."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import batched
from typing import NamedTuple

from kpe_core.desk.search_index import Entry, SearchIndex, label, phrase
from kpe_core.linking.reader import Reader
from kpe_core.linking.storage.rows import DOCUMENTS, RECORDS, Record, Tag
from kpe_core.linking.storage.store import END_OF_TIME
from kpe_core.linking.versions.history import HISTORIES
from kpe_core.text.normalise import key_of

BATCH = 32
"""Articles that are indexed at once. A search may have to wait for one batch."""
_FEW = 2 * BATCH
"""If no more than these are waiting, a search indexes them itself."""
_MOST_ALIASES = 8
_SHORTEST_ALIAS = 3
"""A shorter one, such as 米 for アメリカ, is inside too many other words. It counts only where it is the tag."""
_ATTEMPTS = 3
_CONTENT_BYTES = 8


class Request(NamedTuple):
    """An article must have every word. Times are epoch seconds, and both are included."""

    words: Sequence[str]
    since: int = -END_OF_TIME
    until: int = END_OF_TIME
    section: str | None = None
    source: str | None = None


class Search:
    """For any thread. Tell it which articles may have changed, and call `work` until that gives False."""

    def __init__(self, reader: Reader, index: SearchIndex | None = None) -> None:
        self._reader, self._store, self._index = reader, reader.store, index or SearchIndex()
        self._lock = threading.Lock()
        self._scanned = False
        self._has_old_text = self._erasing = False

    @property
    def is_complete(self) -> bool:
        """Whether a search looks at every article."""
        with self._lock:
            return self._scanned and len(self._index.waiting(_FEW + 1)) <= _FEW

    @property
    def needs_erasing(self) -> bool:
        """Whether the index's file has text that has been withdrawn or corrected."""
        return self._has_old_text or self._erasing

    def find(self, request: Request, offset: int, limit: int) -> list[str]:
        """The ids of a page of articles, newest first."""
        filters = [label(kind, key_of(value)) for kind in ("section", "source") if (value := getattr(request, kind))]
        parts = [*map(self._any_spelling, request.words), *(f'"{each}"' for each in filters)]
        if not all(parts):
            return []
        with self._lock:
            if len(waiting := self._index.waiting(_FEW + 1)) <= _FEW:
                self._update(waiting)
            for _ in range(_ATTEMPTS):
                hits = self._index.find(" AND ".join(parts), request.since, request.until, offset, limit)
                current = self._current([id_ for id_, _ in hits])
                sound = [id_ for id_, stamp in hits if id_ in current and current[id_][1] == stamp]
                if len(sound) == len(hits):
                    break
                self._update([id_ for id_, _ in hits])
        return sound

    def changed(self, article_ids: Iterable[str]) -> None:
        with self._lock:
            self._index.enqueue((id_, END_OF_TIME) for id_ in article_ids)

    def scan(self) -> Iterator[bool]:
        """Have every article looked at. It yields True after each step, so that the caller can rest."""
        with self._lock:
            self._scanned = False
            self._index.enqueue_indexed()
        for records in batched(self._store.scan(RECORDS), 1000, strict=False):
            with self._lock:
                self._index.enqueue((record.id, int(record.time)) for record in records)
            yield True
        self._scanned = True

    def work(self) -> bool:
        """Bring one batch up to date. Gives False if there was nothing to do."""
        with self._lock:
            if waiting := self._index.waiting(BATCH):
                self._update(waiting)
                return True
            # No event says that an article has left the window, but the oldest go first.
            return self._update(self._index.oldest_with_body(BATCH))

    def erase(self) -> bool:
        """Do a short part of rewriting the index's file without the text that has gone. Gives whether that is done."""
        with self._lock:
            self._has_old_text &= self._erasing  # What goes during one rewrite needs the next.
            self._erasing = not self._index.erase()
            return not self._erasing

    def _any_spelling(self, word: str) -> str:
        """The query for a word: as it is, or if it is a tag's, under any of its names."""
        if not (literal := phrase(word)) or not (tag := self._reader.tag_called(word)):
            return literal
        others = filter(None, map(phrase, _aliases(tag)))
        return f"({' OR '.join({literal, f'"{label("tag", tag.id)}"', *others})})"

    def _current(self, ids: Sequence[str]) -> dict[str, tuple[Record, bytes]]:
        """The record and stamp of each article that is published. A stamp starts with the digest of its content."""
        found = {}
        for history, record in zip(self._store.get(HISTORIES, ids), self._store.get(RECORDS, ids), strict=True):
            if record:
                content = history.live.content if history and history.live else b""
                rest = repr((record.archived, record.time, record.headline.title, _labels(record))).encode()
                found[record.id] = record, _digest(content) + _digest(rest)
        return found

    def _update(self, ids: Sequence[str]) -> bool:
        """Make the index agree with the store about these articles. Gives whether it did not."""
        # Stamps are read before texts: if a correction comes between, the entry looks outdated, and is made again.
        current, gone, due = self._current(ids), [], []
        for id_ in ids:
            old, (record, new) = self._index.stamp(id_), current.get(id_, (None, b""))
            if old and old != new:
                gone.append(id_)
                self._has_old_text |= old[:_CONTENT_BYTES] != new[:_CONTENT_BYTES]
            if record and old != new:
                due.append((record, new))
        documents = self._store.get(DOCUMENTS, [record.id for record, _ in due])
        entries = [
            Entry(
                it.id, int(it.time), stamp, it.headline.title, document.article.body if document else None, _labels(it)
            )
            for (it, stamp), document in zip(due, documents, strict=True)
        ]
        self._index.replace(gone, entries)
        self._index.dequeue(ids)
        return bool(gone or entries)


def _aliases(tag: Tag) -> list[str]:
    commonest = sorted(tag.spellings, key=tag.spellings.__getitem__, reverse=True)
    return [name for name in commonest if len(name) >= _SHORTEST_ALIAS][:_MOST_ALIASES]


def _labels(record: Record) -> list[str]:
    headline = record.headline
    return [
        *(label("section", key_of(section)) for section in headline.sections),
        *(label("source", key_of(source)) for source in filter(None, [headline.source])),
        *sorted(label("tag", pick.tag_id) for pick in record.picks if pick.tag_id),
    ]


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=_CONTENT_BYTES).digest()
