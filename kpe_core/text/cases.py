"""Whether an article is on a crime, an accident, a scandal or a death, and if so whose, where and when."""

import re
from bisect import bisect_left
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
_PERSON = Pos.PERSON.value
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
    ARREST = 4096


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
    Matter.DEATH: "死亡 遺体 亡くな 重体 重傷 行方不明 意識不明 心肺停止",
    Matter.POLICE: "捜査 事件 摘発 家宅捜索",
    Matter.ARREST: "逮捕 容疑 指名手配",
    Matter.COURT: "起訴 送検 被告 判決 公判 求刑 懲役 拘禁刑 有罪 無罪 控訴 上告",
}
_MATTER_OF = {cue: matter.value for matter, cues in _CUES.items() for cue in cues.split()}
_CUE = re.compile("|".join(sorted(_MATTER_OF, key=len, reverse=True)))
_REFERS_BACK = re.compile(
    "(?:事件|事故|火事|火災|問題|爆発)(?:で|について|を受け|を巡|をめぐ|から|の(?:原因|現場|捜査|裁判))"
    "|(?:起きた|発生した|あった)[^、。]{0,12}(?:事件|事故|火事|火災|爆発)|身元が(?:判明|分か)|死因|鎮火"
)
_AGE = re.compile(r"(?<![\d.])(\d{1,3})歳(?!以|未満)|\((?:当時)?(\d{1,3})\)")
_DECADE = re.compile(r"(?<![\d.])([1-9]0)歳?代")
_DAY = re.compile(r"(?<!\d)([123]?\d)日(?![間目分後前]|ぶり|連続)")
_TOLL = re.compile(r"(?<![\d,.万])(\d{1,5})人(?:が|の)?(?:死亡|遺体|亡くな|犠牲)|死者(?:は|が|数は)?(\d{1,5})人")
_TOWN = re.compile("[市町村区](?![議長立営市町村])")
_BEFORE_A_TOWN = re.compile("(?:[都道府県郡省市区町村日同各両地]|午[前後]|未明|夜|朝|ごろ)$")
_SUSPECT = "容疑者|被告|被疑者|受刑者|死刑囚"
_AFTER_A_NAME = re.compile(rf"(?:元?(?P<suspect>{_SUSPECT})|さん|氏|ちゃん|くん|君)(?P<age>\(\d)?|\(\d+歳?\)")
_SAYS_PRIVATE = re.compile(r"さん|ちゃん|くん|君|氏?\(\d")
_SAYS_SUSPECT = re.compile(f"[一-鿿・]{{0,6}}?(?:{_SUSPECT})")
_NO_PARTY = re.compile("裁判長|裁判官|弁護士|署長|教授|記者|[賞県市町村区駅線署]")
_BEFORE_A_NAME = re.compile(
    "(?:無職|職|員|業|者|長|手|師|士|官|生|歳|人|籍|男|女|同|元|前|両|夫|妻|父|母|役|主|家|優|[都府県市町村区]|"
    "男性|女性|少年|不詳|不定|経営|代表|店主|教諭|巡査|作家|俳優|[市県町区]議|アルバイト|パート|逮捕|起訴)"
)
_NAME_CHARACTERS = re.compile("[一-鿿々\uf900-\ufaff\U00020000-\U000323afァ-ヺー・=]+")
_HIRAGANA_NAME = re.compile("(?<=[一-鿿])(?![のでにはがをとへも]|から)[ぁ-ゖ]{2,4}$")
_KATAKANA = re.compile("[ァ-ヺー・=]+")


class Case(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The particulars of a case, in about 100 bytes and with no text. Each tuple is in order of mention."""

    matters: int
    """Bits of `Matter`."""
    refers_back: bool = False
    """Whether it speaks of its case as known already: 〜の事件で."""
    suspects: tuple[int, ...] = ()
    victims: tuple[int, ...] = ()
    """The dead, and whoever else is named as a private person is: with さん, or with an age."""
    others: tuple[int, ...] = ()
    """The rest of those that it names: officials, and those in a scandal."""
    towns: tuple[int, ...] = ()
    ages: tuple[int, ...] = ()
    decades: tuple[int, ...] = ()
    """Ages that are given as 70代."""
    days: tuple[int, ...] = ()
    """Of the month."""
    toll: int = 0
    things: tuple[int, ...] = ()
    places: tuple[int, ...] = ()
    details: tuple[int, ...] = ()
    """The ids of its rarest terms: names of firms, lines and the like, of places, and words that are not formula.

    The linker adds them, as only it knows what is rare.
    """

    @property
    def people(self) -> tuple[int, ...]:
        return self.suspects + self.victims + self.others


class _Word(NamedTuple):
    start: int
    end: int
    pos: int
    adjoins: bool
    """Whether it touches the word before."""


def find_case(tokens: Tokens, article: int, prose_end: int) -> Case | None:
    """For one article of a batch, whose prose ends at that place in `tokens.folded`."""
    start = tokens.offsets[article]
    title = min(len(tokens.articles[article].title), _OPENING)
    matters = 0
    for cue in _CUE.findall(tokens.folded, start, min(start + title + _OPENING, prose_end)):
        matters |= _MATTER_OF[cue]
    if not matters:
        return None

    text = tokens.folded[start : min(start + title + _READ, prose_end)]
    own = slice(tokens.bounds[article], tokens.end.searchsorted(start + len(text), "right"))
    columns = tokens.start[own] - start, tokens.end[own] - start, tokens.pos[own], tokens.adjoins[own]
    words = list(map(_Word, *(column.tolist() for column in columns), strict=True))
    suspects, victims, others = _by_role(list(_names(text, words)))
    return Case(
        matters,
        refers_back=bool(_REFERS_BACK.search(text, 0, title + _OPENING)),
        suspects=suspects,
        victims=victims,
        others=others,
        towns=_first(crc32(town.encode()) for town in _towns(text, words)),
        ages=_first(_numbers(_AGE, text)),
        decades=_first(_numbers(_DECADE, text)),
        days=_first(_numbers(_DAY, text)),
        toll=max(_numbers(_TOLL, text), default=0),
    )


def _first(values: Iterable[int]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(values))[:_MOST]


def _numbers(pattern: re.Pattern[str], text: str) -> Iterator[int]:
    return (int(match[match.lastindex or 0]) for match in pattern.finditer(text))


def _towns(text: str, words: list[_Word]) -> Iterator[str]:
    """The names of cities, towns, villages and wards, less that ending. MeCab cuts up those that it does not know."""
    for match in _TOWN.finditer(text):
        first = at = bisect_left(words, (match.start(),))
        if at == len(words) or words[at][:2] != match.span():
            continue
        while words[first].adjoins and first and (word := words[first - 1]).pos >= Pos.JOINER:
            is_larger_place = word.pos < Pos.PLACE and _BEFORE_A_TOWN.search(text, word.start, word.end)
            if word.pos == Pos.NUMBER or (
                is_larger_place and not (first == at and text[word.start] in "市町村")
            ):  # 大町市
                break
            first -= 1
            if word.pos == Pos.PLACE and match.start() - word.start > 1:
                break
        if first < at:
            yield text[words[first].start : match.start()]


class _Name(NamedTuple):
    text: str
    is_full: bool
    role: int
    """0 for a suspect, 1 for a victim, 2 for anyone else."""


def _names(text: str, words: list[_Word]) -> Iterator[_Name]:
    """Each mention of a person. Private names are in no dictionary, so what follows a name counts too."""
    spans: dict[int, int] = {}  # the last word of a name, by its first
    for match in _AFTER_A_NAME.finditer(text):
        last = bisect_left(words, (match.start(),)) - 1
        if last >= 0 and words[last].end == match.start() and (first := _name_start(text, words, last)) <= last:
            known = any(word.pos >= Pos.PLACE for word in words[first : last + 1])
            if known or match["age"] or (match["suspect"] and first < last):
                spans[first] = last
    taken = {at for first, last in spans.items() for at in range(first, last + 1)}
    for first in [at for at, word in enumerate(words) if word.pos == _PERSON]:
        if first not in taken:
            last, foreign = first, _KATAKANA.match(text, words[first].start)
            while last + 1 < len(words) and (word := words[last + 1]).adjoins:
                if word.pos != _PERSON and not (foreign and word.end <= foreign.end()):
                    break
                last += 1
            taken.update(range(first, last + 1))
            spans[first] = last
    for first, last in sorted(spans.items()):
        if not _NO_PARTY.match(text, end := words[last].end):
            name = text[words[first].start : end].strip("・")
            is_full = "・" in name if _KATAKANA.fullmatch(name) else len(name) >= (3 if first < last else 4)
            yield _Name(
                name, is_full, 0 if _SAYS_SUSPECT.match(text, end) else 1 if _SAYS_PRIVATE.match(text, end) else 2
            )


def _name_start(text: str, words: list[_Word], last: int) -> int:
    """The first word of the name that ends with this one. Past `last` if there is none."""
    first, end = last + 1, words[last].end
    if given := _HIRAGANA_NAME.search(text, max(end - 5, 0), end):  # which MeCab may take for a verb
        family = bisect_left(words, (given.start(),)) - 1
        if family >= 0 and words[family].end == given.start() and words[family].pos >= Pos.PLACE:
            return family
    while first and (first > last or words[first].adjoins):
        word = words[first - 1]
        spelling, whole = text[word.start : word.end], text[word.start : end]
        if word.pos != _PERSON:
            if not _NAME_CHARACTERS.fullmatch(spelling) or spelling in _MATTER_OF:
                break
            if _BEFORE_A_NAME.fullmatch(spelling) and (first <= last or len(spelling) > 1):
                break
            if first <= last and bool(_KATAKANA.fullmatch(spelling)) != bool(_KATAKANA.match(text, word.end)):
                break
        if len(whole) > _LONGEST_NAME and not _KATAKANA.search(whole):
            break
        first -= 1
        has_family_name = word.pos >= Pos.PLACE and len(whole) > (2 if first < last else 3)
        if has_family_name and not _KATAKANA.match(whole) and not (first and words[first - 1].pos == _PERSON):
            break
    return first


def _by_role(mentions: list[_Name]) -> list[tuple[int, ...]]:
    """The suspects, victims and others, each by their fullest name: 山田容疑者 is the 山田太郎 of the next sentence."""
    longest_first = sorted(mentions, key=lambda name: (-len(name.text), not name.is_full))
    fullest = [
        next(full for full in longest_first if full.text.startswith(name.text) or full.text.endswith(name.text))
        for name in mentions
    ]
    roles: dict[int, int] = {}
    for full, name in zip(map(_hash_name, fullest), mentions, strict=True):
        roles[full] = min(roles.get(full, name.role), name.role)
    return [_first(name for name in roles if roles[name] == role) for role in range(3)]


def _hash_name(name: _Name) -> int:
    """MeCab cannot tell where an unknown family name ends, so two characters stand for a Japanese one."""
    family = name.text.rpartition("・")[2] if _KATAKANA.fullmatch(name.text) else name.text[:2]
    return crc32(family.encode()) & ~GIVEN_NAME | (crc32(name.text.encode()) % GIVEN_NAME + 1) * name.is_full
