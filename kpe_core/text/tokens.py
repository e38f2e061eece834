"""The tokens of an article, or of several end to end, as parallel arrays.

Each call of numpy has a fixed cost, and an article takes hundreds of them. Several at once share that cost.
Nothing that is found of an article may depend on the others.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate

import numpy as np

from kpe_core.arrays import Bools, Ids, Ints, owners
from kpe_core.article import Article
from kpe_core.text.hashing import StretchHasher, code_points, narrow
from kpe_core.text.house_words import NO_HOUSE_WORDS, HouseWords, PhraseList
from kpe_core.text.mecab import Pos, context_of, pos_by_context, segment
from kpe_core.text.names import join_names
from kpe_core.text.normalise import SPARE_SPACE, normalise
from kpe_core.text.variants import usual_kana
from kpe_core.text.words import Words

_ARTICLES_AT_ONCE, _CHARACTERS_AT_ONCE = 64, 20_000  # more would no longer fit the CPU's caches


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

    articles: Sequence[Article]
    bounds: Ints
    """Article i's tokens are `bounds[i]:bounds[i + 1]`."""
    folded: str
    """The articles' `text` in normal form, joined by line breaks. A stretch of it is a key.

    It has no space beside a Japanese word, so ask `adjoins` whether two tokens touch.
    """
    offsets: list[int]
    """Where each article starts in `folded`, and where one more would."""
    hasher: StretchHasher
    owner: Ints
    """Which article the token is in."""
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
    in_title: Bools

    def __len__(self) -> int:
        return len(self.start)

    def key(self, first: int, last: int) -> str:
        return self.folded[self.start[first] : self.end[last]]

    def places(self, tokens: Ints) -> Ints:
        """How many tokens of its own article precede each of these."""
        return tokens - self.bounds[self.owner[tokens]]


def tokenise(article: Article, words: HouseWords = NO_HOUSE_WORDS) -> Tokens:
    return _tokenise([article], words)


def tokenise_in_batches(articles: Iterable[Article], words: HouseWords = NO_HOUSE_WORDS) -> Iterator[Tokens]:
    batch, characters = [], 0
    for article in articles:
        batch.append(article)
        characters += len(article.title) + len(article.body)
        if len(batch) == _ARTICLES_AT_ONCE or characters >= _CHARACTERS_AT_ONCE:
            yield _tokenise(batch, words)
            batch, characters = [], 0
    if batch:
        yield _tokenise(batch, words)


def _tokenise(articles: Sequence[Article], words: HouseWords) -> Tokens:
    normal = [normalise(article.text, len(article.title) + 1) for article in articles]
    texts, source_starts, source_ends = zip(*normal, strict=True)
    text, offsets = "\n".join(texts), [0, *accumulate(len(text) + 1 for text in texts)]
    start, end, context = segment(texts)
    codes = code_points(lower := text.casefold())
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
    *_, start, end, pos, context = join_names(Words(text, offsets, start, end, pos, context))
    folded, spare = _without_spare_spaces(usual_kana(lower))
    if words.keep:
        places = np.delete(np.arange(len(text)), spare)
        start, end, pos, context = keep_whole(words.keep, folded, *_less(spare, start, end), pos, context)
        start, end = places[start], places[end - 1] + 1
    script, before = scripts[start], scripts[start - 1]

    bounds = start.searchsorted(offsets)
    owner = owners(bounds)
    # Less `owner`, as the line breaks between articles have no source.
    text_start, text_end = np.concatenate(source_starts)[start - owner], np.concatenate(source_ends)[end - 1 - owner]
    gap = np.full(len(start), 2)
    gap[1:] = start[1:] - end[:-1]
    adjoins = gap == 0
    glued = adjoins & _ONE_WORD[before, script]
    inner_mark = (pos == Pos.JOINER.value) & (script != Script.MIDDLE_DOT.value)
    glued |= inner_mark
    glued[1:] |= inner_mark[:-1]
    glued[1:] |= (text_start[1:] < text_end[:-1]) & (owner[1:] == owner[:-1])  # two tokens out of one ㍿
    glued[1:] |= adjoins[1:] & (pos[1:] == Pos.PERSON.value) & (pos[:-1] == Pos.PERSON.value)
    adjoins |= (gap == 1) & (before == Script.SPACE.value) & _SPACE_JOINS[scripts.take(start - 2, mode="wrap"), script]

    stops = np.zeros(len(scripts) + 1, np.uint8)  # how many sentences end just before each character
    stops[1:] = scripts == Script.LINE_BREAK.value
    stops[end[pos == Pos.FULL_STOP.value]] += 1
    sentences = stops.cumsum(dtype=np.intp)
    sentence = sentences[start] - sentences[offsets][owner]
    if len(spare):
        start, end = _less(spare, start, end)
        offsets = (offsets - spare.searchsorted(offsets)).tolist()
    hasher = StretchHasher(code_points(folded))
    return Tokens(
        articles=articles,
        bounds=bounds,
        folded=folded,
        offsets=offsets,
        hasher=hasher,
        owner=owner,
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
        sentence=sentence,
        in_title=text_start < np.array([len(article.title) for article in articles])[owner],
    )


def _without_spare_spaces(folded: str) -> tuple[str, Ints]:
    """The text, and where the spaces stood."""
    spare = [at for match in SPARE_SPACE.finditer(folded) for at in range(*match.span())]
    return SPARE_SPACE.sub("", folded) if spare else folded, np.array(spare, np.intp)


def _less(spare: Ints, start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """Where tokens lie once the spare spaces are gone."""
    return start - spare.searchsorted(start), end - spare.searchsorted(end)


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
            context[first] = context_of(Pos.PROPER_NOUN)
            done = right
    return start[stays], end[stays], pos[stays], context[stays]
