"""One MeCab pass that yields arrays: where each token lies, and its part of speech."""

import os
import shlex
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path

import fugashi
import numpy as np
import unidic_lite

from kpe_core.arrays import Ints

_LONGEST_PIECE = 4000  # MeCab fails on huge input, and is quadratic in a run of unknown characters


class Pos(IntEnum):
    """UniDic's parts of speech, as finely as kpe tells them apart.

    Compare an array with a member's `value`: numpy spends microseconds probing the member itself.
    """

    OTHER = 0
    SYMBOL = 1
    FULL_STOP = 2
    VERB = 3
    ADJECTIVE = 4
    JOINER = 5
    """A mark inside a name or number: ジョージ・ブッシュ, F-15, 8.1."""
    PREFIX = 6
    SUFFIX = 7
    COUNTER = 8
    NUMBER = 9
    ADJECTIVAL = 10
    """A na-adjective's stem, which compounds like a noun: 重要法案."""
    ADVERBIAL_NOUN = 11
    VERBAL_NOUN = 12
    COMMON_NOUN = 13
    PLACE = 14
    PERSON = 15
    PROPER_NOUN = 16


_POS_BY_PREFIX = {
    "名詞,固有名詞,人名": Pos.PERSON,
    "名詞,固有名詞,地名": Pos.PLACE,
    "名詞,固有名詞": Pos.PROPER_NOUN,
    "名詞,数詞": Pos.NUMBER,
    "名詞,普通名詞,副詞可能": Pos.ADVERBIAL_NOUN,
    "名詞,普通名詞,助数詞可能": Pos.COUNTER,
    "名詞,普通名詞,サ変": Pos.VERBAL_NOUN,
    "名詞,普通名詞": Pos.COMMON_NOUN,
    "接尾辞,名詞的,助数詞": Pos.COUNTER,
    "接尾辞,名詞的": Pos.SUFFIX,
    "接尾辞,形状詞的": Pos.SUFFIX,
    "接頭辞": Pos.PREFIX,
    "形状詞,一般": Pos.ADJECTIVAL,
    "形容詞,一般": Pos.ADJECTIVE,
    "動詞": Pos.VERB,
    "補助記号,句点": Pos.FULL_STOP,
    "補助記号": Pos.SYMBOL,
    "記号": Pos.SYMBOL,
    "空白": Pos.SYMBOL,
}


def segment(texts: Sequence[str]) -> tuple[Ints, Ints, Ints]:
    """Each token's start and end, in characters of the texts joined by line breaks, and its context id.

    That is UniDic's finest class of it. MeCab reads each text on its own.
    """
    tables, offsets, offset = [np.empty(0, np.intp)], [0], 0
    for text in texts:
        for piece in _pieces(text):
            if not piece.isspace():
                tables.append(np.fromstring(_tagger().parse(piece), np.intp, sep=" "))
                offsets.append(offset)
            offset += len(piece.encode())
        offset += 1
    starts, ends, contexts = np.concatenate(tables).reshape(-1, 3).T
    shifts = np.array(offsets).repeat([len(table) // 3 for table in tables])
    # MeCab counts bytes.
    begins_character = np.frombuffer("\n".join(["", *texts]).encode(), np.uint8) & 0xC0 != 0x80
    characters = begins_character.cumsum() - 1
    return characters[starts + shifts], characters[ends + shifts], contexts.copy()


@lru_cache(maxsize=1 << 12)
def is_word(text: str) -> bool:
    """Whether MeCab reads this as one word of its dictionary."""
    return [node.is_unk for node in _tagger()(text)] == [False]


@cache
def features_by_context() -> list[str]:
    """UniDic's features of every context id, such as 名詞,固有名詞,人名,姓. This spares MeCab from formatting them."""
    lines = Path(unidic_lite.DICDIR, "left-id.def").read_text(encoding="utf-8").splitlines()
    features = dict(line.split(" ", 1) for line in lines)
    return [features[str(context)] for context in range(len(lines))]


@cache
def pos_by_context() -> Ints:
    """The part of speech of every context id."""
    return np.array([_pos_of(",".join(each.split(",", 3)[:3])) for each in features_by_context()], np.uint8)


@cache
def context_of(pos: Pos) -> int:
    """A context id for a token that MeCab did not find."""
    return int((pos_by_context() == pos.value).argmax())


@cache
def _pos_of(features: str) -> Pos:
    return next((pos for prefix, pos in _POS_BY_PREFIX.items() if features.startswith(prefix)), Pos.OTHER)


@cache
def _tagger() -> fugashi.GenericTagger:
    """One for the process. `parse` holds the GIL and returns a new string, so threads may share it."""
    node = "%ps %pe %phl "
    options = ["-r", os.devnull, "-d", unidic_lite.DICDIR, "-O", "", "-F", node, "-U", node, "-E", " "]
    return fugashi.GenericTagger(shlex.join(options))


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + _LONGEST_PIECE
        if end < len(text):
            cuts = (text.rfind(mark, start + _LONGEST_PIECE // 2, end) + 1 for mark in "\n。、 ")
            end = next(filter(None, cuts), end)
        yield text[start:end]
        start = end
