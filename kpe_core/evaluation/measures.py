"""How good a method's output is. docs/evaluating.md defines each figure."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import ahocorasick
import numpy as np

from kpe_core.arrays import Floats
from kpe_core.evaluation.figures import Figure, Tally, combined, harmonic_mean, mean, ratio
from kpe_core.evaluation.labels import LabelledSet, comparable

DEPTHS = (5, 10)
LARGE_STORY = 5
LIST_LENGTH = 10

_NUMBER_OR_DATE = re.compile(
    r"([-+.,:/%\d〇一二三四五六七八九十百千万億兆約同年月日時分秒頃]|午[前後]|平成|昭和|令和|utc|jst)+"
)
_COMPOUNDS = re.compile("[0-9a-zァ-ヶー一-鿿々]")


@dataclass
class Output:
    """What a method said of each article of a set, by its place in the set."""

    phrases: list[list[str]]
    related: list[list[int]] | None = None
    """Without lists of its own, a method is judged by the lists that its phrases give."""
    stories: list[str | None] | None = None
    events_per_article: float | None = None


def measure(labels: LabelledSet, output: Output) -> dict[str, Figure]:
    """Every figure that the labels and the output allow."""
    phrases = [list(map(comparable, own)) for own in output.phrases]
    figures = dict(_gold(labels, phrases)) if labels.with_gold else {}
    if labels.stories:
        figures |= _of_phrases(labels, phrases)
        if output.related:
            figures |= _of_lists(labels.stories, output.related)
        else:  # these lists only look back, so they never reach a story's latest article
            figures |= _of_lists(labels.stories, _related_by_phrases(labels.stories, phrases))
            del figures["latest reached"]
        if output.stories:
            figures["B-cubed F"] = _b_cubed(labels.stories, output.stories)
    if output.events_per_article is not None:
        figures["keyphrase events per article"] = Figure(round(output.events_per_article, 2))
    return figures


def _gold(labels: LabelledSet, phrases: list[list[str]]) -> Iterator[tuple[str, Figure]]:
    golds = [[set(map(comparable, gold)) for gold in labels.items[place].keyphrases] for place in labels.with_gold]
    for depth in DEPTHS:
        tops = [phrases[place][:depth] for place in labels.with_gold]
        hits = np.array([_matches(top, gold) for top, gold in zip(tops, golds, strict=True)])
        precision, recall = hits / depth, hits / list(map(len, golds))
        yield f"gold P@{depth}", mean(precision)
        yield f"gold R@{depth}", mean(recall)
        yield f"gold F1@{depth}", mean(harmonic_mean(precision, recall))


def _matches(phrases: list[str], gold: list[set[str]]) -> int:
    """Two spellings of one gold phrase earn one match."""
    return len({next((at for at, own in enumerate(gold) if phrase in own), None) for phrase in phrases} - {None})


def _of_phrases(labels: LabelledSet, phrases: list[list[str]]) -> Iterator[tuple[str, Figure]]:
    stories = labels.stories
    members = [place for story in stories for place in story]
    titles = [comparable(article.title) for article in labels.articles]
    texts = [f"{title}\n{comparable(article.body)}" for title, article in zip(titles, labels.articles, strict=True)]
    tops = {depth: [useful(own[:depth], text) for own, text in zip(phrases, texts, strict=True)] for depth in DEPTHS}

    sharing = {depth: _sharing(stories, tops[depth], members, depth) for depth in DEPTHS}
    for depth in DEPTHS:
        for name, by_story in zip("PRF", sharing[depth].T, strict=True):
            yield f"{name}@{depth}", mean(by_story)
    if large := [at for at, story in enumerate(stories) if len(story) >= LARGE_STORY]:
        yield "F@5 large stories", mean(sharing[5][large, 2])
    yield "F@5 among all", mean(_sharing(stories, tops[5], range(len(texts)), 5)[:, 2])

    uses = [[phrase for place in story for phrase in tops[5][place]] for story in stories]
    headlines = ["\n".join(titles[place] for place in story) for story in stories]
    named = [sum(len(p) > 1 and p in own for p in used) for used, own in zip(uses, headlines, strict=True)]
    yield "headline share", mean(count / (5 * len(story)) for count, story in zip(named, stories, strict=True))
    free = _standing_free({phrase for used in uses for phrase in used}, texts)
    yield "whole share", ratio((sum(phrase in free for phrase in used), len(used)) for used in uses)


def useful(phrases: list[str], text: str) -> list[str]:
    """Leave out what wastes its slot: a phrase that is absent, a bare number or date, or nested with a better one."""
    kept: list[str] = []
    for phrase in phrases:
        nested = any(phrase in better or better in phrase for better in kept)
        if phrase and phrase in text and not nested and not _NUMBER_OR_DATE.fullmatch(phrase):
            kept.append(phrase)
    return kept


def _sharing(stories: list[list[int]], tops: list[list[str]], rivals: Sequence[int], depth: int) -> Floats:
    """(stories, P R F). A phrase loses precision for each of the `rivals` that has it outside the story."""
    carriers = Counter(phrase for place in rivals for phrase in tops[place])
    rows = []
    for story in stories:
        slots = [phrase for place in story for phrase in tops[place]]
        within = Counter(slots)
        same = np.array([within[phrase] - 1 for phrase in slots])
        precision = same / np.array([max(carriers[phrase] - 1, 1) for phrase in slots])
        recall = same / (len(story) - 1)
        rows.append(np.sum([precision, recall, harmonic_mean(precision, recall)], axis=1) / (depth * len(story)))
    return np.array(rows)


def _standing_free(phrases: set[str], texts: list[str]) -> set[str]:
    """Those that somewhere are no part of a compound."""
    automaton = ahocorasick.Automaton()
    for phrase in phrases:
        automaton.add_word(phrase, phrase)
    automaton.make_automaton()
    return {
        phrase
        for text in (f"\n{text}\n" for text in texts if phrases)
        for last, phrase in automaton.iter(text)
        if not _COMPOUNDS.search(text[last - len(phrase)] + text[last + 1])
    }


def _related_by_phrases(stories: list[list[int]], phrases: list[list[str]]) -> list[list[int]]:
    """For each labelled article, the earlier ones that share its phrases: rarer phrases first, then later articles."""
    carriers: dict[str, list[int]] = {}
    for place, own in enumerate(phrases):
        for phrase in own:
            carriers.setdefault(phrase, []).append(place)
    postings = {phrase: np.array(places) for phrase, places in carriers.items()}
    related: list[list[int]] = [[] for _ in phrases]
    for place in (place for story in stories for place in story):
        scores = np.zeros(len(phrases))
        for phrase in phrases[place]:
            scores[postings[phrase]] += np.log1p(len(phrases) / len(postings[phrase]))
        earlier = scores[:place].nonzero()[0]
        related[place] = earlier[scores[earlier].argsort(kind="stable")][::-1][:LIST_LENGTH].tolist()
    return related


def _of_lists(stories: list[list[int]], related: list[list[int]]) -> Iterator[tuple[str, Figure]]:
    tallies: dict[str, list[Tally]] = {"MAP@10": [], "hit@1": [], "list precision": [], "latest reached": []}
    for story in stories:
        members, others = set(story), len(story) - 1
        precision = first_hits = 0.0
        for before, place in enumerate(story[1:], 1):
            hits = np.array([other in members for other in related[place] if other < place][:LIST_LENGTH], int)
            precision += (hits * hits.cumsum() / np.arange(1, len(hits) + 1)).sum() / min(before, LIST_LENGTH)
            first_hits += hits[:1].sum()
        lists = [related[place][:LIST_LENGTH] for place in story]
        tallies["MAP@10"].append((precision, others))
        tallies["hit@1"].append((first_hits, others))
        tallies["list precision"].append((sum(len(members.intersection(own)) for own in lists), sum(map(len, lists))))
        tallies["latest reached"].append((sum(story[-1] in own for own in lists[:-1]), others))
    return ((name, ratio(by_story)) for name, by_story in tallies.items())


def _b_cubed(stories: list[list[int]], found: list[str | None]) -> Figure:
    overlaps = [Counter(found[place] or place for place in story) for story in stories]
    sizes = Counter(name for overlap in overlaps for name in overlap.elements())
    precision = [(sum(count**2 / sizes[name] for name, count in own.items()), own.total()) for own in overlaps]
    recall = [(sum(count**2 for count in own.values()) / own.total(), own.total()) for own in overlaps]
    return combined(harmonic_mean, precision, recall)
