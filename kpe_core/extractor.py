"""The library's front door: keyphrases from a text, and stories and related articles from a list."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from kpe_core.arrays import Floats
from kpe_core.article import Article
from kpe_core.events import Keyphrase
from kpe_core.linking.boilerplate import without_boilerplate
from kpe_core.methods.method import Context, Ranker, bundled_model, identity
from kpe_core.methods.parameters import configure
from kpe_core.methods.registry import METHODS, method_named
from kpe_core.methods.tagged import from_tagged
from kpe_core.methods.tags import Tags
from kpe_core.model.folder import Model
from kpe_core.reading.objects import ArticleLike, as_article, as_articles
from kpe_core.text.house_words import NO_HOUSE_WORDS, HouseWords
from kpe_core.text.keyphrases import Mentions
from kpe_core.text.normalise import key_of
from kpe_core.text.tokens import Tokens, tokenise_in_batches

if TYPE_CHECKING:
    from kpe_core.pipeline import Results

type ModelLike = Model | str | PathLike[str] | None
"""A model, a folder from `kpe train`, or None for the bundled one."""


class Extractor:
    """One method, set up once for many texts.

    Args:
        method: A name in `METHODS`.
        top_k: The most phrases that a text gets.
        corpus: What `tfidf-*`, `nfidf` and `collabrank` learn from. Other methods ignore it.
        words: Phrases to keep whole, and phrases never to return.
        model: For `tags`, `bigru-crf`, `nfidf` and `collabrank`, and for what is rare when there is no corpus.
        keep_nested: Return a phrase even if it contains a better one or is part of one.
        **parameters: The method's own, such as `window=5`.

    Raises:
        ValueError: For an unknown method or parameter, or a value out of range.
    """

    def __init__(
        self,
        method: str = "tags",
        *,
        top_k: int = 10,
        corpus: Iterable[ArticleLike] | None = None,
        words: HouseWords = NO_HOUSE_WORDS,
        model: ModelLike = None,
        keep_nested: bool = False,
        **parameters: object,
    ) -> None:
        if top_k < 1:
            raise ValueError(f"top_k must be at least 1, not {top_k}")
        self.name = method
        self.method = method_named(method, parameters)
        self._top_k, self._keep_nested = top_k, keep_nested
        self._has_reference = corpus is not None
        reference = as_articles(corpus) if corpus is not None and self.method.needs_corpus else []
        self._context = Context(_usable(reference), words, _as_model(model))

    @property
    def learns_from_input(self) -> bool:
        """Whether `extract_all` reads all its texts before it ranks any. If not, `extract` gives the same."""
        return self.method.needs_corpus and (self.method.needs_input_in_corpus or not self._has_reference)

    def extract(self, text: ArticleLike) -> list[Keyphrase]:
        """The keyphrases of one text, best first."""
        return self.extract_each([as_article(text)])[0]

    def extract_all(self, texts: Iterable[ArticleLike]) -> list[list[Keyphrase]]:
        """The keyphrases of each text. They are their own corpus, unless one was given."""
        articles = list(without_boilerplate(as_articles(texts)))
        return self.among(articles).extract_each(articles)

    def extract_each(self, articles: Sequence[Article]) -> list[list[Keyphrase]]:
        """What `extract` would give for each: nothing, for one that readers may not see."""
        context, public = self._context, [article.is_public() for article in articles]
        usable = list(compress(articles, public))
        batches = (
            tokenise_in_batches(usable, context.words) if self.method.takes_batches else map(context.tokenise, usable)
        )
        found = chain.from_iterable(map(self._rank, batches))
        return [next(found) if is_public else [] for is_public in public]

    def extract_tagged(self, sentences: Iterable[Iterable[Sequence[str]]]) -> list[Keyphrase]:
        """Rank text in any language: sentences of `(word, tag)` or `(word, tag, stem)`, with Universal POS tags.

        Spans index the words joined by spaces, with a line for each sentence.
        """
        if not self.method.takes_tagged:
            others = ", ".join(name for name, method in METHODS.items() if method.takes_tagged)
            raise ValueError(f"{self.name} needs Japanese text; for tagged tokens use one of {others}")
        return next(self._rank(from_tagged(sentences, self._context.words)))

    def among(self, articles: Sequence[Article]) -> Self:
        """The extractor that `extract_all` would use for these articles."""
        if not self.learns_from_input:
            return self
        corpus = {identity(article): article for article in [*self._context.corpus, *_usable(articles)]}
        other = copy(self)
        other._context = replace(self._context, corpus=list(corpus.values()), ranks_corpus=True)
        vars(other).pop("_ranker", None)
        return other

    @cached_property
    def _ranker(self) -> Ranker:
        """Made on first use, which is when the corpus is read."""
        return self.method.ranker(self._context)

    def _rank(self, tokens: Tokens) -> Iterator[list[Keyphrase]]:
        if isinstance(self.method, Tags):
            return self.method.keyphrases(self._context, tokens, self._top_k, self._keep_nested)
        phrases, scores = self._ranker(tokens)
        return (self._best(mentions, scores[own]) for own, mentions in Mentions.of(tokens, phrases))

    def _best(self, mentions: Mentions, scores: Floats) -> list[Keyphrase]:
        if not self._keep_nested:
            return mentions.best(scores, self._top_k, self._context.words.block)
        best = []
        for phrase in np.lexsort((mentions.starts[mentions.bounds[:-1]], -scores)).tolist():
            key = key_of(mentions.spelling(phrase))
            if not self._context.words.block.occurs_in(key):
                best.append(mentions.keyphrase(phrase, key, float(scores[phrase])))
            if len(best) == self._top_k:
                break
        return best


def extract(text: ArticleLike, method: str = "tags", *, top_k: int = 10, **options: Any) -> list[Keyphrase]:
    """The keyphrases of one text, best first. `options` are those of `Extractor`."""
    return Extractor(method, top_k=top_k, **options).extract(text)


def link(
    articles: Iterable[ArticleLike], *, words: HouseWords = NO_HOUSE_WORDS, model: ModelLike = None, **settings: object
) -> Results:
    """Run the service's pipeline over the articles in order, and give each one's final state by its id.

    An article with no id is known by its place in the list, from "0". `settings` are fields of `LinkSettings`.
    """
    from kpe_core import pipeline  # extraction need not wait for the linker's imports
    from kpe_core.linking.settings import LinkSettings

    chosen = configure(LinkSettings, "link", settings)
    return pipeline.link(as_articles(articles), model=_as_model(model) or bundled_model(), settings=chosen, words=words)


def _usable(articles: Iterable[Article]) -> list[Article]:
    return [article for article in articles if article.is_public()]


def _as_model(model: ModelLike) -> Model | None:
    return model if model is None or isinstance(model, Model) else Model.load(model)
