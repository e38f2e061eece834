"""Each article's keyphrases: chosen with its story's help, and then edited as the orders say."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from msgspec.structs import replace

from kpe_core.analysis import Document
from kpe_core.arrays import Ids
from kpe_core.linking.publishing.render import keyphrase, pack_spans
from kpe_core.linking.scoring.phrases import Consensus
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.storage.rows import DOCUMENTS, RECORDS, SHOWN, STORIES, Pick, Record, Story
from kpe_core.linking.updating.parts import Parts
from kpe_core.linking.updating.stories import sample


class Phrases:
    """Owns each record's `picks`."""

    def __init__(self, parts: Parts, settings: LinkSettings) -> None:
        self._state, self._window, self._orders = parts.state, parts.window, parts.orders
        self._publisher, self._settings = parts.publisher, settings

    def revise(self, story: Story, article_ids: Sequence[str]) -> None:
        """Choose again for some members of one story. Picks change only if a page would show a difference."""
        state, window, blocked = self._state, self._window, self._orders.blocked
        recent = [id_ for id_ in article_ids if id_ in window.entries]
        for record in state.rows(RECORDS, [id_ for id_ in article_ids if id_ not in window.entries]):
            if self.breaks_block(record):
                self.assign(record, tuple(pick for pick in record.picks if not blocked.occurs_in(pick.key)))
        if not recent:
            return
        sampled = sample(story.members, lambda member: window.is_original(member.id)) or recent[:1]
        documents = state.rows(DOCUMENTS, [*sampled, *recent])
        shown = shown_ids(state.rows(RECORDS, sampled))
        consensus = Consensus(documents[: len(sampled)], shown, len(story.members), window.frequencies)
        for record, document in zip(state.rows(RECORDS, recent), documents[len(sampled) :], strict=True):
            scores = consensus.scores(document) if self._settings.use_nfidf else document.tagged
            mentions = document.mentions
            ranked = mentions.distinct((-scores).argsort(kind="stable").data, blocked)
            top = list(islice(ranked, SHOWN))
            if (
                self._publisher.is_changed("keyphrases", record.id)
                or {key for _, key in top} != {pick.key for pick in record.picks[:SHOWN]}
                or self.breaks_block(record)
            ):
                picks = []
                for place, key in (*top, *islice(ranked, 5)):
                    phrase = mentions.keyphrase(place, key, float(scores[place]))
                    picks.append(
                        Pick(document.ids.item(place), key, phrase.text, phrase.score, pack_spans(phrase.spans))
                    )
                self.assign(record, tuple(picks))

    def breaks_block(self, record: Record) -> bool:
        blocked = self._orders.blocked
        return bool(blocked) and blocked.occurs_in("\n".join(pick.key for pick in record.picks))

    def agreement(self, document: Document) -> float | None:
        """For an article that has story mates: the share of its top phrases that the tagger alone ranks high."""
        record = self._state.need(RECORDS, document.article.id)
        if not record.picks or len(self._state.need(STORIES, record.placement.story_id).members) < 2:
            return None
        favourites, top = document.ids[document.tagged.argsort()[-2 * SHOWN :]].tolist(), record.picks[:SHOWN]
        return sum(pick.id in favourites for pick in top) / len(top)

    def assign(self, record: Record, picks: tuple[Pick, ...]) -> None:
        self._state.put(RECORDS, record.id, changed := replace(record, picks=picks))
        self._publisher.changed("keyphrases", record.id)
        self.count([record], -1)
        self.count([changed], +1)

    def count(self, records: Iterable[Record], articles: int) -> None:
        """Add the top phrases of articles to the window's counts, or with -1 take them away."""
        if shown := [record for record in records if record.picks and not record.archived]:
            self._window.frequencies.shown.add(shown_ids(shown), articles)


def shown_ids(records: Iterable[Record]) -> Ids:
    return np.array([pick.id for record in records for pick in record.picks[:SHOWN]], np.uint32)


def for_archive(pick: Pick) -> Pick:
    """With its first mention alone."""
    return replace(pick, spans=pack_spans(keyphrase(pick).spans[:1]))
