"""A model and its folder, which is plain data: JSON, safetensors and ONNX."""

from dataclasses import dataclass
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
import safetensors.numpy

from kpe_core.model.background import Background
from kpe_core.model.crf import Crf
from kpe_core.model.encoder import Encoder
from kpe_core.model.features import Featuriser
from kpe_core.model.tagger import Tagger

FORMAT = 1
"""Rises whenever the files, the features or the hashes of phrases change their meaning."""

BUNDLED = Path(__file__).with_name("bundled")
MANIFEST, ARRAYS, NETWORK, CARD = "model.json", "arrays.safetensors", "tagger.onnx", "README.md"


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    """The settings that a model is trained with."""

    paper: bool = False
    """Follow Okura and Ono: read words alone, and learn the top ten phrases of plain NF-IDF."""
    steps: int | None = None
    """Batches that the tagger learns from. By default they follow the size of the corpus."""
    seed: int = 0


class _Header(msgspec.Struct):
    format: int


class _Manifest(_Header):
    version: str
    articles: int
    recipe: Recipe
    sha256: dict[str, str]


@dataclass(frozen=True)
class Model:
    version: str
    background: Background
    encoder: Encoder
    tagger: Tagger | None
    """Missing only while the model is being trained, when its other parts serve the teacher."""

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None) -> Self:
        """Read a folder made by `kpe train`, or the bundled one. Raises ValueError, naming the cause."""
        folder = BUNDLED if path is None else Path(path)
        try:
            manifest = _read_manifest(folder)
            files = {name: (folder / name).read_bytes() for name in (ARRAYS, NETWORK)}
        except OSError as error:
            raise ValueError(f"{folder} is not a model folder: {error.filename}: {error.strerror}") from None
        except msgspec.DecodeError as error:
            raise ValueError(f"{folder / MANIFEST} does not describe a model: {error}") from None
        for name, content in files.items():
            if sha256(content).hexdigest() != manifest.sha256.get(name):
                raise ValueError(f"{folder / name} is damaged or from another model: it does not match {MANIFEST}")

        arrays = safetensors.numpy.load(files[ARRAYS])
        featuriser = Featuriser(arrays["tagger.vocabulary"], words_only=manifest.recipe.paper)
        return cls(
            manifest.version,
            Background(manifest.articles, arrays["background.ids"], arrays["background.counts"]),
            Encoder(arrays["encoder.vocabulary"], arrays["encoder.table"].astype(np.float32)),
            Tagger(featuriser, files[NETWORK], Crf(arrays["tagger.transitions"])),
        )


def write_model(folder: Path, recipe: Recipe, background: Background, encoder: Encoder, tagger: Tagger) -> str:
    """Fill an existing folder, and return the model's version, which follows from its content."""
    arrays = {
        "background.ids": background.ids,
        "background.counts": background.counts,
        "encoder.vocabulary": encoder.vocabulary,
        "encoder.table": encoder.table.astype(np.float16),
        "tagger.vocabulary": tagger.featuriser.vocabulary,
        "tagger.transitions": tagger.crf.transitions,
    }
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    files = {ARRAYS: safetensors.numpy.save(contiguous), NETWORK: tagger.network}
    digests = {name: sha256(content).hexdigest() for name, content in files.items()}
    version = sha256(msgspec.json.encode([background.articles, digests])).hexdigest()[:12]
    manifest = _Manifest(FORMAT, version, background.articles, recipe, digests)
    files[MANIFEST] = msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return version


def _read_manifest(folder: Path) -> _Manifest:
    text = (folder / MANIFEST).read_bytes()
    if (found := msgspec.json.decode(text, type=_Header).format) != FORMAT:
        remedy = "upgrade kpe" if found > FORMAT else "train it again"
        raise ValueError(f"the model in {folder} has format {found}, and this kpe reads format {FORMAT}: {remedy}")
    return msgspec.json.decode(text, type=_Manifest)
