"""Run methods on a labelled set, and measure each."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import Any, NamedTuple

import msgspec

from kpe_core.article import Article
from kpe_core.evaluation.figures import Figure
from kpe_core.evaluation.labels import LabelledSet
from kpe_core.evaluation.measures import DEPTHS, Output, measure
from kpe_core.events import Event, KeyphrasesEvent, RelatedEvent, StoryEvent
from kpe_core.extractor import Extractor
from kpe_core.linking.settings import LinkSettings
from kpe_core.methods.method import identity
from kpe_core.methods.parameters import configure, fields_of
from kpe_core.methods.registry import METHODS
from kpe_core.model.folder import Model
from kpe_core.pipeline import Pipeline
from kpe_core.text.house_words import NO_HOUSE_WORDS, HouseWords

PIPELINE = "pipeline"
ON_ARRIVAL = "pipeline on arrival"
SPEED = "articles/s"
_WARM_UP = 40
CONTENDERS: dict[str, type] = {**METHODS, PIPELINE: LinkSettings}
"""Everything that can be compared, and the class of its parameters."""


class Run(NamedTuple):
    method: str
    parameters: dict[str, Any]


class Result(msgspec.Struct):
    method: str
    parameters: dict[str, Any]
    figures: dict[str, Figure]

    @property
    def name(self) -> str:
        shown = {name: "+".join(v) if isinstance(v, tuple) else v for name, v in self.parameters.items()}
        return " ".join([self.method, *(f"{name}={value}" for name, value in shown.items())])


def plan(methods: Sequence[str], fixed: Mapping[str, object], sweeps: Mapping[str, Sequence[object]]) -> list[Run]:
    """A run for each method and each combination of the values that it has parameters for, all checked.

    With no methods named, all are run, or in a sweep all that it applies to.
    """
    if unknown := set(methods) - CONTENDERS.keys():
        raise ValueError(f"there is no method {unknown.pop()!r}; the methods are {', '.join(CONTENDERS)}")
    fields = {method: fields_of(CONTENDERS[method]) for method in methods or CONTENDERS}
    if sweeps and not methods:
        fields = {method: own for method, own in fields.items() if own.keys() & sweeps.keys()} or fields
    choices = {**{name: [value] for name, value in fixed.items()}, **sweeps}
    known = dict.fromkeys(name for own in fields.values() for name in own)
    if unknown := choices.keys() - known.keys():
        raise ValueError(f"no method here has a parameter {unknown.pop()!r}; they have {', '.join(known) or 'none'}")
    runs = []
    for method, own in fields.items():
        names = [name for name in choices if name in own]
        for values in product(*(choices[name] for name in names)):
            checked: object = configure(CONTENDERS[method], method, dict(zip(names, values, strict=True)))
            runs.append(Run(method, {name: getattr(checked, name) for name in names}))
    return runs


@dataclass(frozen=True)
class Comparison:
    labels: LabelledSet
    model: Model
    reference: Sequence[Article] | None = None
    """A separate corpus, for the methods that learn from one. The pipeline reads it before the labelled set."""
    words: HouseWords = NO_HOUSE_WORDS

    def results(self, run: Run) -> Iterator[tuple[Result, Output]]:
        """One result, or for the pipeline two: after its revisions, and on arrival."""
        outputs, speed = self._link(run) if run.method == PIPELINE else self._extract(run)
        for method, output in outputs.items():
            yield Result(method, run.parameters, measure(self.labels, output) | {SPEED: Figure(round(speed))}), output

    def _extract(self, run: Run) -> tuple[dict[str, Output], float]:
        options: dict[str, Any] = {"top_k": max(DEPTHS), "words": self.words, "model": self.model, **run.parameters}
        articles = self.labels.articles
        Extractor(run.method, **options).extract_all(articles[:_WARM_UP])  # imports and dictionaries are not timed
        extractor = Extractor(run.method, corpus=self.reference, **options)
        started = time.process_time()
        found = extractor.extract_all(articles)
        speed = _speed(len(articles) + len(self.reference or ()) * extractor.method.needs_corpus, started)
        return {run.method: Output([[phrase.text for phrase in own] for own in found])}, speed

    def _link(self, run: Run) -> tuple[dict[str, Output], float]:
        articles = self.labels.articles
        labelled = set(map(identity, articles))
        earlier = [a for a in self.reference or () if a.status == "usable" and identity(a) not in labelled]
        # Each is known by its place, which is negative in the reference corpus.
        feed = [
            msgspec.structs.replace(article, id=str(place), embargo_until=None)
            for place, article in enumerate([*earlier, *articles], -len(earlier))
        ]
        pipeline = Pipeline(self.model, LinkSettings(**run.parameters), self.words)
        pipeline.analyser(feed[0])
        first, last = _Consumer(keeps_first=True), _Consumer(keeps_first=False)
        started = time.process_time()
        for document in chain(pipeline.analyser.each(feed), [None]):
            for event in pipeline.link(document) if document else pipeline.finish():
                first.take(event)
                last.take(event)
        speed = _speed(len(feed), started)
        return {PIPELINE: last.output(len(articles)), ON_ARRIVAL: first.output(len(articles))}, speed


class _Consumer:
    """What a reader of the events knows: each article's last word, or its first."""

    def __init__(self, keeps_first: bool) -> None:
        self._keeps_first = keeps_first
        self._keyphrases: dict[int, KeyphrasesEvent] = {}
        self._related: dict[int, RelatedEvent] = {}
        self._merged_into: dict[str | None, str] = {}
        self._keyphrase_events = 0

    def take(self, event: Event) -> None:
        if isinstance(event, StoryEvent):
            if event.merged_into and not self._keeps_first:
                self._merged_into[event.story_id] = event.merged_into
        elif isinstance(event, KeyphrasesEvent | RelatedEvent) and (place := int(event.article_id)) >= 0:
            known: dict[int, Any] = self._keyphrases if isinstance(event, KeyphrasesEvent) else self._related
            if not (self._keeps_first and place in known):
                known[place] = event
                self._keyphrase_events += isinstance(event, KeyphrasesEvent)

    def output(self, size: int) -> Output:
        phrases: list[list[str]] = [[] for _ in range(size)]
        related: list[list[int]] = [[] for _ in range(size)]
        stories: list[str | None] = [None] * size
        for place, event in self._keyphrases.items():
            phrases[place], stories[place] = [phrase.text for phrase in event.keyphrases], self._final(event.story_id)
        for place, links in self._related.items():
            related[place] = [other for item in links.related if (other := int(item.article_id)) >= 0]
        events = None if self._keeps_first else self._keyphrase_events / max(len(self._keyphrases), 1)
        return Output(phrases, related, stories, events)

    def _final(self, story: str | None) -> str | None:
        passed = set()
        while story in self._merged_into and story not in passed:
            passed.add(story)
            story = self._merged_into[story]
        return story


def _speed(articles: int, started: float) -> float:
    return articles / max(time.process_time() - started, 1e-6)
