"""Parsing one item with lxml, and finding things in it."""

import html.entities
import re
from collections.abc import Iterator
from copy import deepcopy
from xml.sax.saxutils import escape, quoteattr

from lxml import etree

from kpe_core.article import RefusedError
from kpe_core.reading.markup import looks_like_html
from kpe_core.reading.names import Fields
from kpe_core.reading.status import role_of

type Element = etree._Element

PREFIXES = {
    "content": "http://purl.org/rss/1.0/modules/content/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "dcterms": "http://purl.org/dc/terms/",
    "atom": "http://www.w3.org/2005/Atom",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
}
# What hand-made feeds get wrong, and can mean only one thing: HTML's entities, a bare & and control characters.
_SLIP = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!#\w+;)(?P<entity>[A-Za-z][\w.-]*;)?", re.DOTALL | re.ASCII)
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def parse_head(head: str) -> Element | None:
    """The root and what stands before the first item, as far as it can be read."""
    return etree.fromstring(_mended(head), _parser(recover=True)) if head else None


def parse_item(text: str, namespaces: dict[str | None, str], line: int) -> Element:
    """Parse an item that starts on `line`, with the namespaces that are declared around it."""
    declared = "".join(f" xmlns{f':{prefix}' if prefix else ''}={quoteattr(uri)}" for prefix, uri in namespaces.items())
    try:
        return etree.fromstring(f"<around{declared}>{_mended(text)}</around>", _parser())[0]
    except etree.XMLSyntaxError as error:
        # Its own message may quote the article.
        cause = _ERRORS.get(error.code, "a syntax error")
        message = f"not well-formed XML: {cause} on line {line + (error.lineno or 1) - 1}"
        raise RefusedError("invalid_xml", message) from None


_ERRORS: dict[int, str] = {
    etree.ErrorTypes.ERR_TAG_NAME_MISMATCH: "a tag is not closed",
    etree.ErrorTypes.ERR_CDATA_NOT_FINISHED: "a CDATA section is not closed",
    etree.ErrorTypes.ERR_UNDECLARED_ENTITY: "an entity, which kpe never expands,",
    etree.ErrorTypes.NS_ERR_UNDEFINED_NAMESPACE: "a prefix is not declared",
}


def is_balanced(text: str) -> bool:
    """Whether every tag is closed, whatever else may be wrong."""
    parser = _parser(recover=True)
    etree.fromstring(_mended(text), parser)
    return not any(error.type == etree.ErrorTypes.ERR_TAG_NAME_MISMATCH for error in parser.error_log)


def _parser(*, recover: bool = False) -> etree.XMLParser:
    return etree.XMLParser(resolve_entities=False, recover=recover, remove_comments=True, remove_pis=True)


def _mended(text: str) -> str:
    return _SLIP.sub(_mend, _NOT_XML.sub(" ", text))


def _mend(slip: re.Match[str]) -> str:
    if slip[0] == "&":
        return "&amp;"
    character = html.entities.html5.get(slip["entity"] or "")
    return escape(character, {'"': "&quot;", "'": "&apos;"}) if character else slip[0]


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def namespace_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[0][1:]


def children(parent: Element | None, name: str) -> Iterator[Element]:
    """The children of this name in any letter case: in the parent's namespace, or that of a prefix as in dc:date."""
    if parent is not None:
        prefix, _, name = name.rpartition(":")
        namespace = PREFIXES[prefix] if prefix else namespace_of(parent)
        tag = (f"{{{namespace}}}{name}" if namespace else name).lower()
        yield from (child for child in parent if str(child.tag).lower() == tag)


def find(parent: Element | None, path: str) -> Element | None:
    """The first element at a path such as "itemMeta/provider"."""
    for name in path.split("/"):
        parent = next(children(parent, name), None)
    return parent


def text_of(element: Element | None) -> str | None:
    return None if element is None else "".join(element.itertext()).strip() or None


def text_at(parent: Element | None, *paths: str) -> str | None:
    """The text of the first of these paths that has any."""
    return next(filter(None, (text_of(find(parent, path)) for path in paths)), None)


def attribute_at(parent: Element | None, path: str, *names: str) -> str | None:
    element = find(parent, path)
    return None if element is None else next(filter(None, map(element.get, names)), None)


def markup_of(element: Element | None) -> str | None:
    """What is inside an element: its text, or if it has tags, those as HTML with no namespaces."""
    if element is None:
        return None
    if not len(element):
        return element.text if text_of(element) else None
    element = deepcopy(element)
    for inner in element.iter():
        inner.tag = name_of(inner)
    etree.cleanup_namespaces(element)
    return (escape(element.text or "") + "".join(etree.tostring(inner, encoding=str) for inner in element)).strip()


def text_field(name: str, text: str | None, *, is_html: bool) -> Fields:
    """A title or body of a declared type. ninjs's names carry the type where the text alone would mislead."""
    if text is None or ("<" not in text and "&" not in text) or looks_like_html(text) == is_html:
        return {name: text}
    return {f"{'headline' if name == 'title' else name}_{'html' if is_html else 'text'}": text}


def publishing_fields(parent: Element | None, *known: str) -> list[tuple[str, object]]:
    """The children that look like a status or an embargo, in any namespace, so that no extension is ignored."""
    found = [] if parent is None else [(name_of(child), child) for child in parent]
    return [
        (name, text_of(child) or next(iter(child.attrib.values()), True if role == "hides" else None))
        for name, child in found
        if name not in known and (role := role_of(name)) not in (None, "date", "shows")
    ]
