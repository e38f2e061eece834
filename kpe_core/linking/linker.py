"""The stateful second stage. One linker reads the log in order, and says what to publish."""

from collections.abc import Container, Iterable
from copy import replace
from itertools import islice
from typing import Literal, NamedTuple

from kpe_core.analysis import Analyser, Document
from kpe_core.events import Event
from kpe_core.linking.inputs import Input, Order, Release, Tick, Undo
from kpe_core.linking.loading import load
from kpe_core.linking.orders import Orders
from kpe_core.linking.preview import Preview, preview
from kpe_core.linking.publishing.publisher import Publisher
from kpe_core.linking.settings import DEFAULTS, LinkSettings
from kpe_core.linking.storage.rows import DOCUMENTS, ONLY_ROW, PROGRESS, RECORDS, STORIES, Progress
from kpe_core.linking.storage.state import State
from kpe_core.linking.storage.store import Changes, Store
from kpe_core.linking.storage.tasks import Tasks
from kpe_core.linking.updating.archive import Archive
from kpe_core.linking.updating.editing import Editing
from kpe_core.linking.updating.parts import Parts
from kpe_core.linking.updating.stories import group_id
from kpe_core.linking.updating.updater import Updater
from kpe_core.linking.versions.history import HISTORIES
from kpe_core.linking.versions.judge import Judge, Outcome, Verdict
from kpe_core.model.folder import Model
from kpe_core.text.house_words import NO_HOUSE_WORDS, HouseWords

QUIET_SECONDS = 30
"""How long a large story must be unchanged before ticks bring all its members up to date."""
_REST_SECONDS = 5
_BUSY_SECONDS, _PAUSE_SECONDS = 1, 0.1  # while articles are coming, ticks leave most of the time to them
_TASKS_A_TICK = 64
_RELEASES_AT_ONCE = 256


class Step(NamedTuple):
    outcome: Outcome | Literal["edited", "tick"]
    events: list[Event]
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
    """For one thread at a time. If a step or a commit fails, memory is ahead of the store: load another linker."""

    def __init__(
        self, model: Model, store: Store, settings: LinkSettings = DEFAULTS, words: HouseWords = NO_HOUSE_WORDS
    ) -> None:
        self._state = state = State(store)
        self._settings, orders = settings, Orders(state, words.block)
        self.analyser = Analyser(model, words, settings.use_tagger, settings.use_aliases)
        progress, self.window, self.proposer, self._cleaner = load(self.analyser, state, settings, orders.detached)
        self.position = progress.position
        """In the log, after the last input applied."""
        self._publisher, self.tasks = Publisher(state, orders, model.version), Tasks(state)
        parts = Parts(state, self.window, orders, self._publisher)
        self._judge = Judge(state)
        self._updater = Updater(parts, self.proposer, self.tasks, settings)
        self.behind = self._updater.behind
        self._editing = Editing(parts, self._updater, progress.blocked)
        self._archive = Archive(parts, self._updater, settings.archive_days)
        self._last_arrival = self._last_tick = 0.0
        self._saved = progress

    def apply(self, item: Input, position: int, now: float, *, silent: bool = False) -> Step:
        """Take the log's next input. A `silent` one has been published before: stories stay, and events wait."""
        if position < self.position:
            raise ValueError(f"position {position} was applied already; the linker is at {self.position}")
        self._updater.now, self._updater.keeps_stories, verdict = now, silent, None
        match item:
            case Document():
                self._last_arrival = now
                self._carry_out(verdict := self._judge.arrival(item, now))  # 1. judge
            case Release():
                self._carry_out(verdict := self._judge.release(item.article_id, item.read_until))
            case Order() | Undo():
                for article_id in self._editing.obey(item, position):
                    self._link(self._state.need(DOCUMENTS, article_id))
            case Tick():
                self._tick(now)
        self._updater.finish()

        if silent:
            self.tasks.add(self._publisher.postpone())
        repeats = verdict and verdict.outcome == "repeated" and not silent
        events = self._publisher.repeat(verdict.article_id) if verdict and repeats else []
        events += self._publisher.publish(revision=position + 1)  # 4. publish
        agreement = self._updater.phrases.agreement(verdict.show) if verdict and verdict.show else None
        # Last, so that even an article too old to stay has had its events.
        for article_id in self._archive.take_overdue(at_rest=isinstance(item, Tick)):
            self._judge.archive(article_id)
            self._cleaner.forget(article_id)
        self.position = position + 1
        outcome = verdict.outcome if verdict else "tick" if isinstance(item, Tick) else "edited"
        return Step(outcome, events, self._judge.take_obsolete(), agreement)

    def _carry_out(self, verdict: Verdict) -> None:
        if verdict.show:
            earlier, document = self._cleaner.learn(verdict.show, self.window.arrivals + 1)
            for each in earlier:
                self._link(each, afresh=True)
            self._link(document)
        elif verdict.hide:
            self._cleaner.forget(verdict.article_id)
            self._updater.withdraw(verdict.article_id)

    def _link(self, document: Document, *, afresh: bool = False) -> None:
        """Publish a document, in the place of any earlier version. `afresh` lets go of that one's story and links."""
        date = self._state.need(HISTORIES, document.article.id).date or document.article.time
        old, serial = self._updater.take_out(document.article.id), self.window.count_arrival(date.timestamp())
        proposal = self.proposer.propose(document, date.timestamp(), serial)  # 2. propose
        self._updater.add(document, date, proposal, old, afresh)  # 3. apply

    def _tick(self, now: float) -> None:
        self._last_tick = now
        self._editing.enforce_blocks()
        self._archive.delete_outdated()
        if self.behind and not self.tasks:
            self._updater.catch_up()
        self._updater.do(self.tasks.take(_TASKS_A_TICK))

    def preview(self, document: Document) -> Preview:
        """What a draft would get. Nothing is kept."""
        document = self._cleaner.clean(replace(document, article=replace(document.article, id="")))
        proposal = self.proposer.propose(document, document.article.time.timestamp(), self.window.arrivals + 1)
        return preview(document, proposal, self._state, self._updater)

    def prefetch(self, items: Iterable[Input]) -> None:
        """Read at once the rows that each of these inputs would ask the store for."""
        ids = [item.article.id for item in items if isinstance(item, Document)]
        self._state.prefetch(HISTORIES, ids)
        self._state.prefetch(RECORDS, ids)
        self._state.prefetch(STORIES, [group_id("s", id_) for id_ in ids])

    def take_changes(self) -> Changes:
        """The writes since the last call. Commit them before the next `apply`."""
        window, size = self.window, (self._settings.window_articles, self._settings.window_days)
        progress = Progress(self.position, window.arrivals, window.recent_times, self._editing.enforced, *size)
        if progress != self._saved:
            self._state.put(PROGRESS, ONLY_ROW, progress)
            self._saved = progress
        return self._state.take()

    def releases(self, read_until: float, passed_over: Container[str] = ()) -> list[Release]:
        """Inputs that would end embargoes, given that all that was sent up to this time has been read."""
        return [Release(id_, read_until) for id_ in self._judge.due(read_until, _RELEASES_AT_ONCE, passed_over)]

    def wants_tick(self, now: float) -> bool:
        quiet = any(now - changed >= QUIET_SECONDS for changed in islice(self.behind.values(), 1))
        spare_time = now - self._last_arrival >= _BUSY_SECONDS or now - self._last_tick >= _PAUSE_SECONDS
        at_rest = now - self._last_arrival >= _REST_SECONDS
        chores = self.window.overdue(at_rest) or (at_rest and self._archive.outdated())
        return bool(((quiet or self.tasks or self._editing.unenforced) and spare_time) or chores)

    def stats(self) -> Stats:
        stale = len(self.tasks) + sum(len(self._state.need(STORIES, id_).members) for id_ in self.behind)
        vectors = self.window.index.vectors
        sizes = len(self.window.entries), len(self.window.story_sizes), len(self._judge.embargoes), stale
        return Stats(*sizes, vectors.indexed, vectors.buffered, vectors.built_at)

    def close(self) -> None:
        self.window.index.vectors.close()
