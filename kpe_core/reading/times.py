"""Times as feeds and spreadsheets write them. One that could be read in two ways is not read."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from kpe_core.article import JAPAN, RefusedError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925}
_COMPACT = re.compile(r"((?:19|2\d)\d{6})(\d{4}|\d{6})?")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_YEAR_FIRST = re.compile(
    r"""(?:(?P<year>\d{4})|(?P<era>令和|平成|昭和)(?P<era_year>\d\d?|元))
    \ ?[-/.年]\ ?(?P<month>\d\d?)[-/.月]\ ?(?P<day>\d\d?)(?!\d)日?\ ?(?:\([月火水木金土日]\))?
    (?:[T\ ]?(?P<half>午前|午後)?\ ?(?P<hour>[012]?\d)(?::(?=\d)|時)
       (?:(?P<minute>[0-5]?\d)(?:[:分](?:(?P<second>[0-5]?\d(?:\.\d+)?)秒?)?)?)?
       \ ?(?P<meridiem>AM|PM)?\ ?(?P<zone>JST|UTC|GMT|Z|[-+]\d\d(?::?\d\d)?)?)?""",
    re.VERBOSE,
)
_RFC_2822 = re.compile(
    r"(?:[A-Z]{3},? ?)?\d\d? [A-Z]{3,9} \d{2,4} \d\d?:\d\d(?::\d\d)? ?([-+]\d{4}|[A-Z]*)(?: \(.*\))?"
)
_QUOTABLE = re.compile(r"(?=.{1,40}\Z)\w{0,9},? ?\d[ -~]*", re.ASCII)


def read_time(name: str, value: object, reason: str = "invalid_time") -> datetime:
    """The time in a field, or a refusal that names the field."""
    if time := parse_time(value):
        return time
    shown = f' "{value}"' if isinstance(value, str) and _QUOTABLE.fullmatch(value) else ""
    forms = "ISO 8601, RFC 2822, epoch seconds or 2027/1/2 9:00"
    raise RefusedError(reason, f"{name}{shown} cannot be read as one certain time; write it as {forms}")


def parse_time(value: object) -> datetime | None:
    """The time that a JSON value names, or None if it names none for certain. No zone means Japan time."""
    with suppress(ValueError, OverflowError):
        time = _from_text(value) if isinstance(value, str) else _from_number(value)
        time = time if time.tzinfo else time.replace(tzinfo=JAPAN)
        # Year 1 is how some languages say "not set", and year 9999 can overflow on the way to another zone.
        if min(time.astimezone(UTC).year, time.astimezone(JAPAN).year) >= 1000:
            return time
    return None


def _from_number(value: object) -> datetime:
    if not isinstance(value, int | float) or isinstance(value, bool):
        raise ValueError
    if compact := _COMPACT.fullmatch(str(value)):  # 20270102 is no time in 1970
        return datetime.fromisoformat(f"{compact[1]}T{compact[2] or '00'}")
    if abs(value) >= 1e14:  # microseconds, as Debezium sends them, or nanoseconds
        return _EPOCH + timedelta(microseconds=value if abs(value) < 1e17 else value // 1000)
    return _EPOCH + (timedelta(seconds=value) if abs(value) < 1e11 else timedelta(milliseconds=value))


def _from_text(text: str) -> datetime:
    if len(text) > 100:
        raise ValueError
    text = " ".join(unicodedata.normalize("NFKC", text).upper().split())
    if number := _NUMBER.fullmatch(text):
        if 0 < abs(float(text)) < 1e8 and not _COMPACT.fullmatch(text):
            raise ValueError  # a year, a flag or a spreadsheet's count of days, more likely than a time before 1973
        return _from_number(float(text) if number[1] else int(text))
    with suppress(ValueError):
        if text[10:11] not in ("+", "-"):  # which Python would take for the T, and the zone for the hour
            return datetime.fromisoformat(text)
    if match := _YEAR_FIRST.fullmatch(text):
        return _from_parts(match.groupdict(""))
    if match := _RFC_2822.fullmatch(text := re.sub(r"(?<=[-+]\d\d):(?=\d\d$)", "", text)):  # feeds write +09:00
        time = parsedate_to_datetime(text)
        if match[1] == "-0000":
            return time.replace(tzinfo=UTC)
        if time.tzinfo or match[1] in ("", "JST"):
            return time
    raise ValueError


def _from_parts(part: dict[str, str]) -> datetime:
    year = _ERAS[part["era"]] + int(part["era_year"].replace("元", "1")) if part["era"] else int(part["year"])
    hour = int(part["hour"] or 0)
    if part["meridiem"] or part["half"]:
        if hour > 12 or (part["half"] and hour == 12):  # 午後12時 is noon to some and midnight to others
            raise ValueError
        hour = hour % 12 + (12 if part["meridiem"] == "PM" or part["half"] == "午後" else 0)
    zone = {"": "+09", "JST": "+09", "UTC": "Z", "GMT": "Z"}.get(part["zone"], part["zone"])
    midnight = datetime.fromisoformat(f"{year:04}-{part['month']:0>2}-{part['day']:0>2}T00:00{zone}")
    # Added rather than set, since broadcasters write 25:00 for one in the morning.
    return midnight + timedelta(hours=hour, minutes=int(part["minute"] or 0), seconds=float(part["second"] or 0))
