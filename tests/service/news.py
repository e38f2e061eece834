"""Invented news in any amount, and the check that the service made of it what an undisturbed pipeline does."""

import json
import random
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta
from textwrap import wrap

import msgspec
import numpy as np

from kpe_core.linking.linker import Linker
from kpe_core.model.folder import Model
from kpe_core.pipeline import Pipeline
from kpe_core.reading.messages import parse_record
from streams.redis_store import RedisStore

KANA = "アカサタナマラキシチニミリクスツムルケセテネメレコソトノモロ"
NOUNS = wrap(
    "地震選挙火災鉄道空港病院工場裁判大学台風球場議会銀行港湾農場劇場漁船道路水道電力"
    "予算条例調査計画事故改修閉鎖開業合併訴訟避難輸出研究展示大会補助規制募集点検移転",
    2,
)
SENTENCES = "{}は{}について{}を発表した。", "{}の{}をめぐり、{}が続いている。", "{}によると、{}と{}が焦点になる。"


def invent(number, seed=0):
    """Articles an hour apart, in stories of up to six."""
    chance, articles, running = random.Random(seed), [], []
    while len(articles) < number:
        while len(running) < 5:
            names = ["".join(chance.choices(KANA, k=5)) + chance.choice(NOUNS) for _ in range(3)]
            running.append([names + ["".join(chance.sample(NOUNS, 2)) for _ in range(3)], chance.randint(1, 6)])
        story = chance.choice(running)
        phrases = story[0] + ["".join(chance.sample(NOUNS, 2)) for _ in range(3)]
        articles.append(
            {
                "id": f"n{seed}-{len(articles)}",
                "title": f"{phrases[0]}、{phrases[-1]}へ",
                "body": "".join(chance.choice(SENTENCES).format(*chance.sample(phrases, 3)) for _ in range(8)),
                "published_at": (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=len(articles))).isoformat(),
            }
        )
        story[1] -= 1
        running = [each for each in running if each[1]]
    return articles


def subject(event):
    return event["type"], event.get("article_id") or event[f"{event['type']}_id"]


def final(events):
    """The last event of each subject, which is what compaction leaves. No revision may fall, or change its content."""
    last = {}
    for event in events:
        if earlier := last.get(subject(event)):
            assert event["revision"] > earlier["revision"] or event == earlier, (earlier, event)
        last[subject(event)] = event
    return last


def ranking(event):
    return [item.get("key") or item["article_id"] for item in event.get("keyphrases", event.get("related", []))]


def agreement(ours, theirs):
    """The share of subjects that end with the same ranking."""
    assert ours.keys() == theirs.keys()
    return sum(ranking(ours[each]) == ranking(theirs[each]) for each in ours) / len(ours)


def articles_of(events):
    return {(kind, id_) for kind, id_ in events if kind in ("keyphrases", "related")}


def assert_undisturbed(service, articles, *, in_order=True):
    """The same window and counts as a pipeline with no servers; and if the order was kept, the same rankings."""
    service.settle()
    pipeline = Pipeline(model := Model.load())
    events = [
        event for each in articles for event in pipeline.add(parse_record(json.dumps(each).encode(), datetime.now(UTC)))
    ]
    expected = final(json.loads(msgspec.json.encode(events + pipeline.finish())))

    with closing(Linker(model, RedisStore(service.redis_url, service.cluster.prefix))) as stored:
        ours, theirs = stored.window, pipeline.linker.window
        assert ours.entries.keys() == theirs.entries.keys()
        phrases = np.unique(np.concatenate([entry.ids for entry in theirs.entries.values()]))
        assert np.array_equal(ours.frequencies.idf(phrases), theirs.frequencies.idf(phrases))
        assert not stored.stats().stale
    pipeline.linker.close()

    published = final(service.events())
    assert articles_of(expected) == articles_of(published)
    named = Counter(event["story_id"] for (kind, _), event in published.items() if kind == "keyphrases")
    sizes = Counter({id_: event["size"] for (kind, id_), event in published.items() if kind == "story"})
    assert sizes == named - Counter({None: named[None]})
    if in_order:  # A restart builds Annoy's index afresh, so a few articles may start other stories.
        assert (
            agreement(*({each: events[each] for each in articles_of(events)} for events in (published, expected)))
            >= 0.98
        )
    assert not service.records("dead-letters")
