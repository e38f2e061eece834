"""The teachers, which see an article's neighbours and choose the phrases that the tagger must find without them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from kpe_core.arrays import Floats, Ids, Ints
from kpe_core.article import Article
from kpe_core.linking.settings import LinkSettings
from kpe_core.methods.nfidf import Neighbourhood
from kpe_core.methods.phrases import compounds
from kpe_core.model.background import Background, Seen, sightings
from kpe_core.model.folder import Model
from kpe_core.pipeline import link
from kpe_core.text.candidates import Candidates, find_candidates
from kpe_core.text.house_words import NO_HOUSE_WORDS
from kpe_core.text.keyphrases import Mentions
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import Tokens, tokenise
from kpe_core.training.spool import Spool
from kpe_core.training.tally import Tally

CONSENSUS_PHRASES = 5
PAPER_PHRASES = 10
LINKED_AT_ONCE = 10_000
"""Articles. The corpus is in order of time, so few stories are cut in two."""
_LEAST_STRETCHES = 8
TEACHERS_LINKING = LinkSettings(join_similarity=0.065)
"""Looser than what is published: a kindred event also shows which phrases carry over, and lessons are scarce."""
LONE_WEIGHT = 0.01
"""An article with no story had no neighbours to ask. It matters only to a corpus that has little else."""


class Lesson(NamedTuple):
    tokens: Tokens
    candidates: Candidates
    seen: Ints
    """The background counts that the tagger is shown."""
    chosen: list[int]
    """Places in `candidates`, best first."""
    weight: float
    """How often it should be drawn."""


def story_consensus(corpus: Spool[Article], model: Model, most: int | None = None) -> Iterator[list[Lesson]]:
    """Let the pipeline find the stories. Each article is taught what its story shares.

    Of a corpus with more than `most` articles, only that many are read, in stretches spread evenly over it.
    """
    most = min(most or len(corpus), len(corpus))
    blocks = max(-(-most // LINKED_AT_ONCE), _LEAST_STRETCHES if most < len(corpus) else 1)
    for stretch in np.array_split(np.arange(len(corpus)), blocks):
        block = stretch[: -(-most // blocks)]
        stories = defaultdict(list)
        for id_, linked in link(
            map(corpus.__getitem__, block.tolist()), model=model, settings=TEACHERS_LINKING
        ).items():
            stories[linked.story_id].append(int(id_))
        for places in stories.values():
            yield list(_teach_story([corpus[place] for place in places], model.background))


def _teach_story(articles: Sequence[Article], background: Background) -> Iterator[Lesson]:
    members, story, mentions = [], Tally(len(Seen)), Tally(1)
    for article in articles:
        candidates = find_candidates(tokens := tokenise(article))
        own = sightings(tokens, candidates)
        story.add(candidates.ids, own)
        mentions.add(candidates.ids, (candidates.counts + 2 * own[:, Seen.IN_TITLE])[:, None])
        members.append((tokens, candidates, own))
    # A daily column with its boilerplate must not outweigh the news.
    weight = len(members) ** -0.5 if len(members) > 1 else LONE_WEIGHT

    for tokens, candidates, own in members:
        # Count as if the corpus lacked this story, as it will lack tomorrow's. Otherwise a name that few articles
        # have gives the answer away: they are the story.
        shared = story.lookup(candidates.ids)
        seen = background.lookup(candidates.ids) - shared
        seen = np.where(seen[:, [Seen.AT_ALL]] > 1, seen.clip(0), 0)
        holders = shared[:, Seen.AT_ALL]
        salience = mentions.lookup(candidates.ids)[:, 0] / holders
        scores = holders**2 * salience * _promise(tokens, candidates, own, shared, seen)
        ranking = (-scores).argsort(kind="stable")
        ranking = ranking[holders[ranking] >= min(len(members), 2)]
        [(_, written)] = Mentions.of(tokens, candidates)
        distinct = written.distinct(ranking.tolist(), NO_HOUSE_WORDS.block)
        yield Lesson(tokens, candidates, seen, [phrase for phrase, _ in islice(distinct, CONSENSUS_PHRASES)], weight)


def _promise(tokens: Tokens, candidates: Candidates, own: Ints, shared: Ints, seen: Ints) -> Floats:
    """Of the phrases that a story shares, which its articles could agree on without seeing each other.

    Those are rare, short and early, and names rather than actions. They must also read well: whole, and of a kind
    that gets into headlines, as a credit never does.
    """
    first, last = candidates.first[candidates.bounds[:-1]], candidates.last[candidates.bounds[:-1]]
    articles = seen[:, Seen.AT_ALL]
    name = tokens.pos[first] >= Pos.PLACE
    whole_elsewhere = seen[:, Seen.WHOLE] > 0.05 * articles
    # 富山 out of 富山県警 will do, but 中央 out of 中央銀行 will not, though both are whole in other stories.
    stands_alone = (shared[:, Seen.WHOLE] > 0) | (name & whole_elsewhere)
    promise: Floats = np.exp(
        -0.8 * np.log(articles + 10)
        - 0.5 * np.log(last - first + 1)
        - 0.35 * np.log(first + 10)
        + 0.3 * name
        - 0.6 * (tokens.pos[last] == Pos.VERBAL_NOUN)
        + 3.0 * stands_alone
        + 0.5 * own[:, Seen.WHOLE]
        + 0.5 * own[:, Seen.IN_TITLE]
        + 0.5 * np.log((seen[:, Seen.IN_TITLE] + 0.3) / (articles + 3))
    )
    return promise


def plain_nfidf(corpus: Spool[Article], model: Model) -> Iterator[list[Lesson]]:
    """The paper's teacher. It knows no stories, so each article stands alone."""

    def analysed() -> Iterator[tuple[Tokens, Candidates, Ints, Ids, Floats]]:
        """Last come the whole noun phrases, which are the paper's candidates, and the article's vector."""
        for tokens in map(tokenise, corpus):
            candidates = find_candidates(tokens)
            seen = model.background.lookup(candidates.ids)
            vector = model.encoder.encode(candidates.ids, model.background.weights(candidates.counts, seen))
            yield tokens, candidates, seen, compounds(tokens, candidates).ids, vector

    near = Neighbourhood((ids, vector) for *_, ids, vector in analysed())
    for place, (tokens, candidates, seen, ids, vector) in enumerate(analysed()):
        scores = near.holders(ids, vector, own=place) * near.frequencies.idf(ids)
        best = (-scores).argsort(kind="stable")[: min(PAPER_PHRASES, np.count_nonzero(scores))]
        yield [Lesson(tokens, candidates, seen, candidates.ids.searchsorted(ids[best]).tolist(), 1.0)]
