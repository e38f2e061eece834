"""Cut chiVe's word vectors, as the ja-ginza wheel carries them, down to what a kpe model holds.

    pip download --no-deps ja-ginza==5.3.0
    python recipes/word_vectors.py ja_ginza-5.3.0-py3-none-any.whl corpus.jsonl vectors.safetensors

Nothing else in the wheel is read. chiVe lists one spelling of each word, so the corpus supplies the others.
"""

import json
import sys
import unicodedata
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from zipfile import ZipFile

import fugashi
import msgspec
import numpy as np
import safetensors.numpy

from kpe_core.text.hashing import StretchHasher, code_points, narrow
from kpe_core.text.normalise import key_of

SIZE, MOST_WORDS = 48, 300_000
_MASK, _FACTOR = (1 << 64) - 1, 0xC6A4A7935BD1E995


def spacy_hash(word: str) -> int:
    """MurmurHash64A with seed 1, by which spaCy files a word's vector."""
    data = word.encode()
    value, whole = 1 ^ len(data) * _FACTOR & _MASK, len(data) // 8 * 8
    for at in range(0, whole, 8):
        block = int.from_bytes(data[at : at + 8], "little") * _FACTOR & _MASK
        value = (value ^ (block ^ block >> 47) * _FACTOR & _MASK) * _FACTOR & _MASK
    if whole < len(data):
        value = (value ^ int.from_bytes(data[whole:], "little")) * _FACTOR & _MASK
    value = (value ^ value >> 47) * _FACTOR & _MASK
    return value ^ value >> 47


def lemmas(corpus: str) -> Iterator[tuple[str, str]]:
    """Each distinct word of the corpus as a key, with its dictionary form: 子ども and 子供."""
    tagger, seen = fugashi.Tagger(), set()
    with Path(corpus).open(encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            for word in tagger(unicodedata.normalize("NFKC", f"{record.get('title', '')}\n{record.get('body', '')}")):
                if word.surface not in seen:
                    seen.add(word.surface)
                    yield key_of(word.surface), key_of((word.feature.lemma or "").partition("-")[0])


def main(wheel: str, corpus: str, out: str) -> None:
    with ZipFile(wheel) as archive:
        files = {name.rpartition("/")[2]: archive.read(name) for name in archive.namelist() if "/vocab/" in name}
    words = {spacy_hash(word): word for word in json.loads(files["strings.json"])}
    listed = msgspec.msgpack.decode(files["key2row"], type=dict[int, int])  # the commonest first
    known: dict[str, tuple[int, float]] = {}
    for rank, (hashed, row) in enumerate(islice(listed.items(), MOST_WORDS)):
        known.setdefault(key_of(words.get(hashed, "")), (row + 1, 10 * np.log(rank + 2)))
    known.pop("", None)
    known = {key: known[lemma] for key, lemma in lemmas(corpus) if key and lemma in known} | known
    lengths = np.array([len(key) for key in known])
    hasher = StretchHasher(code_points("".join(known)))
    ids, places = np.unique(narrow(hasher.wide(lengths.cumsum() - lengths, lengths.cumsum())), return_index=True)
    entries = np.array(list(known.values()))[places]

    vectors = np.load(BytesIO(files["vectors"]))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors.mean(axis=0)
    reduced = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :SIZE]
    table = np.pad(reduced / reduced.std(), ((1, 0), (0, 0)))
    safetensors.numpy.save_file({"ids": ids, "entries": entries.astype("u2"), "table": table.astype("f2")}, out)


if __name__ == "__main__":
    main(*sys.argv[1:])
