"""Both stages in one process, on a store in memory: the service's work without its servers."""

import math
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from kpe_core.analysis import Analyser
from kpe_core.article import Article
from kpe_core.events import Event, Keyphrase, KeyphrasesEvent, RelatedEvent, RelatedItem
from kpe_core.linking.inputs import Input, Tick
from kpe_core.linking.linker import Linker
from kpe_core.linking.reader import Reader
from kpe_core.linking.settings import DEFAULTS, LinkSettings
from kpe_core.linking.storage.store import MemoryStore
from kpe_core.model.folder import Model
from kpe_core.text.house_words import NO_HOUSE_WORDS, HouseWords


class Pipeline:
    def __init__(
        self, model: Model | None = None, settings: LinkSettings = DEFAULTS, words: HouseWords = NO_HOUSE_WORDS
    ) -> None:
        model = model or Model.load()
        self._store = MemoryStore()
        self.analyser = Analyser(model if settings.use_tagger else replace(model, tagger=None), words)
        self.linker = Linker(model, self._store, settings, words)
        self.reader = Reader(self._store)

    def add(self, article: Article) -> list[Event]:
        """The events of one arrival: its own, and revisions of earlier articles."""
        return self.link(self.analyser(article))

    def link(self, item: Input) -> list[Event]:
        """The events of one input, and of any embargo that has ended."""
        events = self._apply(item)
        for release in self.linker.releases(time.time()):
            events += self._apply(release)
        return events

    def finish(self) -> list[Event]:
        """What the service would go on to publish once the feed fell quiet."""
        events = []
        while self.linker.wants_tick(math.inf) or self.linker.releases(time.time()):
            events += self.link(Tick())
        return events

    def _apply(self, item: Input) -> list[Event]:
        step = self.linker.apply(item, self.linker.position, time.time())
        self._store.commit(self.linker.take_changes())
        return step.events


class Linked(NamedTuple):
    """All that is published of an article in the end."""

    story_id: str | None
    keyphrases: list[Keyphrase]
    related: list[RelatedItem]


def link(
    articles: Iterable[Article],
    *,
    model: Model | None = None,
    settings: LinkSettings = DEFAULTS,
    words: HouseWords = NO_HOUSE_WORDS,
) -> dict[str, Linked]:
    """Link articles in the order given. Withdrawn and embargoed ones are absent from the result."""
    pipeline = Pipeline(model, settings, words)
    keyphrases: dict[str, KeyphrasesEvent] = {}
    related: dict[str, RelatedEvent] = {}

    def keep(events: list[Event]) -> None:
        for event in events:
            if isinstance(event, KeyphrasesEvent):
                keyphrases[event.article_id] = event
            elif isinstance(event, RelatedEvent):
                related[event.article_id] = event

    for document in pipeline.analyser.each(articles):
        keep(pipeline.link(document))
    keep(pipeline.finish())
    return {
        id_: Linked(event.story_id, event.keyphrases, related[id_].related)
        for id_, event in keyphrases.items()
        if not event.retracted
    }
