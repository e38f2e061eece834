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
EVENT = 0.3
"""An article of another story is listed, or kept for review, if it has this chance of being on the same event."""


def mate_score(chance: float) -> float:
    return LEAST_FOR_A_MATE + (0.999 - LEAST_FOR_A_MATE) * chance


def choose_links(
    entry: Entry, neighbours: Sequence[Neighbour], members: Container[Entry], mates: Sequence[Entry], bar: float
) -> tuple[list[Candidate], list[Candidate]]:
    """The links, and the doubtful ones. `members` are of the article's story, and `mates` those that stand for it."""
    report, links, doubts = entry.report, list[Candidate](), list[Candidate]()
    chances = {other: event for event, _, other in neighbours if other in members}
    for other in dict.fromkeys([*list(chances)[:_LINKS], *mates]):
        if other is not entry and judge(report, other.report) >= Finding.UNPROVEN:
            links.append(Candidate(other.id, mate_score(chances.get(other, 0))))

    outside = [each for each in neighbours if each.subject >= bar and each.entry not in members]
    for event, subject, other in outside[:_MOST_JUDGED]:
        if len(links) >= _LINKS:
            break
        score, finding = LEAST_FOR_A_MATE * (event + subject) / 2.001, judge(report, other.report)
        if finding == Finding.ALLOWED and (event >= EVENT or shares_a_name(report, other.report)):
            links.append(Candidate(other.id, score))
        elif finding == Finding.UNPROVEN and event >= EVENT:
            doubts.append(Candidate(other.id, score))
    return links, doubts
