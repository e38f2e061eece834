"""Which story an article joins, and what its arrival shows about others: that two are one, or that one is two."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kpe_core.linking.retrieval.features import Entry
from kpe_core.linking.retrieval.window import Window
from kpe_core.linking.scoring.groups import Bonds, Neighbour, story_inputs
from kpe_core.linking.scoring.harm import Finding, Report, judge
from kpe_core.linking.storage.rows import STORIES, Story
from kpe_core.linking.storage.state import State
from kpe_core.linking.updating.stories import sample
from kpe_core.model.stories import Bars, Network

WORTH_ASKING = 0.15
"""A story is considered if one of its members has this chance of being on the article's event."""
_RIVALS = 3


@dataclass(slots=True)
class Placing:
    story_id: str | None = None
    merge: list[str] = field(default_factory=list)
    move: list[str] = field(default_factory=list)
    mates: list[Entry] = field(default_factory=list)
    """Those that stand for the story once this is done, without the article."""


class StoryChooser:
    def __init__(self, network: Network, state: State, window: Window, bars: Bars) -> None:
        self._network, self._state, self._window, self._bars = network, state, window, bars

    def place(self, entry: Entry, neighbours: Sequence[Neighbour]) -> Placing:
        """`neighbours` are closest first."""
        placing, bonds = Placing(), Bonds()
        for chance, story_id, closest in self._rank(neighbours):
            if chance < (self._bars.merge / 2 if placing.story_id else self._bars.join):
                break
            members = self.sample(story_id)
            if not placing.story_id:
                if may_gather([entry.report], [member.report for member in dict.fromkeys([closest, *members])]):
                    placing.story_id, placing.mates = story_id, members
            elif self._are_one([*placing.mates, entry], members, bonds):
                placing.merge.append(story_id)
                placing.mates = _ends(placing.mates + members)
        for event, _, _, other in neighbours[:_RIVALS]:
            if event >= self._bars.join and self._should_move(other, entry, placing, bonds):
                placing.move.append(other.id)
                placing.mates = _ends([*placing.mates, other])
        return placing

    def sample(self, story_id: str) -> list[Entry]:
        """The originals in the window that stand for a story."""
        window, members = self._window, self._state.need(STORIES, story_id).members
        return [window.entries[id_] for id_ in sample(members) if id_ in window.entries]

    def _rank(self, neighbours: Sequence[Neighbour]) -> list[tuple[float, str, Entry]]:
        """The likeliest stories, each with the chance that the article belongs to it and its closest member."""
        if not (found := by_story(neighbours, self._window.story_of)):
            return []
        stories = self._state.rows(STORIES, list(found))
        inputs = story_inputs([(found[story.id], max(originals(story), 1)) for story in stories])
        chances = self._network(inputs)[:, 0].tolist()
        ranked = [
            (chance, id_, members[0].entry) for chance, (id_, members) in zip(chances, found.items(), strict=True)
        ]
        return sorted(ranked, key=lambda item: -item[0])[:_RIVALS]

    def _are_one(self, ours: Sequence[Entry], theirs: Sequence[Entry], bonds: Bonds) -> bool:
        return bonds.between(ours, theirs) >= self._bars.merge and may_gather(
            [entry.report for entry in ours], [entry.report for entry in theirs]
        )

    def _should_move(self, other: Entry, entry: Entry, placing: Placing, bonds: Bonds) -> bool:
        """Whether a neighbour is closer to the article's story than to its own."""
        source = self._window.story_of[other.id]
        if source == placing.story_id or source in placing.merge or len(self._window.copy_sets[other.copy_set]) > 1:
            return False
        ours, theirs = [*placing.mates, entry], self.sample(source)
        if len(theirs) < 2 or bonds.pull(other, ours) < max(
            self._bars.join, bonds.pull(other, theirs) + self._bars.move
        ):
            return False
        return may_gather([other.report], [mate.report for mate in ours])


def by_story(neighbours: Sequence[Neighbour], story_of: Mapping[str, str]) -> dict[str, list[Neighbour]]:
    """The stories that are worth asking about, each with its members among the neighbours, which are closest first."""
    found = defaultdict[str, list[Neighbour]](list)
    for neighbour in neighbours:
        if neighbour.event >= WORTH_ASKING or (found and story_of[neighbour.entry.id] in found):
            found[story_of[neighbour.entry.id]].append(neighbour)
    return found


def originals(story: Story) -> int:
    """How many members are not copies, as far as that matters: a story of 30 is as large as any."""
    return sum([not member.is_copy for member in story.members[:100]])


def may_gather(ours: Sequence[Report], theirs: Sequence[Report]) -> bool:
    """Whether two groups may be one story, so that a vague report cannot join two cases.

    No two may be about other people. A large story has many towns and ages, so there clashes need only be few.
    """
    if not any(report.case for report in (*ours, *theirs)):
        return True
    findings = Counter(judge(first, second) for first in ours for second in theirs)
    return not findings[Finding.OTHER_PEOPLE] and findings[Finding.ALLOWED] > 2 * findings[Finding.CLASH]


def _ends(entries: list[Entry]) -> list[Entry]:
    entries = sorted(entries, key=lambda entry: (entry.time, entry.serial))
    return entries if len(entries) <= 12 else entries[:4] + entries[-8:]
