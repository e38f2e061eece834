"""An article's keyphrases, tags first, from its Document and from what its story shares."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from kpe_core.analysis import Document
from kpe_core.arrays import Floats
from kpe_core.events import Keyphrase, Kind
from kpe_core.tagging.identity import Identity
from kpe_core.tagging.kinds import KINDS
from kpe_core.text.house_words import PhraseList

KEYPHRASES = 10
LEAST_FIT = (0.0, 0.2, 0.2, 0.55, 0.6)
"""For each tag in turn. An article has fewer when fewer are good."""
CONSENSUS = 0.25
"""The most that a story's support adds to a tag's merit. It weighs far more among the phrases that are not tags."""
LOYALTY = 0.1
"""What a tag gains, in merit and in fit, from being shown already."""


class Evidence(NamedTuple):
    """What an article's story says of its phrases."""

    support: Floats
    """In 0 to 1, for each phrase of the Document."""
    weight: float
    """In 0 to 1. It is 0 for an article that is alone."""
    shown: Collection[int]
    """The ids of the phrases that are its tags now."""


class Choice(NamedTuple):
    place: int
    """In the Document's arrays."""
    key: str
    score: float
    kind: Kind
    identity: Identity | None
    """None unless it is a tag."""


def choose(
    document: Document,
    evidence: Evidence | None,
    blocked: PhraseList,
    most: int = KEYPHRASES,
    keep_nested: bool = False,
) -> list[Choice]:
    """No phrase repeats a better one, by its spelling or as its alias, and none holds a private person's name."""
    merit = document.merit.astype(np.float32)
    support = evidence.weight * evidence.support if evidence else np.zeros_like(merit)
    loyalty = {
        own.place: LOYALTY for own in document.options if evidence and document.ids.item(own.place) in evidence.shown
    }
    options = {option.place: option for option in document.options}
    worth = {place: merit.item(place) + CONSENSUS * support.item(place) + loyalty.get(place, 0) for place in options}
    chosen: list[Choice] = []
    taken: set[str] = set()
    tagging = True

    def is_new(place: int) -> bool:
        return place not in options or options[place].identity.keys[0] not in taken

    def ranking() -> Iterator[int]:
        """It is drawn from one place at a time, so it sees each choice before it offers the next."""
        nonlocal tagging
        for place in sorted(options, key=worth.__getitem__, reverse=True):
            fit = options[place].fit + loyalty.get(place, 0)
            if len(chosen) < len(LEAST_FIT) and fit > LEAST_FIT[len(chosen)] and is_new(place):
                yield place
        tagging = False
        rest = (-((merit + 0.02) * document.form + 4 * support)).argsort(kind="stable")
        yield from filter(is_new, rest[merit[rest] > 0].data)

    def with_nested() -> Iterator[tuple[int, str]]:
        for place in filter(lambda place: all(place != own.place for own in chosen), ranking()):
            yield from mentions.distinct([place], blocked)

    score, mentions = 1.0, document.mentions
    for place, key in islice(with_nested() if keep_nested else mentions.distinct(ranking(), blocked), most):
        score = min(score, worth[place] if tagging else merit.item(place))
        identity = options[place].identity if place in options else None
        taken.update(identity.keys[:1] if identity else ())
        chosen.append(Choice(place, key, score, KINDS[document.kinds.item(place)], identity if tagging else None))
    return chosen


def keyphrase(document: Document, choice: Choice, tag_id: str | None) -> Keyphrase:
    phrase = document.mentions.keyphrase(choice.place, choice.key, choice.score)
    phrase.tag_id, phrase.kind = tag_id, choice.kind
    return phrase
