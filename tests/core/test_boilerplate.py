"""Boilerplate that is learnt from the feed. Every name and article here is invented."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kpe_core.analysis import Analyser
from kpe_core.article import Article
from kpe_core.linking import boilerplate as module
from kpe_core.linking.boilerplate import Boilerplate, Fingerprint, prose, reanalysed, without_boilerplate
from kpe_core.model.folder import Model
from kpe_core.text.passages import outline

NEWS = [
    ("鳴海高校が駅伝で初優勝", "青羽市の鳴海高校が4日、県の駅伝大会で初優勝した。最終区で逆転した。"),
    ("星影電子が工場を閉鎖", "青羽市の星影電子は4日、白砂工場を来春に閉鎖すると発表した。従業員は配置転換する。"),
    ("白砂港でサンマ初水揚げ", "白砂港で4日、今季初のサンマが水揚げされた。値段は去年の倍だった。"),
    ("市立図書館が駅前に移転へ", "青羽市は4日、市立図書館を駅前のビルに移転すると発表した。蔵書も増やす。"),
]
FOLLOW_UPS = [
    ("北浜線で列車が脱線", "潮見鉄道の北浜線で列車が脱線し、運転を見合わせている。"),
    ("運輸局が現地を調査", "潮見鉄道の北浜線の脱線事故で、運輸局が現地を調査した。"),
    ("社長が会見で謝罪", "潮見鉄道の社長が会見し、北浜線の脱線事故を謝罪した。"),
    ("代行バスの運行始まる", "脱線で不通の潮見鉄道北浜線で、代行バスの運行が始まった。"),
    ("来月にも全線再開", "潮見鉄道は、脱線した北浜線を来月にも全線で再開する。"),
]
NOTICE = "この記事は有料会員限定です。続きを読むには、しおかぜ電子版の購読手続きが必要です。"
BACKGROUND = "事故は3日朝、鳴海峠の手前で起きた。乗客12人がけがをした。"


def articles(pairs, title="{}", body="{}", **fields):
    return [
        Article(id=str(number), title=title.format(headline), body=body.format(text), **fields)
        for number, (headline, text) in enumerate(pairs)
    ]


def ignored(feed):
    """For each article, the text that is boilerplate in the end."""
    learnt = Boilerplate()
    for serial, article in enumerate(feed):
        learnt.add(article.id, serial, Fingerprint.of(outline(article)))
    return ["".join(each.text[start:end] for start, end in learnt.stretches(outline(each))) for each in feed]


@pytest.mark.parametrize("body", ["{}", ""])
@pytest.mark.parametrize("site", ["しおかぜ新報デジタル", "みなと経済ウェブマガジン", "Aoba Post"])
@pytest.mark.parametrize(
    "form", ["{}｜@", "{} | @", "{} - @", "{}―@", "{}：@", "{}（@）", "{} / @", "{} » @", "@｜{}", "@: {}", "【@】{}"]
)
def test_a_name_that_recurs_on_unrelated_titles_is_boilerplate(form, site, body):
    assert ignored(articles(NEWS, form.replace("@", site), body)) == [site] * 4


@pytest.mark.parametrize("body", [NOTICE, "{}" + NOTICE, NOTICE + "\n{}"])
def test_a_notice_is_boilerplate_wherever_it_stands(body):
    assert ignored(articles(NEWS, body=body)) == [NOTICE] * 4


def test_a_notice_may_count_what_is_left_to_read():
    feed = articles([(title, f"残り{800 + number}文字は会員限定です。") for number, (title, _) in enumerate(NEWS)])
    assert ignored(feed) == [article.body for article in feed]


def test_three_articles_are_too_few():
    assert ignored(articles(NEWS[:3], body=NOTICE)) == [""] * 3


def test_a_story_keeps_its_background_and_its_label_but_not_the_footer_of_all():
    story = articles(FOLLOW_UPS, "【潮見鉄道事故】{}", "{}" + BACKGROUND + NOTICE)
    others = [Article(id=title, title=title, body=body + NOTICE) for title, body in NEWS]
    assert ignored(story + others) == [NOTICE] * 9


def test_wire_copies_under_their_own_headlines_keep_their_text():
    body = FOLLOW_UPS[0][1] + BACKGROUND
    titles = ["列車脱線、運転見合わせ", "鳴海峠で乗客12人けが", "潮見鉄道で事故", "北浜線が不通 朝の通勤に影響"]
    assert ignored(articles([(title, body) for title in titles])) == [""] * 4


def test_an_article_about_the_notice_keeps_it():
    feed = articles([*NEWS, ("有料会員の購読手続きを簡単に", "")], body=NOTICE)
    assert ignored(feed) == [NOTICE] * 4 + [""]


def test_a_label_on_a_few_of_many_titles_is_a_topic():
    others = [Article(id=f"other {number}", title="青羽市で催し") for number in range(20)]
    assert not any(ignored(others + articles(NEWS, "【台風13号】{}", "")))


def test_earlier_articles_are_done_again_once():
    learnt, feed = Boilerplate(), articles([*NEWS, FOLLOW_UPS[0]], body=NOTICE)
    again = [learnt.add(each.id, serial, Fingerprint.of(outline(each))) for serial, each in enumerate(feed)]
    assert again == [[], [], [], ["0", "1", "2"], []]


def test_corrections_of_one_article_count_once():
    feed = [Article(id="same", title=title, body=NOTICE) for title, _ in NEWS]
    assert ignored(feed) == [""] * 4


POOL = articles(NEWS + FOLLOW_UPS, "{}（みなと経済）", "{}" + NOTICE)


@given(st.lists(st.tuples(st.sampled_from(POOL), st.booleans()), max_size=30))
def test_the_fingerprints_of_the_recent_articles_restore_it(steps):
    live, restored, kept = Boilerplate(), Boilerplate(), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "MEMORY", 8)
        serial = 0
        for article, stays in steps:
            kept.pop(article.id, None)
            if stays:
                kept[article.id] = serial = serial + 1
                live.add(article.id, serial, Fingerprint.of(outline(article)))
            else:
                live.remove(article.id)
        for id_, its_serial in kept.items():
            if its_serial > serial - 8:
                restored.add(id_, its_serial, Fingerprint.of(outline(POOL[int(id_)])))
    assert [live.stretches(outline(each)) for each in POOL] == [restored.stretches(outline(each)) for each in POOL]


def test_blanking_keeps_all_else_in_its_place():
    feed = articles(NEWS, "{}｜しおかぜ新報", NOTICE + "{}")
    for article, clean, (_, body) in zip(feed, without_boilerplate(feed), NEWS, strict=True):
        assert "しおかぜ" not in clean.text
        assert clean.text.index(body) == article.text.index(body)


def test_a_document_loses_the_phrases_of_its_boilerplate_and_keeps_its_article():
    analyser, [article, *_] = Analyser(Model.load()), articles(NEWS, body=NOTICE)
    document = reanalysed(analyser(article), ((len(article.title) + 1, len(article.text)),), analyser)
    assert document.article is article
    assert (prose(document).title, prose(document).body) == (article.title, "")
    assert 0 < document.ends.max() <= len(article.title)
