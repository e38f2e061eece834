"""Cut an XML document into the text of its items, as it streams.

One parser over the whole document would stop at the first broken item, or in recovery drop part of it, an embargo
perhaps. So each item is parsed alone. No parser ever sees the DOCTYPE, so no entity is declared and nothing fetched.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, TextIO

from kpe_core.reading.limits import MAX_READ
from kpe_core.reading.xml.elements import is_balanced

_CHUNK = 1 << 16
_LONGEST_HEAD = 100_000
_ITEMS = {
    "rss": ("item",),
    "RDF": ("item",),
    "feed": ("entry", "deleted-entry"),
    "NewsML": ("NewsItem",),
    "newsMessage": ("newsItem",),
    "": ("entry", "deleted-entry", "newsItem"),  # which may each be a document
}
_ROOTS = "rss|RDF|feed|NewsML|newsMessage|(?:package|concept|knowledge|planning|catalog)Item"
_TOKEN = re.compile(
    rf"""<!\[CDATA\[ | <!--
    | <(?P<closes>/)?(?P<tag>(?:[\w.-]+:)?(?P<name>{_ROOTS}|item|(?:deleted-)?entry|[Nn]ewsItem))
    (?=[\s/>])(?:[^<>"'/]++|"[^<"]*+"|'[^<']*+'|/(?!>))*+(?P<is_empty>/)?>""",
    re.VERBOSE,
)
_SECTION_ENDS = {"<![CDATA[": "]]>", "<!--": "-->"}
_UNFINISHED = re.compile(r"<[^<>]{0,8000}\Z|[\]-]{1,2}\Z|\r\Z")


class Item(NamedTuple):
    line: int
    text: str
    """Cut short if it is over the limit."""
    head: str
    """The document from its root's start tag up to its first item."""


class Outline:
    """Gives the items of a document, or of several that were joined end to end."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self.line = 1
        self.is_known = False
        """Whether it has turned out to be of a format that kpe reads."""
        self.open_root = ""
        """Once all is read, this is blank unless the document was cut short."""

    def __iter__(self) -> Iterator[Item]:
        head, in_head, kept, first, open_tag, depth = "", False, "", 0, "", 0
        for text, token in self._tokens():
            tag, name, closes, is_empty = token.group("tag", "name", "closes", "is_empty") if token else [""] * 4
            if depth and tag == open_tag and not closes and _only_lacks_end_tag(kept, tag, depth):
                yield Item(first, kept, head)
                depth = 0
            if not depth and not closes and name in _ITEMS.get(self.open_root, ()):
                kept, first, open_tag, in_head, self.is_known = "", self.line, tag, False, True
            elif not depth:
                if name and not self.open_root and not closes and re.fullmatch(_ROOTS, name):
                    head, in_head, self.open_root, self.is_known = "", True, name, True
                if in_head and len(head) < _LONGEST_HEAD:
                    head += text
                if name == self.open_root != "" and (closes or is_empty):
                    head, in_head, self.open_root = "", False, ""
                continue
            if len(kept) <= MAX_READ:
                kept += text
            if tag == open_tag and not (depth := depth + (-1 if closes else 0 if is_empty else 1)):
                yield Item(first, kept, head)
        if depth:
            self.open_root = ""  # the item's refusal will say so
            yield Item(first, kept, head)

    def _tokens(self) -> Iterator[tuple[str, re.Match[str] | None]]:
        """All the text in order, with a match for each tag of a root or an item outside CDATA and comments."""
        section_end, carried = "", ""
        while text := carried + (chunk := self._text.readline(_CHUNK)):
            unfinished = chunk and _UNFINISHED.search(text, max(text.rfind("<"), len(text) - 8002, 0))
            carried = unfinished[0] if unfinished and not (section_end and section_end in unfinished[0]) else ""
            text, at, done = text[: len(text) - len(carried)], 0, 0
            while True:
                if section_end and (at := text.find(section_end, at)) < 0:
                    break
                if not (token := _TOKEN.search(text, at)):
                    section_end = ""
                    break
                at, section_end = token.end(), _SECTION_ENDS.get(token[0], "")
                if not section_end:
                    yield text[done : token.start()], None
                    self.line += _line_breaks(text[done : token.start()])
                    yield token[0], token
                    self.line += _line_breaks(token[0])
                    done = at
            yield text[done:], None
            self.line += _line_breaks(text[done:])


def _line_breaks(text: str) -> int:
    return text.count("\n") or text.count("\r")


def _only_lacks_end_tag(kept: str, tag: str, depth: int) -> bool:
    """Whether another start tag begins the next item, rather than one nested in this. It is asked once an item."""
    return depth == 1 and kept.find(f"<{tag}", 1) < 0 and is_balanced(f"{kept}</{tag}>")
