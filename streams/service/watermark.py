"""The time up to which the input topic has been analysed into the log, by whichever worker."""

import time
from itertools import zip_longest

from streams.service.kafka import Group
from streams.service.topics import ARTICLES
from streams.settings import Cluster

MOST_SAMPLES = 1000


class Watermark:
    """Notes where the input's partitions end at each `update`, until the analysing group has committed that far."""

    def __init__(self, cluster: Cluster) -> None:
        self._topic = cluster.name(ARTICLES)
        # The true ends: records behind another producer's open transaction are in Kafka, though not yet readable.
        self._group = Group(cluster, "analyse", settled=False)
        self._samples: list[tuple[float, list[int]]] = []
        self._time = 0.0

    def read_until(self) -> float:
        """All that the topic held at this epoch time is in the log, or is a dead letter. It is 0 until known."""
        return self._time

    def update(self) -> None:
        """Ask Kafka. It blocks, and is for one thread at a time."""
        now = time.time()  # First, so that the answers cover all that came before it.
        partitions = self._group.partitions(self._topic)
        self._samples.append((now, self._group.ends(partitions)))
        committed = [max(0, each.offset) for each in self._group.committed(partitions)]
        while self._samples and _reached(self._samples[0][1], committed):
            self._time, _ = self._samples.pop(0)
        if len(self._samples) > MOST_SAMPLES:
            del self._samples[1::2]


def _reached(ends: list[int], committed: list[int]) -> bool:
    return all(end <= offset for end, offset in zip_longest(ends, committed, fillvalue=0))
