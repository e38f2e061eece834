"""`GET /api/search`"""

import re
from collections import Counter
from functools import partial

from kpe_core.desk.search import Request, Search
from kpe_core.linking.reader import Reader
from kpe_core.linking.storage.rows import DOCUMENTS, Record
from kpe_core.text.normalise import key_of
from streams.web import shapes
from streams.web.errors import ApiError
from streams.web.query import Query, optional_text, page, since, until

MAX_WORDS = 10
_MOST_SUBJECTS = 10
_BEFORE, _AFTER = 25, 45
"""Characters of an excerpt, around a word."""


def search(index: Search, reader: Reader, query: Query) -> object:
    phrase = (optional_text(query, "q") or "").strip()
    words = list(dict.fromkeys(filter(key_of, phrase.split())))
    request = Request(
        words, since(query), until(query), optional_text(query, "section"), optional_text(query, "source")
    )
    if request == Request([]):
        raise ApiError(400, "bad_request", "q must be given, or else one of from, to, section and source")
    if len(words) > MAX_WORDS:
        raise ApiError(400, "bad_request", f"q may have {MAX_WORDS} words at most")
    if request.since > request.until:
        raise ApiError(400, "bad_request", "from must not be after to")
    ids, next_offset = page(query, partial(index.find, request))
    records = reader.records(ids)
    theme_ids = Counter(filter(None, (record.placement.theme_id for record in records)))
    return {
        "articles": reader.headlines(ids),
        "themes": shapes.themes(reader, [id_ for id_, _ in theme_ids.most_common(_MOST_SUBJECTS)]),
        "tags": _tags(reader, [phrase, *words] if words else [], records),
        "excerpts": _excerpts(reader, words, ids),
        "complete": index.is_complete,
        "next_offset": next_offset,
    }


def _tags(reader: Reader, words: list[str], hits: list[Record]) -> object:
    """Those that a word names, and then those of the hits that have a word in one of their spellings."""
    keys = set(map(key_of, words))
    named = (tag.id for tag in map(reader.tag_called, dict.fromkeys(words)) if tag)
    picks = (pick for record in hits for pick in record.picks if pick.tag_id)
    alike = (pick.tag_id for pick in picks if any(key in key_of(name) for name in pick.names for key in keys))
    return shapes.tags(reader, [*named, *alike])[:_MOST_SUBJECTS]


def _excerpts(reader: Reader, words: list[str], article_ids: list[str]) -> dict[str, str]:
    """For each hit whose body has a word as it was typed, and whose headline has none, the text around the first."""
    pattern, found = re.compile("|".join(map(re.escape, words)), re.IGNORECASE), {}
    for document in filter(None, reader.store.get(DOCUMENTS, article_ids)):
        article = document.article
        if not pattern.search(article.title) and (match := pattern.search(article.body)):
            found[article.id] = " ".join(article.body[max(match.start() - _BEFORE, 0) : match.end() + _AFTER].split())
    return found
