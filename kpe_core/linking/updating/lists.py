"""Related lists: ten links at most, kept both ways, with a place for the story's latest article."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Sequence
from operator import attrgetter

from msgspec.structs import replace

from kpe_core.linking.proposal import Candidate
from kpe_core.linking.storage.rows import RECORDS, STORIES, Link, Record
from kpe_core.linking.updating.parts import Parts
from kpe_core.text.keyphrases import nested

LINKS = 10
_MOST_SHARED = 3
_COPIES_OFFERED = 4
_MOST_DOUBTS = 3
_SCORE = attrgetter("score")


class Lists:
    """Owns each record's `links`, `listed_by` and `doubts`."""

    def __init__(self, parts: Parts) -> None:
        self._state, self._window, self._orders = parts.state, parts.window, parts.orders
        self._publisher = parts.publisher

    def connect(self, article_id: str, candidates: Sequence[Candidate]) -> None:
        """Offer links to an article's list, and the article to the list at the other end of each."""
        links = self.draw(self._state.need(RECORDS, article_id), candidates)
        self.offer(article_id, links)
        own_set = self._copy_set(article_id)
        is_copy = article_id in self._window.entries and not self._window.is_original(article_id)
        for link in links:
            if not is_copy or self._copy_set(link.article_id) == own_set or link.score == 1:
                for other_id in self.with_copies(link.article_id)[: _COPIES_OFFERED + 1]:
                    if other_id != article_id:
                        self.offer(other_id, [Link(article_id, link.score, link.shared)])

    def refill(self, article_id: str, candidates: Sequence[Candidate]) -> None:
        """Offer links to an article's list alone."""
        self.offer(article_id, self.draw(self._state.need(RECORDS, article_id), candidates))

    def offer(self, article_id: str, links: Iterable[Link]) -> None:
        """Add links as far as they fit. A set of copies takes one place."""
        record = self._state.need(RECORDS, article_id)
        best = {self._copy_set(link.article_id): link for link in record.links}
        listed = set(best)
        for link in links:
            best.setdefault(self._copy_set(link.article_id), link)
        if len(best) == len(listed):
            return
        ranked = sorted(best, key=lambda each: -best[each].score)
        if len(ranked) > LINKS:
            latest = self._copy_set(self._state.need(STORIES, record.placement.story_id).latest.id)
            if latest in ranked[LINKS:]:
                ranked[LINKS - 1] = latest
        if listed != set(ranked[:LINKS]):
            self._assign(record, tuple([best[each] for each in ranked[:LINKS]]))

    def cut(self, article_id: str, others: Container[str] | None = None) -> list[str]:
        """Remove the links between an article and these others, or all. Gives the others whose lists lost one."""
        state = self._state
        record = state.need(RECORDS, article_id)
        listing = [id_ for id_ in record.listed_by if others is None or id_ in others]
        if listing:  # at once, as a story's latest article may be listed by thousands
            rest = () if others is None else tuple(id_ for id_ in record.listed_by if id_ not in others)
            state.put(RECORDS, article_id, replace(record, listed_by=rest))
        for other in state.rows(RECORDS, listing):
            links = tuple(link for link in other.links if link.article_id != article_id)
            state.put(RECORDS, other.id, replace(other, links=links))
            self._publisher.changed("related", other.id)
        record = state.need(RECORDS, article_id)
        kept = () if others is None else tuple(link for link in record.links if link.article_id not in others)
        if kept != record.links:
            self._assign(record, kept)
        return listing

    def explain_again(self, article_id: str) -> None:
        """Choose the shared phrases of an article's links anew, as its phrases or the blocked ones have changed."""
        record = self._state.need(RECORDS, article_id)
        others = self._state.rows(RECORDS, [link.article_id for link in record.links])
        links = tuple(self.link(record, other, link.score) for link, other in zip(record.links, others, strict=True))
        if [set(link.shared.splitlines()) for link in links] != [
            set(link.shared.splitlines()) for link in record.links
        ]:
            self._assign(record, links)

    def set_doubts(self, article_id: str, doubts: Iterable[Candidate | Link]) -> None:
        """Keep those that no order has settled."""
        record, settled = self._state.need(RECORDS, article_id), self._orders.pairs(article_id)
        kept = tuple(Link(d.article_id, round(d.score, 4)) for d in doubts if d.article_id not in settled)
        if kept[:_MOST_DOUBTS] != record.doubts:
            self._state.put(RECORDS, article_id, replace(record, doubts=kept[:_MOST_DOUBTS]))

    def link(self, record: Record, other: Record, score: float) -> Link:
        """A link, explained by the best keyphrases of either article that the other contains."""
        ours, theirs = self._phrase_ids(record), self._phrase_ids(other)
        picks = [pick for pick in record.picks if _has(theirs, pick.id)]
        picks += [pick for pick in other.picks if _has(ours, pick.id)]
        shared: list[str] = []
        for pick in sorted(picks, key=_SCORE, reverse=True):
            if not nested(pick.key, shared) and not self._orders.blocked.occurs_in(pick.key):
                shared.append(pick.key)
                if len(shared) == _MOST_SHARED:
                    break
        is_copy = other.placement.copy_set == record.placement.copy_set
        return Link(other.id, 1.0 if is_copy else round(score, 4), "\n".join(shared))

    def allowed(self, article_id: str, other_id: str) -> bool:
        """Whether two articles may list each other. An order to part two articles covers their copies."""
        orders = self._orders
        if not orders or orders.pairs(article_id).get(other_id):
            return True
        if article_id in orders.detached or other_id in orders.detached:
            return False
        return not orders.forbid(self.with_copies(article_id), self.with_copies(other_id))

    def draw(self, record: Record, candidates: Sequence[Candidate]) -> list[Link]:
        """The links that are pinned, and those to the candidates that are allowed."""
        state, article_id = self._state, record.id
        pinned = (
            [Candidate(id_, 1) for id_, pin in self._orders.pairs(article_id).items() if pin] if self._orders else []
        )
        candidates = [*pinned, *candidates]
        state.prefetch(RECORDS, [candidate.article_id for candidate in candidates])
        links: list[Link] = []
        for other_id, score in candidates:
            if (
                other_id != article_id
                and (other := state.get(RECORDS, other_id))
                and self.allowed(article_id, other_id)
            ):
                links.append(self.link(record, other, score))
        return links

    def _assign(self, record: Record, links: tuple[Link, ...]) -> None:
        state = self._state
        old, new = {link.article_id for link in record.links}, {link.article_id for link in links}
        state.put(RECORDS, record.id, replace(record, links=links))
        for other in state.rows(RECORDS, list(old ^ new)):
            if other.id in new:
                listed_by = (*other.listed_by, record.id)
            else:
                listed_by = tuple(id_ for id_ in other.listed_by if id_ != record.id)
            state.put(RECORDS, other.id, replace(other, listed_by=listed_by))
        self._publisher.changed("related", record.id)

    def _copy_set(self, article_id: str) -> int:
        entry = self._window.entries.get(article_id)
        return entry.copy_set if entry else self._state.need(RECORDS, article_id).placement.copy_set

    def with_copies(self, article_id: str) -> list[str]:
        entry = self._window.entries.get(article_id)
        copies = self._window.copy_sets[entry.copy_set] if entry else ()
        return [article_id, *(copy.id for copy in copies if copy is not entry)]

    def _phrase_ids(self, record: Record) -> Sequence[int]:
        """Ascending. Of an archived article, only its keyphrases are known."""
        entry = self._window.entries.get(record.id)
        return entry.ids.data if entry else sorted(pick.id for pick in record.picks)


def _has(ids: Sequence[int], wanted: int) -> bool:
    at = bisect_left(ids, wanted)
    return at < len(ids) and ids[at] == wanted
