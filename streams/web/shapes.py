"""The parts that several of the API's answers share."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import asdict

from kpe_core.events import StoryEvent, TagEvent
from kpe_core.linking.reader import Reader
from kpe_core.linking.storage.rows import DOCUMENTS
from kpe_core.text.hashing import id_of
from kpe_core.text.normalise import key_of, name_of

_CARD_ARTICLES, _CARD_TAGS = 3, 5


def tags(reader: Reader, tag_ids: Iterable[str | None]) -> list[dict[str, Any]]:
    """Those that have a name, once each and in order."""
    return [tag_fields(tag) for tag in reader.tag_events(list(dict.fromkeys(filter(None, tag_ids)))) if tag.name]


def tag_fields(tag: TagEvent) -> dict[str, Any]:
    return {"tag_id": tag.tag_id, "name": tag.name, "kind": tag.kind}


def themes(reader: Reader, theme_ids: Sequence[str]) -> list[dict[str, Any]]:
    return [asdict(theme) for theme in reader.theme_events(theme_ids)]


def story_cards(reader: Reader, events: Sequence[StoryEvent]) -> list[dict[str, Any]]:
    """Each story's event, with its `latest` headline, its last few `articles`, and its `tags`."""
    wanted = {id_ for it in events for id_ in (it.latest_article_id, *it.article_ids[:_CARD_ARTICLES]) if id_}
    headlines = {line.article_id: line for line in reader.headlines(list(wanted))}
    named = {tag["tag_id"]: tag for tag in tags(reader, (phrase.tag_id for it in events for phrase in it.keyphrases))}

    def card(event: StoryEvent) -> dict[str, Any]:
        tag_ids = dict.fromkeys(phrase.tag_id for phrase in event.keyphrases if phrase.tag_id in named)
        return asdict(event) | {
            "latest": headlines[event.latest_article_id or ""],
            "articles": [headlines[id_] for id_ in event.article_ids[:_CARD_ARTICLES] if id_ in headlines],
            "tags": [named[id_] for id_ in tag_ids][:_CARD_TAGS],
        }

    # An article may be withdrawn between the two reads.
    return [card(event) for event in events if event.latest_article_id in headlines]


def spellings(reader: Reader, keys: Iterable[str], article_ids: Sequence[str]) -> dict[str, str]:
    """How the first of these articles spells each key, or failing that, how another's keyphrases do."""
    document = next(iter(reader.store.get(DOCUMENTS, article_ids[:1])), None)
    picked = {pick.key: pick.text for record in reversed(reader.records(article_ids)) for pick in record.picks}
    found = {}
    for key in keys:
        own = document.spelling(id_of(key)) if document and id_of(key) in document.ids else ""
        found[key] = name_of(own if key_of(own) == key else picked.get(key, key))
    return found
