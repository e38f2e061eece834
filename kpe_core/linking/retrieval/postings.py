"""Which articles have each key term: the search that dense vectors cannot do, as they lose names."""

from collections.abc import Collection
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from kpe_core.arrays import Floats, Ids, distinct
from kpe_core.linking.retrieval.features import WEIGHED_TERM, Entry

_KEY_TERMS = 24
_HEAVIEST = 3
_LATEST = 72  # a search reads only so many postings of a bucket, which keeps its cost flat as the window fills

# A posting is one integer: the serial, then the bits of the term that its bucket does not tell, then the weight.
_BYTES = 8
_TERM_BITS = _WEIGHT_BITS = 12
_SERIAL_SHIFT = _TERM_BITS + _WEIGHT_BITS
_TERM_MASK, _WEIGHT_MASK = (1 << _TERM_BITS) - 1, (1 << _WEIGHT_BITS) - 1
_WEIGHT_STEPS = _WEIGHT_MASK / _HEAVIEST


def key_terms(entry: Entry) -> tuple[Ids, Floats]:
    """The ids of an article's heaviest terms, and their weights."""
    return _key_terms(entry.features.terms)


@lru_cache(1)  # an arrival is searched for, and then added
def _key_terms(packed: bytes) -> tuple[Ids, Floats]:
    terms = np.frombuffer(packed, WEIGHED_TERM)
    weights = terms["weight"].astype(np.float32)
    heaviest = weights.argsort(kind="stable")[-_KEY_TERMS:]
    return terms["id"].take(heaviest), np.minimum(weights.take(heaviest), _HEAVIEST)


class Postings:
    """Most terms are in one article. So those with the same top bits share a bucket, rather than have one each."""

    def __init__(self, entries: Collection[Entry]) -> None:
        self.buckets = [b""] * (1 << 32 - _TERM_BITS)
        """Postings in order of arrival."""
        size, count = _KEY_TERMS * len(entries), 0
        terms, weights, serials = np.empty(size, np.uint32), np.empty(size, np.float32), np.empty(size, np.uint64)
        for entry in entries:
            own_terms, own_weights = key_terms(entry)
            own = slice(count, count := count + len(own_terms))
            terms[own], weights[own], serials[own] = own_terms, own_weights, entry.serial
        postings, buckets = _postings(serials[:count], terms[:count], weights[:count]), terms[:count] >> _TERM_BITS
        del terms, weights, serials
        postings, sizes = postings[buckets.argsort(kind="stable")], np.bincount(buckets)
        ends = sizes.cumsum().data
        for bucket in sizes.nonzero()[0].data:
            self.buckets[bucket] = postings[ends[bucket] - sizes.item(bucket) : ends[bucket]].tobytes()

    def add(self, entry: Entry) -> None:
        for bucket, record in _records(entry):
            self.buckets[bucket] += record

    def remove(self, entry: Entry) -> None:
        for bucket, record in _records(entry):
            posted = self.buckets[bucket]
            at = posted.index(record)
            while at % _BYTES:
                at = posted.index(record, at + 1)
            self.buckets[bucket] = posted[:at] + posted[at + _BYTES :]

    def closest(self, entry: Entry, count: int) -> list[int]:
        """The serials of the articles that share the most weight of key terms with this one."""
        terms, weights = key_terms(entry)
        latest = [self.buckets[bucket][-_LATEST * _BYTES :] for bucket in (terms >> _TERM_BITS).tolist()]
        posted = np.frombuffer(b"".join(latest), np.uint64)
        asker = np.arange(len(terms)).repeat([len(each) // _BYTES for each in latest])
        same = ((posted >> _WEIGHT_BITS) ^ terms[asker]) & _TERM_MASK == 0
        posted = posted[same]
        serials, places = distinct(posted >> _SERIAL_SHIFT)
        if len(serials) > count:
            products = (posted & _WEIGHT_MASK) * weights[asker[same]]
            serials = serials[np.bincount(places, products).argsort(kind="stable")[-count:]]
        found: list[int] = serials.tolist()
        return found


def _postings(serials: int | NDArray[np.uint64], terms: Ids, weights: Floats) -> NDArray[np.uint64]:
    rest = (terms & _TERM_MASK) << _WEIGHT_BITS | (weights * _WEIGHT_STEPS).astype(np.uint32)
    postings: NDArray[np.uint64] = rest.astype(np.uint64) | serials << _SERIAL_SHIFT
    return postings


def _records(entry: Entry) -> zip[tuple[int, bytes]]:
    terms, weights = key_terms(entry)
    records = _postings(entry.serial, terms, weights).view(f"V{_BYTES}")
    return zip((terms >> _TERM_BITS).tolist(), records.tolist(), strict=True)
