"""Text that is pasted in: compared by several methods, or previewed as an article. None of it is stored or logged."""

from functools import cache, partial
from typing import Annotated, Any
from unicodedata import normalize

import msgspec
from msgspec.structs import asdict, replace

from kpe_core.analysis import Analyser, Document
from kpe_core.article import Article, RefusedError
from kpe_core.extractor import Extractor
from kpe_core.linking.preview import Preview
from kpe_core.linking.reader import Reader
from kpe_core.methods.registry import METHODS
from kpe_core.model.folder import Model
from kpe_core.reading.objects import as_article
from kpe_core.text.house_words import HouseWords
from kpe_core.text.normalise import name_of
from streams.web import shapes
from streams.web.errors import ApiError

MAX_COMPARED, MAX_PREVIEWED = 5_000, 20_000
"""Characters of title and body together."""
MAX_BYTES = 12 * MAX_PREVIEWED + 10_000  # an escaped 𠮷 takes twelve
MAX_TOP_K = 20
_HOLDING = "status", "pubstatus", "embargo_until", "embargoed"

OFFERED = [name for name in reversed(METHODS) if name not in ("nfidf", "collabrank")]
"""The best first. The two left out rank by neighbouring articles, and one text has none."""


class Comparison(msgspec.Struct, forbid_unknown_fields=True):
    title: str = ""
    body: str = ""
    methods: list[str] = []
    top_k: Annotated[int, msgspec.Meta(ge=1, le=MAX_TOP_K)] = 5
    visible: bool = False
    """Whether spans index the visible text, rather than the HTML that was sent."""

    def __post_init__(self) -> None:
        _check_length(self.title + self.body, MAX_COMPARED)
        if not set(self.methods) <= set(OFFERED):
            raise ValueError(f"methods must be among {', '.join(OFFERED)}")


class Pasted:
    """For one thread at a time."""

    def __init__(self, model: Model, words: HouseWords) -> None:
        self._extractor = cache(partial(Extractor, top_k=MAX_TOP_K, model=model, words=words))
        self._analyser = Analyser(model, words)

    def compare(self, asked: Comparison) -> object:
        article = _article({"title": asked.title, "body": asked.body})
        article = replace(article, anchors={}) if asked.visible else article
        results = [
            {"method": name, "keyphrases": self._extractor(name).extract(article)[: asked.top_k]}
            for name in dict.fromkeys(asked.methods or OFFERED)
        ]
        return {"results": results, "title": article.title, "body": article.body}

    def analyse(self, fields: dict[str, Any]) -> Document:
        """A draft is taken as if it went out now, whatever its status or embargo. Its spans index the visible text."""
        article = _article({name: value for name, value in fields.items() if name not in _HOLDING})
        if not article.text.strip():
            raise ApiError(400, "bad_request", "the draft must have a title or a body")
        _check_length(article.title + article.body, MAX_PREVIEWED)
        return self._analyser(replace(article, anchors={}))


def previewed(reader: Reader, article: Article, preview: Preview) -> object:
    """The answer to a preview, with the names that a page shows."""
    phrases = {phrase.tag_id: phrase for phrase in preview.keyphrases if phrase.tag_id}
    known = {tag["tag_id"]: tag for tag in shapes.tags(reader, phrases)}
    story = reader.story(preview.story_id) if preview.story_id else None
    others = [item.article_id for item in preview.related]
    spellings = shapes.spellings(reader, (key for item in preview.related for key in item.shared), others)
    return asdict(preview) | {
        "title": article.title,
        "body": article.body,
        "tags": [
            known.get(id_) or {"tag_id": id_, "name": name_of(phrase.text), "kind": phrase.kind, "new": True}
            for id_, phrase in phrases.items()
        ],
        "story": story and {"title": story.title, "size": story.size},
        "spellings": spellings | {phrase.key: name_of(phrase.text) for phrase in preview.keyphrases},
    }


def too_long(limit: int) -> ApiError:
    return ApiError(413, "too_large", f"the text is over {limit:,} characters", limit=limit)


def _check_length(text: str, limit: int) -> None:
    """Counted as the tokeniser will see it, where ㌖ is six characters."""
    if len(text) > limit or sum(len(normalize("NFKC", character)) for character in text) > limit:
        raise too_long(limit)


def _article(fields: dict[str, Any]) -> Article:
    try:
        return as_article(fields, "pasted")
    except RefusedError as error:
        raise ApiError(400, "bad_request", error.message) from None
