"""Stored rows as the events that users see."""

from collections.abc import Mapping

from kpe_core.analysis import Document
from kpe_core.events import KeyphrasesEvent, RelatedEvent, RelatedItem, Relation
from kpe_core.linking.rows import Entry


def keyphrases_event(entry: Entry, document: Document) -> KeyphrasesEvent:
    mentions = document.mentions
    keyphrases = [mentions.keyphrase(document.place(pick.id), pick.key, pick.score) for pick in entry.picks]
    return KeyphrasesEvent(entry.id, entry.keyphrases_revision, entry.story_id, document.model, False, keyphrases)


def related_event(entry: Entry, entries: Mapping[str, Entry]) -> RelatedEvent:
    items = []
    for link in entry.links:
        if other := entries.get(link.article_id):
            relation: Relation = "duplicate" if link.duplicate else "earlier" if other.order < entry.order else "later"
            shared = link.shared.splitlines()
            items.append(
                RelatedItem(other.id, other.title, other.published_at, link.score, relation, link.same_story, shared)
            )
    return RelatedEvent(entry.id, entry.related_revision, False, items)
