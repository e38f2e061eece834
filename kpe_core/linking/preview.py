"""What a draft would get if it were published now."""

import msgspec

from kpe_core.analysis import Document
from kpe_core.events import Keyphrase, RelatedItem
from kpe_core.linking.proposal import Proposal
from kpe_core.linking.publishing import render
from kpe_core.linking.storage.rows import RECORDS, Headline, Placement, Record
from kpe_core.linking.storage.state import State
from kpe_core.linking.updating.lists import LINKS
from kpe_core.linking.updating.updater import Updater


class Preview(msgspec.Struct):
    keyphrases: list[Keyphrase]
    story_id: str | None
    """None if it would start a story."""
    related: list[RelatedItem]


def preview(document: Document, proposal: Proposal, state: State, updater: Updater) -> Preview:
    """It builds the record that step 3 would, and stores nothing."""
    story, article, entry = updater.stories.find(proposal.story_id), document.article, proposal.entry
    placement = Placement(story.id if story else "", entry.copy_set)
    picks = updater.phrases.preview(document, story)
    record = Record("", Headline(article.title, article.time, entry.serial), placement, document.model, picks)
    links = sorted(updater.lists.draw(record, proposal.links), key=lambda link: -link.score)[:LINKS]
    record = Record("", record.headline, placement, document.model, picks, tuple(links))
    related = render.related_event(record, state.rows(RECORDS, [link.article_id for link in links])).related
    return Preview(list(map(render.keyphrase, picks)), story.id if story else None, related)
