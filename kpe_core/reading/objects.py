"""Python's own values as articles, for the library: strings, dicts, and the rows of a pandas DataFrame."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, Protocol
from uuid import UUID

import numpy as np
from msgspec.structs import replace

from kpe_core.article import Article, RefusedError
from kpe_core.reading.record import to_article
from kpe_core.reading.times import parse_time


class Row(Protocol):
    """A pandas Series, or anything else that gives its fields as a dict."""

    def to_dict(self) -> Any: ...


type ArticleLike = str | Article | Mapping[str, Any] | Row
"""A text, which is taken as a body; an Article; or a record as the service reads it, as a dict or a row."""


def as_list(values: Iterable[ArticleLike]) -> list[ArticleLike]:
    """The items of a list or a Series, or the rows of a DataFrame."""
    if isinstance(values, str | Mapping):
        raise TypeError(f"expected a list of articles, not one {type(values).__name__}")
    if hasattr(values, "columns") and hasattr(values, "reset_index"):
        frame: Any = values
        has_own_field = any(name and name not in frame.columns for name in frame.index.names)
        values = frame.reset_index(drop=not has_own_field).to_dict("records")
    return list(values)


def as_articles(values: Iterable[ArticleLike]) -> list[Article]:
    """Read a list, a DataFrame or a Series of texts. An article with no id is known by its place, from "0"."""
    items = as_list(values)
    articles = [as_article(value, str(place)) for place, value in enumerate(items)]
    uses = Counter(article.id for article in articles)
    # A place that is another article's own id gets a mark, or one would count as a correction of the other.
    return [
        replace(article, id=as_article(value, f"#{place}").id)
        if article.id == str(place) and uses[article.id] > 1
        else article
        for place, (value, article) in enumerate(zip(items, articles, strict=True))
    ]


def as_article(value: ArticleLike, default_id: str = "text") -> Article:
    """Read one article as the service would. Unlike there, it needs no id, and its text may be blank.

    Raises:
        RefusedError: A `ValueError` that names the article and the cause.
    """
    if isinstance(value, Article):
        return value
    fields = _fields(value)
    received_at = parse_time(fields.get("received_at")) or datetime.now(UTC)
    try:
        return to_article(fields, received_at, default_id=default_id)
    except RefusedError as error:
        name = str(fields.get("id") or fields.get("uri") or default_id)[:100]
        raise RefusedError(error.reason, f"article {name!r}: {error}") from None


def _fields(value: Any) -> dict[str, Any]:
    if isinstance(value, str) or _is_missing(value):
        return {"body": _plain(value) or ""}
    if hasattr(value, "columns") and hasattr(value, "reset_index") and value.ndim > 1:
        raise TypeError("expected one article, not a DataFrame; give that to extract_all or link")
    if hasattr(value, "to_dict"):
        value = value.to_dict()
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if not isinstance(value, Mapping):
        raise TypeError(f"expected a str, a dict or an Article, not {type(value).__name__}")
    fields: dict[str, Any] = _plain(value)
    return fields


def _is_missing(value: object) -> bool:
    """Whether it is one of the ways in which pandas and numpy leave a cell empty."""
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    if isinstance(value, np.datetime64):
        return bool(np.isnat(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _plain(value: object) -> Any:
    """The value as JSON would have brought it."""
    if _is_missing(value):
        return None
    match value:
        case Mapping():
            return {str(name): _plain(inner) for name, inner in value.items()}
        case list() | tuple() | set() | np.ndarray():
            return [_plain(inner) for inner in value]
        case date():
            return value.isoformat()
        case np.datetime64() | UUID():
            return str(value)
        case np.generic():
            return _plain(value.item())
        case float() | Decimal():  # one empty cell turns a column of whole numbers, such as ids, into floats
            return int(value) if float(value).is_integer() and abs(float(value)) < 2**53 else float(value)
    return value
