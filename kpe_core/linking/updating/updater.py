"""Step 3, apply: carry out a proposal or a withdrawal, and keep all that it bears on right, in bounded work."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec.structs import replace

from kpe_core.analysis import Document
from kpe_core.linking.proposal import Candidate, Proposal
from kpe_core.linking.propose import Proposer
from kpe_core.linking.retrieval.features import ENTRIES
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.storage.rows import (
    BEHIND_INDEX,
    DOCUMENTS,
    RECORDS,
    SHOWN,
    Headline,
    Placement,
    Record,
    Story,
    Task,
)
from kpe_core.linking.storage.tasks import Tasks
from kpe_core.linking.updating.lists import Lists
from kpe_core.linking.updating.parts import Parts
from kpe_core.linking.updating.phrases import Phrases
from kpe_core.linking.updating.stories import MOST_MEMBERS, Stories, sample
from kpe_core.linking.updating.tags import Tags
from kpe_core.linking.updating.themes import Themes

WHOLE_STORY = 16
"""A story up to this size is kept up to date whole. A larger one revises about this many, and falls behind."""
_TURN = 4
_SCATTER = 2654435761  # Knuth's multiplier, which spreads the turns over a story


class Updater:
    def __init__(self, parts: Parts, proposer: Proposer, tasks: Tasks, settings: LinkSettings) -> None:
        self._state, self._window, self._orders = parts.state, parts.window, parts.orders
        self._publisher, self._proposer, self._tasks = parts.publisher, proposer, tasks
        self.stories, self.tags, self.lists = Stories(parts), Tags(parts), Lists(parts)
        self.themes, self.phrases = Themes(parts, self.stories), Phrases(parts, self.tags, settings)
        self.behind = dict.fromkeys(parts.state.newest(BEHIND_INDEX, 1 << 30), 0.0)
        """Stories with members yet to catch up, and when each last changed; longest quiet first."""
        self.now = 0.0
        self.keeps_stories = False
        """Whether the stories are settled already, as they are when a published log is read again."""

    def take_out(self, article_id: str) -> Record | None:
        """Take an article out of the window and its story, for `add` or `withdraw`. Gives its record as it was."""
        if not (record := self._state.get(RECORDS, article_id)):
            return None
        self.phrases.assign(record, ())
        self.stories.leave({article_id}, record.placement.story_id)
        if not record.archived:
            self._window.remove(article_id)
            self._state.delete(article_id, ENTRIES, DOCUMENTS)
        return record

    def withdraw(self, article_id: str) -> None:
        self._publisher.article_changed(article_id)
        if record := self.take_out(article_id):
            shortened = self.lists.cut(article_id)
            self._state.put(RECORDS, article_id, None)
            self.revise_story(record.placement.story_id)
            self.soon(Task("relist", id_) for id_ in shortened)

    def add(self, document: Document, date: datetime, proposal: Proposal, old: Record | None, afresh: bool) -> None:
        """Publish an article, or a correction of `old`. That keeps its story and links, unless its subject changed."""
        state, article = self._state, document.article
        if self.keeps_stories:
            proposal = Proposal(
                proposal.entry, old.placement.story_id if old else proposal.story_id, links=proposal.links
            )
        if article.id in self._orders.detached:
            proposal = Proposal(replace(proposal.entry, copy_set=proposal.entry.serial))
            afresh = True
        entry, stays = proposal.entry, bool(old and not afresh and _same_subject(old, document))
        self._publisher.article_changed(article.id)
        shortened = self.lists.cut(article.id) if old and not stays else []
        story_id = self._choose_story(proposal, old, stays)

        arrival = old.headline.arrival if old else entry.serial
        headline = Headline(article.title, date, arrival, article.url, article.source, article.sections)
        record = Record(article.id, headline, Placement("", entry.copy_set), document.model)
        if old:
            linked = state.need(RECORDS, article.id)
            record = replace(record, links=linked.links, listed_by=linked.listed_by)
        state.put(RECORDS, article.id, record)
        state.put(DOCUMENTS, article.id, document)
        state.put(ENTRIES, article.id, entry)
        self._window.add(entry)
        self.stories.join([record], story_id)
        story_id = self._regroup(story_id, proposal)

        members = self._due(story_id, [article.id])
        story = self.stories.get(story_id)
        self.phrases.revise(story, members if old or proposal.merge or _is_milestone(story) else [article.id])
        if old:
            self._relink_correction(old, record)
        self.lists.connect(article.id, proposal.links)
        self.lists.set_doubts(article.id, proposal.doubts)
        self._link_to_latest(story_id, members)
        if old and (left := self.stories.find(old.placement.story_id)) and left.id != story_id:
            self.revise_story(left.id)
        self.soon(Task("relist", id_) for id_ in shortened)

    def move(self, article_id: str, story_id: str) -> None:
        """Put an article in another story, and trade its links to the old one for links to the new."""
        source = self.stories.get(self._state.need(RECORDS, article_id).placement.story_id)
        pins = self._orders.pairs(article_id)
        shortened = self.lists.cut(article_id, {member.id for member in source.members if not pins.get(member.id)})
        mates = sample(self.stories.get(story_id).members)
        self.stories.move([article_id], source.id, story_id)
        self.revise_story(source.id)
        self.revise_story(story_id, [article_id])
        self.lists.connect(
            article_id, list(map(Candidate, mates, self._proposer.mate_scores(article_id, mates), strict=True))
        )
        self._link_to_latest(source.id, shortened[:WHOLE_STORY])

    def revise_story(self, story_id: str, also: Sequence[str] = ()) -> None:
        """Revise a story's event and a bounded number of its members, `also` among them."""
        self.stories.touch(story_id)
        if self.stories.get(story_id).members:
            self._revise(story_id, self._due(story_id, also))

    def soon(self, tasks: Iterable[Task]) -> None:
        """Do a few tasks now, and leave the rest to ticks."""
        tasks = list(tasks)
        self._tasks.add(tasks[WHOLE_STORY:])
        self.do(tasks[:WHOLE_STORY])

    def do(self, tasks: Sequence[Task]) -> None:
        by_story: dict[str, list[str]] = {}
        self._state.prefetch(RECORDS, [task.id for task in tasks if task.kind in ("revise", "relist")])
        for task in tasks:
            if task.kind != "revise" and task.kind != "relist":
                self._publisher.changed(task.kind, task.id)
            elif not (record := self._state.get(RECORDS, task.id)):
                continue
            elif task.kind == "revise":
                by_story.setdefault(record.placement.story_id, []).append(task.id)
            else:
                self.lists.refill(task.id, [] if record.archived else self._proposer.links(task.id))
                self._link_to_latest(record.placement.story_id, [task.id])
        for story_id, article_ids in by_story.items():
            self.stories.touch(story_id)
            self._revise(story_id, article_ids, thorough=True)

    def catch_up(self) -> None:
        """Queue all the members of the story that has been quiet longest."""
        del self.behind[story_id := next(iter(self.behind))]
        self.stories.save(story := replace(self.stories.get(story_id), behind=False))
        self._tasks.add(Task("revise", member.id) for member in story.members)

    def finish(self) -> None:
        """End a step: describe whatever it has touched."""
        while self.tags.outdated:
            outdated, self.tags.outdated = self.tags.outdated, []
            self.soon(Task("revise", id_) for id_ in outdated)
        self.tags.describe()
        self.themes.describe(self.stories.describe())

    def _choose_story(self, proposal: Proposal, old: Record | None, stays: bool) -> str:
        """Also drops from the proposal whatever was meant for a story that the article will not join."""
        article_id, stories = proposal.entry.id, self.stories
        moves = self._orders.about(article_id, "move")
        own = stories.find(old.placement.story_id if old else moves[-1].story_id if moves else None)
        proposed = stories.find(proposal.story_id)
        if proposed and (len(proposed.members) >= MOST_MEMBERS or self._is_closed(proposed)):
            proposed = None
        if own and not moves and not own.members and (stays or not proposed):
            proposal.merge += [proposed.id] if proposed else []  # so that the id that it had leads on
            return own.id
        chosen = own if moves or stays else proposed
        if (chosen and chosen.id) != proposal.story_id:
            proposal.merge, proposal.move, proposal.theme_with = [], [], []
        return chosen.id if chosen else stories.start(article_id)

    def _regroup(self, story_id: str, proposal: Proposal) -> str:
        """Merge, move and gather as proposed, where no order says otherwise. Gives the id that the story ends with."""
        stories = self.stories
        for other_id in proposal.merge:
            ours, theirs = stories.get(story_id), stories.find(other_id)
            if theirs and theirs.id != story_id and theirs.members and self._may_merge(ours, theirs):
                # The one that an editor has named, or the larger, or the older, takes in the other.
                kept, gone = sorted(
                    (ours, theirs), key=lambda s: (not self._orders.name_of(s.id), -len(s.members), s.members[0])
                )
                stories.merge(gone.id, story_id := kept.id)
        for record in self._state.rows(RECORDS, proposal.move):
            source_id = record.placement.story_id
            ordered = self._orders.about(record.id, "move", "detach") or self._orders.about(source_id, "merge")
            if source_id != story_id and not ordered:
                if len(stories.get(source_id).members) == 1:
                    stories.merge(source_id, story_id)
                else:
                    self.move(record.id, story_id)
        others = {story.id: None for id_ in proposal.theme_with if (story := stories.find(id_)) and story.members}
        if others.keys() - {story_id}:
            self.themes.gather(list(others | {story_id: None}))
        return story_id

    def _is_closed(self, story: Story) -> bool:
        return bool(story.members) and story.members[0].id in self._orders.detached

    def _may_merge(self, ours: Story, theirs: Story) -> bool:
        if len(ours.members) + len(theirs.members) > MOST_MEMBERS or self._is_closed(ours) or self._is_closed(theirs):
            return False
        parted = ({story.id for story in map(self.stories.find, pair) if story} for pair in self._orders.separations())
        return {ours.id, theirs.id} not in parted

    def _relink_correction(self, old: Record, new: Record) -> None:
        self.lists.explain_again(new.id)
        for other_id in new.listed_by:
            self.lists.explain_again(other_id)
            if old.headline != new.headline or old.placement != self._state.need(RECORDS, new.id).placement:
                self._publisher.changed("related", other_id)

    def _due(self, story_id: str, also: Sequence[str]) -> list[str]:
        """The members to revise now that their story has changed."""
        story = self.stories.get(story_id)
        members = story.members
        self.behind.pop(story_id, None)
        if story.behind != (behind := len(members) > WHOLE_STORY):
            self.stories.save(replace(story, behind=behind))
        if not behind:
            return [member.id for member in members]
        self.behind[story_id] = self.now
        start = self._window.arrivals * _SCATTER % (1 << 32)
        turn = (members[(start + step) % len(members)].id for step in range(_TURN))
        return list(dict.fromkeys([*also, *sample(members), *turn]))

    def _revise(self, story_id: str, article_ids: Sequence[str], *, thorough: bool = False) -> None:
        self.phrases.revise(self.stories.get(story_id), article_ids, thorough=thorough)
        self._link_to_latest(story_id, article_ids)

    def _link_to_latest(self, story_id: str, article_ids: Sequence[str]) -> None:
        """Give members the link to their story's latest article, if they lack it."""
        story = self.stories.get(story_id)
        if len(story.members) < 2:
            return
        latest = self._state.need(RECORDS, story.latest.id)
        listing = {latest.id, *latest.listed_by}
        lacking = [id_ for id_ in article_ids if id_ not in listing and self.lists.allowed(id_, latest.id)]
        if lacking:
            for id_, score in zip(lacking, self._proposer.mate_scores(latest.id, lacking), strict=True):
                self.lists.offer(id_, [self.lists.link(self._state.need(RECORDS, id_), latest, score)])


def _same_subject(old: Record, document: Document) -> bool:
    """Whether a new version still has half of the top phrases of the old, or the same headline."""
    ids, top = set(document.ids.tolist()), old.picks[:SHOWN]
    return 2 * sum(pick.id in ids for pick in top) >= len(top) or old.headline.title == document.article.title != ""


def _is_milestone(story: Story) -> bool:
    """Whether it has grown by enough for its members' phrases to be worth revising: to 2, 3, 4, 6, 8, 12, 16..."""
    size = len(story.members)
    return (size // 3 if size % 3 == 0 else size).bit_count() == 1
