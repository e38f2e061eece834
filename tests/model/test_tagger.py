"""The network in torch, its export, and the bundled model as it is served."""

import numpy as np
import pytest
import torch

from kpe_core.article import Article
from kpe_core.model.features import Featuriser
from kpe_core.model.network import ServedNetwork
from kpe_core.model.tagger import Tagger
from kpe_core.text.candidates import find_candidates
from kpe_core.text.house_words import NO_HOUSE_WORDS
from kpe_core.text.keyphrases import Mentions
from kpe_core.text.tokens import tokenise
from kpe_core.training.examples import LONGEST_EXAMPLE, Example
from kpe_core.training.export import to_onnx
from kpe_core.training.network import Network


def analyse(model, article):
    candidates = find_candidates(tokens := tokenise(article))
    return tokens, candidates, model.background.lookup(candidates.ids)


def best(model, article, count=5):
    tokens, candidates, seen = analyse(model, article)
    probabilities = model.tagger.probabilities(tokens, candidates, seen)
    [(_, mentions)] = Mentions.of(tokens, candidates)
    phrases = mentions.best(probabilities, count, NO_HOUSE_WORDS.block)
    return [phrase.text for phrase in phrases]


def tags_of(model, text, *chosen):
    tokens, candidates, seen = analyse(model, Article(id="a", body=text))
    firsts = candidates.bounds[:-1]
    keys = list(map(tokens.key, candidates.first[firsts], candidates.last[firsts], strict=False))
    example = Example.of(model.tagger.featuriser(tokens, candidates, seen), candidates, list(map(keys.index, chosen)))
    return "".join("OBIES"[tag] for tag in example.tags)


@pytest.mark.parametrize("words_only", [False, True])
def test_the_export_of_one_article_agrees_with_torch_on_a_batch(bundled, sample_articles, words_only):
    featuriser = Featuriser(bundled.tagger.featuriser.vocabulary, words_only)
    examples = []
    for article in [Article(id="short", title="首相が辞任"), *sample_articles[:3], Article(id="one", title="地震")]:
        tokens, candidates, seen = analyse(bundled, article)
        examples.append(Example.of(featuriser(tokens, candidates, seen), candidates, []))
    torch.manual_seed(0)
    network = Network(len(featuriser.vocabulary), words_only).eval()
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.2)

    with torch.no_grad():
        batched = network(Example.join(examples).features, torch.tensor([len(own.tags) for own in examples]))
    served = Tagger(featuriser, ServedNetwork(to_onnx(network)), bundled.tagger.crf)
    alone = np.concatenate([served.emissions(own.features) for own in examples])
    np.testing.assert_allclose(alone, batched, atol=1e-4)


def test_every_mention_is_tagged_unless_a_better_phrase_has_its_tokens(bundled):
    text = "中央総合病院が開院した。病院は広い。"
    assert tags_of(bundled, text, "中央総合病院", "病院") == "BIEOS"
    assert tags_of(bundled, text, "病院", "中央総合病院", "中央総合") == "BESOS"


def test_a_long_example_is_cut_between_runs(bundled):
    tags = tags_of(bundled, "病院。" + "総合病院。" * LONGEST_EXAMPLE, "総合病院")
    assert tags == "O" + "BE" * (LONGEST_EXAMPLE // 2 - 1)


@pytest.mark.parametrize(
    "body",
    ["", "。！？", "2027年1月2日", "地震", "雨" * 5000, "東京大阪" * 5000, "地震、" * 20_000],
    ids=lambda body: f"{body[:9]}:{len(body)}",
)
def test_any_text_gets_one_probability_a_phrase(bundled, body):
    tokens, candidates, seen = analyse(bundled, Article(id="a", body=body))
    probabilities = bundled.tagger.probabilities(tokens, candidates, seen)
    assert probabilities.shape == (len(candidates),)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()


def test_names_that_the_model_never_saw_beat_a_credit_and_generic_words(bundled):
    article = Article(
        id="a",
        title="ミナセリア号が座礁、汐見崎沖",
        body="読売新聞によると、貨物船ミナセリア号が3日、汐見崎沖で座礁した。読売新聞によると、関係者は今回の問題について、"
        "ミナセリア号の乗組員から話を聞く予定だという。汐見崎では油の流出が心配されている。",
    )
    phrases = best(bundled, article, 3)
    assert any("ミナセリア" in phrase for phrase in phrases)
    assert not {"読売新聞", "関係者", "今回", "問題", "予定"} & set(phrases)


def test_the_end_of_a_long_article_is_read(bundled):
    body = "そのことについては今後も検討が続く。" * 300 + "洋上風力発電が始まる。洋上風力発電は北浜沖に置く。"
    assert any("風力" in phrase for phrase in best(bundled, Article(id="a", body=body)))


def test_the_encoder_gives_unit_vectors_that_are_nearer_on_one_subject(bundled):
    def vector(text):
        _, candidates, seen = analyse(bundled, Article(id="a", body=text))
        return bundled.encoder.encode(candidates.ids, bundled.background.weights(candidates.counts, seen))

    quake, tsunami = vector("地震があり、震度5を観測した。"), vector("気象庁は津波に注意を呼びかけた。震源は沖合。")
    assert quake.dtype == np.float32
    assert np.linalg.norm(quake) == pytest.approx(1)
    assert quake @ tsunami > quake @ vector("投手が本塁打を放ち、球団は連勝した。") + 0.2
    assert vector("").tolist() == vector("zyxqv").tolist() == [0] * bundled.encoder.size
