"""The part of a model that links articles: term counts, an encoder and two small networks, in one file."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self
from zlib import crc32

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from kpe_core.arrays import Floats, Ids, Ints
from kpe_core.model.vocabulary import rows_of

FILE = "stories.safetensors"
FORMAT = 1
"""Rises whenever the terms or the networks' inputs change their meaning."""

_BUNDLED = Path(__file__).with_name("bundled")
_EMPHASIS = np.array([2.0, 1.0, 0.5], np.float32)[:, None] * np.sqrt(np.arange(256, dtype=np.float32))


@dataclass(frozen=True, slots=True)
class Network:
    """One hidden layer of rectified units, and outputs that are chances."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        """From (rows, inputs) to (rows, outputs)."""
        hidden = inputs @ self.hidden
        hidden += self.hidden_bias
        logits = np.maximum(hidden, 0, out=hidden) @ self.output + self.output_bias
        chances: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits)  # the logistic function, which cannot overflow this way
        return chances


@dataclass(frozen=True)
class TermEncoder:
    """An article's terms in, a short vector out. Articles on one subject lie close, even in other words."""

    vocabulary: Ids
    table: NDArray[np.int8]
    """(vocabulary + 1, size). Row 0, for unknown terms, is zero."""
    scales: Floats
    """Of each row."""

    @cached_property
    def version(self) -> int:
        return crc32(self.scales.tobytes())

    @property
    def size(self) -> int:
        return int(self.table.shape[1])

    def __call__(self, ids: Ids, weights: Floats) -> Floats:
        """A unit vector from terms and their `emphasis`; zero if no term is known."""
        rows = rows_of(ids, self.vocabulary)
        vector: Floats = (weights * self.scales.take(rows)) @ self.table.take(rows, axis=0).astype(np.float32)
        return vector / (float(vector @ vector) ** 0.5 or 1.0)


def emphasis(zones: Ints, counts: Ints) -> Floats:
    """How much an article makes of each of its terms, by where it first says it and how often."""
    weights: Floats = _EMPHASIS[zones, counts]
    return weights


@dataclass(frozen=True, slots=True)
class TermCounts:
    """In how many articles of the training corpus each term was, which gives an empty window its sense of rarity."""

    articles: int
    ids: Ids
    holders: Ints
    formula: Ids
    """The terms that many reports of crimes and accidents use. Ascending, and never empty."""


class Bars(NamedTuple):
    """The chances at which the linker acts. A pull is a mean chance with a group's closest members."""

    join: float = 0.43
    """That an article belongs to a story."""
    merge: float = 0.34
    """The pull of one story on another's members."""
    move: float = 0.1
    """By how much a story must pull harder than an article's own to take it."""
    join_theme: float = 0.37
    merge_themes: float = 0.27
    listed: float = 0.555
    """The relevance of an article in another story: a blend of the chances of one subject and one event."""
    listed_when_quiet: float = 0.28
    """The same in a feed of a few articles a day. It has few look-alikes, and its editors link more loosely."""
    same_case: float = 0.3
    """That two cases in different stories are one. Below it, they are listed only if they share a name."""


@dataclass(frozen=True, slots=True)
class StoryModel:
    counts: TermCounts
    encoder: TermEncoder
    pairs: Network
    """For two articles: the chances that they are on one event, and on one subject."""
    stories: Network
    """For an article and a story: the chance that it belongs there."""
    bars: Bars

    @classmethod
    def load(cls, folder: Path = _BUNDLED) -> Self:
        """A folder from before this file existed gets the bundled one. Raises ValueError, naming the cause."""
        path = folder / FILE
        if not path.exists() and folder != _BUNDLED:
            return cls.load()
        try:
            arrays = safetensors.numpy.load(path.read_bytes())
            if (found := arrays["format"].item()) != FORMAT:
                remedy = "upgrade kpe" if found > FORMAT else "train it again"
                raise ValueError(f"{path} has format {found}, and this kpe reads format {FORMAT}: {remedy}")
            if arrays.pop("checksum").item() != _checksum(arrays):
                raise ValueError(f"{path} is damaged: it does not match its checksum")

            def part(name: str, kind: Any) -> list[Any]:
                return [arrays[f"{name}.{field.name}"] for field in fields(kind)]

            articles, *counts = part("counts", TermCounts)
            return cls(
                TermCounts(articles.item(), *counts),
                TermEncoder(*part("encoder", TermEncoder)),
                Network(*part("pairs", Network)),
                Network(*part("stories", Network)),
                Bars(*arrays["bars"].tolist()),
            )
        except (OSError, SafetensorError, KeyError) as error:
            raise ValueError(f"{path} is damaged or cannot be read: {error}") from None

    def save(self, folder: Path) -> None:
        arrays = {"format": np.array([FORMAT]), "bars": np.array(self.bars)}
        for name in "counts", "encoder", "pairs", "stories":
            part = getattr(self, name)
            arrays |= {f"{name}.{each.name}": np.ascontiguousarray(getattr(part, each.name)) for each in fields(part)}
        (folder / FILE).write_bytes(safetensors.numpy.save(arrays | {"checksum": np.array([_checksum(arrays)])}))


def _checksum(arrays: dict[str, NDArray[Any]]) -> int:
    return crc32(b"".join(arrays[name].tobytes() for name in sorted(arrays)))
