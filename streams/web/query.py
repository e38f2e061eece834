"""Reading a query string. A value that cannot be read is refused, with its name."""

import re
from collections.abc import Callable, Mapping

from kpe_core.linking.storage.store import END_OF_TIME
from kpe_core.reading.limits import MAX_LENGTH
from kpe_core.reading.times import parse_time
from streams.web.errors import ApiError

type Query = Mapping[str, str]

PAGE, MAX_PAGE, MAX_OFFSET = 20, 100, 1_000_000
_WHOLE_DAY = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?")


def text(query: Query, name: str) -> str:
    if not 0 < len(value := query.get(name, "")) <= MAX_LENGTH["id"]:
        raise ApiError(400, "bad_request", f"{name} must be given, in {MAX_LENGTH['id']} characters at most")
    return value.encode(errors="replace").decode()


def optional_text(query: Query, name: str) -> str | None:
    return text(query, name) if query.get(name) else None


def number(query: Query, name: str, default: int, allowed: range) -> int:
    value = query.get(name, str(default))
    if not (value.isdecimal() and len(value) < 10 and int(value) in allowed):
        raise ApiError(400, "bad_request", f"{name} must be a whole number from {allowed[0]} to {allowed[-1]:,}")
    return int(value)


def since(query: Query) -> int:
    """`from`, in epoch seconds."""
    return _time(query, "from") if query.get("from") else -END_OF_TIME


def until(query: Query) -> int:
    """`to`, in epoch seconds. A date with no time stands for its last second in Japan."""
    if not query.get("to"):
        return END_OF_TIME
    return _time(query, "to") + (86_399 if _WHOLE_DAY.fullmatch(query["to"]) else 0)


def page[T](query: Query, read: Callable[[int, int], list[T]]) -> tuple[list[T], int | None]:
    """The items that `offset` and `limit` ask for, and the next offset."""
    offset = number(query, "offset", 0, range(MAX_OFFSET + 1))
    limit = number(query, "limit", PAGE, range(1, MAX_PAGE + 1))
    items = read(offset, limit + 1)
    return items[:limit], offset + limit if len(items) > limit else None


def _time(query: Query, name: str) -> int:
    if not (time := parse_time(text(query, name))):
        raise ApiError(400, "bad_request", f"{name} must be a date such as 2027-01-31, or a time in ISO 8601")
    return int(time.timestamp())
