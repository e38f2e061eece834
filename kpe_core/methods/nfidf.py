"""NF-IDF (Okura and Ono): a phrase is good if an article's nearest neighbours have it and the corpus does not."""

from collections.abc import Iterable, Iterator
from typing import Annotated, ClassVar, Literal, NamedTuple

import msgspec
import numpy as np
from annoy import AnnoyIndex

from kpe_core.arrays import Floats, Ids, Ints, find
from kpe_core.methods.frequencies import DocumentFrequencies
from kpe_core.methods.method import Context, Method, Ranker, Scored, identity
from kpe_core.methods.phrases import compounds
from kpe_core.text.candidates import Candidates, find_candidates
from kpe_core.text.tokens import Tokens

LARGEST_EXACT_SEARCH = 20_000
_TIE_BREAK = 1e-3  # far less than one neighbour
_TREES = 16
_NODES_SEARCHED = 4000


class NfIdf(Method, frozen=True, kw_only=True):
    """NF × log(N / df). Phrases that no neighbour has come last, in order of TF-IDF."""

    needs_corpus: ClassVar[bool] = True
    takes_tagged: ClassVar[bool] = False

    neighbours: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 5
    """The paper's M. Its 10 suits 500,000 articles; in a smaller corpus, most of ten are about something else."""
    shortlist: Annotated[int, msgspec.Meta(ge=0, le=10_000)] = 100
    """Take this many by the encoder, which blurs names, and keep the M of them that are closest by TF-IDF."""
    candidates: Literal["compounds", "parts"] = "compounds"

    def ranker(self, context: Context) -> Ranker:
        model, background = context.model, context.background
        places = {identity(article): place for place, article in enumerate(context.corpus)}
        bags: list[_Bag] = []

        def analyse(tokens: Tokens) -> tuple[Candidates, _Bag, Floats]:
            parts = find_candidates(tokens)
            bag = _Bag(parts.ids, model.background.weights(parts.counts, model.background.lookup(parts.ids)))
            return (
                compounds(tokens, parts) if self.candidates == "compounds" else parts,
                bag,
                model.encoder.encode(*bag),
            )

        def read_corpus() -> Iterator[tuple[Ids, Floats]]:
            for phrases, bag, vector in map(analyse, context.tokenised()):
                if self.shortlist:
                    bags.append(bag)
                yield phrases.ids, vector

        near = Neighbourhood(read_corpus())

        def rank(tokens: Tokens) -> Scored:
            phrases, bag, vector = analyse(tokens)
            nearest = near.nearest(vector, max(self.neighbours, self.shortlist), places.get(identity(*tokens.articles)))
            if self.shortlist:
                nearest = sorted(nearest, key=lambda place: -bag.cosine(bags[place]))[: self.neighbours]
            frequency = near.count(phrases.ids, nearest) + _TIE_BREAK * phrases.counts / phrases.counts.max(initial=1)
            return Scored.relative(phrases, frequency * near.frequencies.idf(phrases.ids, background))

        return rank


class _Bag(NamedTuple):
    ids: Ids
    weights: Floats

    def cosine(self, other: _Bag) -> float:
        at, shared = find(self.ids, other.ids)
        return float(self.weights[at] * shared @ other.weights)


class Neighbourhood:
    """A corpus as NF-IDF needs it: for each article, only its phrase ids and its vector."""

    def __init__(self, articles: Iterable[tuple[Ids, Floats]]) -> None:
        """Each article is its ascending phrase ids and its unit (or zero) vector."""
        self._phrases: list[Ids] = []
        vectors = []
        for ids, vector in articles:
            self._phrases.append(ids)
            vectors.append(vector)
        self._index = _build_index(vectors) if len(vectors) > LARGEST_EXACT_SEARCH else None
        self._vectors = np.array([] if self._index else vectors, np.float32)
        self.frequencies = DocumentFrequencies(self._phrases)

    def nearest(self, vector: Floats, count: int, own: int | None = None) -> list[int]:
        """The places in the corpus of the most similar articles, leaving out the place `own`."""
        if not self._phrases or not vector.any():
            return []
        if self._index:
            found = self._index.get_nns_by_vector(vector.tolist(), count + 1, _NODES_SEARCHED + count * _TREES)
        else:
            distances = -(self._vectors @ vector)
            closest = distances.argpartition(min(count, len(distances) - 1))[: count + 1]
            found = closest[np.lexsort((closest, distances[closest]))].tolist()
        return [place for place in found if place != own][:count]

    def holders(self, ids: Ids, vector: Floats, neighbours: int = 10, own: int | None = None) -> Ints:
        """NF: how many of the nearest articles have each phrase. Times `frequencies.idf(ids)`, it is NF-IDF."""
        return self.count(ids, self.nearest(vector, neighbours, own))

    def count(self, ids: Ids, places: list[int]) -> Ints:
        theirs = np.concatenate([ids[:0], *(self._phrases[place] for place in places)])
        theirs.sort()
        return theirs.searchsorted(ids, "right") - theirs.searchsorted(ids)


def _build_index(vectors: list[Floats]) -> AnnoyIndex:
    index = AnnoyIndex(len(vectors[0]), "angular")
    for place, vector in enumerate(vectors):
        index.add_item(place, vector.tolist())
    index.build(_TREES, n_jobs=1)  # one thread, so that a corpus always gives the same trees
    return index
