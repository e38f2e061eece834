"""Editors' standing orders, and the questions that the other modules ask of them."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from kpe_core.linking.inputs import ORDER_FIELDS, Order, OrderName, Undo
from kpe_core.linking.storage.rows import ORDERS, GivenOrder
from kpe_core.linking.storage.state import State
from kpe_core.text.house_words import PhraseList
from kpe_core.text.normalise import key_of
from kpe_core.text.word_lists import phrases_to_block


class Orders:
    """Owns the orders' rows. Of two orders that disagree, the later counts."""

    def __init__(self, state: State, blocked_by_file: PhraseList) -> None:
        self._state, self._blocked_by_file = state, blocked_by_file.keys
        self._standing: dict[str, GivenOrder] = {}
        self._about: dict[str, dict[str, Order]] = {}
        """By each id that they name, oldest first."""
        self.detached: set[str] = set()
        self.splits: dict[str, str] = {}
        """For the key of each spelling that has been parted from its tag, the order that did it."""
        for given in sorted(state.scan(ORDERS), key=lambda given: given.position):
            self._note(given)
        self.blocked = self._blocked()

    def __bool__(self) -> bool:
        return bool(self._about)

    def is_known(self, order: Order) -> bool:
        return self._state.get(ORDERS, order.order_id) is not None

    def save(self, given: GivenOrder) -> None:
        self._state.put(ORDERS, given.order.order_id, given)
        self._note(given)
        if given.order.order == "block":
            self.blocked = self._blocked()

    def lift(self, undo: Undo) -> list[GivenOrder]:
        """Mark orders as undone, and give those that were standing."""
        meant = undo.like and _meaning(undo.like)
        lifted = [
            given
            for order_id, given in self._standing.items()
            if order_id == undo.order_id or (meant and _meaning(given.order) == meant)
        ]
        for given in lifted:
            self.save(replace(given, undone=True, undone_by=undo.editor))
        return lifted

    def about(self, id_: str, *names: OrderName) -> list[Order]:
        """The standing orders of these kinds that name an article, story, theme or tag, oldest first."""
        return [order for order in orders.values() if order.order in names] if (orders := self._about.get(id_)) else []

    def name_of(self, id_: str) -> str | None:
        """The name that an editor has given a story, theme or tag, unless it has a blocked phrase in it."""
        name = renames[-1].name if (renames := self.about(id_, "rename")) else None
        return name if name and not self.blocked.occurs_in(key_of(name)) else None

    def pairs(self, article_id: str) -> dict[str, bool]:
        """For each article that an order pairs with this one, whether the link is pinned rather than forbidden."""
        return {
            str(order.other_id if order.article_id == article_id else order.article_id): order.order == "link"
            for order in self.about(article_id, "link", "unlink")
        }

    def forbid(self, ours: Iterable[str], theirs: Iterable[str]) -> bool:
        """Whether any of some articles may not list any of some others."""
        others = set(theirs)
        return any(not pinned and other in others for id_ in ours for other, pinned in self.pairs(id_).items())

    def renames(self) -> list[Order]:
        return [given.order for given in self._standing.values() if given.order.order == "rename"]

    def separations(self) -> Iterator[tuple[str, str]]:
        """The pairs of stories that an editor has moved an article between, and so has said are different."""
        for given in self._standing.values():
            if given.order.order == "move" and given.moved_from and given.moved_to:
                yield given.moved_from, given.moved_to

    def _note(self, given: GivenOrder) -> None:
        order, order_id = given.order, given.order.order_id
        if given.undone:
            self._standing.pop(order_id, None)
        else:
            self._standing[order_id] = given
        for id_ in filter(None, (order.article_id, order.other_id, order.id, order.into)):
            about = self._about.setdefault(id_, {})
            about[order_id] = order
            if given.undone:
                del about[order_id]
            if not about:
                del self._about[id_]
        if order.order == "detach" and (id_ := str(order.article_id)):
            (self.detached.add if self.about(id_, "detach") else self.detached.discard)(id_)
        elif order.order == "split":
            splits = (each.order for each in self._standing.values() if each.order.order == "split")
            self.splits = {key_of(str(split.alias)): split.order_id for split in splits}

    def _blocked(self) -> PhraseList:
        ordered = (str(given.order.phrase) for given in self._standing.values() if given.order.order == "block")
        return PhraseList([*self._blocked_by_file, *(each for line in ordered for each in phrases_to_block(line))])


def _meaning(order: Order) -> tuple[str, frozenset[str | None]]:
    """The same for two orders that say the same, whichever way round they name a pair."""
    values = (key_of(str(order.phrase)) if f == "phrase" else getattr(order, f) for f in ORDER_FIELDS[order.order])
    return order.order, frozenset(values)
