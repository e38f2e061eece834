"""Stored rows as the events that users see."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from kpe_core.events import (
    Keyphrase,
    KeyphrasesEvent,
    RelatedEvent,
    RelatedItem,
    Relation,
    Span,
    StoryEvent,
    StoryPhrase,
    TagEvent,
    ThemeEvent,
)
from kpe_core.linking.storage.rows import Pick, Record, SharedPhrase, Story, Summary, Tag, Theme
from kpe_core.text.house_words import NO_HOUSE_WORDS, PhraseList
from kpe_core.text.keyphrases import nested
from kpe_core.text.normalise import key_of

STORY_PHRASES, STORY_ARTICLES = 10, 100

_encode_spans = msgspec.msgpack.Encoder().encode
_decode_spans = msgspec.msgpack.Decoder(list[tuple[bool, int, int]]).decode


def pack_spans(spans: Sequence[Span]) -> bytes:
    return _encode_spans([(span.field == "title", span.start, span.end) for span in spans])


def keyphrase(pick: Pick) -> Keyphrase:
    spans = [Span("title" if in_title else "body", start, end) for in_title, start, end in _decode_spans(pick.spans)]
    return Keyphrase(pick.text, pick.key, pick.score, spans, pick.tag_id, pick.kind)


def keyphrases_event(record: Record, blocked: PhraseList = NO_HOUSE_WORDS.block) -> KeyphrasesEvent:
    headline, theme_id = record.headline, record.placement.theme_id
    return KeyphrasesEvent(
        article_id=record.id,
        revision=record.keyphrases_revision,
        story_id=record.placement.story_id,
        model=record.model,
        retracted=False,
        keyphrases=list(map(keyphrase, record.picks)),
        theme_ids=[theme_id] if theme_id else [],
        title=_title(record, blocked),
        published_at=headline.local_time,
        url=headline.url,
        source=headline.source,
        sections=list(headline.sections),
    )


def related_event(record: Record, others: Sequence[Record | None]) -> RelatedEvent:
    """`others` has the record that each link leads to."""
    items, placement, order = [], record.placement, record.order
    for link, other in zip(record.links, others, strict=True):
        if other:
            relation: Relation = "earlier" if other.order < order else "later"
            headline = other.headline
            items.append(
                RelatedItem(
                    other.id,
                    headline.title,
                    headline.local_time,
                    link.score,
                    "duplicate" if other.placement.copy_set == placement.copy_set else relation,
                    other.placement.story_id == placement.story_id,
                    link.shared.splitlines(),
                    headline.url,
                    headline.source,
                    list(headline.sections),
                )
            )
    return RelatedEvent(record.id, record.related_revision, False, items)


def summarise(records: Sequence[Record], blocked: PhraseList = NO_HOUSE_WORDS.block) -> Summary:
    """A story is called by its first headline. Its phrases are the tags that these articles agree on, if any."""
    totals: defaultdict[str, float] = defaultdict(float)
    first: dict[str, Pick] = {}
    picks = [pick for record in records for pick in record.picks]
    for pick in [pick for pick in picks if pick.tag_id] or picks:
        totals[pick.tag_id or pick.key] += pick.score
        first.setdefault(pick.tag_id or pick.key, pick)
    chosen: dict[str, SharedPhrase] = {}
    for name in sorted(totals, key=totals.__getitem__, reverse=True):
        pick = first[name]
        if len(chosen) < STORY_PHRASES and not nested(pick.key, chosen):
            chosen[pick.key] = SharedPhrase(pick.text, pick.key, round(totals[name] / len(records), 4), pick.tag_id)
    title = next(filter(str.strip, (_title(record, blocked) for record in records)), None)
    return Summary(title or "・".join(phrase.text for phrase in list(chosen.values())[:3]), tuple(chosen.values()))


def story_event(story: Story, summary: Summary) -> StoryEvent:
    return StoryEvent(
        story_id=story.id,
        revision=story.revision,
        keyphrases=[StoryPhrase(phrase.text, phrase.key, phrase.score, phrase.tag_id) for phrase in summary.phrases],
        size=len(story.members),
        latest_article_id=story.latest.id if story.members else None,
        merged_into=story.merged_into,
        title=summary.title,
        theme_ids=[story.theme_id] if story.theme_id else [],
        article_ids=[member.id for member in story.members[: -STORY_ARTICLES - 1 : -1]],
    )


def theme_event(theme: Theme) -> ThemeEvent:
    return ThemeEvent(theme.id, theme.revision, theme.title, theme.size, theme.latest_article_id, theme.merged_into)


def tag_event(tag: Tag) -> TagEvent:
    aliases = sorted(tag.spellings.keys() - {tag.name}) if tag.name else []
    return TagEvent(tag.id, tag.revision, tag.name, tag.kind, aliases, tag.merged_into)


def _title(record: Record, blocked: PhraseList) -> str:
    """Its headline, unless that has a blocked phrase in it."""
    return "" if blocked and blocked.occurs_in(key_of(record.headline.title)) else record.headline.title
