"""Rankers that cluster phrases into topics, and walk a graph of how close together their mentions stand."""

from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np

from kpe_core.arrays import Floats, Ints
from kpe_core.methods.method import Scored
from kpe_core.methods.pagerank import Damping, pagerank
from kpe_core.methods.phrases import PhraseMethod, first_mentions, only, spread
from kpe_core.text.candidates import Candidates
from kpe_core.text.tokens import Tokens

_BLOCK = 128  # mentions whose distances to all that follow are held at once


class Topics(NamedTuple):
    phrases: Candidates
    of: Ints
    """Each phrase's topic, numbered from 0."""
    distances: Floats
    closeness: Floats
    """(phrases, phrases), like `distances`. Zero within a topic."""

    def best_of_each(self, merit: Floats | Ints | None = None) -> Ints:
        """For each topic, its phrase of most merit, and of those the earliest."""
        first, _ = first_mentions(self.phrases)
        return np.lexsort((first, self.of) if merit is None else (first, -merit, self.of))[self._starts()]

    def sum_rows(self, matrix: Floats) -> Floats:
        """From (phrases, n) to (topics, n)."""
        return np.add.reduceat(matrix[self.of.argsort()], self._starts())

    def _starts(self) -> Ints:
        """Where each topic starts, once the phrases are sorted by topic."""
        sizes = np.bincount(self.of)
        starts: Ints = sizes.cumsum() - sizes
        return starts


class TopicMethod(PhraseMethod, frozen=True, kw_only=True):
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.74
    """Groups merge while the Jaccard distance between their phrases' words is at most this."""
    linkage: Literal["average", "single", "complete", "weighted"] = "average"
    damping: Damping = 0.85
    # The papers' graphs are complete, so quadratic. These two bound the work, and no ordinary article reaches them.
    window: Annotated[int, msgspec.Meta(ge=2)] = 5000
    max_phrases: Annotated[int, msgspec.Meta(ge=1, le=5000)] = 2000
    """Past this many, the most frequent are ranked, and of those the earliest."""

    def topics(self, tokens: Tokens) -> Topics:
        phrases = self.phrases(tokens)
        if len(phrases) > self.max_phrases:
            kept = np.zeros(len(phrases), bool)
            kept[np.lexsort((first_mentions(phrases)[0], -phrases.counts))[: self.max_phrases]] = True
            phrases = only(tokens, phrases, kept.repeat(phrases.counts))
        distances = _jaccard_distances(tokens, phrases)
        topic = self._cluster(tokens, phrases, distances)
        return Topics(phrases, topic, distances, _closeness(phrases, self.window) * (topic[:, None] != topic))

    def _cluster(self, tokens: Tokens, phrases: Candidates, distances: Floats) -> Ints:
        if np.count_nonzero(distances <= self.threshold) == len(phrases):  # each is close only to itself
            return np.arange(len(phrases))
        from scipy.cluster.hierarchy import linkage  # slow to import

        # Equal distances are common, and merge in the order given. Alphabetical order is what pke gives.
        keys = list(map(tokens.key, *(at.tolist() for at in first_mentions(phrases)), strict=False))
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__))
        merges = linkage(distances[order][:, order][~np.tri(len(order), dtype=bool)], self.linkage)
        # scipy's fcluster would do the rest, but spends longer checking its input than all of this takes.
        merged = merges[merges[:, 2] <= self.threshold, :2].astype(int).tolist()
        root = list(range(len(order) + len(merged)))
        for group, (left, right) in reversed(list(enumerate(merged, len(order)))):
            root[left] = root[right] = root[group]
        numbers: dict[int, int] = {}
        topic = np.empty_like(order)
        topic[order] = [numbers.setdefault(group, len(numbers)) for group in root[: len(order)]]
        return topic


class TopicRank(TopicMethod, frozen=True, kw_only=True):
    """Bougouin, Boudin and Daille, 2013. The nodes are topics, and each gives one phrase."""

    choice: Literal["first", "frequent", "centroid"] = "first"

    def rank(self, tokens: Tokens) -> Scored:
        topics = self.topics(tokens)
        scores = pagerank(topics.sum_rows(topics.sum_rows(topics.closeness).T), self.damping)
        match self.choice:
            case "first":
                chosen = topics.best_of_each()
            case "frequent":
                chosen = topics.best_of_each(topics.phrases.counts)
            case "centroid":
                to_the_rest = topics.distances.sum(axis=1, where=topics.of[:, None] == topics.of)
                chosen = topics.best_of_each(-to_the_rest.round(10))
        kept = np.zeros(len(topics.phrases), bool)
        kept[chosen] = True
        phrases = only(tokens, topics.phrases, kept.repeat(topics.phrases.counts))
        return Scored.relative(phrases, scores[topics.of[kept]])


class MultipartiteRank(TopicMethod, frozen=True, kw_only=True):
    """Boudin, 2018. The nodes are phrases, and a topic's first phrase draws on the edges of the others."""

    alpha: Annotated[float, msgspec.Meta(ge=0, le=1000)] = 1.1

    def rank(self, tokens: Tokens) -> Scored:
        topics = self.topics(tokens)
        graph, heads = topics.closeness, topics.best_of_each()
        from_the_others = topics.sum_rows(graph) - graph[heads]
        graph[:, heads] += from_the_others.T * (self.alpha * np.exp(1 / (first_mentions(topics.phrases)[0][heads] + 1)))
        return Scored.relative(topics.phrases, pagerank(graph, self.damping))


def _jaccard_distances(tokens: Tokens, phrases: Candidates) -> Floats:
    count = len(phrases)
    first, last = first_mentions(phrases)
    phrase, token = spread(first, last - first + 1)
    word, phrase = np.divmod(np.unique(tokens.word[token].astype(np.int64) * count + phrase), count)
    starts = word.searchsorted(word)
    one, other = spread(starts, word.searchsorted(word, "right") - starts)
    shared = np.bincount(phrase[one] * count + phrase[other], minlength=count * count).reshape(count, count)
    sizes = shared.diagonal()
    distances: Floats = 1 - shared / (sizes[:, None] + sizes - shared)
    return distances


def _closeness(phrases: Candidates, window: int) -> Floats:
    """For two phrases, the sum over their pairs of mentions of 1 / (1 + the tokens between)."""
    count = len(phrases)
    order = phrases.first.argsort()
    first, last, phrase = phrases.first[order], phrases.last[order], np.arange(count).repeat(phrases.counts)[order]
    forward = np.zeros(count * count)
    for start in range(0, len(order), _BLOCK):
        block = slice(start, start + _BLOCK)
        reach = slice(start, first.searchsorted(int(last[block].max()) + window))
        gaps = first[reach] - last[block, None]
        weights = ((gaps > 0) & (gaps < window)) / np.maximum(gaps, 1)
        np.add.at(forward, (phrase[block, None] * count + phrase[reach]).ravel(), weights.ravel())
    return forward.reshape(count, count) + forward.reshape(count, count).T
