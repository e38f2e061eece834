"""Whether an article is on a crime, an accident, a scandal or a death, and if so whose, where and when."""

import re
from collections.abc import Iterable, Iterator
from enum import IntFlag
from typing import NamedTuple
from zlib import crc32

import msgspec

from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import Tokens

_OPENING = 160  # characters of the body that say what an article is about
_READ = 400  # and that its particulars are taken from
_MOST = 3  # of each particular
_LONGEST_NAME = 6  # in kanji
GIVEN_NAME = 0xFFFF
"""A name is one integer. These bits hash the given name, and are zero without one. The rest hash the family name."""


class Matter(IntFlag):
    """What a case is about. An article may have several."""

    THEFT = 1
    FRAUD = 2
    VIOLENCE = 4
    SEX = 8
    DRUGS = 16
    FIRE = 32
    CRASH = 64
    SCANDAL = 128
    OBITUARY = 256
    DEATH = 512
    POLICE = 1024
    COURT = 2048
    """A charge, a trial or a verdict: a later stage of a case."""


_CUES = {
    Matter.THEFT: "窃盗 盗ん 盗み 盗ま 盗難 万引 強盗 空き巣 ひったくり 住居侵入 建造物侵入",
    Matter.FRAUD: "詐欺 詐取 だまし取 騙し取 横領 着服 脱税 背任 偽造 インサイダー",
    Matter.VIOLENCE: "殺人 殺害 殺傷 刺殺 刺され 刺し 傷害 暴行 虐待 死体 監禁 誘拐 脅迫 恐喝 切りつけ 殴",
    Matter.SEX: "わいせつ 盗撮 性的暴行 性加害 不同意 強姦 痴漢 買春 売春 ストーカー セクハラ 児童ポルノ",
    Matter.DRUGS: "覚醒剤 覚せい剤 大麻 麻薬 コカイン 違法薬物 密輸",
    Matter.FIRE: "火事 火災 放火 全焼 半焼 出火 焼け跡 焼死 爆発",
    Matter.CRASH: "事故 衝突 追突 はねられ はねて ひかれ ひき逃げ 当て逃げ 脱線 墜落 転覆 横転 転落 滑落 遭難 溺れ "
    "飲酒運転 酒気帯び 過失運転 危険運転 業務上過失 食中毒",
    Matter.SCANDAL: "収賄 贈賄 賄賂 汚職 談合 不正 不祥事 懲戒 停職 パワハラ 改ざん ねつ造 捏造 疑惑 不倫 いじめ 体罰",
    Matter.OBITUARY: "死去 訃報 逝去 急逝 永眠 歳でした 歳だった 老衰 告別式",
    Matter.DEATH: "死亡 遺体 亡くな 重体 重傷",
    Matter.POLICE: "逮捕 容疑 捜査 事件 指名手配 摘発 家宅捜索",
    Matter.COURT: "起訴 送検 被告 判決 公判 求刑 懲役 拘禁刑 有罪 無罪 控訴 上告",
}
_MATTER_OF = {cue: matter.value for matter, cues in _CUES.items() for cue in cues.split()}
_CUE = re.compile("|".join(sorted(_MATTER_OF, key=len, reverse=True)))
_REFERS_BACK = re.compile(
    "(?:事件|事故|火事|火災|問題|爆発)(?:で|について|を受け|を巡|をめぐ|から|の(?:原因|現場|捜査|裁判))|身元|死因"
)
_AGE = re.compile(r"(?<![\d.])(\d{1,3})歳(?!以|未満)|\((?:当時)?(\d{1,3})\)")
_DAY = re.compile(r"(?<!\d)([123]?\d)日(?![間目分後前]|ぶり|連続)")
_TOLL = re.compile(r"(?<![\d,.万])(\d{1,5})人(?:が|の)?(?:死亡|遺体|亡くな|犠牲)|死者(?:は|が|数は)?(\d{1,5})人")
_TOWN = re.compile("[市町村区](?![議長立営])")
_BEFORE_A_TOWN = re.compile("(?:[都道府県郡省市区町村日同各両地]|午[前後]|未明|夜|朝|ごろ)$")
_SUSPECT = "容疑者|被告|被疑者|受刑者|死刑囚"
_AFTER_A_NAME = re.compile(rf"(?:元?(?P<suspect>{_SUSPECT})|さん|氏|ちゃん|くん|君)(?P<age>\(\d)?|(?P<bare>\(\d+歳?\))")
_SAYS_SUSPECT = re.compile(f"[一-鿿・]{{0,6}}?(?:{_SUSPECT})")
_NO_PARTY = re.compile("裁判長|裁判官|弁護士|署長|教授|記者|[賞県市町村区駅線署]")
_BEFORE_A_NAME = re.compile(
    "(?:無職|職|員|業|者|長|手|師|士|官|生|歳|人|籍|男|女|同|元|前|両|夫|妻|父|母|役|主|家|優|[都府県市町村区]|"
    "男性|女性|少年|不詳|不定|経営|代表|店主|教諭|巡査|作家|俳優|[市県町区]議|アルバイト|パート|逮捕|起訴)"
)
_NAME_CHARACTERS = re.compile("[一-鿿々\uf900-\ufaff\U00020000-\U000323afァ-ヺー・=]+")
_KATAKANA = re.compile("[ァ-ヺー・=]+")


class Case(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The particulars of a case, in about 100 bytes and with no text. Each tuple is in order of mention."""

    matters: int
    """Bits of `Matter`."""
    refers_back: bool = False
    """Whether it speaks of its case as known already: 〜の事件で."""
    suspects: tuple[int, ...] = ()
    people: tuple[int, ...] = ()
    """The others that it names: victims, the dead, those in a scandal."""
    towns: tuple[int, ...] = ()
    ages: tuple[int, ...] = ()
    days: tuple[int, ...] = ()
    """Of the month."""
    toll: int = 0
    details: tuple[int, ...] = ()
    """The ids of its rarest terms. The linker adds them, as only it knows what is rare."""


class _Word(NamedTuple):
    start: int
    end: int
    pos: int


def find_case(tokens: Tokens, article: int, prose_end: int) -> Case | None:
    """For one article of a batch, whose prose ends at that place in `tokens.folded`."""
    start = tokens.offsets[article]
    body = start + min(len(tokens.articles[article].title), _OPENING)
    matters = 0
    for cue in _CUE.findall(tokens.folded, start, min(body + _OPENING, prose_end)):
        matters |= _MATTER_OF[cue]
    if not matters:
        return None

    text = tokens.folded[start : min(body + _READ, prose_end)]
    own = slice(tokens.bounds[article], tokens.start.searchsorted(start + len(text)))
    columns = (tokens.start[own] - start).tolist(), (tokens.end[own] - start).tolist(), tokens.pos[own].tolist()
    words = list(map(_Word._make, zip(*columns, strict=True)))
    names = list(_names(text, words))
    suspects = _fullest(name for name, suspect in names if suspect)
    families = {name & ~GIVEN_NAME for name in suspects if not name & GIVEN_NAME}
    everyone = _fullest(name for name, _ in names)
    # 山田容疑者 in the headline is the 山田太郎 of the body.
    suspects = _fullest([*suspects, *(name for name in everyone if name & ~GIVEN_NAME in families)])
    return Case(
        matters,
        refers_back=bool(_REFERS_BACK.search(text, 0, body - start + _OPENING)),
        suspects=suspects[:_MOST],
        people=_first(name for name in everyone if name not in suspects),
        towns=_first(_towns(text, words)),
        ages=_first(_numbers(_AGE, text)),
        days=_first(_numbers(_DAY, text)),
        toll=max(_numbers(_TOLL, text), default=0),
    )


def _first(values: Iterable[int]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(values))[:_MOST]


def _numbers(pattern: re.Pattern[str], text: str) -> Iterator[int]:
    return (int(match[match.lastindex or 0]) for match in pattern.finditer(text))


def _fullest(names: Iterable[int]) -> tuple[int, ...]:
    """Each person once: a bare family name gives way to a full name that has it."""
    distinct = dict.fromkeys(names)
    families = {name & ~GIVEN_NAME for name in distinct if name & GIVEN_NAME}
    return tuple(name for name in distinct if name not in families)


def _towns(text: str, words: list[_Word]) -> Iterator[int]:
    """The names of cities, towns, villages and wards, less that ending. MeCab cuts up those that it does not know."""
    for at, ending in enumerate(words):
        if ending.end - ending.start > 1 or not _TOWN.match(text, ending.start):
            continue
        first = at
        while first and (word := words[first - 1]).end == words[first].start and word.pos >= Pos.JOINER:
            known = word.pos >= Pos.PLACE
            if word.pos == Pos.NUMBER or (not known and _BEFORE_A_TOWN.search(text, word.start, word.end)):
                break
            first -= 1
            if word.pos == Pos.PLACE and ending.start - word.start > 1:
                break
        if first < at:
            yield crc32(text[words[first].start : ending.start].encode())


def _names(text: str, words: list[_Word]) -> Iterator[tuple[int, bool]]:
    """Each mention of a person, and whether as a suspect. Private names are in no dictionary, so titles count too."""
    ending = {word.end: at for at, word in enumerate(words)}
    spans: dict[int, int] = {}
    """The last word of a name, by its first."""
    for match in _AFTER_A_NAME.finditer(text):
        if (last := ending.get(match.start())) is not None:
            first = _name_start(text, words, last)
            known = any(word.pos >= Pos.PLACE for word in words[first : last + 1])
            if first <= last and (known or match["age"] or (match["suspect"] and first < last)):
                spans[first] = last
    taken = {at for first, last in spans.items() for at in range(first, last + 1)}
    for at, word in enumerate(words):
        if word.pos == Pos.PERSON and at not in taken:
            last, foreign = at, _KATAKANA.match(text, word.start)
            while last + 1 < len(words) and words[last + 1].start == words[last].end:
                if words[last + 1].pos != Pos.PERSON and not (foreign and words[last + 1].end <= foreign.end()):
                    break
                last += 1
            taken.update(range(at, last + 1))
            spans[at] = last
    for first, last in sorted(spans.items()):
        end = words[last].end
        if not _NO_PARTY.match(text, end):
            parts = [text[word.start : word.end] for word in words[first : last + 1]]
            yield _hash_name(parts), bool(_SAYS_SUSPECT.match(text, end))


def _name_start(text: str, words: list[_Word], last: int) -> int:
    """The first word of the name that ends with this one. Past `last` if there is none."""
    first, end = last + 1, words[last].end
    while first:
        word = words[first - 1]
        spelling, whole = text[word.start : word.end], text[word.start : end]
        is_person = word.pos == Pos.PERSON
        if first <= last:
            gap = text[word.end : words[first].start]
            if gap and not (gap == " " and is_person and first == last):  # 山田 太郎
                break
            if bool(_KATAKANA.fullmatch(spelling)) != bool(_KATAKANA.match(text, words[first].start)) and not is_person:
                break
        if not is_person and (not _NAME_CHARACTERS.fullmatch(spelling) or spelling in _MATTER_OF):
            break
        if not is_person and _BEFORE_A_NAME.fullmatch(spelling) and (first < last or len(spelling) > 1):
            break
        if len(whole) > _LONGEST_NAME + whole.count(" ") and not _KATAKANA.search(whole):
            break
        first -= 1
        if word.pos >= Pos.PLACE and first < last and len(whole) > 2 and not _KATAKANA.match(whole):
            before = words[first - 1] if first else None
            if not (before and before.end == word.start and before.pos == Pos.PERSON):
                break  # a family name, with a given name after it
    return first


def _hash_name(parts: list[str]) -> int:
    family, given = parts[0], "".join(parts[1:])
    if _KATAKANA.fullmatch(whole := "".join(parts)):  # the family name comes last
        given, _, family = whole.strip("・").rpartition("・")
    return crc32(family.encode()) & ~GIVEN_NAME | (crc32(given.encode()) % GIVEN_NAME + 1 if given else 0)
