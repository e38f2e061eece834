"""The items of RSS 1.0 and 2.0, of a WordPress export, which is RSS with more fields, and of Atom."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from kpe_core.reading.names import Fields, keep_all
from kpe_core.reading.times import parse_time
from kpe_core.reading.xml.elements import (
    PREFIXES,
    Element,
    children,
    find,
    markup_of,
    name_of,
    namespace_of,
    publishing_fields,
    text_at,
    text_field,
    text_of,
)

_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_WORDPRESS = re.compile(r"https?://wordpress\.org/export/[\d.]+/")
_VALID_FROM = re.compile(r"start\s*=\s*([^;]+)")


def rss_item(item: Element, root: Element | None, base_url: str) -> Fields:
    channel = None if root is None else root.find("{*}channel")
    guid, link = find(item, "guid"), _absolute(text_at(item, "link"), base_url, root, channel, item)
    is_permalink = (
        guid is not None and guid.get("isPermaLink") != "false" and re.match("https?://", text_of(guid) or "")
    )
    categories = [category for category in children(item, "category") if category.get("domain") != "post_tag"]
    valid_from = _VALID_FROM.search(text_at(item, "dcterms:valid") or "")
    fields = {
        "id": text_of(guid) or item.get(f"{{{PREFIXES['rdf']}}}about") or link,
        "title": markup_of(find(item, "title")) or text_at(item, "dc:title"),
        "body": markup_of(find(item, "content:encoded"))
        or markup_of(find(item, "description"))
        or text_at(item, "dc:description"),
        "published_at": text_at(item, "pubDate", "dc:date", "dcterms:issued", "atom:published"),
        "versioncreated": text_at(item, "atom:updated", "dcterms:modified"),
        "embargo_until": valid_from[1] if valid_from else text_at(item, "dcterms:available"),
        "url": link or (text_of(guid) if is_permalink else None),
        "source": text_at(item, "source") or text_at(channel, "title"),
        "categories": [text_of(each) for each in (*categories, *children(item, "dc:subject"))],
    }
    post = {name_of(child): text_of(child) for child in item if _WORDPRESS.fullmatch(namespace_of(child))}
    if post.keys() & {"post_id", "post_type", "status"}:
        return fields | _post(post) | {"id": fields["id"] or post.get("post_id")}
    return keep_all([*publishing_fields(item), *fields.items()])


def _post(post: dict[str, str | None]) -> Fields:
    """What a WordPress export adds. A draft's GMT times are zeros."""
    published, modified = (
        parse_time(f"{post.get(f'{name}_gmt')}Z") or parse_time(post.get(name))
        for name in ("post_date", "post_modified")
    )
    if post.get("status") == "publish" and published and modified:
        # A scheduled post goes live without being modified, and must then count as newer.
        modified = max(modified, published)
    return {
        "post_type": post.get("post_type") or "post",
        "post_status": post.get("status") or "publish",
        "protected": bool(post.get("post_password")) or None,
        "versioncreated": modified and modified.isoformat(),
    } | ({"published_at": published.isoformat()} if published else {})


def atom_entry(entry: Element, root: Element | None, base_url: str) -> Fields:
    link = next((link for link in children(entry, "link") if link.get("rel", "alternate") == "alternate"), None)
    url = None if link is None else _absolute(link.get("href"), base_url, root, entry, link)
    content = find(entry, "content")
    if not text_of(content) or not re.search(
        "text|html|xml", content.get("type", "text") if content is not None else ""
    ):
        content = find(entry, "summary")  # it is at another address, or is a picture in Base64
    fields = {
        "id": text_at(entry, "id") or url,
        **_text_construct("title", find(entry, "title")),
        **_text_construct("body", content),
        "published_at": text_at(entry, "published", "issued"),
        "versioncreated": text_at(entry, "updated", "modified"),
        "url": url,
        "source": text_at(entry, "source/title") or text_at(root, "title"),
        "categories": [category.get("label") or category.get("term") for category in children(entry, "category")],
    }
    control = publishing_fields(entry.find("{*}control"))  # app:draft, of RFC 5023
    return keep_all([*publishing_fields(entry), *control, *fields.items()])


def atom_deleted_entry(entry: Element) -> Fields:
    """RFC 6721, by which an entry that is updated later comes back."""
    return {"id": entry.get("ref"), "status": "withheld", "versioncreated": entry.get("when")}


def _text_construct(name: str, element: Element | None) -> Fields:
    if element is None or (kind := element.get("type")) is None:
        return {name: markup_of(element)}
    return text_field(name, markup_of(element), is_html="ml" in kind or len(element) > 0)


def _absolute(link: str | None, base_url: str, *around: Element | None) -> str | None:
    if link:
        with suppress(ValueError):
            for element in around:
                base_url = urljoin(base_url, "" if element is None else element.get(_BASE, ""))
            return link if "://" in link else urljoin(base_url, link)
    return link
