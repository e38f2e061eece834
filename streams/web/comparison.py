"""Pasted text, by several methods side by side. Nothing of it is stored or logged."""

from functools import cache, partial
from typing import Annotated
from unicodedata import normalize

import msgspec

from kpe_core.article import RefusedError
from kpe_core.extractor import Extractor
from kpe_core.methods.registry import METHODS
from kpe_core.model.folder import Model
from kpe_core.reading.objects import as_article
from kpe_core.text.house_words import HouseWords
from streams.web.errors import ApiError

MAX_CHARACTERS = 5_000
MAX_BYTES = 12 * MAX_CHARACTERS + 1_000  # an escaped 𠮷 takes twelve
MAX_TOP_K = 20

OFFERED = [name for name in reversed(METHODS) if name not in ("nfidf", "collabrank")]
"""The tagger first. The two left out rank by neighbouring articles, and one text has none."""


class Pasted(msgspec.Struct, forbid_unknown_fields=True):
    title: str = ""
    body: str = ""
    methods: list[str] = []
    top_k: Annotated[int, msgspec.Meta(ge=1, le=MAX_TOP_K)] = 5


def too_long() -> ApiError:
    return ApiError(413, "too_large", f"the text is over {MAX_CHARACTERS:,} characters", limit=MAX_CHARACTERS)


def read_pasted(request_body: bytes) -> Pasted:
    try:
        pasted = msgspec.json.decode(request_body, type=Pasted)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ApiError(400, "bad_request", str(error)) from None
    text = pasted.title + pasted.body
    # Counted as the tokeniser will see it, where ㌖ is six characters.
    if len(text) > MAX_CHARACTERS or sum(len(normalize("NFKC", character)) for character in text) > MAX_CHARACTERS:
        raise too_long()
    if not set(pasted.methods) <= set(OFFERED):
        raise ApiError(400, "bad_request", f"methods must be among {', '.join(OFFERED)}")
    return pasted


class Comparison:
    """For one thread at a time."""

    def __init__(self, model: Model, words: HouseWords) -> None:
        self._extractor = cache(partial(Extractor, top_k=MAX_TOP_K, model=model, words=words))

    def __call__(self, pasted: Pasted) -> object:
        try:
            article = as_article({"title": pasted.title, "body": pasted.body}, "pasted")
        except RefusedError as error:
            raise ApiError(400, "bad_request", error.message) from None
        return {
            "results": [
                {"method": name, "keyphrases": self._extractor(name).extract(article)[: pasted.top_k]}
                for name in dict.fromkeys(pasted.methods or OFFERED)
            ]
        }
