"""Rankers that walk a graph of words, and score a phrase by the sum of its words."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Annotated, ClassVar, Literal, NamedTuple, Self, cast

import msgspec
import numpy as np

from kpe_core.arrays import Floats, Ids, Ints
from kpe_core.methods.method import Context, Ranker, Scored, identity
from kpe_core.methods.pagerank import Damping, Graph, pagerank, undirected
from kpe_core.methods.phrases import NOUNS, Pattern, PhraseMethod, Tags, first_mentions, runs, spread, sum_over_words
from kpe_core.text.tokens import Tokens

type Window = Annotated[int, msgspec.Meta(ge=2, le=100)]


class ContentWords(NamedTuple):
    """The content tokens of a text: where each stands among all its tokens, and which word it is."""

    positions: Ints
    ids: Ids

    @classmethod
    def join(cls, texts: Sequence[Self], gap: int) -> Self:
        """One text made of several, `gap` positions apart."""
        offsets = np.cumsum([0, *(text.positions.max(initial=0) + gap for text in texts)])[:-1]
        positions = [text.positions + offset for text, offset in zip(texts, offsets, strict=True)]
        return cls(np.concatenate(positions), np.concatenate([text.ids for text in texts]))


class WordScores(NamedTuple):
    ids: Ids
    """Ascending."""
    scores: Floats


class SingleRank(PhraseMethod, frozen=True, kw_only=True):
    """Wan and Xiao, 2008. An edge counts how often its two words fall within one window."""

    window: Window = 10
    damping: Damping = 0.85

    def rank(self, tokens: Tokens) -> Scored:
        content = self.content_words(tokens)
        return self.sum_up(tokens, content, self.walk(content))

    def content_words(self, tokens: Tokens) -> ContentWords:
        positions = self.content(tokens).nonzero()[0]
        return ContentWords(positions, tokens.word[positions])

    def walk(self, content: ContentWords) -> WordScores:
        ids, nodes = np.unique(content.ids, return_inverse=True)
        following = np.arange(1, len(nodes) + 1)
        left, right = spread(following, content.positions.searchsorted(content.positions + self.window) - following)
        left, right = nodes[left], nodes[right]
        graph = undirected(len(ids), left[left != right], right[left != right])
        return WordScores(ids, pagerank(self.weigh(graph), self.damping, self.restart(nodes, content.positions)))

    def weigh(self, counts: Graph) -> Graph:
        return counts

    def restart(self, nodes: Ints, positions: Ints) -> Floats | None:
        return None

    def sum_up(self, tokens: Tokens, content: ContentWords, words: WordScores) -> Scored:
        phrases = self.phrases(tokens)
        return Scored.relative(phrases, sum_over_words(phrases, _by_token(tokens, content, words)))


class TextRank(SingleRank, frozen=True, kw_only=True):
    """Mihalcea and Tarau, 2004. Edges join neighbours, and have no weights."""

    window: Window = 2
    ties: Literal["earlier", "later"] = "earlier"
    """Which of two equal phrases wins. With no weights many are equal; pke takes the later."""
    top_third: bool = False
    """As in the paper: keep the best third of the words, and merge those that adjoin, in place of `candidates`."""

    def weigh(self, counts: Graph) -> Graph:
        return cast("Graph", (counts > 0).astype(float))

    def rank(self, tokens: Tokens) -> Scored:
        phrases, scores = super().rank(tokens)
        if self.ties == "later":
            return Scored.relative(phrases, scores + 1e-9 * first_mentions(phrases)[0])
        return Scored(phrases, scores)

    def sum_up(self, tokens: Tokens, content: ContentWords, words: WordScores) -> Scored:
        if not self.top_third:
            return super().sum_up(tokens, content, words)
        firsts = np.unique(content.ids, return_index=True)[1]
        dropped = np.lexsort((firsts, -words.scores.round(10)))[math.ceil(len(firsts) / 3) :]
        words.scores[dropped] = 0
        by_token = _by_token(tokens, content, words)
        phrases = self.short_enough(tokens, runs(tokens, by_token > 0))
        return Scored.relative(phrases, sum_over_words(phrases, by_token))


class PositionRank(SingleRank, frozen=True, kw_only=True):
    """Florescu and Caragea, 2017. The walk restarts at words that come early and often."""

    def restart(self, nodes: Ints, positions: Ints) -> Floats:
        return np.bincount(nodes, 1 / (positions + 1)).astype(float)


class PositionRankNoun(PositionRank, frozen=True, kw_only=True):
    """Okura and Ono's PosRank-Noun: PositionRank on single nouns."""

    window: Window = 5
    pos: Tags = NOUNS
    candidates: Pattern = "words"


class CollabRank(SingleRank, frozen=True, kw_only=True):
    """Wan and Xiao, 2008. SingleRank on one graph for each story. An article outside the corpus stands alone."""

    needs_corpus: ClassVar[bool] = True
    needs_input_in_corpus: ClassVar[bool] = True

    def ranker(self, context: Context) -> Ranker:
        walked: dict[tuple[str, int], WordScores] = {}
        texts: list[ContentWords] = []

        def tokenised() -> Iterator[Tokens]:
            for tokens in context.tokenised():
                texts.append(self.content_words(tokens))
                yield tokens

        for story in _stories(context, tokenised()) if len(context.corpus) > 1 else ():
            words = self.walk(ContentWords.join([texts[place] for place in story], self.window))
            walked |= {identity(context.corpus[place]): words for place in story}

        def rank(tokens: Tokens) -> Scored:
            content = self.content_words(tokens)
            return self.sum_up(tokens, content, walked.get(identity(*tokens.articles)) or self.walk(content))

        return rank


def _stories(context: Context, tokenised: Iterable[Tokens]) -> list[list[int]]:
    """The corpus's stories of two articles or more, as places in it."""
    from kpe_core.analysis import Analyser  # no other method needs the linker
    from kpe_core.linking.grouping import group_into_stories

    model = replace(context.model, tagger=None)  # stories depend little on the tagger, and it is a quarter of the cost
    documents = chain.from_iterable(map(Analyser(model).from_tokens, tokenised))
    return [story for story in group_into_stories(documents, model) if len(story) > 1]


def _by_token(tokens: Tokens, content: ContentWords, words: WordScores) -> Floats:
    scores = np.zeros(len(tokens))
    scores[content.positions] = words.scores[words.ids.searchsorted(content.ids)]
    return scores
