"""Articles from bytes that are all at hand: a record of the input topic, or a fetched document."""

import io
from datetime import datetime

from kpe_core.article import Article, RefusedError
from kpe_core.reading.encodings import misencoded, xml_codec
from kpe_core.reading.files import read_records
from kpe_core.reading.json_text import parse_json
from kpe_core.reading.limits import MAX_READ, too_large
from kpe_core.reading.mapping import NO_MAP, FieldMap
from kpe_core.reading.pieces import Record, Refusal, to_records
from kpe_core.reading.xml.documents import split_xml

__all__ = ["Record", "Refusal", "parse_record", "read_document", "read_message"]

_EMPTY = 'the record has no value; to withdraw an article, send "status": "canceled"'


def read_message(value: bytes | None, received_at: datetime, field_map: FieldMap = NO_MAP) -> list[Record | Refusal]:
    """Read a record of the input topic: one JSON object, or an XML document with any number of articles.

    Bad input never raises. A refusal's message says which item of a document it is about.
    """
    if not value:
        return [Refusal(1, "empty_record", _EMPTY)]
    if len(value) > MAX_READ:
        return [Refusal(1, *too_large("the record", MAX_READ, "bytes").args)]
    if not (codec := xml_codec(value, "utf-8")):
        piece = parse_json(value.decode("utf-8-sig", errors="surrogateescape"))
        flaw = RefusedError("invalid_encoding", "the record is not UTF-8")
        return list(to_records([piece], field_map, flaw, received_at))
    flaw = misencoded(codec, is_xml=True)
    try:
        text = io.StringIO(value.decode(codec, errors="surrogateescape"), newline="")
    except UnicodeError:
        return [Refusal(1, *flaw.args)]
    return [
        item._replace(message=f"line {item.line}: {item.message}") if isinstance(item, Refusal) else item
        for item in to_records(split_xml(text), field_map, flaw, received_at)
    ]


def read_document(
    content: bytes, base_url: str = "", encoding: str = "utf-8", field_map: FieldMap = NO_MAP
) -> list[Record | Refusal]:
    """Read a fetched feed, or anything else that a file may hold. Bad content never raises.

    Args:
        content: The response's body.
        base_url: Its address, against which relative links are resolved.
        encoding: The response's charset, which counts unless the XML declares its own.
        field_map: What `--map` said.

    Returns:
        Records whose `value` is the same on every fetch for as long as the item is unchanged.
    """
    try:
        return list(read_records(io.BytesIO(content), encoding, field_map, base_url))
    except RefusedError as error:
        return [Refusal(1, *error.args)]


def parse_record(value: bytes | None, received_at: datetime) -> Article:
    """Read a record that is known to hold one article, or raise its `RefusedError`."""
    [item] = read_message(value, received_at)
    if isinstance(item, Refusal):
        raise RefusedError(item.reason, item.message)
    return item.article
