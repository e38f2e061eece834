"""Reading the window from the store into memory, when a linker starts."""

from collections.abc import Container
from itertools import batched

from kpe_core.analysis import Analyser
from kpe_core.linking.cleaning import Cleaner
from kpe_core.linking.propose import Proposer
from kpe_core.linking.retrieval.features import ENTRIES, UNWEIGHED, Entry
from kpe_core.linking.retrieval.window import Window
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.storage.rows import DOCUMENTS, ONLY_ROW, PROGRESS, RECORDS, Progress
from kpe_core.linking.storage.state import State
from kpe_core.linking.storage.store import Store
from kpe_core.linking.updating.phrases import shown_ids

_AT_ONCE = 1000


class WindowShrinkError(ValueError):
    """The settings would make the stored window smaller, and that was not asked for."""


def check_window(store: Store, settings: LinkSettings) -> Progress:
    """Give the stored progress, unless the window's limits have been lowered by mistake."""
    progress = store.get(PROGRESS, [ONLY_ROW])[0] or Progress()
    for name in ("window_articles", "window_days"):
        if (ours := getattr(settings, name)) < (stored := getattr(progress, name)) and not settings.shrink_window:
            raise WindowShrinkError(
                f"KPE_{name.upper()} is {ours:g}, and the stored window has {stored:g}: articles would lose their "
                "bodies for good. Put the setting back, or start once with --shrink-window"
            )
    return progress


def load(
    analyser: Analyser, state: State, settings: LinkSettings, apart: Container[str]
) -> tuple[Progress, Window, Proposer, Cleaner]:
    """Counts, postings and vectors are never stored: they are added up here, so they cannot drift from the rows."""
    model, progress = analyser.model, check_window(state.store, settings)
    window = Window(model, settings, {entry.id: entry for entry in state.scan(ENTRIES)}.values(), apart)
    window.arrivals, window.recent_times = progress.arrivals, progress.recent_times
    proposer = Proposer(model, state, window, settings)

    unweighed = sorted(set(state.scan(UNWEIGHED)))
    cleaner = Cleaner(state, analyser, progress.arrivals, unweighed)
    for some in batched(unweighed, _AT_ONCE, strict=False):
        ids = [article_id for _, article_id in some]
        for record, stored in zip(state.rows(RECORDS, ids), state.rows(DOCUMENTS, ids), strict=True):
            if (document := cleaner.clean(stored)) is not stored:
                state.put(DOCUMENTS, record.id, document)
            place = record.id, record.time, record.headline.arrival, record.placement.copy_set
            entry = proposer.with_bonds(Entry(*place, document.ids, proposer.features(document, record.time)))
            window.add(entry)
            state.put(ENTRIES, record.id, entry)
            state.put(UNWEIGHED, record.id, None)
        state.store.commit(state.take())

    for some_ids in batched(window.entries, _AT_ONCE, strict=False):
        records = list(filter(None, state.store.get(RECORDS, some_ids)))
        window.frequencies.shown.add(shown_ids(records), +1)
        for record in records:
            window.place(record.id, record.placement.story_id)
    return progress, window, proposer, cleaner
