"""The stateless first stage: everything that can be learnt from one article alone."""

from bisect import bisect_left
from dataclasses import dataclass
from hashlib import blake2b

import msgspec
import numpy as np

from kpe_core.arrays import Bools, Floats, Ids, Ints
from kpe_core.article import Article
from kpe_core.model.background import Seen, sightings
from kpe_core.model.folder import Model
from kpe_core.packing import pack
from kpe_core.text.candidates import Candidates, find_candidates
from kpe_core.text.footer import footer_start
from kpe_core.text.fragments import bound_parts, broken_words
from kpe_core.text.house_words import NO_HOUSE_WORDS, HouseWords
from kpe_core.text.keyphrases import Mentions
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import Script, Tokens, tokenise

MAX_PHRASES = 400
"""That the linker is told of, so that a long article costs the window no more than a feature does."""
MAX_MENTIONS = 100
"""Of one phrase."""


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
    """The tagger's probability; with no tagger, a guess from emphasis and form."""
    in_title: Bools
    bounds: Ints
    starts: Ints
    ends: Ints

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

    def __call__(self, article: Article) -> Document:
        if article.status != "usable":
            article = msgspec.structs.replace(article, title="", body="", anchors={}, url=None, source=None)
        return self.from_tokens(article, tokenise(article, self.words))

    def from_tokens(self, article: Article, tokens: Tokens) -> Document:
        model, candidates = self.model, find_candidates(tokens)
        seen, own = model.background.lookup(candidates.ids), sightings(tokens, candidates)
        first = candidates.first[candidates.bounds[:-1]]
        earliness = 0.35 + np.exp(first / -120)  # news says what matters first
        emphasis = (1 + np.log(candidates.counts)) ** 0.8 * earliness
        form = _form(tokens, candidates, own, seen)
        if model.tagger:
            tagged = model.tagger.probabilities(tokens, candidates, seen)
        else:
            tagged = form * (emphasis / emphasis.max(initial=1)) ** 4

        kept = (tokens.start[first] < footer_start(tokens.folded)).nonzero()[0]
        if len(kept) > MAX_PHRASES:
            worth = emphasis * form * (tagged + 0.03) * model.background.idf(seen)
            kept = np.sort(kept[(-worth[kept]).argsort(kind="stable")[:MAX_PHRASES]])
        mentions = Mentions.of(article, tokens, candidates).subset(kept, MAX_MENTIONS)
        offset = np.uint16 if len(article.title) + len(article.body) < 0xFFFF else np.uint32
        return Document(
            article=article,
            model=model.version,
            unknown_share=float(len(seen) - np.count_nonzero(seen[:, Seen.AT_ALL])) / max(len(seen), 1),
            ids=candidates.ids[kept],
            emphasis=emphasis[kept].astype(np.float16),
            form=form[kept].astype(np.float16),
            tagged=tagged[kept].astype(np.float16),
            in_title=own[kept, Seen.IN_TITLE] > 0,
            bounds=mentions.bounds.astype(np.uint16),
            starts=mentions.starts.astype(offset),
            ends=mentions.ends.astype(offset),
        )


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
    form: Floats = standing * np.sqrt(headlined) * np.where(slight & (first >= tokens.title_length), 0.01, 1)
    return form
