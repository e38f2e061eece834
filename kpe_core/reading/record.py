"""One record, in kpe's own form or as ninjs, becomes an article or a refusal.

Refusals are logged, and an article may be under embargo, so their messages never quote its text.
"""

import json
import math
import re
import unicodedata
from contextlib import suppress
from datetime import datetime
from typing import Any

from kpe_core.article import MAX_CHARACTERS, Anchor, Article, Field, RefusedError, Status
from kpe_core.reading import ninjs
from kpe_core.reading.limits import MAX_LENGTH, MAX_READ, too_large
from kpe_core.reading.markup import looks_like_html, visible_text
from kpe_core.reading.ninjs import Text
from kpe_core.reading.times import parse_time

Fields = dict[str, Any]

# The names that each meaning goes by, in order of preference.
ID = ("id", "uri")
STATUS = ("pubstatus", "status")
VERSION = ("version", "versioncreated")
_EMBARGO = ("embargo_until", "embargoeduntil", "embargoed")
_PUBLISHED = ("published_at", "firstcreated", "versioncreated")

_STATUSES: dict[str, Status] = {
    "usable": "usable",
    "withheld": "withheld",
    "canceled": "canceled",
    "cancelled": "canceled",
}
_RESPELT = {"publishedat": "published_at", "embargountil": "embargo_until"}
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
_QUOTABLE = re.compile(r"(?=.{1,40}\Z)\w{0,9},? ?\d[ -~]*", re.ASCII)

# Unlike msgspec's, this decoder gets past broken text in a field that a withdrawal does not need.
_decode = json.JSONDecoder(strict=False).decode


def parse_record(value: bytes | None, received_at: datetime) -> Article:
    """Read one JSON object in UTF-8. It raises nothing but `RefusedError`."""
    return to_article(*_read(value), received_at)


def record_id(value: bytes | None) -> str | None:
    """The article that a refused record was about, if that much can be read."""
    with suppress(RefusedError):
        return _id(_read(value)[0])
    return None


def _read(value: bytes | None) -> tuple[Fields, RefusedError | None]:
    if not value:
        raise RefusedError("empty_record", 'the record has no value; to withdraw an article, send "status": "canceled"')
    if len(value) > MAX_READ:
        raise too_large("the record", MAX_READ, "bytes")
    try:
        text, flaw = value.decode(), None
    except UnicodeDecodeError as error:
        text = value.decode(errors="surrogateescape")
        flaw = RefusedError("invalid_encoding", f"the record is not UTF-8 (byte {error.start})")
    return to_fields(text.removeprefix("\ufeff"), flaw), flaw


def to_fields(text: str, flaw: RefusedError | None) -> Fields:
    """Parse JSON. A `flaw` in its encoding is the likelier cause of any failure."""
    try:
        sent = _decode(text)
    except RecursionError:
        raise RefusedError("too_deep", "the JSON is nested too deeply") from None
    except json.JSONDecodeError as error:
        message = f"not JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}"
        raise flaw or RefusedError("invalid_json", message) from None
    except ValueError:
        raise RefusedError("invalid_json", "a number has thousands of digits") from None
    if not isinstance(sent, dict):
        raise RefusedError("not_an_object", "a record must be one JSON object")
    # Were `embargoUntil` passed over as an unknown field, its article would go out early.
    return {field_name(name): value for name, value in sent.items()} | sent


def field_name(sent: str) -> str:
    """The name that a field or column goes by here: ninjs 3 is ninjs 2 in camel case."""
    name = _plain(sent)
    return _RESPELT.get(name.replace(" ", "").replace("-", ""), name)


def to_article(fields: Fields, flaw: RefusedError | None, received_at: datetime, default_id: str = "") -> Article:
    """A `flaw` found in reading the record refuses it, unless it is a withdrawal."""
    fields = {field_name(name): value for name, value in fields.items()} | fields
    if default_id and _first(fields, ID)[1] is None:
        fields["id"] = default_id
    try:
        article_id, status = _id(fields), _status(fields)
    except RefusedError as error:
        raise flaw or error from None
    if status != "usable":
        # A refusal would leave the article up, so whatever else cannot be read is passed over.
        return Article(
            id=article_id,
            status=status,
            version=_version(fields.get("version")),
            version_created=parse_time(fields.get("versioncreated")),
            received_at=received_at,
        )
    if flaw:
        raise flaw
    if isinstance(fields.get("version"), bool | list | dict):
        raise RefusedError("wrong_type", "version must be a number or a string")

    anchors: dict[Field, list[Anchor]] = {}
    title, body = _visible("title", _title(fields), anchors), _visible("body", _body(fields), anchors)
    may_be_blank = default_id and any(isinstance(fields.get(name), str) for name in ("title", "body"))
    if not title.strip() and not body.strip() and not may_be_blank:
        raise RefusedError("missing_text", "the record has neither a title nor a body")
    return Article(
        id=article_id,
        title=title,
        body=body,
        published_at=_time(*_first(fields, _PUBLISHED)),
        embargo_until=_embargo(fields),
        url=_url(fields),
        source=_string("source", fields.get("source"), MAX_LENGTH["source"]) or None,
        version=_version(fields.get("version")),
        version_created=_time(*_first(fields, ("versioncreated",))),
        received_at=received_at,
        anchors=anchors,
    )


def _first(fields: Fields, names: tuple[str, ...]) -> tuple[str, Any]:
    """The first of these fields that is not null or blank, with its name."""
    for name in names:
        if (value := fields.get(name)) is not None and (not isinstance(value, str) or value.strip()):
            return name, value
    return names[0], None


def _plain(word: str) -> str:
    """Width, case and padding do not count in a name or a status."""
    return unicodedata.normalize("NFKC", word).strip().lower() if len(word) < 100 else word


def _string(name: str, value: object, limit: int) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise RefusedError("wrong_type", f"{name} must be a string")
    if len(value) > limit:
        raise too_large(name, limit, "characters")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise RefusedError("invalid_encoding", f"{name} has a lone surrogate at character {error.start + 1}") from None
    return value


def _id(fields: Fields) -> str:
    name, value = _first(fields, ID)
    if value is None:
        raise RefusedError("missing_id", "the record has no id (in ninjs, uri)")
    if type(value) not in (str, int):
        raise RefusedError("wrong_type", f"{name} must be a string or an integer")
    article_id = _string(name, str(value), MAX_LENGTH["id"])
    if _CONTROL.search(article_id):
        raise RefusedError("invalid_id", f"{name} has a control character in it")
    return article_id


def _status(fields: Fields) -> Status:
    name, value = _first(fields, STATUS)
    if value is None:
        return "usable"
    if isinstance(value, str) and (status := _STATUSES.get(_plain(value))):
        return status
    raise RefusedError("invalid_status", f"{name} must be usable, withheld or canceled")


def _version(value: Any) -> float | None:
    """A version that is no number, as ninjs allows, gives no order."""
    if type(value) in (int, float, str):
        with suppress(ValueError, OverflowError):
            return number if math.isfinite(number := float(value)) else None
    return None


def _title(fields: Fields) -> Text:
    own = Text("title", fields.get("title"))
    if "uri" not in fields:
        return own if own.value is not None else ninjs.headline(fields) or own
    # In ninjs, `title` is the desk's name for the item, and not for readers.
    return ninjs.headline(fields) or (own if "id" in fields or "body" in fields else Text("title", None))


def _body(fields: Fields) -> Text:
    own = Text("body", fields.get("body"))
    return own if own.value not in (None, "") else ninjs.body(fields) or own


def _visible(field: Field, sent: Text, anchors: dict[Field, list[Anchor]]) -> str:
    text = _string(sent.name, sent.value, MAX_READ)
    if sent.is_html or (sent.is_html is None and looks_like_html(text)):
        text, anchors[field] = visible_text(text)
    if len(text) > (limit := MAX_LENGTH.get(field, MAX_CHARACTERS)):
        raise too_large(sent.name, limit, "characters")
    return text


def _url(fields: Fields) -> str | None:
    url, uri = fields.get("url"), fields.get("uri")
    if url is None and isinstance(uri, str) and uri.startswith(("http://", "https://")):
        url = uri
    return _string("url", url, MAX_LENGTH["url"]) or None


def _embargo(fields: Fields) -> datetime | None:
    name, value = _first(fields, _EMBARGO)
    if name == "embargoed" and value is False and "uri" not in fields:
        return None  # not ninjs, but a flag of the newsroom's own
    # As text, a small number such as the flag 1 is refused. As a number, it is a time long past.
    return _time(name, str(value) if isinstance(value, int | float) else value, "invalid_embargo")


def _time(name: str, value: object, reason: str = "invalid_time") -> datetime | None:
    if value is None:
        return None
    if time := parse_time(value):
        return time
    shown = f' "{value}"' if isinstance(value, str) and _QUOTABLE.fullmatch(value) else ""
    forms = "ISO 8601, RFC 2822, epoch seconds or 2027/1/2 9:00"
    raise RefusedError(reason, f"{name}{shown} cannot be read as one certain time; write it as {forms}")
