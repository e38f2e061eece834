"""RSS, Atom, WordPress exports and NewsML. All text here is invented."""

import io
import os
import re
import tracemalloc
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kpe_core.reading.files import Record, read_records
from kpe_core.reading.messages import parse_record, read_document, read_message
from kpe_core.reading.xml import items
from tests.reading.xml_samples import ARTICLES, FORMATS, document

NOW = datetime(2027, 1, 5, tzinfo=UTC)
every_format = pytest.mark.parametrize("name", FORMATS)


def read(text):
    found = read_document(text.encode() if isinstance(text, str) else text)
    return [item.article if isinstance(item, Record) else item for item in found]


def seen(text):
    return [getattr(each, "reason", None) or (each.title, each.body, each.published_at) for each in read(text)]


def first(name, old="", new="", extra=""):
    text = document(name, extra)
    assert old in text
    return read(text.replace(old, new, 1))[0]


@every_format
def test_a_file_a_kafka_record_and_the_json_that_is_published_give_the_same_articles(name):
    content = document(name).encode()
    assert seen(content) == ARTICLES
    for n, (record, message) in enumerate(zip(read_document(content), read_message(content, NOW), strict=True), 1):
        article = message.article
        assert article == parse_record(record.value, NOW)
        assert article.id == f"{'urn:newsml:news.example:20260101:' * (name == 'newsml1')}a{n}"
        assert (article.source, article.sections) == ("潮見新聞", ("交通",) * (name != "newsml1"))
        assert (article.url, article.version) in [
            (None, 3) if name in ("g2", "newsml1") else (f"https://news.example/{n}", None)
        ]


SAVED = {
    "shift_jis": lambda text: text.replace("UTF-8", "Shift_JIS").encode("cp932"),
    "utf-16": lambda text: text.replace("UTF-8", "UTF-16").encode("utf-16"),
    "notepad": lambda text: text.replace("UTF-8", "Shift_JIS").replace("\n", "\r\n").encode("utf-8-sig"),
    "converted": lambda text: text.replace("UTF-8", "Shift_JIS").encode(),
    "undeclared": lambda text: text.partition("\n")[2],
    "blank lines first": lambda text: f"\n \n{text}",
    "one line": lambda text: text.replace("\n", " "),
}


@every_format
@pytest.mark.parametrize("saved", SAVED)
def test_however_it_was_saved(name, saved):
    assert seen(SAVED[saved](document(name))) == ARTICLES


def test_euc_jp_on_the_topic():
    content = document("rss1").replace("UTF-8", "EUC-JP").replace("髙", "高").replace("①", "").encode("euc_jp")
    assert read_message(content, NOW)[0].article.title == "高橋氏が北浜線を視察"


@every_format
def test_documents_joined_end_to_end(name):
    assert seen(document(name) + document("g2")) == ARTICLES * 2


@every_format
@pytest.mark.parametrize("size", [1, 2, 7])
def test_it_does_not_matter_where_a_long_line_is_cut(name, size, monkeypatch):
    monkeypatch.setattr(items, "_CHUNK", size)
    assert seen(document(name, "<!-- </item></entry> --><x><![CDATA[<item>]]]></x>")) == ARTICLES


@every_format
@pytest.mark.parametrize(
    ("bad", "reason"), [(b"<b>", "invalid_xml"), (b"&own;", "invalid_xml"), (b"\xff", "invalid_encoding")]
)
def test_a_bad_item_is_reported_with_its_place_and_the_rest_go_on(name, bad, reason):
    text = document(name, "BAD")
    content, line = text.encode().replace(b"BAD", bad), text[: text.index("BAD")].count("\n") + 1
    refusal, _ = read(content)
    assert seen(content) == [reason, ARTICLES[1]]
    assert re.match(r"<(item|entry|[nN]ewsItem)\b", text.splitlines()[refusal.line - 1])
    assert bad != b"&own;" or refusal.message.endswith(f"on line {line}")
    assert re.match(rf"line {refusal.line}: item \d: ", read_message(content, NOW)[0].message)


def test_a_missing_end_tag_costs_one_item_and_a_nested_item_is_no_article():
    assert seen(document("rss2").replace("</item>", "", 1)) == ["invalid_xml", ARTICLES[1]]
    assert seen(document("rss2", "<related><item><title>別</title></item><item/></related>")) == ARTICLES


@every_format
def test_a_document_that_is_cut_short_says_so(name):
    text = document(name)
    assert seen(text[: text.index("晴れ")]) == [ARTICLES[0], "invalid_xml"]
    assert seen(text[: text.rindex("</")]) == [*ARTICLES, "invalid_xml"]


def test_the_slips_of_hand_made_feeds_are_read():
    article = first("rss2", "<title>髙橋氏が", "<title>A&B&nbsp;&hellip;\x0b")
    assert article.title == "A&B\xa0… 北浜線①を視察"


def test_no_entity_expands_and_no_file_is_read(tmp_path):
    (secret := tmp_path / "secret.txt").write_text("極秘")
    doctype = f'<!DOCTYPE rss [<!ENTITY a "極秘"><!ENTITY b SYSTEM "{secret.as_uri()}">]>\n<rss '
    text = document("rss2").replace("<rss ", doctype)
    for entity in "&a;", "&b;":
        assert seen(text.replace("髙橋氏", entity)) == ["invalid_xml", ARTICLES[1]]
        assert "極秘" not in str(read(text.replace("潮見新聞", entity)))


@pytest.mark.parametrize("text", ["<!DOCTYPE html><html><body>404</body></html>", '<?xml version="1.0"?><urlset/>'])
def test_other_xml_is_refused(text):
    assert seen(text) == ["unknown_format"]


def test_an_empty_feed_is_no_fault():
    assert seen('<rss version="2.0"><channel/></rss>') == []


def test_relative_links_and_what_is_sent_for_a_fetched_feed():
    content = document("rss2").replace("https://news.example", "").encode()
    once, again = (read_document(content, "https://news.example/feeds/a.xml") for _ in range(2))
    assert once[0].article.url == "https://news.example/1"
    assert [record.value for record in once] == [record.value for record in again]


def test_atom_says_whether_text_is_html():
    assert first("atom", "髙橋氏が北浜線①を視察", "&lt;br&gt;の使い方").title == "<br>の使い方"
    assert first("atom", '"text">髙橋氏が北浜線①を視察', '"html">R&amp;amp;D').title == "R&D"


WILL = "<StatusWillChange><FutureStatus FormalName='{}'/><DateAndTime>20990102T000000Z</DateAndTime></StatusWillChange>"


@pytest.mark.parametrize(
    ("edit", "status"),
    [
        *((("wordpress", ">publish<", f">{word}<"), "withheld") for word in ("draft", "private", "future", "trash")),
        (("wordpress", "<wp:post_password>", "<wp:post_password>x"), "withheld"),
        (("rss2", "", "", "<media:status>deleted</media:status>"), "withheld"),
        (("atom", "", "", '<control xmlns="http://www.w3.org/2007/app"><draft>yes</draft></control>'), "withheld"),
        (("g2", "stat:usable", "stat:canceled"), "canceled"),
        (("g2", 'qcode="stat:usable"', 'uri="http://cv.iptc.org/newscodes/pubstatusg2/withheld"'), "withheld"),
        (("g2", "", "", "<embargoed/>"), "withheld"),
        (("newsml1", '"Usable"', '"Canceled"'), "canceled"),
        (("newsml1", '"Usable"', '"Embargoed"'), "withheld"),
    ],
    ids=str,
)
def test_status_carries_over(edit, status):
    assert (first(*edit).status, first(*edit).title) == (status, "")


@pytest.mark.parametrize(
    "edit",
    [
        ("g2", "", "", "<embargoed>2099-01-02T00:00:00Z</embargoed>"),
        ("newsml1", '"Usable"', '"Embargoed"', WILL.format("Usable")),
        ("rss2", "", "", "<embargo>2099-01-02T00:00:00Z</embargo>"),
        ("rss2", "", "", "<dcterms:valid>start=2099-01-02T00:00Z; scheme=W3C-DTF</dcterms:valid>"),
    ],
    ids=str,
)
def test_an_embargo_carries_over(edit):
    assert first(*edit).embargo_until == datetime(2099, 1, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (("g2", "stat:usable", "x:odd"), "invalid_status"),
        (("g2", "", "", "<embargoed>soon</embargoed>"), "invalid_embargo"),
        (("newsml1", 'Update="N"', 'Update="U"'), "unread_text"),
        (("newsml1", "", "", WILL.format("Canceled")), "invalid_status"),
        (("wordpress", ">post<", ">enquiry<"), "unknown_post_type"),
    ],
    ids=str,
)
def test_what_cannot_be_obeyed_is_refused(edit, reason):
    assert first(*edit).reason == reason


def test_an_atom_tombstone_withdraws():
    tombstone = '<deleted-entry xmlns="http://purl.org/atompub/tombstones/1.0" ref="a9" when="2027-01-05T00:00:00Z"/>'
    article = first("atom", "<entry>", f"{tombstone}<entry>")
    assert (article.id, article.status, article.version_created) == ("a9", "withheld", NOW)


@pytest.mark.parametrize("kind", ["page", "attachment", "nav_menu_item", "wp_block"])
def test_wordpress_keeps_more_than_articles(kind):
    assert seen(document("wordpress").replace(">post<", f">{kind}<", 1)) == ARTICLES[1:]


def test_a_scheduled_post_is_newer_once_it_is_live():
    assert first("wordpress", ">publish<", ">future<").version_created < first("wordpress").version_created


def test_an_item_is_given_while_the_pipe_is_still_open():
    out, into = os.pipe()
    with os.fdopen(out, "rb", buffering=0) as reader, os.fdopen(into, "wb", buffering=0) as writer:
        writer.write(document("rss2").partition("</item>")[0].encode() + b"</item>\n")
        assert next(read_records(reader)).article.id == "a1"


def test_memory_does_not_grow_with_an_export():
    file = io.BytesIO(document("wordpress", articles=[("運休", "雨。" * 5000, NOW)] * 200).replace("\n", " ").encode())
    tracemalloc.start()
    try:
        assert sum(isinstance(item, Record) for item in read_records(file)) == 200
        assert tracemalloc.get_traced_memory()[1] < len(file.getbuffer()) / 3
    finally:
        tracemalloc.stop()


@given(st.sampled_from(FORMATS), st.integers(0, 2500), st.integers(0, 80), st.binary(max_size=3))
def test_damage_never_raises(name, at, length, noise):
    content = document(name).encode()
    for item in read_message(content[:at] + noise + content[at + length :], NOW):
        assert isinstance(item, Record) or "大雨" not in item.message
