"""Separate cases that are reported in the same words, with their later stages. Every person and case is fiction."""

from datetime import timedelta
from itertools import cycle, permutations
from random import Random
from statistics import fmean

FAMILY_NAMES = ["樋渡", "鷹野", "久我山", "霧島", "小鳥遊", "佐藤", "鈴木", "高橋", "田中", "千葉", "森", "宮崎"]
GIVEN_NAMES = ["宗介", "蒼空", "誠一郎", "冬彦", "玲", "健", "翔太", "ひかり", "真帆", "大輔", "陽菜", "一馬"]
TOWNS = [
    ("潮見県", "青羽市"),
    ("潮見県", "白砂町"),
    ("潮見県", "若草市"),
    ("潮見県", "月ノ瀬村"),
    ("潮見県", "星見台市"),
    ("潮見県", "朝凪市"),
    ("潮見県", "東雲市"),
    ("潮見県", "北浜市"),
    ("千葉県", "松戸市"),
    ("千葉県", "市川市"),
    ("三重県", "四日市市"),
    ("長野県", "大町市"),
]
STAGES = {
    "theft": [
        (
            0,
            "住宅に侵入し現金盗んだ疑い {age}歳の容疑者を逮捕 {town}",
            "{region}警は{day}日、{town}の住宅に侵入して現金を盗んだとして、無職の{name}容疑者（{age}）を住居侵入と窃盗の"
            "疑いで逮捕した。調べに対し「間違いありません」と容疑を認めているという。県警は余罪についても調べる。",
        ),
        (
            20,
            "住宅で現金盗んだ罪で起訴",
            "地検は{day}日、{town}の住宅で現金を盗んだとして、{name}容疑者（{age}）を窃盗などの罪で起訴した。",
        ),
        (
            150,
            "空き巣の被告に懲役2年の判決",
            "窃盗の罪に問われた{name}被告（{older}）に対し、地裁は{day}日、懲役2年を言い渡した。",
        ),
    ],
    "fraud": [
        (
            0,
            "高齢者から現金だまし取った疑い {family}容疑者を逮捕",
            "息子を装ってうその電話をかけ、高齢の女性から現金をだまし取ったとして、警察は{day}日、{town}の会社員、"
            "{name}容疑者（{age}）を詐欺の疑いで逮捕しました。警察は認否を明らかにしていません。",
        ),
        (
            21,
            "詐欺の罪で会社員を起訴",
            "高齢の女性から現金をだまし取った事件で、検察は{town}の{name}被告を詐欺の罪で起訴しました。",
        ),
        (
            200,
            "{family}被告に実刑判決 特殊詐欺事件",
            "特殊詐欺に関わったとして詐欺の罪に問われた{town}の元会社員、{name}被告（{older}）に、裁判所は懲役3年の判決を言い渡しました。",
        ),
    ],
    "fire": [
        (
            0,
            "住宅が全焼 焼け跡から1人の遺体 {town}",
            "{day}日未明、{region}{town}の木造2階建て住宅から火が出て全焼し、焼け跡から1人の遺体が見つかった。この家に住む"
            "{name}さん（{age}）と連絡が取れておらず、警察と消防が身元の確認と出火原因の調査を進めている。",
        ),
        (
            4,
            "住宅火災の遺体は住人と判明",
            "{town}で住宅が全焼した火事で、警察は{day}日、遺体は住人の{name}さん（{age}）と確認したと発表した。",
        ),
    ],
    "crash": [
        (
            0,
            "{town}の交差点で車にはねられ男性死亡 運転手を逮捕",
            "{day}日夜、{region}{town}の交差点で、歩いていた男性が乗用車にはねられて死亡しました。警察は、運転していた{age}歳の"
            "会社員を過失運転致死の疑いでその場で逮捕し、事故の詳しい状況を調べています。",
        ),
        (
            120,
            "交差点の死亡事故 運転手に有罪判決",
            "{month}月、{town}の交差点で男性をはねて死亡させた事故で、過失運転致死の罪に問われた{age}歳の会社員に、"
            "裁判所は執行猶予の付いた有罪判決を言い渡しました。",
        ),
    ],
    "obituary": [
        (
            0,
            "{name}さん死去 {age}歳 元{town}長",
            "元{town}長の{name}さんが{day}日、肺炎のため亡くなった。{age}歳だった。葬儀は近親者で営んだ。後日、お別れの会を開く。",
        ),
        (
            40,
            "{family}さんのお別れの会に500人",
            "{month}月に{age}歳で死去した元{town}長の{name}さんのお別れの会が{day}日に開かれた。",
        ),
    ],
}
"""For each kind of case: the days since it began, a headline and a body."""


def look_alikes(start, each=12, seed=0):
    """Articles in order of time. An id is the kind, the number of the case and the stage.

    In each kind, the last case has the name of the first, and the one before it has the town of the second.
    """
    random, articles = Random(seed), []
    names = iter(random.sample([(family, given) for family in FAMILY_NAMES for given in GIVEN_NAMES], 5 * each))
    for kind, stages in STAGES.items():
        people = [next(names) for _ in range(each)]
        towns = [town for town, _ in zip(cycle(random.sample(TOWNS, len(TOWNS))), people, strict=False)]
        people[-1], towns[-2] = people[0], towns[1]
        ages = random.sample(range(60 if kind == "obituary" else 20, 99, 3), each)
        for number, ((family, given), (region, town), age) in enumerate(zip(people, towns, ages, strict=True)):
            began = start + timedelta(hours=random.randrange(24 * 10))
            facts = {"family": family, "name": family + given, "region": region, "town": town, "age": age}
            facts |= {"older": age + random.randrange(2), "month": began.month}
            for stage, (days, title, body) in enumerate(stages):
                time = began + timedelta(days=days)
                texts = {"title": title.format(**facts), "body": body.format(**facts, day=time.day)}
                articles.append({"id": f"{kind} {number} {stage}", "published_at": time} | texts)
    return sorted(articles, key=lambda article: article["published_at"])


def case_of(article_id):
    """None for any other article."""
    return article_id.rpartition(" ")[0] if article_id.partition(" ")[0] in STAGES else None


def strangers_and_strays(linked):
    """The pairs of different cases that share a story or a list, and the share of later stages that miss their own."""
    ours = [article_id for article_id in linked if case_of(article_id)]
    strangers = [
        (first, second)
        for first, second in permutations(ours, 2)
        if case_of(first) != case_of(second)
        and (
            linked[first].story_id == linked[second].story_id
            or any(item.article_id == second for item in linked[first].related)
        )
    ]
    later = [article_id for article_id in ours if not article_id.endswith(" 0")]
    return strangers, fmean(linked[id_].story_id != linked[f"{case_of(id_)} 0"].story_id for id_ in later)
