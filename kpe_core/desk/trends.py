"""Articles over time: what is rising against its usual rate, and the counts behind a chart."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from functools import partial
from math import ceil, sqrt
from typing import NamedTuple

from kpe_core.article import JAPAN
from kpe_core.linking.reader import Reader
from kpe_core.linking.storage.rows import STORIES, THEMES, Story, stories_index, tag_index
from kpe_core.linking.storage.store import END_OF_TIME

DAY = 86_400
_LONGER_SPANS = 7 * DAY, 30 * DAY
"""What counts as recent on a slow feed, where nothing has risen in the last day."""
USUAL_SPANS = 14
"""How many spans before the recent one make the usual rate."""
BARS = 30
_MOST_STORIES, _MOST_TAGS, _LISTED = 500, 60, 20
_LEAST_SURPRISE = 1.25
"""Two articles pass it only where fewer than half a one is usual, and one never does."""
_JAPAN_OFFSET = 9 * 3600
_FIRST_DAY = date(1970, 1, 1)

type Count = Callable[[int, int], int]
"""How many articles there are from one time to another, both included."""


class Rise(NamedTuple):
    id: str
    recent: int
    usual: float
    """Articles in a span of the same length."""

    @property
    def surprise(self) -> float:
        """Roughly in standard deviations, if articles came at random at the usual rate."""
        return (self.recent - self.usual) / sqrt(self.usual + 1)


class Trending(NamedTuple):
    as_of: datetime | None
    span: int
    tags: list[Rise]
    stories: list[Rise]


class Bar(NamedTuple):
    first: date
    last: date
    articles: int


def trending(reader: Reader) -> Trending:
    """As of the newest article's date."""
    if (now := reader.newest_time()) is None:
        return Trending(None, DAY, [], [])
    as_of = datetime.fromtimestamp(now, JAPAN)
    found = Trending(as_of, DAY, *_rising(reader, now, DAY))
    for span in _LONGER_SPANS:
        if not (found.tags or found.stories) and _past_spans(reader, now - span, span):
            found = Trending(as_of, span, *_rising(reader, now, span))
    return found


def tag_chart(reader: Reader, tag_id: str) -> list[Bar]:
    newest = reader.store.newest(index := tag_index(tag_id), 0, 1)
    return _chart(partial(reader.store.count, index), newest[0][0]) if newest else []


def theme_chart(reader: Reader, theme_id: str) -> list[Bar]:
    [theme] = reader.store.get(THEMES, [theme_id])
    stories = reader.store.get(STORIES, [id_ for _, id_ in theme.stories]) if theme else []
    times = sorted(int(member.time) for story in filter(None, stories) for member in story.members)
    return _chart(partial(_between, times), times[-1]) if times else []


def _rising(reader: Reader, now: int, span: int) -> tuple[list[Rise], list[Rise]]:
    store, start = reader.store, now - span
    # On a busy day the latest stories may all be lone articles, so those with follow-ups are asked for as well.
    latest = (store.newest(stories_index(size), 0, _MOST_STORIES // 2) for size in (1, 2))
    ids = dict.fromkeys(id_ for page in latest for time, id_ in page if time > start)
    stories = [story for story in store.get(STORIES, list(ids)) if story and story.members]
    story_rises = [_story_rise(story, start, span) for story in stories]

    votes: Counter[str] = Counter()
    for story, rise in zip(stories, story_rises, strict=True):
        for phrase in story.summary.phrases if story.summary else ():
            if phrase.tag_id:
                votes[phrase.tag_id] += rise.recent
    past, tag_rises = max(_past_spans(reader, start, span), 1), []
    for tag_id, _ in votes.most_common(_MOST_TAGS):
        if (recent := store.count(index := tag_index(tag_id), start + 1, END_OF_TIME)) > 1:
            tag_rises.append(Rise(tag_id, recent, store.count(index, start - past * span + 1, start) / past))
    return _best(tag_rises), _best(story_rises)


def _past_spans(reader: Reader, start: int, span: int) -> int:
    """How many of the spans before this time the feed reaches back into."""

    def reaches_no_further(spans: int) -> bool:
        return not reader.store.count(stories_index(1), -END_OF_TIME, start - spans * span)

    return bisect_left(range(USUAL_SPANS), True, key=reaches_no_further)


def _story_rise(story: Story, start: int, span: int) -> Rise:
    """Against its own pace since it began. Copies of one wire article count once."""
    times = [int(member.time) for member in story.members if not member.is_copy]
    past = min(max(ceil((start - times[0]) / span), 1), USUAL_SPANS)
    return Rise(story.id, _between(times, start + 1, END_OF_TIME), _between(times, start - past * span, start) / past)


def _best(rises: list[Rise]) -> list[Rise]:
    risen = (rise for rise in rises if rise.recent >= 2 * rise.usual and rise.surprise >= _LEAST_SURPRISE)
    return sorted(risen, key=lambda rise: -rise.surprise)[:_LISTED]


def _chart(count: Count, newest: int) -> list[Bar]:
    """Bars of whole days in Japan, up to the newest article, and wide enough to reach the oldest if any can."""
    last_day = (newest + _JAPAN_OFFSET) // DAY

    def start_of(day: int) -> int:
        return day * DAY - _JAPAN_OFFSET

    widths = (days for days in (1, 7, 30) if not count(-END_OF_TIME, start_of(last_day + 1 - BARS * days) - 1))
    width = next(widths, 365)
    earliest = (date.min - _FIRST_DAY).days
    return [
        Bar(
            _FIRST_DAY + timedelta(day),
            _FIRST_DAY + timedelta(day + width - 1),
            count(start_of(day), start_of(day + width) - 1),
        )
        for day in range(last_day + 1 - BARS * width, last_day + 1, width)
        if day >= earliest
    ]


def _between(times: Sequence[int], since: int, until: int) -> int:
    return bisect_left(times, until + 1) - bisect_left(times, since)
