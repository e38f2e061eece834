"""The lexicon's counts, in all and as they would be without one week."""

from collections.abc import Iterable

import numpy as np

from kpe_core.arrays import Bools, Ints
from kpe_core.model.lexicon import Count, Lexicon
from kpe_core.tagging.candidates import find_tag_candidates, is_noun_phrase
from kpe_core.text.tokens import Tokens, tokenise
from kpe_core.training.tags.labels import TagLabels, TrainingArticle, ids_of, locate
from kpe_core.training.tally import Tally

MOST_PHRASES = 2_000_000
EMPTY = Lexicon(0, np.zeros(1, np.uint32), np.zeros((1, len(Count)), np.int32), np.empty(0, np.uint32))


def count_phrases(items: Iterable[TrainingArticle], base: Lexicon = EMPTY) -> Lexicon:
    """The counts of these articles, added to those of `base`."""
    tally, openers, articles = Tally(len(Count)), set(base.openers.tolist()), base.articles
    tally.add(base.ids, base.counts.astype(np.int32))
    for item in items:
        if len(tokens := tokenise(item.article)):
            _count_article(tally, tokens, item.labels)
            openers |= _openers(tokens, item.labels)
            articles += 1
    return Lexicon(articles, *tally.commonest(0, 10 * MOST_PHRASES), np.array(sorted(openers), np.uint32))


def pruned(lexicon: Lexicon) -> Lexicon:
    """Without the phrases that one article has and no editor chose, which are most of them."""
    kept = _worth_keeping(lexicon.counts).nonzero()[0]
    kept = np.union1d(kept[(-lexicon.counts[kept, Count.SEEN]).argsort(kind="stable")[:MOST_PHRASES]], [0])
    return Lexicon(lexicon.articles, lexicon.ids[kept], lexicon.counts[kept], lexicon.openers)


def without(lexicon: Lexicon, week: Lexicon) -> Lexicon:
    """The ranker must learn from counts that lack an article's own week, as tomorrow's will be missing from them."""
    counts = lexicon.counts - week.lookup(lexicon.ids)
    counts *= _worth_keeping(counts)[:, None]
    return Lexicon(max(lexicon.articles - week.articles, 1), lexicon.ids, counts, lexicon.openers)


def _worth_keeping(counts: Ints) -> Bools:
    kept: Bools = (counts[:, Count.SEEN] > 1) | (counts[:, Count.TAG] > 0)
    return kept


def _count_article(tally: Tally, tokens: Tokens, labels: TagLabels) -> None:
    candidates = find_tag_candidates(tokens, EMPTY)
    firsts, ids = candidates.bounds[:-1], candidates.ids
    counts = np.zeros((len(ids), len(Count)), np.int32)
    counts[:, Count.SEEN] = 1
    counts[:, Count.WHOLE] = np.logical_or.reduceat(candidates.whole, firsts)
    counts[:, Count.IN_BODY] = ~tokens.in_title[candidates.first[candidates.bounds[1:] - 1]]
    counts[:, Count.HEADLINED] = counts[:, Count.IN_BODY] & tokens.in_title[candidates.first[firsts]]
    counts[:, Count.REPEATED] = counts[:, Count.IN_BODY] & (candidates.counts > 1)
    tally.add(ids, counts)
    if labels.key:
        offered = np.union1d(ids, ids_of(labels.tags))
        counts = np.zeros((len(offered), len(Count)), np.int32)
        counts[:, Count.OFFERED] = 1
        for column, tags in (Count.TAG, labels.tags), (Count.KEY, labels.key), (Count.SUBJECT, labels.key[:1]):
            counts[:, column] = np.isin(offered, ids_of(tags))
        tally.add(offered, counts)


def _openers(tokens: Tokens, labels: TagLabels) -> set[int]:
    mentions = (locate(tokens, spelling) for spellings in labels.tags for spelling in spellings)
    return {
        word for first, last in mentions for word in tokens.word[first[~is_noun_phrase(tokens, first, last)]].tolist()
    }
