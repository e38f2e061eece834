"""kpe's library beside other extractors: speed, memory and sharing F@5, on one core."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median

from benchmarks.corpora import spread
from benchmarks.running import REPEATS, run
from kpe_core.article import Article
from kpe_core.evaluation.labels import Labelled, LabelledSet, comparable
from kpe_core.evaluation.measures import Output, measure, useful
from tests.servers.server import CACHE

LIBRARY = {"kpe link()": "kpe_link", "kpe extract_all()": "kpe_extract_all", "kpe extract()": "kpe_extract"}
YAKE = {"YAKE": "yake"}
QUICK = {"scikit-learn TF-IDF": "tfidf", "MeCab alone": "mecab"}
SLOW = {"pytextrank, GiNZA": "pytextrank", "KeyBERT, MiniLM": "keybert"}
SLOW_SAMPLE = {"headlines": 100, "news": 60, "livedoor": 30, "long": 1}


def library(bench):
    """kpe's Python API."""
    return {name: _time(bench, sys.executable, tool) for name, tool in LIBRARY.items()}


def yake(bench):
    """YAKE, the yardstick of the other parts."""
    return {name: _time(bench, _peers_python(), tool) for name, tool in YAKE.items()}


def yake_seconds(bench):
    """On the labelled news, once."""
    return _outcomes(bench, _peers_python(), "yake", [bench.corpora.news])[0]["seconds"]


def peers(bench):
    """The other extractors."""
    python = _peers_python()
    return {name: _time(bench, python, tool, slow=name in SLOW) for name, tool in (QUICK | SLOW).items()}


def _peers_python():
    python, uv = CACHE / "peers/bin/python", [sys.executable, "-m", "uv", "--quiet"]
    if not python.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, python.parents[1]], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, "-r", Path(__file__).with_name("peers.txt")], check=True)
    return python


def _time(bench, python, tool, slow=False):
    """A slow tool is timed on a sample. It reads each article alone, so it is scored on just the labelled ones."""
    news, jobs = bench.corpora.news, []
    scored = [article for article in news if article["story"]] if slow else news
    for name, articles in bench.corpora.timed.items():
        sample = spread(articles, SLOW_SAMPLE[name] * bench.share) if slow else articles
        jobs += [(name, sample)] * (REPEATS if name == "news" and not slow else 1)
    if slow:
        jobs.append(("scored", scored))
    outcomes = _outcomes(bench, python, tool, [articles for _, articles in jobs])

    by_name = {}
    for (name, articles), outcome in zip(jobs, outcomes, strict=True):
        by_name.setdefault(name, []).append(outcome | {"articles": len(articles)})
    phrases = (by_name.pop("scored", None) or by_name["news"])[0]["phrases"]
    figures = {name: _figures(outcomes) for name, outcomes in by_name.items()}
    return figures | {"F@5": _sharing(scored, phrases, forgive=tool not in LIBRARY.values()) if any(phrases) else None}


def _outcomes(bench, python, tool, jobs):
    given = json.dumps([tool, bench.corpora.news[:5], jobs]).encode()
    return json.loads(run([python, "-m", "benchmarks.tools"], cores=1, given=given).output)


def _figures(outcomes):
    first = outcomes[0]
    if "error" in first:
        return first
    rate = first["articles"] / median(outcome["seconds"] for outcome in outcomes)
    return {"articles": first["articles"], "rate": rate, "megabytes": first["megabytes"]}


def _sharing(articles, phrases, forgive):
    """A peer's list is first cleared of what would waste a slot, such as bare dates and nested phrases."""
    labels = LabelledSet(Labelled(Article(id=a["id"], title=a["title"], body=a["body"]), a["story"]) for a in articles)
    if forgive:
        pairs = zip(phrases, labels.articles, strict=True)
        phrases = [useful(list(map(comparable, own)), comparable(article.text)) for own, article in pairs]
    return measure(labels, Output(phrases))["F@5"].value
