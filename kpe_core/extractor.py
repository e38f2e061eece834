"""The library's front door: keyphrases from a text, and stories and related articles from a list."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from datetime import datetime
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import msgspec
import numpy as np

from kpe_core.article import Article
from kpe_core.events import Keyphrase
from kpe_core.methods.method import Context, Ranker, bundled_model
from kpe_core.methods.parameters import configure
from kpe_core.methods.registry import METHODS, method_named
from kpe_core.methods.tagged import from_tagged
from kpe_core.model.folder import Model
from kpe_core.text.house_words import NO_HOUSE_WORDS, HouseWords
from kpe_core.text.keyphrases import Mentions
from kpe_core.text.normalise import key_of
from kpe_core.text.tokens import Tokens, tokenise

if TYPE_CHECKING:
    from kpe_core.pipeline import Linked

ArticleLike: TypeAlias = str | Article | Mapping[str, Any]
"""A plain text, which is taken as a body; an Article; or a dict of its fields."""
ModelLike: TypeAlias = Model | str | PathLike[str] | None
"""A model, a folder from `kpe train`, or None for the bundled one."""


class Extractor:
    """One method, set up once for many texts.

    Args:
        method: A name in `METHODS`.
        top_k: The most phrases that a text gets.
        corpus: What `tfidf-*`, `nfidf` and `collabrank` learn from. Other methods ignore it.
        words: Phrases to keep whole, and phrases never to return.
        model: For `bigru-crf`, `nfidf` and `collabrank`, and for what is rare when there is no corpus.
        keep_nested: Return a phrase even if it contains a better one or is part of one.
        **parameters: The method's own, such as `window=5`.

    Raises:
        ValueError: For an unknown method or parameter, or a value out of range.
    """

    def __init__(
        self,
        method: str = "bigru-crf",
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
        self._top_k, self._keep_nested, self._words, self._model = top_k, keep_nested, words, _as_model(model)
        self._corpus = _as_articles(corpus) if corpus is not None and self.method.needs_corpus else None

    def extract(self, text: ArticleLike) -> list[Keyphrase]:
        """The keyphrases of one text, best first."""
        article = _as_article(text, "text")
        return self._best(article, tokenise(article, self._words)) if article.status == "usable" else []

    def extract_all(self, texts: Iterable[ArticleLike]) -> list[list[Keyphrase]]:
        """The keyphrases of each text. They are their own corpus, unless one was given."""
        articles = _as_articles(texts)
        return list(map(self.among(articles).extract, articles))

    def extract_tagged(self, sentences: Iterable[Iterable[Sequence[str]]]) -> list[Keyphrase]:
        """Rank text in any language: sentences of `(word, tag)` or `(word, tag, stem)`, with Universal POS tags.

        Spans index the words joined by spaces, with a line for each sentence.
        """
        if not self.method.takes_tagged:
            others = ", ".join(name for name, method in METHODS.items() if method.takes_tagged)
            raise ValueError(f"{self.name} needs Japanese text; for tagged tokens use one of {others}")
        return self._best(*from_tagged(sentences, self._words))

    def among(self, articles: Sequence[Article]) -> Self:
        """The extractor that `extract_all` would use for these articles."""
        corpus = self.method.corpus_for(articles, self._corpus)
        if not self.method.needs_corpus or corpus is self._corpus:
            return self
        other = copy(self)
        other._corpus = list(corpus)
        other.__dict__.pop("ranker", None)
        return other

    @cached_property
    def ranker(self) -> Ranker:
        """Made on first use, which is when the corpus is read."""
        usable = [article for article in self._corpus or () if article.status == "usable"]
        return self.method.ranker(Context(usable, self._words, self._model))

    def _best(self, article: Article, tokens: Tokens) -> list[Keyphrase]:
        phrases, scores = self.ranker(article, tokens)
        mentions = Mentions.of(article, tokens, phrases)
        if not self._keep_nested:
            return mentions.best(scores, self._top_k, self._words.block)
        text, best = article.text, []
        for phrase in np.lexsort((mentions.starts[mentions.bounds[:-1]], -scores)).tolist():
            key = key_of(text[slice(*mentions.spans(phrase)[0])])
            if not self._words.block.occurs_in(key):
                best.append(mentions.keyphrase(phrase, key, float(scores[phrase])))
            if len(best) == self._top_k:
                break
        return best


def extract(text: ArticleLike, method: str = "bigru-crf", *, top_k: int = 10, **options: Any) -> list[Keyphrase]:
    """The keyphrases of one text, best first. `options` are those of `Extractor`."""
    return Extractor(method, top_k=top_k, **options).extract(text)


def link(
    articles: Iterable[ArticleLike], *, words: HouseWords = NO_HOUSE_WORDS, model: ModelLike = None, **settings: object
) -> "dict[str, Linked]":
    """Run the service's pipeline over the articles in order, and give each one's final state by its id.

    An article with no id is known by its place in the list, from "0". `settings` are fields of `LinkSettings`.
    """
    from kpe_core import pipeline  # extraction need not wait for the linker's imports
    from kpe_core.linking.settings import LinkSettings

    chosen = configure(LinkSettings, "link", settings)
    return pipeline.link(_as_articles(articles), model=_as_model(model) or bundled_model(), settings=chosen, words=words)


def _as_model(model: ModelLike) -> Model | None:
    return model if model is None or isinstance(model, Model) else Model.load(model)


def _as_articles(texts: Iterable[ArticleLike]) -> list[Article]:
    if isinstance(texts, str | Mapping):
        raise TypeError(f"expected a list of articles, not one {type(texts).__name__}")
    return [_as_article(text, str(place)) for place, text in enumerate(texts)]


def _as_article(text: ArticleLike, default_id: str) -> Article:
    if isinstance(text, Article):
        return text
    if isinstance(text, str):
        return Article(id=default_id, body=text)
    if not isinstance(text, Mapping):
        raise TypeError(f"expected a str, a dict or an Article, not {type(text).__name__}")
    fields = {name: value for name, value in text.items() if value is not None}
    fields["id"] = str(fields.get("id", default_id))
    try:
        if isinstance(published_at := fields.get("published_at"), str):
            fields["published_at"] = datetime.fromisoformat(published_at)  # msgspec would refuse a bare date
        article = msgspec.convert(fields, Article, strict=False)
    except ValueError as error:
        raise ValueError(f"article {fields['id']!r}: {error}") from None
    if article.status == "usable" and not fields.keys() & {"title", "body"}:
        raise ValueError(f"article {article.id!r} has neither a title nor a body")
    return article
