"""What every module of step 3 works with."""

from dataclasses import dataclass

from kpe_core.linking.orders import Orders
from kpe_core.linking.publishing.publisher import Publisher
from kpe_core.linking.retrieval.window import Window
from kpe_core.linking.storage.state import State


@dataclass(frozen=True, slots=True)
class Parts:
    state: State
    window: Window
    orders: Orders
    publisher: Publisher
