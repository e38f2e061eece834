"""Text as newsrooms send it. Every name and article here is invented."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kpe_core.article import Article
from kpe_core.text.candidates import find_candidates
from kpe_core.text.hashing import id_of
from kpe_core.text.house_words import HouseWords, PhraseList
from kpe_core.text.normalise import key_of, name_of
from kpe_core.text.tokens import tokenise, tokenise_in_batches


def found(body, title="", *, whole=True, **options):
    """The spelling of each mention of a candidate, by key. On the way, check that a spelling alone has that key."""
    article = Article(id="a", title=title, body=body)
    candidates = find_candidates(tokens := tokenise(article, **options))
    spellings = {}
    for phrase, first, last, is_whole in zip(
        candidates.ids.repeat(candidates.counts), candidates.first, candidates.last, candidates.whole, strict=True
    ):
        spelling = article.text[tokens.text_start[first] : tokens.text_end[last]]
        assert key_of(spelling) == tokens.key(first, last)
        assert id_of(key_of(spelling)) == phrase
        if is_whole or not whole:
            spellings.setdefault(key_of(spelling), []).append(spelling)
    return spellings


def keys(body, title=""):
    return set(found(body, title, whole=False))


PROSE = "白砂港でサンマが揚がった。"


@pytest.mark.parametrize(
    "noise",
    [
        "写真はイメージ（撮影・樋渡誠司／アオバフォト提供）",
        "※画像はイメージです",
        "（写真：アオバフォト）",
        "（4日、樋渡誠司撮影）",
        "（青羽市提供）",
        "（資料写真）",
        "【写真】",
        "（ロイター＝共同）",
        "（取材・文／樋渡誠司）",
        "写真提供：アオバフォト",
        "撮影・樋渡誠司",
        "[写真]アオバ通信社提供",
        "Presented by Aoba",
        "8:00有料",
        "Photo by Seiji Hiwatashi",
        "©2027 アオバフォト",
        "（Ｃ）青葉製作委員会",
        "＝4日、青羽市、樋渡誠司撮影",
        "写真は本文と関係ありません",
        '[caption id="attachment_71" align="alignleft" width="640"][/caption]',
        "[gallery]",
        "[su_box title='お知らせ [重要]' /]",
        "[contact-form-7 404 &quot;Not Found&quot;]",
        "[広告 slot=”top”]",
        "[Note][/Note]",
        "[youtube=https://video.example/watch?v=kosodate]",
        '{{< figure src="sanma" >}}',
        "&lt;p class=&quot;lead&quot;&gt;&lt;br&gt;&lt;/p&gt;",
        "https://www.aoba-city.example/kosodate/form.html?page=two&lang=ja#top",
        "ｈｔｔｐｓ：／／ａｏｂａ．ｅｘａｍｐｌｅ／ｋｏｓｏｄａｔｅ",
        "https://aoba.example/wiki/青羽市",
        "www.aoba-city.example",
        "aoba-city.example/kosodate",
        "aoba-city.lg.jp",
        "kyufu-desk@aoba-city.example",
        "Kyufu.Desk＠aoba-city.example",
        "kyufu(at)aoba.example",
        "@aoba_city",
        "&nbsp;&hellip;&#8230;&#x2026;&amp;quot;&nbsp",
    ],
)
def test_markup_addresses_and_credits_give_no_phrase(noise):
    assert keys(f"{noise}\n{PROSE}{noise}") == keys(PROSE)


@pytest.mark.parametrize(
    ("body", "key"),
    [
        ('[caption id="a"]移転先のビル[/caption]', "移転先"),
        ("申請はhttps://aoba.example/から受け付け、給付金を配る", "給付金"),
        ("[速報]潮見鉄道が運休", "速報"),
        ("Aoba.comが上場", "aoba.com"),
        ("Node.js/Denoを使う", "node.js"),
        ("映画の撮影・編集を学ぶ講座", "撮影"),
        ("青羽市は食料を提供", "食料"),
        ("この写真はイメージ戦略の一環だ。", "イメージ戦略"),
        ("動画：白砂港でサンマ初水揚げ", "サンマ"),
        ("青羽市＝給水車を提供", "給水車"),
        ("A&B;とM&A", "m&a"),
        ("国連児童基金（ユニセフ）は", "ユニセフ"),
    ],
)
def test_prose_that_only_looks_like_them_is_read(body, key):
    assert key in keys(body)


@pytest.mark.parametrize(
    ("spelling", "usual", "name"),
    [
        ("ジャン゠リュック・モルヴァン", "ジャン＝リュック・モルヴァン", "ジャン＝リュック・モルヴァン"),
        ("樋渡 誠司", "樋渡誠司", "樋渡誠司"),
        ("髙橋\u3000一郎", "高橋一郎", "髙橋一郎"),
        ("鳴海（なるみ）峠トンネル", "鳴海峠トンネル", "鳴海峠トンネル"),
        ("鳴海《なるみ》峠(とうげ)トンネル", "鳴海峠トンネル", "鳴海峠トンネル"),
        ("樋渡誠司（ひわたし・せいじ）社長", "樋渡誠司社長", "樋渡誠司社長"),
        ("朴海俊（パク・ヘジュン）市長", "朴海俊市長", "朴海俊市長"),
        ("ミナモスーパ－アリ－ナ", "ミナモスーパーアリーナ", "ミナモスーパーアリーナ"),
        ("ミナモセンタ―", "ミナモセンター", "ミナモセンター"),
        ("ミナモホ一ル", "ミナモホール", "ミナモホール"),
        ("五十棲 凛太朗", "五十棲凛太朗", "五十棲凛太朗"),
        ("ﾐﾅﾓﾎ-ﾙ", "ミナモホール", "ミナモホール"),
        ("⻄⻑浜食品", "西長浜食品", "西長浜食品"),
        ("⿊⼾⻘果", "黒戸青果", "黒戸青果"),
        ("𠮷乃森酒造", "吉乃森酒造", "𠮷乃森酒造"),
        ("𩸽川水産", "𩸽川水産", "𩸽川水産"),
        ("浜﨑製菓", "浜崎製菓", "浜﨑製菓"),
        ("渡邊濱澤商店", "渡辺浜沢商店", "渡邊濱澤商店"),
        ("鳴ヶ浦市", "鳴ケ浦市", "鳴ヶ浦市"),
        ("緑ヶ丘病院", "緑が丘病院", "緑ヶ丘病院"),
        ("ヱビナ電機", "エビナ電機", "ヱビナ電機"),
        ("A&amp;B電機", "Ａ＆Ｂ電機", "A&B電機"),
        ("&#26143;&#x5F71;電子", "星影電子", "星影電子"),
        ("C++", "Ｃ＋＋", "C++"),
        ("C#", "c#", "C#"),
        (".NET", ".net", ".NET"),
        ("ASP.NET", "asp.net", "ASP.NET"),
        ("Aoba+", "aoba+", "Aoba+"),
        ("Visual C++20", "visual c++20", "Visual C++20"),
    ],
)
def test_a_name_is_whole_with_its_usual_key_and_its_own_spelling(spelling, usual, name):
    body = f"4日、{spelling}が話題に。「{spelling}」、{spelling}、ほか"
    assert found(body, f"{spelling}が来た")[key_of(usual)] == [spelling] * 4
    assert name_of(spelling) == name


def test_a_reading_beside_an_age_is_no_phrase():
    assert keys("樋渡誠司（ひわたし・せいじ、52）") == keys("樋渡誠司（52）")


def test_the_signs_of_a_name_are_in_its_key():
    assert {"c++", "c#", ".net"} <= keys("C++とC#と.NETの講座")


@pytest.mark.parametrize(
    ("body", "parts"),
    [
        ("ロシア－ウクライナ", {"ロシア", "ウクライナ"}),
        ("アメリカ―その歴史", {"アメリカ", "歴史"}),
        ("地震　津波", {"地震", "津波"}),
        ("黒田　引退", {"黒田", "引退"}),
        ("黒田　金メダル", {"黒田", "金メダル"}),
        ("母　花子さん", {"花子"}),
        ("黒田 早瀬氏を批判", {"黒田", "早瀬氏", "批判"}),
        ("東京 品川区は、東京 品川区は", {"東京", "品川区"}),
        ("Aoba+Minamo", {"aoba", "minamo"}),
    ],
)
def test_a_dash_space_or_sign_between_two_things_still_parts_them(body, parts):
    assert set(found(body)) == parts


LONG = (
    "電子部品大手の星影電子は4日、青羽市に半導体工場を建設すると発表した。新しいクリーンルームでは電気自動車向けの部品を作る。"
    "鳴海（なるみ）峠トンネルの近くで、星影電子は2027年春の着工を目指す。"
)


@pytest.mark.parametrize("line_break", ["\n", "\r\n", " \n"])
@pytest.mark.parametrize("width", [10, 13, 17, 21, 22, 30, 35, 40, 72])
def test_a_wrap_cuts_no_word(width, line_break):
    wrapped = line_break.join(re.findall(f".{{1,{width}}}", LONG))
    assert keys(wrapped, "新工場") == keys(LONG, "新工場")


@pytest.mark.parametrize(
    "lines",
    [
        ["工場計画", LONG],
        ["星影電子の半導体工場計画", "青羽市が発表した。"],
        ["星影電子、青羽市に半導体工場", "青羽市が発表した。"],
        ["対象は次の通り。", "・青羽市立中央図書館本館", "・白砂町立海浜図書館分館", "詳細は市へ。"],
        ["青羽市立中央図書館本館", "白砂町立海浜図書館分館", "鳴海村立山岳図書館別館", "以上が休館する。"],
    ],
)
def test_headings_and_items_stay_apart(lines):
    assert keys("\n".join(lines)) == set().union(*map(keys, lines))


def test_a_heading_stays_apart_from_wrapped_text():
    assert keys("\n".join(["工場計画の概要", *re.findall(".{1,20}", LONG)])) == keys(f"工場計画の概要。{LONG}")


def test_a_wrapped_spelling_has_a_clean_name():
    assert [name_of(each) for each in ("半導\r\n体工場", "Aoba\nPhone", "Pho\nne")] == [
        "半導体工場",
        "Aoba Phone",
        "Phone",
    ]


@pytest.mark.parametrize(
    ("title", "body", "name"),
    [
        ("映画「風のない朝に」が最高賞", "「風のない朝に」は港町の家族を描く。", "風のない朝に"),
        ("「風のない朝に」が最高賞", "4日、「風のない朝に」が選ばれた。", "風のない朝に"),
        ("『海は、まだ青い』重版", "『海は、まだ青い』の重版が決まった。", "海は、まだ青い"),
        ("新作が完成", "小説「星の駅 第二章」と画集が出る。", "星の駅 第二章"),
        ("森川ひなのが初優勝", "森川ひなのが勝った。森川ひなのは笑った。", "森川ひなの"),
        ("森川ひなのが初優勝", "森川ひなの選手が勝った。森川ひなのの記録だ。", "森川ひなの"),
        ("早瀬はるのが初優勝", "早瀬はるのさんが勝った。", "早瀬はるの"),
        ("樋渡もえかが初優勝", "樋渡もえかが勝った。", "樋渡もえか"),
        ("森川 ひなのが初優勝", "森川 ひなのは笑った。", "森川 ひなの"),
        ("はまなみ銀行が新店舗", "はまなみ銀行は店を開く。市ははまなみ銀行と組む。", "はまなみ銀行"),
        ("青羽市とはまなみ銀行が提携", "はまなみ銀行は店を開く。", "はまなみ銀行"),
        ("白石にこが新記録", "白石にこが勝った。白石にこは笑った。", "白石にこ"),
        ("ホテルはまなみが開業", "ホテルはまなみが開いた。ホテルはまなみは広い。", "ホテルはまなみ"),
        ("はるかぜ号が運行", "特急はるかぜ号が走る。", "はるかぜ号"),
        ("にじいろ保育園が開園", "にじいろ保育園が開いた。", "にじいろ保育園"),
        ("ゆめかなでが初出荷", "新品種のゆめかなでを出荷した。ゆめかなでは甘い。", "ゆめかなで"),
    ],
)
def test_titles_of_works_and_names_in_hiragana_are_whole(title, body, name):
    phrases = found(body, title, whole=False)
    assert phrases[key_of(name)] == [name] * (title + body).count(name)
    assert not {"森川ひな", "まなみ銀行", "ひな", "まなみ"} & set(phrases)


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("市長「断じて許さない」", "市長は「断じて許さない」と述べた。"),
        ("市長「断じて許さない」", "市長が語った。「断じて許さない」。"),
        ("黒田さんが引退", "黒田さんが引退する。"),
        ("黒田によると順調", "黒田によると順調だ。"),
        ("ことし最初の競り", "ことし最初の競りがあった。"),
        ("青羽市のごみが増加", "青羽市のごみは増えた。"),
        ("これからの銀行", "これからの銀行を考える。"),
        ("合併した銀行が開業", "合併した銀行が開業した。"),
    ],
)
def test_speech_and_grammar_are_no_names(title, body):
    assert not [key for key in found(body, title) if re.search("[ぁ-ゖ]", key) and key not in ("競り", "ごみ")]


PIECES = (
    "鳴海|（なるみ）|峠|ケ|ヶ|丘|霞|関|スーパ|－|アリ|ナ|樋渡|誠司|氏|髙|⻄|C|++|#|.|NET|映画|「|」|『|』|の|が|。|、"
    "|森川|ひなの|はまなみ|銀行|&amp;|&#x5F71;|&|;|[a]|@ab|http://a.jp|電子部品大手の星影電子は"
    "|゠|一|1|a| |\u3000|\n|\r\n"
)
mixtures = st.lists(st.sampled_from(PIECES.split("|")), max_size=14).map("".join)


@given(mixtures, mixtures)
def test_any_mixture_keeps_keys_and_spellings_in_step_alone_or_in_a_batch(title, body):
    found(body + title, title, whole=False)
    article = Article(id="a", title=title, body=body + title)
    alone, [twice] = tokenise(article), tokenise_in_batches([article, article])
    assert twice.folded == f"{alone.folded}\n{alone.folded}"
    assert twice.text_end.tolist() == alone.text_end.tolist() * 2
    assert (alone.start < alone.end).all()
    assert (alone.end[:-1] <= alone.start[1:]).all()


def test_a_kept_phrase_is_found_with_its_space_or_without():
    words = HouseWords(keep=["青葉 夢の駅"])
    assert found("新駅 青葉 夢の駅と青葉夢の駅", words=words)["青葉夢の駅"] == ["青葉 夢の駅", "青葉夢の駅"]


@pytest.mark.parametrize(
    "line",
    [
        '"早瀬, 潮見鉄道"',
        "早瀬、潮見鉄道",
        "早瀬，潮見鉄道，",
        "早瀬\t潮見鉄道",
        "早瀬；潮見鉄道",
        "早瀬|潮見鉄道",
        "「早瀬」「潮見鉄道」",
        "『早瀬』・『潮見鉄道』",
        "“早瀬” “潮見鉄道”",
        "['早瀬', '潮見鉄道']",
        "早瀬\u3000潮見鉄道",
        "早瀬／潮見鉄道",
        "- 早瀬\n・潮見鉄道",
    ],
)
def test_a_list_on_one_line_blocks_each_of_its_words(tmp_path, line):
    (path := tmp_path / "words.txt").write_text(line, encoding="utf-8")
    block = HouseWords.read(block=path).block
    assert [block.occurs_in(key) for key in ("早瀬市長", "潮見鉄道", "視察")] == [True, True, False]


def test_marks_inside_a_phrase_do_not_make_it_a_list():
    phrases = ["Aoba Phone", "アン・ミラー", "1,000円札", "O'Hara", "AC/DC", "樋渡 誠司", ".NET"]
    assert HouseWords(block=phrases).block.keys == PhraseList(phrases).keys


def test_a_kept_title_keeps_its_comma_inside_quotes():
    assert HouseWords(keep=["「海は、まだ青い」、「塩の手紙」"]).keep.keys == {"海は、まだ青い", "塩の手紙"}
