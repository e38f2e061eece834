"""The visible text of HTML, with anchors that lead back to the markup.

`html.parser` gives no offsets for what it unescapes, and takes quadratic time on some broken input.
"""

import html
import re
from collections.abc import Iterator

from kpe_core.article import Anchor
from kpe_core.reading.limits import MAX_ANCHORS, MAX_HTML, MAX_MARKUP, too_large

_BLOCKS = (
    "address|article|aside|blockquote|body|br|caption|center|dd|details|div|dl|dt|figcaption|figure|footer|h[1-6]"
    "|header|hl[12]|hr|html|li|main|nav|ol|option|p|pre|section|summary|table|td|th|tr|ul"
)
_INLINE = "a|abbr|b|cite|code|del|em|font|i|ins|mark|q|rt|ruby|s|small|span|strong|sub|sup|time|u"
_UNSEEN = "iframe|noscript|script|style|svg|template|title"
# Attribute names are ASCII, so that 「x<y かつ y>z」 is text even inside HTML.
_ATTRIBUTES = r"""(?:\s*+[\w:.@-]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]*+))?+){0,64}+\s*+"""
_FLAGS = re.ASCII | re.IGNORECASE | re.DOTALL | re.VERBOSE

_BLOCK = re.compile(_BLOCKS, _FLAGS)
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCKS})[\s/>]", _FLAGS)
_EVIDENCE = re.compile(
    rf"""</(?:{_BLOCKS}|{_INLINE}|{_UNSEEN})\s*+>
    | <(?:br|hr|p)\s*+/?> | <(?:br|div|img|p)\s++[\w-]++= | <!doctype\ html""",
    _FLAGS,
)
_MARKUP = re.compile(
    rf"""(?=[<&\]\s])(?:
      <!--.*?(?:-->|\Z) | <!\[CDATA\[ | \]\]> | <[!?][a-z][^<>]*+>
    | <(?P<unseen>{_UNSEEN})(?![\w:.-]){_ATTRIBUTES}>.*?(?:</(?P=unseen)\s*+>|\Z)
    | <(?P<tag>/?[a-z][\w:.-]*+)(?:{_ATTRIBUTES}/?> | \s++[\w-]++=[^<>]*+>)  # or with its quotes astray
    | (?P<entity>&\#?\w{{1,32}};)
    | (?P<space>\s{{2,}}+ | [^\S\ ] | (?<=>)\  | \ (?=<))
    )""",
    _FLAGS,
)

# Only a short element that is closed, so that a slip in the markup cannot take the article with it.
_CAPTION = re.compile(
    r"""<(?=figcaption | [^<>]{0,300}?\sclass\s*=\s*["']?(?:[\w\s-]{0,200}?[\s_-])?
           (?<!has-)(?<!with-)(?<!no-)(?:caption|credit)s?(?:-text)?[\s"'>])
    (?P<name>[a-z]++)(?:(?!<(?P=name)[\s>]).){0,1500}?</(?P=name)\s*>""",
    _FLAGS,
)

# What may stand between two pieces of text, weakest first. A wrap is a line break in the source alone.
_NOTHING, _WRAP, _SPACE, _BREAK = range(4)


def looks_like_html(text: str) -> bool:
    """Whether text of no declared type has a tag that prose would not: `a<b and c>d` and <速報> are prose."""
    return "<" in text and _EVIDENCE.search(text) is not None


def visible_text(sent: str) -> tuple[str, list[Anchor]]:
    """What a browser would show, with a line for each block, less ruby readings and any captions beside the text."""
    if len(sent) > MAX_HTML:
        raise too_large("the HTML", MAX_HTML, "characters")
    text, anchors = _visible_text(sent, keep_captions=False)
    return (text, anchors) if text.strip() else _visible_text(sent, keep_captions=True)


def _visible_text(sent: str, *, keep_captions: bool) -> tuple[str, list[Anchor]]:
    pieces: list[str] = []
    anchors: list[Anchor] = []
    length = 0

    def add(text: str, start: int, end: int) -> None:
        nonlocal length
        if len(anchors) == MAX_ANCHORS:
            raise too_large("the HTML", MAX_ANCHORS, "pieces of text")
        anchors.append(Anchor(length, start, end, text == sent[start:end]))
        pieces.append(text)
        length += len(text)

    for gap, text, start, end in _pieces(sent, keep_captions):
        # A browser wraps Japanese without a space, and Latin words with one.
        if pieces and gap and (gap != _WRAP or pieces[-1][-1].isascii() or text[0].isascii()):
            add("\n" if gap == _BREAK else " ", anchors[-1].sent_end, start)
        add(text, start, end)
    return "".join(pieces), anchors


def _pieces(sent: str, keep_captions: bool) -> Iterator[tuple[int, str, int, int]]:
    """Each piece of text: the gap before it, the text, and where it stands in `sent`."""
    has_blocks = _BLOCK_TAG.search(sent) is not None  # text with only a link or two has its line breaks for blocks
    gap, done, in_reading, in_pre = _NOTHING, 0, False, False
    for count, match in enumerate(_MARKUP.finditer(sent)):
        if count == MAX_MARKUP:
            raise too_large("the HTML", MAX_MARKUP, "tags, entities and line breaks")
        if match.start() < done:  # inside a caption
            continue
        if done < match.start() and not in_reading:
            yield gap, sent[done : match.start()], done, match.start()
            gap = _NOTHING
        done = match.end()
        if tag := (match["tag"] or "").lower():
            if not keep_captions and (caption := _CAPTION.match(sent, match.start())):
                gap, done = _BREAK, caption.end()
            elif _BLOCK.fullmatch(tag.removeprefix("/")):
                gap, in_reading = _BREAK, False
                in_pre = tag == "pre" or (in_pre and tag != "/pre")
            elif tag in ("rt", "rp", "rtc", "/rt", "/rp", "/rtc", "rb", "/ruby"):  # their end tags are optional
                in_reading = tag in ("rt", "rp", "rtc")
        elif in_reading:
            continue
        elif match["space"]:
            # WordPress keeps paragraphs as blank lines, among headings and lists that have tags.
            new_line = _WRAP if has_blocks and not in_pre and match[0].count("\n") < 2 else _BREAK
            gap = max(gap, new_line if "\n" in match[0] or "\r" in match[0] else _SPACE)
        elif match["entity"] and (character := html.unescape(match[0])):
            yield gap, character, *match.span()
            gap = _NOTHING
    if done < len(sent) and not in_reading:
        yield gap, sent[done:], done, len(sent)
