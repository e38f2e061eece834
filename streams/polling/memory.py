"""What the poller knows of each feed and item. It is kept in a compacted topic, and holds no text."""

import math
from collections.abc import MutableMapping
from contextlib import closing
from datetime import datetime

import msgspec
from cachetools import TTLCache
from confluent_kafka import OFFSET_BEGINNING

from streams.service.kafka import Group, Message, Sender
from streams.service.topics import KEEP_POLLED, POLLED, Topics
from streams.settings import Cluster


class FeedState(msgspec.Struct, frozen=True, tag="feed"):
    conditions: dict[str, str] = {}
    read_at: float = 0
    """When it was last read whole, in epoch seconds."""
    field_map: str = ""
    """A digest of the `--map` that it was read with."""
    not_before: float = 0
    """The end of its Retry-After."""


class ItemState(msgspec.Struct, frozen=True, tag="item"):
    forms: dict[str, str]
    """By feed, a digest of the item as that feed last had it."""
    text: str
    """A digest of the text and status that were last sent."""
    address: str | None
    """A digest of its link."""
    version_created: datetime | None
    sent_at: datetime
    seen_at: datetime


type State = FeedState | ItemState


class Memory:
    """Without a cluster, it lasts as long as the process."""

    def __init__(self, cluster: Cluster | None = None) -> None:
        self._cluster = cluster
        self._states: MutableMapping[str, State] = TTLCache(math.inf, KEEP_POLLED / 1000)
        self._unsaved: dict[str, State] = {}

    def load(self) -> None:
        if cluster := self._cluster:
            Topics(cluster).ensure([POLLED])
            decode = msgspec.json.Decoder(State).decode
            with closing(Group(cluster, "poll")) as group:
                starts = group.partitions(cluster.name(POLLED))
                for start in starts:
                    start.offset = OFFSET_BEGINNING
                for batch in group.read(starts, follow=False):
                    self._states.update(
                        {each.key.decode(): decode(each.value) for each in batch if each.key and each.value}
                    )

    def feed(self, key: str) -> FeedState:
        return state if isinstance(state := self._states.get(key), FeedState) else FeedState()

    def item(self, key: str) -> ItemState | None:
        return state if isinstance(state := self._states.get(key), ItemState) else None

    def keep(self, key: str, state: State) -> None:
        if self._states.get(key) != state:
            self._states[key] = self._unsaved[key] = state

    def save(self) -> None:
        """Send what has changed. If that fails, the next call sends it."""
        if (cluster := self._cluster) and self._unsaved:
            Topics(cluster).ensure([POLLED])
            topic, encode = cluster.name(POLLED), msgspec.json.encode
            Sender(cluster).send([Message(topic, key.encode(), encode(state)) for key, state in self._unsaved.items()])
        self._unsaved.clear()
