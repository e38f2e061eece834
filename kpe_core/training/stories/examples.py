"""Examples for the networks, made by running a feed through the linker's own search."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kpe_core.arrays import Floats
from kpe_core.article import Article
from kpe_core.linking.proposing.stories import by_story
from kpe_core.linking.retrieval.features import Entry, describe
from kpe_core.linking.retrieval.index import Index
from kpe_core.linking.retrieval.window import DAY
from kpe_core.linking.scoring.groups import STORY_INPUTS, story_inputs
from kpe_core.linking.scoring.pairs import WIDTH, compare, judged
from kpe_core.model.stories import Bars, Network, TermCounts, TermEncoder
from kpe_core.text.facts import Facts
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import tokenise_in_batches
from kpe_core.training.stories.corpus import facts_of
from kpe_core.training.stories.networks import Examples, joined

_LONG_DAYS, _LONG_ARRIVALS = 30, 1000
_LEAD = 100  # characters
_LEAST_CHANGED = 2
_HANDFULS, _HANDFUL = 12, 30
_NO_IDS = np.empty(0, np.uint32)
UNLINKED = 0.3
"""The weight of a pair that editors did not put together, where they did not label everything."""
_OTHER_STORY = 0.08
"""Where themes were not labelled, another story is weak evidence of another subject."""


class Label(NamedTuple):
    """Two articles are only compared if their `span` is the same."""

    story: str | None
    themes: frozenset[str] | None = None
    """None if they were not labelled. Then an article with no story may just have been passed over."""
    span: str = ""


class Arrival(NamedTuple):
    entry: Entry
    candidates: list[Entry]
    inputs: Floats


class Replay:
    """Compares articles as the linker would with this model, whose networks are yet to be fitted."""

    def __init__(self, counts: TermCounts, encoder: TermEncoder) -> None:
        self._counts, self._encoder = counts, encoder

    def arrivals(self, articles: Sequence[Article], facts: Sequence[Facts], wanted: Container[str]) -> list[Arrival]:
        """Those of the wanted articles that have any candidates."""
        return [
            Arrival(entry, candidates, compare(entry, candidates))
            for _, entry, index in self._run(articles, facts)
            if entry.id in wanted and (candidates := index.candidates(entry, use_annoy=True))
        ]

    def unlabelled(
        self, articles: Sequence[Article], facts: Sequence[Facts], count: int, rng: np.random.Generator
    ) -> Examples:
        """Pairs that need no labels, from a sample of a feed.

        A headline is on the event of its own body. A report with its places and people changed is not, and
        nor is one of a month before in a busy feed.
        """
        sample = [articles[at] for at in rng.permutation(len(articles))[:count].tolist()]
        titles, bodies = (facts_of(replace(article, **{part: ""}) for article in sample) for part in ("body", "title"))
        changed = list(_look_alikes(sample, rng))
        variants = zip(
            titles,
            bodies,
            facts_of(text or article for text, article in zip(changed, sample, strict=True)),
            changed,
            strict=True,
        )
        by_id = {article.id: variant for article, variant in zip(sample, variants, strict=True)}
        same, different = list[Floats](), list[Floats]()
        for article, entry, index in self._run(articles, facts):
            if article.id not in by_id or not (candidates := index.candidates(entry, use_annoy=True)):
                continue
            title, body, look_alike, is_changed = by_id[article.id]
            inputs = compare(entry, candidates)
            for other, row in zip(candidates, inputs, strict=True):
                if entry.time - other.time > _LONG_DAYS * DAY and entry.serial - other.serial > _LONG_ARRIVALS:
                    different += [row] * (rng.random() < 0.1)
            when = candidates[rng.integers(min(len(candidates), 5))]
            if is_changed:
                different.append(
                    compare(entry, [self._entry(article, when.time, when.serial, look_alike, index), *candidates])[0]
                )
            if title.terms and body.terms:
                headline = self._entry(article, entry.time, entry.serial, title, index)
                same.append(
                    compare(headline, [self._entry(article, when.time, when.serial, body, index), *candidates])[0]
                )
        targets = np.array([(1, 1)] * len(same) + [(0, 0)] * len(different), np.float32).reshape(-1, 2)
        weights = np.column_stack([np.ones(len(targets)), targets[:, 0]])
        return Examples(np.array(same + different).reshape(-1, WIDTH), targets, weights)

    def _run(self, articles: Sequence[Article], facts: Sequence[Facts]) -> Iterator[tuple[Article, Entry, Index]]:
        """Each article, with the index of those before it."""
        index = Index(self._counts, self._encoder.size)
        with closing(index.vectors):
            for serial, (article, own) in enumerate(zip(articles, facts, strict=True)):
                entry = self._entry(article, article.time.timestamp(), serial, own, index)
                yield article, entry, index
                index.add(entry)

    def _entry(self, article: Article, time: float, serial: int, facts: Facts, index: Index) -> Entry:
        features = describe(article, time, facts, index.rarity, self._encoder)
        return Entry(article.id, time, serial, serial, _NO_IDS, features)


def _look_alikes(articles: Sequence[Article], rng: np.random.Generator) -> Iterator[Article | None]:
    """Each article with its places and people drawn from the others. None if it has too few."""
    particular = Pos.PLACE.value, Pos.PERSON.value
    for tokens in tokenise_in_batches(articles):
        at = np.flatnonzero(np.isin(tokens.pos, particular))
        mentions, pools = defaultdict[int, list[tuple[int, int, int]]](list), defaultdict[int, list[str]](list)
        columns = tokens.owner[at], tokens.text_start[at], tokens.text_end[at], tokens.pos[at]
        texts = [article.text for article in tokens.articles]
        for owner, start, end, pos in zip(*(column.tolist() for column in columns), strict=True):
            mentions[owner].append((start, end, pos))
            pools[pos].append(texts[owner][start:end])
        for owner, article in enumerate(tokens.articles):
            pieces, swaps, done = list[str](), dict[str, str](), 0
            for start, end, pos in mentions[owner]:
                swap = swaps.setdefault(texts[owner][start:end], pools[pos][rng.integers(len(pools[pos]))])
                pieces += texts[owner][done:start], swap
                done = end
            title, _, body = "".join([*pieces, texts[owner][done:]]).partition("\n")
            changed = len(swaps) >= _LEAST_CHANGED and swaps.keys().isdisjoint(swaps.values())
            yield replace(article, title=title, body=body) if changed else None


def variants(articles: Sequence[Article], labels: Container[str], rng: np.random.Generator) -> Iterator[list[Article]]:
    """A labelled feed as other newsrooms would send it: only leads, only headlines, fewer articles, or a handful."""
    if any(len(article.body) > 2 * _LEAD for article in articles):
        yield [replace(article, body=article.body[:_LEAD]) for article in articles]
    if any(article.body for article in articles):
        yield [replace(article, body="") for article in articles]
    labelled = [replace(article, sections=(), source=None) for article in articles if article.id in labels]
    yield [article for article in labelled if rng.random() < 0.5]
    for start in rng.integers(len(labelled), size=_HANDFULS).tolist():
        yield labelled[start :: rng.integers(1, 8)][:_HANDFUL]


def _weight(ours: Label, theirs: Label | None) -> float:
    if not theirs or ours.span != theirs.span:
        return 0
    return (
        1 if ours.themes is not None or (ours.story and theirs.story) else UNLINKED * bool(ours.story or theirs.story)
    )


def pair_examples(arrivals: Sequence[Arrival], labels: Mapping[str, Label]) -> Examples:
    """Whether each labelled pair is on one event, and whether on one event or theme."""
    rows, answers = list[Floats](), list[tuple[float, ...]]()
    for entry, candidates, inputs in arrivals:
        ours = labels[entry.id]
        for other, row in zip(candidates, inputs, strict=True):
            if weight := _weight(ours, theirs := labels.get(other.id)):
                assert theirs
                same = ours.story is not None and ours.story == theirs.story
                kindred = same or bool((ours.themes or set()) & (theirs.themes or set()))
                rows.append(row)
                answers.append(
                    (same, kindred, weight, weight * (1 if same or ours.themes is not None else _OTHER_STORY))
                )
    table = np.array(answers, np.float32).reshape(-1, 4)
    return Examples(np.array(rows).reshape(-1, WIDTH), table[:, :2], table[:, 2:])


def story_examples(arrivals: Sequence[Arrival], labels: Mapping[str, Label], pairs: Network, bars: Bars) -> Examples:
    """For each story that a labelled article might join, the share of its members that are on the article's event.

    The stories are those that the pairs' chances build, errors and all, as the linker's will be.
    """
    story_of, members = dict[str, str](), defaultdict[str, list[Label]](list)
    parts = [Examples(np.empty((0, STORY_INPUTS)), np.empty((0, 1)), np.empty((0, 1)))]
    for entry, candidates, inputs in arrivals:
        ours, story_id = labels[entry.id], entry.id
        neighbours = [each for each in judged(pairs, entry, candidates, inputs) if each.entry.id in story_of]
        if found := by_story(neighbours, story_of):
            rows = story_inputs([(near, len(members[id_])) for id_, near in found.items()])
            shares = [[np.mean([bool(ours.story) and ours.story == m.story for m in members[id_]])] for id_ in found]
            weights = [[np.mean([_weight(ours, member) for member in members[id_]])] for id_ in found]
            parts.append(Examples(rows, np.array(shares), np.array(weights)))
            if rows[:, 1].max() >= bars.join:
                story_id = list(found)[rows[:, 1].argmax()]
        story_of[entry.id] = story_id
        members[story_id].append(ours)
    return joined(parts)
