"""The fields of one record become an article or a refusal. Every way into kpe comes through `to_article`.

Refusals are logged, and an article may be under embargo, so their messages never quote its text.
"""

import re
from contextlib import suppress
from datetime import datetime

from kpe_core.article import MAX_CHARACTERS, Anchor, Article, Field, RefusedError, as_version
from kpe_core.reading import debezium, texts
from kpe_core.reading.limits import MAX_LENGTH, MAX_READ, MAX_SECTIONS, too_large
from kpe_core.reading.markup import looks_like_html, visible_text
from kpe_core.reading.names import Fields, Lookup
from kpe_core.reading.status import Publishing
from kpe_core.reading.times import parse_time, read_time

# The names that each meaning goes by, in order of preference.
ID = ("id", "uri")
_PUBLISHED = ("published_at", "firstcreated", "versioncreated")
_ALSO_PUBLISHED = (
    "published",
    "pub_date",
    "date_published",
    "publish_date",
    "post_date",
    "公開日時",
    "配信日時",
    "公開日",
)
_SUBJECTS = ("subjects", "subject", "section", "categories", "category", "カテゴリ", "カテゴリー")

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")


def to_article(
    fields: Fields, received_at: datetime, *, flaw: RefusedError | None = None, default_id: str = ""
) -> Article:
    """Read a record in kpe's own form, as ninjs, or as a Debezium change.

    Args:
        fields: The record, as JSON would bring it.
        received_at: Its timestamp.
        flaw: A fault found in reading it, which refuses it unless it is a withdrawal.
        default_id: Given by the library, whose articles need no id, and whose text may be blank.
    """
    record = Lookup(fields := debezium.row_of(fields))
    publishing = Publishing(fields, received_at)
    try:
        article_id, status = _id(record, default_id), publishing.status()
    except RefusedError as error:
        raise flaw or error from None
    version, version_created = record.get("version"), record.first("versioncreated")
    if status != "usable":
        # A refusal would leave the article up, so whatever else cannot be read is passed over.
        created = parse_time(version_created[1])
        return Article(
            id=article_id, status=status, version=as_version(version), version_created=created, received_at=received_at
        )
    if flaw:
        raise flaw
    if isinstance(version, bool | list | dict):
        raise RefusedError("wrong_type", "version must be a number or a string")

    anchors: dict[Field, list[Anchor]] = {}
    title, body = _visible("title", texts.headline(record), anchors), _visible("body", texts.body(record), anchors)
    may_be_blank = default_id and any(isinstance(fields.get(name), str) for name in ("title", "body"))
    if not title.strip() and not body.strip() and not may_be_blank:
        raise RefusedError("missing_text", "the record has neither a title nor a body")
    return Article(
        id=article_id,
        title=title,
        body=body,
        published_at=_time(*record.first(*_PUBLISHED)) or _other_date(record),
        embargo_until=publishing.embargo(),
        url=_url(record),
        source=_string("source", record.get("source"), MAX_LENGTH["source"]) or None,
        sections=_sections(record),
        version=as_version(version),
        version_created=_time(*version_created),
        received_at=received_at,
        anchors=anchors,
    )


def id_of(fields: Fields) -> str | None:
    """The article that a refused record was about, if that much can be read."""
    with suppress(RefusedError):
        return _id(Lookup(debezium.row_of(fields)))
    return None


def _string(name: str, value: object, limit: int) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise RefusedError("wrong_type", f"{name} must be a string")
    if len(value) > limit:
        raise too_large(name, limit, "characters")
    if value == debezium.UNAVAILABLE:
        raise RefusedError("unread_text", f"Debezium left out {name}; give the table REPLICA IDENTITY FULL")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise RefusedError("invalid_encoding", f"{name} has a lone surrogate at character {error.start + 1}") from None
    return value


def _id(record: Lookup, default: str = "") -> str:
    name, value = record.first(*ID)
    if value is None and not (value := default):
        raise RefusedError("missing_id", "the record has no id (in ninjs, uri)")
    if type(value) not in (str, int):
        raise RefusedError("wrong_type", f"{name} must be a string or an integer")
    article_id = _string(name, str(value), MAX_LENGTH["id"])
    if _CONTROL.search(article_id):
        raise RefusedError("invalid_id", f"{name} has a control character in it")
    return article_id


def _visible(field: Field, sent: texts.Text, anchors: dict[Field, list[Anchor]]) -> str:
    text = _string(sent.name, sent.value, MAX_READ)
    if sent.is_html or (sent.is_html is None and looks_like_html(text)):
        text, anchors[field] = visible_text(text)
    if len(text) > (limit := MAX_LENGTH.get(field, MAX_CHARACTERS)):
        raise too_large(sent.name, limit, "characters")
    return text


def _url(record: Lookup) -> str | None:
    url, uri = record.get("url"), record.get("uri")
    if url is None and isinstance(uri, str) and uri.startswith(("http://", "https://")):
        url = uri
    return _string("url", url, MAX_LENGTH["url"]) or None


def _sections(record: Lookup) -> tuple[str, ...]:
    """`sections` must be right. Of subjects and categories, which kpe did not ask for, it takes what fits."""
    own = record.get("sections")
    sent = record.get(*_SUBJECTS) if own is None else own
    names: list[str] = []
    for entry in sent if isinstance(sent, list) else [sent]:
        name = entry.get("name") if isinstance(entry, dict) and (own is None or "name" in entry) else entry
        try:
            if (name := _string("each of sections", name, MAX_READ).strip()) and name not in names:
                if len(names) == MAX_SECTIONS:
                    raise too_large("sections", MAX_SECTIONS, "names")
                _string("sections", "".join([*names, name]), MAX_LENGTH["sections"])
                names.append(name)
        except RefusedError:
            if own is not None:
                raise
    return tuple(names)


def _time(name: str, value: object) -> datetime | None:
    return None if value is None else read_time(name, value)


def _other_date(record: Lookup) -> datetime | None:
    name, value = record.first(*_ALSO_PUBLISHED)
    if name.lower() == "published":  # which may be a flag
        return parse_time(value) if isinstance(value, str) and len(value) > 1 else None
    return _time(name, value)
