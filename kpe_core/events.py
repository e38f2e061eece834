"""What kpe publishes. Each event is the whole current state of its subject."""

from datetime import datetime
from typing import Literal

import msgspec

from kpe_core.article import Field

type Relation = Literal["earlier", "later", "duplicate"]
type Kind = Literal["person", "organisation", "place", "event", "product", "concept"]


class Span(msgspec.Struct, gc=False):
    """A mention: half-open, in code points of the field as it was sent."""

    field: Field
    start: int
    end: int


class Keyphrase(msgspec.Struct, gc=False):
    """`text` is spelt as in the article, `key` is the form that articles share, and `score` is in 0 to 1."""

    text: str
    key: str
    score: float
    spans: list[Span]
    tag_id: str | None = None
    """The tag that it stands for, or null if it is not fit to show."""
    kind: Kind = "concept"


class KeyphrasesEvent(msgspec.Struct, tag="keyphrases"):
    """An article's keyphrases, tags first, with what a page needs to link to it. A retraction has neither."""

    article_id: str
    revision: int
    story_id: str | None
    model: str
    retracted: bool
    keyphrases: list[Keyphrase]
    theme_ids: list[str] = []
    title: str = ""
    published_at: datetime | None = None
    url: str | None = None
    source: str | None = None
    sections: list[str] = []

    @property
    def subject(self) -> str:
        return self.article_id


class RelatedItem(msgspec.Struct, gc=False):
    """A link to another article. `shared` lists the phrase keys that explain it."""

    article_id: str
    title: str
    published_at: datetime
    score: float
    relation: Relation
    same_story: bool
    shared: list[str]
    url: str | None = None
    source: str | None = None
    sections: list[str] = []


class RelatedEvent(msgspec.Struct, tag="related"):
    """The articles that a reader of this one should see next: ten at most, best first."""

    article_id: str
    revision: int
    retracted: bool
    related: list[RelatedItem]

    @property
    def subject(self) -> str:
        return self.article_id


class StoryPhrase(msgspec.Struct, gc=False):
    """A phrase that a story's articles share. It has no spans, as it belongs to no one article."""

    text: str
    key: str
    score: float
    tag_id: str | None = None


class StoryEvent(msgspec.Struct, tag="story"):
    """The articles on one event. A story that was merged away, or lost its last article, has size 0."""

    story_id: str
    revision: int
    keyphrases: list[StoryPhrase]
    size: int
    latest_article_id: str | None
    merged_into: str | None
    title: str = ""
    theme_ids: list[str] = []
    article_ids: list[str] = []
    """The latest 100, newest first."""

    @property
    def subject(self) -> str:
        return self.story_id


class ThemeEvent(msgspec.Struct, tag="theme"):
    """A running subject that gathers stories. `size` counts their articles, and is 0 once it is merged or empty."""

    theme_id: str
    revision: int
    title: str
    size: int
    latest_article_id: str | None
    merged_into: str | None

    @property
    def subject(self) -> str:
        return self.theme_id


class TagEvent(msgspec.Struct, tag="tag"):
    """One thing under all its spellings. With no article left, it has an empty `name` and no `aliases`."""

    tag_id: str
    revision: int
    name: str
    kind: Kind
    aliases: list[str]
    merged_into: str | None

    @property
    def subject(self) -> str:
        return self.tag_id


type Event = KeyphrasesEvent | RelatedEvent | StoryEvent | ThemeEvent | TagEvent
