"""The phrases on one line of a word list, however an editor parted or quoted them."""

import re
import unicodedata

from kpe_core.text.mecab import features_by_context, is_word, segment
from kpe_core.text.repairs import KANJI

_BULLET = re.compile(r"^\s*(?:[-*] |[・•●■])")
_QUOTES = r"""["“”„「」『』〝〟\[\]【】]|(?<![A-Za-z0-9])['‘’`]|['‘’`](?![A-Za-z0-9])"""
_SEPARATORS = r"[\t;|]|(?<![0-9]),|,(?![0-9]{3})"
_JAPANESE = f"[{KANJI}ぁ-ー]"
_TO_BLOCK = re.compile(
    rf"{_QUOTES}|{_SEPARATORS}|[、。]|(?<={_JAPANESE})/|/(?={_JAPANESE})| / |(?<![ァ-ーA-Za-z])・|・(?![ァ-ーA-Za-z])"
)
_TO_KEEP = re.compile(rf"{_SEPARATORS}|(?<![ぁ-ゖ])、")
_QUOTED = re.compile(r"「([^「」]+)」|『([^『』]+)』")
_SPACE = re.compile(f"(?<={_JAPANESE}) +(?={_JAPANESE})")


def phrases_to_block(line: str) -> list[str]:
    """Every word of a list. To block too much is the lesser harm, so a space parts words too, except in a name."""
    pieces = [piece.strip() for piece in _TO_BLOCK.split(_tidy(line))]
    return [word for piece in pieces if piece for word in ([piece] if _is_full_name(piece) else _SPACE.split(piece))]


def phrases_to_keep(line: str) -> list[str]:
    """Every phrase of a list. A title may have spaces and brackets, and inside 「」 or 『』, separators too."""
    line = _tidy(line)
    if not _QUOTED.sub("", line).strip(" ,、・;\t"):
        return [match[0][1:-1] for match in _QUOTED.finditer(line)]
    return [piece.strip().strip("\"“”'") for piece in _TO_KEEP.split(line)]


def _tidy(line: str) -> str:
    return _BULLET.sub("", unicodedata.normalize("NFKC", line))


def _is_full_name(phrase: str) -> bool:
    """Whether it is two words, of which the second is a given name or else short and unknown."""
    parts = _SPACE.split(phrase)
    if len(parts) != 2:
        return False
    *_, contexts = segment([phrase])
    is_given = features_by_context()[contexts[-1]].startswith("名詞,固有名詞,人名,名")
    return is_given or (len(parts[1]) <= 2 and not is_word(parts[1]))
