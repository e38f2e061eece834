"""What is learnt from articles with no labels: how common each term is, and which texts are on one subject."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kpe_core.arrays import Ints, distinct, find
from kpe_core.article import Article
from kpe_core.model.stories import TermCounts, emphasis
from kpe_core.text.facts import TERM, Facts, Kind, find_facts
from kpe_core.text.tokens import tokenise_in_batches

type Terms = NDArray[Any]
"""An article's array of `facts.TERM`."""

_LEAST_HOLDERS, _MOST_TERMS = 3, 300_000
_FORMULA_SHARE, _LEAST_FOR_FORMULA = 0.004, 20
_MOST_READ = 1500  # characters, which hold more tokens than `find_facts` reads
_AT_ONCE, _AROUND = 500, 2000
_NEIGHBOURS = 4
_RELATED, _COPIED = 0.15, 0.85


def facts_of(articles: Iterable[Article]) -> list[Facts]:
    shortened = (replace(article, body=article.body[:_MOST_READ]) for article in articles)
    return [facts for tokens in tokenise_in_batches(shortened) for facts in find_facts(tokens)]


def terms_of(articles: Iterable[Article]) -> list[Terms]:
    return [np.frombuffer(facts.terms, TERM) for facts in facts_of(articles)]


def count_terms(articles: Sequence[Facts], before: TermCounts | None) -> TermCounts:
    """These articles' counts, on top of any earlier ones."""
    cases = [np.frombuffer(facts.terms, TERM)["id"] for facts in articles if facts.case]
    formula, uses = np.unique(np.concatenate([np.empty(0, np.uint32), *cases]), return_counts=True)
    formula = formula[uses >= max(_FORMULA_SHARE * len(cases), _LEAST_FOR_FORMULA)]
    formula = np.union1d(formula, before.formula) if before else formula

    texts = [np.frombuffer(facts.terms, TERM) for facts in articles]
    ids, holders = np.concatenate([np.empty(0, TERM), *texts])["id"], np.ones(sum(map(len, texts)))
    if before:
        ids, holders = np.concatenate([ids, before.ids]), np.concatenate([holders, before.holders])
    ids, places = distinct(ids)
    totals = np.bincount(places, holders).astype(np.int32)
    commonest = (-totals).argsort(kind="stable")[:_MOST_TERMS]
    kept = np.sort(commonest[totals[commonest] >= _LEAST_HOLDERS])
    return TermCounts(len(texts) + (before.articles if before else 0), ids[kept], totals[kept], formula)


def encoder_pairs(
    feeds: Sequence[Sequence[Article]], facts: Sequence[list[Facts]], counts: TermCounts
) -> tuple[list[Terms], Ints]:
    """Texts, and pairs of places among them: a headline with its own body, and with the articles most like its own."""
    texts, pairs = list[Terms](), [np.empty((0, 2), np.intp)]
    for articles, own in zip(feeds, facts, strict=True):
        whole = [np.frombuffer(each.terms, TERM) for each in own]
        parted = np.array([at for at, article in enumerate(articles) if article.title and article.body], np.intp)
        whole_at = len(texts) + np.arange(len(whole))
        title_at = whole_at.copy()
        title_at[parted] = len(texts) + len(whole) + np.arange(len(parted))
        texts += whole
        texts += terms_of(replace(articles[at], body="") for at in parted.tolist())
        texts += terms_of(replace(articles[at], title="") for at in parted.tolist())
        pairs += [np.column_stack([title_at[parted], title_at[parted] + len(parted)])] * 2
        pairs += [np.column_stack([title_at[ours], whole_at[theirs]]) for ours, theirs in _neighbours(whole, counts)]
    return texts, np.concatenate(pairs)


def _neighbours(texts: Sequence[Terms], counts: TermCounts) -> Iterator[tuple[Ints, Ints]]:
    """Pairs of articles, near each other in a feed, that share rare terms and are no copies."""
    if len(texts) <= _NEIGHBOURS:
        return
    terms, owner = np.concatenate(texts), np.arange(len(texts)).repeat(list(map(len, texts)))
    at, known = find(counts.ids, terms["id"])
    weights = np.sqrt(emphasis(terms["zone"], terms["count"])) * np.log(
        counts.articles / (counts.holders[at] * known + 1)
    )
    weights[terms["kind"] <= Kind.LETTERS] /= 2
    weights /= np.sqrt(np.bincount(owner, weights**2))[owner] + 1e-9
    ids, columns = distinct(terms["id"])
    matrix = csr_array((weights.astype(np.float32), (owner, columns)), (len(texts), len(ids) + 1))
    for start in range(0, len(texts), _AT_ONCE):
        first = max(start - _AROUND, 0)
        cosines = (matrix[start : start + _AT_ONCE] @ matrix[first : start + _AT_ONCE + _AROUND].T).toarray()
        cosines[cosines > _COPIED] = 0
        closest = cosines.argpartition(-_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS:]
        rows, ranks = (np.take_along_axis(cosines, closest, axis=1) > _RELATED).nonzero()
        yield start + rows, first + closest[rows, ranks]
