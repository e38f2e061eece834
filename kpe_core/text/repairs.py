"""What stands inside a word and is no part of it: entities, readings in brackets, and dashes typed for ー.

Each rule looks no further than the word, so it gives the same for a phrase alone as in its article.
"""

import html
import re
from html.entities import html5

from kpe_core.text.mecab import is_word
from kpe_core.text.rewriting import Edit, replacing
from kpe_core.text.variants import DASHES

KANJI = "々〆〇㐀-䶵一-鿯\uf900-\ufaff\U00020000-\U000323af"

_ENTITY = re.compile(
    r"&(?:amp;)*(?:(?P<name>#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});"
    r"|(?P<bare>amp|nbsp|quot|[lg]t|#[0-9]{2,7})(?![a-zA-Z0-9=]))"
)
_READING = re.compile(
    rf"""[(\[《〈〔【](?:
      (?<=[{KANJI}ぁ-ヺ][^【]) [ぁ-ゖ][ぁ-ゖー・ ]{{0,30}}+ [)\]》〉〕]
      # Katakana in brackets is mostly another name for the thing. It is a reading inside a short name: 李(イ)大統領.
    | (?<=[{KANJI}].)(?<![{KANJI}]{{5}}.) [ァ-ヺ][ァ-ー= ]{{0,20}}+ [)\]》〉〕] (?=[{KANJI}])
    | (?<=[{KANJI}]【) [ぁ-ゖ]{{2,12}}+ 】 (?=[{KANJI}])
    | (?P<age>(?<=[{KANJI}ぁ-ヺ]\() [ぁ-ゖ][ぁ-ゖー・ ]{{2,30}}+ [、,=] (?=[0-9]{{1,3}}歳?\)))
    )""",
    re.VERBOSE,
)
_DASH = re.compile(rf"[{DASHES}一](?<=[ァ-ヲヴ].)(?![{DASHES}a-zA-Z0-9])(?!(?<=一)(?:[^ァ-ヺ]|[カケ][月所国年]|$))")
_KATAKANA = re.compile("[ァ-ヺー]{0,16}")
_PARTICLES = tuple("がはをのにでともへや")


def entities(text: str) -> list[Edit]:
    """Decode HTML's entities, even if they were escaped twice."""
    return replacing(_ENTITY, _decode, text) if "&" in text else []


def _decode(match: re.Match[str]) -> str:
    name = match["name"] or match["bare"]
    if name.startswith("#") or f"{name};" in html5:
        return html.unescape(f"&{name};").replace("\n", " ").replace("\r", " ")
    return f"&{name};"


def readings(normal: str) -> list[Edit]:
    """Drop the reading from 鳴海(なるみ)峠, and from 誠司(せいじ、52) all but the age."""
    return replacing(_READING, lambda match: "(" if match["age"] else "", normal)


def long_vowels(normal: str) -> list[Edit]:
    """Write ー for the dash in アリ-ナ, but not for the one in ロシア-ウクライナ."""
    return [(*match.span(), "ー") for match in _DASH.finditer(normal) if _is_long_vowel(normal, match.start())]


def _is_long_vowel(text: str, at: int) -> bool:
    left, right = _katakana(text[max(at - 16, 0) : at][::-1])[::-1], _katakana(text[at + 1 : at + 17])
    if left.endswith("ッ"):
        return False
    if len(left) == 1 or len(right) == 1 or is_word(f"{left}ー") or is_word(f"{left}ー{right}"):
        return True
    if is_word(left):
        return not is_word(right) and len(right) < 4 if right else text.startswith(_PARTICLES, at + 1)
    if any(is_word(f"{left[-size:]}ー") for size in range(2, len(left))):
        return True
    return not (len(left) >= 4 and len(right) >= 4 and is_word(right)) if right else text.startswith(_PARTICLES, at + 1)


def _katakana(text: str) -> str:
    """That the text starts with."""
    return match[0] if (match := _KATAKANA.match(text)) else ""
