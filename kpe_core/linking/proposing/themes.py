"""Which other stories an article's story shares a theme with."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from kpe_core.linking.retrieval.features import BOND, Entry
from kpe_core.linking.retrieval.window import Window
from kpe_core.linking.scoring.groups import CLOSEST, Neighbour, pull
from kpe_core.linking.storage.rows import STORIES, THEMES, Story
from kpe_core.linking.storage.state import State
from kpe_core.model.stories import Bars

_CLOSEST_TO_A_HEADLINE = 2
"""A bare headline has too few words to be close to many of a theme's members."""
_RIVALS = 2
_LATEST = 6


class Gathering(NamedTuple):
    story_ids: list[str]
    """One for each group that the article's own is to be one with."""
    neighbours: set[Entry]
    """Those that will then share its theme."""


class ThemeChooser:
    """A group is a theme, or a story that has none. It is known by that id."""

    def __init__(self, state: State, window: Window, bars: Bars) -> None:
        self._state, self._window, self._bars = state, window, bars

    def gather(self, entry: Entry, neighbours: Sequence[Neighbour], story_ids: Sequence[str]) -> Gathering:
        """`story_ids` are those that make up the article's own story."""
        story_of, closest = self._window.story_of, _CLOSEST_TO_A_HEADLINE if entry.features.is_headline else CLOSEST
        members, example = defaultdict[str, list[Neighbour]](list), dict[str, Story]()
        stories = self._state.rows(STORIES, [story_of[neighbour.entry.id] for neighbour in neighbours])
        for neighbour, story in zip(neighbours, stories, strict=True):
            members[group := story.theme_id or story.id].append(neighbour)
            example[group] = story
        own = {story.theme_id or story.id: story for story in self._state.rows(STORIES, story_ids)}
        gathered = [story.id for story in own.values() if story.theme_id and len(own) > 1]

        rivals = []
        for group, found in members.items():
            if group not in own and max(chances := [each.subject for each in found]) >= self._bars.join_theme:
                size = self._size(example[group])
                if (strength := pull(chances, size, closest)) >= self._bars.join_theme:
                    rivals.append((strength * min(size, CLOSEST) ** 0.5, group))
        for _, group in sorted(rivals, reverse=True)[:_RIVALS]:
            if not own or self._are_one(entry, max(own.values(), key=self._size), example[group], closest):
                own[group] = example[group]
                gathered.append(example[group].id)
        return Gathering(gathered, {each.entry for group in own for each in members[group]})

    def _are_one(self, entry: Entry, ours: Story, theirs: Story, closest: int) -> bool:
        """Bonds only lead back in time, so our pull on a smaller group counts as well as its pull on ours."""
        bar = self._bars.merge_themes
        if self._pull(theirs, [*self._latest(ours), entry], closest) >= bar:
            return True
        return self._size(ours) >= self._size(theirs) and self._pull(ours, self._latest(theirs), closest) >= bar

    def _pull(self, story: Story, entries: Sequence[Entry], closest: int) -> float:
        """The mean pull of a story's group on these articles."""
        index, story_of = self._window.index.entries, self._window.story_of
        bonds = [
            (at, story_of[index[serial].id], chance)
            for at, entry in enumerate(entries)
            for serial, _, chance in BOND.iter_unpack(entry.features.bonds)
            if serial in index
        ]
        inside = {story.id}
        if story.theme_id:
            others = self._state.rows(STORIES, list({story_id for _, story_id, _ in bonds}))
            inside = {other.id for other in others if other.theme_id == story.theme_id}
        chances, size = defaultdict[int, list[float]](list), self._size(story)
        for at, story_id, chance in bonds:
            if story_id in inside:
                chances[at].append(chance)
        return sum(pull(own, size, closest) for own in chances.values()) / max(len(entries), 1)

    def _size(self, story: Story) -> int:
        """Of its group."""
        return max(self._state.need(THEMES, story.theme_id).size if story.theme_id else len(story.members), 1)

    def _latest(self, story: Story) -> list[Entry]:
        """Of its group's articles in the window."""
        stories = [story]
        if story.theme_id:
            latest = self._state.need(THEMES, story.theme_id).stories[-_LATEST:]
            stories = self._state.rows(STORIES, [story_id for _, story_id in latest])
        members = sorted(member for each in stories for member in each.members[-_LATEST:])[-_LATEST:]
        return [entry for member in members if (entry := self._window.entries.get(member.id))]
