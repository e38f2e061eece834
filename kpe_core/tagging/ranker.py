"""The ranker: for each phrase, how likely an editor is to make it a tag."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from kpe_core.arrays import Floats, Ints
from kpe_core.model.aliases import Aliases
from kpe_core.model.lexicon import Lexicon
from kpe_core.model.network import ServedNetwork
from kpe_core.model.vectors import WordVectors
from kpe_core.tagging.features import Features
from kpe_core.tagging.kinds import KINDS, ORGANISATION, PERSON
from kpe_core.tagging.names import Names, NameTagger
from kpe_core.tagging.sieve import Sieve
from kpe_core.tagging.words import Words
from kpe_core.text.candidates import Candidates
from kpe_core.text.hashing import id_of
from kpe_core.text.tokens import Tokens

CHANCES = 4
_TRADES = list(map(id_of, ["電子", "電機", "工業", "食品", "製菓", "酒造", "商事", "運輸", "製薬", "化学", "精機"]))


class Scores(NamedTuple):
    """For each phrase, the probabilities that it is..."""

    fit: Floats
    """...fit to show as a tag."""
    key: Floats
    """...one of the few tags that the article should have."""
    subject: Floats
    private: Floats
    """...or holds, a private person's name."""
    kinds: Floats
    """(phrases, KINDS)."""

    @classmethod
    def of(cls, outputs: Floats) -> Self:
        fit, key, subject, private = outputs[:, :CHANCES].T
        return cls(fit, key, subject, private, outputs[:, CHANCES:])

    @property
    def merit(self) -> Floats:
        """In 0 to 1: what phrases are ranked by."""
        return (self.fit + self.key + self.subject) / 3

    @property
    def kind(self) -> Ints:
        likeliest: Ints = self.kinds.argmax(axis=1)
        return likeliest


@dataclass(frozen=True)
class TagModel:
    """The parts of a model that tags need."""

    vectors: WordVectors
    lexicon: Lexicon
    sieve: Sieve
    names: NameTagger
    ranker: ServedNetwork
    aliases: Aliases
    weights: Mapping[str, Floats]
    """Of both networks, for `kpe train` to go on from."""

    def features(self, tokens: Tokens, candidates: Candidates, use_tagger: bool = True) -> Features:
        """There must be a candidate."""
        words = Words.of(tokens, self.vectors)
        names = self.names(tokens, words, candidates, self.vectors) if use_tagger else Names.none(tokens, candidates)
        return Features(tokens, words, candidates, names)

    def scores(self, features: Features) -> Scores:
        inputs = features.inputs(self.lexicon, self.vectors)._asdict()
        scores = Scores.of(self.ranker(inputs | {"rivals": features.rivals(), "vectors": self.vectors.table}))
        # The name of a firm that training never showed may be all common words: 星影電子.
        scores.kinds[(features.size > 1) & np.isin(features.tokens.word[features.last], _TRADES), ORGANISATION] *= 8
        scores.kinds[features.is_titled()] = np.eye(len(KINDS))[PERSON]
        return scores
