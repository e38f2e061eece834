"""The stateful second stage. One linker reads the log in order, and says what to publish."""

from collections import defaultdict
from typing import Literal, NamedTuple

from kpe_core.analysis import Document
from kpe_core.events import Event, StoryEvent
from kpe_core.linking.announcer import Announcer
from kpe_core.linking.consensus import KEYPHRASES
from kpe_core.linking.inputs import Block, Detach, Input, Tick, Unlink, Withdrawal
from kpe_core.linking.journal import Journal
from kpe_core.linking.ledger import Ledger, Verdict
from kpe_core.linking.neighbours import Search
from kpe_core.linking.orders import Orders
from kpe_core.linking.reviser import Reviser
from kpe_core.linking.rows import ONLY_ROW, PROGRESS, Entry, Progress
from kpe_core.linking.settings import DEFAULTS, LinkSettings
from kpe_core.linking.store import Changes, Store
from kpe_core.linking.stories import Stories
from kpe_core.linking.window import Window
from kpe_core.model.folder import Model
from kpe_core.text.hashing import id_of
from kpe_core.text.house_words import NO_HOUSE_WORDS, HouseWords

type Outcome = Verdict | Literal["edited", "tick"]

QUIET_SECONDS = 30
"""How long a large story must be unchanged before ticks bring all its members up to date."""
_REST_SECONDS = 5
_BUSY_SECONDS, _PAUSE_SECONDS = 1, 0.1  # while articles are coming, catching up leaves most of the time to them
_RELEASES_A_TICK = 32
_OWED_A_TICK = 256
_EXPIRIES_A_STEP = 64


class Step(NamedTuple):
    outcome: Outcome
    events: list[Event]
    rewritten: list[Withdrawal]
    """To be added to the log, before the next are erased."""
    obsolete: list[str]
    """Log keys that a rebuild no longer needs, and whose text should be erased."""
    agreement: float | None
    """For an article that joined a story: how many of its top phrases the tagger alone ranks high."""


class Stats(NamedTuple):
    articles: int
    stories: int
    held: int
    stale: int
    indexed: int
    buffered: int
    index_built_at: float | None


class Linker:
    """Loads the window from the store, and works in memory from then on. For one thread at a time.

    If a step or a commit fails, memory is ahead of the store: throw the linker away and load another.
    """

    def __init__(
        self, model: Model, store: Store, settings: LinkSettings = DEFAULTS, words: HouseWords = NO_HOUSE_WORDS
    ) -> None:
        self._journal = journal = Journal(store)
        self._progress = store.get(PROGRESS, [ONLY_ROW])[0] or Progress()
        self._ledger = Ledger(journal, remembered=settings.window_articles)
        self.window = window = Window(model, journal, self._progress, settings)
        self.search = search = Search(window, settings)
        self._stories = stories = Stories(window, search, journal, settings)
        self._orders = Orders(window, journal, words.block)
        self._announcer = Announcer(window, stories, self._ledger, journal, model.version)
        self._reviser = Reviser(window, search, stories, self._orders, self._announcer, journal, settings)
        self._last_arrival = self._last_tick = 0.0

    @property
    def position(self) -> int:
        """In the log, after the last input applied."""
        return self._progress.position

    def apply(self, item: Input, position: int, now: float) -> Step:
        """Take the log's next input. `now` is the time by the clock, which ends embargoes."""
        if position < self.position:
            raise ValueError(f"position {position} was applied already; the linker is at {self.position}")
        muted = position < self._progress.muted_until
        outcome: Outcome = "edited"
        events: list[Event] = []
        agreement = None
        if isinstance(item, Unlink | Detach | Block):
            self._obey(item, now)
        self._enforce_blocks(now)
        if isinstance(item, Tick):
            outcome = "tick"
            self._tick(now, muted)
        elif isinstance(item, Withdrawal):
            if (outcome := self._ledger.recall(item, now)) == "withdrawn":
                self._replace(item.article_id, None, now)
        elif isinstance(item, Document):
            self._last_arrival = now
            outcome = self._ledger.judge(item, now)
            self._carry_out(outcome, item, now)
            if outcome == "published":
                agreement = self._agreement(item)
            elif outcome == "repeated" and not muted:
                events = self._announcer.repeat(item.article.id)

        if muted:
            self._announcer.postpone()
        events += self._announcer.announce(revision=position + 1)
        # Last, so that even an article too old to stay has had its events.
        self._expire(position, at_rest=isinstance(item, Tick))
        self._progress.position = position + 1
        return Step(outcome, events, self._ledger.take_rewritten(), self._ledger.take_obsolete(), agreement)

    def take_changes(self) -> Changes:
        """The writes since the last call. Commit them before the next `apply`."""
        self._journal.put(PROGRESS, ONLY_ROW, self._progress)
        return self._journal.take()

    def wants_tick(self, now: float) -> bool:
        quiet = now - next(iter(self._reviser.behind.values()), now) >= QUIET_SECONDS
        spare_time = now - self._last_arrival >= _BUSY_SECONDS or now - self._last_tick >= _PAUSE_SECONDS
        unenforced = self._progress.blocked != self._orders.blocked.keys
        overdue = self.window.overdue(at_rest=now - self._last_arrival >= _REST_SECONDS)
        return bool((quiet and spare_time) or unenforced or overdue or self._announcer.owed or self._ledger.due(now))

    def mute_until(self, position: int) -> None:
        """Replay the log up to here without events. Ticks then republish whatever the replay touched."""
        self._progress.muted_until = max(self._progress.muted_until, position)

    def stats(self) -> Stats:
        stale = len(self._announcer.owed) + sum(self._stories.rows[id_].behind for id_ in self._reviser.behind)
        vectors = self.window.vectors
        sizes = len(self.window.entries), len(self._stories.members), self._ledger.held, stale
        return Stats(*sizes, vectors.indexed, vectors.buffered, vectors.built_at)

    def close(self) -> None:
        self.window.vectors.close()

    def _carry_out(self, verdict: Verdict, document: Document, now: float) -> None:
        if verdict in ("published", "corrected"):
            self._replace(document.article.id, document, now)
        elif verdict == "withdrawn":
            self._replace(document.article.id, None, now)

    def _replace(self, article_id: str, document: Document | None, now: float) -> None:
        """Put a document, or nothing, in the place of whatever the window has under this id."""
        self._announcer.article_changed(article_id)
        showing = self._reviser.lists.listing(article_id)
        old = self.window.entries.get(article_id)
        if old:
            self._take_out(old)
        new = self._put_in(document, old, now) if document else None
        retitled = not (old and new) or (old.title, old.published_at) != (new.title, new.published_at)
        self._reviser.relist(showing, republish=retitled)
        if old and (not new or old.story_id != new.story_id) and not self._stories.rows[old.story_id].event.merged_into:
            self._reviser.story_changed(old.story_id, now)

    def _put_in(self, document: Document, old: Entry | None, now: float) -> Entry:
        self._journal.keep_document(document.article.id, document)
        entry, detached = self.window.weigh(document, now), self._orders.detached
        neighbours = {} if entry.id in detached else self.search.neighbours(entry)
        if detached:
            neighbours = {other: similarity for other, similarity in neighbours.items() if other.id not in detached}
        for gone in self._stories.place(entry, neighbours, before=old.story_id if old else None):
            self._reviser.behind.pop(gone, None)
            self._announcer.changed(StoryEvent, gone)
        self._reviser.arrived(entry, neighbours, now)
        return entry

    def _take_out(self, entry: Entry) -> None:
        self._reviser.unpublish(entry)
        self._stories.leave(entry)
        self.window.remove(entry)
        self._journal.drop_document(entry.id)

    def _expire(self, position: int, at_rest: bool) -> None:
        """Leaving the window is no news: the article is still on the site, and its events stand."""
        room = self.window.room_to_make()
        for _ in range(_EXPIRIES_A_STEP):
            if not (entry := self.window.overdue(at_rest, room)):
                return
            self._take_out(entry)
            self._ledger.expire(entry.id, position)
            if entry.story_id not in self._stories.members:
                self._stories.forget(entry.story_id)
                self._reviser.behind.pop(entry.story_id, None)

    def _tick(self, now: float, muted: bool) -> None:
        self._last_tick = now
        for _ in range(_RELEASES_A_TICK):
            if not (article_id := self._ledger.due(now)):
                break
            document, verdict = self._ledger.release(article_id)
            self._carry_out(verdict, document, now)
        if self._reviser.behind:
            self._reviser.catch_up()
        if not muted:
            self._announcer.pay(_OWED_A_TICK)

    def _obey(self, order: Unlink | Detach | Block, now: float) -> None:
        self._orders.obey(order)
        entries = self.window.entries
        if isinstance(order, Unlink):
            originals = [entries[id_].original_id for id_ in (order.first, order.second) if id_ in entries]
            self._reviser.relist([e for id_ in originals for e in (entries[id_], *self.window.copies.get(id_, ()))])
        elif isinstance(order, Detach) and order.article_id in entries:
            self._replace(order.article_id, self._journal.document(entries[order.article_id]), now)

    def _enforce_blocks(self, now: float) -> None:
        """After a change to the blocked phrases, by an order or in the file, republish all that it bears on."""
        blocked = self._orders.blocked
        if self._progress.blocked is blocked.keys:
            return
        before, self._progress.blocked = self._progress.blocked, blocked.keys
        if before == blocked.keys:
            return
        freed = [id_of(key) for key in before - blocked.keys]
        carriers: defaultdict[str, list[Entry]] = defaultdict(list)
        explained = []
        for entry in self.window.entries.values():
            if blocked.occurs_in("\n".join(pick.key for pick in entry.picks)) or any(id_ in entry.ids for id_ in freed):
                carriers[entry.story_id].append(entry)
            if blocked.occurs_in("\n".join(link.shared for link in entry.links)):
                explained.append(entry)
        for story_id, story in self._stories.rows.items():
            if blocked.occurs_in("\n".join(phrase.key for phrase in story.event.keyphrases)):
                carriers.setdefault(story_id, [])
        for story_id, entries in carriers.items():
            self._reviser.story_changed(story_id, now, also=entries)
        self._reviser.relist(explained)

    def _agreement(self, document: Document) -> float | None:
        entry = self.window.entries[document.article.id]
        top = entry.shown
        if not top or len(self._stories.members[entry.story_id]) < 2:
            return None
        favourites = document.ids[document.tagged.argsort()[-KEYPHRASES:]].tolist()
        return sum(pick.id in favourites for pick in top) / len(top)
