"""What an article is known to be about: its story, and its gold keyphrases."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from kpe_core.article import Article, RefusedError
from kpe_core.text.normalise import key_of


class Labelled(NamedTuple):
    article: Article
    story: str | None = None
    keyphrases: tuple[tuple[str, ...], ...] = ()
    """The accepted spellings of each."""


class _Labels(msgspec.Struct):
    story: str | int | None = None
    keyphrases: list[str | list[str]] | None = None


class _Entity(msgspec.Struct):
    start_offset: int
    end_offset: int


class _Doccano(msgspec.Struct):
    text: str
    label: list[tuple[int, int, str]] | None = None
    labels: list[tuple[int, int, str]] | None = None
    entities: list[_Entity] | None = None


def comparable(text: str) -> str:
    """The form in which phrases are compared: the key, less its spaces."""
    return key_of(text).replace(" ", "")


def read_labels(article: Article, record: bytes) -> Labelled:
    """Take the labels from the JSON record that brought an article."""
    try:
        labels = msgspec.convert(json.loads(record, strict=False), _Labels)  # json, as another field may hold NaN
    except ValueError as error:
        raise RefusedError("bad_labels", f"the labels cannot be read: {error}") from None
    gold: dict[frozenset[str], tuple[str, ...]] = {}
    for item in labels.keyphrases or ():
        if spellings := tuple(filter(comparable, [item] if isinstance(item, str) else item)):
            gold.setdefault(frozenset(map(comparable, spellings)), spellings)
    return Labelled(article, None if labels.story in (None, "") else str(labels.story), tuple(gold.values()))


def from_doccano(line: bytes, number: int) -> bytes:
    """Rewrite a line of doccano's JSONL export as an article with keyphrases. Any other line stays as it is."""
    with suppress(ValueError, RecursionError):
        record = msgspec.json.decode(line, type=_Doccano)
        fields = msgspec.json.decode(line)
        if "body" not in fields and fields.keys() & {"label", "labels", "entities"}:
            spans = [(start, end) for start, end, _ in record.label or record.labels or ()]
            spans += [(entity.start_offset, entity.end_offset) for entity in record.entities or ()]
            phrases = [record.text[start:end] for start, end in spans]
            return msgspec.json.encode({"id": number} | fields | {"body": record.text, "keyphrases": phrases}) + b"\n"
    return line


class LabelledSet:
    """Articles in the order of their file. Of two with one id the later counts, and one that is not public does not."""

    def __init__(self, items: Iterable[Labelled]) -> None:
        latest = {item.article.id: item for item in items}
        self.items = [item for item in latest.values() if item.article.is_public()]
        self.articles = [item.article for item in self.items]
        members = defaultdict(list)
        for place, item in enumerate(self.items):
            if item.story is not None:
                members[item.story].append(place)
        self.stories: list[list[int]] = [places for places in members.values() if len(places) > 1]
        """Each story's articles, by their places. A story of one has nobody to share with."""
        self.with_gold = [place for place, item in enumerate(self.items) if item.keyphrases]
        if not self.stories and not self.with_gold:
            raise ValueError("there is nothing to score: no two articles share a `story`, and none has `keyphrases`")
