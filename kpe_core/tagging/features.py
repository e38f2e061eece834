"""What the ranker reads of each phrase. Training and serving both go through here.

Sums over a batch are taken only of whole numbers, or within one article, so that no figure depends on the batch.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from kpe_core.arrays import Bools, Floats, Ints, owners, ranges
from kpe_core.model.lexicon import Count, Lexicon
from kpe_core.model.network import Inputs
from kpe_core.model.vectors import WordVectors
from kpe_core.tagging.names import Names
from kpe_core.tagging.signs import People
from kpe_core.tagging.words import Cue, Words
from kpe_core.text.candidates import Candidates
from kpe_core.text.mecab import Pos, pos_by_context
from kpe_core.text.normalise import name_of
from kpe_core.text.tokens import Script, Tokens

WORDS, RIVALRIES = 5, 3
_BUCKETS = 4096  # for counting words and characters within an article; a clash only blurs a feature
_TOPIC_SIZE = 12

_name_of = lru_cache(1 << 14)(name_of)

type Column = Floats | Ints | Bools


def class_sizes() -> list[int]:
    """The context ids of a phrase's first and last token, and of the tokens on either side; its scripts."""
    return [*[len(pos_by_context())] * 4, len(Script), len(Script)]


class Features:
    """Each group of features is a method that yields its columns."""

    def __init__(self, tokens: Tokens, words: Words, candidates: Candidates, names: Names) -> None:
        self.tokens, self.words, self.candidates, self.names = tokens, words, candidates, names
        self._texts = [article.text for article in tokens.articles]
        self.firsts, self.counts = candidates.bounds[:-1], candidates.counts
        self.first, self.last = candidates.first[self.firsts], candidates.last[self.firsts]
        """Of each phrase's first mention."""
        self.size = self.last - self.first + 1
        self.members, self.member_starts = ranges(self.first, self.size), self.size.cumsum() - self.size
        """The tokens of those mentions, end to end."""
        self.in_title = tokens.in_title[self.first]
        # A headline has no grammar to go by, so neighbours are read in the body where that is possible.
        self.titled = self._sum(tokens.in_title[candidates.first])
        self.typical = self.firsts + np.minimum(self.titled, self.counts - 1)
        self.bucket = tokens.owner * _BUCKETS + tokens.word % _BUCKETS
        self.people = People.of(tokens, words, names)

    def inputs(self, lexicon: Lexicon, vectors: WordVectors) -> Inputs:
        tokens, row = self.tokens, self.words.row
        own_row, own_rarity = vectors.lookup(self.candidates.ids)
        seen = lexicon.lookup(self.candidates.ids)
        idf = np.log((lexicon.articles + 10) / (seen[:, Count.SEEN] + 2.0))
        columns = [
            *self._mentions(),
            *self._neighbours(),
            *self._words(own_rarity),
            *self._counts(seen, lexicon.articles),
            *self._counts(lexicon.lookup(tokens.word[self.last]), lexicon.articles),
            *self._standing(idf),
            *self._names(),
            *self._people(),
            *self._meaning(vectors, idf),
        ]
        first, last = self.candidates.first[self.typical], self.candidates.last[self.typical]
        before, after = self.words.previous[first], self.words.following[last]
        classes = [tokens.context[first], tokens.context[last]]
        classes += [self.words.context[before], self.words.context[after]]
        classes += [tokens.script[first], tokens.script[last]]
        return Inputs(
            np.array(columns, np.float32).T.copy(),
            np.stack([row[last], own_row, row[first], row[before], row[after]], axis=1, dtype=np.int32),
            np.stack(classes, axis=1, dtype=np.int32),
        )

    def key(self, phrase: int) -> str:
        return self.tokens.key(self.first.item(phrase), self.last.item(phrase))

    def word_keys(self, phrase: int) -> list[str]:
        return [self.tokens.key(at, at) for at in range(self.first.item(phrase), self.last.item(phrase) + 1)]

    def name(self, phrase: int, last: int | None = None) -> str:
        """The form to show of a phrase's first mention, up to the token `last`."""
        tokens, first = self.tokens, self.first.item(phrase)
        end = tokens.text_end.item(self.last.item(phrase) if last is None else last)
        return _name_of(self._texts[tokens.owner.item(first)][tokens.text_start.item(first) : end])

    def is_titled(self) -> Bools:
        """Which phrases are a name with an office, and so a public person however odd the name: 大河内議員."""
        titled: Bools = (self.people.word[self.first] > 0) & (self.words.cue[self.last] == Cue.OFFICE.value)
        return titled

    def rivals(self) -> Ints:
        """(RIVALRIES, phrases): each one's group by article, by first word and by last word, named by a member."""
        owner, rivals = self.candidates.owner, np.empty((RIVALRIES, len(self.counts)), np.int64)
        rivals[0] = owner.searchsorted(owner)
        chosen = np.empty(len(self.tokens.articles) * _BUCKETS, np.int32)
        for row, edge in (1, self.first), (2, self.last):
            chosen[self.bucket[edge]] = np.arange(len(edge))
            rivals[row] = chosen[self.bucket[edge]]
        return rivals

    def _mentions(self) -> Iterator[Column]:
        """How often and where the article has the phrase."""
        tokens, candidates, owner = self.tokens, self.candidates, self.candidates.owner
        sentence, length = tokens.sentence[candidates.first], np.diff(tokens.bounds)[owner]
        title_size = np.bincount(tokens.owner, tokens.in_title)[owner]
        place, in_body = tokens.places(self.first), self.counts > self.titled
        body_place = (tokens.places(candidates.first[self.typical]) - title_size) * in_body
        yield from (np.log(self.counts), self.counts == 1, self.counts / (length + 30))
        yield from (self.in_title, in_body, self.in_title & in_body, self._sum(sentence == 1) > 0)
        yield from (np.log1p(place), np.log1p(body_place), body_place / length, np.log1p(sentence[self.typical]))
        yield (candidates.first[candidates.bounds[1:] - 1] - self.first) / length
        yield from (np.log(length), length == title_size, place == 0, place + self.size == title_size)
        yield self.in_title * place / (title_size + 1)

    def _neighbours(self) -> Iterator[Column]:
        """Whether it stands alone, and beside which words."""
        tokens, candidates, counts = self.tokens, self.candidates, self.counts
        first, last, continues = candidates.first, candidates.last, self.words.continues
        whole = self._sum(candidates.whole)
        yield from (np.log1p(whole), whole / counts, self.in_title & candidates.whole[self.firsts])
        spaced = np.append(~tokens.adjoins, True)
        yield from (self.in_title & spaced[self.first], self.in_title & spaced[self.last + 1])
        for joined, neighbour in (continues[first], first - 1), (continues[last + 1], last + 1):
            word = tokens.word.take(neighbour, mode="wrap") * joined
            least = np.minimum.reduceat(word, self.firsts)
            yield self._sum(joined) / counts
            yield ((least > 0) & (least == np.maximum.reduceat(word, self.firsts))) * np.log(counts)
        run = (~continues).cumsum()
        enclosing = np.zeros(len(run) + 1)  # how often the article has each whole run
        enclosing[run[first[candidates.whole]]] = counts.repeat(counts)[candidates.whole]
        yield np.log1p(np.maximum.reduceat(enclosing[run[first]] * ~candidates.whole, self.firsts))
        phrase = owners(candidates.bounds)
        for beside, cues in (self.words.previous[first], Cue.HONORIFIC), (self.words.following[last], Cue.CALLING):
            cue = self.words.cue[beside]
            found = np.bincount(cue * len(counts) + phrase, minlength=len(Cue) * len(counts))
            yield from found.reshape(len(Cue), -1)[1:cues] / counts

    def _words(self, own_rarity: Ints) -> Iterator[Column]:
        """What it is made of, and how much of that the headline and the rest of the article have."""
        tokens, words, members, size = self.tokens, self.words, self.members, self.size
        start, end = tokens.start[self.first], tokens.end[self.last]
        yield from (np.log(size), size == 1, np.log(end - start), end - start <= 2, own_rarity, own_rarity == 0)
        pos, rarity = tokens.pos[members], np.where(words.row > 0, words.rarity, 140)
        for wanted in (
            Pos.PLACE,
            Pos.PERSON,
            Pos.PROPER_NOUN,
            Pos.NUMBER,
            Pos.VERBAL_NOUN,
            Pos.ADVERBIAL_NOUN,
            Pos.OTHER,
        ):
            yield self._share(pos == wanted.value)
        yield self._share(tokens.script[members] == Script.KATAKANA.value)
        yield from (rarity[self.first], rarity[self.last], np.maximum.reduceat(rarity[members], self.member_starts))

        buckets, bucket = len(tokens.articles) * _BUCKETS, self.bucket[members]
        frequency = np.log(np.bincount(self.bucket, minlength=buckets)[bucket])
        yield from (self._share(frequency), np.minimum.reduceat(frequency, self.member_starts))
        yield from (frequency[self.member_starts], frequency[self.member_starts + size - 1])
        for part in tokens.in_title, tokens.sentence == 1:
            present = np.zeros(buckets, bool)
            present[self.bucket[part]] = True
            yield self._share(present[bucket])
        characters = owners(np.array(tokens.offsets))[:-1] * _BUCKETS + words.codes % _BUCKETS
        title = tokens.in_title.nonzero()[0]
        present = np.zeros(buckets, bool)
        present[characters[ranges(tokens.start[title], tokens.end[title] - tokens.start[title])]] = True
        shared = np.append(0, present[characters].cumsum())
        yield (shared[end] - shared[start]) / (end - start)

    def _counts(self, counts: Ints, articles: int) -> Iterator[Column]:
        """What the training text and its editors made of a phrase. The rates are smoothed towards the usual ones."""
        seen, whole, in_body, headlined, repeated, offered, tag, key, subject = counts.T.astype(np.float32)
        yield from (np.log((seen + 1) / articles), seen == 0, (whole + 1) / (seen + 2))
        yield from ((headlined + 0.6) / (in_body + 3), (repeated + 0.6) / (in_body + 3), np.log1p(offered))
        yield from ((tag + 0.3) / (offered + 1.5), (key + 0.15) / (offered + 1.5), (subject + 0.1) / (offered + 2))

    def _standing(self, idf: Floats) -> Iterator[Column]:
        """How it compares with the article's other phrases."""
        owner, starts = self.candidates.owner, self.candidates.by_article(self.tokens)
        whole = self._sum(self.candidates.whole)
        for values in self.counts.astype(float), (self.counts + whole + 3 * self.in_title) * idf:
            np.maximum.at(greatest := np.full(len(starts), 1e-3), owner, values)
            yield values / greatest[owner]
        rank = np.empty(len(owner))
        rank[np.lexsort((-values, owner))] = np.arange(len(owner))
        yield np.log1p(rank - starts[owner])

    def _names(self) -> Iterator[Column]:
        """Whether the tagger takes it for a name, of which kind, or for a piece of one."""
        first, last, names = self.candidates.first, self.candidates.last, self.names
        yield from (self._sum(names.exact) / self.counts, np.maximum.reduceat(names.exact, self.firsts))
        for values in names.crossed[first], names.crossed[last + 1]:
            yield self._sum(values) / self.counts
        for edge in first, last:
            yield from np.add.reduceat(names.kinds.take(edge, axis=0).T.copy(), self.firsts, axis=1) / self.counts

    def _people(self) -> Iterator[Column]:
        """How the article speaks of the person whom it names, if it names one."""
        signs = self.people.signs.take(self.people.word[self.members], axis=0).T.copy()
        yield from np.maximum.reduceat(signs, self.member_starts, axis=1)

    def _meaning(self, vectors: WordVectors, idf: Floats) -> Iterator[Column]:
        """The phrase's vector, and how near that is to the headline's and the article's."""
        words, owner = self.words, self.candidates.owner
        middle = np.where(self.size > 2, (self.first + self.last) // 2, len(self.tokens))
        first, inner, last = (
            vectors.table.take(words.row[at], axis=0) * np.maximum(words.rarity[at] - 45, 5).astype(np.float32)[:, None]
            for at in (self.first, middle, self.last)
        )
        phrase = _unit_rows(first + inner + last)
        opens = np.diff(owner, prepend=-1) > 0
        for weights in self.in_title, self.counts * idf / self.size:
            sums = np.add.reduceat(phrase * weights.astype(np.float32)[:, None], opens.nonzero()[0])
            whole = _unit_rows(sums)[opens.cumsum() - 1]
            yield np.einsum("ij,ij->i", phrase, whole)
        yield from whole[:, :_TOPIC_SIZE].T
        yield from phrase.T

    def _sum(self, values: Column) -> Floats:
        """Over each phrase's mentions."""
        sums: Floats = np.add.reduceat(values, self.firsts, dtype=np.intp if values.dtype == bool else None)
        return sums

    def _share(self, values: Column) -> Floats:
        """The mean over each phrase's words."""
        means: Floats = np.add.reduceat(values, self.member_starts, dtype=np.float32) / self.size
        return means


def _unit_rows(table: Floats) -> Floats:
    scaled: Floats = table / np.sqrt(np.einsum("ij,ij->i", table, table) + 1e-6)[:, None]
    return scaled
