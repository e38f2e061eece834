"""The stages of training the story model, in order: term counts, encoder, pair network, story network."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from tqdm import tqdm

from kpe_core.arrays import Floats
from kpe_core.article import Article
from kpe_core.linking.scoring.pairs import WIDTH
from kpe_core.model.stories import Bars, Network, StoryModel, TermCounts, TermEncoder
from kpe_core.training.spool import Spool
from kpe_core.training.stories.corpus import count_terms, encoder_pairs, facts_of
from kpe_core.training.stories.encoder import fit_encoder
from kpe_core.training.stories.examples import Arrival, Label, Replay, pair_examples, story_examples, variants
from kpe_core.training.stories.networks import Examples, Plan, averaged, fit_network, joined
from kpe_core.training.tags.labels import TrainingArticle

type Feed = Sequence[Article]
"""One newsroom's articles, in order of time."""

PAIRS, STORIES = Plan(hidden=32, steps=2400, noise=0.2), Plan(hidden=8, steps=600, noise=0.1)
VARIANT, UNLABELLED = 0.5, 0.05
"""The weight of a pair from a variant of a labelled feed, and of one that needed no label."""
MOST_ARTICLES, LEAST_ARTICLES = 40_000, 200
"""With fewer, the networks stay as they are."""
_MOST_LABELLED = 15_000
_AVERAGED = 3
_KEPT = 5000
"""The starting network's answers weigh as much as this many labelled pairs."""
_UNLABELLED_SAMPLE = 1500
_CONTEXT = 1500
"""The articles before a feed's first label that its variants begin with."""


def train_stories(
    corpus: Spool[TrainingArticle], start: StoryModel, rng: np.random.Generator, progress: bool
) -> StoryModel:
    """Go on from `start` with a newsroom's latest articles, and the `story` labels of any that have them."""
    items = [corpus[at] for at in range(max(len(corpus) - MOST_ARTICLES, 0), len(corpus))]
    feed, places = [item.article for item in items], [at for at, item in enumerate(items) if item.story]
    first, last = (places[0], places[-1] + 1) if places else (0, 0)
    labels = {item.article.id: Label(item.story) for item in items[max(first, last - _MOST_LABELLED) : last]}
    counts, encoder = learn_terms([feed[:first], feed[last:]], start, rng, progress)
    if len(feed) < LEAST_ARTICLES:
        return replace(start, counts=counts, encoder=encoder)

    replay = Replay(counts, encoder)
    runs, unlabelled = gather(feed, labels, replay, rng)
    sample = {feed[at].id for at in rng.permutation(len(feed))[:_UNLABELLED_SAMPLE]}
    usual = np.concatenate(
        [np.empty((0, WIDTH)), *(each.inputs for each in replay.arrivals(feed, facts_of(feed), sample))]
    )
    parts = [_weighted(pair_examples(arrivals, labels), weight) for arrivals, weight in runs]
    parts = [each._replace(weights=each.weights * np.where(each.targets[:, :1], 1, [1, 0])) for each in parts]
    pairs = _adapted(start.pairs, [*parts, _weighted(unlabelled, UNLABELLED)], usual, PAIRS, rng)
    parts = [_weighted(story_examples(arrivals, labels, pairs, start.bars), weight) for arrivals, weight in runs]
    stories = _adapted(start.stories, parts, joined(parts).inputs, STORIES, rng) if parts else start.stories
    return StoryModel(counts, encoder, pairs, stories, start.bars)


def train_afresh(
    unlabelled: Sequence[Feed], feeds: Sequence[Feed], labels: Mapping[str, Label], rng: np.random.Generator
) -> StoryModel:
    """From nothing, which takes labels of themes as well as stories. `feeds` have the labelled articles."""
    counts, encoder = learn_terms(unlabelled, None, rng, progress=True)
    gathered = [gather(feed, labels, Replay(counts, encoder), rng) for feed in tqdm(feeds, "Pairs", unit="feed")]
    runs = [run for own, _ in gathered for run in own]
    return StoryModel(counts, encoder, *learn_networks(runs, [each for _, each in gathered], labels, rng), Bars())


def _adapted(start: Network, parts: list[Examples], usual: Floats, plan: Plan, rng: np.random.Generator) -> Network:
    """What `start` says of the usual inputs is an example too, so that it forgets nothing needlessly."""
    answers = start(usual)
    kept = Examples(usual, answers, np.full_like(answers, min(_KEPT / max(len(usual), 1), 1)))
    examples = joined([*parts, kept])
    if not examples.weights.any():
        return start
    return fit_network(examples, plan._replace(steps=plan.steps // 4, rate=plan.rate / 5), start, rng)


def learn_terms(
    feeds: Sequence[Feed], start: StoryModel | None, rng: np.random.Generator, progress: bool
) -> tuple[TermCounts, TermEncoder]:
    """These feeds must lack the labelled articles, or the networks would trust the encoder more than it deserves."""
    facts = [facts_of(tqdm(feed, "Story terms", unit="article", disable=not progress)) for feed in feeds]
    counts = count_terms(list(chain(*facts)), start.counts if start else None)
    texts, pairs = encoder_pairs(feeds, facts, counts)
    return counts, fit_encoder(texts, pairs, counts, start.encoder if start else None, rng, progress)


def gather(
    feed: Feed, labels: Mapping[str, Label], replay: Replay, rng: np.random.Generator
) -> tuple[list[tuple[list[Arrival], float]], Examples]:
    """A feed's labelled arrivals, as it is and in each variant with its weight, and its pairs that need no labels."""
    facts, runs = facts_of(feed), list[tuple[list[Arrival], float]]()
    if places := [at for at, article in enumerate(feed) if article.id in labels]:
        runs.append((replay.arrivals(feed[: places[-1] + 1], facts[: places[-1] + 1], labels), 1))
        for variant in variants(feed[max(places[0] - _CONTEXT, 0) : places[-1] + 1], labels, rng):
            runs.append((replay.arrivals(variant, facts_of(variant), labels), VARIANT))
    return runs, replay.unlabelled(feed, facts, _UNLABELLED_SAMPLE, rng)


def learn_networks(
    runs: Sequence[tuple[list[Arrival], float]],
    unlabelled: Sequence[Examples],
    labels: Mapping[str, Label],
    rng: np.random.Generator,
) -> tuple[Network, Network]:
    parts = [_weighted(pair_examples(arrivals, labels), weight) for arrivals, weight in runs]
    examples = joined(parts + [_weighted(each, UNLABELLED) for each in unlabelled])
    pairs = averaged([fit_network(examples, PAIRS, None, rng) for _ in range(_AVERAGED)])
    parts = [_weighted(story_examples(arrivals, labels, pairs, Bars()), weight) for arrivals, weight in runs]
    return pairs, fit_network(joined(parts), STORIES, None, rng)


def _weighted(examples: Examples, weight: float) -> Examples:
    return examples._replace(weights=examples.weights * weight)
