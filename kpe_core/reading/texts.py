"""Which fields of a record are its headline and body: kpe's own, those of IPTC ninjs, or others that say so by name."""

import re
from typing import NamedTuple

from kpe_core.article import RefusedError
from kpe_core.reading.names import LONGEST_NAME, Lookup, is_blank, key_of, words_of

_TITLES = ("見出し", "見出", "タイトル", "記事タイトル", "題名", "表題", "post_title", "article_title")
_BODY = re.compile(
    r"""(article|post|story|news|main|full|raw|plain|rich|html)?(body|text|content|contents|html)
    (main|full|raw|plain|rich|encoded|rendered)?(text|content|x?html5?|markdown|md)?
    | (記事)?(本文|内容|テキスト)(html)?""",
    re.VERBOSE,
)
_SUMMARIES = ("description", "summary", "lead", "abstract", "excerpt", "snippet", "teaser", "リード", "概要", "要約")
_ABOUT_THE_TEXT = re.compile(
    r"""(credit|caption|copyright|rights|licen[cs]e|terms|disclaimer|byline|author|note|notice|comment|footer|class
    |style|format|type|length|count|size|lang|language|encoding|url|link|hash|id|font|colou?r|image|photo|description)s?$
    |写真|画像|著作|備考|メモ|注記|文字数""",
    re.VERBOSE,
)
_NAMED_AS_BODY = re.compile(r"^body|body\d*$|本文|^(text|content)\d+$|^paragraphs?\d*$|^contentblocks$")
_SENTENCE_END = re.compile("[。．]|</p>")
_SHORTEST_PROSE = 40


class Text(NamedTuple):
    """A field as it was sent."""

    name: str
    value: object
    is_html: bool | None = None
    """None if the record does not say."""


def headline(record: Lookup) -> Text:
    own = _named(record, "title")
    ninjs = _ninjs(record, "headline", "headlines")
    if record.get("uri") is None:
        return own if own.value is not None else ninjs or _named(record, *_TITLES)
    # In ninjs, `title` is the desk's name for the item, and not for readers.
    return ninjs or (own if record.get("id", "body") is not None else Text("title", None))


def body(record: Lookup) -> Text:
    """Find the body, or failing that a summary.

    Raises:
        RefusedError: If there is none, but some field seems to hold one.
    """
    if (own := _named(record, "body")).value is not None:
        return own
    if ninjs := _ninjs(record, "body", "bodies"):
        return ninjs
    names = [name for name, value in record.fields.items() if _could_be_text(value)]
    if bodies := [_named(record, name) for name in names if _BODY.fullmatch(key_of(name))]:
        return max(bodies, key=lambda text: len(text.value) if isinstance(text.value, str) else 0)
    summary = _named(record, *_SUMMARIES)
    unread = [name for name in names if key_of(name) not in _SUMMARIES and _seems_a_body(name, record.fields[name])]
    if len(unread) == 1 and words_of(unread[0])[:1] == ["body"] and record.get("uri") is not None:
        return _named(record, unread[0])  # ninjs 1 allows any suffix
    if unread:
        remedy = "name it body, or use --map body=EXPRESSION"
        raise RefusedError(
            "unread_text", f"the record has no body, but {unread[0][:LONGEST_NAME]} seems to hold one; {remedy}"
        )
    return summary if isinstance(summary.value, str) else own


def _named(record: Lookup, *names: str) -> Text:
    name, value = record.first(*names)
    if isinstance(value, dict) and "rendered" in value:  # as WordPress's REST API gives it
        return Text(name, value["rendered"], is_html=True)
    return Text(name, value)


def _could_be_text(value: object) -> bool:
    return isinstance(value, str | list | dict) and bool(value) and not is_blank(value)


def _seems_a_body(name: str, value: object) -> bool:
    key = key_of(name)
    if _ABOUT_THE_TEXT.search(key) or re.search("title|headline|見出|タイトル|題", key):
        return False
    if key == "article" or _NAMED_AS_BODY.search(key):
        return True
    return isinstance(value, str) and len(value) >= _SHORTEST_PROSE and _SENTENCE_END.search(value) is not None


def _ninjs(record: Lookup, single: str, plural: str) -> Text | None:
    """The main one, else one with no role, else any. Plain text beats markup, as its spans slice exactly.

    Version 1 has fields such as `body_text`, and versions 2 and 3 a list.
    """
    entries = record.get(plural) or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise RefusedError("wrong_type", f"{plural} must be a list of objects")
    choices = [
        (entry.get("role"), Text(plural, entry.get("value"), _is_html(Lookup(entry).get("content_type"))))
        for entry in entries
    ]
    for name, value in record.fields.items():
        if (key := key_of(name)).startswith(single) and key != plural and not _ABOUT_THE_TEXT.search(key):
            suffix = key.removeprefix(single)
            if not suffix or _is_html(suffix) is not None:
                choices.append((None, Text(name[:LONGEST_NAME], value, _is_html(suffix))))
            elif single == "headline" and isinstance(value, str):
                choices.append((suffix, Text(name[:LONGEST_NAME], value)))  # a role, as in headline_short
    choices = [(role, text) for role, text in choices if not is_blank(text.value)]
    choices.sort(key=lambda choice: (choice[0] != "main", bool(choice[0]), bool(choice[1].is_html)))
    return choices[0][1] if choices else None


def _is_html(content_type: object) -> bool | None:
    name = content_type.lower() if isinstance(content_type, str) else ""
    if re.search("html|xml|nitf|rich", name):
        return True
    return False if "plain" in name or name == "text" else None
