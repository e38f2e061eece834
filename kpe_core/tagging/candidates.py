"""The stretches of an article that could be tags: noun phrases, and a few kinds that reach beyond a run of nouns."""

import numpy as np

from kpe_core.arrays import Bools, Ints, ranges
from kpe_core.model.lexicon import Lexicon
from kpe_core.text.candidates import MAX_TOKENS, Candidates, continuing, nominal, noun_phrases
from kpe_core.text.hashing import id_of, narrow
from kpe_core.text.masks import MASK
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import Script, Tokens

LONGEST_QUOTATION = 12
LONGEST_REMEMBERED = 6
"""Both in tokens."""

_LINKS = [id_of(word) for word in "の・"]
_OPENING, _CLOSING = ([id_of(mark) for mark in marks] for marks in ("「『“", "」』”"))
_PAUSES = [id_of(mark) for mark in ("、", ",", MASK)]

type Spans = tuple[Ints, Ints]
"""The first and last token of each."""


def find_tag_candidates(tokens: Tokens, lexicon: Lexicon) -> Candidates:
    continues = continuing(tokens)
    found = [noun_phrases(tokens), _linked(tokens, continues), _quoted(tokens), _lone_kanji(tokens, continues)]
    found.append(_remembered(tokens, lexicon))
    firsts, lasts = (np.concatenate(edges) for edges in zip(*found, strict=True))
    spans = np.sort(firsts << 32 | lasts)
    first, last = np.divmod(spans[np.diff(spans, prepend=-1) > 0], 1 << 32)
    return Candidates.group(tokens, first, last, whole=~continues[first] & ~continues[last + 1])


def is_noun_phrase(tokens: Tokens, first: Ints, last: Ints) -> Bools:
    """Which spans lie within one run of nouns, and have several characters."""
    run = (~continuing(tokens)).cumsum()
    plain: Bools = (run[first] == run[last]) & nominal(tokens)[first] & (tokens.end[last] - tokens.start[first] > 1)
    return plain


def _linked(tokens: Tokens, continues: Bools) -> Spans:
    """Two runs of nouns with の or ・ between them: 水道管の耐震化, 大阪・関西万博."""
    inside = nominal(tokens)
    starts, ends = (inside & ~continues[:-1]).nonzero()[0], (inside & ~continues[1:]).nonzero()[0]
    first, link, last = starts[:-1], ends[:-1] + 1, ends[1:]
    linked = (starts[1:] == link + 1) & _among(tokens, _LINKS)[link] & (last - first < MAX_TOKENS)
    linked &= tokens.adjoins[link] & tokens.adjoins[starts[1:]]
    linked &= (tokens.pos[link - 1] > Pos.NUMBER.value) | (link - first > 1)
    linked &= (tokens.pos[last] >= Pos.SUFFIX.value) & (tokens.pos[last] != Pos.NUMBER.value)
    return first[linked], last[linked]


def _quoted(tokens: Tokens) -> Spans:
    """A few words between quotation marks, with no pause: 「桜を見る会」."""
    opens, closes = _among(tokens, _OPENING), _among(tokens, _CLOSING)
    masked = (tokens.pos == Pos.SYMBOL.value) & (tokens.end - tokens.start > 1)
    marks = (opens | closes | _among(tokens, _PAUSES) | (tokens.pos == Pos.FULL_STOP.value) | masked).nonzero()[0]
    left, right = marks[:-1], marks[1:]
    quoted = opens[left] & closes[right] & (right - left > 1) & (right - left <= LONGEST_QUOTATION + 1)
    quoted &= _one_sentence(tokens, left, right) & (tokens.end[right - 1] - tokens.end[left] > 1)
    quoted &= tokens.script[left + 1] > Script.DIGIT.value
    return left[quoted] + 1, right[quoted] - 1


def _lone_kanji(tokens: Tokens, continues: Bools) -> Spans:
    """A noun of one character: 金, 餅. With no other word, nothing says what it means."""
    lone = (tokens.pos >= Pos.COMMON_NOUN.value) & (tokens.script == Script.KANJI.value)
    lone &= np.bincount(tokens.owner, tokens.pos > Pos.FULL_STOP.value)[tokens.owner] > 1
    at = (lone & (tokens.end - tokens.start == 1) & ~continues[:-1] & ~continues[1:]).nonzero()[0]
    return at, at


def _remembered(tokens: Tokens, lexicon: Lexicon) -> Spans:
    """Tags from training that no other rule finds: 通行止め, 政治とカネ."""
    starts = lexicon.may_open(tokens.word).nonzero()[0]
    lengths = np.minimum(tokens.bounds[tokens.owner[starts] + 1] - starts, LONGEST_REMEMBERED)
    first, last = starts.repeat(lengths), ranges(starts, lengths)
    ids = narrow(tokens.hasher.wide(tokens.start[first], tokens.end[last]))
    known = lexicon.was_a_tag(ids) & (tokens.end[last] - tokens.start[first] > 1)
    glued = np.append(tokens.glued, False)
    gaps = (~tokens.adjoins).cumsum()
    known &= ~glued[first] & ~glued[last + 1] & (gaps[first] == gaps[last])
    return first[known], last[known]


def _among(tokens: Tokens, words: list[int]) -> Bools:
    found: Bools = np.logical_or.reduce([tokens.word == word for word in words])
    return found


def _one_sentence(tokens: Tokens, first: Ints, last: Ints) -> Bools:
    same: Bools = (tokens.owner[first] == tokens.owner[last]) & (tokens.sentence[first] == tokens.sentence[last])
    return same
