"""Related lists: ten links at most, kept both ways, with a place for the story's latest article."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import attrgetter

from kpe_core.linking.journal import Journal
from kpe_core.linking.neighbours import Neighbours, Search
from kpe_core.linking.orders import Orders
from kpe_core.linking.rows import Entry, Link
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.stories import Stories
from kpe_core.linking.window import Window
from kpe_core.text.keyphrases import nested

LINKS = 10
_MOST_OFFERS = 16  # each link is offered back, which may republish the other list
_MOST_SHARED = 3
_LEAST_SHARED = 2  # one phrase, such as a prefecture, does not make another story related
_SHARE_OF_BEST = 0.2  # beside a close article, a faint one is padding
_SAME_STORY_BONUS = 0.02
_SCORE = attrgetter("score")


class RelatedLists:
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

    def draw(self, entry: Entry, neighbours: Neighbours) -> dict[Entry, Link]:
        """Links to those that speak for its story, and to other neighbours that a reader would call related."""
        mates = [*self._stories.sample(entry.story_id), *self._window.copies.get(entry.id, [])[:1]]
        self._search.extend(entry, neighbours, mates)
        ranked = sorted(neighbours, key=neighbours.__getitem__, reverse=True)
        bar = max(self._settings.list_similarity, _SHARE_OF_BEST * neighbours[ranked[0]]) if ranked else 0
        links: dict[Entry, Link] = {}
        for other in ranked:
            if mate := other.story_id == entry.story_id:
                wanted = len(links) < _MOST_OFFERS or other in mates
            else:
                wanted = len(links) < LINKS and neighbours[other] >= bar
            if wanted and self._orders.allow(entry, other):
                link = _link(entry, other, neighbours[other])
                if mate or len(link.shared.splitlines()) >= _LEAST_SHARED:
                    links[other] = link
        return links

    def offer(self, entry: Entry, links: Iterable[Link]) -> bool:
        """Add links as far as they fit, bring the others up to date, and say whether the list changed."""
        entries, story_id, original_id = self._window.entries, entry.story_id, entry.original_id
        best: dict[str, Link] = {}
        changed = False
        for link in entry.links:
            # An article that has expired is still on the site: it goes with the next change, and is not one itself.
            if other := entries.get(link.article_id):
                facts = other.story_id == story_id, other.original_id == original_id
                if facts == (link.same_story, link.duplicate):
                    best.setdefault(other.original_id, link)
                else:
                    changed, best[other.original_id] = True, Link(link.article_id, link.score, link.shared, *facts)
        listed = set(best)
        for link in links:
            best.setdefault(entries[link.article_id].original_id, link)
        if not changed and len(best) == len(listed):
            return False

        ranked = sorted(best, key=lambda id_: -best[id_].score)
        if (latest := self._stories.latest(story_id).id) in ranked[LINKS:]:
            ranked[LINKS - 1] = latest
        if not changed and listed == set(ranked[:LINKS]):
            return False
        self.assign(entry, tuple([best[id_] for id_ in ranked[:LINKS]]))
        return True

    def redraw(self, entry: Entry, neighbours: Neighbours) -> bool:
        """Start the list again, and say whether more than its scores came out different."""
        before = entry.links
        self.assign(entry, ())
        self.offer(entry, self.draw(entry, neighbours).values())
        if _gist(entry.links) != _gist(before):
            return True
        self.assign(entry, before)
        return False

    def to_latest(self, members: Sequence[Entry], known: Neighbours) -> dict[Entry, Link]:
        """The link to their story's latest article, for those that lack it. `known` holds its similarities."""
        latest = self._stories.latest(members[0].story_id)
        listing = set(self._listed_by.get(latest.id, ()))
        lacking = [m for m in members if m.id not in listing and m is not latest and self._orders.allow(m, latest)]
        self._search.extend(latest, known, lacking)
        return {member: _link(member, latest, known[member]) for member in lacking}

    def assign(self, entry: Entry, links: tuple[Link, ...]) -> None:
        old, new = ({link.article_id for link in each} for each in (entry.links, links))
        for article_id in old - new:
            self._listed_by[article_id].remove(entry.id)
            if not self._listed_by[article_id]:
                del self._listed_by[article_id]
        for article_id in new - old:
            self._listed_by.setdefault(article_id, []).append(entry.id)
        entry.links = links
        self._journal.save(entry)


def _link(entry: Entry, other: Entry, similarity: float) -> Link:
    """It is explained by the best keyphrases of either article that the other contains."""
    ours, theirs = entry.ids.data, other.ids.data
    picks = [pick for pick in entry.picks if _has(theirs, pick.id)] + [
        pick for pick in other.picks if _has(ours, pick.id)
    ]
    shared: list[str] = []
    for pick in sorted(picks, key=_SCORE, reverse=True):
        if not nested(pick.key, shared):
            shared.append(pick.key)
            if len(shared) == _MOST_SHARED:
                break
    same_story, duplicate = other.story_id == entry.story_id, other.original_id == entry.original_id
    return Link(
        other.id,
        1.0 if duplicate else min(similarity + _SAME_STORY_BONUS * same_story, 1.0),
        "\n".join(shared),
        same_story,
        duplicate,
    )


def _has(ids: Sequence[int], wanted: int) -> bool:
    at = bisect_left(ids, wanted)
    return at < len(ids) and ids[at] == wanted


def mirror(link: Link, entry: Entry) -> Link:
    """The link back to `entry`."""
    return Link(entry.id, link.score, link.shared, link.same_story, link.duplicate)


def _gist(links: Iterable[Link]) -> set[object]:
    return {(link.article_id, link.same_story, link.duplicate, frozenset(link.shared.splitlines())) for link in links}
