"""The stages of fitting tags, in order: lexicon, sieve, name tagger, ranker, aliases."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from kpe_core.analysis import Analyser
from kpe_core.arrays import Floats
from kpe_core.model.aliases import NO_ALIASES
from kpe_core.model.folder import Model
from kpe_core.model.lexicon import Lexicon
from kpe_core.model.vectors import WordVectors
from kpe_core.tagging.candidates import find_tag_candidates
from kpe_core.tagging.features import Features
from kpe_core.tagging.names import Names, NameTagger, Passage
from kpe_core.tagging.ranker import TagModel
from kpe_core.tagging.sieve import MOST_MENTIONS, Sieve, survivors
from kpe_core.tagging.words import Words
from kpe_core.text.tokens import tokenise
from kpe_core.training.spool import Spool
from kpe_core.training.tags.aliases import defined_pairs, listed_pairs, remember
from kpe_core.training.tags.counting import EMPTY, count_phrases, pruned, without
from kpe_core.training.tags.labels import TrainingArticle
from kpe_core.training.tags.names import NameExample, fit_names, name_examples
from kpe_core.training.tags.networks import NameNetwork, RankerNetwork
from kpe_core.training.tags.ranker import RankerExample, fit_ranker
from kpe_core.training.tags.sieve import fit_sieve

MOST_LABELLED = 10_000
"""The latest articles with labels, which are held in memory. The lexicon counts them all."""
UNLABELLED = 2_000
"""With no labels, the ranker learns its own earlier choices in this many articles, by the new counts."""
FOLDS = 2
WITHOUT_TAGGER_EVERY = 10
"""One article in so many is also shown with no names found, so that the ranker can do without them."""


type Week = tuple[list[int], Lexicon]
"""The places of the articles to learn from, and the counts of all the week's articles."""


class Pace(NamedTuple):
    epochs: int
    rate: float


NAMES_AFRESH, NAMES_FURTHER = Pace(6, 1.2e-2), Pace(4, 2e-3)
RANKER_AFRESH, RANKER_FURTHER, RANKER_UNLABELLED = Pace(8, 4e-3), Pace(6, 2e-3), Pace(1, 2e-4)


class TagTrainer:
    """`start` is the model to go on from, or the word vectors with which to start afresh."""

    def __init__(self, start: TagModel | WordVectors, progress: bool) -> None:
        self.base = start if isinstance(start, TagModel) else None
        self.vectors = start.vectors if isinstance(start, TagModel) else start
        self.weights = dict(self.base.weights) if self.base else {}
        self.progress = progress

    def fit(self, corpus: Spool[TrainingArticle], extra: Sequence[TrainingArticle]) -> TagModel:
        """`corpus` is in order of time. `extra` are texts that are not news, and only teach names."""
        counting = tqdm(corpus, "Lexicon", unit="article", disable=not self.progress)
        lexicon = pruned(count_phrases(counting, self.base.lexicon if self.base else EMPTY))
        labelled = [place for place, item in enumerate(corpus) if item.labels.key][-MOST_LABELLED:]
        if not self.base and not any(corpus[place].labels.names is not None for place in labelled):
            raise ValueError("to start afresh from --vectors, articles need `keyphrases`, `other_names` and `kinds`")
        places = labelled or np.unique(np.linspace(0, len(corpus) - 1, UNLABELLED, dtype=int)).tolist()
        tagger, unbiased = self._fit_taggers([*map(corpus.__getitem__, places), *extra], lexicon)

        weeks = list(_weeks(corpus, places))
        sieve = self.base.sieve if self.base else fit_sieve(_with_lexicons(corpus, weeks, lexicon))
        lessons = chain(_with_lexicons(corpus, weeks, lexicon), ((item, lexicon) for item in extra))
        examples = list(self._ranker_examples(lessons, sieve, unbiased))
        network = RankerNetwork(self.vectors, examples[0].inputs.numbers.shape[1])
        self._prepare("ranker", network, (example.inputs.numbers for example in examples))
        if not any("private" in corpus[place].labels.kinds.values() for place in labelled):
            network.freeze_privacy()
        pace = (RANKER_FURTHER if labelled else RANKER_UNLABELLED) if self.base else RANKER_AFRESH
        ranker = fit_ranker(network, examples, *pace, self.progress)
        self._keep("ranker", network)
        return TagModel(self.vectors, lexicon, sieve, tagger, ranker, NO_ALIASES, self.weights)

    def with_aliases(self, model: Model, corpus: Spool[TrainingArticle]) -> Model:
        reading = tqdm(corpus, "Aliases", unit="article", disable=not self.progress)
        pairs = defined_pairs(Analyser(model).each(item.article for item in reading))
        pairs += listed_pairs(item.labels for item in corpus)
        aliases = remember(pairs, self.base.aliases if self.base else NO_ALIASES)
        return replace(model, tags=replace(model.tags, aliases=aliases))

    def _fit_taggers(self, items: Sequence[TrainingArticle], lexicon: Lexicon) -> tuple[NameTagger, list[NameTagger]]:
        """The tagger to serve, and one for each fold that never saw it: the ranker must learn from honest mistakes."""
        folds: list[list[NameExample]] = [[] for _ in range(FOLDS)]
        for number, item in enumerate(items):
            if item.labels.names is not None:
                candidates = find_tag_candidates(tokens := tokenise(item.article), lexicon)
                if len(candidates):
                    passage = Passage.of(tokens, Words.of(tokens, self.vectors), candidates)
                    folds[number % FOLDS] += name_examples(tokens, passage, item.labels)
        if self.base and not all(folds):
            return self.base.names, [self.base.names] * FOLDS
        taggers = []
        for left_out in range(FOLDS + 1):
            examples = [example for fold, own in enumerate(folds) if fold != left_out for example in own]
            self._prepare("names", network := NameNetwork(self.vectors), (own.inputs.numbers for own in examples))
            taggers.append(fit_names(network, examples, *(NAMES_FURTHER if self.base else NAMES_AFRESH), self.progress))
        self._keep("names", network)
        return taggers[-1], taggers[:-1]

    def _ranker_examples(
        self, lessons: Iterable[tuple[TrainingArticle, Lexicon]], sieve: Sieve, taggers: Sequence[NameTagger]
    ) -> Iterator[RankerExample]:
        for number, (item, lexicon) in enumerate(lessons):
            candidates = find_tag_candidates(tokens := tokenise(item.article), lexicon)
            if len(candidates):
                chances = sieve.chances(tokens, candidates, lexicon.lookup(candidates.ids))
                candidates = candidates.subset(survivors(candidates, chances), MOST_MENTIONS)
                words = Words.of(tokens, self.vectors)
                readings = [taggers[number % FOLDS](tokens, words, candidates, self.vectors)]
                if item.labels.key and number % WITHOUT_TAGGER_EVERY == 0:
                    readings.append(Names.none(tokens, candidates))
                for names in readings:
                    features = Features(tokens, words, candidates, names)
                    guess = self.base.scores(features) if self.base else None
                    yield RankerExample.of(features, features.inputs(lexicon, self.vectors), item.labels, guess)

    def _prepare(self, name: str, network: NameNetwork | RankerNetwork, numbers: Iterable[Floats]) -> None:
        if self.base:
            weights = self.base.weights
            network.load_state_dict({key: torch.tensor(weights[f"{name}.{key}"]) for key in network.state_dict()})
        else:
            network.inputs.standardise(torch.from_numpy(np.concatenate(list(numbers), dtype=np.float32)))

    def _keep(self, name: str, network: NameNetwork | RankerNetwork) -> None:
        self.weights |= {f"{name}.{key}": value.half().numpy() for key, value in network.state_dict().items()}


def _weeks(corpus: Spool[TrainingArticle], places: Sequence[int]) -> Iterator[Week]:
    """The weeks that these places lie in."""
    wanted = set(places)
    for _, members in groupby(range(len(corpus)), lambda place: corpus[place].article.time.isocalendar()[:2]):
        week = list(members)
        if chosen := [place for place in week if place in wanted]:
            yield chosen, count_phrases(map(corpus.__getitem__, week))


def _with_lexicons(
    corpus: Spool[TrainingArticle], weeks: Iterable[Week], lexicon: Lexicon
) -> Iterator[tuple[TrainingArticle, Lexicon]]:
    """Each chosen article, with the lexicon as it would be without its week."""
    for chosen, own in weeks:
        others = without(lexicon, own)
        yield from ((corpus[place], others) for place in chosen)
