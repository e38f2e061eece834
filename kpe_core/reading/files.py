"""A file of articles in any of the forms that kpe reads, streamed record by record."""

import codecs
import io
import json
import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import chain, count
from typing import BinaryIO, NamedTuple, TextIO

import msgspec

from kpe_core.article import Article, RefusedError
from kpe_core.reading.json_text import BLANK, Piece, opens_array, split_json
from kpe_core.reading.limits import MAX_READ, MAX_RECORD_BYTES, too_large
from kpe_core.reading.record import Fields, to_article, to_fields
from kpe_core.reading.tables import read_header, split_table

_LINES_BEFORE_HEADER = 50
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")  # NUL, and what undecodable bytes are kept as
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


class Record(NamedTuple):
    line: int
    value: bytes
    """One JSON object in UTF-8, with every field that was sent, small enough for Kafka."""
    article: Article


class Refusal(NamedTuple):
    line: int
    reason: str
    message: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.message} ({self.reason})"


def read_records(file: BinaryIO, encoding: str = "utf-8") -> Iterator[Record | Refusal]:
    """Of two records for one id, the later has the later `received_at`, in whole milliseconds."""
    codec, clock = codec_for(encoding), _Clock()
    text = io.TextIOWrapper(file, codec, errors="surrogateescape", newline="")
    try:
        for piece in _split(_lines(text), codec):
            try:
                yield _record(piece, codec, clock)
            except RefusedError as error:
                yield Refusal(piece.line, error.reason, f"item {piece.item}: {error}" if piece.item else error.message)
    except UnicodeError:  # UTF-16 and its like cannot find their feet again after a bad byte
        raise _misencoded(codec) from None
    finally:
        if not file.closed:
            text.detach()  # the file is the caller's to close


def read_articles(file: BinaryIO, encoding: str = "utf-8") -> Iterator[Article]:
    """For a file that should be faultless: the first refusal is raised."""
    for item in read_records(file, encoding):
        if isinstance(item, Refusal):
            raise RefusedError(item.reason, str(item))
        yield item.article


def codec_for(encoding: str) -> str:
    try:
        "".encode(encoding)  # which, unlike a lookup, knows that base64 is not for text
    except LookupError:
        raise ValueError(f"{encoding} is not an encoding; try utf-8, shift_jis, euc-jp or utf-16") from None
    name = codecs.lookup(encoding).name
    return "cp932" if name == "shift_jis" else name  # what Windows saves under that name, with ① and 髙


def _lines(text: TextIO) -> Iterator[tuple[int, str]]:
    """Numbered lines. One that is over the limit is cut there, unless it is a whole array."""
    for number in count(1):
        if not (line := text.readline(MAX_READ + 3)):
            return
        if len(line) > MAX_READ and not line.endswith(("\n", "\r")):
            if opens_array(line.strip(BLANK)):
                line += text.readline()
            else:
                while (rest := text.readline(MAX_READ)) and not rest.endswith(("\n", "\r")):
                    pass
        yield number, line


def _split(lines: Iterator[tuple[int, str]], codec: str) -> Iterator[Piece]:
    """The first line that is JSON or a header says which kind of file it is. A table may have a title above it."""
    before: list[tuple[int, str]] = []
    for number, line in lines:
        if not (text := line.strip(BLANK)):
            continue
        before.append((number, line))
        if text[0] == "{" or opens_array(text):
            return split_json(chain(before, lines))
        if header := read_header(line):
            return split_table(header, lines)
        if len(before) > _LINES_BEFORE_HEADER:
            break
    if not before:
        return iter(())
    message = "the file is neither JSON nor CSV or TSV with an id column, so none of it was read"
    readable = not any(_NOT_TEXT.search(line) for _, line in before)
    return iter(
        [Piece(before[0][0], "", flaw=RefusedError("unknown_format", message) if readable else _misencoded(codec))]
    )


def _record(piece: Piece, codec: str, clock: _Clock) -> Record:
    if len(piece.text) > MAX_READ:
        raise too_large("the record", MAX_READ, "characters")
    try:
        value, flaw = piece.text.encode(), piece.flaw
    except UnicodeEncodeError:
        value, flaw = b"", _misencoded(codec)
    fields = to_fields(piece.text, flaw)
    article = clock.in_order(to_article(fields, flaw, clock.now()))
    if flaw or len(value) > MAX_RECORD_BYTES:
        value = _rewrite(piece.text, article)
    return Record(piece.line, value, article)


def _rewrite(text: str, article: Article) -> bytes:
    """Make a record fit to send: cut a withdrawal down to what it needs, and spare any other its escapes."""
    fields: Fields
    if article.status == "usable":
        fields = json.loads(text, strict=False)
    else:
        created = article.version_created and article.version_created.isoformat()
        fields = {"id": article.id, "status": article.status, "version": article.version, "versioncreated": created}
    value = json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
    if len(value) > MAX_RECORD_BYTES:
        raise too_large("the record", MAX_RECORD_BYTES, "bytes")
    return value


def _misencoded(codec: str) -> RefusedError:
    remedy = "name its encoding with --encoding, such as shift_jis or utf-16"
    return RefusedError("invalid_encoding", f"the text is not {codec}; {remedy}")


class _Clock:
    """Record timestamps for a file. They run ahead of the clock only for an id that comes twice in a millisecond."""

    def __init__(self) -> None:
        self._now = _EPOCH
        self._latest: dict[str, datetime] = {}

    def now(self) -> datetime:
        if (now := _EPOCH + time.time_ns() // 1_000_000 * _MILLISECOND) > self._now:
            self._now = now
            self._latest = {id_: stamp for id_, stamp in self._latest.items() if stamp >= now}
        return self._now

    def in_order(self, article: Article) -> Article:
        if latest := self._latest.get(article.id):
            article = msgspec.structs.replace(article, received_at=latest + _MILLISECOND)
        self._latest[article.id] = article.received_at
        return article
