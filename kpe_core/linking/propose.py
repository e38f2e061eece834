"""Step 2, propose: find an article's neighbours, and decide on its story and links. Nothing here changes any state."""

from collections.abc import Container, Sequence
from math import log

from msgspec.structs import replace

from kpe_core.analysis import Document
from kpe_core.linking.boilerplate import prose
from kpe_core.linking.proposal import Candidate, Proposal
from kpe_core.linking.proposing.follow_ups import CaseFinder
from kpe_core.linking.proposing.lists import LEAST_FOR_A_MATE, choose_links, mate_score
from kpe_core.linking.proposing.stories import Placing, StoryChooser, may_gather
from kpe_core.linking.proposing.themes import ThemeChooser
from kpe_core.linking.retrieval.features import Entry, Features, describe
from kpe_core.linking.retrieval.window import DAY, Window
from kpe_core.linking.scoring.copies import may_be_copy, same_text
from kpe_core.linking.scoring.groups import Neighbour, judged, pack_bonds
from kpe_core.linking.scoring.harm import Finding, judge
from kpe_core.linking.scoring.pairs import WORDS, compare
from kpe_core.linking.settings import DEFAULTS, LinkSettings
from kpe_core.linking.storage.rows import DOCUMENTS
from kpe_core.linking.storage.state import State
from kpe_core.model.folder import Model
from kpe_core.model.stories import Bars

_COPY, _UPDATE, _UPDATE_SECONDS = 0.75, 0.95, 3 * 3600
"""Likeness in words. A live count is sent again and again with new figures, which a network takes for formula."""


class Proposer:
    def __init__(self, model: Model, state: State, window: Window, settings: LinkSettings) -> None:
        self._model, self._state, self._window, self._settings = model.stories, state, window, settings
        self._bars = bars = _adjusted(model.stories.bars, settings)
        self._stories = StoryChooser(model.stories.stories, state, window, bars)
        self._themes, self._cases = ThemeChooser(state, window, bars), CaseFinder(state, window)

    def features(self, document: Document, time: float) -> Features:
        return describe(document.article, time, document.facts, self._window.index.rarity, self._model.encoder)

    def propose(self, document: Document, time: float, serial: int) -> Proposal:
        """For an article that is not in the window."""
        entry = Entry(document.article.id, time, serial, serial, document.ids, self.features(document, time))
        neighbours, twins = self._neighbours(entry)
        entry = replace(entry, features=replace(entry.features, bonds=pack_bonds(neighbours)))
        if original := self._original(entry, document, twins):
            entry, story_id = replace(entry, copy_set=original.copy_set), self._window.story_of[original.id]
            placing = Placing(story_id, mates=[original, *self._stories.sample(story_id)])
        else:
            placing = self._stories.place(entry, neighbours)
        proposal = Proposal(entry, placing.story_id, placing.merge, placing.move)
        if not placing.story_id and not placing.move:
            self._follow_up(proposal)

        own = [proposal.story_id, *proposal.merge] if proposal.story_id else []
        gathered = {} if original else self._themes.gather(entry, neighbours, own)
        proposal.theme_with = list(gathered.values())
        links, doubts = self._links(entry, neighbours, placing.mates, own)
        proposal.links += links
        proposal.doubts += doubts
        return proposal

    def links(self, article_id: str) -> list[Candidate]:
        """For an article of the window whose list is to be drawn again."""
        entry, story_id = self._window.entries[article_id], self._window.story_of[article_id]
        mates = [*self._stories.sample(story_id), *self._window.copy_sets[entry.copy_set][1:2]]
        return self._links(entry, self._neighbours(entry)[0], mates, {story_id})[0]

    def mate_scores(self, article_id: str, mates: Sequence[str]) -> list[float]:
        """The scores of the links between an article and others of its story. Any of them may be archived."""
        return [LEAST_FOR_A_MATE] * len(mates)

    def _neighbours(self, entry: Entry) -> tuple[list[Neighbour], list[Entry]]:
        """Closest first, and those that have nearly the same terms."""
        settings = self._settings
        candidates = self._window.index.candidates(entry, settings.use_annoy)
        if not (
            others := [other for other in candidates if abs(other.time - entry.time) <= settings.window_days * DAY]
        ):
            return [], []
        inputs = compare(entry, others, timeless=not settings.use_time_decay)
        chances, likeness = self._model.pairs(inputs), inputs[:, WORDS].tolist()
        twins = sorted((at for at, value in enumerate(likeness) if value >= _COPY), key=lambda at: -likeness[at])
        for at in twins:
            if likeness[at] >= _UPDATE and abs(others[at].time - entry.time) <= _UPDATE_SECONDS:
                chances[at] = chances[at].clip(_UPDATE)
        return judged(chances, others), [others[at] for at in twins[:3]]

    def _original(self, entry: Entry, document: Document, twins: Sequence[Entry]) -> Entry | None:
        for other in twins:
            likely = may_be_copy(entry, other) and judge(entry.report, other.report) >= Finding.UNPROVEN
            if likely and same_text(prose(document), prose(self._state.need(DOCUMENTS, other.id))):
                return other
        return None

    def _follow_up(self, proposal: Proposal) -> None:
        """Join the earlier case that the evidence points to. If it points to two alike, leave them to an editor."""
        report = proposal.entry.report
        cases = self._cases.find(proposal.entry)
        if not cases:
            return
        reports = self._cases.reports(cases[0].story_id)
        rivals = [case for case in cases[1:] if case.evidence == cases[0].evidence]
        certain = all(may_gather([*reports.values()], [*self._cases.reports(r.story_id).values()]) for r in rivals[:2])
        if certain and may_gather([report], [*reports.values()]):
            proposal.story_id = cases[0].story_id
            mates = [id_ for id_, theirs in reports.items() if judge(report, theirs) >= Finding.UNPROVEN]
            proposal.links = [Candidate(id_, mate_score(0.5)) for id_ in dict.fromkeys(cases[0].article_ids + mates)]
        else:
            proposal.doubts = [Candidate(case.article_ids[0], 0.5) for case in cases]

    def _links(
        self, entry: Entry, neighbours: Sequence[Neighbour], mates: Sequence[Entry], own: Container[str]
    ) -> tuple[list[Candidate], list[Candidate]]:
        story_of = self._window.story_of
        members = {*mates, *(other for _, _, other in neighbours if story_of[other.id] in own)}
        return choose_links(entry, neighbours, members, mates, self._bars.listed)


def _adjusted(bars: Bars, settings: LinkSettings) -> Bars:
    """A setting at its default leaves the model's bar as it is. At 1 it asks for certainty, and near 0 for nothing."""
    join = log(settings.join_similarity, DEFAULTS.join_similarity)
    listed = log(settings.list_similarity, DEFAULTS.list_similarity)
    return bars._replace(join=bars.join**join, merge=bars.merge**join, listed=bars.listed**listed)
