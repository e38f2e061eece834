"""The news items of NewsML-G2 and NewsML 1.2. Pictures, video and packages are not articles."""

import re
from collections.abc import Iterator
from html import escape

from lxml import etree

from kpe_core.article import RefusedError
from kpe_core.reading.names import Fields, keep_all
from kpe_core.reading.xml.elements import (
    Element,
    attribute_at,
    children,
    find,
    markup_of,
    name_of,
    publishing_fields,
    text_at,
    text_field,
    text_of,
)

type Found = tuple[Fields, RefusedError | None]

_ELSEWHERE = RefusedError("unread_text", "its text is at another address or is encoded, and kpe fetches nothing")
_PARTIAL = RefusedError("unread_text", "it only updates part of an earlier revision; send the whole revision")
_NOT_THE_BODY = re.compile("caption|photo|picture|image|thumbnail|preview|quicklook|graphic|video|audio", re.IGNORECASE)


def g2_item(item: Element) -> Iterator[Found]:
    meta, about, contents = find(item, "itemMeta"), find(item, "contentMeta"), find(item, "contentSet")
    if _code(meta, "itemClass") not in (None, "text"):
        return
    inline = [each for each in (*children(contents, "inlineXML"), *children(contents, "inlineData")) if text_of(each)]
    content = next((each for each in inline if not each.get("encoding")), None)
    headlines = sorted(children(about, "headline"), key=lambda each: not each.get("role", "main").endswith("main"))
    embargo = find(meta, "embargoed")
    fields = {
        "id": item.get("guid"),
        "version": item.get("version", "1"),
        "title": _line(next(filter(text_of, headlines), None)) or _nitf_headline(content),
        **(_body([content]) if content is not None else {"body": markup_of(find(about, "description"))}),
        "published_at": text_at(meta, "firstCreated") or text_at(about, "contentCreated"),
        "versioncreated": text_at(meta, "versionCreated"),
        "pubstatus": _code(meta, "pubStatus"),
        "embargo_until": text_of(embargo),
        # An embargo with no time lasts until a later version lifts it.
        "status": "withheld" if embargo is not None and not text_of(embargo) else None,
        "source": text_at(meta, "provider/name")
        or attribute_at(meta, "provider", "literal")
        or _own_part(attribute_at(meta, "provider", "qcode")),
        "subjects": [text_at(subject, "name") for subject in children(about, "subject")],
    }
    is_elsewhere = content is None and (inline or find(contents, "remoteContent") is not None)
    others = publishing_fields(meta, "pubStatus", "embargoed")
    yield keep_all([*others, *fields.items()]), _ELSEWHERE if is_elsewhere else None


def _code(parent: Element | None, name: str) -> str | None:
    return _own_part(attribute_at(parent, name, "qcode", "uri", "literal") or text_at(parent, name))


def _own_part(code: str | None) -> str | None:
    """The last part of a code such as stat:usable, or of a concept's URI."""
    return code and re.split("[:/]", code.rstrip("/"))[-1]


def newsml_1_items(outermost: Element) -> Iterator[Found]:
    """An item and those inside it, which are also under its status and embargo."""
    for item in outermost.iter("{*}NewsItem"):
        contents = [each for each in item.iter("{*}ContentItem") if _owner(each) is item]
        texts = [each for each in contents if _is_text(each)]
        if not texts and (contents or item.find(".//{*}NewsItem") is not None):
            continue
        inline = [data for each in texts if text_of(data := find(each, "DataContent")) and data is not None]
        identifier = find(item, "Identification/NewsIdentifier")
        parts = [text_at(identifier, name) for name in ("ProviderId", "DateId", "NewsItemId")]
        # The nearest headline above the text is the article's, rather than a photo's.
        around = [*texts[0].iterancestors("{*}NewsComponent")] if texts else []
        headlines = (find(each, "NewsLines/HeadLine") for each in (*around, *item.iter("{*}NewsComponent")))
        provider = item.find(".//{*}AdministrativeMetadata/{*}Provider/{*}Party")
        fields = {
            # The public identifier without its revision, so that every revision has one id.
            "id": ":".join(["urn:newsml", *filter(None, parts)]) if parts[-1] else None,
            "version": text_at(identifier, "RevisionId"),
            "title": _line(next(filter(text_of, headlines), None)) or _nitf_headline(next(iter(inline), None)),
            **_body(inline),
            "published_at": text_at(item, "NewsManagement/FirstCreated"),
            "versioncreated": text_at(item, "NewsManagement/ThisRevisionCreated"),
            "source": parts[0] if provider is None else provider.get("FormalName"),
        }
        managed = [pair for each in (*item.iterancestors("{*}NewsItem"), item) for pair in _management(each)]
        is_partial = attribute_at(identifier, "RevisionId", "Update") in ("U", "A")
        is_elsewhere = not inline and any(each.get("Href") or find(each, "Encoding") is not None for each in texts)
        yield keep_all([*managed, *fields.items()]), _PARTIAL if is_partial else _ELSEWHERE if is_elsewhere else None


def _management(item: Element) -> Iterator[tuple[str, object]]:
    management = find(item, "NewsManagement")
    status = attribute_at(management, "Status", "FormalName")
    for change in children(management, "StatusWillChange"):
        time = text_at(change, "DateAndTime")
        if (attribute_at(change, "FutureStatus", "FormalName") or "").lower() != "usable":
            yield "unpublish_at", time
        elif time:
            yield "embargo_until", time
            status = "usable" if (status or "").lower() in ("embargoed", "withheld") else status
    yield "status", "withheld" if (status or "").lower() == "embargoed" else status


def _owner(content: Element) -> Element | None:
    return next(content.iterancestors("{*}NewsItem"), None)


def _is_text(content: Element) -> bool:
    """Whether a content item is part of the body: text, not a caption, and not a second rendition."""
    kind = attribute_at(content, "MediaType", "FormalName") or attribute_at(content, "MimeType", "FormalName")
    if not (re.search("text|xml", kind, re.IGNORECASE) if kind else find(content, "DataContent") is not None):
        return False
    for part in (content, *content.iterancestors("{*}NewsComponent")):
        parent = part.getparent()
        is_rendition = parent is not None and parent.get("EquivalentsList") == "yes"
        if is_rendition and next(part.itersiblings(str(part.tag), preceding=True), None) is not None:
            return False
        if _NOT_THE_BODY.search(attribute_at(part, "Role", "FormalName") or ""):
            return False
    return True


def _body(contents: list[Element]) -> Fields:
    """The body of NITF, of XHTML, or plain text."""
    inner = [
        next((found for name in ("body.content", "body") for found in each.iter(f"{{*}}{name}")), each)
        for each in contents
    ]
    for each in inner:
        etree.strip_elements(each, "{*}header", "{*}body.head", with_tail=False)  # headline, byline and keywords
    if all(name_of(each) in ("inlineData", "DataContent") and not len(each) for each in inner):
        return {"body": "\n".join(filter(None, map(markup_of, inner))) or None}
    parts = [markup_of(each) if len(each) else escape(each.text or "") for each in inner]
    return text_field("body", "<br/>".join(filter(None, parts)), is_html=True)


def _nitf_headline(content: Element | None) -> str | None:
    return None if content is None else _line(content.find(".//{*}hl1"))


def _line(element: Element | None) -> str | None:
    """A headline, which the XML may have wrapped."""
    text = text_of(element)
    return text and re.sub(r"[ \t]*\n\s*", " ", text)
