"""Finding the case that a charge or a verdict belongs to, however long ago it was: in the window or the archive."""

from collections import defaultdict
from typing import NamedTuple

from kpe_core.linking.retrieval.features import Entry
from kpe_core.linking.retrieval.window import Window
from kpe_core.linking.scoring.harm import Report, follows_up, is_follow_up, keys_of
from kpe_core.linking.storage.rows import RECORDS, STORIES, Record, case_index
from kpe_core.linking.storage.state import State
from kpe_core.linking.updating.stories import sample
from kpe_core.packing import unpack
from kpe_core.text.cases import Case

_LATEST = 8
"""Of the articles under each key, in the window and in the archive."""


class EarlierCase(NamedTuple):
    evidence: float
    story_id: str
    article_ids: list[str]


class CaseFinder:
    def __init__(self, state: State, window: Window) -> None:
        self._state, self._window = state, window

    def find(self, entry: Entry) -> list[EarlierCase]:
        """The stories that an article follows up, by the evidence alone. The best proven first."""
        case, ours = entry.features.case, entry.report
        if not case or not is_follow_up(case):
            return []
        filed: dict[str, tuple[str, Report]] = {}
        for key in keys_of(case):
            for record in self._state.rows(RECORDS, self._state.newest(case_index(key), _LATEST)):
                filed[record.id] = record.placement.story_id, _report(record)
            for other in self._window.index.filed_under(key, _LATEST):
                filed[other.id] = self._window.story_of[other.id], other.report
        filed.pop(entry.id, None)

        points, found = defaultdict[str, float](float), defaultdict[str, list[str]](list)
        for article_id, (story_id, theirs) in filed.items():
            if evidence := follows_up(ours, theirs):
                points[story_id] = max(points[story_id], evidence)
                found[story_id].append(article_id)
        return sorted((EarlierCase(points[id_], id_, article_ids) for id_, article_ids in found.items()), reverse=True)

    def reports(self, story_id: str) -> dict[str, Report]:
        """Of the articles that stand for a story, archived ones too."""
        entries, members = self._window.entries, sample(self._state.need(STORIES, story_id).members)
        archived = self._state.rows(RECORDS, [id_ for id_ in members if id_ not in entries])
        known = {record.id: _report(record) for record in archived}
        return {id_: known.get(id_) or entries[id_].report for id_ in members}


def _report(record: Record) -> Report:
    return Report(unpack(record.case, Case) if record.case else None, record.time)
