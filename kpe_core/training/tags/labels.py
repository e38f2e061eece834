"""What an article's labels say of its tags and names, and where in the text those stand."""

import json
from collections.abc import Iterator
from typing import Literal

import msgspec
import numpy as np

from kpe_core.arrays import Ids, Ints
from kpe_core.article import Article, RefusedError
from kpe_core.evaluation.labels import read_labels
from kpe_core.events import Kind
from kpe_core.text.hashing import id_of
from kpe_core.text.normalise import key_of
from kpe_core.text.tokens import Tokens

type Spellings = tuple[str, ...]
type LabelKind = Kind | Literal["private"]


class TagLabels(msgspec.Struct, frozen=True):
    """Each tag or name is given by its spellings."""

    key: tuple[Spellings, ...] = ()
    """The tags that the article should have, its subject first."""
    fine: tuple[Spellings, ...] = ()
    """Other tags that would do."""
    names: tuple[Spellings, ...] | None = None
    """The names that are not tags. None if they were not looked for."""
    kinds: dict[str, LabelKind] = {}
    """By first spelling."""

    @property
    def tags(self) -> tuple[Spellings, ...]:
        return self.key + self.fine

    def with_kinds(self) -> Iterator[tuple[Spellings, LabelKind]]:
        everything = self.tags + (self.names or ())
        return ((spellings, self.kinds[spellings[0]]) for spellings in everything if spellings[0] in self.kinds)


class TrainingArticle(msgspec.Struct, frozen=True):
    article: Article
    labels: TagLabels = TagLabels()
    story: str | None = None


class _Detail(msgspec.Struct):
    other_tags: list[str | list[str]] | None = None
    other_names: list[str | list[str]] | None = None
    kinds: dict[str, LabelKind] | None = None


def read_training_article(article: Article, record: bytes) -> TrainingArticle:
    """Take the labels from the JSON record that brought an article."""
    labelled = read_labels(article, record)
    try:
        detail = msgspec.convert(json.loads(record, strict=False), _Detail)
    except ValueError as error:
        raise RefusedError("bad_labels", f"the labels cannot be read: {error}") from None
    names = None if detail.other_names is None else _spellings(detail.other_names)
    labels = TagLabels(labelled.keyphrases, _spellings(detail.other_tags or []), names, detail.kinds or {})
    return TrainingArticle(article, labels, labelled.story)


def _spellings(items: list[str | list[str]]) -> tuple[Spellings, ...]:
    return tuple(filter(None, (tuple(filter(key_of, [item] if isinstance(item, str) else item)) for item in items)))


def ids_of(tags: tuple[Spellings, ...]) -> Ids:
    return np.array([id_of(key_of(spelling)) for spellings in tags for spelling in spellings], np.uint32)


def locate(tokens: Tokens, spelling: str) -> tuple[Ints, Ints]:
    """The first and last token of each mention that cuts no token."""
    key, found = key_of(spelling), []
    at = tokens.folded.find(key)
    while at >= 0:
        found.append(at)
        at = tokens.folded.find(key, at + len(key))
    starts = np.array(found, np.intp)
    first, last = tokens.start[:-1].searchsorted(starts), tokens.end[:-1].searchsorted(starts + len(key))
    aligned = (tokens.start[first] == starts) & (tokens.end[last] == starts + len(key))
    return first[aligned], last[aligned]
