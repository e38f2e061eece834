"""CSV and TSV, row by row. A row is then read just as a JSON object is."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from kpe_core.article import RefusedError
from kpe_core.reading.limits import MAX_READ, too_large
from kpe_core.reading.mapping import FieldMap
from kpe_core.reading.names import BLANK, Fields, key_of
from kpe_core.reading.pieces import Piece
from kpe_core.reading.record import ID

csv.field_size_limit(2**31 - 1)  # its default is below our limit on a body


class Header(NamedTuple):
    delimiter: str
    names: list[str]


def read_header(line: str, field_map: FieldMap) -> Header | None:
    """A header is a row that names an id column or a mapped one, and at least one more."""
    for delimiter in ",\t;":
        names = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
        if len(names) > 1 and any(key_of(name) in ID or name in field_map.columns() for name in names):
            return Header(delimiter, names)
    return None


def split_table(header: Header, lines: Iterator[tuple[int, str]]) -> Iterator[Piece]:
    for number, cells in _rows(header.delimiter, lines):
        if cells is None:
            yield Piece(number, {}, RefusedError("invalid_row", 'a quoted cell is not closed; write " in it as ""'))
        elif any(cell.strip(BLANK) for cell in cells) and _names(cells) != header.names:  # joined files repeat it
            yield _piece(number, header.names, cells)


def _names(cells: list[str]) -> list[str]:
    return [cell.strip(BLANK + '"') for cell in cells]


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
    flaw, text = None, "".join(cells)
    if len(text) > MAX_READ:
        flaw = too_large("the row", MAX_READ, "characters")
    elif any(names[len(cells) :]) or any(map(str.strip, cells[len(names) :])):  # an embargo may have slipped from sight
        message = f"the row has {len(cells)} cells and the header {len(names)}; quote a cell that holds a separator"
        flaw = RefusedError("invalid_row", message)
    fields: Fields = dict.fromkeys(filter(None, names))
    values: dict[str, str] = {}
    for name, cell in zip(names, cells, strict=False):
        if name and cell.strip():
            fields[name] = cell if key_of(name) in ("title", "body") else cell.strip()
            if values.setdefault(key_of(name) or name, cell.strip()) != cell.strip():
                flaw = RefusedError("invalid_row", f"two columns are named {name[:40]}, and they differ")
    return Piece(number, fields, flaw, text=text, is_row=True)
