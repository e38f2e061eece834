import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kpe_core.article import Article, RefusedError
from kpe_core.reading.markup import looks_like_html, visible_text


@pytest.mark.parametrize(
    ("sent", "seen"),
    [
        ("<h1>運休</h1><p>北浜線</p>\n  <P>再開<br/>未定</P>", "運休\n北浜線\n再開\n未定"),
        ("<table><tr><td>北浜</td><td>白砂</td></tr></table>", "北浜\n白砂"),
        ("<p>北<b>浜</b>線</p>", "北浜線"),
        ("<h2>運休</h2>北浜線\n\n白砂線", "運休\n北浜線\n白砂線"),
        ("<figure><figcaption>撮影・<b>樋渡</b></figcaption></figure><p>北浜線</p>", "北浜線"),
        ('北浜<p class="small wp-caption-text">写真</p>線<span class=photo-credit>提供</span>', "北浜\n線"),
        ("<figure><figcaption>北浜線</figcaption></figure>", "北浜線"),
        ('<p class="caption">写真<p>北浜線</p><div class="has-caption">運休</div>', "写真\n北浜線\n運休"),
        ("<ruby>北浜<rp>(</rp><rt>きたはま</rt><rp>)</rp></ruby>線", "北浜線"),
        ("<ruby>北浜<rt>きた&amp;はま</ruby>線", "北浜線"),
        ("<style>p{}</style><p>北浜<script>if (a<b) x('</p>')</script>線<!-- <p>没</p> --></p>", "北浜線"),
        ('<script src="a.js"/><p>北浜線</p><script>未完', "北浜線"),
        ("<!DOCTYPE html><html><head><title>社名</title></head><body>北浜線</body></html>", "北浜線"),
        ("<p><a href=\"/?a>b\" title='<p>' data-x=1 hidden>北浜線</a></p>", "北浜線"),
        ('<p><img alt="北浜"駅" src="a.png">線</p>', "線"),
        ("<p>AT&amp;T &#x20BB7;田 &bogus; R&D</p>", "AT&T 𠮷田 &bogus; R&D"),
        ("<p>北浜\n   線 New\nYork  Times</p>", "北浜線 New York Times"),
        ("<b>北浜線</b>\n運休", "北浜線\n運休"),
        ("<pre>北浜\n白砂</pre><p>青\n羽</p>", "北浜\n白砂\n青羽"),
        ("<p>1 < 2、x<y かつ y>z、<速報></p>", "1 < 2、x<y かつ y>z、<速報>"),
        (
            '<?xml version="1.0"?><nitf><body.content><hl1>運休</hl1><![CDATA[北浜線]]></body.content></nitf>',
            "運休\n北浜線",
        ),
    ],
)
def test_visible_text(sent, seen):
    assert looks_like_html(sent)
    assert visible_text(sent)[0] == seen


@pytest.mark.parametrize("text", ["PM2.5<35", "a<b and c>d", "<速報>運休", "<NHK>によると", "<a@example.com>", "&amp;"])
def test_prose_is_not_html(text):
    assert not looks_like_html(text)


TAGS = st.sampled_from(["<b>", "</b>", '<a href="x>y">', "<!-- x -->", "<ruby><rt>よみ</rt></ruby>"])
WORDS = st.text("北浜𠮷a&<>", min_size=1, max_size=4).map(html.escape)


@given(st.lists(TAGS | WORDS, max_size=8).map("".join))
def test_every_stretch_leads_back_to_the_markup_that_shows_it(sent):
    text, anchors = visible_text(sent)
    article = Article(id="a", body=text, anchors={"body": anchors})
    for start in range(len(text)):
        for end in range(start + 1, len(text) + 1):
            _, sent_start, sent_end = article.span(len(article.title) + 1 + start, len(article.title) + 1 + end)
            assert visible_text(sent[sent_start:sent_end])[0] == text[start:end]
            assert sent[sent_start] != "<"
            assert sent[sent_end - 1] != ">"


@pytest.mark.parametrize(
    "unit", ["<a b", '<a b="', "<a b='<a c=\"", "<!--", "<!a", "<script a", "&a", "<", "<" + "a" * 999]
)
def test_broken_markup_takes_linear_time(unit):
    """At this size, quadratic time would meet the suite's timeout."""
    assert visible_text("<p>雨</p>" + unit * (600_000 // len(unit)))[0].startswith("雨")


@pytest.mark.parametrize(
    "sent", ["<i></i>" * 60_000, "雨<b>" * 30_000, "<" * 1_000_001], ids=["tags", "pieces", "size"]
)
def test_too_much_markup_is_refused(sent):
    with pytest.raises(RefusedError, match="over the limit"):
        visible_text(sent)
