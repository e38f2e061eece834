"""From the pieces that a file or message is cut into, to a `Record` or a `Refusal` for each."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import msgspec

from kpe_core.article import Article, RefusedError
from kpe_core.reading import debezium, wordpress
from kpe_core.reading.limits import MAX_RECORD_BYTES, too_large
from kpe_core.reading.mapping import OWN_NAMES, FieldMap
from kpe_core.reading.names import Fields, key_of
from kpe_core.reading.record import id_of, to_article

UNDECODED = re.compile("[\udc80-\udcff]")
"""What bytes that are not in the encoding are kept as."""

_MILLISECOND = timedelta(milliseconds=1)


class Piece(NamedTuple):
    """One record as a format's reader found it."""

    line: int
    fields: Fields
    flaw: RefusedError | None = None
    item: int | None = None
    """Its place in an array or a feed, from 1."""
    text: str = ""
    """What it was parsed from."""
    is_row: bool = False


class Record(NamedTuple):
    line: int
    value: bytes
    """One JSON object in UTF-8, which a worker reads as the same article."""
    article: Article


class Refusal(NamedTuple):
    line: int
    reason: str
    message: str
    article_id: str | None = None

    def __str__(self) -> str:
        return f"line {self.line}: {self.message} ({self.reason})"


def to_records(
    pieces: Iterable[Piece], field_map: FieldMap, misencoded: RefusedError, received_at: datetime | None = None
) -> Iterator[Record | Refusal]:
    """Map and read each piece.

    Args:
        pieces: Those of one file or message.
        field_map: What `--map` said.
        misencoded: The refusal for a piece with bytes that could not be decoded.
        received_at: A message's timestamp. A file's records are stamped as they are read, and must fit Kafka.
    """
    clock, never_matched = _Clock(received_at), None
    for piece in pieces:
        now, flaw = clock.now(), misencoded if UNDECODED.search(piece.text) else piece.flaw
        fields, unmatched, map_flaw = field_map.apply(piece.fields, now)
        if piece.fields and not flaw:
            never_matched = set(unmatched) if never_matched is None else never_matched & set(unmatched)
            if unmatched and debezium.is_change(debezium.payload_of(piece.fields)):  # a row has all its columns
                flaw = field_map.mismatch(unmatched, "this record")
        try:
            if "post_status" in debezium.row_of(piece.fields) and not wordpress.is_article(debezium.row_of(fields)):
                continue
            fields = _respelt(fields, piece.is_row)
            article = clock.in_order(to_article(fields, now, flaw=flaw or map_flaw))
            value = _to_json(fields if article.status == "usable" else _withdrawal(article))
            if len(value) > MAX_RECORD_BYTES and not received_at:
                raise too_large("the record", MAX_RECORD_BYTES, "bytes")
            yield Record(piece.line, value, article)
        except RefusedError as refused:
            is_missing = refused.reason in ("missing_id", "missing_text", "unread_text")
            error = field_map.mismatch(unmatched, "this record") if unmatched and is_missing else refused
            message = f"item {piece.item}: {error}" if piece.item else error.message
            yield Refusal(piece.line, error.reason, message.encode(errors="replace").decode(), id_of(fields))
    if never_matched and not received_at:
        yield Refusal(1, *field_map.mismatch(never_matched, "any record").args)


def _respelt(fields: Fields, is_row: bool) -> Fields:
    """With kpe's own fields under their usual names, and a row's lists taken out of their cells."""
    respelt = {}
    for name, value in fields.items():
        own = OWN_NAMES.get(key_of(name), name)
        if is_row and own in ("keyphrases", "sections") and isinstance(value, str):
            value = _listed(value)
        if not is_row or value is not None:
            respelt[name if own in fields or own in respelt else own] = value
    return respelt


def _listed(cell: str) -> object:
    """A JSON list, or phrases with separators between them."""
    with suppress(ValueError, RecursionError):
        if isinstance(phrases := json.loads(cell), list):
            return phrases
    return [phrase.strip() for phrase in re.split("[,;|、；\n]", cell) if phrase.strip()]


def _withdrawal(article: Article) -> Fields:
    """All that a withdrawal needs, so that a draft's text is never sent on."""
    created = article.version_created and article.version_created.isoformat()
    return {"id": article.id, "status": article.status, "version": article.version, "versioncreated": created}


def _to_json(fields: Fields) -> bytes:
    try:
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
    except RecursionError:
        raise RefusedError("too_deep", "the JSON is nested too deeply") from None


class _Clock:
    """Timestamps in whole milliseconds. Of two records for one id the later gets the later one, even if it is ahead."""

    def __init__(self, fixed: datetime | None) -> None:
        self._fixed = fixed
        self._now = datetime.min.replace(tzinfo=UTC)
        self._latest: dict[str, datetime] = {}

    def now(self) -> datetime:
        now = datetime.now(UTC)
        if (now := self._fixed or now.replace(microsecond=now.microsecond // 1000 * 1000)) > self._now:
            self._now = now
            self._latest = {id_: stamp for id_, stamp in self._latest.items() if stamp >= now}
        return self._now

    def in_order(self, article: Article) -> Article:
        if latest := self._latest.get(article.id):
            article = msgspec.structs.replace(article, received_at=latest + _MILLISECOND)
        self._latest[article.id] = article.received_at
        return article
