import csv
import io
import json
import os

import pytest

from kpe_core.article import MAX_CHARACTERS, RefusedError
from kpe_core.reading.files import Record, Refusal, read_articles, read_records
from kpe_core.reading.messages import parse_record
from streams import samples

ROWS = [
    {"id": "1", "title": '髙橋氏の"表"①', "body": "雨,風\t{[\n雪\\", "published_at": "2027/1/2 9:00", "story": "s"},
    {"id": "2", "title": "再開]}", "body": "晴れ", "published_at": "2027/1/3 9:00", "story": "t"},
]
ONE, TWO = (json.dumps(row, ensure_ascii=False) for row in ROWS)


def read(data, encoding="utf-8"):
    return list(read_records(io.BytesIO(data.encode() if isinstance(data, str) else data), encoding))


def outcomes(data, encoding="utf-8"):
    return [(item.line, item.article.id if isinstance(item, Record) else item.reason) for item in read(data, encoding)]


def table(rename=str, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([map(rename, ROWS[0]), *(row.values() for row in ROWS)])
    return text.getvalue()


FORMS = {
    "lines": f"{ONE}\n{TWO}",
    "windows": f"\ufeff\r\n{ONE}\r\n \r\n{TWO}\r\n\x1a",
    "joined files": f"\ufeff{ONE}\n\ufeff{TWO}\n",
    "array": json.dumps(ROWS),
    "array of lines": f"[\n{ONE},\n{TWO}\n]\n",
    "pretty array": json.dumps(ROWS, indent=2),
    "unindented array": json.dumps(ROWS, indent=0),
    "pretty objects": "\n".join(json.dumps(row, indent="\t") for row in ROWS),
    "csv": table(),
    "excel": "\ufeff" + table(str.upper, quoting=csv.QUOTE_ALL) + ",,,,\r\n",
    "tsv": table(lambda name: name.replace("_", " ").title(), delimiter="\t"),
    "semicolons": table(delimiter=";"),
    "titled table": "[記事一覧],,\n\n" + table(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_articles_and_values_that_the_service_reads_alike(form):
    records = read(FORMS[form])
    for record, row in zip(records, ROWS, strict=True):
        assert json.loads(record.value) == row
        assert (record.article.title, record.article.body) == (row["title"], row["body"])
        assert parse_record(record.value, record.article.received_at) == record.article


@pytest.mark.parametrize(("saved", "named"), [("cp932", "Shift_JIS"), ("cp932", "sjis"), ("utf-16", "utf-16")])
@pytest.mark.parametrize("form", ["lines", "tsv"])
def test_another_encoding_is_read_when_named_and_refused_when_not(form, saved, named):
    data = FORMS[form].encode(saved)
    assert [record.article.title for record in read(data, named)] == [row["title"] for row in ROWS]
    assert all(item.reason == "invalid_encoding" and "--encoding" in item.message for item in read(data))


@pytest.mark.parametrize("name", ["klingon", "base64"])
def test_an_unknown_encoding(name):
    with pytest.raises(ValueError, match="not an encoding"):
        read(ONE, name)


@pytest.mark.parametrize(
    "bad",
    [
        *(
            "oops",
            "\0\0\0",
            "{",
            '{"id": "x", "title": "雨',
            '{"id": "x", "tags": ["a",',
            '{"id": "x", "body":',
            "[1, 2]",
            "null",
        ),
        *(
            '{"id": "x", "title": "雨"}, "embargo_until": "2099-01-01"}',
            "[" * 5000,
            '{"a":' * 5000,
            "{" + "x" * 8_100_000,
        ),
        '{"id": "x", "body": "' + "x" * 8_100_000 + '"}',
    ],
    ids=lambda bad: bad[:20],
)
def test_a_bad_line_is_reported_by_number_and_the_rest_go_on(bad):
    items = read("\n".join([bad, ONE, "", bad, TWO, bad]))
    assert [(type(item), item.line) for item in items] == [
        (Refusal, 1),
        (Record, 2),
        (Refusal, 4),
        (Record, 5),
        (Refusal, 6),
    ]


def test_a_bad_item_in_an_array_is_named_and_a_cut_array_is_noticed():
    first, bad, second, end = read(f"[{ONE}, null, {TWO},")
    assert (first.article.id, second.article.id) == ("1", "2")
    assert str(bad) == "line 1: item 2: a record must be one JSON object (not_an_object)"
    assert "cut short" in end.message


def test_a_pretty_record_that_is_not_closed_does_not_take_the_next():
    one, two = (json.dumps(row, indent=1) for row in ROWS)
    assert outcomes(f"{one[:-1]}{two}") == [(1, "invalid_json"), (7, "2")]


def test_an_array_on_one_line_may_be_longer_than_a_record():
    assert len(read(json.dumps([{"id": n, "body": "x" * 100_000} for n in range(90)]))) == 90


def test_an_item_nested_in_a_pretty_record_is_not_an_article():
    item = {"uri": "a", "headline": "雨", "associations": [{"uri": "photo", "headline": "写真"}]}
    for indent in (0, 2):
        assert outcomes(json.dumps(item, indent=indent)) == [(1, "a")]


def test_bad_rows_are_reported_by_their_first_line():
    rows = 'id,body,embargo_until\na,"雨\n風",\nb,雨,風,2099-01-01\nc,雨\nd,"雨,\ne,晴れ,\nf,"曇り",\n'
    assert outcomes(rows) == [(2, "a"), (4, "invalid_row"), (5, "invalid_row"), (6, "invalid_row"), (7, "e"), (8, "f")]


def test_tsv_without_quoting_keeps_its_quotes():
    assert read('id\ttitle\na\t"奇跡"の生還\n')[0].article.title == '"奇跡"の生還'


def test_a_table_holds_the_longest_body_and_its_labels():
    [record] = read(f"id,body,Keyphrases\na,{'雨' * MAX_CHARACTERS},大雨; 警報\n")
    assert json.loads(record.value)["keyphrases"] == ["大雨", "警報"]


def test_a_file_of_no_known_form_is_one_refusal():
    assert outcomes("title,body\n" + "雨,風\n" * 500) == [(1, "unknown_format")]
    assert outcomes("") == outcomes("\n\n") == outcomes("[]") == outcomes("id,title\n") == []


def test_what_is_accepted_fits_kafka():
    longest = {"id": "a", "body": "𠮷" * MAX_CHARACTERS}
    padded = {"id": "b", "title": "雨", "photo": "x" * 1_000_000}
    kept, refused, withdrawal = read("\n".join(map(json.dumps, [longest, padded, padded | {"status": "canceled"}])))
    assert json.loads(kept.value) == longest
    assert len(kept.value) < 990_000
    assert refused.reason == "too_large"
    assert len(withdrawal.value) < 100
    assert parse_record(withdrawal.value, withdrawal.article.received_at) == withdrawal.article


def test_a_withdrawal_with_bad_bytes_is_sent_on_without_them():
    [record] = read(b'{"id": "a", "status": "withheld", "version": 2, "title": "\xff"}')
    assert json.loads(record.value)["version"] == 2


def test_the_later_line_is_the_newer():
    stamps = [record.article.received_at for record in read(f"{ONE}\n{TWO}\n" * 500)][::2]
    assert stamps == sorted(set(stamps))
    assert all(stamp.microsecond % 1000 == 0 for stamp in stamps)


@pytest.mark.parametrize("start", [f"{ONE}\n", json.dumps(ROWS[0], indent=1) + "\n", "id,title\r\n1,雨\r\n"])
def test_a_record_is_given_while_the_pipe_is_still_open(start):
    out, into = os.pipe()
    with os.fdopen(out, "rb") as reader, os.fdopen(into, "wb", buffering=0) as writer:
        writer.write(start.encode())
        assert next(read_records(reader)).article.id == "1"
        assert not reader.closed


def test_read_articles_stops_at_a_refusal():
    with pytest.raises(RefusedError, match="line 2"):
        list(read_articles(io.BytesIO(f"{ONE}\noops".encode())))


def test_the_samples_are_in_date_order_and_contain_their_labels():
    records = read(samples.PATH.read_bytes())
    times = [record.article.time for record in records]
    assert times == sorted(times)
    for record in records:
        for label in json.loads(record.value)["keyphrases"]:
            assert all(text in record.article.text for text in ([label] if isinstance(label, str) else label))
