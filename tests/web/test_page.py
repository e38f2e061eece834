from datetime import UTC, datetime
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from kpe_core.article import Article
from kpe_core.linking.inputs import Order
from streams.redis_store import StoreUnavailableError
from tests.linking.newsroom import sample


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_reader_goes_from_the_stories_to_a_timeline_an_article_a_link_and_a_tag(news, serve, page):
    page.goto(serve())
    card = page.locator(".card").first
    expect(card).to_contain_text("首長竜の化石を初公開")
    expect(card).to_contain_text("2026年12月13日 12:00")
    assert fits(page)

    card.get_by_text("経緯を見る").click()
    expect(page.locator(".timeline li")).to_have_count(3)
    expect(page.locator(".kicker")).to_have_text("ストーリー・記事3本")
    assert fits(page)

    page.locator(".timeline .headline").last.click()
    later = page.locator("[data-relation=later] li")
    expect(later).to_contain_text(["初公開", "アンモナイト"])
    expect(later.first.locator(".lead")).to_contain_text("黒岳村")
    assert fits(page)
    assert page.locator(".action").count() == 0

    later.first.locator(".headline").click()
    expect(page.locator("[data-relation=earlier] li")).to_contain_text(["アンモナイト", "中学生が河原で発見"])
    page.locator(".tags .chip", has_text="黒岳村").click()
    expect(page.locator(".kicker")).to_contain_text("タグ")
    expect(page.locator(".bars a").first).to_be_visible()
    assert fits(page)

    page.get_by_role("searchbox").fill("河原で 発見")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("河原で 発見")
    expect(page.locator(".timeline")).to_contain_text("中学生が河原で発見")
    page.get_by_text("期間・ジャンル").click()
    assert fits(page)
    page.get_by_label("終了日").fill("2026-01-01")
    page.get_by_role("button", name="絞り込む").click()
    expect(page.locator(".notice")).to_contain_text("記事が見つかりません")


def test_the_place_selection_and_focus_stay_while_a_follow_up_arrives(news, serve, page):
    page.goto(serve())
    card = page.locator(".card", has_text="琥珀みかん")
    card.locator(".headline").focus()
    card.locator(".headline").select_text()
    selected, top = page.evaluate("String(getSelection())"), card.bounding_box()["y"]
    assert page.evaluate("scrollY") > 500
    news.add(Article(id="new", title="白砂湾に洋上風力発電所"))
    expect(page.locator(".card").first).to_contain_text("白砂湾")
    assert card.bounding_box()["y"] == pytest.approx(top, abs=2)
    assert page.evaluate("String(getSelection())") == selected != ""
    expect(card.locator(".headline")).to_be_focused()

    card.locator(".headline").click()
    page.locator(".body").select_text()
    selected = page.evaluate("String(getSelection())")
    news.link(Order("tag", "sample-05", phrase="洋菓子店"))
    expect(page.locator(".body mark", has_text="洋菓子店").first).to_be_visible()
    assert page.evaluate("String(getSelection())") == selected != ""


def test_the_page_follows_arrivals_outages_and_withdrawals_by_itself(pipeline, serve, page, monkeypatch):
    def down(*_, **__):
        raise StoreUnavailableError

    def soon(selector, text):
        page.clock.fast_forward(3000)
        expect(page.locator(selector)).to_contain_text(text)

    page.clock.install()
    current = [True]
    page.goto(serve(is_current=lambda: current[0]))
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
    current[0] = False
    page.reload()
    expect(page.locator(".notice h2")).to_have_text("復旧中です")
    current[0] = True
    soon("h1", "北浜線が運休")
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


def test_paging_and_jumping_to_a_date(pipeline, serve, page):
    for day in range(1, 22):
        pipeline.add(Article(id=str(day), title=chr(0x9000 + day), published_at=datetime(2026, 11, day, tzinfo=UTC)))
    page.goto(serve())
    expect(page.locator(".card")).to_have_count(20)
    page.get_by_text("古い方へ").click()
    expect(page.locator(".card")).to_have_count(1)
    expect(page.locator(".card")).to_contain_text("11月1日")
    page.go_back()
    page.wait_for_function("() => scrollY > 1000")
    page.get_by_label("この日まで").fill("2026-11-03")
    page.get_by_text("この日へ").click()
    expect(page.locator(".card")).to_contain_text(["11月3日", "11月2日", "11月1日"])
    expect(page.locator(".card")).to_have_count(3)
    page.get_by_text("2本以上").click()
    expect(page.locator(".notice")).to_contain_text("該当するストーリーはありません")


@pytest.mark.parametrize("pipeline", [{"window_articles": 10}], indirect=True)
def test_a_story_lists_its_archived_articles_which_say_that_they_have_no_body(news, serve, page):
    news.finish()
    story = news.stories()[news.article("sample-01").story_id]
    assert story.size > 1
    page.goto(f"{serve()}/#/story?id={story.story_id}")
    expect(page.locator(".kicker")).to_have_text(f"ストーリー・記事{story.size}本")
    expect(page.locator(".timeline li")).to_have_count(story.size)
    page.locator(".timeline .headline", has_text="線路埋まる").click()
    expect(page.locator("article")).to_contain_text("本文は保存していません")
    expect(page.locator(".tags")).to_contain_text("北浜線")


def test_what_is_rising_and_the_themes(news, gather, serve, page):
    for number in 7, 12, 16:
        news.add(sample(number, id=f"sample-{number:02}", published_at=datetime(2026, 12, 30, number, tzinfo=UTC)))
    gather("sample-04", "sample-11")
    page.goto(serve() + "/#/trending")
    expect(page.locator(".rising")).to_contain_text("若草市")
    expect(page.locator(".card")).to_contain_text(["若草市長選"])
    assert fits(page)
    page.get_by_role("link", name="テーマ").click()
    page.locator(".card.running h2 a[href*=theme]").first.click()
    page.locator(".bars a").first.click()
    expect(page.locator(".bars [aria-current]")).to_be_visible()
    assert fits(page)


def test_comparing_methods(serve, page):
    page.goto(serve() + "/#/compare")
    page.get_by_text("例文").click()
    page.get_by_label("topicrank").check()
    expect(page.locator(".preview")).to_contain_text("topicrank")
    expect(page.locator(".preview mark", has_text="潮見電力").first).to_be_visible()
    assert fits(page)
    html = '<div class="article"><p>潮見電力は<strong>洋上風力発電所</strong>を建設する。</p></div>'
    page.get_by_label("本文").fill(html)
    page.get_by_role("button", name="比べる").click()
    expect(page.locator(".preview .body")).to_have_text("潮見電力は洋上風力発電所を建設する。")
    expect(page.locator(".preview .body mark").first).to_have_text("潮見電力")
    expect(page.locator(".methods")).not_to_contain_text("strong")
    page.get_by_role("link", name="テーマ").click()
    expect(page.locator("h1")).to_have_text("テーマ")
    page.go_back()
    expect(page.get_by_label("本文")).to_have_value(html)
    expect(page.locator(".methods")).to_be_visible()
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


def test_the_page_asks_for_a_token_that_is_missing_or_has_been_changed(news, serve, browser):
    # After one wrong try, the browser's own dialog is cancelled.
    page = browser.new_page(http_credentials={"username": "desk", "password": "wrong"})
    editors = {"古い鍵": "青木"}
    page.goto(serve(public=True, editors=editors))
    page.get_by_label("トークン").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator("input:invalid[name=token]")).to_be_visible()
    for token in "古い鍵", "new":
        page.get_by_label("トークン").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator(".card").first).to_be_visible()
        expect(page.locator("#account")).to_have_text("青木")
        editors[token + "x" if token == "new" else "new"] = editors.pop(token)
        expect(page.locator("h1")).to_have_text("トークンを入力")
        assert "首長竜" not in page.content()
    page.close()
