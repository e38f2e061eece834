"""Carrying out editors' orders, and undoing them. An order that cannot be carried out changes nothing."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from kpe_core.linking.inputs import Order, Undo
from kpe_core.linking.proposal import Candidate
from kpe_core.linking.storage.rows import RECORDS, STORIES, TAGS, THEMES, GivenOrder, Record, Task, phrase_index
from kpe_core.linking.updating.drafts import split_identity
from kpe_core.linking.updating.parts import Parts
from kpe_core.linking.updating.stories import MOST_MEMBERS
from kpe_core.linking.updating.updater import Updater
from kpe_core.text.hashing import id_of
from kpe_core.text.house_words import PhraseList
from kpe_core.text.normalise import key_of

_RECORDS_A_SWEEP = 1000


class Editing:
    def __init__(self, parts: Parts, updater: Updater, enforced: frozenset[str]) -> None:
        self._state, self._window, self._orders = parts.state, parts.window, parts.orders
        self._updater, self._stories, self._lists = updater, updater.stories, updater.lists
        self._publisher, self.enforced = parts.publisher, enforced
        """The blocked phrases that everything published is free of."""
        self._sweep: tuple[PhraseList, Iterator[Record]] | None = None
        """The blocked phrases that are being enforced, and the records that have yet to be read for them."""
        self._unswept = frozenset[str]()

    @property
    def unenforced(self) -> bool:
        keys = self._orders.blocked.keys
        return self._sweep is not None or (self.enforced is not keys and self.enforced != keys)

    def obey(self, item: Order | Undo, position: int) -> list[str]:
        """Gives the articles of the window that must now be linked again."""
        if isinstance(item, Undo):
            changed = self._orders.lift(item)
            for given in reversed(changed):
                self._undo(given)
        elif self._orders.is_known(item):
            return []
        else:
            self._orders.save(given := GivenOrder(item, position))
            self._orders.save(given := self._do(given))
            changed = [given]
        for given in changed:
            self._refresh(given.order)
        self.enforce_blocks()
        detached = {given.order.article_id for given in changed if given.order.order == "detach"}
        return [id_ for id_ in detached if id_ and id_ in self._window.entries]

    def enforce_blocks(self) -> None:
        """After a change to the blocked phrases, publish again what it bears on. Call it until none is `unenforced`.

        The articles that have just that keyphrase are mended at once. Each call then reads some more of the records.
        """
        blocked, state = self._orders.blocked, self._state
        if not self.unenforced:
            return
        carriers: set[str] = set()
        if not self._sweep or self._sweep[0] is not blocked:
            self._unswept |= blocked.keys ^ self.enforced
            self._sweep = blocked, state.scan(RECORDS)
            for key in blocked.keys - self.enforced:
                carriers.update(state.newest(phrase_index(key), _RECORDS_A_SWEEP))
            for order in self._orders.renames():
                self._refresh(order)

        changed, freed = PhraseList(self._unswept), list(map(id_of, self._unswept - blocked.keys))
        records = list(islice(self._sweep[1], _RECORDS_A_SWEEP))
        explained = [it.id for it in records if blocked.occurs_in("\n".join(link.shared for link in it.links))]
        for record in records:
            entry = self._window.entries.get(record.id)
            if changed.occurs_in(key_of(record.headline.title)) and state.get(RECORDS, record.id) is not None:
                self._publisher.changed("keyphrases", record.id)
                carriers.add(record.id)
            elif self._updater.phrases.breaks_block(record) or (entry and any(id_ in entry.ids for id_ in freed)):
                carriers.add(record.id)
        self._updater.do([Task("revise", id_) for id_ in sorted(carriers)])
        for article_id in (id_ for id_ in explained if state.get(RECORDS, id_)):
            self._lists.explain_again(article_id)
        if len(records) < _RECORDS_A_SWEEP:
            self.enforced, self._sweep, self._unswept = blocked.keys, None, frozenset()

    def _do(self, given: GivenOrder) -> GivenOrder:
        """Make the moves that an order asks for, and note them."""
        order, stories, themes, tags = given.order, self._stories, self._updater.themes, self._updater.tags
        record = self._state.get(RECORDS, order.article_id) if order.article_id else None
        if record and (order.order == "move" or (order.order == "detach" and record.archived)):
            source = stories.get(record.placement.story_id)
            if order.order == "detach":
                self._lists.cut(record.id)
            if not order.story_id:
                target_id = source.id if len(source.members) == 1 else stories.start(record.id)
            elif (target := stories.find(order.story_id)) and len(target.members) < MOST_MEMBERS:
                target_id = target.id
            else:
                return given
            if target_id != source.id:
                self._updater.move(record.id, target_id)
                return replace(given, moved=(record.id,), moved_from=source.id, moved_to=target_id)
        if (
            record
            and order.order == "tag"
            and key_of(order.phrase or "") not in (it.key for it in record.picks if it.tag_id)
        ):
            return replace(given, moved=(record.id,))
        if order.order in ("link", "unlink"):
            for ours, theirs in (order.article_id, order.other_id), (order.other_id, order.article_id):
                holder = self._state.get(RECORDS, ours or "")
                for doubt in (it for it in holder.doubts if it.article_id == theirs) if holder else ():
                    return replace(given, moved=(str(ours),), doubt=doubt)
        if order.order != "merge":
            return given
        if (gone := stories.find(order.id)) and (kept := stories.find(order.into)):
            if gone.id != kept.id and len(gone.members) + len(kept.members) <= MOST_MEMBERS:
                stories.merge(gone.id, kept.id)
                self._updater.revise_story(kept.id)
                moved = tuple(member.id for member in gone.members)
                return replace(given, moved=moved, moved_from=gone.id, moved_to=kept.id)
        elif (theme := themes.find(order.id)) and (wider := themes.find(order.into)) and theme.id != wider.id:
            return replace(given, moved=tuple(themes.merge(theme.id, wider.id)), moved_from=theme.id, moved_to=wider.id)
        elif (tag := tags.find(order.id)) and (same := tags.find(order.into)) and tag.id != same.id:
            return replace(given, moved=tuple(tags.merge(tag.id, same.id)), moved_from=tag.id, moved_to=same.id)
        return given

    def _undo(self, given: GivenOrder) -> None:
        """Move back whatever an order moved, if it is still where the order put it."""
        state, stories, themes = self._state, self._stories, self._updater.themes
        tags, order = self._updater.tags, given.order
        if order.order == "split" and (whole := tags.find(order.id)):
            parted = tags.find(tags.look_up(split_identity(key_of(order.alias or ""), order.order_id, "")))
            if parted and parted.id != whole.id:
                tags.merge(parted.id, whole.id)
        if not given.moved_from:
            record = state.get(RECORDS, given.moved[0]) if given.moved else None
            if record and given.doubt and not record.archived:
                self._lists.set_doubts(record.id, (given.doubt, *record.doubts))
            elif record and order.order == "tag" and record.archived:
                others = (pick for pick in record.picks if pick.key != key_of(order.phrase or ""))
                self._updater.phrases.assign(record, tuple(others))
            return
        if state.get(STORIES, given.moved_from):
            target, home = stories.find(given.moved_to), stories.find(given.moved_from)
            home_id = given.moved_from if given.order.order == "merge" or not home else home.id
            here = {member.id for member in target.members} if target and target.id != home_id else set()
            for article_id in (id_ for id_ in given.moved if id_ in here):
                self._updater.move(article_id, home_id)
        elif state.get(THEMES, given.moved_from) and (wider := themes.find(given.moved_to)):
            themes.redirect(given.moved_from, None)
            for story in state.rows(STORIES, given.moved):
                if story.theme_id == wider.id:
                    stories.set_theme(story.id, given.moved_from)
        elif kept := tags.find(given.moved_to):
            tags.redirect(given.moved_from, None)
            state.prefetch(RECORDS, given.moved)
            # An article of the window finds its tag again by its own words. An archived one has only the id.
            for record in filter(None, (state.get(RECORDS, id_) for id_ in given.moved)):
                if record.archived:
                    picks = (
                        replace(it, tag_id=given.moved_from) if it.tag_id == kept.id else it for it in record.picks
                    )
                    self._updater.phrases.assign(record, tuple(picks))
                    stories.touch(record.placement.story_id)
            tags.outdated += tags.carriers(kept.id)

    def _refresh(self, order: Order) -> None:
        """Bring up to date what an order bears on, now that it stands or has ceased to."""
        state, updater = self._state, self._updater
        ours, theirs = (state.get(RECORDS, id_) if id_ else None for id_ in (order.article_id, order.other_id))
        if order.order in ("link", "unlink") and ours and theirs:
            self._relink(ours, theirs)
        elif order.order in ("tag", "untag") and ours:
            updater.do([Task("revise", ours.id)])
        elif order.order == "rename" and order.id:
            if state.get(STORIES, order.id):
                self._stories.touch(order.id)
            elif state.get(THEMES, order.id):
                updater.themes.touch(order.id)
            elif state.get(TAGS, order.id):
                updater.tags.touch(order.id)
        elif order.order == "split" and (tag := updater.tags.find(order.id)):
            updater.tags.outdated += updater.tags.carriers(tag.id)

    def _relink(self, ours: Record, theirs: Record) -> None:
        lists = self._lists
        affected = dict.fromkeys([ours.id, theirs.id])
        parted = set(lists.with_copies(theirs.id)) - {ours.id}
        for article_id in lists.with_copies(ours.id):
            affected |= dict.fromkeys([article_id, *lists.cut(article_id, parted)])
        for record in ours, theirs:
            lists.set_doubts(record.id, record.doubts)
        if self._orders.pairs(ours.id).get(theirs.id):
            lists.connect(ours.id, [Candidate(theirs.id, 1)])
        self._updater.soon(Task("relist", id_) for id_ in affected)
