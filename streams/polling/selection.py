"""Which items of a fetched feed are new or changed."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from kpe_core.article import Article
from kpe_core.reading.limits import MAX_LENGTH
from kpe_core.reading.pieces import Record
from streams.polling.feeds import digest
from streams.polling.memory import ItemState, Memory

REFRESH = timedelta(days=30)
"""How often the memory of an item that is still in its feed is written again, so that it does not expire."""
_URI = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)


class Choice(NamedTuple):
    """An item's state, to be kept once its record, if it has one, has been sent."""

    key: str
    state: ItemState
    record: Record | None


def choose(records: Iterable[Record], feed: str, memory: Memory) -> Iterator[Choice]:
    """Compare a document's items with the memory. Those to send come oldest first, as stories are formed in order."""
    for record in _newest_of_each(records):
        form = digest(record.value)
        record = _with_distinct_id(record, feed, memory)
        article, key, now = record.article, _key(record.article.id), record.article.received_at
        text = digest(article.title, article.body, article.status, article.embargo_until)
        forms = {feed: form}
        if known := memory.item(key):
            forms = known.forms | forms
            is_same = known.forms[feed] == form if feed in known.forms else known.text == text
            if is_same or _is_outdated(article, known):
                seen_at = now if now - known.seen_at > REFRESH else known.seen_at
                yield Choice(key, replace(known, forms=forms if is_same else known.forms, seen_at=seen_at), None)
                continue
            record = _made_later(record, known)
        address, sent = _address(article) or (known.address if known else None), record.article
        yield Choice(key, ItemState(forms, text, address, sent.version_created, sent.received_at, now), record)


def _newest_of_each(records: Iterable[Record]) -> list[Record]:
    """One record for each id, oldest first. Where dates do not tell, a feed lists its newest first."""

    def order(record: Record) -> tuple[float, bool, float]:
        article = record.article
        return _seconds(article.version_created), article.status != "usable", _seconds(article.published_at)

    last_first = list(records)[::-1]  # The sorts are stable, so this settles ties.
    newest = {record.article.id: record for record in sorted(last_first, key=order)}
    return sorted(newest.values(), key=lambda record: _seconds(record.article.published_at))


def _with_distinct_id(record: Record, feed: str, memory: Memory) -> Record:
    """Two sites may both number their items from 1. The second to use an id gets it with a mark of its feed."""
    article = record.article
    if _URI.match(article.id):
        return record
    marked = f"{article.id[: MAX_LENGTH['id'] - 9]}@{feed[:8]}"
    known, address = memory.item(_key(article.id)), _address(article)
    is_taken = known is not None and feed not in known.forms and address not in (None, known.address)
    return _changed(record, id=marked) if is_taken or memory.item(_key(marked)) else record


def _is_outdated(article: Article, known: ItemState) -> bool:
    """Whether it is older than what was sent, as from a stale cache. A date that was in the future proves nothing."""
    if article.version is not None or not article.version_created or not known.version_created:
        return False
    return article.version_created < known.version_created <= known.sent_at


def _made_later(record: Record, known: ItemState) -> Record:
    """The record with times by which a worker takes it for newer than the last, whatever the clocks did."""
    article = record.article
    if article.version_created and known.version_created and article.version_created < known.version_created:
        record = _changed(record, version_created=known.version_created, published_at=article.published_at)
    later = max(article.received_at, known.sent_at + timedelta(milliseconds=1))
    return record._replace(article=replace(record.article, received_at=later))


def _changed(record: Record, **changes: object) -> Record:
    fields = {name.replace("version_created", "versioncreated"): value for name, value in changes.items()}
    value = json.dumps(json.loads(record.value) | fields, ensure_ascii=False, default=datetime.isoformat)
    return Record(record.line, value.encode(errors="backslashreplace"), replace(record.article, **changes))


def _key(article_id: str) -> str:
    return digest("item", article_id)


def _address(article: Article) -> str | None:
    """Without the scheme or campaign parameters, which differ between the feeds of one site."""
    return article.url and digest(re.sub(r"^https?:|[?&](utm_\w+|ref)=[^&]*", "", article.url))


def _seconds(time: datetime | None) -> float:
    return time.timestamp() if time else 0
