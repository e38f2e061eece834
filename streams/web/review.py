"""The queue of links that were too doubtful to publish, each with what an editor needs to settle it."""

from functools import partial
from typing import Any

from msgspec.structs import asdict

from kpe_core.linking.reader import Reader
from kpe_core.linking.storage.rows import DOCUMENTS, DOUBTS_INDEX, Link, Record
from kpe_core.linking.storage.store import END_OF_TIME
from kpe_core.text.keyphrases import nested
from kpe_core.text.normalise import key_of
from streams.web import shapes
from streams.web.query import Query, page, until

_LEAD_CHARACTERS = 400
_MOST_SHARED = 6


def review(reader: Reader, query: Query) -> object:
    """A page counts articles, each of which may have several doubtful links."""
    postings, next_offset = page(query, partial(reader.store.newest, DOUBTS_INDEX, until=until(query)))
    records = reader.records(id_ for _, id_ in postings)
    others = {it.id: it for it in reader.records({doubt.article_id for record in records for doubt in record.doubts})}
    sides = _sides(reader, [*records, *others.values()])
    links = [
        _link(record, others[doubt.article_id], doubt, sides)
        for record in records
        for doubt in record.doubts
        if {record.id, doubt.article_id} <= sides.keys()
        and doubt.article_id not in (link.article_id for link in record.links)
    ]
    waiting = reader.store.count(DOUBTS_INDEX, -END_OF_TIME, END_OF_TIME)
    return {"links": links, "articles_waiting": waiting, "next_offset": next_offset}


def _sides(reader: Reader, records: list[Record]) -> dict[str, dict[str, Any]]:
    """Each article's headline, with the start of its body and its tags."""
    by_id = {record.id: record for record in records}
    documents = filter(None, reader.store.get(DOCUMENTS, list(by_id)))
    leads = {document.article.id: document.article.body[:_LEAD_CHARACTERS] for document in documents}
    named = {tag["tag_id"]: tag for tag in shapes.tags(reader, (pick.tag_id for it in records for pick in it.picks))}
    return {
        line.article_id: asdict(line)
        | {
            "lead": leads.get(line.article_id, ""),
            "tags": [named[pick.tag_id] for pick in by_id[line.article_id].picks if pick.tag_id in named],
        }
        for line in reader.headlines(list(by_id))
    }


def _link(record: Record, other: Record, doubt: Link, sides: dict[str, dict[str, Any]]) -> object:
    return {
        "article_id": record.id,
        "other_id": other.id,
        "score": doubt.score,
        "shared": _shared(record, other, sides),
        "article": sides[record.id],
        "other": sides[other.id],
    }


def _shared(record: Record, other: Record, sides: dict[str, dict[str, Any]]) -> list[str]:
    """The keyphrases of either article that the other has too, or shows in its headline or lead."""
    found: dict[str, str] = {}
    for ours, theirs in (record, other), (other, record):
        shown = key_of(f"{theirs.headline.title}。{sides[theirs.id]['lead']}")
        keys = {pick.key for pick in theirs.picks}
        for pick in ours.picks:
            if (pick.key in keys or pick.key in shown) and not nested(pick.key, found):
                found[pick.key] = pick.text
    return list(found.values())[:_MOST_SHARED]
