"""How often each phrase was seen in the training text, and how often an editor made it a tag."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from kpe_core.arrays import Bools, Ids, Ints, find

_FILTER = (1 << 18) - 1


class Count(IntEnum):
    """The columns of the counts: in how many articles a phrase was..."""

    SEEN = 0
    WHOLE = 1
    """...a whole noun phrase."""
    IN_BODY = 2
    HEADLINED = 3
    """...in the body and in the headline."""
    REPEATED = 4
    OFFERED = 5
    """...seen, of the articles with labels."""
    TAG = 6
    KEY = 7
    SUBJECT = 8


@dataclass
class Lexicon:
    articles: int
    ids: Ids
    """Ascending, and never empty."""
    counts: Ints
    """(ids, Count)."""
    openers: Ids
    """The first words of tags that are not noun phrases."""

    def lookup(self, ids: Ids) -> Ints:
        """(ids, Count), with zeros for a phrase that the training text lacks."""
        at, known = find(self.ids, ids)
        counts: Ints = self.counts.take(at, axis=0) * known[:, None]
        return counts

    def may_open(self, words: Ids) -> Bools:
        """True for every opener, and for a few other words."""
        return self._filters[0][words & _FILTER]

    def was_a_tag(self, ids: Ids) -> Bools:
        found = self._filters[1][ids & _FILTER]  # which rules out most for far less than a search
        found[found] = self.lookup(ids[found])[:, Count.TAG] > 0
        return found

    @cached_property
    def _filters(self) -> tuple[Bools, Bools]:
        """Of the openers' ids and of the tags', by their low bits."""
        openers, tags = np.zeros((2, _FILTER + 1), bool)
        openers[self.openers & _FILTER] = tags[self.ids[self.counts[:, Count.TAG] > 0] & _FILTER] = True
        return openers, tags
