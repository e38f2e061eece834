"""What each arriving record means for its article: news, a correction, a late copy, a withdrawal or an embargo."""

import heapq
from collections.abc import Container
from hashlib import blake2b
from sys import maxsize
from typing import Literal, NamedTuple

from msgspec.structs import replace

from kpe_core.analysis import Document
from kpe_core.article import CLOCK_TOLERANCE, Article
from kpe_core.linking.storage.rows import DOCUMENTS, RECORDS
from kpe_core.linking.storage.state import State
from kpe_core.linking.storage.store import Table
from kpe_core.linking.versions.history import (
    EMBARGOES_INDEX,
    HISTORIES,
    History,
    Stamp,
    Version,
    noting,
    with_version,
    with_withdrawal,
)
from kpe_core.packing import pack

type Outcome = Literal["published", "corrected", "repeated", "superseded", "embargoed", "withdrawn"]

HELD = Table("held texts", Document, cached=0, compressed=True)
"""By log key, the versions that are not shown and may yet be."""
_LONG_OVER = 3600
"""Seconds. An embargo that ended this long before its record was sent is an archive's, and holds nothing back."""


class Verdict(NamedTuple):
    outcome: Outcome
    article_id: str
    show: Document | None = None
    """To be published, in the place of any earlier version."""
    hide: bool = False
    """Whether to take the published version down."""


class Judge:
    """Owns the histories and the held texts."""

    def __init__(self, state: State) -> None:
        self._state = state
        held = state.rows(HISTORIES, state.newest(EMBARGOES_INDEX, maxsize >> 1))
        self.embargoes = {history.id: until for history in held if (until := history.held_until)}
        self._releases = sorted((until, id_) for id_, until in self.embargoes.items())
        self._obsolete: list[str] = []

    def arrival(self, document: Document, now: float) -> Verdict:
        article, key = document.article, document.log_key
        before = self._state.get(HISTORIES, article.id) or History(article.id)
        stamp = stamp_of(article)
        if article.status != "usable":
            self._obsolete.append(key)  # the history holds all that it says
            after = with_withdrawal(before, stamp, article.status)
            if not after.standing:
                after = noting(after, before.standing.stamp) if before.standing else after
                outcome: Outcome = "repeated" if before.withdrawals and not before.standing else "withdrawn"
            else:
                after, outcome = noting(after, stamp), "superseded"
            return self._settle(before, after, outcome)

        embargo = _embargo(article, now, is_live=bool(self._state.get(RECORDS, article.id)))
        version = Version(stamp, digest_of(key), content_of(article), embargo)
        after = with_version(before, version)
        if version.digest in after.kept:
            self._state.put(HELD, key, document)
        else:
            self._obsolete.append(key)
        if not (standing := after.standing) or standing.digest != version.digest:
            return self._settle(before, noting(after, stamp), "superseded")
        return self._settle(before, after, "embargoed" if after.held_until else "repeated")

    def release(self, article_id: str, read_until: float) -> Verdict:
        """End an embargo, if it was over at a time up to which all input has been read."""
        before = self._state.get(HISTORIES, article_id) or History(article_id)
        if not before.held_until or before.held_until > read_until:
            return Verdict("superseded", article_id)
        return self._settle(before, replace(before, released=before.held_until), "repeated")

    def due(self, read_until: float, most: int, passed_over: Container[str] = ()) -> list[str]:
        """The articles whose embargoes have ended, the earliest first."""
        releases, found = self._releases, dict[str, float]()
        popped = []
        while releases and releases[0][0] <= read_until and len(found) < most:
            until, article_id = heapq.heappop(releases)
            if self.embargoes.get(article_id) == until:
                popped.append((until, article_id))
                if article_id not in passed_over:
                    found[article_id] = until
        for release in popped:  # they stay due until they are released
            heapq.heappush(releases, release)
        return list(found)

    def archive(self, article_id: str) -> None:
        """Let go of every text of an article that leaves the window."""
        for digest in self._state.need(HISTORIES, article_id).kept:
            self._erase(log_key(article_id, digest))

    def take_obsolete(self) -> list[str]:
        """The log keys of the records that have ceased to count."""
        obsolete, self._obsolete = self._obsolete, []
        return obsolete

    def _settle(self, before: History, after: History, outcome: Outcome) -> Verdict:
        """Store a new history, keep the texts that it may yet need, and say what readers should now see."""
        state, article_id, was, live = self._state, after.id, before.live, after.live
        for digest in before.kept - (kept := after.kept):
            self._erase(log_key(article_id, digest))
        record = state.get(RECORDS, article_id)
        if was and was.digest in kept and not (live and live.digest == was.digest) and record and not record.archived:
            state.put(HELD, log_key(article_id, was.digest), state.need(DOCUMENTS, article_id))

        document = None
        if live and (document := state.get(HELD, key := log_key(article_id, live.digest))):
            state.put(HELD, key, None)
        if not live:
            verdict = Verdict(outcome, article_id, hide=bool(was or record))
        elif record and was and was.content == live.content:
            verdict = Verdict(outcome, article_id)
            if document and record.archived:
                self._obsolete.append(log_key(article_id, live.digest))
        elif document:
            verdict = Verdict("corrected" if record else "published", article_id, show=document)
            if not after.date or _is_dated(document.article):
                after = replace(after, date=document.article.time)
        else:  # A late record has brought back a version whose text left with the window.
            verdict = Verdict(outcome, article_id, hide=bool(record))

        if after != before:
            state.put(HISTORIES, article_id, after)
        if not (until := after.held_until):
            self.embargoes.pop(article_id, None)
        elif self.embargoes.get(article_id) != until:
            self.embargoes[article_id] = until
            heapq.heappush(self._releases, (until, article_id))
        return verdict

    def _erase(self, key: str) -> None:
        self._state.put(HELD, key, None)
        self._obsolete.append(key)


def stamp_of(article: Article) -> Stamp:
    created = article.version_created
    return Stamp(article.version, created.timestamp() if created else None, article.received_at.timestamp())


def content_of(article: Article) -> bytes:
    """A digest of all that readers see."""
    seen = article.title, article.body, article.anchors, article.published_at, article.url, article.source
    return blake2b(pack((*seen, *article.sections)), digest_size=8).digest()


def log_key(article_id: str, digest: bytes) -> str:
    """As `Document.log_key` gives it."""
    return f"article {article_id} {digest.hex()}"


def digest_of(key: str) -> bytes:
    return bytes.fromhex(key.rpartition(" ")[2])


def _embargo(article: Article, now: float, is_live: bool) -> float | None:
    """Until when a version must be held. A date in the future is an embargo too.

    One that is over by the clock still counts, as a record that extends it may be waiting behind this one.
    """
    sent = min(article.received_at.timestamp(), now)
    times = [article.embargo_until.timestamp()] if article.embargo_until else []
    if article.published_at and article.published_at.timestamp() > sent + CLOCK_TOLERANCE.total_seconds():
        times.append(article.published_at.timestamp())
    return max(times) if times and max(times) > sent - (0 if is_live else _LONG_OVER) else None


def _is_dated(article: Article) -> bool:
    """Whether a correction gives a date of publication. A ninjs item that lacks one has its version's instead."""
    return article.published_at not in (None, article.version_created)
