"""Names in hiragana, which MeCab reads as particles and verbs. What the headline and the body share is the name."""

import re
from collections.abc import Iterator
from os.path import commonprefix

from kpe_core.text.mecab import Pos, is_word
from kpe_core.text.repairs import KANJI
from kpe_core.text.words import Name, Words

_RUN = re.compile("[ぁ-ゖ][ぁ-ゖー]{2,}")
_KANA = re.compile("[ぁ-ゖー]{0,9}")
_INSIDE_CLAUSE = re.compile(f"[{KANJI}ぁ-ーA-Za-z0-9」』)”%]")
_HEAD = re.compile(f"[{KANJI}ァ-ヺ][{KANJI}ァ-ー]?")
_PARTICLES = frozenset("がはをにのともへでや")
_AFTER_NAME = re.compile("[がはをにのともへでやら]|さん|さま|ちゃん|くん|から|[^ぁ-ゖー]|$")
_PLAINLY_AFTER_NAME = re.compile(r"[がはを](?![ぁ-ゖ]{2})|さん|ちゃん|くん|選手|氏|\([0-9]")
_PAST_THE_NAME = re.compile("[がを]$|を|..(?:さん|ちゃん|くん|さま)")
_HONORIFIC = re.compile("(?<!みな|たく)(?:さん|ちゃん|くん)|氏|(?<![たるのない])選手")
_FORMAL_NOUNS = "こと", "もの", "とき", "ため", "ところ"
_GRAMMAR = re.compile(
    "[がをへで]|さん|さま|ちゃん|くん|たち|ら[がはをにのともへ]|から|まで|より|など|だけ|しか|こそ|に[よつとはもお]|と[しいはの]"
    "|[のは](?:なぜ|どう|いま|また|まだ|ため|よう|こと|もと|ほか)|す[るべ]|し[たてな]|され"
)
_NAMED_THING = re.compile(
    "銀行|信[用金組]|証券|[市町村区駅線]|鉄道|交通|バス|[病医学]院|大学|高校|[小中]学|学園|保育|幼稚|農[協園場]|牧場|商[店事会]|食品"
    "|製[菓作]|酒造|電[力機子]|工[業房]|建設|新[聞報]|放送|ホール|ホテル|公園|動物園|水族館|[会旅]館|温泉|[海街]道|大橋|食堂|書[店房]"
    "|クリニック|グループ|.?[局店園館屋亭堂号丸](?![一-鿯])"
)
_FUNCTION_WORDS = ("助詞", "助動詞", "接尾辞", "動詞,非自立可能")
_NOUNS = ("名詞,固有名詞", "名詞,普通名詞,一般", "名詞,普通名詞,サ変")


def hiragana_names(words: Words, start: int, body: int, stop: int) -> Iterator[Name]:
    """Those of the article at `words.text[start:stop]`, whose headline ends at `body`."""
    text = words.text
    for run in _RUN.finditer(text, start, body):
        if not _GRAMMAR.match(run[0]) and text.find(run[0][:2], body, stop) >= 0:
            yield from _before_particle(words, run, start, body, stop)
        if (head := _HEAD.match(text, run.end())) and text.find(run[0][-3:] + head[0], body, stop) >= 0:
            yield from _before_noun(words, run, head[0], start, stop)


def _before_particle(words: Words, run: re.Match[str], start: int, body: int, stop: int) -> Iterator[Name]:
    """森川ひなの, or a name on its own: the longest stretch that every mention has, and that a particle can follow."""
    text, at = words.text, run.start()
    if (surname := _word_before(words, at, start)) is None:
        return
    kana, leads = (run[0][:2], (surname, f"{surname} ")) if surname else (run[0][:3], ("",))
    mentions = sorted((at, at + len(lead)) for lead in leads for at in _places(text, lead + kana, start, stop))
    starts = [place for _, place in mentions]
    if not starts or starts[-1] < body:
        return
    shared = _shared_kana([text[place : place + 9] for place in starts])
    for size in range(min(len(shared), 5 if surname else 8), 1 if surname else 2, -1):
        ends = [place + size for place in starts]
        if (
            not _PAST_THE_NAME.search(shared[:size])
            and all(_AFTER_NAME.match(text, end) for end in ends)
            and any(_PLAINLY_AFTER_NAME.match(text, end) for end in ends)
        ):
            if pos := _kind(words, at - len(surname), at, at + size, ends):
                yield from (Name(left, end, pos) for (left, _), end in zip(mentions, ends, strict=True))
            return


def _word_before(words: Words, at: int, start: int) -> str | None:
    """The noun that leads to a place; or nothing, if a clause starts there; or None."""
    text = words.text
    end = at - text.endswith(" ", start, at)
    if end > start and _HEAD.match(text, end - 1):
        word = words.at(end - 1)
        if end == at or words.pos.item(word) == Pos.PERSON:
            noun = text[words.start.item(word) : end]
            return noun if words.end.item(word) == end and words.pos.item(word) >= Pos.VERBAL_NOUN else None
    return None if at > start and _INSIDE_CLAUSE.match(text, at - 1) else ""


def _kind(words: Words, noun: int, start: int, end: int, ends: list[int]) -> Pos | None:
    """What the hiragana at `start:end` names, with the noun before it. `ends` has the end of each mention."""
    text = words.text
    if noun == start:
        return Pos.PROPER_NOUN if _is_no_japanese(words, start, end) else None
    kana, (first, *rest) = text[start:end], words.within(start, end)
    if kana[0] == "の" and len(kana) > 2 and is_word(kana[1:]) and not is_word(kana):  # 市のごみ
        return None
    before = words.pos.item(first - 1)
    is_grammar = words.features(first).startswith("助詞") and any(words.end[at] - words.start[at] > 2 for at in rest)
    has_name = before in (Pos.PERSON, Pos.PLACE) or words.pos.item(first) == Pos.PERSON
    if (has_name and not is_grammar) or (start - noun > 1 and any(_HONORIFIC.match(text, place) for place in ends)):
        return Pos.PERSON
    # Both the subject and the topic: ホテルはまなみが, ホテルはまなみは.
    is_noun = {"が", "は"} <= {text[place : place + 1] for place in ends} and not words.is_compound(noun, end)
    return Pos.PROPER_NOUN if is_noun and start - noun > 1 and not kana.endswith(_FORMAL_NOUNS) else None


def _is_no_japanese(words: Words, start: int, end: int) -> bool:
    """Whether MeCab could only cut it into scraps, as it does a word that it lacks."""
    parts = words.within(start, end)
    if words.text.endswith(_FORMAL_NOUNS, start, end):
        return False
    if is_word(words.text[start:end]) or words.features(parts[0]).startswith(("代名詞", "連体詞", "副詞", "形容詞")):
        return False
    return not words.is_compound(start, end) and all(words.end[part] - words.start[part] < 4 for part in parts)


def _before_noun(words: Words, run: re.Match[str], head: str, start: int, stop: int) -> Iterator[Name]:
    """はまなみ銀行: the longest stretch that every mention has, less a particle that leads to it."""
    text, is_named = words.text, _NAMED_THING.match(words.text, run.end()) is not None
    ends = [place + 3 for place in _places(text, run[0][-3:] + head, start, stop)]
    name = _shared_kana([text[max(end - 9, start) : end][::-1] for end in ends])[::-1].lstrip("ー")
    previous = {text[max(end - len(name) - 1, start) : end - len(name)] for end in ends}
    if all(map(_INSIDE_CLAUSE.match, previous)) and not (is_named and previous <= _PARTICLES):
        if not is_named or not name:
            return
        if words.features(words.at(run.end() - len(name))).startswith(_FUNCTION_WORDS):
            name = name[1:] if name[0] in _PARTICLES else ""
    if not 3 <= len(name) <= 8 or "を" in name:
        return
    first, last = words.at(run.end() - len(name)), words.at(run.end() - 1)
    if is_word(name) and not words.features(last).startswith(_NOUNS):
        return
    ends_as_noun = words.features(last).startswith(_NOUNS)
    opens_badly = words.features(first).startswith(_FUNCTION_WORDS) and not _GRAMMAR.match(name)
    is_name = ends_as_noun or (is_named and (opens_badly or name[-1] not in "のなたるいでにがはともらて"))
    if is_name and not all(words.is_compound(end - len(name), end) for end in ends):
        yield from (Name(end - len(name), end, Pos.PROPER_NOUN) for end in ends)


def _places(text: str, part: str, start: int, stop: int) -> Iterator[int]:
    while (start := text.find(part, start, stop)) >= 0:
        yield start
        start += len(part)


def _shared_kana(texts: list[str]) -> str:
    """The hiragana that all the texts start with."""
    return match[0] if (match := _KANA.match(commonprefix(texts))) else ""  # noqa: RUF071 (these are not paths)
