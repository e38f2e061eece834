"""Telling a copy of a wire article from a follow-up, or from another article on the same template."""

import re

import numpy as np

from kpe_core.arrays import find
from kpe_core.article import Article
from kpe_core.linking.retrieval.features import Entry
from kpe_core.linking.retrieval.window import DAY
from kpe_core.text.normalise import key_of

_SHARED_PHRASES = 0.6
_SAME_TEXT = 0.8
_DAYS_APART = 7
_SHINGLE = 5
_NUMBER = re.compile(r"\d+")


def may_be_copy(entry: Entry, other: Entry) -> bool:
    """A quick test, which spares most pairs `same_text`."""
    shared = np.count_nonzero(find(entry.ids, other.ids)[1]) / max(len(entry.ids), len(other.ids), 1)
    return bool(shared >= _SHARED_PHRASES and abs(entry.time - other.time) <= _DAYS_APART * DAY)


def same_text(first: Article, second: Article) -> bool:
    """A paper may write its own headline, add a credit or trim the end, but it does not change the figures."""
    shorter, longer = sorted(("".join(key_of(a.body or a.title).split()) for a in (first, second)), key=len)
    for texts in ((shorter, longer), (key_of(first.title), key_of(second.title))):
        ours, theirs = (set(_NUMBER.findall(text)) for text in texts)
        if ours - theirs and theirs - ours:
            return False
    ours, theirs = (
        {text[at : at + _SHINGLE] for at in range(max(len(text) - _SHINGLE, 0) + 1)} for text in (shorter, longer)
    )
    shared = len(ours & theirs)
    return shared >= _SAME_TEXT * len(theirs) and shared >= 0.95 * len(ours)
