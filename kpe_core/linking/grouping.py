"""Stories alone, for callers that want no keyphrases, lists or events."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from sys import maxsize

from msgspec.structs import replace

from kpe_core.analysis import Document
from kpe_core.linking.linker import Linker
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.storage.store import MemoryStore
from kpe_core.model.folder import Model


def group_into_stories(documents: Iterable[Document], model: Model) -> list[list[int]]:
    """Each story as the places of its documents, which are taken in the order given and all count as distinct."""
    store, stories = MemoryStore(), defaultdict[str, list[int]](list)
    with closing(Linker(model, store, LinkSettings(window_articles=maxsize, window_days=maxsize))) as linker:
        for place, document in enumerate(documents):
            article = replace(document.article, id=str(place), embargo_until=None)
            linker.apply(replace(document, article=article), place, maxsize)
            store.commit(linker.take_changes())
    for article_id, story_id in linker.window.story_of.items():
        stories[story_id].append(int(article_id))
    return list(stories.values())
