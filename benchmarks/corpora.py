"""The articles that are timed, as the dicts that a newsroom would send."""

import json
import tarfile
from functools import cached_property

from streams import samples


def livedoor(archive):
    """In date order. Each file holds a URL, a time, a title and then the body."""
    articles = []
    with tarfile.open(archive) as files:
        for member in files:
            name = member.name.rpartition("/")[2].removesuffix(".txt")
            if member.isfile() and not name.isupper():
                _, time, title, body = files.extractfile(member).read().decode().split("\n", 3)
                articles.append({"id": name, "title": title, "body": body.strip(), "published_at": time})
    return sorted(articles, key=lambda article: (article["published_at"], article["id"]))


def spread(items, count):
    """At most `count` of them, evenly spaced."""
    count = min(max(round(count), 1), len(items))
    return [items[place * len(items) // count] for place in range(count)]


def write(articles, path):
    path.write_text("".join(json.dumps(article, ensure_ascii=False) + "\n" for article in articles), "utf-8")
    return path


class Corpora:
    """`news` is labelled: Wikinews, or with no data folder the few bundled samples. `share` cuts every corpus down."""

    def __init__(self, data, share, feeds=None):
        self._data, self._share, self._feeds = data, share, feeds
        self.news_name = "Wikinews" if data else "samples"
        self.news = self._read(data / "wikinews_2005_2007.jsonl" if data else samples.PATH)

    @cached_property
    def features(self):
        return self._cut(livedoor(self._data / "livedoor.tar.xz")) if self._data else []

    @cached_property
    def timed(self):
        """By name."""
        corpora = {self.news_name: self.news, "livedoor": spread(self.features, 600 * self._share)}
        if self._feeds:
            corpora["NHK"] = self._read(self._feeds / "full.jsonl")
            corpora["Headlines"] = self._read(self._feeds / "headlines.jsonl")[: round(6000 * self._share)]
        return {name: articles for name, articles in corpora.items() if articles}

    def _read(self, path):
        return self._cut(list(map(json.loads, path.read_bytes().splitlines())))

    def _cut(self, articles):
        return articles[: max(30, round(len(articles) * self._share))]
