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
LEAST_FIT = 0.2
"""For any tag but the first. An article has fewer when fewer are good."""
LEAST_STRENGTH = (0, 0, 0, 1.3, 1.45)
"""Of fit and thrice the merit, for each tag in turn: a fourth and a fifth must matter as well as be fit."""
IN_A_STORY = 0.6
"""What those two need beyond that in a story, where its support can make it up."""
LOYALTY = 0.1
"""What a tag gains from being shown already, so that it stays unless another is clearly better."""


class Evidence(NamedTuple):
    """What an article's story says of its phrases."""

    support: Floats
    """In 0 to 1, for each phrase of the Document."""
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
    merit, options = document.merit.astype(np.float32), {option.place: option for option in document.options}
    offers = _offers(document, evidence)
    chosen: list[Choice] = []
    taken: set[str] = set()
    tagging = True

    def is_new(place: int) -> bool:
        return place not in options or options[place].identity.keys[0] not in taken

    def ranking() -> Iterator[int]:
        """It is drawn from one place at a time, so it sees each choice before it offers the next."""
        nonlocal tagging
        for place, offer in offers.items():
            if len(chosen) < offer.latest and is_new(place):
                yield place
        tagging = False
        worth = (merit + 0.02) * document.form + (20 * evidence.support if evidence else 0)
        rest = (-worth).argsort(kind="stable")
        yield from filter(is_new, rest[merit[rest] > 0].data)

    def with_nested() -> Iterator[tuple[int, str]]:
        for place in filter(lambda place: all(place != own.place for own in chosen), ranking()):
            yield from mentions.distinct([place], blocked)

    score, mentions = 1.0, document.mentions
    for place, key in islice(with_nested() if keep_nested else mentions.distinct(ranking(), blocked), most):
        score = min(score, offers[place].worth if tagging else merit.item(place))
        identity = options[place].identity if place in options else None
        taken.update(identity.keys[:1] if identity else ())
        chosen.append(Choice(place, key, score, KINDS[document.kinds.item(place)], identity if tagging else None))
    return chosen


class _Offer(NamedTuple):
    worth: float
    latest: int
    """It is good enough to be one of the first so many tags."""


def _offers(document: Document, evidence: Evidence | None) -> dict[int, _Offer]:
    """The options by place, best first."""
    offers, ids = {}, document.ids.data
    for option in document.options:
        place, merit, fit = option.place, document.merit.item(option.place), option.fit
        help_ = evidence.support.item(place) + LOYALTY * (ids[place] in evidence.shown) if evidence else 0
        strength = fit + 3 * merit + help_
        latest = sum(strength > least + IN_A_STORY * bool(evidence and least) for least in LEAST_STRENGTH)
        offers[place] = _Offer(merit + help_, latest if fit + help_ > LEAST_FIT else 1)
    return dict(sorted(offers.items(), key=lambda item: -item[1].worth))


def keyphrase(document: Document, choice: Choice, tag_id: str | None) -> Keyphrase:
    phrase = document.mentions.keyphrase(choice.place, choice.key, choice.score)
    phrase.tag_id, phrase.kind = tag_id, choice.kind
    return phrase
