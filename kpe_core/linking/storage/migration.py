"""From format 1: the store's rows, the log's records, and the articles that only the event topics remember.

The new tables have new names, and the linker's progress is written last. Until then the old rows are untouched, so a
migration that is killed starts again from the same place.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from hashlib import blake2b
from itertools import batched

from msgspec.structs import replace

from kpe_core.analysis import Analyser
from kpe_core.article import Article
from kpe_core.events import Event, Keyphrase, KeyphrasesEvent, RelatedEvent, RelatedItem, StoryEvent
from kpe_core.linking.inputs import Input, Order, Tick, Undo
from kpe_core.linking.publishing.render import pack_spans, summarise
from kpe_core.linking.retrieval.features import UNWEIGHED
from kpe_core.linking.retrieval.window import DAY
from kpe_core.linking.storage import format1 as old
from kpe_core.linking.storage.rows import (
    DOCUMENTS,
    ONLY_ROW,
    ORDERS,
    PROGRESS,
    RECORDS,
    RETRACTIONS,
    STORIES,
    GivenOrder,
    Headline,
    Link,
    Member,
    Pick,
    Placement,
    Progress,
    Record,
    Retraction,
    Story,
    Task,
)
from kpe_core.linking.storage.state import State
from kpe_core.linking.storage.store import Store
from kpe_core.linking.storage.tasks import Tasks
from kpe_core.linking.updating.stories import sample
from kpe_core.linking.versions.history import HISTORIES, History, Stamp, Version, with_version, with_withdrawal
from kpe_core.linking.versions.judge import HELD, digest_of
from kpe_core.text.hashing import id_of
from kpe_core.text.keyphrases import Mentions

_AT_ONCE = 500
_UNKNOWN_TIME = datetime.fromtimestamp(0, UTC)


def upgrade_input(item: old.Input, log_key: str, offset: int, analyser: Analyser) -> Input:
    """A record of the log, as today's linker takes it."""
    match item:
        case old.Document():
            return analyser(item.article)
        case old.Withdrawal():
            fields = {"version": item.number, "version_created": item.created, "received_at": item.received_at}
            return analyser(Article(id=item.article_id, status=item.status, **fields))  # type: ignore[arg-type]
        case old.Tick():
            return Tick()
    order = _order(item, f"{offset} {log_key}")
    return Undo(like=order) if item.undo else order


def migrate(store: Store, analyser: Analyser, events: Iterable[tuple[Event, datetime]]) -> None:
    """Fill the new tables from the old ones, and from what the event topics hold, each with its record's time."""
    state, published = State(store), _Published(events)
    histories = {history.id: _history(history) for history in store.scan(old.HISTORIES)}
    retractions = published.retractions | {
        history.id: history.retraction_revision for history in store.scan(old.HISTORIES) if history.retraction_revision
    }
    entries = {entry.id: entry for entry in store.scan(old.ENTRIES)}

    def is_shown(article_id: str) -> bool:
        history = histories.get(article_id)
        return not history or history.live is not None

    expired = [id_ for id_ in published.keyphrases if id_ not in entries and is_shown(id_)]
    records = {id_: published.record(id_, arrival) for arrival, id_ in enumerate(expired, 1)}
    for some in batched([entry for entry in entries.values() if is_shown(entry.id)], _AT_ONCE, strict=False):
        documents = [each for each in store.get(old.DOCUMENTS, [entry.id for entry in some]) if each]
        for entry, was, document in zip(some, documents, analyser.each(it.article for it in documents), strict=True):
            original = entries.get(entry.copy_of or "", entry)
            records[entry.id] = _record(entry, was, entry.serial + len(expired), original.serial + len(expired))
            state.put(DOCUMENTS, entry.id, document)
            state.put(UNWEIGHED, entry.id, (entry.serial + len(expired), entry.id))
        store.commit(state.take())
    for held in store.scan(old.HELD):
        state.put(HELD, (document := analyser(held.article)).log_key, document)

    story_events = published.stories | {story.event.story_id: story.event for story in store.scan(old.STORIES)}
    orders = [_order(row.order, repr(row.order)) for row in store.scan(old.ORDERS)]
    stories = _connect(records, story_events, orders)
    hidden = (entries.keys() | published.keyphrases.keys()) - records.keys()
    tasks = Tasks(state)
    for ids in batched(sorted({*histories, *records, *retractions, *hidden}), _AT_ONCE, strict=False):
        state.prefetch(RECORDS, ids)
        state.prefetch(HISTORIES, ids)
        for id_ in ids:
            history = histories.get(id_) or History(id_)
            if record := records.get(id_):
                state.put(RECORDS, id_, record)
                history = replace(history, date=record.headline.published_at if record.headline.title else None)
                tasks.add([] if record.archived else [Task("revise", id_)])
            elif id_ in retractions:
                state.put(RETRACTIONS, id_, Retraction(id_, retractions[id_]))
            if record or id_ in hidden:
                tasks.add([Task("keyphrases", id_), Task("related", id_)])
            state.put(HISTORIES, id_, history)
        store.commit(state.take())
    for some_stories in batched(stories, _AT_ONCE, strict=False):
        state.prefetch(STORIES, [story.id for story in some_stories])
        for story in some_stories:
            state.put(STORIES, story.id, story)
        tasks.add(Task("story", story.id) for story in some_stories)
        store.commit(state.take())

    for order in orders:
        state.put(ORDERS, order.order_id, GivenOrder(order, 0))
    before = store.get(old.PROGRESS, [ONLY_ROW])[0] or old.Progress()
    # Format 1 did not note the window's limits, but they were no lower than what it holds.
    clock = sorted(before.recent_times)[(len(before.recent_times) - 1) // 2] if before.recent_times else 0
    days = min((clock - min((entry.ages_from for entry in entries.values()), default=clock)) // DAY, 365)
    counts = before.position, before.arrivals + len(expired), before.recent_times
    state.put(PROGRESS, ONLY_ROW, Progress(*counts, window_articles=len(entries), window_days=days))
    store.commit(state.take())


class _Published:
    """The last event of each subject."""

    def __init__(self, events: Iterable[tuple[Event, datetime]]) -> None:
        last: dict[tuple[type, str], Event] = {}
        self._first_heard: dict[str, datetime] = {}
        self._items: dict[str, tuple[int, RelatedItem]] = {}
        """Only other articles' lists ever gave an article's headline and date."""
        for event, time in events:
            if (known := last.get((type(event), event.subject))) is None or event.revision >= known.revision:
                last[type(event), event.subject] = event
            self._first_heard.setdefault(event.subject, time)
            for item in event.related if isinstance(event, RelatedEvent) else ():
                if event.revision >= self._items.get(item.article_id, (0,))[0]:
                    self._items[item.article_id] = event.revision, item
        articles = [event for event in last.values() if isinstance(event, KeyphrasesEvent)]
        self.keyphrases = {event.article_id: event for event in articles if event.story_id}
        self.retractions = {event.article_id: event.revision for event in articles if event.retracted}
        self.stories = {event.story_id: event for event in last.values() if isinstance(event, StoryEvent)}
        self._related = {event.article_id: event for event in last.values() if isinstance(event, RelatedEvent)}
        self._copy_sets: dict[str, int] = {}

    def record(self, article_id: str, arrival: int) -> Record:
        event = self.keyphrases[article_id]
        related = self._related.get(article_id) or RelatedEvent(article_id, 0, False, [])
        _, item = self._items.get(article_id, (0, None))
        title, date = (item.title, item.published_at) if item else (event.title, event.published_at)
        copy_set = self._copy_sets.setdefault(article_id, arrival)
        for copy in (item for item in related.related if item.relation == "duplicate"):
            copy_set = self._copy_sets[article_id] = self._copy_sets.setdefault(copy.article_id, copy_set)
        return Record(
            article_id,
            Headline(title, date or self._first_heard[article_id], arrival, event.url, event.source),
            Placement(event.story_id or "", copy_set),
            event.model,
            picks=tuple(_pick(id_of(it.key), replace(it, spans=it.spans[:1])) for it in event.keyphrases),
            links=tuple(Link(item.article_id, item.score, "\n".join(item.shared)) for item in related.related),
            keyphrases_revision=event.revision,
            related_revision=related.revision,
            archived=True,
        )


def _connect(records: dict[str, Record], events: dict[str, StoryEvent], orders: list[Order]) -> Iterator[Story]:
    """Make the records agree with each other and with the orders, and give the stories that they make up."""
    listed_by: defaultdict[str, list[str]] = defaultdict(list)
    members: defaultdict[str, list[Member]] = defaultdict(list)
    parted = {frozenset({order.article_id, order.other_id}) for order in orders if order.order == "unlink"}
    listable = records.keys() - {order.article_id for order in orders if order.order == "detach"}
    for record in records.values():
        allowed = (link for link in record.links if {record.id, link.article_id} not in parted)
        links = tuple(link for link in allowed if record.id in listable and link.article_id in listable)
        records[record.id] = replace(record, links=links)
        for link in links:
            listed_by[link.article_id].append(record.id)
    counted: set[tuple[str, int]] = set()
    for record in sorted(records.values(), key=lambda record: record.headline.arrival):
        story_id, copy_set, passed = record.placement.story_id, record.placement.copy_set, set[str]()
        while (event := events.get(story_id)) and event.merged_into and story_id not in passed:
            passed.add(story_id)
            story_id = event.merged_into
        placement = Placement(story_id, copy_set)
        records[record.id] = replace(record, placement=placement, listed_by=tuple(listed_by[record.id]))
        is_copy = (story_id, copy_set) in counted
        members[story_id].append(Member(record.time, record.headline.arrival, record.id, copy_set, is_copy))
        counted.add((story_id, copy_set))

    def story(story_id: str) -> Story:
        own, event = tuple(sorted(members.get(story_id, ()))), events.get(story_id)
        summary = summarise([records[id_] for id_ in sample(own)]) if len(own) > 1 else None
        merged_into = event.merged_into if event and not own else None
        return Story(story_id, own, event.revision if event else 0, summary, merged_into=merged_into)

    return map(story, sorted({*events, *members}))


def _record(entry: old.Entry, document: old.Document, arrival: int, copy_set: int) -> Record:
    article = document.article
    mentions = Mentions(article, document.bounds, document.starts, document.ends)
    places = document.ids.searchsorted([id_ for id_, _, _ in entry.picks]).tolist()
    return Record(
        entry.id,
        Headline(entry.title, entry.published_at, arrival, article.url, article.source),
        Placement(entry.story_id, copy_set),
        document.model,
        picks=tuple(
            _pick(id_, mentions.keyphrase(place, key, score))
            for place, (id_, key, score) in zip(places, entry.picks, strict=True)
        ),
        links=tuple(Link(*link[:3]) for link in entry.links),
        keyphrases_revision=entry.keyphrases_revision,
        related_revision=entry.related_revision,
    )


def _pick(phrase_id: int, phrase: Keyphrase) -> Pick:
    return Pick(phrase_id, phrase.key, phrase.text, phrase.score, pack_spans(phrase.spans))


def _history(before: old.History) -> History:
    history = History(before.id, superseded=before.superseded)
    for version in filter(None, (before.current, before.held)):
        created = version.created.timestamp() if version.created else None
        stamp = Stamp(version.number, created, version.received_at.timestamp())
        if version.status != "usable":
            history = with_withdrawal(history, stamp, version.status)
        else:
            embargo = version.embargo_until.timestamp() if version is before.held and version.embargo_until else None
            history = with_version(history, Version(stamp, digest_of(version.log_key), version.content, embargo))
    return history


def _order(item: old.Unlink | old.Detach | old.Block, seed: str) -> Order:
    """Format 1 noted neither who gave an order nor when."""
    order_id = f"o-{blake2b(seed.encode(), digest_size=8).hexdigest()}"
    match item:
        case old.Unlink():
            return Order("unlink", item.first, item.second, order_id=order_id, at=_UNKNOWN_TIME)
        case old.Detach():
            return Order("detach", item.article_id, order_id=order_id, at=_UNKNOWN_TIME)
    return Order("block", phrase=item.key, order_id=order_id, at=_UNKNOWN_TIME)
