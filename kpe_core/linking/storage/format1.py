"""The stored types of format 1, as far as a migration reads them. They are arrays, so later fields can be left out."""

from datetime import datetime

from msgspec import Raw, Struct

from kpe_core.arrays import Ids, Ints
from kpe_core.article import Article, Status
from kpe_core.events import StoryEvent
from kpe_core.linking.storage.store import Table


class Row(Struct, array_like=True, gc=False):
    pass


class Document(Row, tag=True):
    article: Article
    model: str
    unknown_share: float
    ids: Ids
    emphasis: Raw
    form: Raw
    tagged: Raw
    in_title: Raw
    bounds: Ints
    starts: Ints
    ends: Ints


class Unlink(Row, tag=True):
    first: str
    second: str
    undo: bool = False


class Detach(Row, tag=True):
    article_id: str
    undo: bool = False


class Block(Row, tag=True):
    key: str
    undo: bool = False


class Tick(Row, tag=True):
    pass


class Withdrawal(Row, tag=True):
    article_id: str
    log_key: str
    status: Status
    number: float | None
    created: datetime | None
    received_at: datetime


type Input = Document | Unlink | Detach | Block | Tick | Withdrawal


class Entry(Row):
    id: str
    title: str
    published_at: datetime
    time: float
    ages_from: float
    serial: int
    ids: Raw
    weights: Raw
    focus: Raw
    copy_of: str | None
    story_id: str
    affinity: float
    published_story_id: str
    picks: list[tuple[int, str, float]]
    links: list[tuple[str, float, str, bool, bool]]
    keyphrases_revision: int
    related_revision: int


class Story(Row):
    event: StoryEvent


class Version(Row):
    status: Status
    number: float | None
    created: datetime | None
    received_at: datetime
    embargo_until: datetime | None
    content: bytes
    log_key: str


class History(Row):
    id: str
    current: Version | None
    held: Version | None
    superseded: tuple[str, ...]
    expired: bool
    position: int
    retraction_revision: int


class Order(Row):
    order: Unlink | Detach | Block


class Progress(Row):
    position: int = 0
    muted_until: int = 0
    arrivals: int = 0
    recent_times: tuple[float, ...] = ()


DOCUMENTS, HELD = Table("documents", Document), Table("held", Document)
ENTRIES, STORIES, HISTORIES = Table("entries", Entry), Table("stories", Story), Table("histories", History)
ORDERS, PROGRESS = Table("orders", Order), Table("progress", Progress)
TABLE_NAMES = ("documents", "held", "entries", "stories", "histories", "orders", "owed", "progress", "outbox")
