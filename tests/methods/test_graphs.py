"""The graph rankers against plain loops written from their definitions, and against pke's answers."""

import json
import math
from collections import defaultdict
from itertools import combinations, groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from kpe_core import Extractor, HouseWords
from kpe_core.methods import pagerank as walk
from kpe_core.methods.phrases import first_mentions
from kpe_core.methods.tagged import from_tagged
from kpe_core.methods.topic_graphs import TopicRank
from kpe_core.text.normalise import key_of

TOKENS = [(word, "NOUN") for word in "abcde"] + [("red", "ADJ"), ("of", "ADP"), ("of", "ADP"), (",", "PUNCT")]
texts = st.lists(st.lists(st.sampled_from(TOKENS), min_size=1, max_size=14), min_size=1, max_size=3)


def scores_of(method, sentences, **parameters):
    extractor = Extractor(method, top_k=1000, keep_nested=True, **{"candidates": "runs"} | parameters)
    return {phrase.key: phrase.score for phrase in extractor.extract_tagged(sentences)}


def relative(scores):
    return pytest.approx({key: score / max(scores.values()) for key, score in scores.items()}, abs=2e-4)


def solve(nodes, weight, restart=None, damping=0.85):
    """The walk's equations, with dead ends restarting, solved directly."""
    if not nodes:
        return {}
    r = np.array([restart[node] if restart else 1.0 for node in nodes])
    r /= r.sum()
    rows = np.array([[weight(a, b) for b in nodes] for a in nodes], float)
    moves = np.array([row / row.sum() if row.any() else r for row in rows])
    return dict(zip(nodes, np.linalg.solve(np.eye(len(r)) - damping * moves.T, (1 - damping) * r), strict=True))


def runs_of(sentences):
    """Each run of content words, and the positions at which it starts."""
    starts, at = defaultdict(list), 0
    for sentence in sentences:
        for content, group in groupby(sentence, lambda token: token[1] in ("NOUN", "ADJ")):
            words = tuple(word for word, _ in group)
            if content:
                starts[words].append(at)
            at += len(words)
    return starts


@pytest.mark.parametrize("method", ["textrank", "singlerank", "positionrank"])
@given(sentences=texts, window=st.integers(2, 6), damping=st.sampled_from([0.3, 0.85]))
def test_word_graphs_match_their_definitions(method, sentences, window, damping):
    flat = [token for sentence in sentences for token in sentence]
    content = [(at, word) for at, (word, tag) in enumerate(flat) if tag in ("NOUN", "ADJ")]

    def weight(a, b):
        count = sum(x == a != b == y and abs(p - q) < window for p, x in content for q, y in content)
        return min(count, 1) if method == "textrank" else count

    early = {word: sum(1 / (at + 1) for at, other in content if other == word) for _, word in content}
    words = solve(list(early), weight, early if method == "positionrank" else None, damping)
    expected = {" ".join(run): sum(words[word] for word in run) for run in runs_of(sentences)}
    assert scores_of(method, sentences, window=window, damping=damping) == relative(expected)


def topics_of(sentences, **parameters):
    tokens = from_tagged(sentences, HouseWords())
    topics = TopicRank(candidates="runs", **parameters).topics(tokens)
    members = defaultdict(list)
    for topic, first, last in zip(topics.of, *first_mentions(topics.phrases), strict=True):
        members[topic].append(tuple(tokens.key(first, last).split()))
    return [tuple(own) for own in members.values()]


def distance(one, other):
    return 1 - len({*one} & {*other}) / len({*one, *other})


@given(texts, st.sampled_from([0, 0.5, 0.74, 1]), st.sampled_from(["average", "single", "complete", "weighted"]))
def test_topics_are_the_flat_clusters_of_jaccard_distance(sentences, threshold, kind):
    runs = sorted(runs_of(sentences), key=" ".join)
    pairs = [distance(*pair) for pair in combinations(runs, 2)]
    labels = fcluster(linkage(pairs, kind), threshold, "distance") if pairs else [1] * len(runs)
    expected = {frozenset(run for run, own in zip(runs, labels, strict=True) if own == label) for label in labels}
    assert set(map(frozenset, topics_of(sentences, threshold=threshold, linkage=kind))) == expected


def closeness(starts, one, other):
    return sum(
        1 / (q - p - len(one) + 1 if p < q else p - q - len(other) + 1) for p in starts[one] for q in starts[other]
    )


@given(texts, st.sampled_from(["first", "frequent", "centroid"]))
def test_topicrank_matches_its_definition(sentences, choice):
    starts = runs_of(sentences)
    scores = solve(topics_of(sentences), lambda s, t: s != t and sum(closeness(starts, a, b) for a in s for b in t))

    def order(run, topic):
        cost = {"first": 0, "frequent": -len(starts[run]), "centroid": sum(distance(run, other) for other in topic)}
        return round(cost[choice], 9), starts[run][0]

    expected = {" ".join(min(topic, key=lambda run: order(run, topic))): score for topic, score in scores.items()}
    assert scores_of("topicrank", sentences, choice=choice) == relative(expected)


@given(texts, st.sampled_from([0, 1.1, 5]))
def test_multipartiterank_matches_its_definition(sentences, alpha):
    starts = runs_of(sentences)
    topic_of = {run: topic for topic in topics_of(sentences) for run in topic}

    def weight(source, target):
        if source in topic_of[target]:
            return 0
        is_head = target == min(topic_of[target], key=starts.get)
        rest = sum(closeness(starts, other, source) for other in topic_of[target] if other != target)
        return closeness(starts, source, target) + is_head * alpha * math.exp(1 / (starts[target][0] + 1)) * rest

    expected = {" ".join(run): score for run, score in solve(list(starts), weight).items()}
    assert scores_of("multipartiterank", sentences, alpha=alpha) == relative(expected)


@pytest.mark.parametrize("method", ["textrank", "positionrank", "multipartiterank"])
def test_long_texts_take_other_paths_to_the_same_scores(method, monkeypatch):
    sentences = [[TOKENS[at] for at in np.random.default_rng(0).integers(len(TOKENS), size=120)]]
    expected = scores_of(method, sentences)
    monkeypatch.setattr(walk, "_LARGEST_DENSE", 0)
    monkeypatch.setattr("kpe_core.methods.topic_graphs._BLOCK", 3)
    assert scores_of(method, sentences) == pytest.approx(expected, abs=1e-4)


def nouns(text):
    return [[(word, "ADP" if word == "of" else "NOUN") for word in sentence.split()] for sentence in text.split(".")]


def test_the_top_third_of_the_words_merge_where_they_adjoin():
    text = nouns("port tax. port of ship. port crane of oil tax. tax law")
    assert set(scores_of("textrank", text, top_third=True)) == {"port tax", "port", "tax"}


def test_textrank_ties():
    assert list(scores_of("textrank", nouns("ship of port of crane"))) == ["ship", "port", "crane"]
    assert list(scores_of("textrank", nouns("ship of port of crane"), ties="later")) == ["crane", "port", "ship"]


def test_past_max_phrases_the_frequent_and_early_are_ranked():
    assert set(scores_of("topicrank", nouns("ship. port. crane. tax. tax"), max_phrases=2)) == {"ship", "tax"}


def test_a_topic_window_leaves_distant_mentions_unjoined():
    scores = scores_of("multipartiterank", nouns("ship of port of of of crane"), window=3)
    assert scores == {"ship": 1, "port": 1, "crane": 0.15}


@pytest.mark.parametrize(
    ("method", "least"),
    [("textrank", 0.95), ("singlerank", 0.95), ("positionrank", 0.95), ("topicrank", 1), ("multipartiterank", 1)],
)
def test_the_top_ten_are_those_of_pke(method, least, data_dir):
    ties = {"ties": "later"} if method == "textrank" else {}
    extractor = Extractor(method, candidates="noun-phrases", keep_nested=True, **ties)
    overlaps = []
    for case in map(json.loads, (data_dir / "pke_reference.jsonl").read_bytes().splitlines()):
        theirs = {key_of(key) for key, _ in case[method]}
        overlaps.append(len(theirs & {p.key for p in extractor.extract_tagged(case["sentences"])}) / len(theirs))
    assert np.mean(overlaps) >= least
