"""What every method is: parameters, and a way to make a ranker from them and a corpus."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import ClassVar, NamedTuple

import msgspec

from kpe_core.arrays import Floats
from kpe_core.article import Article
from kpe_core.model.background import Background
from kpe_core.model.folder import Model
from kpe_core.text.candidates import Candidates
from kpe_core.text.house_words import HouseWords
from kpe_core.text.tokens import Tokens, tokenise

SMALLEST_CORPUS = 20
_CHARACTERS_KEPT = 4_000_000  # their tokens take about 200 MB
_OVERHEAD = 50  # what an article's empty arrays cost, in characters


class Scored(NamedTuple):
    """An article's phrases, each with a score in 0 to 1."""

    phrases: Candidates
    scores: Floats

    @classmethod
    def relative(cls, phrases: Candidates, scores: Floats) -> Scored:
        """Scale so that the best is 1. Rounding keeps the noise of summation from deciding a tie."""
        return cls(phrases, (scores / (scores.max(initial=0) or 1)).round(10))


type Ranker = Callable[[Tokens], Scored]

bundled_model = cache(Model.load)


@dataclass
class Context:
    """What a ranker may draw on beside the article itself."""

    corpus: Sequence[Article]
    words: HouseWords
    chosen_model: Model | None
    ranks_corpus: bool = False
    """Whether the corpus's own articles will be ranked next, so that their tokens are worth keeping."""
    _kept: dict[tuple[str, int], Tokens] = field(default_factory=dict, init=False)

    @property
    def model(self) -> Model:
        """Loaded on first use, as most methods need none."""
        return self.chosen_model or bundled_model()

    @property
    def background(self) -> Background | None:
        """The model's counts, where the corpus is too small to say what is rare."""
        return self.model.background if len(self.corpus) < SMALLEST_CORPUS else None

    def tokenised(self) -> Iterator[Tokens]:
        """Of each article of the corpus."""
        room = _CHARACTERS_KEPT * self.ranks_corpus
        for article in self.corpus:
            tokens = tokenise(article, self.words)
            if (room := room - len(tokens.folded) - _OVERHEAD) > 0:
                self._kept[identity(article)] = tokens
            yield tokens

    def tokenise(self, article: Article) -> Tokens:
        return self._kept.pop(identity(article), None) or tokenise(article, self.words)


class Method(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A subclass's fields are the method's parameters."""

    needs_corpus: ClassVar[bool] = False
    needs_input_in_corpus: ClassVar[bool] = False
    """Whether a reference corpus is not enough, and the articles to be ranked must join it."""
    takes_tagged: ClassVar[bool] = True
    """Whether it can rank tokens from another tagger, in any language."""
    takes_batches: ClassVar[bool] = False
    """Whether its ranker may be given the tokens of several articles at once."""

    def ranker(self, context: Context) -> Ranker:
        """A method that learns from a corpus or a model overrides this, and any other overrides `rank`."""
        return self.rank

    def rank(self, tokens: Tokens) -> Scored:
        raise NotImplementedError


def identity(article: Article) -> tuple[str, int]:
    """Recognises an article in a corpus. The id is not enough: two files may both number theirs from 1."""
    return article.id, hash((article.title, article.body))
