"""No link may put one person's name beside another's case. Every person and case here is fiction."""

from datetime import datetime, timedelta

import pytest

from kpe_core.article import JAPAN, Article
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.storage.rows import RECORDS
from kpe_core.pipeline import link
from tests.linking.look_alikes import case_of, look_alikes, strangers_and_strays
from tests.linking.newsroom import Newsroom, model

START = datetime(2024, 1, 6, tzinfo=JAPAN)
THEFT = "{}の住宅に侵入して現金を盗んだとして、警察は無職の{}を窃盗の疑いで逮捕した。"
FIRE = "{}日未明、青羽市の住宅が全焼し、焼け跡から{}人の遺体が見つかった。警察が出火原因を調べている。"
FRAUD = "青羽市の{}の男性が、交流サイトで持ちかけられた架空の投資話で現金をだまし取られた。"
VERDICT = "窃盗の罪に問われた{}に対し、地裁は懲役2年の判決を言い渡した。"


def publish(*days_and_bodies, **settings):
    newsroom = Newsroom(**settings)
    for number, (days, body) in enumerate(days_and_bodies):
        newsroom.publish({"id": str(number), "body": body, "published_at": START + timedelta(days=days)})
    return newsroom


@pytest.mark.parametrize("window", [15, 1000])
def test_look_alike_cases_are_never_linked_and_their_later_stages_find_them(window):
    articles = [Article(**fields) for fields in look_alikes(START)]
    linked = link(articles, model=model(), settings=LinkSettings(window_articles=window))
    strangers, strays = strangers_and_strays(linked)
    assert strangers == []
    assert strays < 0.1
    assert len({case_of(article_id) for article_id in linked}) == 60


@pytest.mark.parametrize(
    ("first", "days", "second"),
    [
        pytest.param(
            THEFT.format("青羽市", "樋渡蒼空容疑者（34）"), 0, THEFT.format("青羽市", "鷹野宗介容疑者（34）"), id="name"
        ),
        pytest.param(
            THEFT.format("青羽市", "佐藤翔太容疑者"), 0, THEFT.format("青羽市", "佐藤大輔容疑者"), id="given name"
        ),
        pytest.param(
            THEFT.format("青羽市", "佐藤翔太容疑者（34）"), 1, THEFT.format("青羽市", "佐藤翔太容疑者（58）"), id="age"
        ),
        pytest.param(THEFT.format("青羽市", "佐藤翔太容疑者"), 1, THEFT.format("白砂町", "佐藤翔太容疑者"), id="town"),
        pytest.param(THEFT.format("青羽市", "男（34）"), 0, THEFT.format("青羽市", "男（58）"), id="age and no name"),
        pytest.param(THEFT.format("市内", "男"), 9, THEFT.format("県内", "容疑者"), id="formula alone"),
        pytest.param(FRAUD.format("60代"), 0, FRAUD.format("80代"), id="decade"),
        pytest.param(FIRE.format(6, 1), 2, FIRE.format(8, 1), id="date"),
        pytest.param(FIRE.format(6, 3), 0.1, FIRE.format(6, 1), id="a toll that falls"),
        pytest.param(
            THEFT.format("市内", "佐藤翔太容疑者"),
            1,
            "酒気帯び運転の疑いで佐藤翔太容疑者が逮捕された。",
            id="name alone",
        ),
        pytest.param(
            THEFT.format("市内", "佐藤翔太容疑者"), 1, "佐藤翔太さんが新人賞を受けた。", id="a namesake's prize"
        ),
    ],
)
def test_two_cases_that_differ_in_one_particular_are_not_linked(first, days, second):
    newsroom = publish((0, first), (days, second))
    assert newsroom.story_id("0") != newsroom.story_id("1")
    assert newsroom.listed("0") == newsroom.listed("1") == {}


def test_a_toll_that_rises_is_no_clash():
    newsroom = publish((0, FIRE.format(6, 1)), (0.2, FIRE.format(6, 3)))
    assert newsroom.story_id("0") == newsroom.story_id("1")


def test_a_vague_report_cannot_join_two_cases():
    cases = [(0, THEFT.format("青羽市", name)) for name in ("樋渡蒼空容疑者", "男", "容疑者", "鷹野宗介容疑者")]
    newsroom = publish(*cases)
    assert newsroom.story_id("0") == newsroom.story_id("1") != newsroom.story_id("3")
    assert "0" not in newsroom.listed("3")


def test_a_verdict_finds_its_case_in_the_archive_two_years_on():
    arrest, verdict = THEFT.format("青羽市", "樋渡蒼空容疑者（34）"), VERDICT.format("樋渡蒼空被告（36）")
    newsroom = publish((0, arrest), (1, "海開きが行われた。"), (730, verdict), window_articles=1)
    [record] = newsroom.store.get(RECORDS, ["0"])
    assert record.archived
    assert len(record.case) <= 80
    assert newsroom.story_id("2") == newsroom.story_id("0")
    assert (set(newsroom.listed("2")), set(newsroom.listed("0"))) == ({"0"}, {"2"})


def test_a_verdict_that_fits_two_namesakes_is_left_to_an_editor():
    arrests = [(0, THEFT.format(town, "佐藤翔太容疑者")) for town in ("青羽市", "白砂町")]
    newsroom = publish(*arrests, (150, VERDICT.format("佐藤翔太被告")))
    assert len({newsroom.story_id(id_) for id_ in "012"}) == 3
    assert newsroom.listed("2") == {}
    assert {doubt.article_id for doubt in newsroom.store.get(RECORDS, ["2"])[0].doubts} == {"0", "1"}
