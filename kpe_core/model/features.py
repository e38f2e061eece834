"""What the tagger's network reads of an article. Training and serving both go through here.

Tomorrow's names are unknown words, so the network leans on how a phrase behaves, in this article and in the
background corpus, more than on which phrase it is.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kpe_core.arrays import Floats, Ids, Ints
from kpe_core.model.background import Seen
from kpe_core.model.crf import places_in_runs
from kpe_core.model.vocabulary import rows_of
from kpe_core.text.candidates import Candidates
from kpe_core.text.mecab import Pos, pos_by_context
from kpe_core.text.tokens import Script, Tokens

PHRASE_FEATURES = 16
TOKEN_FEATURES = 5
SLOTS = 6
"""The candidates that a token is told of: those of 1, 2 and more tokens that start at it, then that end at it."""


class Features(NamedTuple):
    """The network's inputs, by name."""

    words: Ints
    """(tokens): rows of the vocabulary."""
    classes: Ints
    """(tokens, kinds): see `class_sizes`."""
    numbers: Floats
    """(tokens, TOKEN_FEATURES)."""
    slots: Ints
    """(tokens, SLOTS): rows of `phrases`, or 0."""
    phrases: Floats
    """(phrases + 1, PHRASE_FEATURES)."""


class Reading(NamedTuple):
    """Articles as the tagger sees them: only the tokens that it reads."""

    features: list[Features]
    """Of each article. The rest is of all, end to end."""
    places: Ints
    """Each token's place in its run."""
    first: Ints
    last: Ints
    """Of each mention of a candidate."""


def class_sizes() -> list[int]:
    """A token's part of speech, script and context id, and the context ids of the tokens on either side."""
    return [len(Pos), len(Script), *[len(pos_by_context())] * 3]


@dataclass(slots=True)
class Featuriser:
    vocabulary: Ids
    words_only: bool
    """As in the paper: read every token, and nothing of it but the word. Otherwise read only those of candidates."""

    def __call__(self, tokens: Tokens, candidates: Candidates, seen: Ints) -> Reading:
        """There must be a candidate. `seen` holds their background counts."""
        every = np.arange(len(tokens))
        reach = np.zeros(len(tokens) + 1, np.intp)  # how far the mentions that start before a token extend
        np.maximum.at(reach, candidates.first + 1, candidates.last + 1)
        np.maximum.accumulate(reach, out=reach)
        read = every if self.words_only else (reach[1:] > every).nonzero()[0]
        first = read.searchsorted(candidates.first)
        last = first + (candidates.last - candidates.first)
        places = places_in_runs(reach[read] > read)

        classes = np.empty((len(read), 5), np.int32)
        classes[:, 0] = tokens.pos[read]
        classes[:, 1] = tokens.script[read]
        classes[:, 2] = tokens.context[read]
        owner = tokens.owner[read]
        beginning, end = tokens.bounds[owner], tokens.bounds[owner + 1]
        classes[:, 3] = tokens.context[np.maximum(read - 1, beginning)]
        classes[:, 4] = tokens.context[np.minimum(read + 1, end - 1)]

        numbers = np.empty((len(read), TOKEN_FEATURES), np.float32)
        numbers[:, 0] = tokens.in_title[read]
        numbers[:, 1] = tokens.sentence[read]
        numbers[:, 2] = places
        numbers[:, 3] = (tokens.end - tokens.start)[read]
        numbers[:, 4] = end - read

        by_article = candidates.by_article(tokens)
        phrases, rank = _describe_phrases(tokens, candidates, by_article, seen)
        # Where several long candidates start or end at one token, the most salient takes the slot.
        slots = np.zeros(len(read) * SLOTS, np.intp)
        kind, ranks = np.minimum(last - first, 2), rank.repeat(candidates.counts)
        np.maximum.at(slots, first * SLOTS + kind, ranks)
        np.maximum.at(slots, last * SLOTS + kind + 3, ranks)

        by_token = rows_of(tokens.word[read], self.vocabulary), classes, np.log(numbers + 1), slots.reshape(-1, SLOTS)
        token_spans = pairwise(read.searchsorted(tokens.bounds).tolist())
        row_spans = pairwise((by_article + np.arange(len(by_article))).tolist())
        features = [
            Features._make([*(array[start:stop] for array in by_token), phrases[slice(*rows)]])
            for (start, stop), rows in zip(token_spans, row_spans, strict=True)
        ]
        return Reading(features, places, first, last)


_PROPER = int(Pos.PLACE)  # numpy takes microseconds to compare with an enum


def _describe_phrases(tokens: Tokens, candidates: Candidates, by_article: Ints, seen: Ints) -> tuple[Floats, Ints]:
    """For each article a row of zeros, then one for each phrase, the least salient first; and which of those each has.

    In logs, a rate is a difference.
    """
    firsts, counts, owner = candidates.bounds[:-1], candidates.counts, candidates.owner
    first, last = candidates.first[firsts], candidates.last[firsts]
    sentences = tokens.sentence[candidates.first]
    in_title = tokens.in_title[first]
    whole = np.add.reduceat(candidates.whole, firsts, dtype=np.intp)
    # A rough guess, so that the network can weigh a phrase against the rest of its article.
    salience = (counts + whole + 4 * in_title) / np.log(seen[:, Seen.AT_ALL] + 20.0)
    order = np.lexsort((salience, owner))
    overall = np.empty(len(order), np.intp)
    overall[order] = np.arange(1, len(order) + 1)

    table = np.empty((PHRASE_FEATURES, len(order)), np.float32)
    table[:4] = seen.T
    table[4] = counts
    table[5] = whole
    table[6] = in_title
    table[7] = np.add.reduceat(sentences == 1, firsts, dtype=np.intp)
    table[8] = tokens.places(first)
    table[9] = sentences[candidates.bounds[1:] - 1] - sentences[firsts]
    table[10] = last - first
    table[11] = tokens.end[last] - tokens.start[first]
    table[12] = by_article[owner + 1] - overall
    table[13] = tokens.sentence[tokens.bounds[owner + 1] - 1]
    proper = tokens.pos >= _PROPER
    table[14] = proper[first]
    table[15] = proper[last]
    rows = np.zeros((len(order) + len(tokens.articles), PHRASE_FEATURES), np.float32)
    rows[overall + owner] = np.log(table + 1).T
    return rows, overall - by_article[owner]
