"""The stateless first stage: everything that can be learnt from one article alone."""

from dataclasses import dataclass
from hashlib import blake2b

import msgspec
import numpy as np

from kpe_core.arrays import Floats, Ids, Ints
from kpe_core.article import Article
from kpe_core.model.background import Seen, sightings
from kpe_core.model.folder import Model
from kpe_core.packing import pack
from kpe_core.text.candidates import Candidates, find_candidates
from kpe_core.text.house_words import NO_HOUSE_WORDS, HouseWords
from kpe_core.text.keyphrases import Mentions
from kpe_core.text.tokens import Tokens, tokenise

MAX_PHRASES = 400
"""That the linker is told of, so that a long article costs the window no more than a feature does."""
MAX_MENTIONS = 100
"""Of one phrase."""

T = dict(
    title_sim=2.0,
    title=6.0,
    sal=0.5,
    frag=0.15,
    head=0.0,
    tag=0.5,
    tag_eps=0.05,
    lead=0.0,
    sim_head=0.0,
    sim_frag=1.0,
    sim_tag=0.0,
    sim_lead=0.0,
    length=0.0, ownw=1.0, ratep=0.0,
)


class Document(msgspec.Struct, tag=True, array_like=True, gc=False):
    """An analysed version of an article. A withdrawal has no text and no phrases."""

    article: Article
    model: str
    unknown_share: float
    """Of its phrases, how many the model's corpus lacked. It rises as a model ages."""
    ids: Ids
    emphasis: Floats
    """For each phrase, how much it says about what the article is on: a term frequency."""
    merit: Floats
    """How good a keyphrase it looks from this article alone."""
    tagged: Floats
    """The tagger's probability."""
    bounds: Ints
    starts: Ints
    ends: Ints

    @property
    def mentions(self) -> Mentions:
        return Mentions(self.article, self.bounds, self.starts, self.ends)

    @property
    def in_title(self):
        return self.starts[self.bounds[:-1]] < len(self.article.title)

    @property
    def log_key(self) -> str:
        """Each version has a key of its own, so that a late old one cannot compact the live one away."""
        return f"article {self.article.id} {blake2b(pack(self.article), digest_size=8).hexdigest()}"


@dataclass(frozen=True)
class Analyser:
    model: Model
    words: HouseWords = NO_HOUSE_WORDS

    def __call__(self, article: Article) -> Document:
        if article.status != "usable":
            article = msgspec.structs.replace(article, title="", body="", anchors={}, url=None, source=None)
        tokens = tokenise(article, self.words)
        candidates = find_candidates(tokens)
        seen = self.model.background.lookup(candidates.ids)
        tagger = self.model.tagger
        tagged = tagger.probabilities(tokens, candidates, seen) if tagger else np.ones(len(candidates))
        return self.document(article, tokens, candidates, seen, tagged)

    def document(
        self, article: Article, tokens: Tokens, candidates: Candidates, seen: Ints, tagged: Floats
    ) -> Document:
        own = sightings(tokens, candidates)
        counts = candidates.counts
        in_title = own[:, Seen.IN_TITLE]
        whole = own[:, Seen.WHOLE] | (seen[:, Seen.WHOLE] > 0.05 * seen[:, Seen.AT_ALL])
        rate = (seen[:, Seen.WHOLE] + T["ownw"] * own[:, Seen.WHOLE]) / (seen[:, Seen.AT_ALL] + 1)
        standing = np.where(whole, np.minimum(rate + 0.05, 1) ** T["ratep"], T["frag"])
        headlined = (seen[:, Seen.IN_TITLE] + 0.3) / (seen[:, Seen.AT_ALL] + 3)
        lead = np.exp(-candidates.first[candidates.bounds[:-1]] / 100)
        size = (candidates.last - candidates.first + 1)[candidates.bounds[:-1]]
        emphasis = (1 + np.log(counts)) ** 0.6 * (1 + 1.5 * np.exp(-candidates.first[candidates.bounds[:-1]] / 150))
        merit = standing * headlined ** T["head"] * size ** T["length"]

        kept = np.arange(len(candidates))
        if len(kept) > MAX_PHRASES:
            kept = np.sort((-merit * emphasis * (tagged + 0.03) * self.model.background.idf(seen)).argsort(kind="stable")[:MAX_PHRASES])
        mentions = Mentions.of(article, tokens, candidates).subset(kept, MAX_MENTIONS)
        offset = np.min_scalar_type(len(article.text))
        return Document(
            article=article,
            model=self.model.version,
            unknown_share=float(len(seen) - np.count_nonzero(seen[:, Seen.AT_ALL])) / max(len(seen), 1),
            ids=candidates.ids[kept],
            emphasis=emphasis[kept].astype(np.float16),
            merit=merit[kept].astype(np.float16),
            tagged=tagged[kept].astype(np.float16),
            bounds=mentions.bounds.astype(np.uint16),
            starts=mentions.starts.astype(offset),
            ends=mentions.ends.astype(offset),
        )
