"""People's names: where the name ends and the title begins, and which titles one person could have."""

import re
from typing import NamedTuple, Self

from kpe_core.tagging.features import Features
from kpe_core.tagging.words import OFFICES, TITLES
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import Script, Tokens

PLAIN_TITLE = "氏"
_PLAIN_TITLES = "氏|さん|様|容疑者|被告|被告人|受刑者|死刑囚"
_TITLE = re.compile(
    f"({_PLAIN_TITLES}|{'|'.join([*OFFICES.split(), *TITLES.split()])}|"
    "[会部局課院所学校園署団隊員事]長|[官手将]|役員|弁護士|医師|記者|"
    "力士|関脇|[初二三四五六七八九]段|[二三四五六七八]冠|竜王|棋聖|夫人|皇太子|王子|王女|女王|議|"
    "オーナー|アナ|アナウンサー|キャスター|gm)$"
)
_LONGEST_TITLE = 6
_FOREIGN = re.compile("[ァ-ヾa-z]+")
_FORMER = re.compile("^(前|元|新|次期|現)+")
_SAME_ROLE = {
    spelling: spellings[0]
    for spellings in map(
        str.split,
        (
            f"{_PLAIN_TITLES.replace('|', ' ')}",
            "首相 総理 総理大臣 内閣総理大臣",
            "外相 外務大臣",
            "財務相 財務大臣",
            "防衛相 防衛大臣",
            "法相 法務大臣",
            "総務相 総務大臣",
            "環境相 環境大臣",
            "農相 農水相 農林水産相 農林水産大臣",
            "厚労相 厚生労働相 厚生労働大臣",
            "経産相 経済産業相 経済産業大臣",
            "文科相 文部科学相 文部科学大臣",
            "国交相 国土交通相 国土交通大臣",
            "議員 衆院議員 衆議院議員 参院議員 参議院議員",
            "主席 国家主席",
            "委員長 朝鮮労働党委員長",
        ),
    )
    for spelling in spellings
}


class Person(NamedTuple):
    """One way in which an article refers to a person."""

    name: str
    """A key, without the title."""
    surname: str
    role: str
    """Empty if no title follows the name."""
    shown: str

    @classmethod
    def of(cls, features: Features, phrase: int) -> Self:
        tokens, first, last = features.tokens, features.first.item(phrase), features.last.item(phrase)
        end = name_end(tokens, first, last)
        if end == last:  # the title may follow the phrase
            typical = features.candidates.last.item(features.typical.item(phrase))
            title = _following_title(features, typical - (last - first), typical)
        else:
            title = tokens.key(end + 1, last)
        name = tokens.key(first, end)
        if "・" in name:
            surname = name.rpartition("・")[2]
        else:
            surname = tokens.key(first, first) if len(name) > 2 and not _FOREIGN.fullmatch(name) else name
        return cls(name, surname, _role(title), features.name(phrase, end))

    @property
    def is_full(self) -> bool:
        return self.name != self.surname

    @property
    def short_form(self) -> str:
        """A key. A bare surname in kanji is kept apart from the place that is written alike."""
        return self.surname + (self.role or ("" if _FOREIGN.fullmatch(self.surname) else PLAIN_TITLE))

    @property
    def shown_with_plain_title(self) -> str:
        """A page outlives a charge, so its name never says 容疑者."""
        return self.shown + (PLAIN_TITLE if self.role == PLAIN_TITLE else "")

    def is_called(self, surname: str) -> bool:
        return surname in self.name.split("・") or (
            self.is_full and "・" not in self.name and self.name.startswith(surname)
        )


def same_role(one: str, other: str) -> bool:
    """Whether one person could have both: 知事 and 県知事, 防衛相 and 大臣, 選手 and 投手, or anything and 氏."""
    if one.endswith(other) or other.endswith(one) or PLAIN_TITLE in (one, other):
        return True
    return one[-1] == other[-1] == "手" or ("大臣" in (one, other) and {one[-1], other[-1]} <= {"相", "臣"})


def _following_title(features: Features, first: int, last: int) -> str:
    end, continues = last, features.words.continues.data
    while continues[end + 1] and end < last + _LONGEST_TITLE:
        end += 1
    titled = end > last and name_end(features.tokens, first, end) == last
    return features.tokens.key(last + 1, end) if titled else ""


def name_end(tokens: Tokens, first: int, last: int) -> int:
    """The last token of the name in a phrase that stands for a person: 太郎 in 山田太郎前総理大臣."""
    title = _TITLE.search(tokens.key(first, last))
    pos, script = tokens.pos.data, tokens.script.data
    if not title:
        return last
    end = int(tokens.end[first : last + 1].searchsorted(tokens.start[first] + title.start(), "right")) + first - 1
    named = [at for at in range(first, end + 1) if pos[at] == Pos.PERSON.value or script[at] == Script.KATAKANA.value]
    if not named:
        # 東京都知事 is all title, but 千葉議員 has a surname that MeCab took for a place.
        return max(end, first) if end == first or title[0] in _PLAIN_TITLES.split("|") else last
    at = named[-1]
    while at < end and len(word := tokens.key(at + 1, at + 1)) == 1 and word not in "前元新現副故総法外農":
        at += 1  # a given name that MeCab does not know
    return at


def _role(title: str) -> str:
    """The form of a title that its synonyms share: 前総理大臣 gives 首相, and 被告 gives 氏."""
    current = _FORMER.sub("", title.strip(" ・"))
    return _SAME_ROLE.get(current, current)
