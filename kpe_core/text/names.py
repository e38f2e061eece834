"""Names that MeCab cuts up, put together again: C++, 樋渡 誠司, 映画「風のない朝に」, はまなみ銀行."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from kpe_core.text.hiragana_names import hiragana_names
from kpe_core.text.masks import MASK
from kpe_core.text.mecab import Pos, is_word
from kpe_core.text.repairs import KANJI
from kpe_core.text.words import Name, Words

_HEADLINE = re.compile(r"\n?[^\n。]{0,120}")  # or with no title, the first sentence
_LETTER = f"{KANJI}ァ-ーA-Za-z0-9"
_SIGNS = re.compile(
    rf"""[+#.](?:
      (?<=[A-Za-z]\+)(?:\+(?!\+)|(?![+{_LETTER}]|\ [{_LETTER}]))  # C++, Disney+
    | (?<=[A-Z]\#)(?<![A-Za-z0-9]..)(?![A-Za-z\#])
    | (?<![A-Za-z0-9.]\.)(?:NET|Net)(?![A-Za-z])
    )""",
    re.VERBOSE,
)
_LATIN_WORD = re.compile(r"[A-Za-z0-9]{1,20}\Z")

_HONORIFIC = re.compile(
    "氏|さん|さま|様|くん|君|ちゃん|容疑者|被告|選手(?!権)|投手|監督|[社会市町村部所院校学]長|知事|教授|議員|首相|大臣|代表|大統領|医師|弁護士"
)
_SURNAME, _GIVEN = "名詞,固有名詞,人名,姓", "名詞,固有名詞,人名,名"
_SPACE = re.compile(rf" (?:(?<=[{KANJI}] )(?=[{KANJI}ぁ-ヺ])|(?<=[ァ-ー] )(?=[ァ-ヺ]))")
_LAST_WORD = re.compile(rf"(?:(?<![{KANJI}])[{KANJI}]{{1,4}}|(?<![ァ-ー])[ァ-ー]{{2,7}})\Z")
_GIVEN_NAME = re.compile(
    rf"(?:[{KANJI}]{{1,3}}?|[ァ-ー]{{2,9}})(?={_HONORIFIC.pattern}|[がはを(])|[ぁ-ゖ]{{2,4}}?(?={_HONORIFIC.pattern})"
)
_RANK = re.compile("[准副元前](?:教授|総理|[社会市]長|知事|首相|大臣|代表|大統領|監督|議員)")
_ROLE = re.compile(f"[{KANJI}]{{0,5}}[長員手者家士師官事裁理臣督役授]|アナ|コーチ")
_NOUN = re.compile(f"[{KANJI}ァ-ー]")
_KATAKANA = re.compile("[ァ-ー] [ァ-ー]")
_PARTICLE = re.compile(r"[がはをにのと(]")
_PREFECTURES = {
    "青森",
    "宮城",
    "秋田",
    "山形",
    "福島",
    "千葉",
    "富山",
    "石川",
    "福井",
    "長野",
    "奈良",
    "岡山",
    "山口",
    "香川",
    "福岡",
    "長崎",
    "熊本",
    "宮崎",
}
"""Those that are surnames too. A headline puts one before a town."""
_IN_NAMES = Pos.PERSON, Pos.PLACE, Pos.NUMBER
_SUMO_RANKS = "横綱", "大関", "関脇", "小結"
_NEARBY = 2000

_QUOTED = re.compile(rf"[「『][^「」『』\n{MASK}。]{{2,40}}+[」』]")
_WORKS = (
    "映画 ドラマ アニメ 小説 漫画 マンガ コミック 絵本 童話 詩集 句集 歌集 画集 作 作品 作品集 絵画 新書 著書 著 新刊 "
    "曲 主題歌 アルバム シングル 番組 舞台 演目 ミュージカル オペラ ゲーム エッセイ エッセー ドキュメンタリー "
    "短編 長編 連載 企画展 特別展 展覧会"
)
# Backwards, as a pattern can only be matched forwards from a place.
_WORK = re.compile(f"[の、 ]?(?:{'|'.join(_WORKS[::-1].split())})")
_USED_AS_NOUN = re.compile("[がはを](?![0-9])|の(?:[^こよ]|$)")
_SAID = re.compile("と(?!いう|題)|など|って")


def join_names(words: Words) -> Words:
    """Make each such name one word."""
    names = [*_signed(words.text), *_spaced(words)]
    for start, stop in pairwise(words.offsets):
        body = _HEADLINE.match(words.text, start, stop - 1).end()  # type: ignore[union-attr]  # it always matches
        names += _works(words, start, body, stop - 1)
        if body + 2 < stop:
            names += hiragana_names(words, start, body, stop - 1)
    return words.joined(names)


def _signed(text: str) -> Iterator[Name]:
    """C++, C# and .NET."""
    for match in _SIGNS.finditer(text) if "+" in text or "#" in text or ".N" in text else ():
        word = _LATIN_WORD.search(text, max(match.start() - 20, 0), match.start())
        yield Name((word or match).start(), match.end(), Pos.PROPER_NOUN)


def _spaced(words: Words) -> Iterator[Name]:
    """A surname, a space and a given name. Headlines part their clauses with spaces too, so it takes good evidence."""
    text = words.text
    spaces = [match.start() for match in _SPACE.finditer(text)]
    joints = [text[space - 1 : space + 2] for space in spaces]
    counts, rights = Counter(joints), words.start.searchsorted(spaces)
    is_person = (words.pos[rights - 1] == Pos.PERSON.value) | (words.pos[rights] == Pos.PERSON.value)
    for space, joint, right, has_person in zip(spaces, joints, rights.tolist(), is_person.tolist(), strict=True):
        if (
            (has_person or counts[joint] > 1)
            and not _RANK.match(text, space + 1)
            and not text.endswith(_SUMO_RANKS, 0, space)
        ):
            yield from _across(words, space, right)


def _across(words: Words, space: int, right: int) -> Iterator[Name]:
    """The name, if any, across the space before the word `right`."""
    text, start, end = words.text, words.start.item(right - 1), words.end.item(right)
    is_surname, is_given = words.features(right - 1).startswith(_SURNAME), words.features(right).startswith(_GIVEN)
    if is_surname and is_given and not _HONORIFIC.match(text, end):
        if words.within(end, end + 1) and words.features(right + 1).startswith(_GIVEN):  # 凛|太朗
            end = words.end.item(right + 1)
        # Not 国枝 金メダル or 石川 小松.
        runs_on = _NOUN.match(text, end) and (end - space == 2 or not _ROLE.match(text, end))
        if not runs_on and not (text[start:space] in _PREFECTURES and not _PARTICLE.match(text, end)):
            yield Name(start, end, Pos.PERSON)
        return
    if not (given := _GIVEN_NAME.match(text, space + 1)):
        return
    if not is_surname:
        if not (surname := _LAST_WORD.search(text, max(space - 8, 0), space)) or not _may_be_name(words, surname):
            return
        start = surname.start()
    is_place = Pos.PLACE in (words.pos.item(right - 1), words.pos.item(right)) and not is_given
    is_other_name = is_place or (is_surname and words.features(right).startswith(_SURNAME))
    if is_other_name and not _KATAKANA.search(text, space - 1, space + 2):  # 東京 港区, 黒田 早瀬氏を批判
        return
    # A half that the dictionary lacks may be anything, so it takes an honorific, or else another mention.
    name, is_titled = text[start : given.end()], _HONORIFIC.match(text, given.end())
    is_plain = is_titled and (is_given or (is_surname and not is_word(given[0]))) and not _KATAKANA.search(name)
    if is_plain or ((is_titled or _may_be_name(words, given)) and text.count(name, *words.around(start, _NEARBY)) > 1):
        yield Name(start, given.end(), Pos.PERSON)


def _may_be_name(words: Words, half: re.Match[str]) -> bool:
    """Whether it is a name or no word at all: not 母 or 死去."""
    if _HONORIFIC.search(half[0]):
        return False
    parts = words.within(*half.span())
    if len(parts) == 1:
        return words.pos.item(parts[0]) in _IN_NAMES or not is_word(half[0])
    return all(
        words.end.item(part) - words.start.item(part) == 1 or words.pos.item(part) in _IN_NAMES for part in parts
    )


def _works(words: Words, start: int, body: int, stop: int) -> Iterator[Name]:
    """The quoted titles of an article, and not what people said."""
    quoted = defaultdict(list)
    for match in _QUOTED.finditer(words.text, start, stop):
        quoted[match[0][1:-1]].append(match)
    for title, mentions in quoted.items():
        if not _is_title(words, mentions, body) or title != title.strip():
            continue
        if not words.is_compound(mentions[0].start() + 1, mentions[0].end() - 1):
            yield from (Name(match.start() + 1, match.end() - 1, Pos.PROPER_NOUN) for match in mentions)


def _is_title(words: Words, mentions: list[re.Match[str]], body: int) -> bool:
    """Whether it is introduced as a work, or is in the headline and used as a noun, or is in 『』 and not said."""
    text, first = words.text, mentions[0]
    for match in mentions:
        if _WORK.match(text[max(match.start() - 9, 0) : match.start()][::-1]):
            return True
    if first[0].startswith("「") and (len(mentions) == 1 or first.start() > body):
        return False
    if any(_SAID.match(text, match.end()) for match in mentions):
        return False
    is_sentence = words.features(words.at(first.end() - 2)).startswith(
        ("助動詞", "助詞,終助詞", "動詞", "形容詞", "補助記号")
    )
    if first[0].startswith("『"):
        return len(mentions) > 1 or not is_sentence
    return sum(_USED_AS_NOUN.match(text, match.end()) is not None for match in mentions) > is_sentence
