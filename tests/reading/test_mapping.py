"""`--map` and Debezium's change records. All text here is invented."""

import io
import json
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from kpe_core.article import JAPAN
from kpe_core.reading.files import Record, read_records
from kpe_core.reading.mapping import FieldMap
from kpe_core.reading.messages import read_message
from streams.cli import COMMANDS, main

NOW = datetime(2027, 1, 5, tzinfo=UTC)
ROW = {"no": 7, "head": "北浜線が運休", "copy": "大雨のため。", "version": 3, "at": 1798848000000000, "stage": 1}
COLUMNS = ["id=after.no", "title=after.head", "body=after.copy", "published_at=after.at"]
STAGE = "status=after.stage==`1` && 'usable' || 'withheld'"


def change(op, before=None, after=None):
    return {"before": before, "after": after, "op": op, "source": {"db": "cms"}, "ts_ms": 1}


def read(text, *assignments):
    """Also checks that a worker, with the map or without, reads what `kpe publish` would send as the same article."""
    field_map = FieldMap.parse(assignments)
    items = list(read_records(io.BytesIO(text.encode()), "utf-8", field_map))
    for record in (item for item in items if isinstance(item, Record)):
        for worker_map in field_map, FieldMap():
            [again] = read_message(record.value, record.article.received_at, worker_map)
            assert again.article == record.article
    return [item.article if isinstance(item, Record) else item for item in items]


@pytest.mark.parametrize("prefix", ["after.", "payload.after.", ""])
def test_a_change_record_with_its_schema(prefix):
    record = {"schema": {"type": "struct"}, "payload": change("c", after=ROW)}
    [article] = read(json.dumps(record), *(each.replace("after.", prefix) for each in [*COLUMNS, STAGE]))
    assert (article.id, article.title, article.body, article.version) == ("7", ROW["head"], ROW["copy"], 3)
    assert (article.published_at, article.source) == (datetime(2027, 1, 2, 9, tzinfo=JAPAN), None)


@pytest.mark.parametrize("record", [change("d", {"no": 7, "version": 0}), {"no": 7, "version": 0, "__deleted": "true"}])
def test_a_deleted_row_is_withdrawn_whatever_version_it_claims(record):
    [article] = read(json.dumps(record), "id=after.no || no", *COLUMNS[1:], STAGE)
    assert (article.id, article.status, article.version) == ("7", "withheld", None)


def test_a_change_record_in_kpes_own_names_needs_no_map():
    lines = [change("r", after={"id": 1, "title": "運休"}), change("d", before={"id": 1})]
    assert [article.status for article in read("\n".join(map(json.dumps, lines)))] == ["usable", "withheld"]


@pytest.mark.parametrize("row", [{"stage": 0}, {"post_status": "draft"}, {"deleted_at": 1798848000000}])
def test_a_mapped_status_counts_and_so_does_one_that_the_map_forgot(row):
    assert read(json.dumps(change("u", after=ROW | row)), *COLUMNS, STAGE)[0].status == "withheld"


def test_an_embargo_beside_nested_text_counts():
    record = {"id": 1, "kiji": {"head": "運休", "embargo": "2099-01-01"}}
    assert read(json.dumps(record), "title=kiji.head")[0].embargo_until.year == 2099


def test_a_mapped_status_settles_fields_that_kpe_could_not_read():
    record = json.dumps({"id": 1, "title": "運休", "status": 2, "legal_status": "済"})
    assert read(record)[0].reason == "invalid_status"
    assert read(record, "status=status==`2` && 'usable' || 'withheld'")[0].status == "usable"


def test_what_a_map_does_not_name_is_read_as_usual():
    post = {"no": 1, "content": {"rendered": "大雨", "protected": False}, "until": None, "post_status": "publish"}
    lines = [post, post | {"embargo": True}, post | {"post_type": "page"}]
    article, refusal = read("\n".join(map(json.dumps, lines)), "id=no", "embargo_until=until", "status=post_status")
    assert (article.body, refusal.reason) == ("大雨", "invalid_embargo")


def test_an_unchanged_long_value_does_not_replace_the_body():
    [refusal] = read(json.dumps(change("u", after=ROW | {"copy": "__debezium_unavailable_value"})), *COLUMNS)
    assert (refusal.reason, refusal.article_id) == ("unread_text", "7")


TABLE = "記事一覧\n記事番号,表題文,原稿,面,出してよい時\n1,運休,大雨のため。,社会、交通,2099/1/2\n2,再開,,,\n"


def test_japanese_column_names_with_quotes_or_without():
    first, second = read(
        TABLE, "id=記事番号", 'title="表題文"', "body=原稿", "sections=面", "embargo_until=出してよい時"
    )
    assert (first.body, first.sections, first.embargo_until.year) == ("大雨のため。", ("社会", "交通"), 2099)
    assert (second.id, second.title, second.embargo_until) == ("2", "再開", None)


@pytest.mark.parametrize(
    ("text", "assignments", "articles"),
    [
        (TABLE, ["id=記事番号", "title=表題文", "embargo_until=typo"], 0),
        (json.dumps(change("c", after=ROW)), [*COLUMNS, "embargo_until=after.typo"], 0),
        ('{"id": 1, "head": "運休"}', ["title=typo"], 0),
        ('{"id": 1, "title": "運休"}', ["url=typo"], 1),
    ],
)
def test_a_map_that_matches_nothing_says_so(text, assignments, articles):
    items = read(text, *assignments)
    assert all(item.reason == "map_mismatch" and "typo matches nothing" in item.message for item in items[articles:])
    assert len(items) > articles == sum(not hasattr(item, "reason") for item in items)


def test_a_record_in_kpes_own_form_passes_a_worker_with_a_map():
    [record] = read_message('{"id": 1, "title": "運休"}'.encode(), NOW, FieldMap.parse([*COLUMNS, STAGE]))
    assert record.article.status == "usable"


def test_an_expression_that_fails_refuses_the_record_without_quoting_it():
    [refusal] = read('{"id": 1, "parts": "極秘"}', "body=join('', parts)")
    assert refusal.reason == "map_mismatch"
    assert "極秘" not in refusal.message


@pytest.mark.parametrize("assignment", ["title", "headline=x", "title=", "title=after.見出し", "title=a[", "id=b"])
def test_a_wrong_map_is_a_wrong_call(assignment):
    result = CliRunner().invoke(main, ["process", "--map", "id=a", "--map", assignment], input="")
    assert (result.exit_code, "--map" in result.stderr) == (2, True)


def test_every_command_that_reads_articles_takes_a_map():
    flags = {name: {each.name for each in main.get_command(None, name).params} for name in COMMANDS}
    assert all("map" in names for names in flags.values() if "encoding" in names)
    environment = {"KPE_MAP": "id=no; title=head || copy"}
    result = CliRunner().invoke(main, ["extract", "-m", "tf-noun", "-j1"], input=json.dumps(ROW), env=environment)
    assert json.loads(result.stdout)["article_id"] == "7"
