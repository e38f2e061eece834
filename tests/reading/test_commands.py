"""The reader, through the commands. All text here is invented."""

import json

import pytest
from click.testing import CliRunner

from kpe_core.reading.files import read_records
from streams.cli import main
from tests.reading.xml_samples import document


def kpe(*arguments, given=""):
    return CliRunner().invoke(main, list(map(str, arguments)), input=given)


def phrases(result):
    return [[phrase["text"] for phrase in json.loads(line)["keyphrases"]] for line in result.stdout.splitlines()]


def test_a_feed_in_shift_jis_gives_the_events_of_its_articles_in_json(tmp_path):
    (feed := tmp_path / "feed").write_bytes(document("atom").replace("UTF-8", "Shift_JIS").encode("cp932"))
    with feed.open("rb") as file:
        lines = b"\n".join(record.value for record in read_records(file))
    from_xml, from_json = kpe("process", "-j1", feed), kpe("process", "-j1", given=lines)
    assert (from_xml.exit_code, from_xml.stdout) == (0, from_json.stdout)
    assert "北浜線" in from_xml.stdout


def test_a_text_may_be_html():
    assert phrases(kpe("extract", "-m", "tf-noun", "--text", '<div class="story"><b>地震</b></div>')) == [["地震"]]


def test_extract_prints_nothing_of_an_embargoed_article_and_retracts_its_earlier_version():
    later = {"embargo": "2099-01-01"}
    records = [
        {"id": "secret", "title": "津波"} | later,
        {"id": "a", "title": "地震"},
        {"id": "a", "title": "地震"} | later,
    ]
    result = kpe("extract", "-m", "tf-noun", "-j1", given="\n".join(map(json.dumps, records)))
    assert phrases(result) == [["地震"], []]
    assert "secret" not in result.stdout
    assert "2 articles under embargo" in result.stderr


@pytest.mark.parametrize("other", ["report", "folder/../report", "link"])
def test_evaluate_never_writes_one_report_over_the_other(tmp_path, other):
    (tmp_path / "folder").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "report")
    result = kpe("evaluate", "--samples", "--json", tmp_path / "report", "--html", tmp_path / other)
    assert (result.exit_code, "--json and --html" in result.stderr) == (2, True)
    assert not (tmp_path / "report").exists()
