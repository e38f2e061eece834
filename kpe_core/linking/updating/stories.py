"""Which story each article belongs to: joining, starting, moving, merging and leaving."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from hashlib import blake2b
from itertools import count, islice

from msgspec.structs import replace

from kpe_core.linking.publishing.render import summarise
from kpe_core.linking.storage.rows import RECORDS, STORIES, Member, Placement, Record, Story, Summary
from kpe_core.linking.updating.parts import Parts

MOST_MEMBERS = 5000
"""A story's row lists them all, and must fit in a record of the log. The next article starts a new story."""
_FIRST, _LATEST = 4, 8


def sample(
    members: Sequence[Member], counts: Callable[[Member], bool] = lambda member: not member.is_copy
) -> list[str]:
    """The ids of the members that stand for a story, oldest first: how it began, and where it is now."""
    if len(members) <= _FIRST + _LATEST:
        return [member.id for member in members if counts(member)]
    ends = {*islice(filter(counts, members), _FIRST), *islice(filter(counts, reversed(members)), _LATEST)}
    return [member.id for member in sorted(ends)]


def group_id(prefix: str, seed: str, number: int = 0) -> str:
    """An id that follows from the input alone, and holds none of its text."""
    return f"{prefix}-{blake2b(f'{number} {seed}'.encode(), digest_size=6).hexdigest()}"


class Stories:
    """Owns the stories' rows, and each record's `placement`."""

    def __init__(self, parts: Parts) -> None:
        self._state, self._window, self._orders = parts.state, parts.window, parts.orders
        self._publisher = parts.publisher
        self._before: dict[str, Story] = {}
        """The stories that this step has touched, as they were."""

    def get(self, story_id: str) -> Story:
        return self._state.need(STORIES, story_id)

    def find(self, story_id: str | None) -> Story | None:
        """The story that this id now stands for, after any merges."""
        story = self._state.get(STORIES, story_id) if story_id else None
        while story and story.merged_into:
            story = self.get(story.merged_into)
        return story

    def start(self, article_id: str) -> str:
        """Make an empty story. An article that comes back after a withdrawal gets the id that it had begun."""
        for story_id in (group_id("s", article_id, number) for number in count()):
            known = self._state.get(STORIES, story_id)
            if not known:
                self._state.put(STORIES, story_id, Story(story_id))
            if not known or not (known.members or known.merged_into):
                break
        return story_id

    def join(self, records: Sequence[Record], story_id: str) -> None:
        """Put articles that are in no story in this one."""
        story = self.get(story_id)
        members = list(story.members)
        copy_sets = {member.copy_set for member in members}
        for record in records:
            copy_set = record.placement.copy_set
            member = Member(record.time, record.headline.arrival, record.id, copy_set, copy_set in copy_sets)
            members.insert(bisect_left(members, member), member)
            copy_sets.add(copy_set)
            self._place(record, story)
        self.save(replace(story, members=tuple(members), merged_into=None))

    def leave(self, article_ids: Collection[str], story_id: str) -> None:
        """The first copy of an original that leaves takes its place."""
        story = self.get(story_id)
        vacant = {member.copy_set for member in story.members if member.id in article_ids and not member.is_copy}
        members = [member for member in story.members if member.id not in article_ids]
        for place, member in enumerate(members):
            if member.copy_set in vacant:
                vacant.remove(member.copy_set)
                members[place] = replace(member, is_copy=False)
        self.save(replace(story, members=tuple(members)))

    def move(self, article_ids: Sequence[str], source_id: str, target_id: str) -> None:
        state, moving = self._state, set(article_ids)
        records = state.rows(RECORDS, article_ids)
        # Every link between them and either story changes its `same_story`.
        for record in records:
            linked = [link.article_id for link in record.links]
            for other in state.rows(RECORDS, sorted({*linked, *record.listed_by} - moving)):
                if other.placement.story_id in (source_id, target_id):
                    if other.id in linked:
                        self._publisher.changed("related", record.id)
                    if other.id in record.listed_by:
                        self._publisher.changed("related", other.id)
        self.leave(moving, source_id)
        self.join(records, target_id)

    def merge(self, gone_id: str, kept_id: str) -> None:
        gone = self.get(gone_id)
        if gone.theme_id and not self.get(kept_id).theme_id:
            self.set_theme(kept_id, gone.theme_id)
        self.move([member.id for member in gone.members], gone_id, kept_id)
        self.save(replace(self.get(gone_id), merged_into=kept_id))

    def set_theme(self, story_id: str, theme_id: str | None) -> None:
        self.save(story := replace(self.get(story_id), theme_id=theme_id))
        for record in self._state.rows(RECORDS, [member.id for member in story.members]):
            self._place(record, story)

    def save(self, story: Story) -> None:
        self.touch(story.id)
        self._state.put(STORIES, story.id, story)

    def touch(self, story_id: str) -> None:
        """Have a story described again at the end of the step."""
        if story_id not in self._before:
            self._before[story_id] = self.get(story_id)

    def describe(self) -> list[tuple[Story, Story]]:
        """Bring the touched stories' summaries up to date. Gives those that a reader would see changed, old and new."""
        touched, self._before = self._before, {}
        changed = []
        for story_id, before in touched.items():
            story = self.get(story_id)
            if story.members:
                summary = summarise(self._state.rows(RECORDS, sample(story.members)), self._orders.blocked)
                if name := self._orders.name_of(story_id):
                    summary = replace(summary, title=name)
                story = replace(story, summary=summary)
            else:
                story = replace(story, summary=None, theme_id=None, behind=False)
            if _gist(story) != _gist(before):
                self._state.put(STORIES, story_id, story)
                self._publisher.changed("story", story_id)
                changed.append((before, story))
        return changed

    def shrink(self, record: Record) -> None:
        """Keep no summary for a lone archived article, if it can be had from the record."""
        story = self.get(record.placement.story_id)
        if len(story.members) == 1 and _gist(story) == _gist(replace(story, summary=summarise([record]))):
            self._state.put(STORIES, story.id, replace(story, summary=None))
            self._state.evict(STORIES, story.id)

    def summary(self, story: Story) -> Summary:
        return story.summary or summarise(self._state.rows(RECORDS, sample(story.members)))

    def _place(self, record: Record, story: Story) -> None:
        placement = Placement(story.id, record.placement.copy_set, story.theme_id)
        if not record.archived:
            self._window.place(record.id, story.id)
        if placement != record.placement:
            self._state.put(RECORDS, record.id, replace(record, placement=placement))
            self._publisher.changed("keyphrases", record.id)


def _gist(story: Story) -> object:
    """All of its event but the scores."""
    summary = story.summary and (story.summary.title, {(p.text, p.tag_id) for p in story.summary.phrases})
    return story.members, story.merged_into, story.theme_id, summary
