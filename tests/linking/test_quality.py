"""Floors on real news, a little under what the bundled model scores. They skip without the data."""

import json
import lzma
import os
from collections import Counter
from datetime import datetime
from pathlib import Path
from statistics import fmean, harmonic_mean

import pytest

from kpe_core.article import Article
from kpe_core.linking.settings import LinkSettings
from kpe_core.pipeline import link
from tests.linking.look_alikes import look_alikes, strangers_and_strays
from tests.linking.newsroom import model

LABELS = Path(__file__).parents[2] / "recipes" / "events.jsonl.xz"


def feed(name):
    if "KPE_TEST_FEEDS" not in os.environ:
        pytest.skip("set KPE_TEST_FEEDS to the folder of dense feeds")
    return read(Path(os.environ["KPE_TEST_FEEDS"], f"{name}.jsonl"))


def read(path):
    records = map(json.loads, path.read_text(encoding="utf-8").split("\n")[:-1])
    return [record | {"published_at": datetime.fromisoformat(record["published_at"])} for record in records]


def run(records, **settings):
    fields = ("id", "title", "body", "published_at")
    articles = (Article(**{field: record[field] for field in fields if field in record}) for record in records)
    return link(articles, model=model(), settings=LinkSettings(**settings))


def story_f(linked, events):
    """Of an article's story mates, those on its event, and the other way round. Lone articles do not count."""
    pairs = [(linked[id_].story_id, event or id_) for id_, event in events.items()]
    both, shares = Counter(pairs), []
    for side in 0, 1:
        sizes = Counter(pair[side] for pair in pairs)
        shares.append(fmean((both[pair] - 1) / (sizes[pair[side]] - 1) for pair in pairs if sizes[pair[side]] > 1))
    return harmonic_mean(shares)


def test_wikinews_stories_and_lists_keep_their_floor(data_dir):
    records = read(data_dir / "wikinews_2005_2007.jsonl")[-700:]
    linked, stories = run(records), {record["id"]: record["story"] for record in records if record["story"]}
    assert story_f(linked, stories) >= 0.8
    sizes = Counter(stories.values())
    told = [id_ for id_, story in stories.items() if sizes[story] > 1]
    assert (
        fmean(any(stories.get(item.article_id) == stories[id_] for item in linked[id_].related) for id_ in told) >= 0.85
    )


def test_the_stories_of_a_dense_feed_keep_their_floor():
    with lzma.open(LABELS, "rt", encoding="utf-8") as lines:
        events = {label["id"]: label["event"] for label in map(json.loads, lines) if label["span"] == "full-d"}
    assert story_f(run(feed("full")[-600:]), events) >= 0.6


def test_look_alikes_among_real_news_find_their_own_case_in_the_archive():
    records = feed("leads")[::20]
    invented = look_alikes(records[0]["published_at"], seed=1)
    mixed = sorted(records + invented, key=lambda record: record["published_at"])
    strangers, strays = strangers_and_strays(run(mixed, window_articles=50))
    assert strangers == []
    assert strays < 0.1
