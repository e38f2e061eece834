"""What the linker stores about articles, stories, themes and tags, for good.

After a release, a change to any stored type raises `packing.FORMAT`, and needs a migration.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from msgspec import Struct

from kpe_core.analysis import Document
from kpe_core.article import JAPAN
from kpe_core.events import Kind
from kpe_core.linking.inputs import Order
from kpe_core.linking.storage.store import Posting, Table

SHOWN = 5
"""How many keyphrases a page is taken to show. Only a change among these is worth a revision."""


class Row(Struct, array_like=True, gc=False, frozen=True):
    """Rows hold no cycles, so the collector need not walk them."""


class Headline(Row, frozen=True):
    """What a link to an article shows."""

    title: str
    published_at: datetime
    arrival: int
    """Orders articles of one date. A correction keeps it."""
    url: str | None = None
    source: str | None = None
    sections: tuple[str, ...] = ()

    @property
    def local_time(self) -> datetime:
        """Packing keeps the instant, and not the zone."""
        return self.published_at.astimezone(JAPAN)


class Placement(Row, frozen=True):
    """Which groups an article is in."""

    story_id: str
    copy_set: int
    """The same for all copies of one wire article."""
    theme_id: str | None = None


class Pick(Row, frozen=True):
    """A published keyphrase."""

    id: int
    key: str
    text: str
    score: float
    spans: bytes
    """Packed, as they are seldom read: see `render.pack_spans`."""
    kind: Kind = "concept"
    tag_id: str | None = None
    names: tuple[str, ...] = ()
    """The spellings of its tag that this article supports, the fullest first."""


class Link(Row, frozen=True):
    """A published related item. Its title is not kept here, so that a withdrawal has one copy to erase."""

    article_id: str
    score: float
    shared: str = ""
    """Keys, one a line."""


class Record(Row, frozen=True):
    """A published article without its body. It stays when the article leaves the window: these are the archive."""

    id: str
    headline: Headline
    placement: Placement
    model: str
    """The version of the one that analysed it."""
    picks: tuple[Pick, ...] = ()
    links: tuple[Link, ...] = ()
    listed_by: tuple[str, ...] = ()
    """The articles whose links lead here."""
    keyphrases_revision: int = 0
    related_revision: int = 0
    archived: bool = False
    doubts: tuple[Link, ...] = ()
    """Links that were too doubtful to publish, for an editor to review."""
    case: bytes = b""
    """In the archive, what tells its event from others."""
    case_keys: tuple[int, ...] = ()
    """In the archive, the hashes by which a late follow-up finds it."""
    dropped_keys: str = ""
    """In the archive, the keyphrases that are not tags, one a line. Only its last event still has them."""

    @property
    def time(self) -> float:
        return self.headline.published_at.timestamp()

    @property
    def order(self) -> tuple[datetime, int]:
        return self.headline.published_at, self.headline.arrival


class Retraction(Row, frozen=True):
    """An article that was taken down, and the revision that said so."""

    id: str
    revision: int


class Member(Row, order=True, frozen=True):
    """An article's place in a story."""

    time: float
    arrival: int
    id: str
    copy_set: int
    is_copy: bool = False
    """Whether another member stands for its set of copies."""


class SharedPhrase(Row, frozen=True):
    text: str
    key: str
    score: float
    tag_id: str | None = None


class Summary(Row, frozen=True):
    """The text of a story's event."""

    title: str
    phrases: tuple[SharedPhrase, ...]


class Story(Row, frozen=True):
    """Its row outlasts its last article, so that its id is never given to other news."""

    id: str
    members: tuple[Member, ...] = ()
    """Oldest first, archived ones too."""
    revision: int = 0
    summary: Summary | None = None
    """None for a lone archived article, from whose record it follows."""
    theme_id: str | None = None
    merged_into: str | None = None
    behind: bool = False
    """Whether some members have yet to catch up with the last change."""

    @property
    def latest(self) -> Member:
        """A late copy of an earlier article is not the latest news."""
        return next(member for member in reversed(self.members) if not member.is_copy)


class Theme(Row, frozen=True):
    id: str
    stories: tuple[tuple[float, str], ...] = ()
    """The time of each one's latest article, and its id. Oldest first."""
    size: int = 0
    """In articles."""
    revision: int = 0
    title: str = ""
    latest_article_id: str | None = None
    merged_into: str | None = None


class Tag(Row, frozen=True):
    """Each key of a tag has a row, under the id that it hashes to. All but one only point on, with `merged_into`."""

    id: str
    kinds: dict[Kind, int] = {}
    """How many articles take it for each."""
    spellings: dict[str, tuple[int, int]] = {}
    """For each, how many articles have it, and how many of them as their fullest."""
    name: str = ""
    revision: int = 0
    """0 if it has never been published."""
    merged_into: str | None = None
    short: bool = False
    """Whether it is known only by a short form, such as a surname with a title."""
    ambiguous: bool = False
    """Whether its key is the short form of several tags."""

    @property
    def kind(self) -> Kind:
        return max(self.kinds, key=self.kinds.__getitem__, default="concept")


class GivenOrder(Row, frozen=True):
    order: Order
    position: int
    undone: bool = False
    moved: tuple[str, ...] = ()
    """The articles or stories that it moved or changed, so that it can be undone."""
    moved_from: str | None = None
    moved_to: str | None = None
    undone_by: str = ""
    doubt: Link | None = None
    """The doubtful link that it settled."""

    @property
    def id(self) -> str:
        return self.order.order_id


class Task(Row, frozen=True):
    """Work that is left for a tick: to publish a subject again, or to bring an article up to date."""

    kind: Literal["keyphrases", "related", "story", "theme", "tag", "revise", "relist"]
    id: str


class Progress(Row, frozen=True):
    """How far the linker has come, and under which settings."""

    position: int = 0
    arrivals: int = 0
    recent_times: tuple[float, ...] = ()
    """Of the last arrivals: the feed's own clock."""
    blocked: frozenset[str] = frozenset()
    """The blocked phrases that everything published is known to be free of."""
    window_articles: int = 0
    window_days: float = 0

    @property
    def id(self) -> str:
        return ONLY_ROW


def phrase_index(key: str) -> str:
    return f"phrase {key}"


def tag_index(tag_id: str) -> str:
    return f"tag {tag_id}"


def case_index(key: int) -> str:
    return f"case {key}"


def stories_index(min_size: int) -> str:
    return f"stories {min_size}"


DOUBTS_INDEX, BEHIND_INDEX, THEMES_INDEX, ORDERS_INDEX = "doubts", "behind", "themes", "orders"


def _record_postings(record: Record) -> list[Posting]:
    names = [tag_index(pick.tag_id) for pick in record.picks if pick.tag_id]
    if record.archived:
        names += map(case_index, record.case_keys)
    else:
        names += [phrase_index(pick.key) for pick in record.picks]
    if record.doubts:
        names.append(DOUBTS_INDEX)
    time = int(record.time)
    return [(name, time, record.id) for name in names]


def _story_postings(story: Story) -> Iterator[Posting]:
    for min_size in range(1, min(len(story.members), 2) + 1):
        yield stories_index(min_size), int(story.latest.time), story.id
    if story.behind:
        yield BEHIND_INDEX, 0, story.id


def _theme_postings(theme: Theme) -> list[Posting]:
    return [(THEMES_INDEX, int(theme.stories[-1][0]), theme.id)] if theme.stories else []


def _order_postings(given: GivenOrder) -> list[Posting]:
    return [(ORDERS_INDEX, given.position, given.order.order_id)]


def _rough_bytes(document: Document) -> int:
    article = document.article
    characters, anchors = len(article.title) + 1 + len(article.body), sum(map(len, article.anchors.values()))
    return 2500 + 2 * characters + 13 * len(document.ids) + 8 * len(document.starts) + 150 * anchors


RECORDS = Table("records", Record, _record_postings, cached=30_000, compressed=True)
DOCUMENTS = Table("texts", Document, cached=48 << 20, size=_rough_bytes, compressed=True)
"""Of the articles in the window, by id."""
STORIES = Table("story rows", Story, _story_postings, cached=30_000, compressed=True)
THEMES = Table("themes", Theme, _theme_postings, cached=5000)
TAGS = Table("tags", Tag, cached=50_000)
RETRACTIONS = Table("retractions", Retraction)
ORDERS = Table("order rows", GivenOrder, _order_postings)
TASKS = Table("tasks", Task)
PROGRESS = Table("linker", Progress)
ONLY_ROW = "linker"
