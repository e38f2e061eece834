"""How phrases behaved in the training corpus, which gives an empty window its sense of what is rare."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from kpe_core.arrays import Floats, Ids, Ints, find, unit
from kpe_core.text.candidates import Candidates
from kpe_core.text.tokens import Tokens


class Seen(IntEnum):
    """The columns of the counts: in how many articles a phrase was seen..."""

    AT_ALL = 0
    WHOLE = 1
    """...as a whole noun phrase, which 水産省 never is."""
    IN_TITLE = 2
    """...in the headline, which a credit or a filler word hardly ever is."""
    REPEATED = 3
    """...more than once."""


def sightings(tokens: Tokens, candidates: Candidates) -> Ints:
    """One article's own share of the counts: (phrases, Seen), each 0 or 1."""
    seen = np.ones((len(candidates), len(Seen)), np.int32)
    if len(candidates):
        firsts = candidates.bounds[:-1]
        seen[:, Seen.WHOLE] = np.logical_or.reduceat(candidates.whole, firsts)
        seen[:, Seen.IN_TITLE] = tokens.in_title[candidates.first[firsts]]
        seen[:, Seen.REPEATED] = candidates.counts > 1
    return seen


@dataclass(slots=True)
class Background:
    articles: int
    ids: Ids
    """Ascending, and never empty."""
    counts: Ints
    """(ids, Seen)."""

    def lookup(self, ids: Ids) -> Ints:
        """(ids, Seen), with zeros for a phrase that the corpus lacks."""
        at, known = find(self.ids, ids)
        counts: Ints = self.counts.take(at, axis=0) * known[:, None]
        return counts

    def idf(self, counts: Ints) -> Floats:
        """Of each row of a `lookup`."""
        return np.log((self.articles + 2) / (counts[:, Seen.AT_ALL] + 1.0))

    def weights(self, mentions: Ints, counts: Ints) -> Floats:
        """Unit-length TF-IDF of an article's phrases, from how often each is mentioned and its `lookup`."""
        return unit((1 + np.log(mentions)) * self.idf(counts))
