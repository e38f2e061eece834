"""Which other stories an article's story shares a theme with."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from kpe_core.linking.retrieval.features import BOND, Entry
from kpe_core.linking.retrieval.window import Window
from kpe_core.linking.scoring.groups import CLOSEST, Neighbour, pull
from kpe_core.linking.storage.rows import STORIES, THEMES, Story
from kpe_core.linking.storage.state import State
from kpe_core.model.stories import Bars

NEAR = 4
_WEAKEST = 0.1
_RIVALS = 2
_LATEST = 6


class ThemeChooser:
    """A group is a theme, or a story that has none. It is known by that id."""

    def __init__(self, state: State, window: Window, bars: Bars) -> None:
        self._state, self._window, self._bars = state, window, bars

    def gather(self, entry: Entry, neighbours: Sequence[Neighbour], story_ids: Collection[str]) -> dict[str, str]:
        """The groups that the article's own should be one with, and a story of each. `story_ids` are its own."""
        story_of = self._window.story_of
        near = [neighbour for neighbour in neighbours if neighbour.subject >= _WEAKEST]
        chances, example = defaultdict[str, list[float]](list), dict[str, Story]()
        stories = self._state.rows(STORIES, [story_of[neighbour.entry.id] for neighbour in near])
        for neighbour, story in zip(near, stories, strict=True):
            chances[group := story.theme_id or story.id].append(neighbour.subject)
            example[group] = story
        own = {story.theme_id or story.id: story for story in self._state.rows(STORIES, list(story_ids))}
        gathered = {group: story.id for group, story in own.items() if story.theme_id}

        others = []
        for group in chances.keys() - own.keys():
            if max(chances[group]) >= self._bars.join_theme:
                size = self._size(example[group])
                if (strength := pull(chances[group], size, NEAR)) >= self._bars.join_theme:
                    others.append((strength * min(size, CLOSEST) ** 0.5, group))
        for _, group in sorted(others, reverse=True)[:_RIVALS]:
            story = example[group]
            if not own or self._are_one(entry, max(own.values(), key=self._size), story):
                own[group], gathered[group] = story, story.id
        return gathered

    def _are_one(self, entry: Entry, ours: Story, theirs: Story) -> bool:
        """Bonds only lead back in time, so the larger group's pull on the smaller may not show. Then its own must."""
        if self._pull([*self._latest(ours), entry], theirs) >= self._bars.merge_themes:
            return True
        return (
            self._size(ours) >= self._size(theirs) and self._pull(self._latest(theirs), ours) >= self._bars.merge_themes
        )

    def _pull(self, entries: Sequence[Entry], target: Story) -> float:
        """The mean pull of a story's group on these articles."""
        index, story_of, size = self._window.index.entries, self._window.story_of, self._size(target)
        total = 0.0
        for entry in entries:
            bonds = [
                (serial, chance) for serial, _, chance in BOND.iter_unpack(entry.features.bonds) if serial in index
            ]
            stories = self._state.rows(STORIES, [story_of[index[serial].id] for serial, _ in bonds])
            groups = [story.theme_id or story.id for story in stories]
            wanted = target.theme_id or target.id
            total += pull([bond[1] for bond, group in zip(bonds, groups, strict=True) if group == wanted], size, NEAR)
        return total / len(entries) if entries else 0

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
