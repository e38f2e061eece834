"""Step 2, propose: find an article's neighbours, and decide on its story and links. Nothing here changes any state."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from statistics import fmean

from msgspec.structs import replace

from kpe_core.analysis import Document
from kpe_core.linking.proposal import Candidate, Proposal
from kpe_core.linking.retrieval.features import Entry, Features
from kpe_core.linking.retrieval.window import Window
from kpe_core.linking.scoring.copies import may_be_copy, same_text
from kpe_core.linking.scoring.similarity import half_life_of, similarities, weigh
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.storage.rows import DOCUMENTS, STORIES
from kpe_core.linking.storage.state import State
from kpe_core.linking.updating.stories import sample
from kpe_core.model.folder import Model

type Neighbours = dict[Entry, float]
"""Other articles, with their similarity to one."""

_RIVALS = 3
_WORTH_COMPARING = 0.1
_MOST_OFFERS, _MOST_STRANGERS = 16, 10
_LEAST_SHARED = 2  # one phrase, such as a prefecture, does not make another story related
_SHARE_OF_BEST = 0.2  # beside a close article, a faint one is padding
_SAME_STORY_BONUS = 0.02


class Proposer:
    def __init__(self, model: Model, state: State, window: Window, settings: LinkSettings) -> None:
        self._state, self._window, self._settings = state, window, settings

    def features(self, document: Document) -> Features:
        return weigh(document, self._window.frequencies.idf(document.ids))

    def propose(self, document: Document, time: float, serial: int) -> Proposal:
        """For an article that is not in the window."""
        entry = Entry(document.article.id, time, serial, serial, document.ids, self.features(document))
        neighbours = self._neighbours(entry)
        if original := self._original(entry, document, neighbours):
            entry, fitting = replace(entry, copy_set=original.copy_set), {self._window.story_of[original.id]: 0.0}
        else:
            fitting = self._fitting(entry, neighbours)
        story_id = next(iter(fitting), None)
        if story_id:
            entry = replace(entry, features=replace(entry.features, affinity=fitting.pop(story_id)))
        proposal = Proposal(entry, story_id)
        mates = _resample([*(self._sample(story_id) if story_id else ()), *([] if original else [entry])])
        for rival in fitting:
            if self._are_one(mates, theirs := self._sample(rival)):
                proposal.merge.append(rival)
                mates = _resample([*mates, *theirs])
        proposal.links = self._links(entry, neighbours, mates, {story_id, *proposal.merge})
        return proposal

    def links(self, article_id: str) -> list[Candidate]:
        """For an article of the window whose list is to be drawn again."""
        entry, story_id = self._window.entries[article_id], self._window.story_of[article_id]
        mates = [*self._sample(story_id), *self._window.copy_sets[entry.copy_set][1:2]]
        return self._links(entry, self._neighbours(entry), mates, {story_id})

    def mate_scores(self, article_id: str, mates: Sequence[str]) -> list[float]:
        """The scores of the links between an article and others of its story. Any of them may be archived."""
        entries, known = self._window.entries, dict[Entry, float]()
        if entry := entries.get(article_id):
            self._extend(entry, known, (entries[id_] for id_ in mates if id_ in entries))
        by_id = {other.id: similarity for other, similarity in known.items()}
        return [min(by_id.get(id_, 0) + _SAME_STORY_BONUS, 1) for id_ in mates]

    def _neighbours(self, entry: Entry) -> Neighbours:
        others = self._window.index.candidates(entry, self._settings.use_annoy)
        found = similarities(entry, others, half_life_of(self._window.recent_times), self._settings)
        values = found.tolist()
        return {others[at]: values[at] for at in (-found).argsort(kind="stable").tolist() if values[at] > 0}

    def _extend(self, entry: Entry, known: Neighbours, others: Iterable[Entry]) -> None:
        if missing := [other for other in others if other not in known and other.id != entry.id]:
            found = similarities(entry, missing, half_life_of(self._window.recent_times), self._settings)
            known.update(zip(missing, found.tolist(), strict=True))

    def _sample(self, story_id: str) -> list[Entry]:
        members = self._state.need(STORIES, story_id).members
        return [self._window.entries[id_] for id_ in sample(members, lambda m: self._window.is_original(m.id))]

    def _original(self, entry: Entry, document: Document, neighbours: Neighbours) -> Entry | None:
        for other, similarity in islice(neighbours.items(), 3):
            if similarity < _WORTH_COMPARING:
                break
            if may_be_copy(entry, other) and same_text(document.article, self._state.need(DOCUMENTS, other.id).article):
                return other
        return None

    def _fitting(self, entry: Entry, neighbours: Neighbours) -> dict[str, float]:
        """The stories that an article could join, best first, with its affinity to each."""
        closest: dict[str, float] = {}
        for other, similarity in neighbours.items():
            if similarity < self._settings.join_similarity or len(closest) == _RIVALS:
                break
            closest.setdefault(self._window.story_of[other.id], similarity)
        samples = {story_id: self._sample(story_id) for story_id in closest}
        self._extend(entry, neighbours, chain(*samples.values()))
        affinity = {
            story_id: 0.15 * closest[story_id] + 0.85 * fmean([neighbours[member] for member in members])
            for story_id, members in samples.items()
        }
        ranked = sorted(affinity, key=lambda story_id: -affinity[story_id])
        return {id_: affinity[id_] for id_ in ranked if affinity[id_] >= self._bar(samples[id_])}

    def _bar(self, members: list[Entry]) -> float:
        """A tight story asks more of a newcomer than a loose one does."""
        least = self._settings.join_similarity
        cohesion = fmean([member.features.affinity for member in members if member.features.affinity] or [0])
        return min(max(least, 0.4 * cohesion), 2 * least)

    def _are_one(self, first: list[Entry], second: list[Entry]) -> bool:
        few, many = sorted((first, second), key=len)
        half_life = half_life_of(self._window.recent_times)
        closeness = fmean([similarities(member, many, half_life, self._settings).mean() for member in few[-4:]])
        return closeness >= min(self._bar(few), self._bar(many))

    def _links(self, entry: Entry, neighbours: Neighbours, mates: list[Entry], own: set[str | None]) -> list[Candidate]:
        self._extend(entry, neighbours, mates)
        ranked = sorted(neighbours, key=neighbours.__getitem__, reverse=True)
        bar = max(self._settings.list_similarity, _SHARE_OF_BEST * neighbours[ranked[0]]) if ranked else 0
        links = []
        for other in ranked:
            if self._window.story_of[other.id] in own:
                score = min(neighbours[other] + _SAME_STORY_BONUS, 1)
                links.append(Candidate(other.id, score, 0, 1000 if other in mates else _MOST_OFFERS))
            elif neighbours[other] >= bar:
                links.append(Candidate(other.id, neighbours[other], _LEAST_SHARED, _MOST_STRANGERS))
        return links


def _resample(entries: list[Entry]) -> list[Entry]:
    entries = sorted(entries, key=lambda entry: (entry.time, entry.serial))
    return entries if len(entries) <= 12 else entries[:4] + entries[-8:]
