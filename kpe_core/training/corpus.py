"""The training corpus on disk, and what is counted from it."""

from array import array
from collections.abc import Iterable
from typing import IO

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_array

from kpe_core.arrays import Ids
from kpe_core.article import Article
from kpe_core.model.background import Background, Seen, sightings
from kpe_core.model.vocabulary import rows_of
from kpe_core.text.candidates import find_candidates
from kpe_core.text.tokens import tokenise
from kpe_core.training.spool import Spool
from kpe_core.training.tags.labels import TrainingArticle
from kpe_core.training.tally import Tally

MOST_PHRASES = 2_000_000
MOST_WORDS = 200_000


def spool_corpus(items: Iterable[TrainingArticle], scratch: IO[bytes], file: IO[bytes]) -> Spool[TrainingArticle]:
    """The last record of each article, unless that withdraws it, in order of time. Its place becomes its id."""
    records, times, last = Spool(TrainingArticle, scratch), array("d"), {}
    for item in items:
        last[item.article.id] = len(records)
        times.append(item.article.time.timestamp())
        records.append(item)
    corpus = Spool(TrainingArticle, file)
    for item in map(records.__getitem__, sorted(last.values(), key=times.__getitem__)):
        if item.article.status == "usable":
            article = replace(item.article, id=str(len(corpus)), embargo_until=None, anchors={})
            corpus.append(replace(item, article=article))
    return corpus


def count(articles: Iterable[Article], least_for_a_word: int) -> tuple[Background, Ids]:
    """The background counts, without phrases seen only once, and the words that are in enough articles."""
    phrases, words, total = Tally(len(Seen)), Tally(1), 0
    for article in articles:
        tokens = tokenise(article)
        if len(candidates := find_candidates(tokens)):
            phrases.add(candidates.ids, sightings(tokens, candidates))
            distinct = np.unique(tokens.word)
            words.add(distinct, np.ones((len(distinct), 1), np.int32))
            total += 1
    if not total:
        raise ValueError("there is nothing to train on: no usable article has a noun phrase")
    return Background(total, *phrases.commonest(2, MOST_PHRASES)), words.commonest(least_for_a_word, MOST_WORDS)[0]


def tfidf_matrix(articles: Iterable[Article], background: Background, vocabulary: Ids) -> csr_array:
    """(articles, rows of the vocabulary): the encoder's inputs, less the phrases that it does not know."""
    columns, weights = [], []
    for article in articles:
        candidates = find_candidates(tokenise(article))
        rows = rows_of(candidates.ids, vocabulary)
        columns.append(rows[rows > 0].astype(np.int32))
        weights.append(background.weights(candidates.counts, background.lookup(candidates.ids))[rows > 0])
    starts = np.cumsum([0, *map(len, columns)])
    data = np.concatenate(weights, dtype=np.float32)
    return csr_array((data, np.concatenate(columns), starts), (len(columns), len(vocabulary) + 1))
