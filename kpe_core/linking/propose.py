"""Step 2, propose: find an article's neighbours, and decide on its story and links. Nothing here changes any state."""

from collections.abc import Container, Sequence
from math import log

from msgspec.structs import replace

from kpe_core.analysis import Document
from kpe_core.linking.boilerplate import prose
from kpe_core.linking.proposal import Candidate, Proposal
from kpe_core.linking.proposing.follow_ups import CaseFinder
from kpe_core.linking.proposing.lists import LEAST_FOR_A_MATE, mate_score, other_links, story_links
from kpe_core.linking.proposing.stories import Placing, StoryChooser, may_gather
from kpe_core.linking.proposing.themes import ThemeChooser
from kpe_core.linking.retrieval.features import Entry, Features, describe
from kpe_core.linking.retrieval.window import CLOCK_ARRIVALS, DAY, Window
from kpe_core.linking.scoring.copies import may_be_copy, same_text
from kpe_core.linking.scoring.groups import Neighbour, pack_bonds
from kpe_core.linking.scoring.harm import Finding, equally_likely, judge
from kpe_core.linking.scoring.pairs import compare, judged
from kpe_core.linking.settings import DEFAULTS, LinkSettings
from kpe_core.linking.storage.rows import DOCUMENTS
from kpe_core.linking.storage.state import State
from kpe_core.model.folder import Model
from kpe_core.model.stories import Bars

_QUIET_DAYS = 5
_COPY = 0.75
"""The likeness from which two texts are compared to see if one is a copy."""


class Proposer:
    def __init__(self, model: Model, state: State, window: Window, settings: LinkSettings) -> None:
        self._model, self._state, self._window, self._settings = model.stories, state, window, settings
        self._bars = bars = _adjusted(model.stories.bars, settings)
        self._stories = StoryChooser(model.stories.stories, state, window, bars)
        self._themes, self._cases = ThemeChooser(state, window, bars), CaseFinder(state, window)

    def features(self, document: Document, time: float) -> Features:
        return describe(document.article, time, document.facts, self._window.index.rarity, self._model.encoder)

    def with_bonds(self, entry: Entry) -> Entry:
        """An entry that is made again, as after a rebuild, with the chances that its arrival gave it."""
        return _bonded(entry, self._neighbours(entry))

    def propose(self, document: Document, time: float, serial: int) -> Proposal:
        """For an article that is not in the window."""
        entry = Entry(document.article.id, time, serial, serial, document.ids, self.features(document, time))
        neighbours = self._neighbours(entry)
        if neighbours:
            entry = _bonded(entry, neighbours)
        unsure: list[Candidate] = []
        if original := self._original(entry, document, neighbours):
            entry, story_id = replace(entry, copy_set=original.copy_set), self._window.story_of[original.id]
            placing = Placing(story_id, mates=[original, *self._stories.sample(story_id)])
        else:
            neighbours, unsure = self._without_rival_cases(entry, neighbours)
            placing = self._stories.place(entry, neighbours)
        proposal = Proposal(entry, placing.story_id, placing.merge, placing.move, doubts=unsure)
        if not (placing.story_id or placing.move or unsure):
            self._follow_up(proposal)

        own = [proposal.story_id, *proposal.merge] if proposal.story_id else []
        proposal.theme_with, in_theme = self._themes.gather(entry, neighbours, own)
        links, doubts = self._links(entry, neighbours, placing.mates, own, in_theme)
        proposal.links += links
        proposal.doubts += doubts
        return proposal

    def links(self, article_id: str) -> list[Candidate]:
        """For an article of the window whose list is to be drawn again."""
        entry, story_id = self._window.entries[article_id], self._window.story_of[article_id]
        mates = [*self._stories.sample(story_id), *self._window.copy_sets[entry.copy_set][1:2]]
        neighbours = self._without_rival_cases(entry, self._neighbours(entry))[0]
        return self._links(entry, neighbours, mates, {story_id}, self._themes.gather(entry, neighbours, [story_id])[1])[
            0
        ]

    def mate_scores(self, article_id: str, mates: Sequence[str]) -> list[float]:
        """The scores of the links between an article and others of its story. Any of them may be archived."""
        return [LEAST_FOR_A_MATE] * len(mates)

    def _neighbours(self, entry: Entry) -> list[Neighbour]:
        """Closest first."""
        settings, reach = self._settings, self._settings.window_days * DAY
        candidates = self._window.index.candidates(entry, settings.use_annoy)
        if not (others := [other for other in candidates if abs(other.time - entry.time) <= reach]):
            return []
        return judged(self._model.pairs, entry, others, compare(entry, others, timeless=not settings.use_time_decay))

    def _original(self, entry: Entry, document: Document, neighbours: Sequence[Neighbour]) -> Entry | None:
        twins = [each for each in neighbours if each.likeness >= _COPY]
        for *_, other in sorted(twins, key=lambda each: -each.likeness)[:3]:
            likely = may_be_copy(entry, other) and judge(entry.report, other.report) >= Finding.UNPROVEN
            if likely and same_text(prose(document), prose(self._state.need(DOCUMENTS, other.id))):
                return other
        return None

    def _without_rival_cases(
        self, entry: Entry, neighbours: list[Neighbour]
    ) -> tuple[list[Neighbour], list[Candidate]]:
        """If an article fits two cases equally well, their stories are set aside, and an editor may choose."""
        if not entry.features.case:
            return neighbours, []
        story_of = self._window.story_of
        closest = {
            story_of[each.entry.id]: each for each in neighbours[5::-1] if each.event >= self._bars.same_case / 2
        }
        close = list(closest.values())
        rivals = [close[at] for at in equally_likely(entry.report, [each.entry.report for each in close])]
        aside = {story_of[each.entry.id] for each in rivals}
        rest = [each for each in neighbours if story_of[each.entry.id] not in aside]
        return rest, [Candidate(each.entry.id, each.event) for each in rivals]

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
        self,
        entry: Entry,
        neighbours: Sequence[Neighbour],
        mates: Sequence[Entry],
        own: Container[str],
        in_theme: Container[Entry],
    ) -> tuple[list[Candidate], list[Candidate]]:
        """The links and the doubtful ones, for an article whose story is made of those in `own`."""
        inside, outside, story_of = list[Neighbour](), list[Neighbour](), self._window.story_of
        for each in neighbours:
            (inside if story_of[each.entry.id] in own or each.entry in mates else outside).append(each)
        links = story_links(entry, inside, mates)
        others, doubts = other_links(entry, outside, in_theme, len(links), self._list_bar(), self._bars.same_case)
        return links + others, doubts

    def _list_bar(self) -> float:
        """By the feed's pace, as told from the middle half of its last arrivals. A new feed counts as busy."""
        times, busy = self._window.recent_times, self._bars.listed
        if len(times) < CLOCK_ARRIVALS or abs(times[-1] - times[0]) < DAY:
            return busy
        times = tuple(sorted(times))
        days = (times[len(times) * 3 // 4] - times[len(times) // 4]) / DAY
        return busy + (self._bars.listed_when_quiet - busy) * min(max(days - 1, 0) / _QUIET_DAYS, 1)


def _bonded(entry: Entry, neighbours: Sequence[Neighbour]) -> Entry:
    return replace(entry, features=replace(entry.features, bonds=pack_bonds(neighbours)))


def _adjusted(bars: Bars, settings: LinkSettings) -> Bars:
    """A setting at its default leaves the model's bar as it is. At 1 it asks for certainty, and near 0 for nothing."""
    join = log(settings.join_similarity, DEFAULTS.join_similarity)
    listed = log(settings.list_similarity, DEFAULTS.list_similarity)
    return bars._replace(
        join=bars.join**join,
        merge=bars.merge**join,
        listed=bars.listed**listed,
        listed_when_quiet=bars.listed_when_quiet**listed,
    )
