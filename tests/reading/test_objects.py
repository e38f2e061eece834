"""The library reads what the service reads. All text here is invented."""

import json
from datetime import UTC, date, datetime, timedelta
from uuid import UUID

import numpy as np
import pandas as pd
import pytest

from kpe_core import Extractor, extract, link
from kpe_core.article import JAPAN
from kpe_core.reading.messages import parse_record
from kpe_core.reading.objects import as_article, as_articles

STORY = {"id": "a", "title": "北浜線が運休", "body": "潮見鉄道の北浜線は土砂崩れで運休している。"}
TOMORROW = datetime.now(UTC) + timedelta(days=1)


@pytest.mark.parametrize(
    "record",
    [
        STORY | {"body": '<p class="lead">北浜線が<b>運休</b></p>', "publishedAt": "2026/1/2 9:00", "version": "2"},
        {"uri": "u", "headlines": [{"value": "運休"}], "bodies": [{"contentType": "text/html", "value": "R&amp;D"}]},
        STORY | {"pubstatus": "canceled"},
        STORY | {"embargoUntil": "2099-01-01"},
    ],
)
def test_a_dict_is_read_as_its_json_is(record):
    article = as_article(record)
    assert article == parse_record(json.dumps(record).encode(), article.received_at)


@pytest.mark.parametrize("hiding", [{"pubstatus": "canceled"}, {"status": "withheld"}, {"embargoUntil": TOMORROW}])
def test_what_readers_may_not_see_gives_nothing(hiding):
    assert extract(STORY | hiding, "tf-noun") == []
    assert list(link([STORY | hiding, STORY | {"id": "b"}])) == ["b"]


def test_a_date_in_the_future_gives_nothing_but_a_fast_clock_does_no_harm():
    soon = datetime.now(UTC) + timedelta(minutes=3)
    early, fast = Extractor("tf-noun").extract_all([STORY | {"published_at": time} for time in (TOMORROW, soon)])
    assert not early
    assert fast


def test_a_string_may_be_html():
    sent = '<div class="article"><a href="/news">地震</a></div>'
    [phrase] = extract(sent, "tf-noun")
    assert phrase.text == sent[phrase.spans[0].start : phrase.spans[0].end] == "地震"


FRAME = pd.DataFrame(
    {
        "id": [1, 2, np.nan],
        "title": pd.array(["運休", "再開", pd.NA], dtype="string"),
        "body": ["大雨", np.nan, "晴れ"],
        "published_at": pd.to_datetime(["2026-01-02 09:00", None, None]),
        "version": pd.array([3, pd.NA, pd.NA], dtype="Int64"),
        "embargo_until": pd.NaT,
    }
)


@pytest.mark.parametrize(
    "rows",
    [FRAME, FRAME.set_index("id"), FRAME.to_dict("records"), [*FRAME.itertuples()], [r for _, r in FRAME.iterrows()]],
    ids=["frame", "indexed", "dicts", "tuples", "series"],
)
def test_pandas_rows_are_taken_as_they_come(rows):
    assert [(a.id, a.title, a.body, a.published_at, a.version, a.embargo_until) for a in as_articles(rows)] == [
        ("1", "運休", "大雨", datetime(2026, 1, 2, 9, tzinfo=JAPAN), 3, None),
        ("2", "再開", "", None, None, None),
        ("#2", "", "晴れ", None, None, None),
    ]


def test_a_column_of_texts_may_have_gaps():
    assert [article.body for article in as_articles(FRAME["body"])] == ["大雨", "", "晴れ"]


@pytest.mark.parametrize("day", [date(2026, 1, 2), np.datetime64("2026-01-02T00:00", "ns"), pd.Timestamp("2026-01-02")])
@pytest.mark.parametrize("id_", [np.int64(7), np.str_("x"), UUID(int=7)])
def test_scalars_of_other_types(day, id_):
    article = as_article(
        {"id": id_, "title": np.str_("雨"), "published_at": day, "embargo_until": np.datetime64("NaT", "s")}
    )
    assert (article.id, article.published_at) == (str(id_), datetime(2026, 1, 2, tzinfo=JAPAN))
