"""What the name tagger and the ranker both know of each token."""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from kpe_core.arrays import Bools, Ints, find
from kpe_core.model.vectors import WordVectors
from kpe_core.text.candidates import continuing
from kpe_core.text.hashing import code_points, id_of
from kpe_core.text.tokens import Tokens


class Cue(IntEnum):
    """A word that says something of the phrase beside it."""

    NONE = 0
    TOPIC = 1
    OBJECT = 2
    OF = 3
    AT = 4
    AND = 5
    OPENING_QUOTE = 6
    CLOSING_QUOTE = 7
    BRACKET = 8
    EQUALS = 9
    HONORIFIC = 10
    """Follows the name of an ordinary person, and of an entertainer."""
    ACCUSED = 11
    OFFICE = 12
    """A title or calling that makes its holder a public figure."""


OFFICES = (
    "首相 総理 大臣 相 大統領 長官 知事 市長 町長 村長 区長 議員 議長 代表 総裁 幹事 党首 主席 書記 外相 大使 "
    "報道 国王 教皇 陛下 会長 社長 頭取 理事 ceo 教授 選手 投手 監督 コーチ 騎手 棋士 名人 横綱 大関 親方 "
    "俳優 女優 歌手 作家 タレント 氏"
)
_WORDS = {
    Cue.TOPIC: "は が も",
    Cue.OBJECT: "を",
    Cue.OF: "の",
    Cue.AT: "で に へ から",
    Cue.AND: "や と など",
    Cue.OPENING_QUOTE: "「 『 “",
    Cue.CLOSING_QUOTE: "」 』 ”",
    Cue.BRACKET: "(",
    Cue.EQUALS: "=",
    Cue.HONORIFIC: "さん くん 君 ちゃん",
    Cue.ACCUSED: "容疑 被告 受刑 死刑",
    Cue.OFFICE: OFFICES,
}
_IDS, _CUES = np.array(sorted((id_of(word), cue) for cue in _WORDS for word in _WORDS[cue].split()), np.uint32).T.copy()


class Words(NamedTuple):
    """An item for each token."""

    row: Ints
    rarity: Ints
    """See `WordVectors`."""
    cue: Ints
    continues: Bools
    """See `continuing`."""
    codes: Ints
    """An item for each character of the folded text."""

    @classmethod
    def of(cls, tokens: Tokens, vectors: WordVectors) -> Self:
        at, is_cue = find(_IDS, tokens.word)
        cue = (_CUES[at] * is_cue).astype(np.intp)
        return cls(*vectors.lookup(tokens.word), cue, continuing(tokens), code_points(tokens.folded))


def beside(tokens: Tokens, values: Ints, step: int) -> Ints:
    """For each token, the value of the one `step` places on, or 0 if that is not in its sentence."""
    shifted = np.zeros_like(values)
    here, there = (slice(None, -step), slice(step, None)) if step > 0 else (slice(-step, None), slice(None, step))
    same = (tokens.sentence[here] == tokens.sentence[there]) & (tokens.owner[here] == tokens.owner[there])
    shifted[here] = values[there] * same
    return shifted
