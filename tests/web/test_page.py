import os
import shutil
from datetime import UTC, datetime
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from kpe_core.article import Article
from streams.redis_store import StoreUnavailableError

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the page's tests need Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """At phone width, far from Japan. A script error, a breach of the policy or an outside request fails the test."""
    page = browser.new_page(viewport={"width": 320, "height": 640}, timezone_id="America/New_York")
    page.clock.install()
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "status of" in line.text or faults.append(line.text))
    page.on("request", lambda request: "127.0.0.1:" in request.url or faults.append(request.url))
    yield page
    page.close()
    assert not faults


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_reader_goes_from_the_stories_to_a_timeline_an_article_a_link_and_a_phrase(news, serve, page):
    page.goto(serve())
    card = page.locator(".card").first
    expect(card).to_contain_text("首長竜の化石を初公開")
    expect(card).to_contain_text("2026年12月13日 12:00")
    assert fits(page)

    card.get_by_text("経緯を見る").click()
    expect(page.locator(".timeline li")).to_have_count(3)
    assert fits(page)

    page.locator(".timeline .headline").last.click()
    expect(page.locator("h1")).to_contain_text("中学生が河原で発見")
    latest = page.locator("[data-relation=later] li", has_text="初公開")
    expect(latest.locator(".lead")).to_contain_text("首長竜")
    assert fits(page)

    latest.locator(".headline").click()
    expect(page.locator("[data-relation=earlier]")).to_contain_text("中学生が河原で発見")
    page.locator(".scores .chip", has_text="首長竜").click()
    expect(page.locator(".timeline li")).to_have_count(3)

    page.get_by_role("searchbox").fill("ありもしない語句")
    page.keyboard.press("Enter")
    expect(page.locator(".notice")).to_contain_text("記事が見つかりません")


def test_the_page_follows_arrivals_outages_and_withdrawals_by_itself(pipeline, serve, page, monkeypatch):
    def down(*_, **__):
        raise StoreUnavailableError

    def soon(selector, text):
        page.clock.fast_forward(3000)
        expect(page.locator(selector)).to_contain_text(text)

    page.goto(serve())
    expect(page.locator(".notice")).to_contain_text("まだ記事がありません")
    pipeline.add(Article(id="a", title="北浜線が運休"))
    soon(".card", "北浜線が運休")

    with monkeypatch.context() as patch:
        patch.setattr(pipeline.reader, "stories", down)
        soon("#stale:visible", "更新が止まっています")
        expect(page.locator(".card")).to_be_visible()
        page.reload()
        expect(page.locator(".notice")).to_contain_text("保存先に接続できません")
    soon(".card", "北浜線が運休")

    page.locator(".headline").click()
    expect(page.locator("h1")).to_have_text("北浜線が運休")
    pipeline.add(Article(id="a", status="withheld"))
    soon(".notice", "見つかりません")
    assert "北浜線" not in page.content()


def test_text_stays_text_and_marks_count_code_points(pipeline, serve, page):
    article = Article(
        id="../a?b#c",
        title="<img src=x onerror=alert(1)>𠮷🇯🇵、北浜線が運休",
        body="😀😀😀</div><script>alert(1)</script>。北浜線は土砂崩れで運休した。" + "w" * 300,
        url="javascript:alert(1)//https://",
        source="<b>潮見</b>",
    )
    pipeline.add(article)
    page.goto(serve())
    page.locator(".headline").click()
    expect(page.locator("article h1")).to_have_text(article.title)
    expect(page.locator(".body")).to_have_text(article.body)
    assert page.locator("main :is(img, script, b, a:not([href^='#/']))").count() == 0
    marked = set(page.locator("mark").all_text_contents())
    assert "北浜線" in marked
    assert marked <= {phrase.text for phrase in pipeline.reader.article(article.id).keyphrases.keyphrases}
    assert fits(page)


def test_paging(pipeline, serve, page):
    for day in range(1, 22):
        pipeline.add(Article(id=str(day), title=chr(0x9000 + day), published_at=datetime(2026, 11, day, tzinfo=UTC)))
    page.goto(serve())
    expect(page.locator(".card")).to_have_count(20)
    page.get_by_text("古い方へ").click()
    expect(page.locator(".card")).to_have_count(1)
    expect(page.locator(".card")).to_contain_text("11月1日")
    page.go_back()
    page.wait_for_function("() => scrollY > 1000")
    page.get_by_text("2本以上").click()
    expect(page.locator(".notice")).to_contain_text("該当するストーリーはありません")


def test_comparing_methods(serve, page):
    page.goto(serve() + "/#/compare")
    page.get_by_text("例文").click()
    page.get_by_label("topicrank").check()
    expect(page.locator(".preview")).to_contain_text("topicrank")
    expect(page.locator(".preview mark", has_text="潮見電力").first).to_be_visible()
    assert fits(page)
    page.get_by_label("本文").fill("雨" * 5001)
    page.get_by_role("button", name="比べる").click()
    expect(page.locator(".notice")).to_contain_text("5,000字まで")


@pytest.mark.parametrize("place", ["constructor", "story?id=never", "article?" + urlencode({"id": "<b>"})])
def test_an_address_that_leads_nowhere(serve, page, place):
    page.goto(f"{serve()}/#/{place}")
    expect(page.locator(".notice h2")).to_have_text("見つかりません")


def test_a_browser_gives_the_token_as_a_password(news, serve, browser):
    page = browser.new_page(http_credentials={"username": "desk", "password": "s3cret"})
    response = page.goto(serve(token="s3cret", public=True))
    expect(page.locator(".card").first).to_be_visible()
    assert response.headers["content-security-policy"].startswith("default-src 'none'")
    page.close()
