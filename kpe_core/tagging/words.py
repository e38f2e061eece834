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
    """Makes its holder a public figure."""
    TITLE = 13
    """May do so: the head of a corner shop is a 社長 too."""
    CALLING = 14
    """Another word that tells of a public life."""
    RELATIVE = 15
    """Parts a person from the title of the one whom they are close to: 社長の長男の."""


OFFICES = (
    "首相 総理 大臣 相 外相 法相 大統領 長官 知事 市長 町長 村長 区長 議員 県議 市議 都議 府議 議長 総裁 党首 主席 "
    "大使 国王 教皇 陛下 頭取 選手 投手 監督 騎手 棋士 名人 横綱 大関 親方 俳優 女優 声優 歌手 作家 タレント"
)
TITLES = "代表 幹事 書記 報道 会長 社長 理事 ceo 教授 コーチ 氏"
_CALLINGS = (
    "候補 閣僚 首脳 王子 王女 皇太子 漫画 画家 詩人 歌人 俳人 作曲 作詞 指揮 落語 漫才 "
    "芸人 お笑い コメディアン 歌舞伎 狂言 アナウンサー キャスター ジャーナリスト 評論 エッセイスト 小説 脚本 演出 "
    "プロデューサー デザイナー 写真 彫刻 美術 芸術 音楽 ミュージシャン シンガー ソング ピアニスト バイオリニスト "
    "ギタリスト ボーカル バンド アイドル コンビ モデル 主演 飛行 学者 ノーベル 受賞 国宝 メダリスト メダル 王者 "
    "チャンピオン プロ レスラー 力士 関脇 小結 大リーグ オリンピック 五輪 殿堂 創業 実業 冒険 登山 "
    "アーティスト ライター 奏者 アナリスト 建築 優勝 引退 出演 襲名 次官 段 冠 死去"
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
    Cue.TITLE: TITLES,
    Cue.CALLING: _CALLINGS,
    Cue.RELATIVE: "妻 夫 長男 次男 三男 長女 次女 三女 息子 娘 父 母 父親 母親 兄 弟 姉 妹 孫 知人 秘書 ファン",
}
_IDS, _CUES = np.array(sorted((id_of(word), cue) for cue in _WORDS for word in _WORDS[cue].split()), np.uint32).T.copy()


class Words(NamedTuple):
    """An item for each token, and a blank one last, which stands for what lies beyond a sentence."""

    row: Ints
    rarity: Ints
    """See `WordVectors`."""
    cue: Ints
    context: Ints
    previous: Ints
    following: Ints
    """The tokens on either side."""
    continues: Bools
    """See `continuing`."""
    codes: Ints
    """An item for each character of the folded text."""

    @classmethod
    def of(cls, tokens: Tokens, vectors: WordVectors) -> Self:
        blank = len(tokens)
        words, word = np.unique(tokens.word, return_inverse=True)
        at, is_cue = find(_IDS, words)
        word = np.append(word, len(words))
        row, rarity, cue = (
            np.concatenate((values, [0]), dtype=np.int64)[word]
            for values in (*vectors.lookup(words), _CUES[at] * is_cue)
        )
        opens = np.ones(blank + 1, bool)
        opens[1:-1] = (tokens.sentence[1:] != tokens.sentence[:-1]) | (tokens.owner[1:] != tokens.owner[:-1])
        previous, following = np.arange(-1, blank), np.arange(1, blank + 2)
        previous[opens] = following[np.append(opens[1:], True)] = blank
        context, codes = np.concatenate((tokens.context, [0])), code_points(tokens.folded)
        return cls(row, rarity, cue, context, previous, following, continuing(tokens), codes)
