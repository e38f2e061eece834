"""The CRF as it is trained. Runs lie end to end, so there is no padding and no mask to get wrong."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn

from kpe_core.model.crf import ALLOWED, Tag

_FORBIDDEN = -1e9  # minus infinity would make gradients NaN
_O = int(Tag.OUTSIDE)


class TrainableCrf(nn.Module):
    """`emissions` is (tokens, Tag), and `opens` says which tokens start a run, as the first must."""

    def __init__(self) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(len(Tag), len(Tag)))

    def log_likelihoods(self, emissions: Tensor, opens: Tensor, tags: Tensor) -> Tensor:
        """Of each run's tags."""
        transitions, closes = self._constrained(), opens.roll(-1)
        previous = tags.roll(1).masked_fill(opens, _O)
        scores = emissions.gather(1, tags[:, None])[:, 0] + transitions[previous, tags] + closes * transitions[tags, _O]
        run = opens.cumsum(0) - 1
        totals = scores.new_zeros(int(opens.sum())).index_add(0, run, scores)
        for at, paths in self._forward(emissions, opens, torch.logsumexp):
            ending = closes[at]
            totals = totals.index_add(0, run[at[ending]], -(paths[ending] + transitions[:, _O]).logsumexp(1))
        return totals

    @torch.no_grad()
    def viterbi(self, emissions: Tensor, opens: Tensor) -> Tensor:
        """The likeliest tags."""
        transitions, closes = self._constrained(), opens.roll(-1)
        tags = torch.zeros(len(opens) + 1, dtype=torch.long)
        for at, paths in reversed(list(self._forward(emissions, opens, torch.amax))):
            following = tags[at + 1].masked_fill(closes[at], _O)
            tags[at] = (paths + transitions.T[following]).argmax(1)
        return tags[:-1]

    def _forward(
        self, emissions: Tensor, opens: Tensor, combine: Callable[[Tensor, int], Tensor]
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """For each place in a run: the tokens there, and the combined score of the paths that give them each tag."""
        transitions, continues = self._constrained(), ~opens.roll(-1)
        at = opens.nonzero()[:, 0]
        paths = transitions[_O] + emissions[at]  # (runs, Tag)
        while len(at):
            yield at, paths
            going = continues[at]
            at = at[going] + 1
            paths = combine(paths[going, :, None] + transitions, 1) + emissions[at]  # over (runs, from, to)

    def _constrained(self) -> Tensor:
        return self.transitions.masked_fill(torch.from_numpy(~ALLOWED), _FORBIDDEN)
