"""The rule that keeps one person's name away from another's case.

A network may be sure that two reports are alike. This asks something else: whether anything shows that they are on
the same crime, accident, scandal or death, and whether anything shows that they are not. It is written, not learnt,
so that no training can take it away.
"""

from collections.abc import Sequence
from enum import IntEnum
from itertools import combinations
from operator import attrgetter
from typing import NamedTuple

from kpe_core.text.cases import GIVEN_NAME, Case, Matter

_DAY = 86_400
_CLOSE_DAYS = 3
_ENOUGH, _ENOUGH_ALONE = 2, 3
"""Points of evidence: for a link that the network wants too, and for one on evidence alone."""
_SPECIFIC = Matter.DEATH.value - 1
"""The matters that say what happened, rather than how it ended or who is looking into it."""
_SPECIFIC_MATTERS = [matter.value for matter in Matter(_SPECIFIC)]
_COURT, _OBITUARY, _ACCUSED = Matter.COURT.value, Matter.OBITUARY.value, (Matter.ARREST | Matter.COURT).value
MOST_KEYS = 3


class Finding(IntEnum):
    OTHER_PEOPLE = 0
    """Each is about someone whom the other does not name."""
    CLASH = 1
    """Another town, age, date or kind of case, or a toll that has fallen."""
    UNPROVEN = 2
    ALLOWED = 3


class Report(NamedTuple):
    """What is known of an article."""

    case: Case | None
    time: float
    terms: bytes = b""
    """In the window, `Features.terms`."""


class _Shared(NamedTuple):
    """What two cases have in common."""

    person: float
    town: bool
    age: bool
    things: int
    places: int
    details: int
    matter: bool
    days_apart: float


def judge(first: Report, second: Report) -> Finding:
    """Whether two articles may be linked. The order does not matter."""
    earlier, later = (first, second) if first.time <= second.time else (second, first)
    if not (earlier.case and later.case):
        # A suspect, and news of another kind. That the same name is in both is not enough.
        case, other = (earlier.case, later) if earlier.case else (later.case, earlier)
        unproven = case and case.suspects and not _held(case.things + case.places + case.details, other)
        return Finding.UNPROVEN if unproven else Finding.ALLOWED
    if _are_other_people(earlier.case, later.case):
        return Finding.OTHER_PEOPLE
    shared = _shared(earlier, later)
    if _clashes(earlier.case, later.case, shared):
        return Finding.CLASH
    return Finding.ALLOWED if _points(earlier.case, later.case, shared) >= _ENOUGH else Finding.UNPROVEN


def shares_a_name(first: Report, second: Report) -> bool:
    """What two cases on different events need besides, to be listed as parts of one affair."""
    if not (first.case and second.case):
        return True
    shared = _shared(first, second)
    return bool(shared.person or shared.things or (shared.places and not _is_personal(first.case, second.case)))


def follows_up(later: Report, earlier: Report) -> float:
    """The evidence that an article is a charge, a verdict or the like in another's case. 0 if it is too little."""
    ours, theirs = later.case, earlier.case
    if not (ours and theirs) or judge(later, earlier) != Finding.ALLOWED or _differ_in_matter(ours, theirs):
        return 0
    points = _points(theirs, ours, shared := _shared(earlier, later))
    same_party = _sameness(ours.suspects + ours.victims, theirs.people) == 1
    return points if same_party or (shared.town and (shared.age or points >= _ENOUGH_ALONE)) else 0


def equally_likely(report: Report, others: Sequence[Report]) -> list[int]:
    """The places of those that fit an article best, if they cannot all be one case. Then it may be about either."""
    if not (case := report.case) or len(others) < 2:
        return []
    points = {
        at: _points(case, other.case, _shared(*sorted((report, other), key=attrgetter("time"))))
        for at, other in enumerate(others)
        if other.case and _is_personal(other.case) and judge(report, other) == Finding.ALLOWED
    }
    best = [at for at in points if points[at] == max(points.values())]
    clash = any(judge(others[first], others[second]) <= Finding.CLASH for first, second in combinations(best, 2))
    return best if clash else []


def is_follow_up(case: Case) -> bool:
    return case.refers_back or bool(case.matters & (_COURT | _OBITUARY))


def keys_of(case: Case) -> tuple[int, ...]:
    """The hashes under which a case is filed: whose it is, and what happened in which town."""
    people = [name for name in case.suspects + case.victims or case.others[:1] if name & GIVEN_NAME]
    towns = [town + matter for town in case.towns[:2] for matter in _SPECIFIC_MATTERS if matter & case.matters]
    return (*people[: MOST_KEYS - 1], *towns)[:MOST_KEYS]


def _shared(earlier: Report, later: Report) -> _Shared:
    first, second = earlier.case, later.case
    assert first
    assert second
    days = abs(later.time - earlier.time) / _DAY
    birthdays = int(days / 365) + (days > _CLOSE_DAYS)
    return _Shared(
        _sameness(first.people, second.people),
        _overlap(first.towns, second.towns),
        any(0 <= now - then <= birthdays for then in first.ages for now in second.ages),
        max(_held(first.things, later), _held(second.things, earlier)),
        max(_held(first.places, later), _held(second.places, earlier)),
        max(_held(first.details, later), _held(second.details, earlier)),
        bool(first.matters & second.matters & _SPECIFIC),
        days,
    )


def _points(earlier: Case, later: Case, shared: _Shared) -> float:
    """For what two cases have in common. No one particular is enough, and formula earns nothing."""
    points = shared.person + max(shared.town, 0.5 * bool(shared.places)) + shared.age + min(shared.things, 2)
    if not points and _names_something(earlier) and _names_something(later):
        return 0
    points += 0.5 * min(shared.details, 3)
    if not points or (points == shared.person and not shared.matter):
        return 0
    same_suspect = bool(_sameness(earlier.suspects, later.suspects))
    same_figure = _overlap(earlier.days, later.days) or earlier.toll == later.toll > 0
    nearness = (shared.days_apart <= _CLOSE_DAYS) + (shared.days_apart <= 1)
    return points + 0.5 * (same_suspect + same_figure + shared.matter + nearness)


def _are_other_people(earlier: Case, later: Case) -> bool:
    """One may name the victim and the other the suspect. But two suspects, or two of the dead, are two cases."""
    if earlier.suspects and later.suspects:
        return not (_sameness(earlier.suspects, later.people) or _sameness(later.suspects, earlier.people))
    if earlier.matters & later.matters & _OBITUARY and earlier.people and later.people:
        return not (_sameness(earlier.people[:1], later.people) or _sameness(later.people[:1], earlier.people))
    return False


def _clashes(earlier: Case, later: Case, shared: _Shared) -> bool:
    if earlier.victims and later.victims and not shared.person:
        return True
    if earlier.towns and later.towns and not shared.town and not (shared.person == 1 and shared.things):
        return True
    # The first report gives the victim's age, and that of the arrest the suspect's.
    is_arrest = later.refers_back and later.matters & _ACCUSED and not earlier.matters & _ACCUSED
    other_age = not shared.age and not is_arrest and _differ_in_age(earlier, later)
    if shared.person:
        namesake = _differ_in_matter(earlier, later) and not (shared.age or shared.town or shared.things)
        return namesake or (other_age and not (shared.things and shared.town))
    is_personal = _is_personal(earlier, later)
    if is_personal and (other_age or (_differ_in_matter(earlier, later) and earlier.towns and later.towns)):
        return True

    # The reports of one affair differ in these ways too, as it goes on. So a name in common excuses them.
    is_named = (
        shared.things
        or (shared.places and shared.details and not is_personal)
        or (shared.details > 1 and not (earlier.towns and later.towns))
    )
    if is_named and (later.refers_back or shared.days_apart <= _CLOSE_DAYS):
        return False
    is_new = not later.refers_back and not later.matters & _COURT
    return bool(
        (earlier.people and later.people and not (shared.town and (earlier.suspects or later.suspects)))
        or (set(earlier.towns) - set(later.towns) and set(later.towns) - set(earlier.towns))
        or (is_new and earlier.days and later.days and not _overlap(earlier.days, later.days))
        or 0 < later.toll < earlier.toll
        or _differ_in_matter(earlier, later)
    )


def _differ_in_age(first: Case, second: Case) -> bool:
    """For two that have no exact age in common. Where someone is accused, a decade is most often the victim's."""
    if first.ages and second.ages:
        return True
    if (first.matters | second.matters) & _ACCUSED and not (first.decades and second.decades):
        return False
    ours, theirs = ({*case.decades, *(age // 10 * 10 for age in case.ages)} for case in (first, second))
    return bool(ours and theirs and ours.isdisjoint(theirs))


def _differ_in_matter(first: Case, second: Case) -> bool:
    ours, theirs = first.matters & _SPECIFIC, second.matters & _SPECIFIC
    return bool(ours and theirs and not ours & theirs)


def _is_personal(*cases: Case) -> bool:
    """Whether either is about particular people, as a war or an earthquake is not."""
    return any(case.matters & _ACCUSED or case.victims or case.ages or case.decades for case in cases)


def _names_something(case: Case) -> bool:
    return bool(case.people or case.towns or case.things or case.places)


def _sameness(ours: tuple[int, ...], theirs: tuple[int, ...]) -> float:
    """1 for a full name in common, and a half for a family name that is all that one of them gives."""
    best = 0.0
    for name in ours:
        for other in theirs:
            if name == other and name & GIVEN_NAME:
                return 1
            if name ^ other <= GIVEN_NAME and not (name & GIVEN_NAME and other & GIVEN_NAME):
                best = 0.5
    return best


def _overlap(ours: tuple[int, ...], theirs: tuple[int, ...]) -> bool:
    return not set(ours).isdisjoint(theirs)


def _held(ids: tuple[int, ...], report: Report) -> int:
    """How many of these terms the article is known to have."""
    known = report.case.things + report.case.places + report.case.details if report.case else ()
    return sum([id_ in known or id_.to_bytes(4, "little") in report.terms for id_ in ids])
