from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kpe_core.reading.times import parse_time

NINE_IN_JAPAN = datetime(2027, 1, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    "value",
    [
        "2027-01-02T09:00:00+09:00",
        "2027-01-02T00:00:00.000Z",
        "2027-01-02t00:00:00z",
        "2027-01-02 09:00",
        "2027-01-02 09:00:00 +0900",
        "2027-01-02 00:00:00 UTC",
        "20270102T090000+0900",
        "Sat, 02 Jan 2027 09:00:00 +0900",
        "Sat, 02 Jan 2027 09:00:00 JST",
        "Sat, 02 Jan 2027 00:00:00 -0000",
        "Fri, 1 Jan 2027 19:00 EST",
        "2 Jan 2027 00:00:00 GMT",
        1798848000,
        1798848000.0,
        "1798848000",
        1798848000000,
        "202701020900",
        20270102090000,
        "2027/1/2 9:00",
        " 2027/01/02  09:00:00 ",
        "2027/1/2 9:00 AM",
        "２０２７／１／２　９：００",
        "2027年1月2日 9時",
        "2027年1月2日（土）午前9時00分",
        "令和9年1月2日 9:00",
    ],
)
def test_spellings_of_one_time(value):
    assert parse_time(value) == NINE_IN_JAPAN


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        ("2027-01-02", "2027-01-02T00:00+09:00"),
        (20270102, "2027-01-02T00:00+09:00"),
        ("2027/1/2 25:30", "2027-01-03T01:30+09:00"),
        ("2027-01-02T24:00:00Z", "2027-01-03T00:00Z"),
        ("2027/1/2 12:05 AM", "2027-01-02T00:05+09:00"),
        ("2027年1月2日午後3時", "2027-01-02T15:00+09:00"),
        (0, "1970-01-01T00:00Z"),
        ("9999-12-31", "9999-12-31T00:00+09:00"),
    ],
)
def test_other_times(value, meant):
    assert parse_time(value) == datetime.fromisoformat(meant)


@pytest.mark.parametrize(
    "value",
    [
        *("01/02/2027", "27/1/2", "2027", "46389.375", "2027-02-30", "2027/1/2 9", "2027/1/2 9:61", "明日", "true"),
        *("Sat, 02 Jan 2027 09:00:00 CET", "2027年1月2日午後12時", "2027/1/2 13:00 PM", "0001-01-01T00:00:00Z"),
        *("9999-12-31T23:59:59-12:00", "2027-01-02-05:00", True, None, [], {}, float("nan"), float("inf"), 10**400),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_uncertain_time_is_not_guessed(value):
    assert parse_time(value) is None


@given(st.text("0123456789-/:.+ TZ年月日時分") | st.floats() | st.integers())
def test_anything_gives_a_zoned_time_or_none(value):
    time = parse_time(value)
    assert time is None or time.tzinfo
