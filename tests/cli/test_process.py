import json
import os
import pty
import signal
import subprocess
import sys
import termios

import psutil
import pytest
from click.testing import CliRunner

from kpe_core.analysis import Analyser
from streams import samples
from streams.cli import COMMANDS, main

KPE = [sys.executable, "-m", "streams"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
ARTICLE = {"id": "a", "title": "北浜線が運休", "body": "土砂崩れで北浜線が運休した。"}


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def kpe(*arguments, **options):
    return CliRunner().invoke(main, arguments, catch_exceptions=False, **options)


def final_keyphrases(output):
    return {e["article_id"]: e for e in map(json.loads, output.splitlines()) if e["type"] == "keyphrases"}


def test_help_imports_nothing_heavy():
    result = subprocess.run([sys.executable, "-X", "importtime", *KPE[1:], "--help"], capture_output=True, text=True)
    assert all(name in result.stdout for name in COMMANDS)
    assert "click" in result.stderr
    assert not any(heavy in result.stderr for heavy in ("numpy", "kpe_core", "faust"))


@pytest.mark.parametrize("name", COMMANDS)
def test_every_listed_command_exists(name):
    assert kpe(name, "--help").exit_code == 0


def test_the_samples():
    result = kpe("process", str(samples.PATH))
    assert result.exit_code == 0
    assert len(final_keyphrases(result.stdout)) == 39
    assert "39 records accepted, 0 refused, 0 still under embargo" in result.stderr
    assert f"{len(result.stdout.splitlines())} events" in result.stderr


def test_refusals_and_embargoes_are_reported_and_the_rest_go_on():
    held = ARTICLE | {"id": "held", "title": "極秘", "embargo_until": "2999/1/1 9:00"}
    result = kpe("process", input=lines(held, held | {"id": "bad", "embargo_until": "?"}, ARTICLE))
    assert result.exit_code == 1
    assert list(final_keyphrases(result.stdout)) == ["a"]
    assert "line 2: embargo_until" in result.stderr
    assert "2 records accepted, 1 refused, 1 still under embargo" in result.stderr
    assert "極秘" not in result.output


def test_an_article_that_crashes_the_analysis_is_refused(monkeypatch):
    analyse = Analyser.from_tokens

    def crashing_on_b(self, tokens):
        if any(article.id == "b" for article in tokens.articles):
            raise KeyError
        return analyse(self, tokens)

    monkeypatch.setattr(Analyser, "from_tokens", crashing_on_b)
    result = kpe("process", input=lines(ARTICLE | {"id": "b"}, ARTICLE))
    assert (result.exit_code, list(final_keyphrases(result.stdout))) == (1, ["a"])
    assert "line 1: the analysis raised KeyError (analysis_failed)" in result.stderr


def test_the_later_line_wins_even_over_a_withdrawal():
    withdrawal = {"id": "a", "status": "withheld"}
    for records, retracted in ((ARTICLE, withdrawal), True), ((ARTICLE, withdrawal, ARTICLE), False):
        assert final_keyphrases(kpe("process", input=lines(*records)).stdout)["a"]["retracted"] is retracted


def test_a_setting_is_also_a_variable(tmp_path):
    (words := tmp_path / "block.txt").write_text("北浜線", encoding="utf-8")
    variables = {"KPE_BLOCK_WORDS": str(words), "KPE_ENCODING": "shift_jis"}
    result = kpe("process", input=lines(ARTICLE).encode("cp932"), env=variables)
    assert "土砂崩れ" in result.stdout
    assert "北浜線" not in result.stdout


@pytest.mark.parametrize(
    "wrong", [["no-such-file"], ["--encoding", "klingon"], ["--jobs", "0"], ["--window-days", "0"]]
)
def test_a_wrong_call_exits_with_2(wrong):
    assert kpe("process", *wrong).exit_code == 2


def test_a_failure_is_one_line(tmp_path):
    result = kpe("process", "--model", str(tmp_path))
    assert result.exit_code == 1
    [line] = result.stderr.splitlines()
    assert "is not a model folder" in line


def test_output_is_utf8_whatever_the_locale():
    variables = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    result = subprocess.run([*KPE, "process"], input=lines(ARTICLE).encode(), capture_output=True, env=variables)
    assert "北浜線".encode() in result.stdout


def test_a_terminal_gets_readable_text_that_cannot_drive_it():
    hostile = ARTICLE | {"title": "北浜線が運休\x1b]0;x\x07\x9b2J\u202e\r"}
    screen, terminal = pty.openpty()
    subprocess.run([*KPE, "process"], input=lines(hostile, hostile | {"id": "b"}).encode(), stdout=terminal, check=True)
    os.write(terminal, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert shown.startswith(b"keyphrases  a")
    assert r"北浜線が運休\x1b]0;x\x07\x9b2J\u202e\r" in shown.decode()
    assert b"\x1b" not in shown


@pytest.mark.parametrize("ending", ["closed pipe", "Ctrl-C"])
def test_events_come_while_the_input_is_open_and_an_early_end_is_quiet(ending):
    with subprocess.Popen([*KPE, "process", "--jobs", "2"], bufsize=0, **PIPES) as process:
        process.stdin.write(lines(ARTICLE).encode())
        assert json.loads(process.stdout.readline())["article_id"] == "a"
        if ending == "Ctrl-C":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
            process.stdin.write(lines(ARTICLE | {"id": "b"}).encode())
        expected = (1, b"Aborted!") if ending == "Ctrl-C" else (0, b"")
        assert (process.wait(), process.stderr.read().strip()) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_forked_workers_end_with_a_command_that_is_killed():
    with subprocess.Popen([*KPE, "process", "--jobs", "4"], bufsize=0, **PIPES) as process:
        process.stdin.write(lines(ARTICLE).encode())
        process.stdout.readline()
        workers = psutil.Process(process.pid).children()
        assert [worker.cmdline() for worker in workers] == [process.args] * 3
        process.kill()
        process.stdout.read()  # It ends only once every worker has let go of the pipe.


def test_jobs_do_not_change_the_output(data_dir, monkeypatch, tmp_path):
    first = (data_dir / "wikinews_2005_2007.jsonl").read_bytes().splitlines(keepends=True)[:700]
    (tmp_path / "news.jsonl").write_bytes(b"".join(first))
    path = str(tmp_path / "news.jsonl")
    command = [*KPE, "process", path, "--jobs"]
    alone, together = (subprocess.run([*command, jobs], capture_output=True, check=True).stdout for jobs in "12")
    assert alone.count(b"\n") > 2100
    assert alone.splitlines() == together.splitlines()
    monkeypatch.setattr("streams.parallel._may_fork", lambda: False)
    assert alone.splitlines() == kpe("process", path, "--jobs", "2").stdout_bytes.splitlines()


def test_final_prints_each_subjects_last_event_as_it_was():
    given = samples.PATH.read_text("utf-8") + lines({"id": "sample-01", "status": "canceled"})
    every, final = (kpe("process", *flags, input=given) for flags in ([], ["--final"]))
    subject = {line: tuple(json.loads(line).values())[:2] for line in every.stdout.splitlines()}
    last = {subject[line]: line for line in subject}
    assert final.stdout.splitlines() == [line for line in subject if last[subject[line]] == line]
    assert len(last) < len(subject)
    assert final_keyphrases(final.stdout)["sample-01"]["retracted"]
    assert f"{len(last)} events" in final.stderr
    assert "Linking" not in final.stderr


def test_final_shows_a_bar_on_a_terminal_below_any_refusal(tmp_path):
    (path := tmp_path / "articles.jsonl").write_text(lines(ARTICLE, {"id": "b"}), "utf-8")
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    environment = os.environ | {"TQDM_MININTERVAL": "0"}
    done = subprocess.run([*KPE, "process", "--final", path], stdout=subprocess.PIPE, stderr=theirs, env=environment)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert list(final_keyphrases(done.stdout)) == ["a"]
    assert "Linking: 100%" in shown
    assert any(line.startswith(f"{path}: line 2") for line in shown.splitlines())
