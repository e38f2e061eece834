"""The page and the commands on real workers, through Kafka and Redis."""

import json
import signal
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.linking.newsroom import RECORDS
from tests.servers import Redis, wait_until
from tests.servers.nginx import Nginx
from tests.service.harness import Service
from tests.web.client import ask, get
from tests.web.test_editing import answer, press

EDITOR = {"Authorization": "Bearer t1"}
FIRST, BUS, CAUSE, ORANGES = (RECORDS[f"sample-{number:02}"] for number in (1, 3, 9, 5))


@pytest.fixture
def redis(start):
    """Of its own, as it is frozen and emptied."""
    return start(Redis())


@pytest.fixture
def service(real_kafka, redis, prefix):
    with Service(real_kafka.address, redis.url, prefix, session_timeout=3, editors="青木:t1") as service:
        yield service


def test_an_editor_behind_a_proxy_watches_news_come_change_and_go(service, redis, start, page):
    worker = service.start()
    page.goto(start(Nginx(worker.address, "/desk")).url)
    expect(page.locator(".notice")).to_contain_text("まだ記事がありません")
    service.publish([FIRST, BUS])
    page.get_by_role("link", name="代行バスの運行").click()
    expect(page.locator(".related")).to_contain_text("線路埋まる")

    service.publish([BUS | {"body": BUS["body"] + "臨時の停留所も設けた。"}])
    expect(page.locator(".body")).to_contain_text("臨時の停留所")
    page.get_by_role("link", name="ログイン").click()
    page.get_by_label("トークン").fill("t1")
    page.keyboard.press("Enter")
    press(page, "＋ タグ")
    answer(page, "臨時の停留所")
    expect(page.locator(".tags")).to_contain_text("臨時の停留所")

    page.get_by_role("searchbox").fill("北浜線")
    page.keyboard.press("Enter")
    hits = page.locator(".timeline li")
    expect(hits).to_have_count(2)
    soon = datetime.now(UTC) + timedelta(seconds=6)
    service.publish([CAUSE | {"embargo_until": soon.isoformat()}, {"id": FIRST["id"], "status": "canceled"}])
    expect(page.locator(".timeline")).not_to_contain_text("線路埋まる")
    assert "排水路" not in page.content() or datetime.now(UTC) >= soon
    expect(hits).to_contain_text(["排水路", "代行バス"])

    redis.process.send_signal(signal.SIGSTOP)
    expect(page.locator("#stale")).to_contain_text("保存先に接続できません")
    redis.process.send_signal(signal.SIGCONT)
    expect(page.locator("#stale")).to_be_hidden()


def test_a_standby_answers_for_the_linker_and_orders_outlast_it_and_the_store(service, redis):
    linker = service.start()
    service.publish([FIRST, BUS, ORANGES])
    service.settle()
    standby = service.start()
    address = f"http://{standby.address}"
    draft = {"title": CAUSE["title"], "body": CAUSE["body"] + "合言葉はひみつ。", "published_at": CAUSE["published_at"]}
    previews = [ask(f"http://{each.address}", "/api/preview", draft) for each in (linker, standby)]
    assert previews[0] == previews[1]
    story_id = get(address, "article", id=FIRST["id"])["story_id"]
    assert previews[1][1]["story_id"] == story_id

    rename = {"order": "rename", "id": story_id, "name": "北浜線の不通"}
    assert ask(address, "/api/orders", rename, EDITOR)[0] == 200
    service.kpe("order", "tag", BUS["id"], "通学の足", "--editor", "井上")
    [moved] = service.json("order", "move", ORANGES["id"], story_id)
    wait_until(lambda: len(get(address, "orders")["orders"]) == 3)
    service.kpe("order", "undo", moved["order_id"])
    assert "names no published article" in service.kpe("order", "link", BUS["id"], "never", status=1).stderr
    service.settle()
    listed = service.json("order", "list")
    assert [(it["order"], it["undone"]) for it in listed] == [("move", True), ("tag", False), ("rename", False)]
    assert [it["editor"] for it in listed[1:]] == ["井上", "青木"]

    linker.kill()
    redis.client.flushall()
    service.publish([CAUSE, BUS | {"body": BUS["body"] + "臨時の停留所も設けた。"}])
    service.settle()
    story = get(address, "story", id=story_id)
    assert (story["title"], story["size"]) == ("北浜線の不通", 3)
    assert get(address, "article", id=BUS["id"])["tags"][0]["name"] == "通学の足"
    assert service.json("order", "list") == listed
    [exported] = service.json("order", "export")
    assert (exported["id"], exported["keyphrases"][0]) == (BUS["id"], ["通学の足"])
    wait_until(lambda: get(address, "search", q="臨時の停留所")["articles"], what="the correction to be found")
    assert ask(address, "/api/preview", draft)[0] == 200

    kept = linker.output + standby.output + json.dumps(service.events(), ensure_ascii=False)
    assert "ひみつ" not in kept
    assert not any("ひみつ".encode() in (record.value or b"") for record in service.records("log"))
