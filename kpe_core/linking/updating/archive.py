"""Moving articles from the window to the archive, and deleting the oldest records where that is asked for."""

from msgspec.structs import replace

from kpe_core.linking.retrieval.features import ENTRIES
from kpe_core.linking.retrieval.window import DAY
from kpe_core.linking.storage.rows import DOCUMENTS, RECORDS, STORIES, stories_index
from kpe_core.linking.updating.parts import Parts
from kpe_core.linking.updating.phrases import for_archive
from kpe_core.linking.updating.updater import Updater

_MOST_A_STEP = 64


class Archive:
    def __init__(self, parts: Parts, updater: Updater, days: float | None) -> None:
        self._state, self._window, self._updater, self._days = parts.state, parts.window, updater, days

    def take_overdue(self, at_rest: bool) -> list[str]:
        """Archive some articles that the window has no room for, and give their ids. Their events stand."""
        state, window = self._state, self._window
        room, archived = window.room_to_make(), list[str]()
        while len(archived) < _MOST_A_STEP and (entry := window.overdue(at_rest, room)):
            record = state.need(RECORDS, entry.id)
            self._updater.phrases.count(record, -1)
            window.remove(entry.id)
            case, keys = entry.features.for_archive()
            record = replace(for_archive(record), case=case, case_keys=keys)
            state.put(RECORDS, entry.id, record)
            self._updater.stories.shrink(record)
            state.delete(entry.id, ENTRIES, DOCUMENTS)
            state.evict(RECORDS, entry.id)
            archived.append(entry.id)
        return archived

    def outdated(self) -> list[str]:
        """Some articles whose whole story is archived, and older than the archive keeps."""
        if self._days is None:
            return []
        oldest = int(self._window.clock - self._days * DAY)
        stories = self._state.rows(STORIES, self._state.newest(stories_index(1), _MOST_A_STEP, oldest))
        whole = (story.members for story in stories if not any(m.id in self._window.entries for m in story.members))
        return [member.id for members in whole for member in members][:_MOST_A_STEP]

    def delete_outdated(self) -> None:
        """Each gets empty events, as nothing would mend the last ones if an article in them were withdrawn."""
        for article_id in self.outdated():
            self._updater.withdraw(article_id)
