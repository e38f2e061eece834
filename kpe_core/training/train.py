"""The stages of training, in order: background counts, encoder, teacher, tagger, folder."""

from array import array
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile

import msgspec
import numpy as np
import torch
from tqdm import tqdm

from kpe_core.arrays import Floats, Ints
from kpe_core.article import Article
from kpe_core.model.background import Background, Seen
from kpe_core.model.crf import Crf
from kpe_core.model.encoder import Encoder
from kpe_core.model.features import Featuriser
from kpe_core.model.folder import CARD, Model, Recipe, write_model
from kpe_core.model.tagger import Tagger
from kpe_core.training.autoencoder import fit_autoencoder
from kpe_core.training.corpus import count, spool_corpus, tfidf_matrix
from kpe_core.training.crf import TrainableCrf
from kpe_core.training.examples import Example
from kpe_core.training.export import to_onnx
from kpe_core.training.fitting import BATCH, agreement, fit_tagger
from kpe_core.training.network import Network
from kpe_core.training.output import Report, model_card, replacing
from kpe_core.training.spool import Spool
from kpe_core.training.teachers import Lesson, plain_nfidf, story_consensus

ENCODER_ARTICLES = 50_000
ENCODER_PHRASES = 70_000
LEAST_FOR_A_WORD = 20
"""Articles. A rarer word is most likely a name, and learning it would not help with tomorrow's."""
PASSES, LEAST_STEPS = 3, 200
SET_ASIDE_EVERY, MOST_SET_ASIDE = 25, 1000


def train(articles: Iterable[Article], out: Path, recipe: Recipe, progress: bool = False) -> Report:
    """Make the folder `out`, or replace the model in it. The same articles and recipe give the same model."""
    rng = np.random.default_rng(recipe.seed)
    torch.manual_seed(recipe.seed)
    with replacing(out) as folder, ExitStack() as stack:
        # Beside the model, since the system's temporary folder is often held in memory.
        files = [stack.enter_context(TemporaryFile(dir=folder)) for _ in range(3)]
        corpus = spool_corpus(tqdm(articles, "Reading", unit="article", disable=not progress), *files[:2])
        counting = tqdm(corpus, "Counting", unit="article", disable=not progress)
        background, words = count(counting, 1 if recipe.paper else LEAST_FOR_A_WORD)
        encoder = _train_encoder(corpus, background, rng, progress)

        teacher = plain_nfidf if recipe.paper else story_consensus
        stories = teacher(corpus, Model("teacher", background, encoder, tagger=None))
        featuriser, examples = Featuriser(words, words_only=recipe.paper), Spool(Example, files[2])
        weights, aside = _gather(stories, len(corpus), featuriser, examples, progress)

        steps = recipe.steps or max(LEAST_STEPS, PASSES * len(examples) // BATCH)
        network, crf = Network(len(words), words_only=recipe.paper), TrainableCrf()
        fit_tagger(network, crf, examples, rng.choice(len(weights), steps * BATCH, p=weights), progress)
        tagger = Tagger(featuriser, to_onnx(network), Crf(crf.transitions.detach().numpy()))

        recipe = msgspec.structs.replace(recipe, steps=steps)
        version = write_model(folder, recipe, background, encoder, tagger)
        agreed = agreement(network, crf, examples, aside) if len(aside) else None
        report = Report(version, recipe, background.articles, len(background.ids), len(words), len(aside), agreed)
        (folder / CARD).write_text(model_card(report), encoding="utf-8")
    return report


def _train_encoder(corpus: Spool[Article], background: Background, rng: np.random.Generator, progress: bool) -> Encoder:
    commonest = (-background.counts[:, Seen.AT_ALL]).argsort(kind="stable")[:ENCODER_PHRASES]
    vocabulary = np.sort(background.ids[commonest])
    sample = np.sort(rng.permutation(len(corpus))[:ENCODER_ARTICLES])
    places = tqdm(sample.tolist(), "Weighing", unit="article", disable=not progress)
    table = fit_autoencoder(tfidf_matrix(map(corpus.__getitem__, places), background, vocabulary), rng, progress)
    table[0] = 0
    return Encoder(vocabulary, table)


def _gather(
    stories: Iterable[list[Lesson]], articles: int, featuriser: Featuriser, examples: Spool[Example], progress: bool
) -> tuple[Floats, Ints]:
    """Fill `examples`. Returns the chance of drawing each, and those of the stories set aside for a test."""
    weights = array("d")
    aside: list[int] = []
    with tqdm(desc="Teacher", total=articles, unit="article", smoothing=0, disable=not progress) as bar:
        for number, story in enumerate(stories, 1):
            set_aside = number % SET_ASIDE_EVERY == 0 and len(examples) > 0 and len(aside) < MOST_SET_ASIDE
            for tokens, candidates, seen, chosen, weight in story:
                if chosen:
                    aside += [len(examples)] * set_aside
                    weights.append(0 if set_aside else weight)
                    examples.append(Example.of(featuriser(tokens, candidates, seen), candidates, chosen))
            bar.update(len(story))
    if not examples:
        raise ValueError("the teacher found no keyphrase in these articles: train on more of them")
    return np.array(weights) / sum(weights), np.array(aside)
