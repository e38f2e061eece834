"""From scored candidates to the keyphrases that users see."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from kpe_core.arrays import Floats, Ints, ranges
from kpe_core.article import Article
from kpe_core.events import Keyphrase, Span
from kpe_core.text.candidates import Candidates
from kpe_core.text.house_words import PhraseList
from kpe_core.text.normalise import key_of
from kpe_core.text.tokens import Tokens


@dataclass(slots=True)
class Mentions:
    """Where an article's phrases stand in its `text`: phrase i at items `bounds[i]:bounds[i + 1]`."""

    article: Article
    bounds: Ints
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, article: Article, tokens: Tokens, candidates: Candidates) -> Self:
        return cls(article, candidates.bounds, tokens.text_start[candidates.first], tokens.text_end[candidates.last])

    def subset(self, phrases: Ints, most: int) -> "Mentions":
        """These phrases alone, each with its first `most` mentions."""
        firsts = self.bounds[phrases]
        counts = np.minimum(self.bounds[phrases + 1] - firsts, most)
        kept = ranges(firsts, counts)
        return Mentions(self.article, np.concatenate(([0], counts.cumsum())), self.starts[kept], self.ends[kept])

    def spans(self, phrase: int) -> list[tuple[int, int]]:
        own = slice(self.bounds[phrase], self.bounds[phrase + 1])
        return list(zip(self.starts[own].tolist(), self.ends[own].tolist(), strict=True))

    def spelling(self, phrase: int) -> str:
        """As at its first mention."""
        first = self.bounds[phrase]
        return self.article.text[self.starts[first] : self.ends[first]]

    def distinct(self, ranking: Iterable[int], blocked: PhraseList) -> Iterator[tuple[int, str]]:
        """Go down a ranking, and yield each phrase, with its key, that does not repeat a better one.

        A phrase repeats another if either contains the other, or if all its mentions overlap better ones'.
        """
        text = self.article.text
        taken = bytearray(len(text))
        chosen: list[str] = []
        for phrase in ranking:
            spans = self.spans(phrase)
            if all(taken.find(1, start, end) >= 0 for start, end in spans):
                continue
            key = key_of(text[spans[0][0] : spans[0][1]])
            if any(key in other or other in key for other in chosen) or blocked.occurs_in(key):
                continue
            for start, end in spans:
                taken[start:end] = b"\1" * (end - start)
            chosen.append(key)
            yield phrase, key

    def keyphrase(self, phrase: int, key: str, score: float) -> Keyphrase:
        article = self.article
        located = [article.locate(start, end) for start, end in self.spans(phrase)]
        field, start, end = located[0]
        spans = [Span(span[0], *article.as_sent(*span)) for span in located]
        return Keyphrase(getattr(article, field)[start:end], key, round(score, 4), spans)

    def best(self, scores: Floats, top_k: int, blocked: PhraseList) -> list[Keyphrase]:
        """The best distinct phrases. `scores` has one item a phrase, in 0 to 1; a tie goes to the earlier."""
        ranking = np.lexsort((self.starts[self.bounds[:-1]], -scores)).tolist()
        chosen = zip(range(top_k), self.distinct(ranking, blocked), strict=False)
        return [self.keyphrase(phrase, key, float(scores[phrase])) for _, (phrase, key) in chosen]
