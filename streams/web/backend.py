"""What the page and API need from the worker that serves them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from kpe_core.analysis import Document
from kpe_core.desk.search import Search
from kpe_core.linking.inputs import Order, Undo
from kpe_core.linking.preview import Preview
from kpe_core.linking.reader import Reader
from kpe_core.model.folder import Model
from kpe_core.text.house_words import HouseWords


@dataclass(frozen=True)
class Backend:
    reader: Reader
    is_current: Callable[[], bool]
    """Whether the store has all that the linker has applied. It blocks."""
    search: Search
    send: Callable[[Order | Undo], None]
    """Puts an order in the log. It blocks, and raises `ConnectionError` or `ValueError` if Kafka does not confirm."""
    preview: Callable[[Document], Awaitable[Preview | None]]
    """Asks the linker, on whichever worker it runs. Gives None if there is none just now."""
    model: Model
    words: HouseWords
