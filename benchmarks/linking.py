"""What only the linker's insides can show: how good its search is, and what one arrival costs."""

import json
import time
from collections import Counter
from datetime import UTC, datetime
from statistics import fmean

import numpy as np

from benchmarks.synthetic import Feed
from kpe_core.analysis import Analyser
from kpe_core.linking.linker import Linker
from kpe_core.linking.settings import LinkSettings
from kpe_core.model.folder import Model
from kpe_core.pipeline import Pipeline
from streams.intake.record import parse_record


def _article(sent):
    return parse_record(json.dumps(sent).encode(), datetime.now(UTC))


def recall(store, arrivals):
    """Of an arrival's ten closest articles by exact search, if close enough to list, the share that search finds."""
    model, settings = Model.load(), LinkSettings()
    analyse, linker = Analyser(model), Linker(model, store, settings)
    everything = list(linker.window.originals.values())
    blocks = [everything[start : start + 5000] for start in range(0, len(everything), 5000)]
    wanted = found = 0
    for sent in arrivals:
        entry = linker.window.weigh(analyse(_article(sent)), time.time())
        exact = np.concatenate([linker.search.similarities(entry, block) for block in blocks])
        closest = [everything[place] for place in exact.argsort()[-10:] if exact[place] >= settings.list_similarity]
        neighbours = linker.search.neighbours(entry)
        wanted += len(closest)
        found += sum(other in neighbours for other in closest)
    linker.close()
    return {"recall": found / wanted if wanted else None, "neighbours": wanted}


def story(bench):
    """One story of 2,000 articles, by turns with ordinary ones: the mean CPU time of the last hundred of each."""
    feed, pipeline, size = Feed(bench.corpora), Pipeline(), max(100, round(2000 * bench.share))
    sources, seconds, events, ids = {"story": feed.story(), "ordinary": feed}, {}, {}, []
    for _ in range(size):
        for kind, source in sources.items():
            article = _article(next(source))
            started = time.thread_time()
            published = pipeline.add(article)
            seconds.setdefault(kind, []).append(time.thread_time() - started)
            events.setdefault(kind, []).append(len(published))
            ids += [article.id] * (kind == "story")
    pipeline.linker.close()
    stories = Counter(headline.story_id for headline in pipeline.reader.headlines(ids))
    return {"sent": size, "in_one_story": max(stories.values())} | {
        kind: {"ms": 1000 * fmean(seconds[kind][-100:]), "events": fmean(events[kind][-100:])} for kind in sources
    }
