"""JSON Lines, arrays and pretty-printed objects, record by record. A broken one does not take the next with it."""

import json
import re
from collections.abc import Iterable, Iterator

from kpe_core.article import RefusedError
from kpe_core.reading.limits import MAX_READ, too_large
from kpe_core.reading.names import BLANK, keep_all
from kpe_core.reading.pieces import Piece

OPENS_ARRAY = re.compile(r"\[(?=.*\{|[ \]]*$)")
"""The start of an array of records, as against a bad line or a [title]."""

# Unlike msgspec and ijson, this decoder gets past broken text in a field that a withdrawal does not need.
_decode = json.JSONDecoder(strict=False, object_pairs_hook=keep_all).decode
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{},]|[^][{},"\s]++')
_DEPTH = {"{": 1, "[": 1, "}": -1, "]": -1}
# How a line of pretty-printed JSON can start, when it is no deeper than the line that opened its record.
_GOES_ON = re.compile(r'["}\],\d]|\{\}')


def parse_json(text: str, line: int = 1, item: int | None = None) -> Piece:
    """Parse one record."""
    try:
        if len(text) > MAX_READ:
            flaw = too_large("the record", MAX_READ, "characters")
        elif isinstance(fields := _decode(text), dict):
            return Piece(line, fields, None, item, text)
        else:
            flaw = RefusedError("not_an_object", "a record must be one JSON object")
    except RecursionError:
        flaw = RefusedError("too_deep", "the JSON is nested too deeply")
    except json.JSONDecodeError as error:
        flaw = RefusedError("invalid_json", f"not JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}")
    except ValueError:
        flaw = RefusedError("invalid_json", "a number has thousands of digits")
    return Piece(line, {}, flaw, item, text)


def split_json(lines: Iterable[tuple[int, str]]) -> Iterator[Piece]:
    """Find where each record ends by counting brackets, since every parser gives up at the first broken one."""
    held, first, opened, depth, number = "", 0, 0, 0, 0  # the open record: its text so far, line, indent and depth
    items: int | None = None  # how many so far, when inside an array
    for number, line in lines:
        if not (text := line.strip(BLANK)):
            continue
        indent, start = len(line) - len(line.lstrip(BLANK)), 0
        is_nested = text == "{" and held.endswith(("[\n", ",\n", ":\n"))
        if depth and indent <= opened and not _GOES_ON.match(text) and not is_nested:
            yield parse_json(held, first, items)
            depth = 0
        if not depth and items is None:
            if OPENS_ARRAY.match(text):
                items, start = 0, 1
            elif text[0] != "{" or text[-1] == "}":
                yield parse_json(text, number)
                continue
        for token in _TOKEN.finditer(text, start):
            if not depth:
                if token[0] == ",":
                    continue
                if token[0] == "]" and items is not None:
                    items = None
                    continue
                held, first, opened, start = "", number, indent, token.start()
                items = None if items is None else items + 1
            if not (depth := max(0, depth + _DEPTH.get(token[0], 0))):
                yield parse_json(held + text[start : token.end() if items else None], first, items)
                if not items:
                    break
        if depth and len(held) <= MAX_READ:
            held += text[start:] + "\n"
    if depth:
        yield parse_json(held, first, items)
    elif items is not None:
        yield Piece(number, {}, RefusedError("invalid_json", "the array is not closed; the file may be cut short"))
