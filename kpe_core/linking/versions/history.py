"""Which of an article's records counts, as pure functions.

The answer depends on the set of records alone, and never on the order in which they arrive. Records compare by the
first of version, versioncreated and timestamp that both have. That is a strict order only among records with the
same fields, so a history keeps the newest of each form, and compares those few in a fixed order.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import reduce
from math import floor

from msgspec.structs import replace

from kpe_core.article import Status, in_japan
from kpe_core.linking.storage.rows import Row
from kpe_core.linking.storage.store import Posting, Table

_REMEMBERED_LABELS = 10


class Stamp(Row, frozen=True):
    """What orders one record against another. Times are epoch seconds."""

    number: float | str | None
    created: float | None
    received: float

    @property
    def form(self) -> tuple[bool, bool]:
        return self.number is not None, self.created is not None

    @property
    def label(self) -> str:
        if self.number is not None:
            return self.number if isinstance(self.number, str) else f"{self.number:.15g}"
        return in_japan(datetime.fromtimestamp(self.created or self.received, UTC)).isoformat()


class Version(Row, frozen=True):
    """A record with text."""

    stamp: Stamp
    digest: bytes
    """Of the whole record, as in its log key."""
    content: bytes
    """A digest of all that readers see."""
    embargo: float | None = None
    first_received: float | None = None
    """If this version was sent before, when. Sending it again does not undo a withdrawal that came between."""
    replaced: tuple[bytes, ...] = ()
    """The records of the very same stamp that came before it, and must not come back if they are delivered twice."""


class History(Row, frozen=True):
    """All that still matters of the records for one article id. It is kept for good."""

    id: str
    versions: tuple[Version, ...] = ()
    """The newest of each form."""
    withdrawals: tuple[Stamp, ...] = ()
    """For each form, the highest of each field."""
    canceled: bool = False
    released: float | None = None
    """The latest embargo that has been found to be over."""
    date: datetime | None = None
    """The date that it was last published with."""
    superseded: tuple[str, ...] = ()

    @property
    def newest(self) -> Version | None:
        if len(self.versions) < 2:
            return self.versions[0] if self.versions else None
        in_order = sorted(self.versions, key=lambda version: (version.stamp.received, version.stamp.form))
        return reduce(lambda a, b: b if _compare(b.stamp, a.stamp) >= 0 else a, in_order)

    @property
    def standing(self) -> Version | None:
        """The newest version, unless it is withdrawn."""
        newest = self.newest
        return newest if newest and self.allows(newest) else None

    @property
    def held_until(self) -> float | None:
        embargo = (standing := self.standing) and standing.embargo
        return embargo if embargo and (self.released is None or embargo > self.released) else None

    @property
    def live(self) -> Version | None:
        return None if self.held_until else self.standing

    @property
    def status(self) -> Status:
        return "canceled" if self.canceled else "usable" if self.standing or not self.withdrawals else "withheld"

    @property
    def kept(self) -> set[bytes]:
        """The digests of the versions that are shown, or that time or a later record could bring to be."""
        return {version.digest for version in self.versions if self.allows(version)}

    def allows(self, version: Version) -> bool:
        """Whether a version is newer than every withdrawal. A withdrawal wins a tie."""
        if self.canceled or not self.withdrawals:
            return not self.canceled
        stamp = replace(version.stamp, received=version.first_received or version.stamp.received)
        return all(_signs(stamp, withdrawal)[0] > 0 for withdrawal in self.withdrawals)


def with_version(history: History, arriving: Version) -> History:
    others = tuple(version for version in history.versions if version.stamp.form != arriving.stamp.form)
    known = next((version for version in history.versions if version.stamp.form == arriving.stamp.form), None)
    if not known:
        return replace(history, versions=(*others, arriving))
    if arriving.digest in (known.digest, *known.replaced):
        return history
    order = _compare(arriving.stamp, known.stamp)
    winner, loser = (arriving, known) if order >= 0 else (known, arriving)
    if order == 0:  # Within one millisecond, only the order of arrival is left to go by.
        winner = replace(winner, replaced=(*known.replaced, known.digest)[-_REMEMBERED_LABELS:])
    if any(winner.stamp.form) and _signs(winner.stamp, loser.stamp)[0] == 0:
        first = min(version.first_received or version.stamp.received for version in (winner, loser))
        winner = replace(winner, first_received=first)
    return noting(replace(history, versions=(*others, winner)), loser.stamp)


def with_withdrawal(history: History, stamp: Stamp, status: Status) -> History:
    same = [stamp, *(known for known in history.withdrawals if known.form == stamp.form)]
    highest = Stamp(
        max((each.number for each in same if each.number is not None), key=rank, default=None),
        max((each.created for each in same if each.created is not None), default=None),
        max(each.received for each in same),
    )
    others = (known for known in history.withdrawals if known.form != stamp.form)
    return replace(history, withdrawals=(*others, highest), canceled=history.canceled or status == "canceled")


def noting(history: History, superseded: Stamp) -> History:
    """Remember a version's name, for `kpe status`."""
    if (label := superseded.label) in history.superseded:
        return history
    return replace(history, superseded=(*history.superseded, label)[-_REMEMBERED_LABELS:])


def rank(number: float | str) -> tuple[float, ...]:
    """A version's place in order. "1.10" comes after "1.9", and so after the number 1.9, but 1.25 before 1.5."""
    if isinstance(number, str):
        whole, *parts = number.split(".")
        # After a leading zero, digits can only be decimals: "1.05" comes before "1.1".
        places = [float(whole), *(float(f"0.{part[1:]}" if part.startswith("0") else part) for part in parts)]
    else:
        places = [floor(number), round(number % 1 * 10, 9)]
    while len(places) > 1 and not places[-1]:
        places.pop()
    return tuple(places)


def _signs(ours: Stamp, theirs: Stamp) -> list[int]:
    """The sign of ours less theirs, for each field that both have, in order of weight."""
    pairs: list[tuple[tuple[float, ...], tuple[float, ...]]] = []
    if ours.number is not None and theirs.number is not None:
        pairs.append((rank(ours.number), rank(theirs.number)))
    if ours.created is not None and theirs.created is not None:
        pairs.append(((ours.created,), (theirs.created,)))
    return [(a > b) - (a < b) for a, b in (*pairs, ((ours.received,), (theirs.received,)))]


def _compare(ours: Stamp, theirs: Stamp) -> int:
    return next(filter(None, _signs(ours, theirs)), 0)


EMBARGOES_INDEX = "embargoes"


def _postings(history: History) -> Iterator[Posting]:
    if history.held_until:
        yield EMBARGOES_INDEX, 0, history.id


HISTORIES = Table("versions", History, _postings)
