"""What only the linker's insides can show: how good its search is, and what one arrival costs."""

import json
import time
from datetime import UTC, datetime
from itertools import islice

import numpy as np

from benchmarks.synthetic import Feed
from kpe_core.analysis import Analyser
from kpe_core.linking.linker import Linker
from kpe_core.linking.scoring.pairs import COLUMNS, compare
from kpe_core.linking.settings import LinkSettings
from kpe_core.model.folder import Model
from kpe_core.pipeline import Pipeline
from kpe_core.reading.messages import parse_record

LEAST_COSINE = 0.15


def _article(sent):
    return parse_record(json.dumps(sent).encode(), datetime.now(UTC))


def recall(store, arrivals):
    """Of an arrival's ten closest articles by exact search, if they share much, the share that search finds."""
    model = Model.load()
    analyse, linker = Analyser(model), Linker(model, store, LinkSettings())
    index = linker.window.index
    everything = list(index.entries.values())
    blocks = [everything[start : start + 5000] for start in range(0, len(everything), 5000)]
    wanted = found = 0
    for sent in arrivals:
        document = analyse(_article(sent))
        entry = linker.proposer.propose(document, document.article.time.timestamp(), linker.window.arrivals + 1).entry
        if entry.features.terms:
            exact = np.concatenate([compare(entry, block)[:, COLUMNS["likeness"].start] ** 2 for block in blocks])
            closest = {everything[place] for place in exact.argsort()[-10:] if exact[place] >= LEAST_COSINE}
            wanted += len(closest)
            found += len(closest.intersection(index.candidates(entry, use_annoy=True)))
    linker.close()
    return {"recall": found / wanted if wanted else None, "neighbours": wanted}


def story(bench):
    """A story that grows to 2,000 articles, by turns with ordinary ones: the CPU time of the last hundred of each."""
    feed, pipeline, wanted = Feed(bench.corpora), Pipeline(), max(100, round(2000 * bench.share))

    def arrive(sent):
        article, started = _article(sent), time.thread_time()
        events = pipeline.add(article)
        return 1000 * (time.thread_time() - started), len(events)

    costs, size = {"story": [], "ordinary": []}, 0
    for sent in islice(feed.story(), 3 * wanted):  # Not every article is taken for a part of the story.
        cost = arrive(sent)
        [headline] = pipeline.reader.headlines([sent["id"]])
        if (joined := pipeline.reader.story(headline.story_id).size) > size:
            costs["story"].append(cost)
            size = joined
        costs["ordinary"].append(arrive(next(feed)))
        if size >= wanted:
            break
    pipeline.linker.close()
    means = {kind: np.mean(rows[-100:], axis=0) for kind, rows in costs.items()}
    return {"in_one_story": size} | {kind: {"ms": ms, "events": events} for kind, (ms, events) in means.items()}
