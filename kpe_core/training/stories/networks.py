"""Fits a small network to chances."""

from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from kpe_core.arrays import Floats
from kpe_core.model.stories import Network

_BATCH = 256
_DECAY = 0.1


class Examples(NamedTuple):
    inputs: Floats
    targets: Floats
    weights: Floats
    """One for each target. 0 where it is not known."""


class Plan(NamedTuple):
    hidden: int
    steps: int
    noise: float
    """Added to the inputs, in standard deviations. With few labels it keeps the network from leaning on any one."""
    rate: float = 0.01


def fit_network(examples: Examples, plan: Plan, start: Network | None, rng: np.random.Generator) -> Network:
    """Afresh, or going on from `start`."""
    chances = examples.weights.max(axis=1).astype(float)
    mean, spread = examples.inputs.mean(axis=0), examples.inputs.std(axis=0) + np.float32(0.05)
    width, outputs = examples.inputs.shape[1], examples.targets.shape[1]
    if start:
        initial = (
            start.hidden * spread[:, None],
            start.hidden_bias + mean @ start.hidden,
            start.output,
            start.output_bias,
        )
    else:
        first, second = (
            rng.standard_normal(shape) / shape[0] ** 0.5 / 2 for shape in ((width, plan.hidden), (plan.hidden, outputs))
        )
        initial = first, np.zeros(plan.hidden), second, np.zeros(outputs)
    hidden, hidden_bias, output, output_bias = parameters = [
        nn.Parameter(torch.tensor(array, dtype=torch.float32)) for array in initial
    ]
    optimiser = torch.optim.AdamW(parameters, plan.rate, weight_decay=_DECAY, fused=True)
    for step, batch in enumerate(rng.choice(len(chances), (plan.steps, _BATCH), p=chances / chances.sum())):
        inputs = (examples.inputs[batch] - mean) / spread + plan.noise * rng.standard_normal(
            (_BATCH, width), np.float32
        )
        weights = torch.from_numpy(examples.weights[batch] / chances[batch, None].astype(np.float32))
        logits = (torch.from_numpy(inputs) @ hidden + hidden_bias).relu() @ output + output_bias
        loss = nn.functional.binary_cross_entropy_with_logits(
            logits, torch.from_numpy(examples.targets[batch]), weights
        )
        optimiser.param_groups[0]["lr"] = plan.rate * (1 - step / plan.steps)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
    weight, bias, *rest = (parameter.detach().numpy() for parameter in parameters)
    weight = weight / spread[:, None]
    return Network(weight, bias - mean @ weight, *rest)


def averaged(networks: list[Network]) -> Network:
    """One network whose logits are the mean of theirs."""
    return Network(
        np.hstack([each.hidden for each in networks]),
        np.hstack([each.hidden_bias for each in networks]),
        np.vstack([each.output for each in networks]) / len(networks),
        np.mean([each.output_bias for each in networks], axis=0),
    )


def joined(parts: list[Examples]) -> Examples:
    return Examples(*(np.concatenate(column, dtype=np.float32) for column in zip(*parts, strict=True)))
