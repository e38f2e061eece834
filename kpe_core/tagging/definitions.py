"""The aliases that an article defines: ＩＭＦ＝国際通貨基金, 国際通貨基金（IMF）, 潮見鉄道（以下、潮鉄）."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from kpe_core.arrays import Floats, Ints, owners
from kpe_core.tagging.features import Features
from kpe_core.tagging.kinds import CONCEPT, PERSON, PLACE
from kpe_core.tagging.ranker import Scores
from kpe_core.tagging.words import Cue
from kpe_core.text.hashing import id_of

_ACRONYM = re.compile("(?:[A-Z][a-z]?[-&]?){2,8}[0-9]{0,2}|[A-Z][0-9]{1,2}")
_CALLED = re.compile("(以下|略称|通称|愛称)[、,:・は「『]*")
_DOT = id_of("・")


def is_acronym(name: str) -> bool:
    return bool(_ACRONYM.fullmatch(name))


def is_within(short: str, long: str) -> bool:
    """Whether the characters of `short` come in `long`, in order."""
    letters = iter(long)
    return all(character in letters for character in short)


def contracts(short: str, words: Sequence[str]) -> bool:
    """Whether `short` is made of the start of every word: 横浜地裁 of 横浜|地方|裁判|所. A suffix may be left out."""
    if not short:
        return not words or (len(words) == 1 and len(words[0]) == 1)
    if not words:
        return False
    sizes = range(min(len(short), len(words[0])), 0, -1)
    return any(words[0].startswith(short[:size]) and contracts(short[size:], words[1:]) for size in sizes)


def definitions(features: Features, scores: Scores) -> Iterator[tuple[int, int]]:
    """The short and the long phrase of each definition."""
    tokens, candidates, cue = features.tokens, features.candidates, features.words.cue
    marks = ((cue[:-3] == Cue.BRACKET.value) | (cue[:-3] == Cue.EQUALS.value)).nonzero()[0]
    marks = marks[marks > 0]
    if not len(marks):
        return
    phrase = owners(candidates.bounds)
    # Of the mentions that touch a mark, the name or the likeliest tag is meant, and else the longest.
    worth = features.names.exact + scores.fit[phrase] + 0.2 * candidates.whole
    # But ＮＢＡ＝アメリカプロバスケットボール does not define アメリカ, nor Ｇ７＝主要７か国の会合 a meeting.
    before = np.append(0, (cue == Cue.OF.value).cumsum())
    worth[(before[candidates.last + 1] > before[candidates.first]) & (features.names.exact < 0.5)] = -1
    ending = _best_at(candidates.last, worth, len(tokens))
    goes_on = features.words.continues[candidates.last + 1] | (
        tokens.word.take(candidates.last + 1, mode="clip") == _DOT
    )
    starting = _best_at(candidates.first, np.where(goes_on, -1, worth), len(tokens))
    kinds = scores.kind
    for mark in marks[ending[marks - 1 - (cue[marks - 1] == Cue.CLOSING_QUOTE.value)] >= 0].tolist():
        left = ending[mark - 1 - (cue[mark - 1] == Cue.CLOSING_QUOTE.value)]
        called = _CALLED.match(tokens.folded, tokens.end[mark])
        after = (
            tokens.start.searchsorted(called.end()) if called else mark + 1 + (cue[mark + 1] == Cue.OPENING_QUOTE.value)
        )
        if (right := starting[after]) < 0 or tokens.owner[candidates.first[left]] != tokens.owner[after]:
            continue
        in_brackets, following = cue[mark] == Cue.BRACKET.value, tokens.end[candidates.last[right]]
        if in_brackets and tokens.folded[following : following + 1] not in ")、,」』":
            continue
        short, long = sorted((int(phrase[left]), int(phrase[right])), key=lambda own: _brevity(features, own))
        if short != long and (called or _defines(features, kinds, short, long, in_brackets)):
            yield short, long


def _best_at(edge: Ints, worth: Floats, tokens: int) -> Ints:
    """For each token, the worthiest mention with this edge there, or -1 if none is worth anything."""
    best = np.full(tokens + 1, -1)
    np.maximum.at(best, edge, (worth * 1000).astype(np.int64) << 32 | np.arange(len(edge)))
    return np.where(best < 0, -1, best & 0xFFFFFFFF)


def _brevity(features: Features, phrase: int) -> tuple[bool, int]:
    key = features.key(phrase)
    return not key.isascii() or " " in key, len(key)


def _defines(features: Features, kinds: Ints, short: int, long: int, in_brackets: bool) -> bool:
    """Brackets more often hold a team, a town or a source than another name: 山田(MLB), 鳴海高校(青羽市)."""
    brief, full = features.key(short), features.key(long)
    if PERSON in (kinds[short], kinds[long]) or len(full) < 3:
        return False
    if is_acronym(features.name(short)):
        if not in_brackets:
            return len(full) > 3 or not full.isascii()
        described = features.size[long] > 1 and len(full) > 3
        return bool(described and (kinds[short] == kinds[long] or kinds[long] != PLACE or kinds[short] == CONCEPT))
    return brief not in full and is_within(brief, full)
