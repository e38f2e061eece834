"""Which phrases hold a private person's name, and so are never published."""

import numpy as np

from kpe_core.arrays import Bools, Floats, Ints
from kpe_core.tagging.features import Features
from kpe_core.tagging.signs import Sign
from kpe_core.tagging.words import Cue
from kpe_core.text.candidates import Candidates

LIKELY_PRIVATE = 0.2
"""A probability. It is low because a tag that is missed costs far less than a page about a private person."""
SUSPECT = LIKELY_PRIVATE / 10
"""Enough for a phrase that shares a word with the name of a person who is likely to be private."""


def private_phrases(candidates: Candidates, ranked: Ints, features: Features, private: Floats, tagged: Ints) -> Bools:
    """For every candidate. The other arguments are of the `ranked` ones alone.

    `private` is the ranker's probability, and `tagged` how often editors made the phrase a tag. Nothing says who is
    public among the phrases that were not ranked, so any of them that might name a person counts.
    """
    word, cue = features.people.word, features.words.cue[features.words.following[:-1]]
    doubtful = (word > 0) | (cue == Cue.HONORIFIC.value) | (cue == Cue.ACCUSED.value)
    before, firsts = np.append(0, doubtful.cumsum()), candidates.bounds[:-1]
    found: Bools = np.logical_or.reduceat(before[candidates.last + 1] > before[candidates.first], firsts)

    likely = likely_private(features, private, tagged)
    of_private = np.zeros(len(features.people.signs), bool)
    of_private[word[features.members[likely.repeat(features.size)]]] = True
    suspect = ((private > SUSPECT) | (features.size == 1)) & ~features.is_titled()
    found[ranked] = likely | (_has_word(features, of_private) & suspect)
    return found


def likely_private(features: Features, private: Floats, tagged: Ints) -> Bools:
    """The ranker decides, except in two plain cases.

    A suspect, a さん or a person with an age is private if nothing tells of a public life. The holder of an office is
    public, whatever else the article calls them.
    """
    signs = features.people.signs > 0
    ordinary = signs[:, [Sign.ACCUSED, Sign.HONORIFIC, Sign.AGE]].any(axis=1)
    ordinary &= ~signs[:, [Sign.OFFICE, Sign.TITLE, Sign.INTRODUCED]].any(axis=1)
    in_office = signs[:, Sign.OFFICE] & ~signs[:, Sign.RELATIVE]
    public = features.is_titled() | (_has_word(features, in_office) & ~_has_word(features, ~in_office))
    return ((private > LIKELY_PRIVATE) & ~public) | (_has_word(features, ordinary) & (tagged == 0))


def _has_word(features: Features, chosen: Bools) -> Bools:
    """Which phrases have a word of a name that is chosen, by its row of signs."""
    word = features.people.word[features.members]
    having: Bools = np.logical_or.reduceat(chosen[word] & (word > 0), features.member_starts)
    return having
