"""An article's tokens, as parallel arrays."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from kpe_core.arrays import Bools, Ids, Ints
from kpe_core.article import Article
from kpe_core.text.hashing import StretchHasher, code_points, narrow
from kpe_core.text.house_words import NO_HOUSE_WORDS, HouseWords, PhraseList
from kpe_core.text.mecab import Pos, pos_by_context, segment
from kpe_core.text.normalise import normalise


class Script(IntEnum):
    """The kind of a character. Those from DIGIT on are letters or digits."""

    MARK = 0
    SPACE = 1
    LINE_BREAK = 2
    MIDDLE_DOT = 3
    LATIN_JOINER = 4
    COMMA = 5
    DIGIT = 6
    LATIN = 7
    KATAKANA = 8
    KANJI = 9
    HIRAGANA = 10


_RANGES = {
    Script.SPACE: ["  "],
    Script.LINE_BREAK: ["\n\n"],
    Script.MIDDLE_DOT: ["・・", "=="],
    Script.LATIN_JOINER: ["-.", "&'", "‐‐", "’’", "__"],
    Script.COMMA: [",,"],
    Script.DIGIT: ["09"],
    Script.LATIN: ["az", "ßö", "øɏ", "αω", "аџ", "ḁỿ", "가힣"],  # and other scripts that space their words
    Script.KATAKANA: ["ァヺ", "ーヾ"],
    Script.KANJI: ["々〇", "㐀䶵", "一鿯", "\uf900\ufaff", "\U00020000\U000323af"],
    Script.HIRAGANA: ["ぁゖ", "ゝゞ"],
}
_SCRIPT = np.zeros(0x110000, np.uint8)
for _script, _ranges in _RANGES.items():
    for _range in _ranges:
        _SCRIPT[ord(_range[0]) : ord(_range[1]) + 1] = _script


def _pairs(*pairs: tuple[list[Script], list[Script]]) -> Bools:
    table = np.zeros((len(Script), len(Script)), bool)
    for left, right in pairs:
        table[np.ix_(left, right)] = True
    return table


_ALPHANUMERIC = [Script.LATIN, Script.DIGIT]
_NAME = [Script.LATIN, Script.KATAKANA]
_SPACE_JOINS = _pairs(([Script.LATIN], _ALPHANUMERIC), ([Script.DIGIT], [Script.LATIN]))
_ONE_WORD = _pairs((_ALPHANUMERIC, _ALPHANUMERIC))
_MARK_JOINS = np.zeros((len(Script),) * 3, bool)  # [mark, before, after]
_MARK_JOINS[Script.MIDDLE_DOT] = _pairs((_NAME, [Script.KATAKANA]), ([Script.KATAKANA], _NAME))
_MARK_JOINS[Script.LATIN_JOINER] = _ONE_WORD
_MARK_JOINS[Script.KATAKANA] = _pairs(([Script.KANJI], [Script.KANJI]))  # 月ノ瀬, 霞ヶ浦
_MARK_JOINS[Script.COMMA] = _pairs(([Script.DIGIT], [Script.DIGIT]))


@dataclass(slots=True)
class Tokens:
    """Every array has one item a token. Spaces and line breaks are not tokens."""

    folded: str
    """The article's `text` after NFKC and case folding. A stretch of it is a key."""
    hasher: StretchHasher
    start: Ints
    end: Ints
    """In `folded`."""
    text_start: Ints
    text_end: Ints
    """In the article's `text`."""
    word: Ids
    pos: Ints
    context: Ints
    script: Ints
    """Of the first character."""
    adjoins: Bools
    """Whether a phrase may run on into this token from the one before."""
    glued: Bools
    """Whether no phrase may start or end between this token and the one before: H5N1, 8.1, a person's full name."""
    sentence: Ints
    title_length: int
    """How many of the tokens are the title's."""

    def __len__(self) -> int:
        return len(self.start)

    def key(self, first: int, last: int) -> str:
        return self.folded[self.start[first] : self.end[last]]


def tokenise(article: Article, words: HouseWords = NO_HOUSE_WORDS) -> Tokens:
    normal = normalise(article.text)
    folded = normal.text.casefold()
    start, end, context = segment(normal.text)
    codes = code_points(folded)
    scripts = np.zeros(len(codes) + 1, np.uint8)  # the spare item serves as index -1 too
    scripts[:-1] = _SCRIPT[codes]
    script, before = scripts[start], scripts[start - 1]

    pos = pos_by_context()[context]
    # MeCab calls 𠮷 a symbol, and may call an unknown symbol a noun.
    lettered = script >= Script.DIGIT.value
    pos[lettered & (pos == Pos.SYMBOL.value)] = Pos.COMMON_NOUN
    pos[~lettered & (pos > Pos.FULL_STOP.value)] = Pos.SYMBOL
    # These stand beside a phrase without being part of it: 陽菜さん, 議員ら, 大雨のため運休.
    pos[(script == Script.HIRAGANA.value) & ((pos == Pos.SUFFIX.value) | (pos == Pos.ADVERBIAL_NOUN.value))] = Pos.OTHER
    pos[_MARK_JOINS[script, before, scripts[end]] & (end - start == 1)] = Pos.JOINER
    if words.keep:
        start, end, pos, context = keep_whole(words.keep, folded, start, end, pos, context)
        script, before = scripts[start], scripts[start - 1]

    text_start, text_end = normal.starts[start], normal.ends[end - 1]
    gap = np.full(len(start), 2)
    gap[1:] = start[1:] - end[:-1]
    adjoins = gap == 0
    glued = adjoins & _ONE_WORD[before, script]
    inner_mark = (pos == Pos.JOINER.value) & (script != Script.MIDDLE_DOT.value)
    glued |= inner_mark
    glued[1:] |= inner_mark[:-1] | (text_start[1:] < text_end[:-1])  # the latter: two tokens out of one ㍿
    glued[1:] |= adjoins[1:] & (pos[1:] == Pos.PERSON.value) & (pos[:-1] == Pos.PERSON.value)
    adjoins |= (gap == 1) & (before == Script.SPACE.value) & _SPACE_JOINS[scripts.take(start - 2, mode="wrap"), script]

    full_stop = pos == Pos.FULL_STOP.value
    hasher = StretchHasher(codes)
    return Tokens(
        folded=folded,
        hasher=hasher,
        start=start,
        end=end,
        text_start=text_start,
        text_end=text_end,
        word=narrow(hasher.wide(start, end)),
        pos=pos,
        context=context,
        script=script,
        adjoins=adjoins,
        glued=glued,
        sentence=full_stop.cumsum() - full_stop + (scripts == Script.LINE_BREAK.value).cumsum()[start],
        title_length=int(text_start.searchsorted(len(article.title))),
    )


def keep_whole(
    keep: PhraseList, folded: str, start: Ints, end: Ints, pos: Ints, context: Ints
) -> tuple[Ints, Ints, Ints, Ints]:
    """Make each mention one proper noun, leftmost and longest first. 京都 is no mention inside 東京都."""
    starting = {at: token for token, at in enumerate(start.tolist())}
    ending = {at: token for token, at in enumerate(end.tolist())}
    stays = np.ones(len(start), bool)
    done = 0
    for left, right in sorted(keep.find(folded), key=lambda mention: (mention[0], -mention[1])):
        if left >= done and left in starting and right in ending:
            first = starting[left]
            stays[first + 1 : ending[right] + 1] = False
            end[first], pos[first] = right, Pos.PROPER_NOUN
            context[first] = (pos_by_context() == Pos.PROPER_NOUN.value).argmax()
            done = right
    return start[stays], end[stays], pos[stays], context[stays]
