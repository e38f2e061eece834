"""The stages of training, in order: background counts, encoder, tags, teacher, tagger, folder."""

import dataclasses
from array import array
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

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
from kpe_core.model.network import ServedNetwork
from kpe_core.model.tagger import Tagger
from kpe_core.model.vectors import WordVectors
from kpe_core.training.autoencoder import fit_autoencoder
from kpe_core.training.corpus import count, spool_corpus, tfidf_matrix
from kpe_core.training.crf import TrainableCrf
from kpe_core.training.examples import Example
from kpe_core.training.export import to_onnx
from kpe_core.training.fitting import BATCH, agreement, fit_tagger
from kpe_core.training.network import Network
from kpe_core.training.output import Report, model_card, replacing
from kpe_core.training.spool import Spool
from kpe_core.training.stories.train import train_stories
from kpe_core.training.tags.held_out import hold_out, tag_figures
from kpe_core.training.tags.labels import TrainingArticle
from kpe_core.training.tags.train import TagTrainer
from kpe_core.training.teachers import Lesson, plain_nfidf, story_consensus

ENCODER_ARTICLES = 50_000
ENCODER_PHRASES = 70_000
LEAST_FOR_A_WORD = 20
"""Articles. A rarer word is most likely a name, and learning it would not help with tomorrow's."""
PASSES, LEAST_STEPS = 3, 200
SET_ASIDE_EVERY, MOST_SET_ASIDE = 25, 1000


class Sources(NamedTuple):
    """What training may draw on beside the corpus."""

    test: Sequence[TrainingArticle] = ()
    """Articles to report on. With none, the corpus's latest labels are kept back for that."""
    names: Sequence[TrainingArticle] = ()
    """Texts that are not news, and only teach names."""
    vectors: WordVectors | None = None
    """With these, tags are learnt afresh. Otherwise training goes on from the bundled model."""


def train(
    items: Iterable[TrainingArticle], out: Path, recipe: Recipe, sources: Sources | None = None, progress: bool = False
) -> Report:
    """Make the folder `out`, or replace the model in it. The same articles and recipe give the same model."""
    rng, sources, bundled = np.random.default_rng(recipe.seed), sources or Sources(), Model.load()
    with replacing(out) as folder, ExitStack() as stack:

        def scratch() -> IO[bytes]:
            """Beside the model, since the system's temporary folder is often held in memory."""
            return stack.enter_context(TemporaryFile(dir=folder))

        labelled = spool_corpus(tqdm(items, "Reading", unit="article", disable=not progress), scratch(), scratch())
        if not (test := [item for item in sources.test if item.labels.key]):
            labelled, test = hold_out(labelled, scratch())
        corpus = Spool(Article, scratch())
        for item in labelled:
            corpus.append(item.article)
        counting = tqdm(corpus, "Counting", unit="article", disable=not progress)
        background, words = count(counting, 1 if recipe.paper else LEAST_FOR_A_WORD)
        torch.manual_seed(recipe.seed)
        encoder = _train_encoder(corpus, background, rng, progress)

        torch.manual_seed(recipe.seed)
        trainer = TagTrainer(sources.vectors or bundled.tags, progress)
        tags, linking = trainer.fit(labelled, sources.names), train_stories(labelled, bundled.stories, rng, progress)
        model = Model("in training", background, encoder, tags, linking, tagger=None)
        model = trainer.with_aliases(model, labelled)

        torch.manual_seed(recipe.seed)
        enough = recipe.steps and max(recipe.steps, LEAST_STEPS) * BATCH // PASSES
        stories = plain_nfidf(corpus, model) if recipe.paper else story_consensus(corpus, model, enough)
        featuriser, examples = Featuriser(words, words_only=recipe.paper), Spool(Example, scratch())
        weights, aside = _gather(stories, len(corpus), featuriser, examples, progress)
        steps = recipe.steps or max(LEAST_STEPS, PASSES * len(examples) // BATCH)
        network, crf = Network(len(words), words_only=recipe.paper), TrainableCrf()
        fit_tagger(network, crf, examples, rng.choice(len(weights), steps * BATCH, p=weights), progress)
        tagger = Tagger(featuriser, ServedNetwork(to_onnx(network)), Crf(crf.transitions.detach().numpy()))

        recipe = msgspec.structs.replace(recipe, steps=steps)
        report = Report(
            write_model(folder, recipe, dataclasses.replace(model, tagger=tagger)),
            recipe,
            model,
            words=len(words),
            labelled=sum(bool(item.labels.key) for item in labelled),
            set_aside=len(aside),
            agreement=agreement(network, crf, examples, aside) if len(aside) else None,
            tested=len(test),
            figures=(tag_figures(model, test), tag_figures(bundled, test)) if test else None,
        )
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
