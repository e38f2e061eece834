"""Reading an editor's order and checking it against the store. The linker would pass over a bad one in silence."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from msgspec.structs import replace

from kpe_core.linking.inputs import ORDER_FIELDS, Order, Undo
from kpe_core.linking.reader import Reader
from kpe_core.linking.storage.rows import STORIES, TAGS, THEMES, Record, Story, Tag, Theme
from kpe_core.linking.updating.stories import MOST_MEMBERS
from kpe_core.reading.limits import MAX_LENGTH
from kpe_core.text.normalise import key_of
from kpe_core.text.word_lists import phrases_to_block

MAX_TEXT = 200
"""Characters in a phrase, an alias or a name."""
TEXT_FIELDS = "phrase", "alias", "name"
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_SURROGATE = re.compile("[\ud800-\udfff]")

type Subject = Story | Theme | Tag


class OrderError(ValueError):
    """`cause` says whether the order is malformed, names something unknown, or cannot be carried out."""

    def __init__(self, cause: Literal["bad_request", "not_found", "impossible"], message: str) -> None:
        super().__init__(message)
        self.cause = cause


def read_order(fields: Mapping[str, Any], editor: str) -> Order:
    """Make an order from `order` and the fields that it takes."""
    name = next((name for name in ORDER_FIELDS if name == fields.get("order")), None)
    if not name:
        raise OrderError("bad_request", f"order must be one of {', '.join(ORDER_FIELDS)}")
    wanted = ORDER_FIELDS[name]
    if missing := [field for field in wanted if field not in fields]:
        raise OrderError("bad_request", f"{name} needs {' and '.join(missing)}")
    if extra := fields.keys() - {"order", *wanted}:
        raise OrderError("bad_request", f"{name} takes {' and '.join(wanted)}, and not {min(extra)[:50]!r}")
    values: dict[str, Any] = {field: _value(field, fields[field]) for field in wanted}
    order = Order(name, editor=editor, **values)
    if order.article_id and order.article_id == order.other_id:
        raise OrderError("bad_request", "article_id and other_id must be two different articles")
    if name == "block" and not any(map(key_of, phrases_to_block(order.phrase or ""))):
        raise OrderError("bad_request", "phrase has no word to block")
    return order


def checked(reader: Reader, order: Order) -> Order:
    """Give the order to send, if the linker could carry it out now. An embargoed article is simply unknown."""
    record = _article(reader, order.article_id, "article_id") if order.article_id else None
    if order.other_id:
        _article(reader, order.other_id, "other_id")
    if record and order.order == "untag":
        return replace(order, phrase=_own_spelling(reader, record, order.phrase or ""))
    if record and order.story_id:
        target = reader.follow(STORIES, order.story_id)
        if not target or not target.members:
            raise OrderError("not_found", "story_id names no story")
        if target.id != record.placement.story_id:
            _check_room(len(target.members) + 1, "articles")
    if order.id:
        _check_subject(reader, order, _subject(reader, order.id, "id"))
    return order


def undoing(reader: Reader, order_id: str, editor: str) -> Undo:
    if not (given := reader.order(order_id)):
        raise OrderError("not_found", "there is no such order")
    if given.undone:
        raise OrderError("impossible", "the order has been undone already")
    return Undo(order_id, editor=editor)


def is_applied(reader: Reader, item: Order | Undo) -> bool:
    """Whether the linker has come to it."""
    given = reader.order(item.order_id or "")
    return given is not None and (given.undone or isinstance(item, Order))


def find_subject(reader: Reader, id_: str) -> Subject | None:
    """The story, theme or tag that an id stands for, if it has any article."""
    if story := reader.follow(STORIES, id_):
        return story if story.members else None
    if theme := reader.follow(THEMES, id_):
        return theme if theme.stories else None
    tag = reader.follow(TAGS, id_)
    return tag if tag and tag.name else None


def _value(field: str, value: object) -> str | None:
    if value is None and field == "story_id":
        return None
    if type(value) is int and field in ("article_id", "other_id"):  # as an article's own id may be sent
        return str(value)
    longest = MAX_TEXT if field in TEXT_FIELDS else MAX_LENGTH["id"]
    if not isinstance(value, str) or not 0 < len(value) <= longest or _SURROGATE.search(value):
        raise OrderError("bad_request", f"{field} must be a string of 1 to {longest} characters")
    if field not in TEXT_FIELDS:
        return value
    if not key_of(value):
        raise OrderError("bad_request", f"{field} is blank")
    if field == "name" and _CONTROL.search(value):
        raise OrderError("bad_request", "name must be one line, with no control characters")
    return value.strip()


def _article(reader: Reader, article_id: str, field: str) -> Record:
    if not (records := reader.records([article_id])):
        raise OrderError("not_found", f"{field} names no published article")
    return records[0]


def _subject(reader: Reader, id_: str, field: str) -> Subject:
    if not (subject := find_subject(reader, id_)):
        raise OrderError("not_found", f"{field} names no story, theme or tag")
    return subject


def _check_subject(reader: Reader, order: Order, subject: Subject) -> None:
    if order.into:
        into = _subject(reader, order.into, "into")
        if type(into) is not type(subject):
            raise OrderError("impossible", f"a {_noun(subject)} cannot be merged into a {_noun(into)}")
        if into.id == subject.id:
            raise OrderError("impossible", f"id and into are one {_noun(subject)} already")
        if isinstance(subject, Story) and isinstance(into, Story):
            _check_room(len(subject.members) + len(into.members), "articles")
        elif isinstance(subject, Theme) and isinstance(into, Theme):
            _check_room(len(subject.stories) + len(into.stories), "stories")
    elif subject.id != order.id:
        raise OrderError("impossible", f"the {_noun(subject)} has been merged into {subject.id}")
    if order.alias:
        if not isinstance(subject, Tag):
            raise OrderError("impossible", f"only a tag has aliases, and id names a {_noun(subject)}")
        keys = set(map(key_of, subject.spellings))
        if key_of(order.alias) not in keys:
            raise OrderError("impossible", "alias is not one of the tag's spellings")
        if len(keys) == 1:
            raise OrderError("impossible", "alias is the tag's only spelling")


def _check_room(size: int, unit: str) -> None:
    if size > MOST_MEMBERS:
        raise OrderError("impossible", f"that would put over {MOST_MEMBERS:,} {unit} in one")


def _own_spelling(reader: Reader, record: Record, phrase: str) -> str:
    """An editor may call a tag by any of its names, and the linker knows it by the article's."""
    key = key_of(phrase)
    if any(pick.key == key for pick in record.picks):
        return phrase
    tags = {tag.tag_id: tag for tag in reader.tag_events([pick.tag_id for pick in record.picks if pick.tag_id])}
    for pick in record.picks:
        if (tag := tags.get(pick.tag_id or "")) and key in map(key_of, (tag.name, *tag.aliases)):
            return pick.text
    raise OrderError("impossible", "phrase is not one of the article's tags")


def _noun(subject: Subject) -> str:
    return type(subject).__name__.lower()
