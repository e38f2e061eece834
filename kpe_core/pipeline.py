"""Both stages in one process, on a store in memory: the service's work without its servers."""

import math
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import batched
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

from kpe_core.article import Article
from kpe_core.events import (
    Event,
    Keyphrase,
    KeyphrasesEvent,
    RelatedEvent,
    RelatedItem,
    StoryEvent,
    TagEvent,
    ThemeEvent,
)
from kpe_core.linking.inputs import Input, Tick
from kpe_core.linking.linker import Linker
from kpe_core.linking.preview import Preview
from kpe_core.linking.publishing.render import keyphrases_event
from kpe_core.linking.reader import Headline, Reader
from kpe_core.linking.settings import DEFAULTS, LinkSettings
from kpe_core.linking.snapshot import restore, take_snapshot
from kpe_core.linking.storage.rows import RECORDS, STORIES, TAGS, THEMES
from kpe_core.methods.method import bundled_model
from kpe_core.methods.parameters import configure, fields_of
from kpe_core.model.folder import Model
from kpe_core.reading.objects import ArticleLike, as_article, as_list
from kpe_core.state_file import FileStore, Header, Saved, read_state, write_state
from kpe_core.text.house_words import NO_HOUSE_WORDS, HouseWords, PhraseList

type Location = str | PathLike[str]
_ALL = sys.maxsize
_BATCH = 64


class Linked(NamedTuple):
    """All that is published of an article in the end."""

    story_id: str | None
    keyphrases: list[Keyphrase]
    related: list[RelatedItem]


class Pipeline:
    """Links articles as they are added, and answers for them as the service does. For one thread at a time.

    Args:
        model: A model, or a folder from `kpe train`. By default, the bundled one.
        settings: How to link.
        words: Phrases to keep whole, and phrases never to publish.
        **changes: Fields of `LinkSettings`, such as `window_days=30`.
    """

    def __init__(
        self,
        model: Model | Location | None = None,
        settings: LinkSettings = DEFAULTS,
        words: HouseWords = NO_HOUSE_WORDS,
        **changes: object,
    ) -> None:
        settings = configure(LinkSettings, "Pipeline", asdict(settings) | changes) if changes else settings
        self._load(_as_model(model), FileStore(), settings, words)

    def _load(self, model: Model, store: FileStore, settings: LinkSettings, words: HouseWords) -> None:
        self._store, self._settings = store, settings
        self.linker = Linker(model, store, settings, words)
        self.analyser = self.linker.analyser
        self.reader = Reader(store)

    def add(self, article: ArticleLike) -> list[Event]:
        """The events of one arrival: its own, and revisions of earlier articles."""
        return self.link(self.analyser(as_article(article, f"#{self.linker.position}")))

    def add_all(self, articles: Iterable[ArticleLike]) -> list[Event]:
        """Add each in order, and `finish`. If any cannot be read, none is added."""
        read = [as_article(each, f"#{place}") for place, each in enumerate(as_list(articles), self.linker.position)]
        return [event for events in self.link_in_batches(read) for event in events] + self.finish()

    def link_in_batches(self, articles: Iterable[Article]) -> Iterator[list[Event]]:
        for documents in batched(self.analyser.each(articles), _BATCH, strict=False):
            yield self.link(*documents)

    def link(self, *items: Input) -> list[Event]:
        """The events of some inputs, and of any embargo that has ended. Several share the cost of one commit."""
        events, linker = [], self.linker
        for item in items:
            events += linker.apply(item, linker.position, time.time()).events
            for release in linker.releases(time.time()):
                events += linker.apply(release, linker.position, time.time()).events
        self._store.commit(linker.take_changes())
        return events

    def finish(self) -> list[Event]:
        """What the service would go on to publish once the feed fell quiet. More may be added afterwards."""
        events = []
        while self.linker.wants_tick(math.inf) or self.linker.releases(time.time()):
            events += self.link(Tick())
        return events

    def preview(self, text: ArticleLike) -> Preview:
        """The keyphrases, story and related articles that a text would get. Nothing of it is kept."""
        return self.linker.preview(self.analyser(as_article(text, "#preview")))

    def article(self, article_id: str) -> Linked | None:
        """None if it is unknown, withdrawn or under embargo."""
        [record] = self._store.get(RECORDS, [article_id])
        if not record or not (links := self.reader.related(article_id)):
            return None
        return Linked(record.placement.story_id, keyphrases_event(record).keyphrases, links.related)

    def stories(self) -> dict[str, StoryEvent]:
        """Those that have articles, by id."""
        found = self.reader.story_events([story.id for story in self._store.scan(STORIES)])
        return {story.story_id: story for story in found if story.size}

    def themes(self) -> dict[str, ThemeEvent]:
        """Those that have articles, by id."""
        found = (self.reader.theme(theme.id) for theme in self._store.scan(THEMES))
        return {theme.theme_id: theme for theme in found if theme and theme.size}

    def tags(self) -> dict[str, TagEvent]:
        """Those that have articles, by id."""
        found = (self.reader.tag(tag.id) for tag in self._store.scan(TAGS))
        return {tag.tag_id: tag for tag in found if tag and tag.name and not tag.merged_into}

    def story_articles(self, story_id: str) -> list[Headline]:
        """Newest first."""
        return self.reader.timeline(story_id, 0, _ALL)

    def theme_stories(self, theme_id: str) -> list[StoryEvent]:
        """Newest first."""
        return self.reader.theme_stories(theme_id, 0, _ALL)

    def tag_articles(self, tag_id: str) -> list[Headline]:
        """Newest first."""
        return self.reader.tagged(tag_id, 0, _ALL)

    def save(self, path: Location) -> None:
        """Write all that it knows to one file, with its settings and house words but not its model."""
        model, words = self.analyser.model.version, self.analyser.words
        header = Header(
            model=model,
            is_bundled_model=model == bundled_model().version,
            # JSON has no infinity, and as text it is read back.
            settings={name: "inf" if value == math.inf else value for name, value in asdict(self._settings).items()},
            keep_words=sorted(words.keep.keys),
            block_words=sorted(words.block.keys),
        )
        write_state(Path(path), Saved(header, self._store, take_snapshot(self.linker)))

    @classmethod
    def open(cls, path: Location, *, model: Model | Location | None = None, words: HouseWords | None = None) -> Self:
        """Go on from a file that `save` wrote. It is only read.

        Args:
            path: The file.
            model: Needed if the one in use was not the bundled one.
            words: House words, in place of the saved ones.
        """
        header, store, snapshot = read_state(Path(path))
        if model is None and not header.is_bundled_model:
            raise ValueError(f"{path} was saved with the model {header.model}: give its folder as model=")
        known = {name: value for name, value in header.settings.items() if name in fields_of(LinkSettings)}
        words = words or HouseWords(PhraseList(header.keep_words), PhraseList(header.block_words))
        pipeline = cls.__new__(cls)
        pipeline._load(_as_model(model), store, configure(LinkSettings, str(path), known), words)
        if pipeline.analyser.model.version == header.model:
            restore(pipeline.linker, snapshot)
        return pipeline


class Results(dict[str, Linked]):
    """Each article's final state by its id, and beside them the stories, themes and tags that they name."""

    stories: dict[str, StoryEvent]
    themes: dict[str, ThemeEvent]
    tags: dict[str, TagEvent]


def link(
    articles: Iterable[Article],
    *,
    model: Model | None = None,
    settings: LinkSettings = DEFAULTS,
    words: HouseWords = NO_HOUSE_WORDS,
) -> Results:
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

    for events in pipeline.link_in_batches(articles):
        keep(events)
    keep(pipeline.finish())
    results = Results(
        (id_, Linked(event.story_id, event.keyphrases, related[id_].related))
        for id_, event in keyphrases.items()
        if not event.retracted
    )
    results.stories, results.themes, results.tags = pipeline.stories(), pipeline.themes(), pipeline.tags()
    return results


def _as_model(model: Model | Location | None) -> Model:
    return model if isinstance(model, Model) else bundled_model() if model is None else Model.load(model)
