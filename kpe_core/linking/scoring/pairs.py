"""Judging pairs: one article against all its candidates, in a few array operations."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from kpe_core.arrays import Floats, find
from kpe_core.linking.retrieval.features import (
    DAY,
    IN_VIEW,
    IS_CASE,
    LENGTHS,
    SECTION,
    SOURCE,
    TOLL,
    VECTOR,
    VIEWS,
    WEIGHED_TERM,
    Entry,
    Features,
)
from kpe_core.linking.scoring.groups import Neighbour
from kpe_core.model.stories import Network
from kpe_core.text.facts import Zone

TOPICS = 16
"""The encoder's first dimensions tell markets from matches, where alike reports are seldom on one event."""

_CLASHING = slice(list(VIEWS).index("title's proper nouns"), None)
_BROAD = slice(4)
_LONGEST_GAP_DAYS, _LONGEST_GAP = 200, 20_000
_SIEVE_BITS = 14
_WIDTHS = {
    "likeness": len(VIEWS),
    "likeness that others lack": 4,
    "clash": len(VIEWS) - _CLASHING.start,
    "length": 2,
    "crowd": 3,
    "encoder": 2 + TOPICS,
    "time": 3,
    "case": 2,
    "origin": 2,
}
COLUMNS = {
    name: slice(end - width, end)
    for (name, width), end in zip(_WIDTHS.items(), np.cumsum(list(_WIDTHS.values())).tolist(), strict=True)
}
"""The groups of inputs, and where each stands in a row."""
WIDTH = sum(_WIDTHS.values())
_WORDS, _TITLE, _COMMON_WORDS = map(list(VIEWS).index, ("words", "title", "common words"))
_SIGNS = np.array([_WORDS, _TITLE, _COMMON_WORDS, COLUMNS["encoder"].start])
_WEAKEST = 0.1
_UPDATE, _UPDATE_SECONDS = 0.95, 3 * 3600


def judged(network: Network, entry: Entry, candidates: Sequence[Entry], inputs: Floats) -> list[Neighbour]:
    """The candidates that have any real chance of being on an article's subject, closest first.

    The network is overruled at both ends, where labelled news has too few pairs to teach it.
    """
    neighbours = []
    rows = zip(network(inputs).tolist(), inputs.take(_SIGNS, axis=1).tolist(), candidates, strict=True)
    for (event, subject), (words, title, common_words, cosine), other in rows:
        if words >= _UPDATE and abs(other.time - entry.time) <= _UPDATE_SECONDS:
            event = max(event, _UPDATE)  # a live count, sent again with new figures
        elif event < _WEAKEST and subject < _WEAKEST:
            continue
        elif title < 0.3 and common_words < 0.25 and cosine < 0.45:
            subject *= max(title / 0.3, common_words / 0.25, cosine / 0.45) ** 2  # no more in common than a prefecture
        if (subject := max(event, subject)) >= _WEAKEST:
            neighbours.append(Neighbour(event, subject, words, other))
    return sorted(neighbours, key=lambda each: -2 * each.event - each.subject)


def compare(entry: Entry, candidates: Sequence[Entry], *, timeless: bool = False) -> Floats:
    """(candidates, WIDTH), for an article that has terms. If `timeless`, all count as a day apart."""
    ours, others = entry.features, [other.features for other in candidates]
    summary: Floats = np.frombuffer(ours.summary, np.float32)
    # shape: (parts of a summary, others). Rows are cheaper to slice and write than columns.
    packed = b"".join([other.summary for other in others])
    summaries: Floats = np.frombuffer(packed, np.float32).reshape(len(others), -1).T
    shared, exclusive = _shared_weight(ours, others)
    inputs = np.empty((WIDTH, len(others)), np.float32)
    likeness, lacked, clash, length, crowd, encoder, time, case, origin = map(inputs.__getitem__, COLUMNS.values())

    our_lengths, their_lengths = summary[LENGTHS, None], summaries[LENGTHS]
    products = our_lengths * their_lengths + np.float32(0.05)
    np.sqrt(shared / products, out=likeness)
    np.sqrt(exclusive / products[_BROAD], out=lacked)
    # Both name a town, say, and it is not the same: the weight that the briefer could have shared, and does not.
    shorter = np.minimum(our_lengths, their_lengths)
    could = np.square(shorter[_CLASHING]) + np.float32(0.01)
    np.multiply(np.log1p(4 * could), np.maximum(1 - shared[_CLASHING] / could, 0), out=clash)
    length[0], length[1] = shorter[0], np.maximum(our_lengths[0], their_lengths[0])
    np.log1p(length, out=length)

    # Among many look-alikes, likeness proves less.
    overall = likeness[0]
    closest = sorted(overall.tolist())[-10:]
    crowd[0], crowd[1], crowd[2] = overall / (closest[-1] + 0.01), closest[-1], sum(closest) / 10

    vector, vectors = summary[VECTOR], summaries[VECTOR]
    encoder[0] = cosines = vector @ vectors
    encoder[1] = cosines - max(cosines.tolist())
    np.add(vectors[:TOPICS], vector[:TOPICS, None], out=encoder[2:])

    gaps = np.abs(summaries[DAY] - summary[DAY])
    days: Floats = np.ones_like(gaps) if timeless else np.minimum(gaps, _LONGEST_GAP_DAYS)
    arrivals = 100 if timeless else np.abs(np.array([other.serial for other in candidates]) - entry.serial)
    time[0], time[1], time[2] = days, 1 / (0.25 + days), np.minimum(arrivals, _LONGEST_GAP) / 30
    np.log1p(time, out=time)

    case[0] = summaries[IS_CASE] + summary[IS_CASE]
    case[1] = summary[TOLL] and summaries[TOLL] > summary[TOLL]  # a toll that rises is no clash
    for row, code in zip(origin, (SECTION, SOURCE), strict=True):
        theirs = summaries[code]
        row[:] = (theirs == summary[code]) - 0.5 * (theirs > 0) if summary[code] else 0
    return inputs.T


def _shared_weight(ours: Features, others: Sequence[Features]) -> tuple[Floats, Floats]:
    """(views, others): the products of the shared terms' weights. Then the same, split among all that share each."""
    own, texts = ours.weighed_terms, [other.terms for other in others]
    theirs = np.frombuffer(b"".join(texts), WEIGHED_TERM)
    own_ids, their_ids = own["id"].copy(), theirs["id"]
    sieve = np.zeros(1 << _SIEVE_BITS, bool)  # spares most ids the binary search
    sieve[own_ids >> 32 - _SIEVE_BITS] = True
    there = sieve.take(their_ids >> 32 - _SIEVE_BITS).nonzero()[0]
    here, found = find(own_ids, their_ids.take(there))
    here, there = here[found], there[found]
    owner = np.array(list(accumulate(map(len, texts)))).searchsorted(there * WEIGHED_TERM.itemsize, "right")

    own, theirs = own.take(here), theirs.take(there)
    products = own["weight"].astype(float) * theirs["weight"]
    classes = np.minimum(own["kind"], theirs["kind"]) * len(Zone) + np.maximum(own["zone"], theirs["zone"])
    cells, size = owner * len(IN_VIEW) + classes, len(others) * len(IN_VIEW)
    shared = np.bincount(cells, products, size).reshape(len(others), -1)
    exclusive = np.bincount(cells, products / np.bincount(here).take(here), size).reshape(len(others), -1)
    return (shared.astype(np.float32) @ IN_VIEW).T, (exclusive.astype(np.float32) @ IN_VIEW[:, _BROAD]).T
