"""What the linker keeps in memory of each article in the window."""

from kpe_core.arrays import Floats, Ids
from kpe_core.linking.storage.rows import Row
from kpe_core.linking.storage.store import Table


class Features(Row, frozen=True):
    """What articles are found and compared by. They can be made again from the document."""

    weights: Floats
    """Its phrases' TF-IDF on arrival, of unit length."""
    focus: Floats
    """The same by the tagger's probabilities: what the article is about, rather than all that it says."""
    affinity: float = 0
    """How close it was to its story when it joined. 0 for the article that began it."""

    def for_archive(self) -> tuple[bytes, tuple[int, ...]]:
        """`Record.case` and `Record.case_keys`."""
        return b"", ()


class Entry(Row, eq=False, frozen=True):
    """An article in the window."""

    id: str
    time: float
    serial: int
    """The number of this version, in order of arrival."""
    copy_set: int
    ids: Ids
    """Of its phrases."""
    features: Features


ENTRIES = Table("window", Entry, cached=0)
UNWEIGHED = Table("unweighed", tuple[int, str], cached=0)
"""The arrival and id of each article that a rebuild or a migration has left without its entry."""
