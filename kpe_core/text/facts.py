"""What tells one event from another: an article's words, names, places, figures and dates, as hashes."""

from enum import IntEnum
from functools import cache
from itertools import pairwise

import msgspec
import numpy as np

from kpe_core.arrays import Bools, Ids, Ints, ranges
from kpe_core.text.cases import Case, find_case
from kpe_core.text.footer import footer_start
from kpe_core.text.hashing import code_points, id_of, narrow
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import Script, Tokens

TOKENS_READ = 360
"""News says first what happened. What follows is background, which other events share."""
_LEAD_TOKENS = 90
_TOKENS_FOR_A_TITLE = 20  # that stand in for a missing one
_TITLE_CHARACTERS = 80
_SALT = np.uint32(0x5BD1E995)  # keeps the characters of a headline apart from the word that they spell


class Kind(IntEnum):
    """Of a term. One that is of several kinds in an article takes the last."""

    KANJI = 0
    """One character of the headline."""
    LETTERS = 1
    """Two characters of the headline, which match however MeCab cuts it."""
    WORD = 2
    COMPOUND = 3
    """Two nouns in a row."""
    FIGURE = 4
    """A number with its unit."""
    DATE = 5
    AGE = 6
    NAME = 7
    """Any other proper noun, or a compound that holds one."""
    PLACE = 8
    TOWN = 9
    PERSON = 10


class Zone(IntEnum):
    """Where a term first occurs."""

    TITLE = 0
    LEAD = 1
    REST = 2


TERM = np.dtype([("id", "<u4"), ("count", "u1"), ("kind", "u1"), ("zone", "u1")])


class Facts(msgspec.Struct, frozen=True, array_like=True, gc=False):
    terms: bytes = b""
    """An array of `TERM`, ascending by id."""
    case: Case | None = None
    """Only for an article on a crime, an accident, a scandal or a death."""


def find_facts(tokens: Tokens) -> list[Facts]:
    """For each article of a batch."""
    count = len(tokens.articles)
    prose_ends = [start + footer_start(tokens.folded[start : stop - 1]) for start, stop in pairwise(tokens.offsets)]
    place = tokens.places(np.arange(len(tokens)))
    read = (place < TOKENS_READ) & (tokens.start < np.array(prose_ends)[tokens.owner])
    untitled = np.bincount(tokens.owner, tokens.in_title, count) == 0
    in_title = read & (tokens.in_title | untitled[tokens.owner] & (place < _TOKENS_FOR_A_TITLE))
    zones = np.where(in_title, Zone.TITLE.value, np.where(place < _LEAD_TOKENS, Zone.LEAD.value, Zone.REST.value))

    kinds = _kinds_of_words(tokens)
    found = _words(tokens, kinds, read), _pairs(tokens, kinds, read), *_characters(tokens, in_title)
    at, ids, kinds = (np.concatenate(column) for column in zip(*found, strict=True))
    keys = tokens.owner[at].astype(np.int64) << 32 | ids
    order = keys.argsort()
    keys = keys[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    terms = np.empty(len(firsts), TERM)
    terms["id"] = ids[order[firsts]]
    terms["count"] = np.minimum(np.diff(firsts, append=len(keys)), 255)
    terms["kind"] = np.maximum.reduceat(kinds[order], firsts)
    terms["zone"] = np.minimum.reduceat(zones[at[order]], firsts)
    bounds = (keys[firsts] >> 32).searchsorted(np.arange(count + 1)).tolist()
    return [
        Facts(terms[start:stop].tobytes(), find_case(tokens, article, prose_ends[article]))
        for article, (start, stop) in enumerate(pairwise(bounds))
    ]


type _Found = tuple[Ints, Ids, Ints]
"""For each mention of a term: its first token, its id and its kind."""


def _kinds_of_words(tokens: Tokens) -> Ints:
    """For each token. Zero if it is no word of substance."""
    pos, script = tokens.pos, tokens.script
    kinds = np.zeros(len(tokens), np.uint8)
    lexical = (pos >= Pos.VERB.value) & (pos != Pos.JOINER.value) & (pos != Pos.NUMBER.value)
    kinds[lexical & ((script != Script.HIRAGANA.value) | (tokens.end - tokens.start > 2))] = Kind.WORD
    kinds[(pos == Pos.PROPER_NOUN.value) | lexical & (script == Script.LATIN.value)] = Kind.NAME
    kinds[pos == Pos.PLACE.value] = Kind.PLACE
    kinds[pos == Pos.PERSON.value] = Kind.PERSON
    town = np.flatnonzero((kinds[:-1] > 0) & tokens.adjoins[1:] & _is_one_of(tokens.word[1:], "市町村区"))
    # MeCab cuts a town that it does not know in two: 星見 and 台.
    halved = town[tokens.adjoins[town] & (kinds[town] != Kind.PLACE.value) & (kinds[town - 1] >= Kind.NAME.value)]
    kinds[town] = kinds[halved - 1] = Kind.TOWN
    return kinds


def _words(tokens: Tokens, kinds: Ints, read: Bools) -> _Found:
    at = np.flatnonzero(read & (kinds > 0))
    start, end, pos = tokens.start[at], tokens.end[at], tokens.pos[at]
    inflected = (pos <= Pos.ADJECTIVE.value) & (end - start > 1)  # 盗ん and 盗み are one word
    return at, narrow(tokens.hasher.wide(start, end - inflected)), kinds[at]


def _pairs(tokens: Tokens, kinds: Ints, read: Bools) -> _Found:
    """Compounds, and figures with their units."""
    nominal = read & (tokens.pos >= Pos.PREFIX.value)
    at = np.flatnonzero(nominal[:-1] & nominal[1:] & tokens.adjoins[1:] & (tokens.pos[1:] != Pos.NUMBER.value))
    left, right, unit = kinds[at], kinds[at + 1], tokens.word[at + 1]
    found = np.where(np.maximum(left, right) >= Kind.NAME.value, Kind.NAME.value, Kind.COMPOUND.value).astype(np.uint8)
    found[(left == Kind.PLACE.value) | (right == Kind.PLACE.value)] = Kind.PLACE
    found[(left >= Kind.NAME.value) & _is_one_of(unit, "線駅港橋湖")] = Kind.NAME
    found[(left == Kind.PERSON.value) | (right == Kind.PERSON.value)] = Kind.PERSON
    found[(left == Kind.TOWN.value) | (right == Kind.TOWN.value)] = Kind.TOWN
    figure = tokens.pos[at] == Pos.NUMBER.value
    found[figure] = Kind.FIGURE
    found[figure & _is_one_of(unit, "日")] = Kind.DATE
    found[figure & _is_one_of(unit, "歳代")] = Kind.AGE
    return at, narrow(tokens.hasher.wide(tokens.start[at], tokens.end[at + 1])), found


def _characters(tokens: Tokens, in_title: Bools) -> tuple[_Found, _Found]:
    """A headline's kanji, and its pairs of letters that are not both hiragana."""
    early = tokens.start - np.array(tokens.offsets)[tokens.owner] < _TITLE_CHARACTERS
    words = np.flatnonzero(in_title & early & (tokens.script >= Script.DIGIT.value))
    lengths = np.minimum(tokens.end[words] - tokens.start[words], _TITLE_CHARACTERS)
    starts, at = ranges(tokens.start[words], lengths), words.repeat(lengths)
    codes = code_points(tokens.folded)[starts]
    kanji, hiragana = codes >= ord("一"), (codes >= ord("ぁ")) & (codes <= ord("ゟ"))
    touching = (np.diff(starts) == 1) & ((at[:-1] == at[1:]) | tokens.adjoins[at[1:]])
    paired = np.flatnonzero(touching & ~(hiragana[:-1] & hiragana[1:]))

    def stretches(chosen: Ints, length: int, kind: Kind) -> _Found:
        ids = narrow(tokens.hasher.wide(starts[chosen], starts[chosen] + length)) ^ _SALT
        return at[chosen], ids, np.full(len(ids), kind.value, np.uint8)

    return stretches(np.flatnonzero(kanji), 1, Kind.KANJI), stretches(paired, 2, Kind.LETTERS)


def _is_one_of(words: Ids, characters: str) -> Bools:
    matches: Bools = (words[:, None] == _ids(characters)).any(axis=1)
    return matches


@cache
def _ids(characters: str) -> Ids:
    return np.array([id_of(character) for character in characters], np.uint32)
