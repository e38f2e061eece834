"""Which stories make up each theme, and what it is called."""

from bisect import insort
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count

from msgspec.structs import replace

from kpe_core.linking.storage.rows import STORIES, TAGS, THEMES, Story, Theme
from kpe_core.linking.updating.parts import Parts
from kpe_core.linking.updating.stories import MOST_MEMBERS, Stories, group_id

_FIRST, _LATEST = 6, 14
"""The stories from which a title is made."""
_TAGS_OF_A_STORY = 5


class Themes:
    """Owns the themes' rows. They follow each story's `theme_id` at the end of a step."""

    def __init__(self, parts: Parts, stories: Stories) -> None:
        self._state, self._orders, self._publisher, self._stories = parts.state, parts.orders, parts.publisher, stories
        self._before: dict[str, Theme] = {}

    def find(self, theme_id: str | None) -> Theme | None:
        """The theme that this id now stands for, after any merges."""
        theme = self._state.get(THEMES, theme_id) if theme_id else None
        while theme and theme.merged_into:
            theme = self._state.need(THEMES, theme.merged_into)
        return theme

    def gather(self, story_ids: Sequence[str]) -> None:
        """Put stories in one theme: the largest that any of them has, which takes in the others, or a new one."""
        stories = self._state.rows(STORIES, story_ids)
        known = {theme.id: theme for story in stories if (theme := self.find(story.theme_id))}
        ranked = sorted(known.values(), key=lambda theme: (not self._orders.name_of(theme.id), -theme.size))
        if sum(len(theme.stories) for theme in ranked) >= MOST_MEMBERS:
            return
        kept_id = ranked[0].id if ranked else self._start(story_ids[0])
        for gone in ranked[1:]:
            self.merge(gone.id, kept_id)
        for story in self._state.rows(STORIES, story_ids):
            if story.theme_id != kept_id:
                self._stories.set_theme(story.id, kept_id)

    def merge(self, gone_id: str, kept_id: str) -> list[str]:
        """Gives the stories that changed theme."""
        moved = [story_id for _, story_id in self._state.need(THEMES, gone_id).stories]
        for story_id in moved:
            self._stories.set_theme(story_id, kept_id)
        self.redirect(gone_id, kept_id)
        return moved

    def redirect(self, theme_id: str, merged_into: str | None) -> None:
        self._state.put(THEMES, theme_id, replace(self.touch(theme_id), merged_into=merged_into))

    def touch(self, theme_id: str) -> Theme:
        """Have a theme described again at the end of the step."""
        theme = self._state.need(THEMES, theme_id)
        self._before.setdefault(theme_id, theme)
        return theme

    def describe(self, changed_stories: Iterable[tuple[Story, Story]]) -> None:
        """Bring themes up to date with their stories, given as they were before the step and as they are."""
        for before, story in changed_stories:
            if before.theme_id and before.members:
                theme = self.touch(before.theme_id)
                rest = tuple(item for item in theme.stories if item[1] != story.id)
                self._state.put(THEMES, theme.id, replace(theme, stories=rest, size=theme.size - len(before.members)))
            if story.theme_id:
                theme = self.touch(story.theme_id)
                insort(stories := list(theme.stories), (story.latest.time, story.id))
                size = theme.size + len(story.members)
                self._state.put(THEMES, theme.id, replace(theme, stories=tuple(stories), size=size))
        touched, self._before = self._before, {}
        for theme_id, was in touched.items():
            theme = self._state.need(THEMES, theme_id)
            latest = self._stories.get(theme.stories[-1][1]).latest.id if theme.stories else None
            title = (self._orders.name_of(theme_id) or self._title(theme)) if latest else ""
            self._state.put(THEMES, theme_id, theme := replace(theme, title=title, latest_article_id=latest))
            if replace(theme, stories=()) != replace(was, stories=()):
                self._publisher.changed("theme", theme_id)

    def _start(self, story_id: str) -> str:
        names = (group_id("t", story_id, number) for number in count())
        theme_id = next(name for name in names if not self._state.get(THEMES, name))
        self._state.put(THEMES, theme_id, Theme(theme_id))
        return theme_id

    def _title(self, theme: Theme) -> str:
        """The tag that most of its stories have, and the next if half do. Failing that, its largest story's."""
        ends = (
            theme.stories
            if len(theme.stories) <= _FIRST + _LATEST
            else theme.stories[:_FIRST] + theme.stories[-_LATEST:]
        )
        stories = self._state.rows(STORIES, [story_id for _, story_id in ends])
        votes: Counter[str] = Counter()
        for story in stories:
            for place, phrase in enumerate(self._stories.summary(story).phrases[:_TAGS_OF_A_STORY]):
                if phrase.tag_id:
                    votes[phrase.tag_id] += 100 - 10 * place  # a story's subject counts for more than its setting
        names = [(self._state.need(TAGS, tag_id).name, weight) for tag_id, weight in votes.most_common(4)]
        # A name that the title has already keeps its place unless it is clearly beaten.
        ranked = sorted(
            ((weight * (1.25 if name in theme.title else 1), name) for name, weight in names if name), reverse=True
        )
        shared = [name for weight, name in ranked[:1] if weight > 125] + [
            name for weight, name in ranked[1:2] if weight > max(125, 50 * len(stories))
        ]
        return "・".join(shared) or self._stories.summary(max(stories, key=lambda story: len(story.members))).title
