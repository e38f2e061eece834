"""Which articles have each key phrase: the search that dense vectors cannot do, as they lose names."""

import numpy as np

from kpe_core.arrays import Floats, Ids
from kpe_core.linking.rows import Entry

POSTING = np.dtype([("serial", "<i8"), ("phrase", "<u4"), ("weight", "<f4")])
_KEY_TERMS = 24
_FOCUS_WEIGHT = 1.5
_BUCKET_SHIFT = 12
_LATEST = 72  # a search reads only so many postings of a bucket, which keeps its cost flat as the window fills


def key_terms(entry: Entry) -> tuple[Ids, Floats]:
    """The ids of an article's heaviest phrases, and their weights."""
    weights = entry.weights.astype(np.float32) + _FOCUS_WEIGHT * entry.focus.astype(np.float32)
    heaviest = weights.argsort(kind="stable")[-_KEY_TERMS:]
    return entry.ids[heaviest], weights[heaviest]


class Postings:
    """Most phrases are in one article. So those with the same top bits share a bucket, rather than have one each."""

    def __init__(self) -> None:
        self.buckets = [b""] * (1 << 32 - _BUCKET_SHIFT)
        """POSTING records in order of arrival."""

    def add(self, entry: Entry) -> None:
        for bucket, record in _records(entry):
            self.buckets[bucket] += record

    def remove(self, entry: Entry) -> None:
        for bucket, record in _records(entry):
            posted = self.buckets[bucket]
            at = posted.index(record)
            while at % POSTING.itemsize:
                at = posted.index(record, at + 1)
            self.buckets[bucket] = posted[:at] + posted[at + POSTING.itemsize :]

    def closest(self, entry: Entry, count: int) -> list[int]:
        """The serials of the articles that share the most weight of key phrases with this one."""
        terms, weights = key_terms(entry)
        latest = [self.buckets[bucket][-_LATEST * POSTING.itemsize :] for bucket in (terms >> _BUCKET_SHIFT).tolist()]
        posted = np.frombuffer(b"".join(latest), POSTING)
        asker = np.arange(len(terms)).repeat([len(each) // POSTING.itemsize for each in latest])
        same = posted["phrase"] == terms[asker]
        serials, places = np.unique(posted["serial"][same], return_inverse=True)
        if len(serials) > count:
            products = (posted["weight"] * weights[asker])[same]
            serials = serials[np.bincount(places, products).argsort(kind="stable")[-count:]]
        found: list[int] = serials.tolist()
        return found


def _records(entry: Entry) -> "zip[tuple[int, bytes]]":
    terms, weights = key_terms(entry)
    records = np.empty(len(terms), POSTING)
    records["serial"], records["phrase"], records["weight"] = entry.serial, terms, weights
    return zip((terms >> _BUCKET_SHIFT).tolist(), records.view(f"V{POSTING.itemsize}").tolist(), strict=True)
