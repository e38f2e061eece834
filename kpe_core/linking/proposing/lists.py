"""An article's related list: its own event first, then its subject, for as long as they are relevant."""

from collections.abc import Container, Sequence

from kpe_core.linking.proposal import Candidate
from kpe_core.linking.retrieval.features import Entry
from kpe_core.linking.scoring.groups import Neighbour
from kpe_core.linking.scoring.harm import Finding, judge, shares_a_name

LEAST_FOR_A_MATE = 0.5
"""Links within a story score from here to 1, and others below it."""
_LINKS = 10
_MOST_JUDGED = 16


def mate_score(chance: float) -> float:
    return LEAST_FOR_A_MATE + (0.999 - LEAST_FOR_A_MATE) * chance


def story_links(entry: Entry, members: Sequence[Neighbour], mates: Sequence[Entry]) -> list[Candidate]:
    """To the closest members of its story, and to the `mates` that stand for it."""
    report, chances = entry.report, {other: event for event, _, _, other in members}
    return [
        Candidate(other.id, mate_score(chances.get(other, 0)))
        for other in dict.fromkeys([*list(chances)[:_LINKS], *mates])
        if other.id != entry.id and judge(report, other.report) >= Finding.UNPROVEN
    ]


def other_links(
    entry: Entry, others: Sequence[Neighbour], in_theme: Container[Entry], taken: int, bar: float, same_case: float
) -> tuple[list[Candidate], list[Candidate]]:
    """The links to neighbours in other stories, for a list that has `taken` already, and the doubtful ones."""
    report, links, doubts = entry.report, list[Candidate](), list[Candidate]()
    relevant = [each for each in others if _relevance(each, each.entry in in_theme) >= bar]
    for event, subject, _, other in relevant[:_MOST_JUDGED]:
        if taken + len(links) >= _LINKS:
            break
        score, finding = LEAST_FOR_A_MATE * (event + subject) / 2.001, judge(report, other.report)
        if finding == Finding.ALLOWED and (event >= same_case or shares_a_name(report, other.report)):
            links.append(Candidate(other.id, score))
        elif finding == Finding.UNPROVEN and event >= same_case:
            doubts.append(Candidate(other.id, score))
    return links, doubts


def _relevance(neighbour: Neighbour, in_theme: bool) -> float:
    return 0.6 * neighbour.subject + 0.3 * neighbour.event + 0.1 * in_theme
