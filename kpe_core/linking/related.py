"""Related lists: ten links at most, kept both ways, with a place for the story's latest article."""

from collections.abc import Iterable, Sequence
from itertools import islice

from kpe_core.linking.journal import Journal
from kpe_core.linking.neighbours import Neighbours, Search, overlaps
from kpe_core.linking.orders import Orders
from kpe_core.linking.rows import Entry, Link
from kpe_core.linking.settings import K, LinkSettings
from kpe_core.linking.stories import Stories
from kpe_core.linking.window import Window

LINKS = 10
_SHARED = 3


class RelatedLists:
    """Every method that changes a list says whether a reader would see a difference."""

    def __init__(
        self, window: Window, search: Search, stories: Stories, orders: Orders, journal: Journal, settings: LinkSettings
    ) -> None:
        self._window, self._search, self._stories, self._orders = window, search, stories, orders
        self._journal, self._settings = journal, settings
        self._listed_by: dict[str, list[str]] = {}
        for entry in window.entries.values():
            for link in entry.links:
                self._listed_by.setdefault(link.article_id, []).append(entry.id)

    def listing(self, article_id: str) -> list[Entry]:
        """The live articles whose published list shows this one, which itself may have expired."""
        return [self._window.entries[id_] for id_ in sorted(self._listed_by.get(article_id, ()))]

    def draw_links(self, entry: Entry, neighbours: Neighbours) -> dict[Entry, Link]:
        """Links to the neighbours that a reader would call related, and to those that speak for its story."""
        bar = max(self._settings.list_similarity, K["rel"] * next(iter(neighbours.values()), 0))
        close = (o for o, score in neighbours.items() if score >= bar or o.story_id == entry.story_id)
        copies = self._window.copies.get(entry.id, [])[:1]
        others = dict.fromkeys([*islice(close, LINKS), *self._stories.sample(entry.story_id), *copies])
        return self._explain(entry, [o for o in others if o is not entry and self._orders.allow(entry, o)], neighbours)

    def replace(self, entry: Entry, links: Iterable[Link]) -> bool:
        """Make these the list, as far as they fit."""
        entries = self._window.entries
        latest = self._stories.latest(entry.story_id)
        best: dict[str, Link] = {}
        for link in links:
            if other := entries.get(link.article_id):
                facts = other.story_id == entry.story_id, other.original_id == entry.original_id
                if facts != (link.same_story, link.duplicate):
                    link = Link(link.article_id, link.score, link.shared, *facts)  # noqa: PLW2901
                best.setdefault(other.original_id, link)
        if latest.id not in best and latest.id != entry.original_id and self._orders.allow(entry, latest):
            best[latest.id] = self._explain(entry, [latest], {})[latest]
        ranked = sorted(best.values(), key=lambda link: -link.score)
        if latest.id in best and len(ranked) > LINKS and ranked.index(best[latest.id]) >= LINKS:
            ranked[LINKS - 1] = best[latest.id]
        chosen = tuple(ranked[:LINKS])
        # Having expired is no reason to be taken off a published list, so an expired article alone changes nothing.
        if _gist(chosen) == _gist(link for link in entry.links if link.article_id in entries):
            return False
        self.assign(entry, chosen)
        self._journal.save(entry)
        return True

    def assign(self, entry: Entry, links: tuple[Link, ...]) -> None:
        old, new = ({link.article_id for link in each} for each in (entry.links, links))
        for article_id in old - new:
            self._listed_by[article_id].remove(entry.id)
            if not self._listed_by[article_id]:
                del self._listed_by[article_id]
        for article_id in new - old:
            self._listed_by.setdefault(article_id, []).append(entry.id)
        entry.links = links

    def explain_from(self, latest: Entry, members: Sequence[Entry]) -> dict[Entry, Link]:
        """Links from a story's latest article to many members at once, for them to mirror."""
        return self._explain(latest, [m for m in members if m is not latest and self._orders.allow(latest, m)], {})

    def _explain(self, entry: Entry, others: Sequence[Entry], known: Neighbours) -> dict[Entry, Link]:
        if not others:
            return {}
        if all(other in known for other in others):
            scores = [known[other] for other in others]
        else:
            scores = self._search.similarities(entry, others).tolist()
        which, phrases, products = overlaps(entry, others)
        document = self._journal.document(entry)
        order = (-products * document.merit[phrases]).argsort(kind="stable")
        rankings: list[list[int]] = [[] for _ in others]
        for other_index, phrase in zip(which[order].tolist(), phrases[order].tolist(), strict=True):
            rankings[other_index].append(phrase)
        mentions, links = document.mentions, {}
        for other, score, ranking in zip(others, scores, rankings, strict=True):
            shared = tuple(key for _, key in islice(mentions.distinct(ranking, self._orders.blocked), _SHARED))
            same_story = other.story_id == entry.story_id
            score = min(score + K["boost"] * same_story, 1.0)
            links[other] = Link(other.id, score, shared, same_story, other.original_id == entry.original_id)
        return links


def mirror(link: Link, entry: Entry) -> Link:
    """The link back to `entry`."""
    return Link(entry.id, link.score, link.shared, link.same_story, link.duplicate)


def _gist(links: Iterable[Link]) -> set[tuple[str, bool, bool]]:
    return {(link.article_id, link.same_story, link.duplicate) for link in links}
