"""Each article's keyphrases and tags: chosen with its story's help, and then edited as the orders say."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from msgspec.structs import replace

from kpe_core.analysis import Document
from kpe_core.arrays import Ids
from kpe_core.linking.publishing.render import keyphrase, pack_spans
from kpe_core.linking.scoring.phrases import Consensus
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.storage.rows import DOCUMENTS, RECORDS, SHOWN, STORIES, Pick, Record, Story
from kpe_core.linking.updating.drafts import Draft, edited, from_archive, from_choices
from kpe_core.linking.updating.parts import Parts
from kpe_core.linking.updating.stories import sample
from kpe_core.linking.updating.tags import Tags
from kpe_core.tagging.choice import KEYPHRASES, Choice, Evidence, choose
from kpe_core.tagging.identity import Identity
from kpe_core.text.normalise import key_of

type Chooser = Callable[[Document, Sequence[Pick], int], list[Choice]]
"""Gives so many of the best phrases of a story's member, given the picks that it has now."""


class Phrases:
    """Owns each record's `picks`."""

    def __init__(self, parts: Parts, tags: Tags, settings: LinkSettings) -> None:
        self._state, self._window, self._orders = parts.state, parts.window, parts.orders
        self._publisher, self._tags, self._settings = parts.publisher, tags, settings

    def revise(self, story: Story, article_ids: Sequence[str], *, thorough: bool = False) -> None:
        """Choose again for some members of one story. Picks change only if a page would show a difference.

        Only a `thorough` revision looks for changes to the tags themselves, and reaches archived members.
        """
        state, entries = self._state, self._window.entries
        recent = [id_ for id_ in article_ids if id_ in entries]
        chooser = self._chooser(story) if recent else None
        state.prefetch(DOCUMENTS, recent)
        for record in state.rows(RECORDS, list(dict.fromkeys(article_ids if thorough else recent))):
            is_due = self._publisher.is_changed("keyphrases", record.id)
            if record.archived or not chooser:
                drafts = list(map(from_archive, sorted(record.picks, key=lambda pick: -pick.score)))
                picks = self._picks(record.id, drafts, None, self._tags.register)
            else:
                document = state.need(DOCUMENTS, record.id)
                if not (thorough or is_due):
                    top = {(choice.key, bool(choice.identity)) for choice in chooser(document, record.picks, SHOWN)}
                    if top == {(pick.key, bool(pick.tag_id)) for pick in record.picks[:SHOWN]}:
                        continue
                drafts = from_choices(document, chooser(document, record.picks, KEYPHRASES))
                picks = self._picks(record.id, drafts, document, self._tags.register)
            if is_due or _gist(picks) != _gist(record.picks) or self.breaks_block(record):
                self.assign(record, picks)

    def preview(self, document: Document, story: Story | None) -> tuple[Pick, ...]:
        """The picks that a draft would get in a story. Nothing is changed."""
        choices = self._chooser(story, document)(document, (), KEYPHRASES)
        return self._picks("", from_choices(document, choices), document, self._tags.look_up)

    def assign(self, record: Record, picks: tuple[Pick, ...]) -> None:
        self._state.put(RECORDS, record.id, changed := replace(record, picks=picks, dropped_keys=""))
        self._publisher.changed("keyphrases", record.id)
        for each, sign in (record, -1), (changed, +1):
            self._tags.count(each.picks, sign)
            self.count(each, sign)

    def count(self, record: Record, articles: int) -> None:
        """Add an article's top phrases to the window's counts, or with -1 take them away."""
        if record.picks and not record.archived:
            self._window.frequencies.shown.add(shown_ids([record]), articles)

    def breaks_block(self, record: Record) -> bool:
        blocked = self._orders.blocked
        spellings = (each for pick in record.picks for each in (pick.key, *map(key_of, pick.names)))
        return bool(blocked) and blocked.occurs_in("\n".join([record.dropped_keys, *spellings]))

    def agreement(self, document: Document) -> float | None:
        """For an article that has story mates: the share of its top phrases that the tagger alone ranks high."""
        record = self._state.need(RECORDS, document.article.id)
        if not record.picks or len(self._state.need(STORIES, record.placement.story_id).members) < 2:
            return None
        favourites, top = document.ids[document.tagged.argsort()[-2 * SHOWN :]].tolist(), record.picks[:SHOWN]
        return sum(pick.id in favourites for pick in top) / len(top)

    def _chooser(self, story: Story | None, *drafts: Document) -> Chooser:
        state, window, blocked = self._state, self._window, self._orders.blocked
        members = story.members if story else ()
        sampled = sample(members, lambda member: window.is_original(member.id))
        if len(sampled) + len(drafts) < 2 or not self._settings.use_nfidf:
            return lambda document, _, most: choose(document, None, blocked, most)
        shown = shown_ids(state.rows(RECORDS, sampled))
        consensus = Consensus([*state.rows(DOCUMENTS, sampled), *drafts], shown, len(members), window.frequencies)

        def with_evidence(document: Document, picks: Sequence[Pick], most: int) -> list[Choice]:
            evidence = Evidence(consensus.scores(document), [pick.id for pick in picks if pick.tag_id])
            return choose(document, evidence, blocked, most)

        return with_evidence

    def _picks(
        self, article_id: str, drafts: list[Draft], document: Document | None, id_for: Callable[[Identity], str]
    ) -> tuple[Pick, ...]:
        """Edit drafts, and give their tags ids. Of two that turn out to be one tag, the second adds its names."""
        orders = self._orders
        if orders or orders.blocked:
            drafts = edited(drafts, orders.about(article_id, "tag", "untag"), orders.splits, orders.blocked, document)
        self._tags.prefetch(draft.identity for draft in drafts if draft.identity)
        ids = [id_for(identity) if identity else None for _, identity in drafts]
        picks: dict[str, Pick] = {}
        for (pick, identity), id_ in zip(drafts, ids, strict=True):
            if identity:
                # A later draft may have merged the tag of an earlier one.
                id_ = tag.id if (tag := self._tags.find(id_)) else id_
                pick = replace(pick, tag_id=id_, names=tuple(dict.fromkeys((identity.name, *identity.spellings))))
                if first := picks.get(id_ or ""):
                    names = sorted({*first.names, *pick.names}, key=lambda name: (not tag or name != tag.name, name))
                    pick = replace(first, names=tuple(names))
            picks[id_ or pick.key] = pick
        return tuple(picks.values())


def shown_ids(records: Iterable[Record]) -> Ids:
    return np.array([pick.id for record in records for pick in record.picks[:SHOWN]], np.uint32)


def for_archive(record: Record) -> Record:
    """With its tags alone, each with its first mention."""
    tags = (replace(pick, spans=pack_spans(keyphrase(pick).spans[:1])) for pick in record.picks if pick.names)
    dropped = "\n".join(pick.key for pick in record.picks if not pick.names)
    return replace(record, archived=True, picks=tuple(tags), dropped_keys=dropped, doubts=())


def _gist(picks: Sequence[Pick]) -> set[object]:
    return {(pick.key, pick.tag_id, pick.names) for pick in picks[:SHOWN]}
