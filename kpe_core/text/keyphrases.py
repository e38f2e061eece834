"""From scored candidates to the keyphrases that users see."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Self

import numpy as np

from kpe_core.arrays import Floats, Ints
from kpe_core.article import Article
from kpe_core.events import Keyphrase, Span
from kpe_core.text.candidates import Candidates
from kpe_core.text.house_words import PhraseList
from kpe_core.text.normalise import key_of
from kpe_core.text.tokens import Tokens

_key_of = lru_cache(1 << 15)(key_of)  # each revision of a story asks for the same ones again
_TWO_LETTERS = re.compile("[a-zß-öø-ɏα-ωа-џḁ-ỿ]{2}")


def nested(key: str, others: Iterable[str]) -> bool:
    """Whether a key contains, or is part of, any of the others. Spaced words count whole: art is not in party."""
    for other in others:  # noqa: SIM110 (a generator doubles the cost of this hot loop)
        if (key in other and _holds(other, key)) or (other in key and _holds(key, other)):
            return True
    return False


def _holds(whole: str, part: str) -> bool:
    at = whole.find(part)
    while at >= 0 and (_inside_word(whole, at) or _inside_word(whole, at + len(part))):
        at = whole.find(part, at + 1)
    return at >= 0


def _inside_word(text: str, at: int) -> bool:
    return at > 0 and bool(_TWO_LETTERS.match(text, at - 1))


class Mentions:
    """Where an article's phrases stand in its `text`: phrase i at items `bounds[i]:bounds[i + 1]`."""

    def __init__(self, article: Article, bounds: Ints, starts: Ints, ends: Ints) -> None:
        self.article, self.bounds, self.starts, self.ends = article, bounds, starts, ends
        self._text = article.text
        # Reading single items is several times faster through a memoryview.
        self._bounds, self._starts, self._ends = bounds.data, starts.data, ends.data

    @classmethod
    def of(cls, tokens: Tokens, candidates: Candidates) -> Iterator[tuple[slice, Self]]:
        """For each article, which of the candidates are its own, and their mentions."""
        starts, ends = tokens.text_start[candidates.first], tokens.text_end[candidates.last]
        spans = pairwise(candidates.by_article(tokens).tolist())
        for article, (start, stop) in zip(tokens.articles, spans, strict=True):
            bounds = candidates.bounds[start : stop + 1]
            own = slice(bounds.item(0), bounds.item(-1))
            yield slice(start, stop), cls(article, bounds - own.start, starts[own], ends[own])

    def spelling(self, phrase: int) -> str:
        """As at its first mention."""
        first = self._bounds[phrase]
        return self._text[self._starts[first] : self._ends[first]]

    def distinct(self, ranking: Iterable[int], blocked: PhraseList) -> Iterator[tuple[int, str]]:
        """Go down a ranking, and yield each phrase, with its key, that does not repeat a better one.

        A phrase repeats another if either contains the other, or if all its mentions overlap better ones'.
        """
        text, bounds, starts, ends = self._text, self._bounds, self._starts, self._ends
        taken = bytearray(len(text))
        chosen: list[str] = []
        for phrase in ranking:
            own = range(bounds[phrase], bounds[phrase + 1])
            for mention in own:
                if taken.find(1, starts[mention], ends[mention]) < 0:
                    break
            else:
                continue
            key = _key_of(text[starts[own.start] : ends[own.start]])
            if nested(key, chosen) or blocked.occurs_in(key):
                continue
            yield phrase, key
            chosen.append(key)
            for mention in own:
                start, end = starts[mention], ends[mention]
                taken[start:end] = b"\1" * (end - start)

    def keyphrase(self, phrase: int, key: str, score: float) -> Keyphrase:
        span, starts, ends = self.article.span, self._starts, self._ends
        spans = [Span(*span(starts[at], ends[at])) for at in range(self._bounds[phrase], self._bounds[phrase + 1])]
        return Keyphrase(self.spelling(phrase), key, round(score, 4), spans)

    def best(self, scores: Floats, top_k: int, blocked: PhraseList) -> list[Keyphrase]:
        """The best distinct phrases. `scores` has one item a phrase, in 0 to 1; a tie goes to the earlier."""
        ranking = np.lexsort((self.starts[self.bounds[:-1]], -scores)).data
        chosen = zip(range(top_k), self.distinct(ranking, blocked), strict=False)
        return [self.keyphrase(phrase, key, float(scores[phrase])) for _, (phrase, key) in chosen]
