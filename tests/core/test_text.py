import unicodedata
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from multiprocessing import get_context

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kpe_core import extract
from kpe_core.article import MAX_CHARACTERS, Article, RefusedError
from kpe_core.packing import pack, unpack
from kpe_core.text.candidates import find_candidates
from kpe_core.text.footer import footer_start
from kpe_core.text.fragments import bound_parts, broken_words
from kpe_core.text.hashing import id_of
from kpe_core.text.house_words import NO_HOUSE_WORDS, HouseWords, PhraseList
from kpe_core.text.keyphrases import Mentions
from kpe_core.text.normalise import key_of, normalise
from kpe_core.text.tokens import tokenise

AWKWARD = [
    "ｶﾞ",
    "ｽ",
    "ﾟ",
    "㈱",
    "㍿",
    "𠮷",
    "🇯🇵",
    "\0",
    " ",
    "\u3000",
    "\t",
    "\n",
    "ß",
    "İ",
    "ﬁ",
    "…",
    "か\u3099",
    "ᄒ",
    "ᅡ",
]
WORDS = ["東京", "地震", "の", "。", "ＷＨＯ", "Pro", "・", "-", "12", "日", "ロボット", "新", "葛\U000e0100", "\u200b"]
texts = st.lists(st.sampled_from(AWKWARD + WORDS) | st.characters(), max_size=25).map("".join)


def phrases(body, title="", words=NO_HOUSE_WORDS):
    """Every candidate, by its text."""
    article = Article(id="a", title=title, body=body)
    tokens = tokenise(article, words)
    candidates = find_candidates(tokens)
    [(_, mentions)] = Mentions.of(tokens, candidates)
    found = [mentions.keyphrase(at, key_of(mentions.spelling(at)), 0) for at in range(len(candidates))]
    assert [id_of(phrase.key) for phrase in found] == candidates.ids.tolist()
    return {phrase.text: phrase for phrase in found}


def span(phrase):
    return phrase.spans[0].start, phrase.spans[0].end


@given(texts, texts)
def test_every_span_slices_out_its_phrase(title, body):
    for text, phrase in phrases(body, title).items():
        slices = [{"title": title, "body": body}[s.field][s.start : s.end] for s in phrase.spans]
        assert slices[0] == text
        assert {key_of(each) for each in slices} == {phrase.key}


@given(
    st.text(
        st.characters(exclude_categories=["C", "P", "S", "Zl", "Zp"], max_codepoint=0x2DFF) | st.sampled_from("ｶﾞﾊﾟＡ㈱")
    )
)
def test_normalising_is_nfkc_and_keeps_its_place(text):
    normal = normalise(text)
    assert normal.text.casefold() == unicodedata.normalize("NFKC", text).casefold()
    assert len(normal.text) == len(normal.text.casefold()) == len(normal.starts) == len(normal.ends)
    assert (np.diff(normal.starts) >= 0).all()


def test_every_character_keeps_the_offsets_after_it():
    characters = [chr(code) for code in range(0x11000)]
    normal = normalise("".join(f"{character}0" for character in characters))
    assert len(normal.text.casefold()) == len(normal.starts)
    assert normal.ends[-1] == 2 * len(characters)


@pytest.mark.parametrize("space", [" ", "\u3000", "\t", "\0"])
def test_spaces_keep_their_room(space):
    assert span(phrases(f"新型{space}AI{space}端末を発表")["端末"]) == (6, 8)


@pytest.mark.parametrize(
    ("body", "text", "key", "start"),
    [
        ("𠮷田商店🇯🇵が新工場を建設", "新工場", "新工場", 7),
        ("𠮷田商店が開業", "𠮷田商店", "吉田商店", 0),
        ("ＥＶ充電網を拡大する", "ＥＶ充電網", "ev充電網", 0),
        ("ｶﾞｿﾘﾝとﾃﾞｼﾞﾀﾙ庁", "ﾃﾞｼﾞﾀﾙ庁", "デジタル庁", 6),
        ("㈱青葉製菓が上場", "青葉製菓", "青葉製菓", 1),
        ("介護ロボットを導入", "介護ロボット", "介護ロボット", 0),
        ("新作のAoba Phone 2を発表", "Aoba Phone 2", "aoba phone 2", 3),
        ("アン・ミラー氏とF-15", "アン・ミラー", "アン・ミラー", 0),
        ("葛\U000e0100城市で開催", "葛\U000e0100城市", "葛城市", 0),
        ("月ノ瀬町の養鶏場", "月ノ瀬町", "月ノ瀬町", 0),
    ],
)
def test_a_phrase_is_spelt_as_sent_and_keyed_in_normal_form(body, text, key, start):
    phrase = phrases(body)[text]
    assert (phrase.key, span(phrase)) == (key, (start, start + len(text)))


def test_spellings_of_one_key_are_one_phrase():
    assert len(phrases("ＷＨＯとWHOとwho")["ＷＨＯ"].spans) == 3


@pytest.mark.parametrize("body", ["", " \n", "！？…★", "\0", "🇯🇵", "2027年1月2日午前9時", "3.5%", "そして"])
def test_symbols_numbers_and_dates_are_no_phrases(body):
    assert phrases(body) == {}


@pytest.mark.parametrize("gap", ["。", "\n", "、", "\u3000"])
def test_a_phrase_crosses_no_sentence_or_clause(gap):
    assert set(phrases(f"港湾{gap}整備")) == {"港湾", "整備"}


def test_the_headline_is_not_joined_to_the_body():
    assert {text: p.spans[0].field for text, p in phrases("整備", title="港湾").items()} == {
        "港湾": "title",
        "整備": "body",
    }


def test_a_phrase_does_not_dangle():
    assert set(phrases("台風15号とH5N1型と同博物館と陽菜さん")) == {
        "博物",
        "博物館",
        "台風",
        "台風15号",
        "H5N1型",
        "陽菜",
    }


def test_tokens_do_not_change_when_another_text_is_read():
    first = tokenise(Article(id="a", body="港湾 整備"))
    tokenise(Article(id="b", body="台風が接近"))
    assert [first.key(at, at) for at in range(len(first))] == ["港湾", "整備"]


@pytest.mark.parametrize("filler", ["雨が続いた。", "雨", "ア", "a", " ", "\u0301", "ｶﾞ", "1"])
def test_the_end_of_a_very_long_text_is_read(filler):
    body = filler * (60_000 // len(filler)) + "。水素発電所を新設する。"
    tokens = tokenise(Article(id="a", body=body))
    assert "水素" in [body[s - 1 : e - 1] for s, e in zip(tokens.text_start[-9:], tokens.text_end[-9:], strict=True)]


def test_an_article_past_the_limit_is_refused():
    with pytest.raises(RefusedError, match=f"limit is {MAX_CHARACTERS:,}"):
        Article(id="a", body="雨" * 1_000_000)


def test_one_mention_yields_one_phrase():
    texts = [phrase.text for phrase in extract("青葉中央総合病院が開院した。")]
    assert sum(map(len, texts)) <= len("青葉中央総合病院開院")


def test_a_full_name_is_not_cut_in_two_but_its_family_name_counts_where_it_stands_alone():
    assert set(phrases("黒田一郎が引退")) == {"黒田一郎", "引退"}
    assert "黒田" in phrases("黒田一郎が引退。黒田さんが語る")


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        (broken_words, "共和国の不具合", {"共和", "具合"}),
        (broken_words, "黒田氏のゴールドシップ", {"ゴールド", "シップ"}),
        (broken_words, "ゴールドシップとゴールド", {"シップ"}),
        (bound_parts, "青葉病院が開院。青葉病院と青葉公園", {"病院"}),
        (bound_parts, "黒田氏と黒田氏、中央銀行", set()),
        (bound_parts, "", set()),
        (broken_words, "", set()),
    ],
)
def test_fragments_are_told_from_parts_that_can_stand_alone(rule, text, expected):
    candidates = find_candidates(tokens := tokenise(Article(id="a", body=text)))
    mentions = candidates.bounds[:-1][rule(tokens, candidates)]
    assert set(map(tokens.key, candidates.first[mentions], candidates.last[mentions], strict=False)) == expected


PROSE = "潮見鉄道の北浜線は、鳴海峠の土砂崩れで運休した。" * 5 + "\n"


@pytest.mark.parametrize(
    ("prose", "footer"),
    [
        (PROSE, "■関連記事\n・青葉動物園でパンダ誕生。名前を募集\n\n・円安が進む"),
        (PROSE + "続報がある。（文・編集部）\r\n", "青葉動物園でパンダ誕生\r\n円安が進む\r\n"),
        (PROSE + "最後の文には句点がない\n\n", ""),
        (PROSE + "・洋上風力発電" + "の話題" * 50 + "\n・円安", ""),
        ("当選者は次の通り。\n" + "青葉区 早瀬一郎\n" * 30, ""),
        ("句点のない記事\n" * 30, ""),
        ("", ""),
    ],
)
def test_the_footer_is_a_list_that_follows_the_prose(prose, footer):
    assert footer_start(prose + footer) == len(prose)


def test_spawned_processes_agree():
    text = "県が防災計画を改定した。"
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as pool:
        assert list(pool.map(extract, [text, text])) == [extract(text)] * 2


def test_an_article_is_the_same_after_packing():
    article = Article(id="a", body="雨", version=3, published_at=datetime(2027, 1, 2, tzinfo=UTC))
    again = unpack(pack(article), Article)
    assert (pack(again), again.published_at.isoformat()) == (pack(article), "2027-01-02T09:00:00+09:00")


class TestHouseWords:
    def test_a_kept_phrase_is_never_split(self):
        assert set(phrases("『塩の手紙』が受賞", words=HouseWords(keep=["塩の手紙"]))) == {"塩の手紙", "受賞"}

    def test_a_blocked_phrase_is_found_inside_another_but_not_inside_a_latin_word(self):
        blocked = PhraseList(["早瀬", "ＡＩ"])
        assert [blocked.occurs_in(key) for key in ("早瀬市長", "生成ai", "taiwan", "市長")] == [
            True,
            True,
            False,
            False,
        ]

    def test_a_file_is_read_as_editors_save_it(self, tmp_path):
        path = tmp_path / "words.txt"
        path.write_bytes("# 社内用\r\n ＷＨＯ\u3000\r\n\r\n塩の手紙".encode("utf-8-sig"))
        assert HouseWords.read(path).keep.keys == {"who", "塩の手紙"}
        path.write_bytes("塩の手紙".encode("cp932"))
        with pytest.raises(ValueError, match="save it as UTF-8"):
            HouseWords.read(path)
