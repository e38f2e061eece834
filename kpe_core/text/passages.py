"""The passages of an article that could be boilerplate, and the terms that say what the article is about.

This reads characters and not tokens, so it is cheap and needs no analysis.
"""

import re
from typing import NamedTuple
from zlib import crc32

import msgspec

from kpe_core.article import Article
from kpe_core.text.footer import footer_start
from kpe_core.text.masks import MASK

_FIRST_SENTENCES, _LAST_SENTENCES = 12, 28
_SENTENCE = re.compile(r"[^\s。][^\n。]{3,}。?")
_FIGURES = re.compile(r"\d[\d,，]*")
_MOST_FIGURES = 2  # with more, a sentence is news, however much it follows a template
_TERM = re.compile(r"[ァ-ヺ][ァ-ー]{2,}|[A-Za-zＡ-Ｚａ-ｚ]{2,}|[一-鿯](?=([一-鿯々]))")

_OUTLET = (
    "新聞|新報|日報|通信社?|放送|テレビ|タイム[スズ]|ニュース|デジタル|オンライン|電子版|(?i:news|web|online|digital)"
)
_SEPARATOR = re.compile(
    rf"""\s*+(?:[|｜│┃¦‖«»≫]|:{{2}}|[-‐–—―─－−]{{2,}}|(?<![ァ-ーA-Za-z\d])[-‐–—―─－−]|(?<=\s)[>・·•~〜～＞]
          | [:：/／](?!(?<=\d.)\d))\s*+
    | \s++(?=\S{{0,12}}(?:{_OUTLET})$)
    | (?P<label>[【\[［(（<＜〈《≪〔][^【\[［(（<＜〈《≪〔】\]］)）>＞〉》≫〕]{{1,40}}+[】\]］)）>＞〉》≫〕])""",
    re.VERBOSE,
)
_CLAUSE = re.compile(r"[^ぁ-ゖ][がをにでへはと]|[、「\d]|[^\x00-\x7f]\s[^\x00-\x7f]")
_NO_TOPIC = re.compile(f".*(?:{_OUTLET})|速報|独自|動画|写真|解説|詳報|特集|社説|コラム|随時更新|.*(?:有料|会員限定).*")
_BEFORE_SITE = re.compile(r"(?:[|｜│┃¦‖]|::|\s[-–—―－])\s*\Z")
_LONGEST_TITLE = 300


class Passage(NamedTuple):
    """A stretch of an article's `text`."""

    start: int
    end: int
    hash: int
    """The same for sentences that differ only in their figures: 残り812文字."""
    may_be_topic: bool = False
    """Whether it stands where papers put a running subject: 【台風13号】. Each source has its own hash for those."""


class Outline(NamedTuple):
    passages: list[Passage]
    """The labels around its headline, and the sentences near either end that do not echo the headline."""
    subject: set[str]
    """The terms of its headline, and of its lead if the body is about the headline."""
    source: str


def outline(article: Article) -> Outline:
    headline, labels = _split_title(article.title[:_LONGEST_TITLE])
    body, offset, source = article.body, len(article.title) + 1, article.source or ""
    subject = _terms(headline)
    echoes = [term for term in subject if term in body]
    sentences = list(_SENTENCE.finditer(body, 0, footer_start(body)))
    del sentences[_FIRST_SENTENCES:-_LAST_SENTENCES]

    # A notice in place of the body has nothing of the headline, and must not make its articles look alike.
    is_lead_found, enough = not subject, min(3, (len(subject) + 1) // 2)
    passages, lead = [], sentences[0][0] if sentences and not subject else ""
    for sentence in sentences:
        text = sentence[0]
        echoed = len([term for term in echoes if term in text])
        if not is_lead_found and echoed and len(echoes) >= enough:
            is_lead_found, lead = True, text
        if (echoed < enough or not subject) and _TERM.search(text):
            passages.append(Passage(offset + sentence.start(), offset + sentence.end(), _hash(text)))
    for start, end in labels:
        if (label := article.title[start:end].strip()) not in lead:
            is_last = end == len(article.title) and _BEFORE_SITE.search(article.title, max(start - 4, 0), start)
            if is_last or _NO_TOPIC.fullmatch(label):
                passages.append(Passage(start, end, hash_of(label)))
            else:
                passages.append(Passage(start, end, hash_of(f"{source}\n{label}"), may_be_topic=True))
    return Outline(passages, subject | _terms(lead[:120]), source)


def blanked(article: Article, stretches: tuple[tuple[int, int], ...]) -> Article:
    """The article with these stretches of its `text` blank, and all else in its place."""
    if not stretches:
        return article
    text = article.text
    for start, end in stretches:
        text = text[:start] + MASK.ljust(end - start) + text[end:]
    return msgspec.structs.replace(article, title=text[: len(article.title)], body=text[len(article.title) + 1 :])


def _split_title(title: str) -> tuple[str, list[tuple[int, int]]]:
    """The headline itself, and where the rest stands: a site's name, a section, 【速報】."""
    parts, labels, done = [], [], 0
    for match in _SEPARATOR.finditer(title):
        if match["label"]:
            if done < match.start() and match.end() < len(title.rstrip()) and not _SEPARATOR.match(title, match.end()):
                continue  # inside the headline
            labels.append((match.start() + 1, match.end() - 1))
        if done < match.start():
            parts.append((done, match.start()))
        done = match.end()
    if done < len(title):
        parts.append((done, len(title)))
    if not parts:
        return title, []
    main = next((part for part in parts if _CLAUSE.search(title, *part)), parts[0]) if len(parts) > 1 else parts[0]
    parts.remove(main)
    return title[slice(*main)], labels + parts


def _terms(text: str) -> set[str]:
    """Katakana and Latin words, and pairs of kanji."""
    return {match[0] + (match[1] or "") for match in _TERM.finditer(text)}


def _hash(sentence: str) -> int:
    return hash_of(_FIGURES.sub("", sentence, count=_MOST_FIGURES).strip())


def hash_of(text: str) -> int:
    """The same in every process, as stored state holds it."""
    return crc32(text.encode(errors="replace"))
