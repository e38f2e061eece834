"""Keyphrases, stories and related articles for Japanese news.

from kpe_core import extract, link
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["METHODS", "Article", "Extractor", "HouseWords", "Keyphrase", "extract", "link"]

# ONNX Runtime reads this once, as it loads. Without it, it reports to Microsoft and keeps files in the home folder.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from kpe_core.article import Article
    from kpe_core.events import Keyphrase
    from kpe_core.extractor import Extractor, extract, link
    from kpe_core.methods.registry import METHODS
    from kpe_core.text.house_words import HouseWords
else:

    def __getattr__(name: str) -> object:
        """Import on first use, so that a program that wants only `kpe_core.events` does not wait for numpy."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("kpe_core.extractor"), name)

    def __dir__() -> list[str]:
        return __all__
