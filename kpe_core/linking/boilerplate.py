"""Text that unrelated articles share, learnt from the feed: a site's name on titles, a paywall notice, a footer.

Wire copies and a story's repeated background are shared too, but by articles on one subject, so they stay.
"""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from kpe_core.analysis import Analyser, Document
from kpe_core.article import Article
from kpe_core.text.masks import MASK
from kpe_core.text.passages import Outline, blanked, hash_of, outline

type Stretches = tuple[tuple[int, int], ...]
"""Of an article's `text`."""

MEMORY = 5000
"""Arrivals for which an article's passages are remembered."""
_LEAST_ARTICLES, _LEAST_SUBJECTS = 4, 3
_SAMPLE = 16
_USUAL_SHARE = 1 / 3
_MOST_REDONE = 32
_SUBJECT_BITS = 4096


class Fingerprint(Struct, array_like=True, gc=False, frozen=True):
    """All that is kept of an article: hashes, and none of its text. See `Outline`."""

    passages: tuple[int, ...] = ()
    subject: tuple[int, ...] = ()
    source: int = 0

    @classmethod
    def of(cls, outline: Outline) -> Self:
        passages = tuple({passage.hash: None for passage in outline.passages})
        subject = sorted({hash_of(term) % _SUBJECT_BITS for term in outline.subject}) if passages else ()
        return cls(passages, tuple(subject), hash_of(outline.source))


@dataclass(slots=True, eq=False)
class _Holder:
    id: str
    serial: int
    fingerprint: Fingerprint
    subject: int
    """As a set of bits."""


class Boilerplate:
    """What it finds depends only on the articles that it holds, so adding them again restores it."""

    def __init__(self) -> None:
        self._articles: dict[str, _Holder] = {}
        self._arrivals: deque[_Holder] = deque()
        self._holders: dict[int, list[_Holder]] = {}
        self._sources: Counter[int] = Counter()
        self._verdicts: dict[int, bool] = {}

    def add(self, article_id: str, serial: int, fingerprint: Fingerprint) -> list[str]:
        """Take an article in place of any earlier version. Serials must rise.

        Returns:
            The earlier articles, oldest first, whose `stretches` may have grown. Those must be done again.
        """
        self.remove(article_id)
        self.expire(serial)
        known = [hash_ for hash_ in fingerprint.passages if self._is_shared(hash_)]
        holder = _Holder(article_id, serial, fingerprint, sum(1 << bit for bit in fingerprint.subject))
        self._articles[article_id] = holder
        self._arrivals.append(holder)
        self._sources[fingerprint.source] += 1
        earlier: dict[int, str] = {}
        for hash_ in fingerprint.passages:
            (holders := self._holders.setdefault(hash_, [])).append(holder)
            self._verdicts.pop(hash_, None)
            if hash_ not in known and self._is_shared(hash_):
                earlier |= {each.serial: each.id for each in holders[-_MOST_REDONE - 1 : -1]}
        return [earlier[each] for each in sorted(earlier)]

    def expire(self, serial: int) -> list[str]:
        """Remove the articles that are too old to remember once this serial has come, and give their ids."""
        expired = []
        while self._arrivals and self._arrivals[0].serial <= serial - MEMORY:
            if self._articles.get((oldest := self._arrivals.popleft()).id) is oldest:
                self.remove(oldest.id)
                expired.append(oldest.id)
        return expired

    def remove(self, article_id: str) -> bool:
        """Says whether it held the article."""
        if not (holder := self._articles.pop(article_id, None)):
            return False
        for hash_ in holder.fingerprint.passages:
            self._verdicts.pop(hash_, None)
            self._holders[hash_].remove(holder)
            if not self._holders[hash_]:
                del self._holders[hash_]
        self._sources[source := holder.fingerprint.source] -= 1
        if not self._sources[source]:
            del self._sources[source]
        return True

    def stretches(self, outline: Outline) -> Stretches:
        """Those of an article's passages that are boilerplate."""
        return tuple(
            (start, end)
            for start, end, hash_, may_be_topic in outline.passages
            if self._is_shared(hash_) and (not may_be_topic or self._is_usual(hash_, hash_of(outline.source)))
        )

    def _is_usual(self, hash_: int, source: int) -> bool:
        """Whether it is on a good share of the source's articles, as a site's name is and no topic is."""
        return len(self._holders[hash_]) >= _USUAL_SHARE * self._sources[source]

    def _is_shared(self, hash_: int) -> bool:
        """By unrelated articles."""
        if len(holders := self._holders.get(hash_, ())) < _LEAST_ARTICLES:
            return False
        if (verdict := self._verdicts.get(hash_)) is None:
            verdict = self._verdicts[hash_] = _are_unrelated(holders)
        return verdict


def _are_unrelated(holders: Sequence[_Holder]) -> bool:
    """Whether they have several subjects. The sample is spread, so a burst of news on one does not hide the rest."""
    sample = holders[:: -(-len(holders) // _SAMPLE)]
    enough = max(_LEAST_SUBJECTS, len(sample) // 4)
    subjects: list[int] = []
    for holder in sample:
        if holder.subject and not any(_are_alike(holder.subject, other) for other in subjects):
            subjects.append(holder.subject)
            if len(subjects) == enough:
                return True
    return False


def _are_alike(first: int, second: int) -> bool:
    """By three terms in common, which is more than a town's name; or by more in long subjects, and fewer in short."""
    fewer = min(first.bit_count(), second.bit_count())
    return (first & second).bit_count() >= max(min(3, 0.4 * fewer), 0.15 * fewer)


def reanalysed(document: Document, stretches: Stretches, analyser: Analyser) -> Document:
    """The document as if those stretches were blank. Its `article` stays whole."""
    starts = document.starts
    if not any(((starts >= start) & (starts < end)).any() for start, end in stretches):
        return document
    ignored = tuple(sorted({*document.ignored, *stretches}))
    return replace(analyser(blanked(document.article, ignored)), article=document.article, ignored=ignored)


def prose(document: Document) -> Article:
    """The document's article with its boilerplate cut out, for comparing texts. Offsets do not hold in it."""
    if not document.ignored:
        return document.article
    article = blanked(document.article, document.ignored)
    return replace(article, title=article.title.replace(MASK, "").strip(), body=article.body.replace(MASK, "").strip())


def without_boilerplate(articles: Iterable[Article], ahead: int = MEMORY // 2) -> Iterator[Article]:
    """Blank the boilerplate of each article, as learnt from those before it and from up to `ahead` after it."""
    boilerplate, waiting = Boilerplate(), deque[tuple[Article, Outline]]()

    def release() -> Article:
        article, its_outline = waiting.popleft()
        return blanked(article, boilerplate.stretches(its_outline))

    for serial, article in enumerate(articles):
        waiting.append((article, its_outline := outline(article)))
        if article.is_public():
            boilerplate.add(article.id, serial, Fingerprint.of(its_outline))
        if len(waiting) > ahead:
            yield release()
    while waiting:
        yield release()
