"""Line breaks that only wrap a sentence at a fixed width, as in mail and in text from PDFs."""

import re
from bisect import bisect_left, bisect_right

from kpe_core.text.rewriting import Edit, replacing

_BREAK = re.compile(r"(?<![ \t])[ \t]*+(?:\r\n?|\n)[ \t]*+")
_ENDS = "。．！？!?｡"
_OPEN_LINE = re.compile(rf"\n(?<![{_ENDS}\n]\n)(?<![{_ENDS}\n]\r\n)")
_ITEM = re.compile(r"[\u3000・･■□●○◆◇▼▽▲△★☆※＊*►▶→①-⑳【]|[-－–] |[(（]?\d{1,2}(?:[)）]|[.．](?!\d))")
_STOP = re.compile("[。．｡]")
_PROSE = re.compile("[。．｡]|[^ぁ-ゖ]は.*[、，をにが]|[、，をにがはのとでてし]$")
_NO_START = re.compile("[ーｰぁぃぅぇぉっゃゅょんァィゥェォッャュョン々を、。]")
_RUNS_ON = re.compile("[ァ-ー]\n[ァ-ー]|.\n[ぁ-ゖ]")
_HIRAGANA = re.compile("[ぁ-ゖ]")
_NARROWEST = 8
_LATIN_GAP = re.compile(r"[a-z,.]\s+[A-Z0-9]|[a-zA-Z](?:[ \t]\s+|\s+[ \t])[!-~]")


def every_wrap(spelling: str) -> list[Edit]:
    """Close all line breaks. Inside a phrase they can only be wraps."""
    return replacing(_BREAK, _closed, spelling) if "\n" in spelling or "\r" in spelling else []


def wraps(text: str, start: int) -> list[Edit]:
    """Close those line breaks, from `start` on, where a line as wide as any stops in the middle of a sentence."""
    if not _OPEN_LINE.search(text, start + 1):
        return []
    breaks = list(_BREAK.finditer(text, start))
    edges = [start, *(at for match in breaks for at in match.span()), len(text)]
    lines = [text[left:right] for left, right in zip(edges[::2], edges[1::2], strict=True)]
    # Some tools count characters, and some count columns, of which a Latin letter takes half as many.
    widths = _Widths([len(line) for line in lines]), _Widths([_columns(line) for line in lines])
    found, sentence_ends = [], False
    for at in reversed(range(len(breaks))):
        line, following = lines[at : at + 2]
        sentence_ends = sentence_ends or _STOP.search(following) is not None
        if not line or line[-1] in _ENDS or not following or _ITEM.match(following):
            sentence_ends = False
            continue
        peers = max(each.peers(at) for each in widths) if len(line) >= _NARROWEST else 0
        if (line[-1].isalnum() and _NO_START.match(following)) or (
            peers and _is_wrapped(line, following, peers, sentence_ends)
        ):
            found.append((*breaks[at].span(), _closed(breaks[at])))
        else:
            sentence_ends = False
    return found[::-1]


def _is_wrapped(line: str, following: str, peers: int, sentence_ends: bool) -> bool:
    """Tell a full line of prose from a heading or an item that happens to be as wide."""
    if line[-1] in "」』）)】：:" and not _HIRAGANA.match(following) and peers < 3:
        return False
    if _STOP.search(line):
        return True
    if not sentence_ends:
        return False
    if _PROSE.search(line[-200:]) or _RUNS_ON.match(f"{line[-1]}\n{following[0]}"):
        return True
    return peers > 1 and not _ITEM.match(line.lstrip("\u3000")) and (peers > 3 or _HIRAGANA.search(line) is not None)


class _Widths:
    def __init__(self, widths: list[int]) -> None:
        self._widths, self._sorted = widths, sorted(widths)

    def peers(self, line: int) -> int:
        """How many lines are about as wide as this one, itself included; or 0, if as many are wider."""
        width = self._widths[line]
        slack = max(2, width // 12)
        wider = len(self._sorted) - bisect_right(self._sorted, width + slack)
        peers = len(self._sorted) - wider - bisect_left(self._sorted, width - slack)
        return peers if peers > wider and self._widths[line + 1] <= width + slack else 0


def _columns(line: str) -> int:
    return len(line) - len(line.encode("ascii", "ignore")) // 2


def _closed(match: re.Match[str]) -> str:
    """A break between two Latin words stands for a space."""
    return " " if _LATIN_GAP.fullmatch(match.string, max(match.start() - 1, 0), match.end() + 1) else ""
