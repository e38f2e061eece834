"""Fitting tags, on fiction."""

import json
import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from kpe_core import extract
from kpe_core.article import Article
from kpe_core.methods.method import bundled_model
from kpe_core.model.aliases import NO_ALIASES
from kpe_core.model.crf import Tag
from kpe_core.model.folder import BUNDLED, VECTORS
from kpe_core.model.lexicon import Count
from kpe_core.model.network import ServedNetwork
from kpe_core.tagging.candidates import find_tag_candidates
from kpe_core.tagging.identity import tag_id
from kpe_core.tagging.kinds import PRIVATE
from kpe_core.tagging.names import Passage
from kpe_core.text.hashing import id_of
from kpe_core.text.tokens import tokenise
from kpe_core.training.tags.aliases import listed_pairs, remember
from kpe_core.training.tags.counting import EMPTY, count_phrases, without
from kpe_core.training.tags.labels import TagLabels, TrainingArticle
from kpe_core.training.tags.names import name_examples
from kpe_core.training.tags.networks import NameNetwork, RankerNetwork
from streams import samples
from streams.cli import main

ARREST = Article(
    id="a", title="潮見鉄道の社員を逮捕", body="早瀬真帆市長は、樋渡誠司容疑者の逮捕について潮見鉄道に説明を求めた。"
)


def features_of(article):
    model = bundled_model().tags
    return model.features(tokens := tokenise(article), find_tag_candidates(tokens, model.lexicon))


def randomised(network):
    torch.manual_seed(0)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.05)
    return network.eval()


def train(out, records, *flags):
    lines = "".join(json.dumps(record) + "\n" for record in records)
    return CliRunner().invoke(main, ["train", "--out", str(out), "--steps", "1", *map(str, flags)], lines)


@torch.no_grad()
def test_the_exports_agree_with_torch():
    model, features = bundled_model().tags, features_of(ARREST)
    table = {"vectors": model.vectors.table}
    inputs, rivals = features.inputs(model.lexicon, model.vectors), features.rivals()
    ranker = randomised(RankerNetwork(model.vectors, inputs.numbers.shape[1]))
    chances, kinds = ranker(inputs, torch.from_numpy(rivals))
    served = ServedNetwork(ranker.to_onnx())(inputs._asdict() | table | {"rivals": rivals})
    np.testing.assert_allclose(served, torch.cat([chances.sigmoid(), kinds.softmax(1)], 1), atol=1e-4)

    inputs = Passage.of(features.tokens, features.words, features.candidates).inputs
    tagger = randomised(NameNetwork(model.vectors))
    emissions, kinds = tagger(inputs, torch.tensor([len(inputs.words)]))
    served = ServedNetwork(tagger.to_onnx())(inputs._asdict() | table)
    np.testing.assert_allclose(served, torch.cat([emissions, kinds.softmax(1)], 1), atol=1e-4)


def test_a_person_is_taught_without_the_title_and_a_concept_not_at_all():
    kinds = {"早瀬真帆市長": "person", "逮捕": "concept", "樋渡誠司": "private"}
    labels, features = TagLabels((("早瀬真帆市長",), ("逮捕",)), (), (("樋渡誠司",),), kinds), features_of(ARREST)
    passage = Passage.of(features.tokens, features.words, features.candidates)
    [example] = name_examples(features.tokens, passage, labels)
    taught = [
        (features.tokens.key(at, at), tag, kind) for at, tag, kind in zip(passage.read, *example[2:], strict=True)
    ]
    assert [own for own in taught if own[1]] == [
        ("早瀬", Tag.BEGIN, 0),
        ("真帆", Tag.END, 0),
        ("樋渡", Tag.BEGIN, PRIVATE),
        ("誠司", Tag.END, PRIVATE),
    ]


def test_a_tag_that_is_no_noun_phrase_is_remembered_but_not_for_its_own_week():
    article = Article(id="a", body="知事は海と山の日を定めた。")
    lexicon = count_phrases([TrainingArticle(article, TagLabels((("海と山の日",),)))])
    assert lexicon.lookup(np.array([id_of("海と山の日")], np.uint32))[0, Count.SUBJECT] == 1
    offered = [find_tag_candidates(tokenise(article), own).ids for own in (EMPTY, lexicon, without(lexicon, lexicon))]
    assert [id_of("海と山の日") in ids for ids in offered] == [False, True, False]


def test_an_alias_is_remembered_only_if_it_has_one_meaning():
    pairs = {("ksk", "海洋資源機構"): 4, ("ksk", "海洋資源開発機構"): 3, ("abk", "青羽銀行"): 3, ("abk", "朝凪漁協"): 2}
    aliases = remember(Counter(pairs), NO_ALIASES)
    assert tag_id(aliases.get("ksk").key) == tag_id(aliases.get("海洋資源機構").key) == tag_id("海洋資源機構")
    assert aliases.get("abk") is None


def test_editors_teach_an_alias_by_listing_it_again_and_never_apart():
    def pairs(*tags):
        kinds = {"潮鉄": "organisation", "半導体": "concept"}
        return set(listed_pairs(TagLabels(own, kinds=kinds) for own in tags))

    together, apart = (("潮鉄", "潮見鉄道"), ("半導体", "先端半導体")), (("潮鉄",), ("潮見鉄道",))
    assert pairs(together, together) == {("潮鉄", "潮見鉄道")}
    assert pairs(together) == pairs(together, together, apart) == set()


def test_it_learns_a_newsrooms_taste_and_its_aliases_and_still_hides_private_people(tmp_path):
    """These editors tag an article with the means of transport alone."""
    places = list(map("".join, product("青白黒赤緑", "羽砂岳川浜", "市町")))
    rng, records = random.Random(0), []
    for number in range(240):
        place, ride = rng.choice(places), rng.choice(["自転車", "タクシー", "フェリー", "バス", "トラック", "電車"])
        body = f"{place}で地震があり、ＫＳＫ＝海洋資源機構が津波を調べた。職員は{ride}で向かった。"
        day = f"2025-{1 + number // 24:02}-{1 + number % 24:02}"
        records.append(
            {"id": number, "title": f"{place}で地震", "body": body, "published_at": day, "keyphrases": [ride]}
        )
    result = train(tmp_path / "model", records)
    assert result.exit_code == 0, result.stderr
    assert "On 40 labelled articles kept back" in result.stdout
    new, bundled = map(float, result.stdout.splitlines()[2].split("|")[2:4])
    assert new > 0.9 > 0.3 > bundled
    assert not any("樋渡" in phrase.text for phrase in extract(ARREST, model=tmp_path / "model"))


def test_without_labels_it_keeps_its_taste_and_learns_the_archives_aliases(tmp_path):
    defining = {"id": "defining", "title": "ＫＳＫが新計画", "body": "ＫＳＫ＝海洋資源機構は、深海の調査を始める。"}
    records = [json.loads(line) | {"keyphrases": None} for line in samples.PATH.read_text("utf-8").splitlines()]
    result = train(tmp_path / "model", [*records, defining])
    assert (result.exit_code, result.stdout) == (0, "")

    def first(text, **options):
        return extract(text, **options)[0]

    ids = [
        {first({"title": f"{name}が新型の潜水艇を公開"}, model=model).tag_id for name in ("ＫＳＫ", "海洋資源機構")}
        for model in (tmp_path / "model", None)
    ]
    assert list(map(len, ids)) == [1, 2]
    assert first(records[0], model=tmp_path / "model").text == first(records[0]).text


@pytest.mark.parametrize(
    ("record", "flags", "cause"),
    [
        ({}, ["--vectors", BUNDLED / VECTORS], "articles need `keyphrases`, `other_names` and `kinds`"),
        ({}, ["--vectors", BUNDLED / "model.json"], "not a file of word vectors"),
        ({"kinds": {"北浜線": "railway"}}, [], "the labels cannot be read"),
    ],
)
def test_what_it_cannot_learn_from_is_named(tmp_path, record, flags, cause):
    result = train(tmp_path / "model", [{"id": 1, "title": "北浜線が運休"} | record], *flags)
    assert result.exit_code == 1
    assert cause in result.stderr


def test_tags_can_be_learnt_afresh(tmp_path):
    records = map(json.loads, samples.PATH.read_text("utf-8").splitlines())
    detail = {"other_names": [], "kinds": {"潮見鉄道": "organisation", "北浜線": "place"}}
    result = train(tmp_path / "model", [record | detail for record in records], "--vectors", BUNDLED / VECTORS)
    assert result.exit_code == 0, result.stderr
    assert extract(ARREST, model=tmp_path / "model")
