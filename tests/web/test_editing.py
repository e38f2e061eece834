"""An editor's work in a browser, on a pipeline in this process."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.linking.newsroom import sample
from tests.web.test_page import fits


@pytest.fixture
def visit(news, serve, page):
    address = serve(local_editor="青木")
    return lambda view, **query: page.goto(f"{address}/#/{view}?{urlencode(query)}")


def press(page, name, within=None):
    (within or page).get_by_role("button", name=name, exact=True).click()


def answer(page, text):
    page.locator("dialog input").fill(text)
    page.keyboard.press("Enter")


def pick(page, text, choice):
    answer(page, text)
    page.locator("dialog .choices button", has_text=choice).first.click()


def test_an_article_is_corrected_where_the_mistake_is_seen(visit, page):
    visit("article", id="sample-01")
    press(page, "タグ「北浜線」を外す")
    expect(page.locator(".tags")).not_to_contain_text("北浜線")
    press(page, "元に戻す")
    expect(page.locator(".tags")).to_contain_text("北浜線")

    markup = "<img src=x onerror=alert(1)>"
    press(page, "＋ タグ")
    answer(page, markup)
    expect(page.locator(".tags .chip").first).to_have_text(markup)

    press(page, "外す", page.locator(".related li", has_text="代行バスの運行"))
    expect(page.locator("aside")).not_to_contain_text("代行バスの運行")
    press(page, "＋ 関連記事")
    pick(page, "初競り", "琥珀みかん")
    expect(page.locator(".related li", has_text="琥珀みかん")).to_contain_text("固定中")

    press(page, "この記事を分ける")
    expect(page.locator(".story h2")).to_have_text("ストーリー・1本")
    press(page, "別のストーリーへ移す")
    pick(page, "ドローン", "離島に処方薬")
    expect(page.locator(".story h2")).to_have_text("ストーリー・2本")
    assert fits(page)

    page.get_by_role("link", name="履歴").click()
    expect(page.locator(".card")).to_have_count(6)
    press(page, "取り消す", page.locator(".card", has_text=markup))
    expect(page.locator(".undone")).to_contain_text(["青木が取り消し"] * 2)
    assert page.locator("main img").count() == 0
    assert fits(page)


def test_stories_themes_and_tags_are_renamed_merged_and_split(news, gather, visit, page):
    fires, politics = gather("sample-04", "sample-11"), gather("sample-07", "sample-36")
    visit("story", id=news.article("sample-24").story_id)
    press(page, "別のストーリーに統合")
    pick(page, "初競り", "琥珀みかん")
    expect(page.locator(".timeline li")).to_have_count(2)
    press(page, "名前を変更")
    answer(page, "<b>島の話題")
    expect(page.locator("h1")).to_have_text("<b>島の話題")

    visit("theme", id=fires)
    expect(page.locator(".kicker")).to_contain_text("テーマ")
    press(page, "名前を変更")
    answer(page, "火災")
    expect(page.locator("h1")).to_have_text("火災")
    visit("theme", id=politics)
    expect(page.locator("h1")).not_to_have_text("火災")
    press(page, "別のテーマに統合")
    pick(page, "", "火災")
    expect(page.locator("h1")).to_have_text("火災")
    assert fits(page)

    visit("tag", id=news.reader.tag_called("鳴海峠").id)
    press(page, "別のタグに統合")
    pick(page, "北浜線", "北浜線")
    press(page, "「鳴海峠」を別のタグにする")
    expect(page.locator("h1")).to_have_text("北浜線")
    expect(page.locator(".chip.plain", has_text="鳴海峠")).to_have_count(0)
    press(page, "禁止")
    press(page, "禁止する")
    expect(page.locator("h1", has_text="北浜線")).to_have_count(0)
    assert "北浜線" not in str(news.article("sample-01").keyphrases)


def test_doubtful_links_are_settled_from_the_keyboard(news, doubt, visit, page):
    doubt(("sample-36", "sample-07"), ("sample-24", "sample-05"), ("sample-11", "sample-02"))
    visit("review")
    for shown, key in ("夜間中学", "j"), ("ドローン", "y"), ("老舗旅館", "k"), ("ドローン", "n"), ("老舗旅館", "y"):
        expect(page.locator(".sides h2").first).to_contain_text(shown)
        assert fits(page)
        page.keyboard.press(key)
    expect(page.locator(".sides h2").first).to_contain_text("夜間中学")
    page.keyboard.press("n")
    expect(page.locator(".notice")).to_contain_text("確認するリンクはありません")
    assert [(it.order.order, it.order.article_id, it.undone) for it in news.reader.orders(0, 9)] == [
        ("unlink", "sample-36", False),
        ("link", "sample-11", False),
        ("unlink", "sample-24", False),
        ("link", "sample-24", True),
    ]


def test_a_draft_shows_its_tags_story_and_links(visit, page):
    visit("preview")
    page.get_by_label("見出し").fill("黒岳村の首長竜の化石、博物館で公開続く")
    page.get_by_label("本文").fill(f"<p>{sample(39)['body']}</p><p>公開は来月も続く。</p>")
    press(page, "確かめる")
    expect(page.locator(".tags")).to_contain_text("黒岳村")
    expect(page.locator(".story")).to_contain_text("に加わります")
    expect(page.locator(".tags")).to_be_in_viewport()
    expect(page.locator("aside")).to_contain_text("アンモナイト")
    assert fits(page)
