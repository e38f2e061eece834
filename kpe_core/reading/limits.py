"""The limits on input, besides `MAX_CHARACTERS`. All are far above real use."""

from kpe_core.article import RefusedError

MAX_RECORD_BYTES = 990_000
"""Of a record on its way to Kafka. With its key and headers, it fits the default limit of 1 MB."""
MAX_READ = 8_000_000
"""Of a record before it is parsed. It is roomier, as a file may spend six bytes on a character."""
MAX_LENGTH = {"id": 512, "title": 1_000, "url": 4_096, "source": 1_000, "sections": 1_000}
"""Ids and titles are copied into other articles' events."""
MAX_SECTIONS = 50
"""Of one article."""
MAX_HTML = 1_000_000
"""Characters in one HTML field, markup included."""
MAX_MARKUP = 100_000
"""Tags, entities and line breaks in one HTML field."""
MAX_ANCHORS = 20_000
"""Pieces that markup cuts a field's text into. Each is stored with the article."""


def too_large(what: str, limit: int, unit: str) -> RefusedError:
    return RefusedError("too_large", f"{what} is over the limit of {limit:,} {unit}")
