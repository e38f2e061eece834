"""Which of an article's phrases are one thing, and the identity that the article gives it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from kpe_core.events import Kind
from kpe_core.model.aliases import Aliases
from kpe_core.tagging.definitions import contracts, is_acronym
from kpe_core.tagging.identity import Identity
from kpe_core.tagging.people import PLAIN_TITLE, Person, same_role

_IN_PREFECTURE = re.compile("(?:東京都|北海道|京都府|大阪府|..+?県)(?:.+郡)?(.+[市区町村])")
_PREFECTURE = re.compile("(東京(?=都)|京都(?=府)|大阪(?=府)|.{2,3}(?=県)).")
_COMPANY = re.compile("^株式会社|株式会社$")
_COUNTRIES = {
    other: usual
    for usual, *others in map(
        str.split,
        (
            *("アメリカ 米 米国 アメリカ合衆国", "イギリス 英 英国", "フランス 仏", "ドイツ 独", "イタリア 伊"),
            *(
                "ロシア 露 ロシア連邦",
                "オーストラリア 豪 豪州",
                "中国 中華人民共和国",
                "韓国 大韓民国",
                "ヨーロッパ 欧州",
            ),
        ),
    )
    for other in others
}
_LONG_WORDS = {"五輪": "オリンピック", "w杯": "ワールドカップ", "欧州": "ヨーロッパ"}
_SHORT_WORD = re.compile("|".join(_LONG_WORDS))
_AMERICAN = re.compile("^米国?(?=軍|政府|議会|大使館|大統領選|.+[省局]$)")


class Spelling(NamedTuple):
    key: str
    name: str
    """The form to show."""
    kind: Kind
    person: Person | None


type Pair = tuple[int, int]
type WordsOf = Callable[[int], Sequence[str]]


def identities(
    spellings: Mapping[int, Spelling], defined: Iterable[Pair], words: WordsOf, aliases: Aliases
) -> dict[int, Identity]:
    """By phrase. `spellings` come best first, `defined` pairs some of them, and `words` splits one into its words."""
    people = {phrase: own.person for phrase, own in spellings.items() if own.person}
    things = {phrase: own for phrase, own in spellings.items() if not own.person}
    leader = {phrase: phrase for phrase in spellings}
    pairs = [*defined, *_same_people(people), *_same_things(things, words)]
    while True:
        for one, other in pairs:
            old, new = leader[one], leader[other]
            leader = {phrase: new if led == old else led for phrase, led in leader.items()}
        groups: dict[int, tuple[Spelling, ...]] = {}
        for phrase, led in leader.items():
            groups[led] = (*groups.get(led, ()), spellings[phrase])
        found = {led: _identity(group, aliases) for led, group in groups.items()}
        holder = {key: led for led, identity in found.items() for key in identity.keys}
        pairs = [(led, holder[key]) for led, identity in found.items() for key in identity.keys if holder[key] != led]
        if not pairs:  # no two groups turned out to share a key, as those that the model remembers do
            return {phrase: found[led] for phrase, led in leader.items()}


def _same_people(people: Mapping[int, Person]) -> Iterator[Pair]:
    """A surname goes with the one full name that it fits. With none, its uses go together if their titles agree."""
    for phrase, person in people.items():
        if person.is_full:
            continue
        kin = {other: known for other, known in people.items() if known.is_called(person.name)}
        fitting = {other: known for other, known in kin.items() if same_role(known.role, person.role)}
        clashing = {known.name for other, known in kin.items() if other not in fitting}
        full = {known.name: other for other, known in fitting.items() if known.is_full and known.name not in clashing}
        if len(full) < 2 and all(same_role(one.role, other.role) for one, other in combinations(fitting.values(), 2)):
            short = (other for other, known in fitting.items() if not known.is_full)
            yield from ((phrase, other) for other in full.values() or short)


def _same_things(things: Mapping[int, Spelling], words: WordsOf) -> Iterator[Pair]:
    """Contractions, and a place with and without its prefecture or its 市. A form that fits two joins neither."""
    longer: dict[int, list[int]] = {}
    for (short, brief), (long, full) in combinations(sorted(things.items(), key=lambda item: len(item[1].key)), 2):
        if brief.key in full.key:
            same = full.kind == "place" and _shortens_place(brief.key, full.key)
        else:
            same = brief.key[0] == full.key[0] and not brief.key.isascii() and contracts(brief.key, words(long))
        # 競馬 is not short for 競走馬.
        if same and len(brief.key) > 1 + (full.kind == "concept" and len(full.key) < 4):
            longer.setdefault(short, []).append(long)
    return ((short, longs[0]) for short, longs in longer.items() if len(longs) == 1)


def _shortens_place(short: str, long: str) -> bool:
    town = _IN_PREFECTURE.fullmatch(long)
    return (long[:-1] == short and long[-1] in "都府県市町村区") or bool(town and town[1] == short)


@lru_cache(1 << 14)
def _identity(group: tuple[Spelling, ...], aliases: Aliases) -> Identity:
    people = [spelling for spelling in group if spelling.person]
    keys, hints, name = _of_person(people) if people else _of_thing(group)
    if not people and (usual := _usual(keys[0], group[0].kind)) != keys[0]:
        keys = [usual, *keys]
    remembered = [known.key for key in keys if (known := aliases.get(key))]
    if not remembered and not people:
        # The article's own definition of an acronym counts for more than the model's.
        acronyms = filter(None, (aliases.get(spelling.key) for spelling in group if is_acronym(spelling.name)))
        remembered = [known.key for known in acronyms if known.resembles(keys[0])]
    spellings = tuple(dict.fromkeys(spelling.name for spelling in group))
    return Identity(tuple(dict.fromkeys([*remembered[:1], *keys])), tuple(dict.fromkeys(hints)), name, spellings)


def _usual(key: str, kind: Kind) -> str:
    """A key without the short forms that headlines use and no article defines. 米 is also rice."""
    if kind == "place":
        return _COUNTRIES.get(key, key)
    return _SHORT_WORD.sub(lambda match: _LONG_WORDS[match[0]], _AMERICAN.sub("アメリカ", key))


def _of_person(group: Sequence[Spelling]) -> tuple[list[str], list[str], str]:
    """The keys, hints and name."""
    people = [spelling.person for spelling in group if spelling.person]
    titled = [person.short_form for person in people if person.role not in ("", PLAIN_TITLE)]
    plain = [person.short_form for person in people if not person.is_full]
    if full := [person for person in people if person.is_full]:
        return [full[0].name], titled + plain, full[0].shown
    name = next((spelling.name for spelling in group if spelling.person and spelling.person.short_form in titled), None)
    return titled or plain[:1], titled + plain, name or people[0].shown_with_plain_title


def _of_thing(group: Sequence[Spelling]) -> tuple[list[str], list[str], str]:
    """The keys, hints and name. A town's name may be another prefecture's too, as an acronym may be another body's."""
    if len(group) > 1:
        group = sorted(group, key=lambda spelling: (is_acronym(spelling.name), -len(spelling.key)))
    best = group[0]
    if best.kind == "place" and not is_acronym(best.name):
        if part := _IN_PREFECTURE.fullmatch(best.key) or _PREFECTURE.fullmatch(best.key):
            return [best.key], [part[1]], best.name
        others = [spelling.key for spelling in group if spelling.key not in best.key and not is_acronym(spelling.name)]
        acronyms = [spelling.key for spelling in group if is_acronym(spelling.name)]
        if not others and not acronyms and (len(best.key) <= 3 or best.key[-1] in "市区町村"):
            return [best.key], [best.key], best.name
        return [best.key, *others], acronyms, best.name
    keys = [_COMPANY.sub("", spelling.key) or spelling.key for spelling in group if not is_acronym(spelling.name)]
    acronyms = [spelling.key for spelling in group if is_acronym(spelling.name)]
    return keys or acronyms, acronyms, best.name
