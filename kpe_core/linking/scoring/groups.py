"""From the chances of pairs to those of groups: an article and a story, two stories, an article and a theme."""

from collections.abc import Iterable, Mapping, Sequence
from math import log
from typing import NamedTuple

import numpy as np

from kpe_core.arrays import Floats
from kpe_core.linking.retrieval.features import BOND, Entry

CLOSEST = 6
"""A group is judged by so many of its members, those closest to the article. A large one would fail on the rest."""
STORY_INPUTS = 7
_BONDS = 16


class Neighbour(NamedTuple):
    """Another article, with the chances that it is on the same event as one, and on the same event or theme."""

    event: float
    subject: float
    likeness: float
    """The root of the cosine of their words."""
    entry: Entry


def pull(chances: Iterable[float], size: int, closest: int = CLOSEST) -> float:
    """Of a group on an article: the mean chance with its closest members. Those that were not found count as 0."""
    return sum(sorted(chances)[-closest:]) / min(size, closest)


def story_inputs(stories: Sequence[tuple[Sequence[Neighbour], int]]) -> Floats:
    """(stories, STORY_INPUTS), from each one's size and its members among an article's neighbours."""
    pulls = [pull([member.event for member in members], size) for members, size in stories]
    best, second = [*sorted(pulls, reverse=True), 0.0][:2]
    rows = []
    for (members, size), own in zip(stories, pulls, strict=True):
        events, subject = [member.event for member in members], pull([member.subject for member in members], size)
        rival = second if own == best else best
        rows.append((log(own + 0.02), own, max(events), pull(events, size, 2), subject, log(min(size, 30)), rival))
    return np.array(rows, np.float32)


def pack_bonds(neighbours: Sequence[Neighbour]) -> bytes:
    strongest = sorted(neighbours, key=lambda neighbour: neighbour.event + neighbour.subject)[-_BONDS:]
    return b"".join([BOND.pack(entry.serial, event, subject) for event, subject, _, entry in strongest])


class Bonds:
    """The chances that pairs were given when the later of each arrived. So mending compares no texts."""

    def __init__(self) -> None:
        self._events: dict[int, dict[int, float]] = {}

    def pull(self, entry: Entry, members: Sequence[Entry]) -> float:
        """Of these articles on one, which may be among them."""
        own = self._of(entry)
        chances = [
            own.get(other.serial, 0) if other.serial < entry.serial else self._of(other).get(entry.serial, 0)
            for other in members
            if other is not entry
        ]
        return pull(chances, len(chances)) if chances else 0

    def between(self, first: Sequence[Entry], second: Sequence[Entry]) -> float:
        """The mean pull of the larger group on the members of the smaller."""
        few, many = sorted((first, second), key=len)
        return sum(self.pull(entry, many) for entry in few) / len(few) if few else 0

    def _of(self, entry: Entry) -> Mapping[int, float]:
        if (known := self._events.get(entry.serial)) is None:
            unpacked = BOND.iter_unpack(entry.features.bonds)
            known = self._events[entry.serial] = {serial: event for serial, event, _ in unpacked}
        return known
