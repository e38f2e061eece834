"""Cut CSV and TSV into records, so that a row is read just as a JSON object is."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from kpe_core.article import RefusedError
from kpe_core.reading.json_text import BLANK, Piece
from kpe_core.reading.record import ID, field_name

csv.field_size_limit(2**31 - 1)  # its default is below our limit on a body


class Header(NamedTuple):
    delimiter: str
    names: list[str]


def read_header(line: str) -> Header | None:
    """A header is a row that names an id column, and at least one more."""
    for delimiter in ",\t;":
        names = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
        if len(names) > 1 and any(name in ID for name in names):
            return Header(delimiter, names)
    return None


def split_table(header: Header, lines: Iterator[tuple[int, str]]) -> Iterator[Piece]:
    for number, cells in _rows(header.delimiter, lines):
        if cells is None:
            yield Piece(
                number, "", flaw=RefusedError("invalid_row", 'a quoted cell is not closed; write " in it as ""')
            )
        elif any(cell.strip(BLANK) for cell in cells) and not _is_header(cells, header):
            yield _piece(number, header.names, cells)


def _names(cells: list[str]) -> list[str]:
    return [field_name(cell.strip(BLANK + '"')) for cell in cells]


def _is_header(cells: list[str], header: Header) -> bool:
    """Exports that were joined end to end repeat it."""
    return _names(cells[:1]) == header.names[:1] and _names(cells) == header.names


def _rows(delimiter: str, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, list[str] | None]]:
    taken: list[tuple[int, str]] = []

    def source() -> Iterator[str]:
        for number, line in lines:
            taken.append((number, line))
            yield line

    reader = csv.reader(source(), delimiter=delimiter, strict=True, skipinitialspace=True)
    while True:
        try:
            cells = next(reader)
            yield taken[0][0], cells
        except StopIteration:
            return
        except csv.Error:  # a stray quote, which may have swallowed good rows
            yield from ((number, _lone_row(line, delimiter)) for number, line in taken)
        taken.clear()


def _lone_row(line: str, delimiter: str) -> list[str] | None:
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=delimiter, strict=True, skipinitialspace=True), [])
    return line.rstrip("\r\n").split("\t") if delimiter == "\t" else None  # most TSV has no quoting


def _piece(number: int, names: list[str], cells: list[str]) -> Piece:
    flaw = None
    # Cells that have slipped could put an embargo out of sight.
    if any(names[len(cells) :]) or any(map(str.strip, cells[len(names) :])):
        message = f"the row has {len(cells)} cells and the header {len(names)}; quote a cell that holds a separator"
        flaw = RefusedError("invalid_row", message)
    fields: dict[str, object] = {}
    for name, cell in zip(names, cells, strict=False):
        if name and cell.strip():
            value = _phrases(cell) if name == "keyphrases" else cell if name in ("title", "body") else cell.strip()
            if fields.setdefault(name, value) != value:
                flaw = RefusedError("invalid_row", f"two columns are named {name[:40]}, and they differ")
    return Piece(number, json.dumps(fields, ensure_ascii=False), flaw=flaw)


def _phrases(cell: str) -> object:
    """The labels for `kpe evaluate`: a JSON list, or phrases with separators between them."""
    with suppress(ValueError, RecursionError):
        if isinstance(phrases := json.loads(cell), list):
            return phrases
    return [phrase.strip() for phrase in re.split("[,;|、；\n]", cell) if phrase.strip()]
