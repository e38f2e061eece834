"""Tags from the bundled model. Every article is fiction, and so is everyone in it."""

import numpy as np
import pytest

from kpe_core import HouseWords, extract, link
from kpe_core.analysis import Analyser
from kpe_core.article import Article
from kpe_core.methods.method import bundled_model
from kpe_core.tagging.candidates import find_tag_candidates
from kpe_core.tagging.choice import Evidence, choose
from kpe_core.text.house_words import NO_HOUSE_WORDS
from kpe_core.text.tokens import tokenise
from kpe_core.training.tags.counting import EMPTY

RAILWAY = {
    "title": "北浜線が土砂崩れで運休",
    "body": "4日朝、白砂町の鳴海峠で土砂崩れがあり、潮見鉄道は北浜線の運休を決めた。潮見鉄道は代行バスを走らせる。"
    "国土交通省は原因を調べることにしている。",
}


def tags(title, body="", **options):
    return [phrase for phrase in extract({"title": title, "body": body}, **options) if phrase.tag_id]


def identities(title, body):
    document = Analyser(bundled_model())(Article(id="a", title=title, body=body))
    return {document.mentions.spelling(option.place): option.identity for option in document.options}


def test_tags_come_first_with_their_kinds_and_scores_never_rise():
    phrases = extract(RAILWAY)
    shown = [phrase for phrase in phrases if phrase.tag_id]
    assert phrases[: len(shown)] == shown
    assert 3 <= len(shown) <= 5 < len(phrases)
    assert {("潮見鉄道", "organisation"), ("北浜線", "place"), ("土砂崩れ", "concept")} <= {
        (p.text, p.kind) for p in shown
    }
    scores = [phrase.score for phrase in phrases]
    assert scores == sorted(scores, reverse=True)


def test_an_article_has_fewer_tags_when_fewer_are_good():
    assert [phrase.text for phrase in tags("最低賃金について、今後の対応を確認")] == ["最低賃金"]


@pytest.mark.parametrize(
    ("text", "wanted", "unwanted"),
    [
        ("水道管の耐震化を進める。", "水道管の耐震化", "耐震化を"),
        ("潮見・青羽万博が開幕した。", "潮見・青羽万博", "・青羽万博"),
        ("市は「海を守る会」を招いた。", "海を守る会", "守る会"),
        ("「雨が降り、川があふれた」と話した。", "雨", "雨が降り、川があふれた"),
        ("3人の男が来た。", "男", "3人の"),
    ],
)
def test_candidates_reach_beyond_a_run_of_nouns(text, wanted, unwanted):
    candidates = find_tag_candidates(tokens := tokenise(Article(id="a", body=text)), EMPTY)
    keys = set(map(tokens.key, candidates.first, candidates.last, strict=True))
    assert wanted in keys
    assert unwanted not in keys


@pytest.mark.parametrize(
    ("title", "body", "name"),
    [
        (
            "樋渡誠司容疑者を逮捕　青羽市の強盗",
            "青羽署は強盗の疑いで、無職の樋渡誠司容疑者（41）を逮捕した。樋渡容疑者は否認している。",
            "樋渡",
        ),
        (
            "真行寺美緒さんが行方不明　鳴海峠",
            "鳴海峠で会社員の真行寺美緒さん（28）が行方不明になった。真行寺さんは1人で登っていた。",
            "真行寺",
        ),
        ("千葉容疑者を送検　白砂町の放火", "白砂町の放火事件で、警察は千葉浩容疑者を送検した。", "千葉"),
        (
            "グエン・バン・トゥアン被告に懲役3年",
            "窃盗の罪に問われたグエン・バン・トゥアン被告に、青羽地裁は懲役3年を言い渡した。",
            "グエン",
        ),
        (
            "鷲尾陽菜ちゃんを無事保護",
            "青羽市で迷子になっていた鷲尾陽菜ちゃん（5）が保護された。陽菜ちゃんにけがはなかった。",
            "陽菜",
        ),
        ("市長の長男を逮捕", "若草市の早瀬真帆市長の長男、早瀬竜太容疑者（25）がひき逃げの疑いで逮捕された。", "竜太"),
        (
            "北浜線が運転再開",
            "北浜線が運転を再開した。通学に使う高校生の風間葵さん（17）は「助かる」と話した。",
            "風間",
        ),
    ],
)
def test_a_private_persons_name_is_in_no_keyphrase(title, body, name):
    phrases = extract({"title": title, "body": body}, top_k=50, keep_nested=True)
    assert any(phrase.tag_id for phrase in phrases)
    assert not [phrase.text for phrase in phrases if name in phrase.text]


@pytest.mark.parametrize(
    ("title", "body", "name"),
    [
        (
            "大河内剛衆院議員を逮捕　収賄の疑い",
            "東京地検特捜部は、衆議院議員の大河内剛容疑者（58）を収賄の疑いで逮捕した。大河内議員は否認している。",
            "大河内",
        ),
        (
            "早瀬市長を在宅起訴",
            "若草市の早瀬真帆市長が公職選挙法違反の罪で在宅起訴された。早瀬被告は辞職しない考えだ。",
            "早瀬",
        ),
        ("俳優の風間蒼太さんが死去", "映画やドラマで活躍した俳優の風間蒼太さんが3日、亡くなった。82歳だった。", "風間"),
    ],
)
def test_a_public_figure_stays_a_tag_even_when_accused(title, body, name):
    assert [phrase.kind for phrase in tags(title, body) if name in phrase.text] == ["person"]


@pytest.mark.parametrize(
    ("title", "body", "short", "full"),
    [
        ("ＫＳＫが新計画", "ＫＳＫ＝海洋資源機構は、深海の調査を始める。", "ＫＳＫ", "海洋資源機構"),
        ("KSKが新計画", "海洋資源機構（KSK）は、深海の調査を始める。", "KSK", "海洋資源機構"),
        ("潮鉄が値上げ", "潮見鉄道（以下、潮鉄）は運賃を値上げする。", "潮鉄", "潮見鉄道"),
        ("青羽地裁が判決", "青羽地方裁判所は、原発の運転差し止めを命じた。", "青羽地裁", "青羽地方裁判所"),
        ("山田首相が訪米へ", "山田太郎総理大臣は来月、アメリカを訪問する。", "山田首相", "山田太郎"),
        ("白砂町で初雪", "宮城県白砂町で初雪が降った。", "白砂町", "宮城県白砂町"),
        ("米国が関税を引き上げ", "アメリカは鉄鋼への関税を引き上げた。", "米国", "アメリカ"),
    ],
)
def test_an_articles_spellings_of_one_thing_are_one_tag(title, body, short, full):
    found = identities(title, body)
    assert found[short] == found[full]
    assert sum(phrase.text in found[full].spellings or phrase.text == short for phrase in tags(title, body)) == 1


@pytest.mark.parametrize(
    ("title", "body", "one", "other"),
    [
        (
            "山田首相が山田投手を表彰",
            "山田太郎首相は、完全試合を達成した山田次郎投手を表彰した。",
            "山田首相",
            "山田投手",
        ),
        ("東京大学と東京工業大学が提携", "東京大学と東京工業大学は量子計算で提携した。", "東京大学", "東京工業大学"),
        ("鳴海高校が初優勝", "駅伝で鳴海高校（青羽市）が初優勝した。青羽市は表彰する。", "鳴海高校", "青羽市"),
    ],
)
def test_things_that_only_look_alike_stay_apart(title, body, one, other):
    found = identities(title, body)
    assert not set(found[one].keys) & set(found[other].keys)


def test_the_model_remembers_an_alias_unless_the_article_defines_it_otherwise():
    def tag_id(title, body, spelling):
        return next(phrase.tag_id for phrase in tags(title, body) if phrase.text in spelling)

    imf = tag_id("ＩＭＦが見通しを下方修正", "", "ＩＭＦ")
    assert tag_id("国際通貨基金が融資を決定", "", "国際通貨基金") == imf
    assert tag_id("IMFが新車を公開", "IMF＝潮見モーター工業は新車を公開した。", ["IMF", "潮見モーター工業"]) != imf


def test_variant_kanji_give_one_tag():
    one, other = (tags(f"{name}真帆知事が再選", f"{name}真帆知事が再選された。")[0] for name in ("髙橋", "高橋"))
    assert one.text != other.text
    assert one.tag_id == other.tag_id


def test_namesakes_stay_apart_across_articles():
    texts = [
        ("山田太郎首相が訪米", "山田太郎総理大臣はアメリカに着いた。山田首相は大統領と会う。"),
        ("山田首相が内閣改造へ", "山田首相は来週、内閣改造を行う。"),
        ("山田投手が完全試合", "プロ野球の山田投手が完全試合を達成した。"),
        ("山田次郎首相が就任", "山田次郎総理大臣が就任した。山田首相は減税を掲げる。"),
    ]
    linked = link([{"title": title, "body": body} for title, body in texts]).values()
    taro, short, pitcher, jiro = (next(p.tag_id for p in own.keyphrases if "山田" in p.text) for own in linked)
    assert taro == short
    assert len({taro, pitcher, jiro} - {None}) == 3


def test_a_blocked_phrase_gives_its_place_to_another():
    words = HouseWords(block=["北浜線"])
    assert len(shown := tags(**RAILWAY, words=words)) >= 3
    assert not any("北浜線" in phrase.text for phrase in shown)


def test_consensus_orders_the_other_phrases_but_makes_no_tag_of_a_poor_one():
    document = Analyser(bundled_model())(Article(id="a", **RAILWAY))
    support = np.array([document.spelling(id_) == "原因" for id_ in document.ids.tolist()]) / 3
    alone, helped = (choose(document, evidence, NO_HOUSE_WORDS.block) for evidence in (None, Evidence(support, [])))
    count = sum(bool(choice.identity) for choice in helped)
    assert {choice.key for choice in helped[:count]} <= {choice.key for choice in alone if choice.identity}
    assert helped[count].key == "原因"
