"""Nearest vectors: Annoy indexes of the older ones, and an exact buffer of those that came since.

Annoy can neither add nor remove. So the index is in segments, and a rebuild takes only the newest and any that is
half gone. Its time and memory are then the same however large the window.
"""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from annoy import AnnoyIndex

from kpe_core.arrays import Floats, Ints

FULL_SEGMENT = 32_768
_TREES = 6
_SEARCHED_NODES = 400
_SMALLEST_REBUILD = 1024
_REBUILD_SHARE = 16  # rebuilding when the buffer is this fraction of its segment keeps the cost per article flat

type Row = tuple[int, list[float]]
"""A serial and its vector."""


@dataclass
class _Segment:
    annoy: AnnoyIndex
    serials: Ints
    built_at: float


class _Rebuilt(NamedTuple):
    segments: list[_Segment]
    purged: set[int]


class VectorSnapshot(NamedTuple):
    """All that is needed to build the same segments again. Vectors are flattened."""

    segments: list[tuple[Ints, Floats]]
    buffer: tuple[Ints, Floats]
    removed: set[int]
    rebuilding: tuple[int, set[int]] | None


class VectorIndex:
    """A new segment is built on a thread, and takes over a fixed number of arrivals later.

    So results do not depend on how fast the thread ran.
    """

    def __init__(self, serials: Ints, vectors: Floats) -> None:
        self._segments: list[_Segment] = []
        while len(serials) >= _SMALLEST_REBUILD:
            self._segments.append(_build(_rows(serials[:FULL_SEGMENT], vectors), vectors.shape[1]))
            serials, vectors = serials[FULL_SEGMENT:], vectors[FULL_SEGMENT:]
        self._vectors, self._serials = vectors.copy(), serials.copy()
        self.buffered = len(serials)
        self._removed: set[int] = set()
        self._builder = ThreadPoolExecutor(1, thread_name_prefix="annoy")
        self._building: tuple[Future[_Rebuilt], int, set[int]] | None = None
        """With how much of the buffer it takes, and what had been removed when it began."""

    @property
    def indexed(self) -> int:
        return sum(len(segment.serials) for segment in self._segments)

    @property
    def built_at(self) -> float | None:
        return self._segments[-1].built_at if self._segments else None

    def add(self, serial: int, vector: Floats) -> None:
        if self.buffered == len(self._serials):
            capacity = 2 * self.buffered + 64
            self._vectors = np.resize(self._vectors, (capacity, len(vector)))
            self._serials = np.resize(self._serials, capacity)
        self._vectors[self.buffered], self._serials[self.buffered] = vector, serial
        self.buffered += 1

        newest = len(self._segments[-1].serials) if self._segments else 0
        due = max(_SMALLEST_REBUILD, newest // _REBUILD_SHARE * (newest < FULL_SEGMENT))
        if not self._building and self.buffered >= due:
            self._start_rebuild(self.buffered, set(self._removed))
        elif self._building and self.buffered >= self._building[1] + due // 2:
            (future, taken, _), self._building = self._building, None
            self._segments, purged = future.result()
            self._vectors, self._serials = self._vectors[taken:].copy(), self._serials[taken:].copy()
            self.buffered -= taken
            self._removed -= purged

    def _start_rebuild(self, taken: int, removed: set[int]) -> None:
        buffer = self._serials[:taken].copy(), self._vectors[:taken].copy()
        self._building = self._builder.submit(_rebuild, self._segments, *buffer, removed), taken, removed

    def remove(self, serial: int) -> None:
        self._removed.add(serial)

    def nearest(self, vector: Floats, count: int) -> list[int]:
        """The serials of about `count` close vectors."""
        cosines = self._vectors[: self.buffered] @ vector
        rows = cosines.argpartition(-count)[-count:] if self.buffered > count else slice(self.buffered)
        # Between unit vectors, the squared distance is 2 - 2 cos.
        found = list(zip((2 - 2 * cosines[rows]).tolist(), self._serials[rows].tolist(), strict=True))
        wanted = vector.tolist()
        for segment in self._segments:
            near = segment.annoy.get_nns_by_vector(wanted, count, _SEARCHED_NODES // len(self._segments) + 1, True)
            found += [(distance**2, segment.serials.item(row)) for row, distance in zip(*near, strict=True)]
        return [serial for _, serial in sorted(found) if serial not in self._removed][:count]

    def snapshot(self) -> VectorSnapshot:
        def vectors(segment: _Segment) -> Floats:
            rows = map(segment.annoy.get_item_vector, range(len(segment.serials)))
            return np.fromiter(rows, (np.float32, self._vectors.shape[1])).ravel()

        segments = [(segment.serials, vectors(segment)) for segment in self._segments]
        buffer = self._serials[: self.buffered], self._vectors[: self.buffered].ravel()
        return VectorSnapshot(segments, buffer, self._removed, self._building[1:] if self._building else None)

    def restore(self, snapshot: VectorSnapshot) -> None:
        """Become the index that the snapshot was taken of. Annoy is seeded, so its trees come out the same."""
        size = self._vectors.shape[1]
        self._segments = [_build(_rows(serials, flat.reshape(-1, size)), size) for serials, flat in snapshot.segments]
        self._serials, self._vectors = snapshot.buffer[0].copy(), snapshot.buffer[1].reshape(-1, size).copy()
        self.buffered, self._removed, self._building = len(self._serials), set(snapshot.removed), None
        if snapshot.rebuilding:
            self._start_rebuild(*snapshot.rebuilding)

    def close(self) -> None:
        self._builder.shutdown()


def _rebuild(segments: list[_Segment], serials: Ints, vectors: Floats, removed: set[int]) -> _Rebuilt:
    """Put the buffer in a segment, with what is left of those that are not full or half gone."""
    gone = np.fromiter(removed, np.int64, len(removed))
    kept: list[_Segment] = []
    replaced: list[_Segment] = []
    for segment in segments:
        size = len(segment.serials)
        (kept if size >= FULL_SEGMENT and 2 * np.isin(segment.serials, gone).sum() < size else replaced).append(segment)

    def rows() -> Iterator[Row]:
        for segment in replaced:
            for row, serial in enumerate(segment.serials.data):
                yield serial, segment.annoy.get_item_vector(row)
        yield from _rows(serials, vectors)

    new = _build((row for row in rows() if row[0] not in removed), vectors.shape[1])
    purged = gone[np.isin(gone, np.concatenate([serials, *(segment.serials for segment in replaced)]))]
    return _Rebuilt([*kept, new], set(purged.tolist()))


def _rows(serials: Ints, vectors: Floats) -> Iterator[Row]:
    return ((serial, vectors[row].tolist()) for row, serial in enumerate(serials.data))


def _build(rows: Iterable[Row], size: int) -> _Segment:
    annoy, serials = AnnoyIndex(size, "angular"), []
    annoy.set_seed(0)
    for row, (serial, vector) in enumerate(rows):
        annoy.add_item(row, vector)
        serials.append(serial)
        if row % 128 == 0:
            time.sleep(0)  # hand the GIL back to the stream; the build itself runs without it
    annoy.build(_TREES, n_jobs=1)
    _check(annoy, len(serials))
    return _Segment(annoy, np.array(serials, np.int64), time.time())


def _check(annoy: AnnoyIndex, size: int) -> None:
    """Some compilers yield an Annoy that answers with one neighbour, whatever it is asked."""
    if probe := next(filter(any, map(annoy.get_item_vector, range(size))), None):
        found = [annoy.get_item_vector(row) for row in annoy.get_nns_by_vector(probe, 5, _TREES * size)]
        # The vectors are of unit length, so exact search would find the probe itself.
        if len(found) < min(5, size) or np.dot(found, probe).max() < 1 - 1e-3:
            raise RuntimeError("Annoy disagrees with exact search; reinstall it with ANNOY_COMPILER_ARGS='-O2'")
