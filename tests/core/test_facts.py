"""Every person and case here is fiction."""

import numpy as np
import pytest

from kpe_core.article import Article
from kpe_core.text.cases import GIVEN_NAME, Matter
from kpe_core.text.facts import TERM, Kind, Zone, find_facts
from kpe_core.text.hashing import id_of
from kpe_core.text.tokens import tokenise, tokenise_in_batches
from tests.linking.newsroom import RECORDS


def facts(title, body=""):
    [found] = find_facts(tokenise(Article(id="a", title=title, body=body)))
    return found


def test_a_batch_gives_what_its_articles_give_alone():
    texts = [("", ""), *((record["title"], record["body"]) for record in RECORDS.values()), ("。", "")]
    articles = [Article(id="a", title=title, body=body) for title, body in texts]
    together = [each for tokens in tokenise_in_batches(articles) for each in find_facts(tokens)]
    assert together == [facts(*each) for each in texts]


def test_terms_have_their_kind_zone_and_count():
    terms = np.frombuffer(facts("松戸市で倉庫火災", "9日、松戸市の倉庫が焼け、82歳の男性が救助された。").terms, TERM)
    found = {id_: (count, kind, zone) for id_, count, kind, zone in terms.tolist()}
    assert [found[id_of(key)] for key in ("松戸", "倉庫", "倉庫火災", "9日", "82歳")] == [
        (2, Kind.TOWN, Zone.TITLE),
        (2, Kind.WORD, Zone.TITLE),
        (1, Kind.COMPOUND, Zone.TITLE),
        (1, Kind.DATE, Zone.LEAD),
        (1, Kind.AGE, Zone.LEAD),
    ]


def test_a_case_has_its_particulars_and_other_news_has_none():
    case = facts(
        "樋渡容疑者を逮捕",
        "9日、青羽市で2人が死亡した火事で、樋渡蒼空容疑者（34）が逮捕された。住人は鷹野宗介さん（82）。",
    ).case
    assert Matter(case.matters) == Matter.FIRE | Matter.DEATH | Matter.ARREST
    assert (case.refers_back, case.ages, case.days, case.toll) == (True, (34, 82), (9,), 2)
    assert [len(each) for each in (case.suspects, case.victims, case.others, case.towns)] == [1, 1, 0, 1]
    assert facts("海開きが行われた").case is None


@pytest.mark.parametrize(
    "name", ["樋渡蒼空", "久我山ひかり", "小鳥遊誠一郎", "千葉一馬", "鈴木 一郎", "グエン・バン・アン"]
)
def test_a_name_is_the_same_whatever_stands_before_it(name):
    before = "", "無職", "会社員の", "青羽市の職業不詳、", "窃盗の罪に問われた", "自称建設業"
    [(suspect,)] = {facts("", f"{words}{name}被告に判決が出た。").case.suspects for words in before}
    assert suspect & GIVEN_NAME


@pytest.mark.parametrize("town", ["大町市", "四日市市", "星見台市", "月ノ瀬村", "さいたま市", "白砂町"])
def test_a_town_is_the_same_whatever_stands_before_it(town):
    [towns] = {facts("", f"{words}{town}で火事があった。").case.towns for words in ("", "長野県", "9日夜、", "きのう")}
    assert len(towns) == 1
