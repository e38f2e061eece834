"""An XML document of any format that kpe reads, as one piece for each article."""

from collections.abc import Iterator
from typing import TextIO

from kpe_core.article import RefusedError
from kpe_core.reading.limits import MAX_READ, too_large
from kpe_core.reading.pieces import Piece
from kpe_core.reading.xml import feeds, newsml
from kpe_core.reading.xml.elements import PREFIXES, Element, name_of, parse_head, parse_item
from kpe_core.reading.xml.items import Outline

_UNKNOWN = RefusedError("unknown_format", "the XML is not RSS, Atom, a WordPress export or NewsML, so none was read")
_CUT_SHORT = RefusedError("invalid_xml", "the document is not closed; it may be cut short")


def split_xml(text: TextIO, base_url: str = "") -> Iterator[Piece]:
    outline, head, root, namespaces = Outline(text), None, None, {}
    for number, item in enumerate(outline, 1):
        if item.head is not head:
            head, root = item.head, parse_head(item.head)
            namespaces = _namespaces(root)
        try:
            if len(item.text) > MAX_READ:
                raise too_large("the item", MAX_READ, "characters")
            for fields, flaw in _read(parse_item(item.text, namespaces, item.line), root, base_url):
                present = {name: value for name, value in fields.items() if value not in (None, [])}
                yield Piece(item.line, present, flaw, number, item.text)
        except RefusedError as error:
            yield Piece(item.line, {}, error, number, item.text)
    if not outline.is_known:
        yield Piece(1, {}, _UNKNOWN)
    elif outline.open_root:
        yield Piece(outline.line, {}, _CUT_SHORT)


def _read(item: Element, root: Element | None, base_url: str) -> Iterator[newsml.Found]:
    match name_of(item):
        case "item":
            yield feeds.rss_item(item, root, base_url), None
        case "entry":
            yield feeds.atom_entry(item, root, base_url), None
        case "deleted-entry":
            yield feeds.atom_deleted_entry(item), None
        case "newsItem":
            yield from newsml.g2_item(item)
        case _:
            yield from newsml.newsml_1_items(item)


def _namespaces(root: Element | None) -> dict[str | None, str]:
    """Those in force where the items are. Feeds often use the usual prefixes without declaring them."""
    around = [] if root is None else [root, *root.iterchildren("{*}channel", "{*}itemSet")]
    return dict([*PREFIXES.items(), *(pair for element in around for pair in element.nsmap.items())])
