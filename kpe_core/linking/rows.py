"""Everything that the linker stores. After a release, a change to these types is a change to `packing.FORMAT`."""

from datetime import datetime
from sys import intern
from typing import Literal

from msgspec import Struct

from kpe_core.analysis import Document
from kpe_core.arrays import Floats, Ids
from kpe_core.article import Status, in_japan
from kpe_core.events import StoryEvent
from kpe_core.linking.inputs import Block, Detach, Unlink
from kpe_core.linking.store import Table

SHOWN = 5
"""How many keyphrases a page is taken to show. Only a change among these is worth a revision."""


_SCORES = [step / 10_000 for step in range(10_001)]


def rounded(score: float) -> float:
    """To four places, as it is published, and one object for all the rows that have it."""
    return _SCORES[round(score * 10_000)]


class Row(Struct, array_like=True, gc=False):
    """Rows hold no cycles, so the collector need not walk a window's worth of them.

    They intern the strings that many of them repeat, which would otherwise double a loaded window's size.
    """


class Pick(Row):
    """A published keyphrase."""

    id: int
    key: str
    score: float

    def __post_init__(self) -> None:
        self.key, self.score = intern(self.key), rounded(self.score)


class Link(Row):
    """A published related item. Its title is not kept here, so that a withdrawal has one copy to erase."""

    article_id: str
    score: float
    shared: str
    """Keys, one a line."""
    same_story: bool
    duplicate: bool

    def __post_init__(self) -> None:
        self.article_id, self.shared = intern(self.article_id), intern(self.shared)
        self.score = rounded(self.score)


class Entry(Row, eq=False):
    """A live article in the window: what finds it, and what was last published of it."""

    id: str
    title: str
    published_at: datetime
    time: float
    """`published_at` in epoch seconds."""
    ages_from: float
    """The same, but not after its arrival, so that a date in the future cannot outstay the window."""
    serial: int
    """Its number in order of arrival."""
    ids: Ids
    weights: Floats
    """Its phrases' TF-IDF on arrival, of unit length. The window's counts and postings are sums of these."""
    focus: Floats
    """The same by the tagger's probabilities: what the article is about, rather than all that it says."""
    copy_of: str | None = None
    story_id: str = ""
    affinity: float = 0
    """How close it was to its story when it joined. 0 for the article that began it."""
    published_story_id: str = ""
    picks: tuple[Pick, ...] = ()
    links: tuple[Link, ...] = ()
    keyphrases_revision: int = 0
    related_revision: int = 0

    def __post_init__(self) -> None:
        self.id, self.story_id = intern(self.id), intern(self.story_id)
        self.published_story_id = intern(self.published_story_id)
        self.published_at = in_japan(self.published_at)  # packing keeps the instant, not the zone

    @property
    def shown(self) -> tuple[Pick, ...]:
        return self.picks[:SHOWN]

    @property
    def order(self) -> tuple[float, int]:
        return self.time, self.serial

    @property
    def original_id(self) -> str:
        """What all the copies of one wire article have in common."""
        return self.copy_of or self.id


class Story(Row):
    event: StoryEvent
    time: int = 0
    """Of its latest article, when the event was published."""
    absorbed: tuple[str, ...] = ()
    """Stories merged into it. Their rows last as long as it does."""
    cursor: int = 0
    behind: int = 0
    """How many members, from `cursor` on, have yet to catch up with the last change."""

    def __post_init__(self) -> None:
        for phrase in self.event.keyphrases:
            phrase.text, phrase.key, phrase.score = intern(phrase.text), intern(phrase.key), rounded(phrase.score)


class Version(Row):
    """What orders one record for an article against another."""

    status: Status
    number: float | None
    created: datetime | None
    received_at: datetime
    embargo_until: datetime | None
    content: bytes
    """A digest of all that readers see."""
    log_key: str


class History(Row):
    """The versions of one article id. It outlasts the article, so that a late copy can be told from news."""

    id: str
    current: Version | None = None
    held: Version | None = None
    """A newer version under embargo."""
    superseded: tuple[str, ...] = ()
    expired: bool = False
    position: int = 0
    """In the log, of its expiry."""
    retraction_revision: int = 0
    secret: bool = False
    """Withdrawn before it was ever released, so that even a retraction would tell of it."""

    def __post_init__(self) -> None:
        self.id = intern(self.id)


class Owed(Struct, array_like=True, frozen=True):
    """A subject that changed during a rebuild, and has yet to be republished."""

    kind: Literal["article", "story"]
    id: str


class Order(Row):
    """An editor's standing order."""

    order: Unlink | Detach | Block


class Progress(Row):
    position: int = 0
    muted_until: int = 0
    arrivals: int = 0
    recent_times: tuple[float, ...] = ()
    """Of the last arrivals: the feed's own clock."""
    blocked: frozenset[str] = frozenset()
    """The blocked phrases that everything published is known to be free of."""


DOCUMENTS = Table("documents", Document)
HELD = Table("held", Document)
ENTRIES = Table("entries", Entry)
STORIES = Table("stories", Story)
HISTORIES = Table("histories", History)
OWED = Table("owed", Owed)
ORDERS = Table("orders", Order)
PROGRESS = Table("progress", Progress)
ONLY_ROW = "linker"


def stories_index(min_size: int) -> str:
    return f"stories {min_size}"


def timeline_index(story_id: str) -> str:
    return f"story {story_id}"


def phrase_index(key: str) -> str:
    return f"phrase {key}"
