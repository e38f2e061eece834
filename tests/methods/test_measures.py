"""Each figure on a case small enough to work by hand."""

import json

import numpy as np
import pytest

from kpe_core import Article
from kpe_core.evaluation.comparison import Comparison, Run, plan
from kpe_core.evaluation.figures import Figure, mean
from kpe_core.evaluation.labels import Labelled, LabelledSet, from_doccano, read_labels
from kpe_core.evaluation.measures import Output, measure, useful
from kpe_core.model.folder import Model

BODY = "地震、津波、農林水産省、選挙"


def labelled(stories, title=""):
    return LabelledSet(Labelled(Article(id=str(at), title=title, body=BODY), story) for at, story in enumerate(stories))


def values(labels, output):
    return {name: figure.value for name, figure in measure(labels, output).items()}


def near(**figures):
    return pytest.approx(figures, abs=1e-4)


def test_sharing():
    labels = labelled(["a", "a", "a", "b", "b", None], title="地震")
    found = values(labels, Output([["地震", "津波"], ["地震"], ["水産省"], ["地震", "選挙"], ["選挙"], ["選挙"]]))
    # Story a has 15 slots, two with P = R = 1/2. Story b has 10, two with P = R = 1.
    assert found["P@5"] == found["R@5"] == found["F@5"] == pytest.approx((1 / 15 + 2 / 10) / 2, abs=1e-4)
    assert found["F@10"] == pytest.approx(found["F@5"] / 2, abs=1e-4)
    assert found["F@5 among all"] == pytest.approx((1 / 15 + 2 * (2 / 3) / 10) / 2, abs=1e-4)
    assert found["headline share"] == pytest.approx((2 / 15 + 1 / 10) / 2, abs=1e-4)
    assert found["whole share"] == pytest.approx(6 / 7, abs=1e-4)
    assert "F@5 large stories" not in found


def test_precision_and_recall_differ():
    found = values(labelled("aaa"), Output([["地震"], ["地震"], []]))
    assert {name: found[f"{name}@5"] for name in "PRF"} == near(P=2 / 15, R=1 / 15, F=4 / 3 / 15)


def test_junk_wastes_its_slot():
    assert useful(["地震", "大地震", "2027年1月", "雷", "", "津波"], "2027年1月の大地震と津波") == ["地震", "津波"]


def test_lists_and_stories():
    output = Output([[]] * 5, related=[[3], [], [1, 0, 3], [2], [0]], stories=["x", "y", "x", "y", None])
    found = values(labelled("abaab"), output)
    assert found["MAP@10"] == pytest.approx((1 / 2 + 1 / 2 + 0) / 3, abs=1e-4)
    assert found["hit@1"] == pytest.approx(1 / 3, abs=1e-4)
    assert found["list precision"] == pytest.approx(4 / 6, abs=1e-4)
    assert found["latest reached"] == pytest.approx(2 / 3, abs=1e-4)
    precision, recall = 4 / 5, (2 / 3 + 2 / 3 + 1 / 3 + 1 / 2 + 1 / 2) / 5
    assert found["B-cubed F"] == pytest.approx(2 * precision * recall / (precision + recall), abs=1e-4)


def test_a_method_without_lists_is_judged_by_the_phrases_that_articles_share():
    labels = labelled(["a", None, "a"])
    assert values(labels, Output([["地震", "津波"], ["地震"], ["地震", "津波"]]))["MAP@10"] == 1
    assert values(labels, Output([["地震"], ["地震"], ["地震"]]))["MAP@10"] == 0.5


def test_gold_takes_any_spelling_once():
    record = json.dumps({"keyphrases": [["WHO", "世界保健機関"], "ワクチン", "ﾜｸﾁﾝ", "接種", ""]}).encode()
    labels = LabelledSet([read_labels(Article(id="1"), record), Labelled(Article(id="no labels"))])
    found = values(labels, Output([["ｗｈｏ", "世界保健機関", "a", "b", "c", "ワクチン"], []]))
    expected = {"P@5": 1 / 5, "R@5": 1 / 3, "F1@5": 1 / 4, "P@10": 2 / 10, "R@10": 2 / 3, "F1@10": 4 / 13}
    assert found == near(**{f"gold {name}": value for name, value in expected.items()})


def test_an_interval_is_about_two_standard_errors_each_way():
    sample = np.random.default_rng(1).random(400)
    figure, reach = mean(sample), 1.96 * sample.std() / 20
    assert (figure.low, figure.high) == pytest.approx((sample.mean() - reach, sample.mean() + reach), abs=0.004)
    assert mean(sample) == figure
    assert mean([0.5]) == Figure(0.5)


@pytest.mark.parametrize(
    "spans",
    [
        {"label": [[4, 7, "KEY"]]},
        {"labels": [[4, 7, "KEY"]]},
        {"entities": [{"id": 1, "label": "KEY", "start_offset": 4, "end_offset": 7}], "relations": []},
    ],
)
def test_doccano(spans):
    record = json.loads(from_doccano(json.dumps({"text": "大雨で、北浜線が運休", **spans}).encode(), 3))
    assert (record["id"], record["body"], record["keyphrases"]) == (3, "大雨で、北浜線が運休", ["北浜線"])


def test_a_sweep_applies_where_it_can():
    assert plan([], {"damping": "0.5"}, {"alpha": ["1", "2"]}) == [
        Run("multipartiterank", {"damping": 0.5, "alpha": alpha}) for alpha in (1, 2)
    ]
    assert plan(["tf-all", "pipeline"], {}, {"window_days": ["7"]}) == [
        Run("tf-all", {}),
        Run("pipeline", {"window_days": 7}),
    ]


def test_the_baselines_land_where_independent_implementations_did(data_dir):
    records = map(json.loads, (data_dir / "wikinews_2005_2007.jsonl").read_bytes().splitlines())
    labels = LabelledSet(Labelled(Article(id=r["id"], title=r["title"], body=r["body"]), r["story"]) for r in records)
    comparison = Comparison(labels, Model.load())
    for method, expected in {"tf-all": 0.02, "tf-noun": 0.21, "tfidf-noun": 0.27, "tfidf-phrase": 0.10}.items():
        [(result, _)] = comparison.results(Run(method, {}))
        assert result.figures["F@5"].value == pytest.approx(expected, abs=0.04)
