"""What the linker keeps of an article in order to compare it with others."""

from struct import Struct
from typing import Any
from zlib import crc32

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from kpe_core.arrays import Floats, Ids, find
from kpe_core.article import Article
from kpe_core.linking.retrieval.frequencies import Rarity
from kpe_core.linking.scoring.harm import Report, keys_of
from kpe_core.linking.storage.rows import Row
from kpe_core.linking.storage.store import Table
from kpe_core.model.stories import TermEncoder, emphasis
from kpe_core.packing import pack
from kpe_core.text.cases import Case
from kpe_core.text.facts import TERM, Facts, Kind, Zone

WEIGHED_TERM = np.dtype([("id", "<u4"), ("weight", "<f2"), ("kind", "u1"), ("zone", "u1")])
BOND = Struct("<qee")
"""Another article's serial, and the chances that it is on the same event and on the same subject."""

_WORDS = Kind.WORD, Kind.NAME, Kind.PLACE, Kind.TOWN, Kind.PERSON
_PHRASES = *_WORDS, Kind.COMPOUND, Kind.FIGURE, Kind.AGE
_PROPER = Kind.NAME, Kind.PLACE, Kind.TOWN, Kind.PERSON
VIEWS: dict[str, tuple[tuple[Kind, ...], Zone]] = {
    "everything": (tuple(Kind), Zone.REST),
    "words": (_WORDS, Zone.REST),
    "lead": (_PHRASES, Zone.LEAD),
    "title": (_PHRASES, Zone.TITLE),
    "letters": ((Kind.LETTERS,), Zone.TITLE),
    "kanji": ((Kind.KANJI,), Zone.TITLE),
    "common words": ((Kind.WORD,), Zone.LEAD),
    "compounds": ((Kind.COMPOUND,), Zone.REST),
    "proper nouns": (_PROPER, Zone.REST),
    "title's proper nouns": (_PROPER, Zone.TITLE),
    "names": ((Kind.NAME,), Zone.LEAD),
    "people": ((Kind.PERSON,), Zone.LEAD),
    "places": ((Kind.PLACE, Kind.TOWN), Zone.LEAD),
    "towns": ((Kind.TOWN,), Zone.LEAD),
    "figures": ((Kind.FIGURE,), Zone.REST),
    "dates": ((Kind.DATE,), Zone.LEAD),
    "ages": ((Kind.AGE,), Zone.REST),
}
"""Two articles are compared in each of these: the terms of some kinds, as far into the text as some zone."""
IN_VIEW = np.array(
    [[kind in kinds and zone <= last for kinds, last in VIEWS.values()] for kind in Kind for zone in Zone], np.float32
)
"""(kinds * zones, views)."""

DAY, TOLL, IS_CASE, SECTION, SOURCE = range(5)
LENGTHS = slice(SOURCE + 1, SOURCE + 1 + len(VIEWS))
VECTOR = slice(LENGTHS.stop, None)
"""The parts of a summary. A length is that of the article's weights in one view."""

_SCALARS = Struct(f"<{LENGTHS.start}f")
_IN_VIEW_BY_PART = IN_VIEW.reshape(len(Kind), len(Zone), -1)
_EPOCH = 1_750_000_000  # near enough for a float32 to tell minutes apart
_KIND_WEIGHTS = np.array([0.4 if kind <= Kind.LETTERS else 1 for kind in Kind], np.float32)
_RARE = 0.45
_NAME, _PLACE, _DETAILS = Kind.NAME.value, Kind.PLACE.value, (Kind.WORD.value, Kind.COMPOUND.value, Kind.FIGURE.value)


class Features(Row, frozen=True):
    """What articles are found and compared by. Bytes, as those of many articles are joined sooner than arrays."""

    terms: bytes
    """An array of `WEIGHED_TERM`, ascending by id."""
    counts: bytes
    """How often it has each."""
    summary: bytes
    """An array of float32."""
    encoder: int
    """The version of the one that made its vector."""
    case: Case | None = None
    bonds: bytes = b""
    """An array of `BOND`: the earlier articles that it was closest to on arrival. Stories mend by these."""

    @property
    def weighed_terms(self) -> NDArray[Any]:
        return np.frombuffer(self.terms, WEIGHED_TERM)

    @property
    def vector(self) -> Floats:
        return np.frombuffer(self.summary, np.float32)[VECTOR]

    @property
    def is_headline(self) -> bool:
        """Whether it has no more than a title."""
        return not any(self.terms[WEIGHED_TERM.itemsize - 1 :: WEIGHED_TERM.itemsize])  # the zones

    def for_archive(self) -> tuple[bytes, tuple[int, ...]]:
        """`Record.case` and `Record.case_keys`."""
        if not (case := self.case):
            return b"", ()
        brief = replace(
            case, others=case.others[:1], things=case.things[:2], places=case.places[:1], details=case.details[:4]
        )
        return pack(brief), keys_of(case)


class Entry(Row, eq=False, frozen=True):
    """An article in the window."""

    id: str
    time: float
    serial: int
    """The number of this version, in order of arrival."""
    copy_set: int
    ids: Ids
    """Of its phrases."""
    features: Features

    @property
    def report(self) -> Report:
        return Report(self.features.case, self.time, self.features.terms)


ENTRIES = Table("window", Entry, cached=0)
UNWEIGHED = Table("unweighed", tuple[int, str], cached=0)
"""The arrival and id of each article that a rebuild or a migration has left without its entry."""


def describe(article: Article, time: float, facts: Facts, rarity: Rarity, encoder: TermEncoder) -> Features:
    found = np.frombuffer(facts.terms, TERM)
    ids, kinds, zones, counts = found["id"].copy(), found["kind"], found["zone"], found["count"]
    rarities, emphases = rarity.of(ids), emphasis(zones, counts)
    weights = np.sqrt(rarities * rarities * rarities * emphases) * _KIND_WEIGHTS.take(kinds)
    terms = np.empty(len(found), WEIGHED_TERM)
    terms["id"], terms["weight"], terms["kind"], terms["zone"] = ids, weights, kinds, zones

    case = facts.case and _with_rarest(facts.case, terms, rarities, rarity.formula)
    section = article.sections[0] if article.sections else None
    scalars = (time - _EPOCH) / 86_400, case.toll if case else 0, bool(case), _code(section), _code(article.source)
    lengths = np.sqrt((weights * weights) @ _IN_VIEW_BY_PART[kinds, zones])
    summary = _SCALARS.pack(*scalars) + lengths.tobytes() + encoder(ids, emphases).tobytes()
    return Features(terms.tobytes(), counts.tobytes(), summary, encoder.version, case)


def encoded_by(encoder: TermEncoder, entry: Entry) -> Entry:
    """The entry with this encoder's vector, so that those of two models are never compared."""
    features = entry.features
    if features.encoder == encoder.version:
        return entry
    terms = features.weighed_terms
    vector = encoder(terms["id"], emphasis(terms["zone"], np.frombuffer(features.counts, np.uint8)))
    summary = features.summary[: VECTOR.start * vector.itemsize] + vector.tobytes()
    return replace(entry, features=replace(features, summary=summary, encoder=encoder.version))


def _with_rarest(case: Case, terms: NDArray[Any], rarities: Floats, formula: Ids) -> Case:
    """Add the heaviest of the lead's rare terms, by what they say of a case."""
    telling = (rarities > _RARE) & (terms["zone"] < Zone.REST.value) & (terms["kind"] >= Kind.WORD.value)
    terms = terms[telling]
    heaviest = sorted(
        zip(terms.tolist(), find(formula, terms["id"])[1].tolist(), strict=True), key=lambda each: -each[0][1]
    )
    things = [id_ for (id_, _, kind, _), _ in heaviest if kind == _NAME]
    places = [id_ for (id_, _, kind, _), _ in heaviest if kind == _PLACE]
    details = [id_ for (id_, _, kind, _), is_formula in heaviest if kind in _DETAILS and not is_formula]
    return replace(case, things=tuple(things[:4]), places=tuple(places[:4]), details=tuple(details[:8]))


def _code(name: str | None) -> int:
    """Small enough for a float32. Zero for none."""
    return crc32(name.encode()) >> 9 | 1 if name else 0
