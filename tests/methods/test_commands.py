"""`kpe extract` and `kpe evaluate`, as they are called. All text here is invented."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from kpe_core import METHODS
from streams import samples
from streams.cli import main

SAMPLES = str(samples.PATH)


def kpe(*arguments, records=()):
    lines = "".join(f"{record if isinstance(record, str) else json.dumps(record)}\n" for record in records)
    return CliRunner().invoke(main, list(map(str, arguments)), input=lines, catch_exceptions=False)


def printed(result):
    return list(map(json.loads, result.stdout.splitlines()))


def texts(event):
    return [phrase["text"] for phrase in event["keyphrases"]]


@pytest.mark.parametrize("method", METHODS)
def test_extract_gives_one_event_an_article(method):
    events = printed(kpe("extract", SAMPLES, "--method", method, "--top-k", 3, "--jobs", 1))
    assert [e["article_id"] for e in events] == [json.loads(x)["id"] for x in samples.PATH.read_bytes().splitlines()]
    assert {(event["type"], len(event["keyphrases"])) for event in events} == {("keyphrases", 3)}


def test_extract_goes_on_past_a_bad_line_and_retracts_a_withdrawal():
    result = kpe("extract", records=[{"id": 1, "body": "地震"}, "{", {"id": 1, "body": "地震", "status": "canceled"}])
    assert [(e["revision"], e["retracted"], texts(e)) for e in printed(result)] == [(1, False, ["地震"]), (2, True, [])]
    assert result.exit_code == 1
    assert "line 2" in result.stderr


def test_extract_takes_text_parameters_house_words_and_a_corpus(tmp_path):
    (block := tmp_path / "block.txt").write_text("停電\n", encoding="utf-8")
    (corpus := tmp_path / "corpus.jsonl").write_text(
        "".join(f'{{"id":{n},"body":"\\u5730\\u9707"}}\n' for n in range(20))
    )
    flags = "--corpus", corpus, "--block-words", block, "--set", "max-words=1"
    [event] = printed(kpe("extract", "--text", "地震と津波と停電と避難勧告", "-m", "tfidf-phrase", *flags))
    assert texts(event) == ["津波", "地震"]


def test_extract_answers_before_its_input_ends():
    command = [sys.executable, "-m", "streams", "extract", "-m", "textrank"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write('{"id": "a", "body": "地震"}\n'.encode())
        assert texts(json.loads(process.stdout.readline())) == ["地震"]


def test_jobs_do_not_change_the_output(tmp_path):
    (file := tmp_path / "long.jsonl").write_bytes(samples.PATH.read_bytes() * 50)
    (keep := tmp_path / "keep.txt").write_text("北浜線の運休\n", encoding="utf-8")
    one, two = (kpe("extract", file, "-m", "nfidf", "--corpus", SAMPLES, "--keep-words", keep, "-j", n) for n in (1, 2))
    assert one.stdout == two.stdout != ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["extract", "-m", "yake"], "'yake' is not one of"),
        (["extract", "-m", "textrank", "--set", "alpha=1"], "no parameter 'alpha'"),
        (["extract", "--set", "window"], "not NAME=VALUE"),
        (["extract", SAMPLES, "--text", "地震"], "not both"),
        (["evaluate", "-m", "yake"], "no method 'yake'"),
        (["evaluate", "--sweep", "colour=red"], "parameter 'colour'"),
        (["evaluate", "--sweep", "window=5,0"], "window='0'"),
        (["evaluate", "--html", "/no/such/folder/report.html"], "no folder"),
    ],
)
def test_wrong_calls(arguments, message):
    result = kpe(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_evaluate_runs_out_of_the_box(tmp_path):
    result = kpe("evaluate", "--samples", "--details", "--json", tmp_path / "figures.json")
    figures = {row["method"]: row["figures"] for row in json.loads((tmp_path / "figures.json").read_bytes())}
    assert list(figures) == [*METHODS, "pipeline", "pipeline on arrival"]
    assert figures["pipeline"]["F@5"]["low"] > figures["tf-all"]["F@5"]["high"]
    assert figures["pipeline"]["F@5"]["value"] > figures["pipeline on arrival"]["F@5"]["value"]
    assert f"{figures['textrank']['gold F1@5']['value']:.3f}"[1:] in result.stdout
    assert "B-cubed" in result.stdout


def test_a_sweep_changes_the_figures():
    rows = printed(kpe("evaluate", SAMPLES, "-m", "singlerank", "--sweep", "candidates=words,compounds"))
    assert [row["parameters"] for row in rows] == [{"candidates": "words"}, {"candidates": "compounds"}]
    assert rows[0]["figures"]["gold F1@5"]["high"] < rows[1]["figures"]["gold F1@5"]["low"]


def test_a_reference_corpus_may_reuse_ids_and_is_not_scored(tmp_path):
    (corpus := tmp_path / "corpus.jsonl").write_text('{"id": 1, "body": "library"}\n{"id": 2, "body": "harbour"}\n')
    records = [{"id": n, "story": 0, "title": "北浜線が運休", "body": f"土砂崩れで{n}本が止まった。"} for n in (1, 2)]
    rows = printed(kpe("evaluate", "-m", "nfidf,pipeline", "--corpus", corpus, records=records))
    assert [row["figures"]["MAP@10"] for row in rows] == [{"value": 1}] * 3


def test_evaluate_reads_doccano_and_reports_bad_labels():
    records = [{"id": 1, "text": "地震と津波", "label": [[0, 2, "KEY"]]}, {"id": 2, "body": "雨", "keyphrases": [1]}]
    result = kpe("evaluate", "-m", "tf-noun", records=records)
    assert printed(result)[0]["figures"]["gold R@5"] == {"value": 1}
    assert result.exit_code == 1
    assert "line 2: the labels cannot be read" in result.stderr


def test_evaluate_needs_labels():
    result = kpe("evaluate", records=[{"id": 1, "body": "地震", "story": "alone"}])
    assert (result.exit_code, result.stdout) == (1, "")
    assert "nothing to score" in result.stderr


def test_evaluate_never_overwrites_its_input(tmp_path):
    (file := tmp_path / "articles.jsonl").write_bytes(samples.PATH.read_bytes())
    assert kpe("evaluate", file, "--json", file).exit_code == 2
    assert file.read_bytes() == samples.PATH.read_bytes()


def test_the_report_keeps_text_as_text_and_loads_nothing(tmp_path):
    markup = "</th><script>alert(1)</script>"
    records = [{"id": 1, "title": "地震 <x y> & 津波", "keyphrases": [markup, "地震"]}]
    kpe("evaluate", "-m", "tf-noun", "--html", tmp_path / "report.html", records=records)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert "&lt;x y&gt; &amp; 津波" in page
    assert "<svg" in page
    assert not any(text in page for text in ("<script", "<x y", "src=", "href=", "url("))
