"""Cut JSON Lines, arrays and pretty-printed objects into records. A broken record does not take the next with it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from kpe_core.article import RefusedError
from kpe_core.reading.limits import MAX_READ

BLANK = " \t\r\n\ufeff\u3000\x1a"
"""Files that were joined end to end have byte-order and end-of-file marks in the middle."""

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_NEXT_BRACKET = re.compile(rf'(?:[^"{{}}\[\]]++|{_STRING})*+([{{}}\[\]])')
_NEXT_ITEM = re.compile(rf'[\s,]*+([{{\[\]]|(?:[^"{{\[\],]++|{_STRING})++)')
# How a line of pretty-printed JSON can start, when it is no deeper than the line that opened its record.
_GOES_ON = re.compile(r'["}\],\d]|\{\}|\{$')


class Piece(NamedTuple):
    """The text of one record, the line where it starts, and its place if it is in an array."""

    line: int
    text: str
    item: int | None = None
    flaw: RefusedError | None = None


@dataclass
class _OpenRecord:
    line: int
    indent: int
    item: int | None
    parts: list[str] = field(default_factory=list)
    size: int = 0
    depth: int = 0

    def take(self, text: str, start: int) -> int:
        """Take text up to the closing bracket, and say where that is. Outside an array, take the whole line."""
        end = start
        while bracket := _NEXT_BRACKET.match(text, end):
            end = bracket.end()
            self.depth += 1 if bracket[1] in "{[" else -1
            if self.depth <= 0:
                break
        if self.depth > 0 or self.item is None:
            end = len(text)
        if self.size <= MAX_READ:
            self.parts.append(text[start:end])
            self.size += end - start + 1
        return end

    def piece(self) -> Piece:
        return Piece(self.line, "\n".join(self.parts), self.item)


def split_json(lines: Iterable[tuple[int, str]]) -> Iterator[Piece]:
    """Each record is given as soon as its last line has come."""
    record: _OpenRecord | None = None
    items: int | None = None  # how many so far, when inside an array
    number = 0
    for number, line in lines:
        if not (text := line.strip(BLANK)):
            continue
        indent = len(line) - len(line.lstrip(BLANK))
        if record and indent <= record.indent and not _GOES_ON.match(text):
            yield record.piece()
            record = None
        at = 0
        if record is None and items is None:
            if opens_array(text):
                items, at = 0, 1
            elif text[0] == "{" and text[-1] != "}":
                record = _OpenRecord(number, indent, None)
            else:
                yield Piece(number, text)
                continue
        while at < len(text):
            if record:
                at = record.take(text, at)
                if record.depth <= 0:
                    yield record.piece()
                    record = None
            elif items is None:
                yield Piece(number, "", flaw=RefusedError("invalid_json", "there is more text after the array"))
                break
            elif not (token := _NEXT_ITEM.match(text, at)):
                break
            elif token[1] == "]":
                items, at = None, token.end()
            elif token[1] in ("{", "["):
                items, at = items + 1, token.start(1)
                record = _OpenRecord(number, indent, items)
            else:
                items, at = items + 1, token.end()
                yield Piece(number, token[1], items)
    if record:
        yield record.piece()
    elif items is not None:
        yield Piece(number, "", flaw=RefusedError("invalid_json", "the array is not closed; the file may be cut short"))


def opens_array(text: str) -> bool:
    """Whether a stripped line starts an array of records, and is not just a bad line or a [title]."""
    return text[:1] == "[" and ("{" in text or not text[1:].strip(" ]"))
