"""The baselines that count words."""

from typing import ClassVar

import numpy as np

from kpe_core.methods.frequencies import DocumentFrequencies
from kpe_core.methods.method import Context, Method, Ranker, Scored
from kpe_core.methods.phrases import NOUNS, Pattern, PhraseMethod, Tags, sum_over_words, words
from kpe_core.text.candidates import find_candidates
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import Script, Tokens


class TfAll(Method, frozen=True):
    """Every word by its count, particles and all."""

    def rank(self, tokens: Tokens) -> Scored:
        is_mark = (tokens.pos == Pos.SYMBOL) | (tokens.pos == Pos.FULL_STOP) | (tokens.script < Script.DIGIT)
        found = words(tokens, ~is_mark)
        return Scored.relative(found, found.counts.astype(float))


class TfNoun(PhraseMethod, frozen=True, kw_only=True):
    """Nouns by their count."""

    pos: Tags = NOUNS
    candidates: Pattern = "words"

    def rank(self, tokens: Tokens) -> Scored:
        found = self.phrases(tokens)
        return Scored.relative(found, found.counts.astype(float))


class TfIdfPhrase(PhraseMethod, frozen=True, kw_only=True):
    """Noun phrases by the sum, over their content words, of count × log(N / df)."""

    needs_corpus: ClassVar[bool] = True
    takes_tagged: ClassVar[bool] = False

    pos: Tags = NOUNS

    def ranker(self, context: Context) -> Ranker:
        frequencies = DocumentFrequencies([np.unique(tokens.word) for tokens in context.tokenised()])
        background = context.background

        def rank(tokens: Tokens) -> Scored:
            content = self.content(tokens).nonzero()[0]
            content = content[tokens.word[content].argsort()]  # sorted ids are much quicker to look up
            ids = tokens.word[content]
            idf = frequencies.idf(ids, background)
            if background:  # it counts only what could be a keyphrase, so 市 and 年 would pass for rare
                idf *= np.isin(ids, find_candidates(tokens).ids)
            by_token = np.zeros(len(tokens))
            by_token[content] = (ids.searchsorted(ids, "right") - ids.searchsorted(ids)) * idf
            found = self.phrases(tokens)
            return Scored.relative(found, sum_over_words(found, by_token))

        return rank


class TfIdfNoun(TfIdfPhrase, frozen=True, kw_only=True):
    """Nouns by count × log(N / df)."""

    candidates: Pattern = "words"
