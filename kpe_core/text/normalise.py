"""The normal form of an article's text, and of a phrase taken from it.

Whatever an article's text loses inside a phrase, that phrase loses when it is taken alone. So the key of a spelling
is the stretch of `Tokens.folded` that it stands for, and has the same hash.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from kpe_core.text.masks import MASKS
from kpe_core.text.repairs import KANJI, entities, long_vowels, readings
from kpe_core.text.rewriting import Edit, Rewritten, Rule, edited
from kpe_core.text.variants import DASHES, LOOK_ALIKES, VARIANT_KANJI, usual_kana, usual_kanji, variant_kanji
from kpe_core.text.wraps import every_wrap, wraps

# These normalise and fold one for one, and never combine with what precedes them.
_PLAIN = "\n -~×‐-‖‘-‣※←-↓−─-♯、-〠ぁ-ゖァ-ヾ㐀-䶵一-鿯！-･\u3000"
_AWKWARD = re.compile(f"[^{_PLAIN}]+")
_WIDE = re.compile("[‑\u3000！-･][！-･]*")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]")
_BREAKS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_LONGEST_CLUSTER = 32  # NFKC is quadratic in a pile of combining marks

_JAPANESE = f"{KANJI}ぁ-ー"
SPARE_SPACE = re.compile(f" (?:(?<=[{_JAPANESE} ] ) *+| *+(?=[{_JAPANESE}]))")
"""Spaces that a key leaves out: all but one between two Latin words."""
_SPACED_NAME = re.compile(f"[{KANJI}ケヶノ]{{1,4}} [{_JAPANESE}]{{1,10}}")
_DOUBLE_HYPHEN = re.compile("(?<=[ァ-ー])=(?=[ァ-ー])")
_RULES = (*MASKS, Rule(readings, "([《〈〔【"), Rule(long_vowels, f"{DASHES}一"), Rule(variant_kanji, VARIANT_KANJI))
_NEEDED = re.compile(f"[{re.escape(''.join(rule.needs for rule in _RULES))}]")
_ALREADY_A_KEY = re.compile("[0-9a-zぁ-わをんァ-ワヲ-ヴー・一-鿯]*")


def normalise(source: str, body_start: int = 0) -> Rewritten:
    """An article's text as MeCab should read it. No line before `body_start` is joined to the next."""
    text = Rewritten.of(source)
    text = text.edit(wraps(source, body_start))
    text = text.edit(entities(text.text))
    text = text.edit(_awkward_characters(text.text))
    text = Rewritten(_plain_characters(text.text), text.starts, text.ends)
    if present := set(_NEEDED.findall(text.text)):  # one pass, so that clean text is spared a pass for each rule
        for find, needs in _RULES:
            if not present.isdisjoint(needs):
                text = text.edit(find(text.text))
    return text


def key_of(phrase: str) -> str:
    """The normal form that articles share: ＷＨＯ and who have one, and so do 髙橋 一郎 and 高橋一郎."""
    if _ALREADY_A_KEY.fullmatch(phrase):
        return usual_kana(usual_kanji(phrase))
    return SPARE_SPACE.sub("", " ".join(usual_kana(usual_kanji(_repaired(phrase)).casefold()).split()))


def name_of(spelling: str) -> str:
    """The form to show readers. It has no reading, wrap or entity, and keeps its case and its variant kanji."""
    name = _repaired(spelling)
    name = " ".join(_DOUBLE_HYPHEN.sub("＝", edited(name, long_vowels(name))).split())
    return name.replace(" ", "") if _SPACED_NAME.fullmatch(name) else name


def _repaired(spelling: str) -> str:
    for rule in (every_wrap, entities, _awkward_characters):
        if edits := rule(spelling):
            spelling = edited(spelling, edits)
    return edited(normal := _plain_characters(spelling), readings(normal))


def _awkward_characters(text: str) -> list[Edit]:
    """Apply NFKC where it may change the length, drop invisible characters, and make control characters line breaks."""
    return [(start, end, _normalise_cluster(text[start:end])) for start, end in _clusters(text)]


def _plain_characters(text: str) -> str:
    """Apply NFKC to the rest, which it changes one for one."""
    return _WIDE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def _clusters(source: str) -> Iterator[tuple[int, int]]:
    """Cut each awkward stretch, with the character before it, into pieces that normalise independently."""
    for match in _AWKWARD.finditer(source):
        start = max(match.start() - 1, 0)
        for at in range(start + 1, match.end()):
            if at - start >= _LONGEST_CLUSTER or not _continues(source[start:at], source[at]):
                yield start, at
                start = at
        yield start, match.end()


@lru_cache(maxsize=1 << 14)
def _continues(cluster: str, character: str) -> bool:
    if unicodedata.category(character).startswith("M"):
        return True
    return _normalise_cluster(cluster + character) != _normalise_cluster(cluster) + _normalise_cluster(character)


@lru_cache(maxsize=1 << 14)
def _normalise_cluster(cluster: str) -> str:
    normal = unicodedata.normalize("NFKC", _BREAKS.sub("\n", _INVISIBLE.sub("", cluster)).translate(LOOK_ALIKES))
    folded = normal.casefold()
    # ß folds to ss. Doing that now lets the rest keep its case for MeCab and fold later with no shift.
    return normal if len(folded) == len(normal) else folded
