"""Nearest vectors: an Annoy index of the older ones, and an exact buffer of those that came since."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from annoy import AnnoyIndex

from kpe_core.arrays import Floats, Ints

_TREES = 6
_SEARCHED_NODES = 400
_SMALLEST_REBUILD = 1024
_REBUILD_SHARE = 16  # rebuilding when the buffer is this fraction of the index keeps the cost per article flat


def rebuild_due(indexed: int) -> int:
    """How long the buffer grows before an index of this size is rebuilt."""
    return max(_SMALLEST_REBUILD, indexed // _REBUILD_SHARE)


@dataclass
class _Built:
    annoy: AnnoyIndex
    vectors: Floats
    serials: Ints
    built_at: float


class VectorIndex:
    """A new index is built on a thread, and takes over a fixed number of arrivals later.

    So results do not depend on how fast the thread ran.
    """

    def __init__(self, serials: Ints, vectors: Floats) -> None:
        self._built = _build(vectors, serials) if len(serials) >= _SMALLEST_REBUILD else None
        skip = len(serials) if self._built else 0
        self._vectors, self._serials = vectors[skip:].copy(), serials[skip:].copy()
        self.buffered = len(self._serials)
        self._removed: set[int] = set()
        self._builder = ThreadPoolExecutor(1, thread_name_prefix="annoy")
        self._building: tuple[Future[_Built], int, set[int]] | None = None

    @property
    def indexed(self) -> int:
        return len(self._built.serials) if self._built else 0

    @property
    def built_at(self) -> float | None:
        return self._built.built_at if self._built else None

    def add(self, serial: int, vector: Floats) -> None:
        if self.buffered == len(self._serials):
            capacity = 2 * self.buffered + 64
            self._vectors = np.resize(self._vectors, (capacity, len(vector)))
            self._serials = np.resize(self._serials, capacity)
        self._vectors[self.buffered], self._serials[self.buffered] = vector, serial
        self.buffered += 1

        due = rebuild_due(self.indexed)
        if not self._building and self.buffered >= due:
            removed = set(self._removed)
            buffer = self._vectors[: self.buffered].copy(), self._serials[: self.buffered].copy()
            self._building = self._builder.submit(_rebuild, self._built, *buffer, removed), self.buffered, removed
        elif self._building and self.buffered >= self._building[1] + due // 2:
            future, taken, removed = self._building
            self._built, self._building = future.result(), None
            self._vectors, self._serials = self._vectors[taken:].copy(), self._serials[taken:].copy()
            self.buffered -= taken
            self._removed -= removed

    def remove(self, serial: int) -> None:
        self._removed.add(serial)

    def nearest(self, vector: Floats, count: int) -> list[int]:
        """The serials of about `count` close vectors."""
        cosines, serials = self._vectors[: self.buffered] @ vector, self._serials[: self.buffered]
        if self._built:
            rows = self._built.annoy.get_nns_by_vector(vector.tolist(), count, _SEARCHED_NODES)
            cosines = np.concatenate((cosines, self._built.vectors[rows] @ vector))
            serials = np.concatenate((serials, self._built.serials[rows]))
        if len(serials) > count:
            serials = serials[cosines.argpartition(-count)[-count:]]
        return [serial for serial in serials.tolist() if serial not in self._removed]

    def close(self) -> None:
        self._builder.shutdown()


def _rebuild(old: _Built | None, vectors: Floats, serials: Ints, removed: set[int]) -> _Built:
    if old:
        vectors = np.concatenate((old.vectors, vectors), dtype=np.float16)
        serials = np.concatenate((old.serials, serials))
    live = ~np.isin(serials, list(removed))
    return _build(vectors[live], serials[live])


def _build(vectors: Floats, serials: Ints) -> _Built:
    vectors = vectors.astype(np.float16, copy=False)
    annoy = AnnoyIndex(vectors.shape[1], "angular")
    annoy.set_seed(0)
    for row, vector in enumerate(vectors):
        annoy.add_item(row, vector.tolist())
        if row % 128 == 0:
            time.sleep(0)  # hand the GIL back to the stream; the build itself runs without it
    annoy.build(_TREES, n_jobs=1)
    _check(annoy, vectors)
    return _Built(annoy, vectors, serials, time.time())


def _check(annoy: AnnoyIndex, vectors: Floats) -> None:
    """Some compilers yield an Annoy that answers with one neighbour, whatever it is asked."""
    if len(vectors):
        probe = vectors[np.abs(vectors[:100]).sum(axis=1).argmax()].astype(np.float32)
        found = annoy.get_nns_by_vector(probe.tolist(), 5, _TREES * len(vectors))
        # The vectors are of unit length, so exact search would find the probe itself.
        if len(found) < min(5, len(vectors)) or (vectors[found] @ probe).max() < probe @ probe - 1e-3:
            raise RuntimeError("Annoy disagrees with exact search; reinstall it with ANNOY_COMPILER_ARGS='-O2'")
