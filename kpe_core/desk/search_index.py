"""A full-text index in SQLite's FTS5. Japanese has no spaces, so a text is indexed by its pairs of characters."""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from operator import add
from string import punctuation
from typing import NamedTuple

from kpe_core.linking.storage.store import END_OF_TIME
from kpe_core.text.normalise import key_of

_UNIT = re.compile(r"""[a-z]+|[0-9]+|[^\s"']""")
"""A character, or a whole Latin word or number, so that AI is not found in Taiwan."""
_SIGNS = punctuation.replace('"', "").replace("'", "")
_SERIAL_BITS = 16
"""A row's number is its time and then a serial number, as FTS5 can give hits in that order without sorting."""
_PAGES_A_MERGE = 200

_SCHEMA = f"""
PRAGMA journal_mode = OFF;
PRAGMA secure_delete = ON;
CREATE TABLE articles (number INTEGER PRIMARY KEY, id TEXT UNIQUE, stamp BLOB, has_body INTEGER);
CREATE INDEX with_body ON articles (number) WHERE has_body;
CREATE TABLE waiting (id TEXT PRIMARY KEY, time INTEGER) WITHOUT ROWID;
CREATE INDEX waiting_by_time ON waiting (time);
CREATE VIRTUAL TABLE words USING fts5 (
    tokens, content = '', contentless_delete = 1, tokenize = "ascii tokenchars '{_SIGNS}'"
);
"""


class Entry(NamedTuple):
    """An article as it is indexed."""

    id: str
    time: int
    stamp: bytes
    """Changes whenever anything that is indexed does."""
    title: str
    body: str | None
    labels: Sequence[str]
    """From `label`."""


def label(kind: str, value: str) -> str:
    """A token for a section, a source or a tag, which matches only whole."""
    return "§" + blake2b(f"{kind} {value}".encode(), digest_size=8).hexdigest()


def phrase(text: str) -> str:
    """The query for the articles that contain a text. It is empty if there is nothing to look for."""
    units = _UNIT.findall(key_of(text))
    return f'"{_pairs(units) or units[0]}"' if units else ""


class SearchIndex:
    """Not for two threads at once. By default its file has no name, and is gone however the process ends."""

    def __init__(self, path: str = "") -> None:
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript(_SCHEMA)
        self._merging = False

    def find(self, query: str, since: int, until: int, offset: int, limit: int) -> list[tuple[str, bytes]]:
        """The ids and stamps of a page of hits, newest first."""
        first, last = since << _SERIAL_BITS, ((until + 1) << _SERIAL_BITS) - 1
        hits = "SELECT rowid FROM words WHERE rowid BETWEEN ? AND ? AND words MATCH ? ORDER BY rowid DESC"
        every = "SELECT number FROM articles WHERE number BETWEEN ? AND ? ORDER BY number DESC"
        return self._db.execute(
            f"SELECT id, stamp FROM articles WHERE number IN ({hits if query else every} LIMIT ? OFFSET ?) "
            "ORDER BY number DESC",
            (first, last, *([query] if query else []), limit, offset),
        ).fetchall()

    def stamp(self, article_id: str) -> bytes | None:
        row = self._db.execute("SELECT stamp FROM articles WHERE id = ?", [article_id]).fetchone()
        return row[0] if row else None

    def oldest_with_body(self, limit: int) -> list[str]:
        return [
            id_
            for (id_,) in self._db.execute("SELECT id FROM articles WHERE has_body ORDER BY number LIMIT ?", [limit])
        ]

    def replace(self, gone: Iterable[str], entries: Iterable[Entry]) -> None:
        """What goes is no longer found, but stays in the file until `erase`."""
        with self._db as db:
            ids = ((id_,) for id_ in gone)
            rows = [row for id_ in ids for row in db.execute("DELETE FROM articles WHERE id = ? RETURNING number", id_)]
            db.executemany("DELETE FROM words WHERE rowid = ?", sorted(rows))
            for entry in sorted(entries, key=lambda entry: entry.time):  # FTS5 starts a segment at each step back.
                number = self._free_number(entry.time)
                row = number, entry.id, entry.stamp, entry.body is not None
                db.execute("INSERT INTO articles VALUES (?, ?, ?, ?)", row)
                db.execute("INSERT INTO words (rowid, tokens) VALUES (?, ?)", (number, _tokens(entry)))

    def erase(self) -> bool:
        """Do a short part of rewriting the index without what has gone from it. Gives whether that is finished."""
        with self._db as db:
            before = db.total_changes
            # A negative size starts a merge of all segments, and a positive one goes on with it.
            pages = _PAGES_A_MERGE if self._merging else -_PAGES_A_MERGE
            db.execute("INSERT INTO words (words, rank) VALUES ('merge', ?)", [pages])
            self._merging = db.total_changes - before >= 2
        return not self._merging

    def enqueue(self, articles: Iterable[tuple[str, int]]) -> None:
        """Note ids to be looked at, each with its article's time."""
        with self._db as db:
            db.executemany("INSERT OR REPLACE INTO waiting VALUES (?, ?)", articles)

    def enqueue_indexed(self) -> None:
        with self._db as db:
            db.execute(f"INSERT OR IGNORE INTO waiting SELECT id, number >> {_SERIAL_BITS} FROM articles")

    def waiting(self, limit: int) -> list[str]:
        """The newest of the ids that were noted."""
        return [id_ for (id_,) in self._db.execute("SELECT id FROM waiting ORDER BY time DESC LIMIT ?", [limit])]

    def dequeue(self, ids: Iterable[str]) -> None:
        with self._db as db:
            db.executemany("DELETE FROM waiting WHERE id = ?", ((id_,) for id_ in ids))

    def close(self) -> None:
        self._db.close()

    def _free_number(self, time: int) -> int:
        while time < END_OF_TIME:
            first, last = time << _SERIAL_BITS, ((time + 1) << _SERIAL_BITS) - 1
            query = "SELECT max(number) FROM articles WHERE number BETWEEN ? AND ?"
            taken: int | None = self._db.execute(query, (first, last)).fetchone()[0]
            if taken != last:
                return first if taken is None else taken + 1
            time += 1
        raise OverflowError("the search index is full")


def _pairs(units: Sequence[str]) -> str:
    return " ".join(map(add, units, units[1:], strict=False))


def _tokens(entry: Entry) -> str:
    """Each field's pairs in order, and then once each the single units, for a query that has only one."""
    title, body = (_UNIT.findall(key_of(text)) for text in (entry.title, entry.body or ""))
    return " § ".join((_pairs(title), _pairs(body), " ".join({*title, *body, *entry.labels})))
