"""The few phrases of each article that could become its tags, each with its identity."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from kpe_core.arrays import Bools, Floats, Ints
from kpe_core.model.aliases import Aliases
from kpe_core.tagging.aliases import Spelling, identities
from kpe_core.tagging.definitions import definitions
from kpe_core.tagging.features import Features
from kpe_core.tagging.identity import Identity
from kpe_core.tagging.kinds import KINDS, PERSON
from kpe_core.tagging.people import Person, private_phrases
from kpe_core.tagging.ranker import Scores, TagModel
from kpe_core.text.candidates import Candidates
from kpe_core.text.tokens import Tokens

MOST_OPTIONS = 12
LEAST_FIT = 0.12
_LEAST_MERIT = 1e-4  # which half precision still tells from 0


class Option(msgspec.Struct, array_like=True, gc=False):
    """A phrase that could be a tag."""

    place: int
    """In the arrays of the article's Document."""
    fit: float
    """The probability that an editor would let it stand."""
    identity: Identity


class Assessment(NamedTuple):
    """The fields of a Document that go by these names, for all the candidates of a batch."""

    tagged: Floats
    merit: Floats
    kinds: Ints
    options: list[list[Option]]
    """Of each article."""


def assess(
    model: TagModel, tokens: Tokens, candidates: Candidates, eligible: Bools, use_tagger: bool, use_aliases: bool
) -> Assessment:
    """Score every candidate, and shortlist some of the `eligible` ones."""
    if not len(candidates):
        return Assessment(np.empty(0), np.empty(0), np.empty(0, np.uint8), [[] for _ in tokens.articles])
    features = model.features(tokens, candidates, use_tagger)
    scores = model.scores(features)
    private = private_phrases(features, scores.private)
    tagged = np.maximum((scores.fit + scores.key) / 2, scores.private / 2)
    merit = np.maximum(scores.merit, _LEAST_MERIT) * ~private
    options = _shortlists(features, scores, eligible & ~private, model.aliases if use_aliases else None)
    return Assessment(tagged, merit, scores.kind.astype(np.uint8), list(options))


def _shortlists(features: Features, scores: Scores, allowed: Bools, aliases: Aliases | None) -> Iterator[list[Option]]:
    """Each article's options, best first. Their `place` is among all the candidates of the batch.

    With no `aliases`, every spelling is a tag of its own.
    """
    owner, kinds = features.candidates.owner, scores.kind.tolist()
    likely = (allowed & (scores.fit > LEAST_FIT)).nonzero()[0]
    likely = likely[np.lexsort((-scores.merit[likely], owner[likely]))]
    defined = defaultdict(list)
    for short, long in definitions(features, scores) if aliases else ():
        if allowed[short] and allowed[long]:
            defined[owner.item(short)].append((short, long))

    def spelling(phrase: int) -> Spelling:
        first, last = features.first.item(phrase), features.last.item(phrase)
        words = [features.tokens.key(at, at) for at in range(first, last + 1)]
        person = Person.of(features, phrase) if kinds[phrase] == PERSON else None
        return Spelling(phrase, features.key(phrase), features.name(phrase), KINDS[kinds[phrase]], words, person)

    bounds = owner[likely].searchsorted(np.arange(len(features.tokens.bounds))).tolist()
    for article, (start, stop) in enumerate(pairwise(bounds)):
        phrases = likely[start : min(stop, start + MOST_OPTIONS)].tolist()
        pairs = [pair for pair in defined[article] if pair[0] in phrases or pair[1] in phrases]
        spellings = list(map(spelling, dict.fromkeys([*phrases, *(phrase for pair in pairs for phrase in pair)])))
        if aliases:
            found = identities(spellings, pairs, aliases)
        else:
            found = {own.phrase: Identity((own.key,), (), own.name, (own.name,)) for own in spellings}
        yield [Option(phrase, round(scores.fit.item(phrase), 3), found[phrase]) for phrase in phrases]
