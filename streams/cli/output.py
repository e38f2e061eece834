"""Results on standard output: JSON Lines, or readable text on a terminal."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import batched

import click
import msgspec

from kpe_core.article import JAPAN
from kpe_core.events import Event, KeyphrasesEvent, RelatedEvent, StoryEvent, TagEvent, ThemeEvent
from streams.cli.terminal import counted, safe

_encoder = msgspec.json.Encoder()


def write[T](items: Iterable[T], describe: Callable[[T], Iterable[str]], *, readable: bool = False) -> None:
    """Write and flush a batch of results. A terminal, or `readable`, gets the lines that `describe` gives."""
    if readable or sys.stdout.isatty():
        data = "".join(f"{safe(line)}\n" for item in items for line in describe(item)).encode()
    else:
        data = _encoder.encode_lines(items)
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        # The reader has all it wants, as with `| head`. Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise click.exceptions.Exit(0) from None


def write_events(events: Iterable[Event], *, readable: bool = False) -> None:
    write(events, _describe_event, readable=readable)


class LastEvents:
    """Each subject's last event, in the order that they came. They are kept as JSON, which is far smaller."""

    def __init__(self) -> None:
        self._encoded: dict[tuple[type, str], bytes] = {}

    def __len__(self) -> int:
        return len(self._encoded)

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            self._encoded.pop(subject := (type(event), event.subject), None)
            self._encoded[subject] = _encoder.encode(event)

    def batches(self) -> Iterator[list[Event]]:
        decode = msgspec.json.Decoder(Event).decode
        return (list(map(decode, some)) for some in batched(self._encoded.values(), 1000, strict=False))


def _describe_event(event: Event) -> Iterator[str]:
    yield f"{event.__struct_config__.tag:<10}  {event.subject}  r{event.revision}  {_gist(event)}"
    for item in event.related if isinstance(event, RelatedEvent) else ():
        day = item.published_at.astimezone(JAPAN).date()
        yield f"  {item.relation:<9} {item.score:.2f}  {day}  {item.title}  ({item.article_id})"


def _gist(event: Event) -> str:
    match event:
        case KeyphrasesEvent(retracted=True) | RelatedEvent(retracted=True):
            return "retracted"
        case RelatedEvent():
            return counted(len(event.related), "article")
        case StoryEvent(size=0) | ThemeEvent(size=0) | TagEvent(name=""):
            return f"merged into {event.merged_into}" if event.merged_into else "no articles left"
        case ThemeEvent():
            return f"{counted(event.size, 'article')}, latest {event.latest_article_id}: {event.title}"
        case TagEvent():
            return f"{event.kind}: {' / '.join([event.name, *event.aliases])}"
    phrases = " / ".join(phrase.text for phrase in event.keyphrases) or "no phrases"
    if isinstance(event, StoryEvent):
        return f"{counted(event.size, 'article')}, latest {event.latest_article_id}: {phrases}"
    return f"story {event.story_id}: {phrases}" if event.story_id else phrases
