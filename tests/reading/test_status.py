"""No field that looks like a status, an embargo or a body is ignored. All text here is invented."""

import json
from datetime import UTC, datetime

import pytest

from kpe_core.article import JAPAN, RefusedError
from kpe_core.reading.messages import parse_record
from kpe_core.reading.objects import as_article

NOW = datetime(2027, 1, 5, tzinfo=UTC)
LATER, LATER_TEXT = datetime(2099, 1, 2, 9, tzinfo=JAPAN), "2099-01-02 09:00"
HEADLINE = {"id": "a", "title": "北浜線が運休"}
PROSE = "潮見鉄道の北浜線は、鳴海峠の土砂崩れで始発から運休している。復旧のめどは立っていない。"


def parse(fields):
    return parse_record(json.dumps(HEADLINE | fields).encode(), NOW)


@pytest.mark.parametrize(
    "fields",
    [
        *({name: "draft"} for name in ("status", "post_status", "PublicationState", "state", "cms_status", "status2")),
        *({"status": word} for word in ("future", "private", "trash", "pending", "Auto-Draft", "embargoed", "非公開")),
        *({name: True} for name in ("draft", "isDeleted", "hidden", "do_not_publish", "非公開")),
        *({name: False} for name in ("published", "is_public", "visible")),
        *(
            {"ステータス": "下書き"},
            {"公開状態": "削除済み"},
            {"削除フラグ": "１"},
            {"公開フラグ": 0},
            {"__deleted": "true"},
        ),
        *({"visibility": "private"}, {"post_password": "x"}, {"deleted_at": "2027-01-04"}, {"action": "delete"}),
        *({"meta": {"status": "draft"}}, {"content": {"rendered": "", "protected": True}}),
        {"pubstatus": "usable", "status": "withheld"},
        {"pubstatus": "withheld", "status": "usable", "legal_status": "?"},
        {"Status": "withheld", "status": "usable"},
    ],
    ids=str,
)
def test_what_says_hidden_is_withheld_at_every_door(fields):
    assert parse(fields).status == as_article(HEADLINE | fields).status == "withheld"


def test_the_strictest_status_wins_even_under_one_name():
    assert parse({"pub_status": "canceled", "status": "withheld"}).status == "canceled"
    assert (
        parse_record(b'{"id": "a", "status": "withheld", "title": "x", "status": "usable"}', NOW).status == "withheld"
    )


@pytest.mark.parametrize(
    "fields",
    [
        *({name: LATER_TEXT} for name in ("embargoed_until", "embargo", "embargoDate", "publish_at", "not_before")),
        *({name: LATER_TEXT} for name in ("解禁日時", "公開予定日時", "scheduled_at", "release_time", "hold-until")),
        {"embargo_until": "2020-01-01", "embargoed": LATER_TEXT},
        {"embargo": True, "embargo_note": "朝刊から", "embargo_until": LATER_TEXT, "status": "embargoed"},
        {"published_at": "2027-01-01", "公開日時": LATER_TEXT},
        {"metadata": {"embargo": LATER_TEXT}},
    ],
    ids=str,
)
def test_what_says_later_is_an_embargo(fields):
    assert (parse(fields).status, parse(fields).embargo_until) == ("usable", LATER)


@pytest.mark.parametrize(
    "fields",
    [
        *({"embargo": True}, {"embargo": {"until": LATER_TEXT}}, {"embargo_note": "極秘"}, {"解禁": "極秘の朝"}),
        *({"legal_status": "極秘"}, {"post_status": 3}, {"state": 0}, {"is_draft": "極秘"}, {"公開区分": "会員限定"}),
        *({"unpublish_at": LATER_TEXT}, {"embargo_date": "2099-01-02", "embargo_time": "15:00"}),
    ],
    ids=str,
)
def test_what_cannot_be_obeyed_is_refused_by_name(fields):
    with pytest.raises(RefusedError, match=f"^{list(fields)[-1]}") as refusal:
        parse(fields)
    assert "極秘" not in refusal.value.message


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "publish", "comment_status": "closed", "ping_status": "closed", "post_password": ""},
        {"draft": False, "deleted_at": None, "削除日時": "0000-00-00 00:00:00", "published": True, "embargo": False},
        {"state": "北海道", "real_estate": "x", "statement": "draft", "http_status": 404, "運行状態": "運休"},
        {"author": {"status": "deleted"}, "associations": {"photo": {"pubstatus": "canceled"}}, "action": "insert"},
        {"ステータス": "公開中", "embargoed": False, "解禁": "なし", "status_changed_at": "2027-01-01"},
        {"body_credit": PROSE, "body_length": 0, "content_type": "article", "copyright": PROSE, "text_align": "left"},
    ],
    ids=str,
)
def test_innocent_look_alikes_do_no_harm(fields):
    assert parse(fields) == parse({})


def test_a_date_in_the_future_is_left_to_the_linker():
    article = parse({"published_at": LATER_TEXT})
    assert (article.published_at, article.embargo_until, article.is_public()) == (LATER, None, False)


@pytest.mark.parametrize(
    "fields",
    [
        *({name: PROSE} for name in ("text", "content", "本文", "記事本文", "body_main", "articleBody", "description")),
        {"body": " ", "Content": PROSE, "summary": "運休"},
        {"uri": "u", "body_credit": "潮見通信", "body_main": PROSE},
        {"uri": "u", "body_credit": "潮見通信", "body_web": PROSE},
        {"body_richtext": f'<p class="lead">{PROSE}</p>'},
        {"content": {"rendered": f"<p>{PROSE}</p>", "protected": False}},
    ],
    ids=lambda fields: ",".join(fields),
)
def test_a_body_under_another_name_is_read(fields):
    assert parse(fields).body == PROSE


@pytest.mark.parametrize(
    "fields",
    [{"honbun": PROSE}, {"本文1": "雨", "本文2": "風"}, {"paragraphs": [PROSE]}, {"content": [PROSE]}],
    ids=str,
)
def test_a_body_that_cannot_be_read_is_refused_by_name(fields):
    with pytest.raises(RefusedError, match=next(iter(fields))):
        parse(fields)


def test_a_headline_under_another_name_is_read():
    assert parse({"title": None, "見出し": "運休", "本文": PROSE}).title == "運休"


@pytest.mark.parametrize(
    ("fields", "sections"),
    [
        ({"sections": "社会"}, ("社会",)),
        ({"sections": ["社会", " 交通 ", "社会", ""], "category": "x"}, ("社会", "交通")),
        ({"subjects": [{"name": "交通", "uri": "x"}, {"uri": "y"}]}, ("交通",)),
        ({"categories": [7, *map(str, range(99))]}, tuple(map(str, range(50)))),
    ],
)
def test_sections(fields, sections):
    assert parse(fields).sections == sections


@pytest.mark.parametrize(
    "sections", [7, [["a"]], ["x" * 600, "y" * 600], [str(n) for n in range(51)]], ids=lambda _: ""
)
def test_wrong_sections_are_refused(sections):
    with pytest.raises(RefusedError, match="sections"):
        parse({"sections": sections})
