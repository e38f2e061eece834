"""Which version of each article counts: corrections, withdrawals, late copies and embargoes."""

import heapq
from collections import deque
from hashlib import blake2b
from typing import Literal

from kpe_core.analysis import Document
from kpe_core.article import in_japan
from kpe_core.linking.inputs import Withdrawal
from kpe_core.linking.journal import Journal
from kpe_core.linking.rows import HELD, HISTORIES, History, Version
from kpe_core.packing import pack, unpack

type Verdict = Literal["published", "corrected", "repeated", "superseded", "embargoed", "withdrawn"]

_REMEMBERED_VERSIONS = 10


def version_of(document: Document) -> Version:
    article = document.article
    seen_by_readers = (article.title, article.body, article.anchors, article.published_at, article.url, article.source)
    return Version(
        status=article.status,
        number=None if isinstance(article.version, str) else article.version,
        created=article.version_created,
        received_at=article.received_at,
        embargo_until=article.embargo_until,
        content=blake2b(pack(seen_by_readers), digest_size=8).digest(),
        log_key=document.log_key,
    )


def supersedes(arriving: Version, known: Version) -> bool:
    """The higher version, else the later versioncreated, else the later record. A withdrawal wins a tie."""
    if known.status == "canceled":
        return False
    ours, theirs = arriving.received_at.timestamp(), known.received_at.timestamp()
    if arriving.number is not None and known.number is not None:
        ours, theirs = arriving.number, known.number
    elif arriving.created and known.created:
        ours, theirs = arriving.created.timestamp(), known.created.timestamp()
    if ours != theirs:
        return ours > theirs
    if (arriving.status == "usable") != (known.status == "usable"):
        return known.status == "usable"
    return arriving.status == "canceled" or arriving.received_at >= known.received_at


def label(version: Version) -> str:
    return (
        f"{version.number:.15g}"
        if version.number is not None
        else in_japan(version.created or version.received_at).isoformat()
    )


class Ledger:
    """Withdrawals are remembered for good, and as many expired ids as the window holds articles."""

    def __init__(self, journal: Journal, remembered: int) -> None:
        self._journal = journal
        self._remembered = remembered
        self._histories: dict[str, bytes] = {}
        """Packed, in which form they take a third of the memory."""
        self._embargoes: dict[str, float] = {}
        expired = []
        for history in journal.store.scan(HISTORIES):
            self._histories[history.id] = pack(history)
            if history.expired:
                expired.append((history.position, history.id))
            if history.held and history.held.embargo_until:
                self._embargoes[history.id] = history.held.embargo_until.timestamp()
        self._expired = deque(sorted(set(expired)))
        self._releases = sorted((time, id_) for id_, time in self._embargoes.items())
        self._obsolete: list[str] = []
        self._rewritten: list[Withdrawal] = []

    @property
    def held(self) -> int:
        return len(self._embargoes)

    def history(self, article_id: str) -> History:
        """A copy, which is blank for an unknown id."""
        packed = self._histories.get(article_id)
        return unpack(packed, History) if packed else History(article_id)

    def save(self, history: History) -> None:
        self._histories[history.id] = pack(history)
        self._journal.put(HISTORIES, history.id, history)

    def take_obsolete(self) -> list[str]:
        """The log keys of the versions that have ceased to count."""
        obsolete, self._obsolete = self._obsolete, []
        return obsolete

    def take_rewritten(self) -> list[Withdrawal]:
        """What must reach the log before the obsolete keys are erased from it."""
        rewritten, self._rewritten = self._rewritten, []
        return rewritten

    def judge(self, document: Document, now: float) -> Verdict:
        """Record a version's arrival, and say what should be done about it."""
        history, arriving = self.history(document.article.id), version_of(document)
        sent = arriving.number, arriving.created, False
        verdict = self._judge(history, arriving, now)
        if history.held is arriving:
            self._journal.put(HELD, history.id, document)
        elif history.current is arriving and sent != (arriving.number, arriving.created, history.secret):
            own = arriving.log_key, arriving.status, arriving.number, arriving.created, arriving.received_at
            self._rewritten.append(Withdrawal(history.id, *own, history.secret))
        self.save(history)
        return verdict

    def recall(self, note: Withdrawal, now: float) -> Verdict:
        """Only a rebuild learns anything from it."""
        history = self.history(note.article_id)
        current = history.current
        verdict: Verdict = "repeated"
        if current and current.status != "usable":
            if current.log_key != note.log_key or history.secret or not note.secret:
                return verdict
            # The embargo had run out when the replay came to it, so it was rewritten as no secret.
            self._rewritten.append(note)
            history.secret = True
        else:
            arriving = Version(note.status, note.number, note.created, note.received_at, None, b"", note.log_key)
            verdict = self._judge(history, arriving, now)
            history.secret = note.secret and history.current is arriving
        self.save(history)
        return verdict

    def _judge(self, history: History, arriving: Version, now: float) -> Verdict:
        current, held = history.current, history.held
        if held and arriving.log_key == held.log_key:
            return "embargoed"
        if current and arriving.log_key == current.log_key and not history.expired:
            return "repeated"

        withdrawal = arriving.status != "usable"
        newest = not held or supersedes(arriving, held)
        # What is older than a held version may be that very story without its embargo, so it stays unpublished.
        if (current and not supersedes(arriving, current)) or not (newest or withdrawal):
            self._retire(history, arriving)
            return "superseded"
        if held and newest:
            self._retire(history, held)
            self._end_hold(history)
        if withdrawal:
            history.secret |= bool(held and not current)
            if replaced := (held if newest else None) or current:
                # A bare withdrawal takes the rank of what it withdraws, so that a copy of that only ties with it.
                arriving.number = replaced.number if arriving.number is None else arriving.number
                arriving.created = arriving.created or replaced.created
        elif arriving.embargo_until and (until := arriving.embargo_until.timestamp()) > now:
            history.held = arriving
            self._embargoes[history.id] = until
            heapq.heappush(self._releases, (until, history.id))
            return "embargoed"
        return self._install(history, arriving)

    def due(self, now: float) -> str | None:
        """An article whose embargo has ended."""
        while self._releases and self._embargoes.get(self._releases[0][1]) != self._releases[0][0]:
            heapq.heappop(self._releases)
        return self._releases[0][1] if self._releases and self._releases[0][0] <= now else None

    def release(self, article_id: str) -> tuple[Document, Verdict]:
        history = self.history(article_id)
        document, version = self._journal.held_document(article_id), history.held
        assert version
        self._end_hold(history)
        verdict = self._install(history, version)
        self.save(history)
        return document, verdict

    def expire(self, article_id: str, position: int) -> None:
        history = self.history(article_id)
        assert history.current
        history.expired, history.position = True, position
        self._obsolete.append(history.current.log_key)
        self.save(history)
        self._expired.append((position, history.id))
        while len(self._expired) > self._remembered:
            position, article_id = self._expired.popleft()
            oldest = self.history(article_id)
            if oldest.expired and oldest.position == position and not oldest.held:
                del self._histories[article_id]
                self._journal.put(HISTORIES, article_id, None)

    def _install(self, history: History, version: Version) -> Verdict:
        previous, expired = history.current, history.expired
        history.current, history.expired = version, False
        if previous and previous.log_key != version.log_key:
            self._retire(history, previous)
        if version.status != "usable":
            return "repeated" if previous and previous.status != "usable" else "withdrawn"
        history.secret = False
        if not previous or expired or previous.status != "usable":
            return "published"
        return "repeated" if previous.content == version.content else "corrected"

    def _retire(self, history: History, version: Version) -> None:
        self._obsolete.append(version.log_key)
        if (name := label(version)) not in history.superseded:
            history.superseded = (*history.superseded, name)[-_REMEMBERED_VERSIONS:]

    def _end_hold(self, history: History) -> None:
        history.held = None
        del self._embargoes[history.id]
        self._journal.put(HELD, history.id, None)
