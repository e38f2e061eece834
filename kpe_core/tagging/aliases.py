"""Which of an article's phrases are one thing, and the identity that the article gives it."""

import re
from collections.abc import Iterable, Iterator, Sequence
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


class Spelling(NamedTuple):
    phrase: int
    key: str
    name: str
    """The form to show."""
    kind: Kind
    words: Sequence[str]
    person: Person | None


def identities(
    spellings: Sequence[Spelling], defined: Iterable[tuple[int, int]], aliases: Aliases
) -> dict[int, Identity]:
    """By phrase. `spellings` come best first, and `defined` pairs some of their phrases."""
    people = [spelling for spelling in spellings if spelling.person]
    things = [spelling for spelling in spellings if not spelling.person]
    pairs = [*defined, *_same_people(people), *_same_things(things)]
    groups = _grouped(spellings, pairs)
    found = [_identity(group, aliases) for group in groups]
    first_with: dict[str, int] = {}
    for group, identity in zip(groups, found, strict=True):
        for key in identity.keys:
            if (other := first_with.setdefault(key, group[0].phrase)) != group[0].phrase:
                pairs.append((other, group[0].phrase))
    if len(joined := _grouped(spellings, pairs)) < len(groups):
        groups, found = joined, [_identity(group, aliases) for group in joined]
    return {spelling.phrase: identity for group, identity in zip(groups, found, strict=True) for spelling in group}


def _grouped(spellings: Sequence[Spelling], pairs: Iterable[tuple[int, int]]) -> list[list[Spelling]]:
    leader = {spelling.phrase: spelling.phrase for spelling in spellings}
    for one, other in pairs:
        old, new = leader[one], leader[other]
        if old != new:
            leader = {phrase: new if led == old else led for phrase, led in leader.items()}
    groups: dict[int, list[Spelling]] = {}
    for spelling in spellings:
        groups.setdefault(leader[spelling.phrase], []).append(spelling)
    return list(groups.values())


def _same_people(spellings: Sequence[Spelling]) -> Iterator[tuple[int, int]]:
    """A surname goes with the one full name that it fits. With none, its uses go together if their titles agree."""
    people = [(spelling.phrase, spelling.person) for spelling in spellings if spelling.person]
    for phrase, person in people:
        if person.is_full:
            continue
        kin = [(other, known) for other, known in people if known.is_called(person.name)]
        clashing = {known.name for _, known in kin if known.is_full and not same_role(known.role, person.role)}
        fitting = [(other, known) for other, known in kin if same_role(known.role, person.role)]
        full = {known.name: other for other, known in fitting if known.is_full and known.name not in clashing}
        if all(same_role(one.role, other.role) for (_, one), (_, other) in combinations(fitting, 2)) and len(full) < 2:
            yield from ((phrase, other) for other in full.values() or [o for o, known in fitting if not known.is_full])


def _same_things(spellings: Sequence[Spelling]) -> Iterator[tuple[int, int]]:
    """Contractions, and a place with and without its prefecture or its 市."""
    for short in spellings:
        longer = [long for long in spellings if len(long.key) > len(short.key) > 1 and _shortens(short, long)]
        if len(longer) == 1:
            yield short.phrase, longer[0].phrase


def _shortens(short: Spelling, long: Spelling) -> bool:
    if short.key not in long.key:
        return short.key[0] == long.key[0] and not short.key.isascii() and contracts(short.key, long.words)
    if long.kind != "place":
        return False
    town = _IN_PREFECTURE.fullmatch(long.key)
    return (long.key[:-1] == short.key and long.key[-1] in "都府県市町村区") or bool(town and town[1] == short.key)


def _identity(group: Sequence[Spelling], aliases: Aliases) -> Identity:
    people = [spelling for spelling in group if spelling.person]
    keys, hints, name = _of_person(people) if people else _of_thing(group)
    remembered = [known.key for key in keys if (known := aliases.get(key))]
    if not remembered and not people:
        # The article's own definition of an acronym counts for more than the model's.
        acronyms = filter(None, (aliases.get(spelling.key) for spelling in group if is_acronym(spelling.name)))
        remembered = [known.key for known in acronyms if known.resembles(keys[0])]
    spellings = tuple(dict.fromkeys(spelling.name for spelling in group))
    return Identity(tuple(dict.fromkeys([*remembered[:1], *keys])), tuple(dict.fromkeys(hints)), name, spellings)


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
