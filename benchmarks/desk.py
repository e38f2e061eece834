"""The editors' desk on a full window: reads, search, preview and orders, and what they cost the stream."""

import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from urllib.parse import urlencode

from benchmarks.synthetic import Feed
from benchmarks.worker import PACE, percentiles, pooled
from tests.web.client import ask

TOKEN = "benchmark"
PAUSE = 0.1
"""Seconds between an editor's requests: about what seven open pages ask for."""


def editors_work(bench, worker, feed):
    """An editor's requests to a worker with a full window, while more articles arrive at 50 a second."""
    arrivals = round(30 * PACE * bench.rounds * bench.share) + PACE
    editor = Editor(f"http://{worker.process.address}", Feed(bench.corpora))
    while not editor.call("search", q="索引")["complete"]:
        time.sleep(1)
    editor.seconds.clear()

    results = {"stream_alone": pooled([worker.latency(list(islice(feed, arrivals)))])}
    articles, stopped = list(islice(feed, arrivals)), threading.Event()
    with ThreadPoolExecutor() as threads:
        working = threads.submit(editor.work, stopped)
        try:
            results["stream_with_editor"] = pooled([worker.latency(articles)])
        finally:
            stopped.set()
        working.result()
    editor.give_orders(rounds=2 * bench.rounds)
    return results | {"requests": {name: percentiles(times) for name, times in editor.seconds.items()}}


class Editor:
    """Each request is on a new connection. `seconds` has their times, by kind."""

    def __init__(self, address, drafts):
        self._address, self._drafts, self._random = address, drafts, random.Random(0)
        self.seconds = {}

    def call(self, name, body=None, method=None, kind=None, **query):
        time.sleep(PAUSE)
        started, headers = time.perf_counter(), {"Authorization": f"Bearer {TOKEN}"}
        path = f"/api/{name}?{urlencode(query)}"
        status, answer = ask(self._address, path, body and json.dumps(body), headers, method)
        self.seconds.setdefault(kind or name, []).append(time.perf_counter() - started)
        assert status == 200, (name, answer)
        return answer

    def work(self, stopped):
        while not stopped.is_set():
            article = self._some_article()
            self.call("related", id=article["article_id"])
            self.call("story", id=article["story_id"])
            for tag in article["tags"][:1]:
                self.call("tag", id=tag["tag_id"])
                self.call("search", q=tag["name"])
            for theme_id in article["theme_ids"]:
                self.call("theme", id=theme_id)
            words = [phrase["text"] for phrase in article["keyphrases"][-2:]] or ["雨"]
            self.call("search", q=" ".join(words), to=article["published_at"])
            start = self._random.randrange(len(article["title"]))
            self.call("search", q=article["title"][start : start + 4].strip() or "雨")
            self.call("preview", {name: text for name, text in next(self._drafts).items() if name in ("title", "body")})
            for name in "trending", "review", "themes":
                self.call(name)

    def give_orders(self, rounds):
        """Each answer waits until the store has the order's effect."""
        for _ in range(rounds):
            article, other = self._some_article(), self._some_article()
            own = {"article_id": article["article_id"]}
            for order in (
                own | {"order": "tag", "phrase": "試験"},
                own | {"order": "move", "story_id": other["story_id"]},
                {"order": "block", "phrase": article["keyphrases"][0]["text"]},
            ):
                given = self.call("orders", order, kind=f"order: {order['order']}")
                while not given["applied"]:  # The answer waits only so long, and the time is the whole wait.
                    waited = time.perf_counter()
                    given["applied"] = given["order_id"] in str(self.call("orders", kind="orders"))
                    self.seconds[f"order: {order['order']}"][-1] += time.perf_counter() - waited
                self.call(f"orders/{given['order_id']}", method="DELETE", kind=f"undo: {order['order']}")

    def _some_article(self):
        stories = self.call("stories", offset=self._random.randrange(40))["stories"]
        return self.call("article", id=self._random.choice(stories)["latest_article_id"])
