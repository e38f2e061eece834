"""The few phrases of each article that could become its tags, each with its identity."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from kpe_core.arrays import Bools, Floats, Ints
from kpe_core.model.aliases import Aliases
from kpe_core.model.lexicon import Count
from kpe_core.tagging.aliases import Spelling, identities
from kpe_core.tagging.definitions import definitions
from kpe_core.tagging.features import Features
from kpe_core.tagging.identity import Identity, plain_identity
from kpe_core.tagging.kinds import CONCEPT, KINDS, PERSON, PLACE
from kpe_core.tagging.people import Person
from kpe_core.tagging.privacy import private_phrases
from kpe_core.tagging.ranker import Scores, TagModel
from kpe_core.tagging.sieve import MOST_MENTIONS, survivors
from kpe_core.text.candidates import Candidates
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import Tokens

MOST_OPTIONS = 10
LEAST_FIT = 0.15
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
    seen = model.lexicon.lookup(candidates.ids)
    chances = model.sieve.chances(tokens, candidates, seen) * eligible
    ranked = survivors(candidates, chances)
    features = model.features(tokens, candidates.subset(ranked, MOST_MENTIONS), use_tagger)
    scores = model.scores(features)
    private = private_phrases(candidates, ranked, features, scores.private, seen[ranked, Count.TAG])

    # What the sieve dropped keeps its rough chance, and ranks last.
    tagged, merit = chances / 4, chances / 8
    tagged[ranked], merit[ranked] = np.maximum((scores.fit + scores.key) / 2, scores.private / 2), scores.merit
    at_place = tokens.pos[candidates.last[candidates.bounds[:-1]]] == Pos.PLACE.value
    kinds = np.where(at_place, PLACE, CONCEPT).astype(np.uint8)
    kinds[ranked] = scores.kind
    aliases = model.aliases if use_aliases else None
    options = _shortlists(features, scores, ranked, (eligible & ~private)[ranked], aliases)
    return Assessment(tagged, np.maximum(merit, _LEAST_MERIT) * ~private, kinds, list(options))


def _shortlists(
    features: Features, scores: Scores, places: Ints, allowed: Bools, aliases: Aliases | None
) -> Iterator[list[Option]]:
    """Each article's options, best first. With no `aliases`, every spelling is a tag of its own."""
    owner, kinds, fit = features.candidates.owner, scores.kind.tolist(), scores.fit.astype(float).round(3).tolist()
    likely = (allowed & (scores.fit > LEAST_FIT)).nonzero()[0]
    likely = likely[np.lexsort((-scores.merit[likely], owner[likely]))]
    defined = defaultdict(list)
    for short, long in definitions(features, scores) if aliases else ():
        if allowed[short] and allowed[long]:
            defined[owner.item(short)].append((short, long))

    def spelling(phrase: int) -> Spelling:
        person = Person.of(features, phrase) if kinds[phrase] == PERSON else None
        return Spelling(features.key(phrase), features.name(phrase), KINDS[kinds[phrase]], person)

    bounds = owner[likely].searchsorted(np.arange(len(features.tokens.bounds))).tolist()
    for article, (start, stop) in enumerate(pairwise(bounds)):
        phrases = likely[start : min(stop, start + MOST_OPTIONS)].tolist()
        pairs = [pair for pair in defined[article] if pair[0] in phrases or pair[1] in phrases]
        spellings = {phrase: spelling(phrase) for phrase in chain(phrases, *pairs)}
        if aliases:
            found = identities(spellings, pairs, features.word_keys, aliases)
        else:
            found = {phrase: plain_identity(own.name) for phrase, own in spellings.items()}
        yield [Option(places.item(phrase), fit[phrase], found[phrase]) for phrase in phrases]
