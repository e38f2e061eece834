"""A file of articles in any of the forms that kpe reads, streamed record by record."""

import io
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, count
from typing import Any, BinaryIO, TextIO

from kpe_core.article import Article, RefusedError
from kpe_core.reading.encodings import codec_for, misencoded, xml_codec
from kpe_core.reading.json_text import OPENS_ARRAY, split_json
from kpe_core.reading.limits import MAX_READ
from kpe_core.reading.mapping import NO_MAP, FieldMap
from kpe_core.reading.names import BLANK
from kpe_core.reading.pieces import Piece, Record, Refusal, to_records
from kpe_core.reading.tables import read_header, split_table
from kpe_core.reading.xml.documents import split_xml

__all__ = ["Record", "Refusal", "read_articles", "read_records"]

_LINES_BEFORE_HEADER = 50


def read_records(
    file: BinaryIO, encoding: str = "utf-8", field_map: FieldMap = NO_MAP, base_url: str = ""
) -> Iterator[Record | Refusal]:
    """Of two records for one id, the later has the later `received_at`. `base_url` completes a feed's links."""
    with ExitStack() as detach:  # the file is the caller's to close
        source: Any = file
        if not hasattr(source, "peek"):
            source = io.BufferedReader(source)
            detach.callback(lambda: file.closed or source.detach())
        declared = xml_codec(source.peek(1), codec := codec_for(encoding))
        text = io.TextIOWrapper(source, declared or codec, errors="surrogateescape", newline="")
        detach.callback(lambda: file.closed or text.detach())
        flaw = misencoded(declared or codec, is_xml=bool(declared))
        try:
            pieces = split_xml(text, base_url) if declared else _split(_lines(text), field_map)
            yield from to_records(pieces, field_map, flaw)
        except UnicodeError:  # UTF-16 and its like cannot find their feet again after a bad byte
            raise flaw from None


def read_articles(file: BinaryIO, encoding: str = "utf-8") -> Iterator[Article]:
    """For a file that should be faultless: the first refusal is raised."""
    for item in read_records(file, encoding):
        if isinstance(item, Refusal):
            raise RefusedError(item.reason, str(item))
        yield item.article


def _lines(text: TextIO) -> Iterator[tuple[int, str]]:
    """Numbered lines. One that is over the limit is cut there, unless it is a whole array."""
    for number in count(1):
        if not (line := text.readline(MAX_READ + 3)):
            return
        if len(line) > MAX_READ and not line.endswith(("\n", "\r")):
            if OPENS_ARRAY.match(line.strip(BLANK)):
                line += text.readline()
            else:
                while (rest := text.readline(MAX_READ)) and not rest.endswith(("\n", "\r")):
                    pass
        yield number, line


def _split(lines: Iterator[tuple[int, str]], field_map: FieldMap) -> Iterable[Piece]:
    """The first line that is JSON or a header says which kind of file it is. A table may have a title above it."""
    before: list[tuple[int, str]] = []
    for number, line in lines:
        if not (text := line.strip(BLANK)):
            continue
        before.append((number, line))
        if text[0] == "{" or OPENS_ARRAY.match(text):
            return split_json(chain(before, lines))
        if "\0" not in line and (header := read_header(line, field_map)):
            if missing := field_map.unmatched(dict.fromkeys(header.names)):
                return [Piece(number, {}, field_map.mismatch(missing, "the header, so none of the file was read"))]
            return split_table(header, lines)
        if len(before) > _LINES_BEFORE_HEADER:
            break
    column = "a column that --map names" if field_map else "an id column (--map can name one)"
    flaw = RefusedError(
        "unknown_format", f"the file is not JSON, XML, or a table with {column}, so none of it was read"
    )
    text = "".join(line for _, line in before).replace("\0", "\udc80")  # as good a sign of another encoding
    return [Piece(before[0][0], {}, flaw, text=text)] if before else []
