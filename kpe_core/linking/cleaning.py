"""Keeping boilerplate out of the documents that the linker works on."""

from collections.abc import Iterable
from itertools import batched

from kpe_core.analysis import Analyser, Document
from kpe_core.linking.boilerplate import MEMORY, Boilerplate, Fingerprint, reanalysed
from kpe_core.linking.storage.rows import DOCUMENTS, Row
from kpe_core.linking.storage.state import State
from kpe_core.linking.storage.store import Table
from kpe_core.text.passages import outline

_AT_ONCE = 1000


class Fingerprinted(Row, frozen=True):
    id: str
    serial: int
    fingerprint: Fingerprint


FINGERPRINTS = Table("fingerprints", Fingerprinted, cached=0)
"""Of the window's most recent articles. They can be made again from the documents."""


class Cleaner:
    def __init__(self, state: State, analyser: Analyser, arrivals: int, restored: Iterable[tuple[int, str]]) -> None:
        """`restored` has the serial and id of each article that a rebuild or a migration left with no fingerprint."""
        self._state, self._analyser, self._boilerplate = state, analyser, Boilerplate()
        for some in batched([each for each in restored if each[0] > arrivals - MEMORY], _AT_ONCE, strict=False):
            for (serial, id_), document in zip(some, state.rows(DOCUMENTS, [id_ for _, id_ in some]), strict=True):
                state.put(FINGERPRINTS, id_, Fingerprinted(id_, serial, Fingerprint.of(outline(document.article))))
        rows = {row.id: row for row in state.scan(FINGERPRINTS)}
        for row in sorted(rows.values(), key=lambda row: row.serial):
            self._add(row)

    def learn(self, document: Document, serial: int) -> tuple[list[Document], Document]:
        """Take an arrival. Gives the earlier documents that it shows to have boilerplate, and its own, all clean."""
        article_id, its_outline = document.article.id, outline(document.article)
        self._state.put(FINGERPRINTS, article_id, row := Fingerprinted(article_id, serial, Fingerprint.of(its_outline)))
        self._state.prefetch(DOCUMENTS, suspects := self._add(row))
        stored = filter(None, (self._state.get(DOCUMENTS, id_) for id_ in suspects))
        earlier = [clean for each in stored if (clean := self.clean(each)) is not each]
        return earlier, reanalysed(document, self._boilerplate.stretches(its_outline), self._analyser)

    def clean(self, document: Document) -> Document:
        """The same object, if it has no phrase from boilerplate."""
        return reanalysed(document, self._boilerplate.stretches(outline(document.article)), self._analyser)

    def forget(self, article_id: str) -> None:
        """For an article that is withdrawn, or leaves the window."""
        if self._boilerplate.remove(article_id):
            self._state.put(FINGERPRINTS, article_id, None)

    def _add(self, row: Fingerprinted) -> list[str]:
        for article_id in self._boilerplate.expire(row.serial):
            if article_id != row.id:
                self._state.put(FINGERPRINTS, article_id, None)
        return self._boilerplate.add(row.id, row.serial, row.fingerprint)
