"""Extractors that are timed in a process of their own, on one core: YAKE, the other peers, and kpe's library."""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.corpora import spread
from benchmarks.running import run
from tests.servers.server import CACHE

PEERS = {
    "MeCab alone": "mecab",
    "scikit-learn TF-IDF": "tfidf",
    "pytextrank on GiNZA": "pytextrank",
    "KeyBERT with MiniLM": "keybert",
}
SAMPLE = 60
"""Articles, as two of the peers read only a few a second."""


def yake_seconds(bench, articles):
    return seconds_of(bench, _python_with("yake.txt"), "yake", articles)


def peers(bench):
    """The other extractors against YAKE, on a sample of the labelled news."""
    articles, python = spread(bench.corpora.news, SAMPLE), _python_with("peers.txt")
    yardstick = yake_seconds(bench, articles)
    return {name: yardstick / seconds_of(bench, python, tool, articles) for name, tool in PEERS.items()}


def seconds_of(bench, python, tool, articles):
    """Once it has loaded. `tool` is a function of tools.py."""
    given = json.dumps([tool, bench.corpora.news[:5], articles]).encode()
    return json.loads(run([python, "-m", "benchmarks.tools"], cores=1, given=given).output)


def _python_with(requirements):
    listed, uv = Path(__file__).with_name(requirements), [sys.executable, "-m", "uv", "--quiet"]
    python = CACHE / listed.stem / "bin/python"
    if not python.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, python.parents[1]], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, "-r", listed], check=True)
    return python
