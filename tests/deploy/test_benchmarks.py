"""That the benchmarks still run, and that the synthetic feed is what docs/speed.md says."""

import sys
from collections import Counter
from itertools import islice

from benchmarks import extractors, linking, report
from benchmarks.__main__ import Bench
from benchmarks.corpora import Corpora
from benchmarks.synthetic import Feed


def test_the_synthetic_feed_is_seeded_and_has_stories_of_many_sizes():
    corpora = Corpora(None, 1)
    articles, again = (list(islice(Feed(corpora), 5000)) for _ in range(2))
    assert articles == again
    assert len({article["id"] for article in articles}) == len(articles)
    assert {len(article["body"]) for article in articles} == {len(article["body"]) for article in corpora.news}
    sizes = Counter(article["story"] for article in articles)
    assert 0.5 < list(sizes.values()).count(1) / len(sizes) < 0.8
    assert max(sizes.values()) > 30
    assert len({article["title"] for article in articles}) > 10 * len(corpora.news)


def test_figures_reach_the_page(tmp_path, monkeypatch):
    bench = Bench(Corpora(None, 0.01), 0.01, 2000, tmp_path)
    seconds = extractors.seconds_of(bench, sys.executable, "kpe_extract_all", bench.corpora.news)
    figures = {
        "setting": {"machine": "a test", "share": 0.01, "news": "samples"},
        "ratios": {"`extract_all()`": {"samples": 1 / seconds}},
        "story": linking.story(bench),
    }
    page = tmp_path / "speed.md"
    page.write_bytes((report.DOCS / page.name).read_bytes())
    monkeypatch.setattr(report, "DOCS", tmp_path)
    report.write_page(figures)
    text = page.read_text("utf-8")
    assert all(words in text for words in ("Measured on a test", "| `extract_all()`", "| An arrival in", "## Method"))
