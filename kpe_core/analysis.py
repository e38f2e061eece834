"""The stateless first stage: everything that can be learnt from one article alone."""

from dataclasses import dataclass
from hashlib import blake2b

import msgspec
import numpy as np

from kpe_core.arrays import Floats, Ids, Ints
from kpe_core.article import Article
from kpe_core.model.folder import Model
from kpe_core.packing import pack
from kpe_core.text.house_words import NO_HOUSE_WORDS, HouseWords


class Document(msgspec.Struct, tag=True, array_like=True, gc=False):
    """An analysed version of an article. A withdrawal has no text and no phrases."""

    article: Article
    model: str
    unknown_share: float
    """Of its phrases, how many the model's corpus lacked. It rises as a model ages."""
    ids: Ids

    @property
    def log_key(self) -> str:
        """Each version has a key of its own, so that a late old one cannot compact the live one away."""
        return f"article {self.article.id} {blake2b(pack(self.article), digest_size=8).hexdigest()}"


@dataclass(frozen=True)
class Analyser:
    model: Model
    words: HouseWords = NO_HOUSE_WORDS

    def __call__(self, article: Article) -> Document:
        raise NotImplementedError
