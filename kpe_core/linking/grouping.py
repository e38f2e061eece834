"""Stories alone, for callers that want no keyphrases, lists or events."""

import math
from collections.abc import Iterable

from kpe_core.analysis import Document
from kpe_core.linking.journal import Journal
from kpe_core.linking.neighbours import Search
from kpe_core.linking.rows import Progress
from kpe_core.linking.settings import DEFAULTS
from kpe_core.linking.store import MemoryStore
from kpe_core.linking.stories import Stories
from kpe_core.linking.window import Window
from kpe_core.model.folder import Model


def group_into_stories(documents: Iterable[Document], model: Model) -> list[list[int]]:
    """Each story as the places of its documents, which are taken in the order given and all count as distinct."""
    journal = Journal(MemoryStore())
    window = Window(model, journal, Progress(), DEFAULTS)
    search = Search(window, DEFAULTS)
    stories = Stories(window, search, journal, DEFAULTS)
    for place, document in enumerate(documents):
        entry = window.weigh(document, now=math.inf)
        entry.id = str(place)
        journal.keep_document(entry.id, document)
        stories.place(entry, search.neighbours(entry))
    window.vectors.close()
    return [[int(member.id) for member in members] for members in stories.members.values()]
