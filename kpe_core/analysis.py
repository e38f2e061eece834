"""The stateless first stage: everything that can be learnt from one article alone."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import pairwise

import msgspec
import numpy as np

from kpe_core.arrays import Bools, Floats, Ids, Ints
from kpe_core.article import Article
from kpe_core.model.background import Seen, sightings
from kpe_core.model.folder import Model
from kpe_core.packing import pack
from kpe_core.tagging.candidates import find_tag_candidates, is_noun_phrase
from kpe_core.tagging.shortlist import Option, assess
from kpe_core.tagging.sieve import MOST_MENTIONS
from kpe_core.text.candidates import Candidates
from kpe_core.text.facts import Facts, find_facts
from kpe_core.text.footer import footer_start
from kpe_core.text.fragments import bound_parts, broken_words
from kpe_core.text.house_words import NO_HOUSE_WORDS, HouseWords
from kpe_core.text.keyphrases import Mentions
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import Script, Tokens, tokenise_in_batches

MAX_PHRASES = 400
"""That the linker is told of, so that a long article costs the window no more than a feature does."""


class Document(msgspec.Struct, tag=True, array_like=True, gc=False):
    """An analysed version of an article, with an item in each array for each phrase. A withdrawal has none."""

    article: Article
    model: str
    unknown_share: float
    """Of its phrases, how many the model's corpus lacked. It rises as a model ages."""
    ids: Ids
    emphasis: Floats
    """A term frequency that also favours what comes early."""
    form: Floats
    """How well the phrase reads on its own."""
    tagged: Floats
    """About the probability that an editor would make it a tag. It is high for a private person's name too."""
    in_title: Bools
    bounds: Ints
    starts: Ints
    ends: Ints
    merit: Floats
    """What tags are ranked by, in 0 to 1. It is 0 only for a phrase that holds a private person's name."""
    kinds: Ints
    """Places in `KINDS`."""
    options: list[Option]
    """The few phrases that could be its tags."""
    facts: Facts
    ignored: tuple[tuple[int, int], ...] = ()
    """Stretches of the article's `text` that are boilerplate, and that the analysis took as blank."""

    @property
    def mentions(self) -> Mentions:
        return Mentions(self.article, self.bounds, self.starts, self.ends)

    def place(self, phrase_id: int) -> int:
        """In the arrays."""
        return bisect_left(self.ids.data, phrase_id)

    def spelling(self, phrase_id: int) -> str:
        first = self.bounds.item(self.place(phrase_id))
        return self.article.text[self.starts.item(first) : self.ends.item(first)]

    @property
    def log_key(self) -> str:
        """Each version has a key of its own, so that a late old one cannot compact the live one away."""
        return f"article {self.article.id} {blake2b(pack(self.article), digest_size=8).hexdigest()}"


@dataclass(frozen=True)
class Analyser:
    model: Model
    words: HouseWords = NO_HOUSE_WORDS
    use_tagger: bool = True
    use_aliases: bool = True

    def __call__(self, article: Article) -> Document:
        [document] = self.each([article])
        return document

    def each(self, articles: Iterable[Article]) -> Iterator[Document]:
        """The same documents as from a call for each, but sooner, as it reads ahead."""
        for tokens in tokenise_in_batches(map(_without_withdrawn_text, articles), self.words):
            yield from self.from_tokens(tokens)

    def attempt(self, articles: Sequence[Article]) -> list[Document | Exception]:
        """An article that makes the analysis raise takes no other with it."""
        try:
            return list(self.each(articles))
        except Exception as error:
            return [error] if len(articles) == 1 else [self.attempt([article])[0] for article in articles]

    def from_tokens(self, tokens: Tokens) -> Iterator[Document]:
        model, candidates = self.model, find_tag_candidates(tokens, self.model.tags.lexicon)
        first, last = (edge[candidates.bounds[:-1]] for edge in (candidates.first, candidates.last))
        owner, articles = candidates.owner, len(tokens.articles)
        footers = [start + footer_start(tokens.folded[start : stop - 1]) for start, stop in pairwise(tokens.offsets)]
        in_prose = tokens.start[first] < np.array(footers)[owner]
        tagged, merit, kinds, options = assess(
            model.tags, tokens, candidates, in_prose, self.use_tagger, self.use_aliases
        )

        seen, own = model.background.lookup(candidates.ids), sightings(tokens, candidates)
        earliness = 0.35 + np.exp(tokens.places(first) / -120)  # news says what matters first
        emphasis = (1 + np.log(candidates.counts)) ** 0.8 * earliness
        form = _form(tokens, candidates, own, seen)
        plain = is_noun_phrase(tokens, first, last)
        unknown = np.bincount(owner, plain & (seen[:, Seen.AT_ALL] == 0), articles)
        unknown_shares = (unknown / np.maximum(np.bincount(owner, plain, articles), 1)).tolist()

        shortlisted = np.zeros(len(candidates), bool)
        shortlisted[[option.place for own_options in options for option in own_options]] = True
        keep = (in_prose & plain) | shortlisted
        for crowded in (np.bincount(owner, keep) > MAX_PHRASES).nonzero()[0]:
            rivals = (keep & (owner == crowded)).nonzero()[0]
            worth = emphasis[rivals] * form[rivals] * (tagged[rivals] + 0.03) * model.background.idf(seen[rivals])
            keep[rivals[np.lexsort((-worth, ~shortlisted[rivals]))[MAX_PHRASES:]]] = False
        kept, new_places = keep.nonzero()[0], keep.cumsum() - 1
        candidates, in_title, kinds = candidates.subset(kept, MOST_MENTIONS), own[kept, Seen.IN_TITLE] > 0, kinds[kept]
        emphasis, form, tagged, merit = (values[kept].astype(np.float16) for values in (emphasis, form, tagged, merit))
        each = zip(Mentions.of(tokens, candidates), unknown_shares, options, find_facts(tokens), strict=True)
        for (phrases, mentions), unknown_share, own_options, facts in each:
            article = mentions.article
            offset = np.uint16 if len(article.title) + len(article.body) < 0xFFFF else np.uint32
            for option in own_options:
                option.place = new_places.item(option.place) - phrases.start
            yield Document(
                article=article,
                model=model.version,
                unknown_share=unknown_share,
                ids=candidates.ids[phrases],
                emphasis=emphasis[phrases],
                form=form[phrases],
                tagged=tagged[phrases],
                in_title=in_title[phrases],
                bounds=mentions.bounds.astype(np.uint16),
                starts=mentions.starts.astype(offset),
                ends=mentions.ends.astype(offset),
                merit=merit[phrases],
                kinds=kinds[phrases],
                options=own_options,
                facts=facts,
            )


def _without_withdrawn_text(article: Article) -> Article:
    if article.status == "usable":
        return article
    return msgspec.structs.replace(article, title="", body="", anchors={}, url=None, source=None)


def _form(tokens: Tokens, candidates: Candidates, own: Ints, seen: Ints) -> Floats:
    """In 0 to 1. Low for fragments and for credits, as told by the counts of the model's corpus."""
    articles = seen[:, Seen.AT_ALL]
    # Part of a compound can do if it stands alone elsewhere, above all a name: ライブドア in ライブドア社長.
    # But a part that is never anything else, though it is mentioned often, should give way to the whole.
    first, last = candidates.first[candidates.bounds[:-1]], candidates.last[candidates.bounds[:-1]]
    is_name = tokens.pos[last] >= Pos.PLACE.value
    alone_elsewhere = (seen[:, Seen.WHOLE] + 1) / (articles + 1)
    as_part = np.where(is_name, 0.8, 0.45) * (alone_elsewhere / np.minimum(candidates.counts, 3)) ** 0.2
    standing = np.where(own[:, Seen.WHOLE], 1, np.where(seen[:, Seen.WHOLE] > 0.05 * articles, as_part, 0.04))
    standing[bound_parts(tokens, candidates)] = 0.04
    standing[broken_words(tokens, candidates)] = 0.01
    # A phrase that many articles use and no headline does is a credit or a filler.
    headlined = np.minimum(10 * (seen[:, Seen.IN_TITLE] + 1) / (articles + 10), 1)
    # MeCab calls こと a noun, and cuts the like out of names in hiragana that it does not know.
    slight = (tokens.script[first] == Script.HIRAGANA.value) & (tokens.end[last] - tokens.start[first] <= 2)
    form: Floats = standing * np.sqrt(headlined) * np.where(slight & ~tokens.in_title[first], 0.01, 1)
    return form
