"""Both CRFs against a plain enumeration of every tag sequence."""

import re
from itertools import product

import numpy as np
import pytest
import torch
from scipy.special import log_softmax, logsumexp

from kpe_core.model.crf import LONGEST_RUN, Crf, places_in_runs
from kpe_core.training.crf import TrainableCrf

TAGS = "OBIES"
VALID = re.compile("(O|S|BI*E)*")
RUNS = [[1], [2], [5], [1, 1, 1], [3, 1, 2], [2, 4]]


def random_case(runs, seed, spread=2.0):
    rng = np.random.default_rng(seed)
    emissions = log_softmax(rng.normal(0, spread, (sum(runs), 5)), axis=1)
    places = np.concatenate([np.arange(length) for length in runs])
    return emissions, rng.normal(0, 1, (5, 5)), places


def enumerate_paths(emissions, transitions, places):
    """The log probability of every valid sequence, spelt as letters. An O stands on both sides of each run."""
    scores = {}
    for tags in product(range(5), repeat=len(places)):
        padded = []
        for tag, place in zip(tags, places, strict=True):
            padded += [0, tag] if place == 0 else [tag]
        if VALID.fullmatch("".join(TAGS[tag] for tag in padded)):
            steps = sum(transitions[pair] for pair in zip(padded, [*padded[1:], 0], strict=True))
            scores["".join(TAGS[tag] for tag in tags)] = steps + sum(emissions[pair] for pair in enumerate(tags))
    total = logsumexp(list(scores.values()))
    return {path: score - total for path, score in scores.items()}


def trainable(transitions):
    crf = TrainableCrf().double()
    crf.transitions.data = torch.tensor(transitions)
    return crf


def likelihoods(emissions, transitions, places, path):
    tags = torch.tensor([TAGS.index(letter) for letter in path])
    return trainable(transitions).log_likelihoods(torch.tensor(emissions), torch.tensor(places == 0), tags).detach()


def viterbi(emissions, transitions, places):
    return "".join(
        TAGS[tag] for tag in trainable(transitions).viterbi(torch.tensor(emissions), torch.tensor(places == 0))
    )


@pytest.mark.parametrize("runs", RUNS, ids=str)
@pytest.mark.parametrize("seed", range(2))
def test_likelihood_viterbi_and_span_probabilities_match_enumeration(runs, seed):
    emissions, transitions, places = case = random_case(runs, seed)
    paths = enumerate_paths(*case)

    for path in list(paths)[:: len(paths) // 20 + 1]:
        assert likelihoods(*case, path).sum() == pytest.approx(paths[path])
    assert viterbi(*case) == max(paths, key=paths.get)

    first, last = np.triu_indices(len(places))  # spans that cross runs too, which have no chance
    expected = [
        sum(np.exp(score) for path, score in paths.items() if re.fullmatch("S|BI*E", path[start : end + 1]))
        for start, end in zip(first, last, strict=True)
    ]
    spans, tags = Crf(transitions).probabilities(emissions, places, first, last)
    assert spans == pytest.approx(expected)
    for (token, tag), found in np.ndenumerate(tags):
        assert found == pytest.approx(sum(np.exp(score) for path, score in paths.items() if path[token] == TAGS[tag]))


@pytest.mark.parametrize("favoured", "BIE")
def test_decoding_is_valid_however_strongly_a_wrong_tag_is_favoured(favoured):
    emissions = np.zeros((6, 5))
    emissions[:, TAGS.index(favoured)] = 1000
    path = viterbi(emissions, np.zeros((5, 5)), np.array([0, 0, 1, 0, 1, 2]))
    assert all(VALID.fullmatch(run) for run in (path[:1], path[1:3], path[3:]))


def test_a_run_scores_the_same_beside_any_others_and_its_loss_is_never_negative():
    emissions, transitions, places = random_case([2, 5], 0, spread=30)
    together = likelihoods(emissions, transitions, places, viterbi(emissions, transitions, places))
    alone = (emissions[:2], transitions, places[:2])
    assert together[0] == pytest.approx(likelihoods(*alone, viterbi(*alone)).item())
    assert together.max() <= 1e-9


@pytest.mark.parametrize("favoured", range(5))
def test_an_endless_run_with_extreme_emissions_still_gives_probabilities(favoured):
    places = places_in_runs(np.arange(1000) > 0)
    assert places.max() == LONGEST_RUN - 1
    emissions = np.full((1000, 5), -1e4, np.float32)
    emissions[:, favoured] = 0
    first = np.arange(992).repeat(8)
    last = first + np.tile(np.arange(8), 992)
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        spans = Crf(random_case([1], 0)[1]).span_probabilities(emissions, places, first, last)
    assert spans.min() >= 0
    assert np.bincount(first, spans).max() <= 1 + 1e-9
