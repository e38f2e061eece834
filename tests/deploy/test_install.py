"""The package as a user gets it: with no torch, and no checkout beside it."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.deploy.conftest import ROOT
from tests.polling.newspaper import Newspaper, item, rss
from tests.servers import free_port, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("KPE_", "PYTHON", "MAKE"))}


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def demo(*command, folder):
    """Run it until it has fed its articles, and press Ctrl-C."""
    output, environment = folder / "demo.txt", ENVIRONMENT | {"KPE_HTTP": f"127.0.0.1:{free_port()}"}
    with output.open("wb") as file:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=file, stderr=file, process_group=0)
    try:
        wait_until(lambda: process.poll() is not None or "Ctrl-C" in output.read_text("utf-8"), 600, "the demo")
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGINT)
        status = process.wait(60)
    text = output.read_text("utf-8")
    assert "keyphrases  sample-39" in text
    assert "Nothing was kept" in text
    assert "Traceback" not in text
    return status


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_commands_work_once_installed(source, tmp_path, kafka, prefix):
    uv, python, kpe = [sys.executable, "-m", "uv"], tmp_path / "venv/bin/python", tmp_path / "venv/bin/kpe"
    package = f"kpe @ git+{ROOT.as_uri()}"
    if source == "wheel":
        run(*uv, "build", "--out-dir", tmp_path, ROOT, folder=tmp_path)  # By way of the source archive.
        [package] = tmp_path.glob("*.whl")
    run(*uv, "venv", "--python", sys.executable, "venv", folder=tmp_path)
    run(*uv, "pip", "install", "--python", python, package, folder=tmp_path)
    assert "torch" not in run(*uv, "pip", "list", "--python", python, folder=tmp_path)

    event = json.loads(run(kpe, "extract", "--text", "政府は半導体工場への補助金を決めた。", folder=tmp_path))
    assert any("半導体" in phrase["text"] for phrase in event["keyphrases"])
    assert demo(kpe, "demo", folder=tmp_path) == 0

    cluster = f"--kafka={kafka.address}", f"--prefix={prefix}"
    with Newspaper() as newspaper:
        url = newspaper.serve("/feed", rss(item(1)))
        assert json.loads(run(kpe, "poll", "--once", "--print", url, folder=tmp_path))["id"] == "1"
    run(kpe, "mirror", "--once", *cluster, folder=tmp_path)
    assert (tmp_path / "kpe.db").exists()


def test_make_demo_on_a_fresh_clone(tmp_path):
    run("git", "clone", ROOT, ".", folder=tmp_path)
    demo("make", "demo", "VENV=.venv", folder=tmp_path)
    version = (ROOT / ".python-version").read_text().strip()
    assert run(tmp_path / ".venv/bin/python", "-V", folder=tmp_path).startswith(f"Python {version}.")
    assert not list(tmp_path.glob(".venv/lib/*/site-packages/torch"))
