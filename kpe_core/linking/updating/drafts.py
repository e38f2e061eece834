"""An article's keyphrases before they are stored, and what editors' orders do to them. Nothing here has state."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from kpe_core.analysis import Document
from kpe_core.events import Span
from kpe_core.linking.inputs import Order
from kpe_core.linking.publishing.render import pack_spans
from kpe_core.linking.storage.rows import SHOWN, Pick
from kpe_core.tagging.choice import KEYPHRASES, Choice
from kpe_core.tagging.identity import REMEMBERED, Identity, plain_identity
from kpe_core.text.hashing import id_of
from kpe_core.text.house_words import PhraseList
from kpe_core.text.normalise import key_of, name_of


class Draft(NamedTuple):
    """A pick that has yet to be given its tag's id."""

    pick: Pick
    identity: Identity | None


def from_choices(document: Document, choices: Sequence[Choice]) -> list[Draft]:
    drafts, mentions, ids = [], document.mentions, document.ids.data
    for place, key, score, kind, identity in choices:
        phrase = mentions.keyphrase(place, key, score)
        drafts.append(Draft(Pick(ids[place], key, phrase.text, phrase.score, pack_spans(phrase.spans), kind), identity))
    return drafts


def from_archive(pick: Pick) -> Draft:
    """An archived article keeps the tags that it had. One that an order took away is known by its names."""
    key = REMEMBERED + pick.tag_id if pick.tag_id else pick.key
    identity = Identity((key,), (), pick.names[0], pick.names) if pick.names else None
    return Draft(replace(pick, tag_id=None), identity)


def edited(
    drafts: Sequence[Draft],
    orders: Sequence[Order],
    splits: Mapping[str, str],
    blocked: PhraseList,
    document: Document | None,
) -> list[Draft]:
    """The drafts as the orders would have them, tags first."""
    drafts = [_without(draft, splits, blocked) for draft in drafts if not blocked.occurs_in(draft.pick.key)]
    for order in orders:
        key = key_of(phrase := order.phrase or "")
        meant = [d for d in drafts if d.pick.key == key or (d.identity and key in map(key_of, d.identity.spellings))]
        drafts = [draft for draft in drafts if draft not in meant]
        if order.order == "untag":
            drafts = [*map(_untagged, meant), *drafts]
        elif key and not blocked.occurs_in(key):
            pick, identity = meant[0] if meant else (_new_pick(phrase, document), None)
            added = Draft(replace(pick, score=1), identity or plain_identity(name_of(phrase)))
            drafts.insert(0, _without(added, splits, blocked))
    tags = [draft for draft in drafts if draft.identity]
    return [*tags[:SHOWN], *map(_untagged, tags[SHOWN:]), *(d for d in drafts if not d.identity)][:KEYPHRASES]


def split_identity(key: str, order_id: str, name: str) -> Identity:
    """That of a spelling which an order has parted from its tag. Its id is new, even if the tag's came from it."""
    return Identity((f"{key}\n{order_id}",), (), name, (name,))


def _untagged(draft: Draft) -> Draft:
    return Draft(replace(draft.pick, names=(draft.identity.name,)), None) if draft.identity else draft


def _without(draft: Draft, splits: Mapping[str, str], blocked: PhraseList) -> Draft:
    """Take out of a tag's identity the spellings that are blocked, or parted from it."""
    pick, identity = draft
    if not identity or not (splits or blocked):
        return draft
    if pick.key in splits:
        return Draft(pick, split_identity(pick.key, splits[pick.key], name_of(pick.text)))
    names = (identity.name, *identity.spellings, name_of(pick.text))
    kept = [name for name in names if (key := key_of(name)) not in splits and not blocked.occurs_in(key)]
    keys, hints = (tuple(key for key in some if key not in splits) for some in (identity.keys, identity.hints))
    if len(kept) == len(names) and (keys, hints) == (identity.keys, identity.hints):
        return draft
    return Draft(pick, Identity(keys or (pick.key,), hints, kept[0], tuple(dict.fromkeys(kept))))


def _new_pick(phrase: str, document: Document | None) -> Pick:
    """For an editor's own phrase, which the article need not contain."""
    mentions = re.finditer(re.escape(phrase), document.article.text) if document else ()
    spans = [Span(*document.article.span(*mention.span())) for mention in mentions if document]
    return Pick(id_of(key_of(phrase)), key_of(phrase), phrase, 1, pack_spans(spans[:100]))
