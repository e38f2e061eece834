from base64 import b64encode
from datetime import UTC, datetime

import msgspec
import pytest
from click.testing import CliRunner

from kpe_core.article import Article
from kpe_core.desk.history import labels
from kpe_core.evaluation.labels import read_labels
from kpe_core.linking.inputs import ORDER_FIELDS
from streams.cli import main
from streams.cli import order as command
from streams.service.kafka import KafkaUnavailableError
from tests.web.client import ask, get

EDITORS = {"t1": "青木", "t2": "<b>井上"}
AOKI, INOUE = {"Authorization": "Bearer t1"}, {"Authorization": "Bearer t2"}
BLOCK = {"order": "block", "phrase": "北浜線"}


@pytest.fixture
def address(news, serve):
    return serve(editors=EDITORS)


def give(address, order, **fields):
    status, body = ask(address, "/api/orders", {"order": order, **fields}, AOKI)
    assert status == 200, body
    assert body["applied"]
    return body["order_id"]


def undo(address, order_id):
    return ask(address, f"/api/orders/{order_id}", headers=INOUE, method="DELETE")[0]


def tags(address, article_id):
    return {tag["name"]: tag["tag_id"] for tag in get(address, "article", id=article_id)["tags"]}


def story_of(address, article_id):
    return get(address, "article", id=article_id)["story_id"]


def test_an_order_shows_at_once_is_listed_with_its_editor_and_can_be_undone(address):
    first = give(address, "tag", article_id="sample-05", phrase="冬の味覚")
    second = give(address, "link", article_id="sample-05", other_id="sample-01")
    assert "冬の味覚" in tags(address, "sample-05")
    assert undo(address, first) == 200
    assert "冬の味覚" not in tags(address, "sample-05")
    listed = get(address, "orders")["orders"]
    assert [(it["order_id"], it["editor"], it["undone_by"]) for it in listed] == [
        (second, "青木", None),
        (first, "青木", "<b>井上"),
    ]
    assert listed[0]["at"].endswith("+09:00")
    assert (undo(address, first), undo(address, "never")) == (409, 404)


def test_a_tag_is_taken_off_by_whichever_name_it_has_now(address):
    tag_id = tags(address, "sample-01")["北浜線"]
    give(address, "rename", id=tag_id, name="きたはま線")
    give(address, "untag", article_id="sample-01", phrase="きたはま線")
    assert tag_id not in tags(address, "sample-01").values()


def test_a_bad_order_is_refused_with_its_cause_and_is_not_sent(news, serve, gather):
    sent = []
    address, theme = serve(editors=EDITORS, send=sent.append), gather("sample-04", "sample-11")
    story, tag = story_of(address, "sample-01"), tags(address, "sample-01")["北浜線"]
    news.add(Article(id="held", title="秘密", embargo_until=datetime(2999, 1, 1, tzinfo=UTC)))
    for fields, status, cause in [
        ({}, 400, "order must be one of"),
        ({"order": ["tag"]}, 400, "order must be one of"),
        ({"order": "tag", "article_id": "sample-01"}, 400, "needs phrase"),
        ({"order": "move", "article_id": "sample-01"}, 400, "needs story_id"),
        (BLOCK | {"editor": "別人"}, 400, "'editor'"),
        *((BLOCK | {"phrase": bad}, 400, "phrase") for bad in (None, 1, "", " 　", "「」", "あ" * 201)),
        ({"order": "rename", "id": story, "name": "a\nb"}, 400, "one line"),
        ({"order": "link", "article_id": "sample-01", "other_id": "sample-01"}, 400, "two different"),
        ({"order": "link", "article_id": "sample-01", "other_id": "never"}, 404, "other_id"),
        ({"order": "move", "article_id": "sample-01", "story_id": tag}, 404, "story_id"),
        ({"order": "merge", "id": story, "into": "never"}, 404, "into"),
        ({"order": "merge", "id": story, "into": story}, 409, "one story already"),
        ({"order": "merge", "id": theme, "into": tag}, 409, "a theme cannot be merged into a tag"),
        ({"order": "split", "id": story, "alias": "北浜線"}, 409, "only a tag"),
        ({"order": "split", "id": tag, "alias": "南浜線"}, 409, "not one of"),
        ({"order": "untag", "article_id": "sample-01", "phrase": "首長竜"}, 409, "not one of"),
    ]:
        got, body = ask(address, "/api/orders", fields, AOKI)
        assert (got, cause in body["message"]) == (status, True), (fields, body)
    for body in "", "[]", "[" * 9000, '{"order": "block", "phrase": "\\ud800"}':
        assert ask(address, "/api/orders", body, AOKI)[0] == 400
    held, never = (ask(address, "/api/orders", {"order": "detach", "article_id": id_}, AOKI) for id_ in ("held", "x"))
    assert held == never
    assert not sent


def test_only_an_editor_gives_an_order(news, serve):
    def statuses(address, headers):
        posted = ask(address, "/api/orders", BLOCK, headers)[0]
        return posted, ask(address, "/api/orders/never", headers=headers, method="DELETE")[0]

    reader = {"Authorization": "Bearer read"}
    assert statuses(serve(), {}) == statuses(serve(), AOKI) == (403, 403)
    assert statuses(serve(token="read"), reader) == statuses(serve(token="read", editors=EDITORS), reader) == (403, 403)
    assert statuses(serve(editors=EDITORS), {}) == statuses(serve(editors=EDITORS, public=True), reader) == (401, 401)
    assert statuses(serve(token="read", public=True, local_editor="demo"), reader) == (403, 403)
    assert statuses(serve(local_editor="demo"), {"Host": "rebound.example"}) == (403, 403)
    assert news.reader.orders(0, 1) == []
    assert statuses(serve(local_editor="demo"), {}) == (200, 404)
    assert statuses(address := serve(token="read", editors=EDITORS, public=True), AOKI) == (200, 404)
    assert [it["editor"] for it in ask(address, "/api/orders", headers=AOKI)[1]["orders"]] == ["青木", "demo"]


def test_another_site_cannot_use_the_password_that_a_browser_remembers(address):
    remembered = {"Authorization": "Basic " + b64encode(b"x:t1").decode()}
    for headers, status in [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ]:
        assert ask(address, "/api/orders", BLOCK, remembered | headers)[0] == status
    assert get(address, "orders")["orders"] == []
    behind_a_proxy = {"Origin": "http://desk.example", "X-Requested-With": "kpe"}
    for headers in {"Origin": address}, behind_a_proxy:
        assert ask(address, "/api/orders", BLOCK, remembered | headers)[0] == 200


def test_an_order_that_kafka_does_not_confirm_is_503(news, serve):
    def down(_):
        raise KafkaUnavailableError("kafka.internal")

    status, body = ask(serve(editors=EDITORS, send=down), "/api/orders", BLOCK, AOKI)
    assert (status, body["error"]) == (503, "log_unavailable")


def test_the_list_keeps_no_text_of_a_withdrawn_article(news, address):
    give(address, "tag", article_id="sample-05", phrase="最高値")
    give(address, "rename", id=story_of(address, "sample-05"), name="みかんの初競り")
    assert "最高値" in str(get(address, "orders"))
    news.add(Article(id="sample-05", status="canceled"))
    assert not any(word in str(get(address, "orders")) for word in ("最高値", "みかん"))


def test_orders_are_exported_as_labels(news, address):
    give(address, "tag", article_id="sample-05", phrase="最高値")
    give(address, "merge", id=story_of(address, "sample-24"), into=story_of(address, "sample-36"))
    undo(address, give(address, "tag", article_id="sample-01", phrase="始発"))
    lines = {line["id"]: line for line in labels(news.reader)}
    assert list(lines) == ["sample-05", "sample-24", "sample-36"]
    assert lines["sample-24"]["story"] == lines["sample-36"]["story"]
    read = read_labels(None, msgspec.json.encode(lines["sample-05"]))
    assert ("最高値",) in read.keyphrases
    assert len(read.keyphrases) == len(tags(address, "sample-05"))
    assert read.story is None


def test_the_command_knows_every_order():
    assert {name: tuple(fields.split()) for name, (fields, _) in command._ORDERS.items()} == ORDER_FIELDS


@pytest.mark.parametrize(
    ("editors", "cause"),
    [
        ("s3cret", "NAME:TOKEN"),
        ("青木:", "NAME:TOKEN"),
        ("a:s3cret, b:s3cret", "one token"),
        ("a:read", "every reader"),
    ],
)
def test_a_wrong_list_of_editors_is_refused_without_quoting_it(editors, cause):
    done = CliRunner().invoke(main, ["serve"], env={"KPE_EDITORS": editors, "KPE_HTTP_TOKEN": "read"})
    assert done.exit_code
    assert cause in done.stderr
    assert "s3cret" not in done.output
