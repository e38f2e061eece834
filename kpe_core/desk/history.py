"""The orders that have been given: as a list for editors, and as labels for `kpe train` and `kpe evaluate`."""

from collections.abc import Iterator
from typing import Any

from kpe_core.article import in_japan
from kpe_core.desk.orders import TEXT_FIELDS, find_subject
from kpe_core.linking.inputs import ORDER_FIELDS
from kpe_core.linking.reader import Reader
from kpe_core.linking.storage.rows import ORDERS, STORIES, GivenOrder, Story, Theme


def describe(reader: Reader, given: GivenOrder) -> dict[str, Any]:
    """An order's fields, with `names` for its ids. Its text is left out once the articles that had it are gone."""
    order = given.order
    fields = {field: getattr(order, field) for field in ORDER_FIELDS[order.order]}
    names = {it.id: it.headline.title for it in reader.records(filter(None, (order.article_id, order.other_id)))}
    names |= {id_: name for id_ in filter(None, (order.story_id, order.id, order.into)) if (name := _name(reader, id_))}
    if (about := order.article_id or order.id) and about not in names:
        fields |= dict.fromkeys(fields.keys() & TEXT_FIELDS)
    head = {"order_id": order.order_id, "order": order.order, "editor": order.editor, "at": in_japan(order.at)}
    return head | fields | {"undone": given.undone, "undone_by": given.undone_by or None, "names": names}


def labels(reader: Reader) -> Iterator[dict[str, Any]]:
    """Each article that a standing order bears on, oldest first, with what editors have settled about it.

    One whose tags were edited gets them all as `keyphrases`. Every article of a story that was edited gets `story`.
    """
    tagged, story_ids = set[str](), set[str]()
    for given in reader.store.scan(ORDERS):
        order = given.order
        if given.undone:
            continue
        if order.order in ("tag", "untag"):
            tagged.add(order.article_id or "")
        elif order.order in ("move", "detach", "merge"):
            story_ids.update(record.placement.story_id for record in reader.records([order.article_id or ""]))
            story_ids.update(filter(None, (given.moved_from, given.moved_to)))
    stories = filter(None, (reader.follow(STORIES, id_) for id_ in story_ids))
    placed = {member.id for story in stories for member in story.members}

    for record in sorted(reader.records(tagged | placed), key=lambda record: record.order):
        if not (published := reader.article(record.id)):
            continue
        article = published.article
        line: dict[str, Any] = {"id": article.id, "title": article.title, "body": article.body}
        line["published_at"] = article.time
        if record.id in tagged:
            line["keyphrases"] = [list(dict.fromkeys((it.text, *it.names))) for it in record.picks if it.tag_id]
        if record.id in placed:
            line["story"] = record.placement.story_id
        if article.title.strip() or article.body.strip():
            yield line


def _name(reader: Reader, id_: str) -> str | None:
    match subject := find_subject(reader, id_):
        case Story():
            return event.title if (event := reader.story(subject.id)) else None
        case Theme():
            return subject.title
    return subject.name if subject else None
