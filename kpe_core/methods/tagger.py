"""The model's BiGRU-CRF on its own."""

from typing import ClassVar

from kpe_core.methods.method import Context, Method, Ranker, Scored
from kpe_core.text.candidates import find_candidates
from kpe_core.text.tokens import Tokens


class BigruCrf(Method, frozen=True):
    """Okura and Ono's tagger. A phrase's score is the probability that it is tagged."""

    takes_tagged: ClassVar[bool] = False
    takes_batches: ClassVar[bool] = True

    def ranker(self, context: Context) -> Ranker:
        tagger, background = context.model.tagger, context.model.background
        assert tagger  # only a model in training lacks one

        def rank(tokens: Tokens) -> Scored:
            phrases = find_candidates(tokens)
            return Scored(phrases, tagger.probabilities(tokens, phrases, background.lookup(phrases.ids)))

        return rank
