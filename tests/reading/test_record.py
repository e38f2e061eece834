import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kpe_core.article import JAPAN, MAX_CHARACTERS, Article, RefusedError
from kpe_core.packing import pack, unpack
from kpe_core.reading.messages import parse_record, read_message

NOW = datetime(2027, 1, 5, tzinfo=UTC)
FIRST, SECOND, THIRD = (datetime(2027, 1, day, 9, tzinfo=JAPAN) for day in (1, 2, 3))
GOOD = {"id": "a1", "title": "極秘の見出し", "body": "極秘の本文"}


def parse(record):
    return parse_record(record if isinstance(record, bytes | None) else json.dumps(record).encode(), NOW)


def test_own_form():
    sent = {"id": 7, "title": "運休", "body": "a<b", "published_at": "2027-01-01T09:00", "version": 2, "desk": [1]}
    sent |= {"status": "usable", "embargo_until": "2027/1/3 9:00", "url": "https://news.example/7", "source": "潮見"}
    assert parse(sent) == Article(
        id="7",
        title="運休",
        body="a<b",
        published_at=FIRST,
        version=2,
        embargo_until=THIRD,
        url="https://news.example/7",
        source="潮見",
        received_at=NOW,
    )


def test_null_is_as_good_as_absent():
    nulls = dict.fromkeys(["title", "published_at", "version", "status", "embargo_until", "url", "source"])
    assert parse(GOOD | nulls) == Article(id="a1", body=GOOD["body"], received_at=NOW)


TIMES = {"firstcreated": FIRST.isoformat(), "versioncreated": SECOND.isoformat(), "embargoed": THIRD.isoformat()}
HEADLINES = [{"role": "short", "value": "運休"}, {"role": "main", "value": "北浜線が運休"}]


@pytest.mark.parametrize(
    "item",
    [
        TIMES | {"headline_short": "運休", "headline": "北浜線が運休", "body_xhtml": "<p>雨</p>", "body_text": "大雨"},
        TIMES | {"headlines": HEADLINES, "bodies": [{"role": "lead", "value": "雨"}, {"value": "大雨"}]},
        {
            "firstCreated": FIRST.isoformat(),
            "versionCreated": SECOND.isoformat(),
            "embargoedUntil": THIRD.isoformat(),
            "pubStatus": "usable",
            "headlines": HEADLINES,
            "bodies": [{"contentType": "text/html", "value": "雨"}, {"contentType": "text/plain", "value": "大雨"}],
        },
    ],
    ids=["1", "2", "3"],
)
def test_ninjs(item):
    assert parse({"uri": "urn:x:1", "title": "仮見出し", "version": "final"} | item) == Article(
        id="urn:x:1",
        title="北浜線が運休",
        body="大雨",
        published_at=FIRST,
        version_created=SECOND,
        embargo_until=THIRD,
        received_at=NOW,
    )


def test_a_declared_type_decides_whether_text_is_html():
    assert parse({"uri": "u", "body_text": "<p>を使う</p>"}).body == "<p>を使う</p>"
    assert parse({"id": "a", "title": "雨", "body_class": "wide"}).body == ""
    assert parse({"uri": "u", "body_html": "R&amp;D"}).body == "R&D"
    assert parse({"uri": "u", "title": "仮見出し", "body_text": "雨"}).title == ""


def test_spans_index_html_as_it_was_sent():
    sent = "<p>𠮷田の<b>北浜</b>線</p>"
    article = parse({"id": "a", "body": sent})
    assert sent[slice(*article.span(start := article.text.rindex("北浜線"), start + 3)[1:])] == "北浜</b>線"


@pytest.mark.parametrize(
    ("sent", "version"), [("12", 12), (1.5, 1.5), ("1.10", "1.10"), (" ２.０.１", "2.0.1"), ("v2", None), ("nan", None)]
)
def test_a_version_is_a_number_or_dotted_numbers(sent, version):
    assert parse(GOOD | {"version": sent}).version == Article(id="a", version=sent).version == version


@pytest.mark.parametrize("name", ["embargoUntil", "Embargo_Until", "ｅｍｂａｒｇｏ＿ｕｎｔｉｌ", "embargoed"])
def test_an_embargo_is_kept_under_its_other_names(name):
    assert parse(GOOD | {name: THIRD.isoformat()}).embargo_until == THIRD


FLAWS = [
    ({"title": 5}, "wrong_type"),
    ({"body": ["極秘"]}, "wrong_type"),
    ({"body": None, "bodies": "極秘"}, "wrong_type"),
    ({"version": True}, "wrong_type"),
    ({"url": {}}, "wrong_type"),
    ({"title": " ", "body": "<p></p>"}, "missing_text"),
    ({"body": "極秘\ud800"}, "invalid_encoding"),
    ({"published_at": "極秘の本文"}, "invalid_time"),
    ({"versioncreated": "soon"}, "invalid_time"),
    *(({"embargo_until": bad}, "invalid_embargo") for bad in ("明朝", True, False, 1, 46389, [], float("nan"))),
    ({"uri": "u", "embargoed": True}, "invalid_embargo"),
    ({"body": "雨" * MAX_CHARACTERS}, "too_large"),
    ({"body": "雨" * 1_000_000}, "too_large"),
    *(({name: "極秘" * 3000}, "too_large") for name in ("title", "url", "source")),
]


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        *((GOOD | flaw, reason) for flaw, reason in FLAWS),
        *((GOOD | {"id": bad}, "wrong_type") for bad in (True, 1.5, ["a"])),
        *((GOOD | {"id": bad}, "missing_id") for bad in (None, "", " ")),
        (GOOD | {"id": "a\x1b[2J"}, "invalid_id"),
        (GOOD | {"id": "a" * 513}, "too_large"),
        (GOOD | {"status": "maybe"}, "invalid_status"),
        (GOOD | {"status": ["usable"]}, "invalid_status"),
        (None, "empty_record"),
        ('{"id": "a", "title": "極秘'.encode(), "invalid_json"),
        ('{"id": "a", "title": "極秘の表"}'.encode("cp932"), "invalid_encoding"),
        (b'{"id": ' + b"1" * 5000 + b"}", "invalid_json"),
        (b"[" * 100_000, "too_deep"),
        (b" " * 9_000_000, "too_large"),
        ([GOOD], "not_an_object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_has_a_reason_and_never_quotes_the_text(record, reason):
    with pytest.raises(RefusedError) as refusal:
        parse(record)
    assert refusal.value.reason == reason
    assert "極秘" not in refusal.value.message


@pytest.mark.parametrize("flaw", [flaw for flaw, _ in FLAWS], ids=lambda flaw: next(iter(flaw)))
def test_a_withdrawal_survives_a_flaw_in_what_it_does_not_need(flaw):
    assert parse(GOOD | flaw | {"status": "withheld"}) == Article(id="a1", status="withheld", received_at=NOW)


def test_a_withdrawal_survives_bad_bytes_and_keeps_its_place_among_versions():
    article = parse(b'{"uri": "u", "pubStatus": "Cancelled", "version": "3", "headline": "\xff"}')
    assert (article.id, article.status, article.version) == ("u", "canceled", 3)


def test_a_status_may_be_typed_in_full_width():
    assert parse({"id": "a", "status": "Ｗｉｔｈｈｅｌｄ　"}).status == "withheld"


def test_the_id_of_a_refused_record():
    assert read_message(b'{"id": 7, "embargo_until": "?"}', NOW)[0].article_id == "7"
    assert read_message(b"{", NOW)[0].article_id is None


NAMES = "id uri title body status version published_at embargoed url headlines bodies body_html value role contentType"
KEYS = st.sampled_from(NAMES.split())
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner), max_leaves=4)


@given(st.binary() | st.dictionaries(KEYS, VALUES, max_size=3).map(lambda fields: GOOD | fields))
def test_anything_is_refused_or_becomes_an_article_that_can_be_stored(record):
    try:
        article = parse(record)
    except RefusedError as error:
        error.message.encode()
    else:
        assert unpack(pack(article), Article) == article
