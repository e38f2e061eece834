"""Editors' standing orders: pairs kept apart, articles kept alone, and phrases never published."""

from collections import defaultdict

from kpe_core.linking.inputs import Block, Detach, Unlink
from kpe_core.linking.journal import Journal
from kpe_core.linking.rows import ORDERS, Entry, Order
from kpe_core.linking.window import Window
from kpe_core.text.house_words import PhraseList


class Orders:
    def __init__(self, window: Window, journal: Journal, blocked_by_file: PhraseList) -> None:
        self._window, self._journal = window, journal
        self._blocked_by_file = blocked_by_file.keys
        self._blocked_by_order: set[str] = set()
        self._apart: defaultdict[str, set[str]] = defaultdict(set)
        self.detached: set[str] = set()
        for row in journal.store.scan(ORDERS):
            self._note(row.order)
        self.blocked = self._blocked()

    def obey(self, order: Unlink | Detach | Block) -> None:
        self._journal.put(ORDERS, order.log_key, None if order.undo else Order(order))
        self._note(order)
        if isinstance(order, Block):
            self.blocked = self._blocked()

    def allow(self, entry: Entry, other: Entry) -> bool:
        """Whether two articles may list each other. An order about an article covers its copies."""
        if entry.id in self.detached or other.id in self.detached:
            return False
        if not self._apart:
            return True
        theirs = self._with_copies(other)
        return all(self._apart[id_].isdisjoint(theirs) for id_ in self._with_copies(entry) if id_ in self._apart)

    def _with_copies(self, entry: Entry) -> list[str]:
        return [entry.original_id, *(copy.id for copy in self._window.copies.get(entry.original_id, ()))]

    def _blocked(self) -> PhraseList:
        return PhraseList(self._blocked_by_file | self._blocked_by_order)

    def _note(self, order: Unlink | Detach | Block) -> None:
        change = set.discard if order.undo else set.add
        match order:
            case Unlink():
                change(self._apart[order.first], order.second)
                change(self._apart[order.second], order.first)
            case Detach():
                change(self.detached, order.article_id)
            case Block():
                change(self._blocked_by_order, order.key)
