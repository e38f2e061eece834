"""A model and its folder, which is plain data: JSON, safetensors and ONNX."""

from dataclasses import dataclass
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from kpe_core.model.aliases import Aliases
from kpe_core.model.background import Background
from kpe_core.model.crf import Crf
from kpe_core.model.encoder import Encoder
from kpe_core.model.features import Featuriser
from kpe_core.model.lexicon import Lexicon
from kpe_core.model.network import ServedNetwork
from kpe_core.model.stories import StoryModel
from kpe_core.model.tagger import Tagger
from kpe_core.model.vectors import WordVectors
from kpe_core.tagging.names import NameTagger
from kpe_core.tagging.ranker import TagModel
from kpe_core.tagging.sieve import Sieve

FORMAT = 2
"""Rises whenever the files, the features or the hashes of phrases change their meaning.

A folder of format 1 has no TAG_FILES, and the bundled model's stand in for them.
"""

BUNDLED = Path(__file__).with_name("bundled")
MANIFEST, ARRAYS, NETWORK, CARD = "model.json", "arrays.safetensors", "tagger.onnx", "README.md"
TAG_FILES = VECTORS, TAGS, NAMES, RANKER = "vectors.safetensors", "tags.safetensors", "names.onnx", "ranker.onnx"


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
    tags: TagModel
    stories: StoryModel
    tagger: Tagger | None
    """The paper's tagger of keyphrases. Missing only in training, while the other parts serve its teacher."""

    @classmethod
    def load(cls, path: str | PathLike[str] | None = None) -> Self:
        """Read a folder made by `kpe train`, or the bundled one. Raises ValueError, naming the cause."""
        folder = BUNDLED if path is None else Path(path)
        manifest, files = _read_folder(folder, ARRAYS, NETWORK)
        arrays = safetensors.numpy.load(files[ARRAYS])
        featuriser = Featuriser(arrays["tagger.vocabulary"], words_only=manifest.recipe.paper)
        return cls(
            manifest.version,
            Background(manifest.articles, arrays["background.ids"], arrays["background.counts"]),
            Encoder(arrays["encoder.vocabulary"], arrays["encoder.table"].astype(np.float32)),
            _read_tags(BUNDLED if manifest.format == 1 else folder),
            StoryModel.load(folder),
            Tagger(featuriser, ServedNetwork(files[NETWORK]), Crf(arrays["tagger.transitions"])),
        )


def write_model(folder: Path, recipe: Recipe, model: Model) -> str:
    """Fill an existing folder, and return the model's version, which follows from its content."""
    background, tagger = model.background, model.tagger
    assert tagger
    arrays: dict[str, NDArray[Any]] = {
        "background.ids": background.ids,
        "background.counts": background.counts,
        "encoder.vocabulary": model.encoder.vocabulary,
        "encoder.table": model.encoder.table.astype(np.float16),
        "tagger.vocabulary": tagger.featuriser.vocabulary,
        "tagger.transitions": tagger.crf.transitions,
    }
    files = {ARRAYS: _saved(arrays), NETWORK: tagger.network.onnx, **_tag_files(model.tags)}
    digests = {name: sha256(content).hexdigest() for name, content in files.items()}
    version = sha256(msgspec.json.encode([background.articles, digests])).hexdigest()[:12]
    manifest = _Manifest(FORMAT, version, background.articles, recipe, digests)
    files[MANIFEST] = msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
    for name, content in files.items():
        (folder / name).write_bytes(content)
    model.stories.save(folder)
    return version


def read_vectors(content: bytes) -> WordVectors:
    try:
        arrays = safetensors.numpy.load(content)
        return WordVectors(arrays["ids"], arrays["entries"], arrays["table"].astype(np.float32))
    except safetensors.SafetensorError, KeyError:
        raise ValueError(f"that is not a file of word vectors, such as a model's {VECTORS}") from None


def _read_tags(folder: Path) -> TagModel:
    files = _read_folder(folder, *TAG_FILES)[1]
    arrays = safetensors.numpy.load(files[TAGS])
    return TagModel(
        read_vectors(files[VECTORS]),
        Lexicon(
            arrays["lexicon.articles"].item(), *(arrays[f"lexicon.{name}"] for name in ("ids", "counts", "openers"))
        ),
        Sieve(arrays["sieve"]),
        NameTagger(ServedNetwork(files[NAMES]), Crf(arrays["names.transitions"])),
        ServedNetwork(files[RANKER]),
        Aliases(arrays["aliases"]),
        {name.removeprefix("weights."): array for name, array in arrays.items() if name.startswith("weights.")},
    )


def _tag_files(tags: TagModel) -> dict[str, bytes]:
    lexicon, vectors = tags.lexicon, tags.vectors
    arrays: dict[str, NDArray[Any]] = {
        "lexicon.articles": np.array([lexicon.articles]),
        "lexicon.ids": lexicon.ids,
        "lexicon.counts": lexicon.counts.astype(np.min_scalar_type(lexicon.counts.max())),
        "lexicon.openers": lexicon.openers,
        "sieve": tags.sieve.weights,
        "names.transitions": tags.names.crf.transitions,
        "aliases": tags.aliases.table,
        **{f"weights.{name}": array for name, array in tags.weights.items()},
    }
    return {
        VECTORS: _saved({"ids": vectors.ids, "entries": vectors.entries, "table": vectors.table.astype(np.float16)}),
        TAGS: _saved(arrays),
        NAMES: tags.names.network.onnx,
        RANKER: tags.ranker.onnx,
    }


def _saved(arrays: dict[str, NDArray[Any]]) -> bytes:
    return safetensors.numpy.save({name: np.ascontiguousarray(array) for name, array in arrays.items()})


def _read_folder(folder: Path, *names: str) -> tuple[_Manifest, dict[str, bytes]]:
    try:
        manifest = _read_manifest(folder)
        files = {name: (folder / name).read_bytes() for name in names}
    except OSError as error:
        raise ValueError(f"{folder} is not a model folder: {error.filename}: {error.strerror}") from None
    except msgspec.DecodeError as error:
        raise ValueError(f"{folder / MANIFEST} does not describe a model: {error}") from None
    for name, content in files.items():
        if sha256(content).hexdigest() != manifest.sha256.get(name):
            raise ValueError(f"{folder / name} is damaged or from another model: it does not match {MANIFEST}")
    return manifest, files


def _read_manifest(folder: Path) -> _Manifest:
    text = (folder / MANIFEST).read_bytes()
    if not 1 <= (found := msgspec.json.decode(text, type=_Header).format) <= FORMAT:
        remedy = "upgrade kpe" if found > FORMAT else "train it again"
        raise ValueError(f"the model in {folder} has format {found}, and this kpe reads 1 to {FORMAT}: {remedy}")
    return msgspec.json.decode(text, type=_Manifest)
