"""Which articles have each key phrase: the search that dense vectors cannot do, as they lose names."""

import numpy as np

from kpe_core.arrays import Floats
from kpe_core.linking.rows import Entry

POSTING = np.dtype([("serial", "<i8"), ("weight", "<f4")])
_KEY_TERMS = 24
_FOCUS_WEIGHT = 1.5
_LATEST = 64  # a search reads only so many postings of a phrase, which keeps its cost flat as the window fills


def key_terms(entry: Entry) -> tuple[list[int], Floats]:
    """The ids of an article's heaviest phrases, and their weights."""
    weights = entry.weights.astype(np.float32) + _FOCUS_WEIGHT * entry.focus.astype(np.float32)
    heaviest = weights.argsort(kind="stable")[-_KEY_TERMS:]
    return entry.ids[heaviest].tolist(), weights[heaviest]


class Postings:
    def __init__(self) -> None:
        self.by_phrase: dict[int, bytes] = {}
        """POSTING records in order of arrival. As bytes they take little room, and the collector never walks them."""

    def add(self, entry: Entry) -> None:
        by_phrase = self.by_phrase
        for term, record in self._records(entry):
            by_phrase[term] = by_phrase.get(term, b"") + record

    def remove(self, entry: Entry) -> None:
        for term, record in self._records(entry):
            posted = self.by_phrase.pop(term)
            at = posted.index(record)
            while at % POSTING.itemsize:
                at = posted.index(record, at + 1)
            if rest := posted[:at] + posted[at + POSTING.itemsize :]:
                self.by_phrase[term] = rest

    def closest(self, entry: Entry, count: int) -> list[int]:
        """The serials of the articles that share the most weight of key phrases with this one."""
        terms, weights = key_terms(entry)
        latest = [self.by_phrase.get(term, b"")[-_LATEST * POSTING.itemsize :] for term in terms]
        posted = np.frombuffer(b"".join(latest), POSTING)
        serials, places = np.unique(posted["serial"], return_inverse=True)
        if len(serials) > count:
            products = posted["weight"] * weights.repeat([len(each) // POSTING.itemsize for each in latest])
            serials = serials[np.bincount(places, products).argsort(kind="stable")[-count:]]
        found: list[int] = serials.tolist()
        return found

    @staticmethod
    def _records(entry: Entry) -> "zip[tuple[int, bytes]]":
        terms, weights = key_terms(entry)
        records = np.empty(len(terms), POSTING)
        records["serial"], records["weight"] = entry.serial, weights
        return zip(terms, records.view(f"V{POSTING.itemsize}").tolist(), strict=True)
