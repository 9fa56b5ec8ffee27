"""The model as PyTorch modules. docs/degeco.md derives it.

    cis:    q_ij = b_i b_j · λ_i' W_cis   λ_j · d(j - i)
    trans:  q_ij = b_i b_j · λ_i' W_trans λ_j · exp(β)

Probabilities and affinities are squares of free parameters. Unlike logits these can reach 0,
and their Fisher information is nearly constant, which is what makes L-BFGS converge quickly.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

from genofold.degeco.layout import Layout
from genofold.degeco.observed import Observed
from genofold.degeco.settings import Settings, Shape

# Keeps every product of two probabilities and an affinity within float32's normal range.
FLOOR = 1e-12


def log_likelihood(
    observed: Observed,
    states: Tensor,
    cis_weights: Tensor,
    trans_weights: Tensor,
    log_decay: Tensor,
    beta: Tensor | None = None,
) -> Tensor:
    """The exact sum of x ln p, in float64. Without `beta`, it takes its best value.

    `states` is (bins, states) and finite, also where masked; the weights are symmetric;
    `log_decay` has an entry for each distance in bins, from 0.
    """
    layout, totals, states = observed.layout, observed.totals, states.double()
    cis_weights, trans_weights = cis_weights.double(), trans_weights.double()
    total = states.sum() * 0 + totals.log_biases
    if not totals.reads:
        return total
    reads, log_sums = [], []
    if layout.cis:
        log_decay = log_decay[: layout.longest].double()
        total = total + observed.cis.log_products(states @ cis_weights, states)
        total = total + torch.as_tensor(totals.by_distance, device=states.device) @ log_decay
        reads.append(totals.cis)
        log_sums.append(_log_cis_sum(layout, states, cis_weights, log_decay))
    if layout.trans:
        shift = 0 if beta is None else beta
        total = total + observed.trans.log_products(states @ trans_weights, states)
        total = total + totals.trans * shift
        reads.append(totals.trans)
        log_sums.append(layout.trans_sum(states, trans_weights).log() + shift)
    if beta is not None:
        return total - totals.reads * torch.stack(log_sums).logsumexp(0)
    # The best β gives cis and trans their observed shares of the reads.
    for part, log_sum in zip(reads, log_sums, strict=True):
        if part:
            total = total + part * (math.log(part / totals.reads) - log_sum)
    return total


def _log_cis_sum(layout: Layout, states: Tensor, weights: Tensor, log_decay: Tensor) -> Tensor:
    return (layout.cis_sums(states, weights) @ log_decay.exp()).log()


class States(nn.Module):
    """Free state probabilities, (bins, states)."""

    def __init__(self, bins: int, states: int) -> None:
        super().__init__()
        self.roots = nn.Parameter(torch.full((bins, states), states**-0.5, dtype=torch.float64))

    def forward(self) -> Tensor:
        squares = self.roots.square() + FLOOR
        return squares / squares.sum(1, keepdim=True)

    def assign(self, probabilities: Tensor) -> None:
        self.roots.data.copy_(probabilities.sqrt())


class Affinities(nn.Module):
    """A symmetric, non-negative matrix that sums to 1."""

    allowed: Tensor

    def __init__(self, states: int, shape: Shape) -> None:
        super().__init__()
        self.shape, identity = shape, torch.eye(states, dtype=torch.float64)
        self.register_buffer("allowed", identity + (shape == "symmetric") * (1 - identity))
        # Not 0 between states: the gradient of a square vanishes there, and it would never move.
        self.roots = nn.Parameter((identity + 0.05).sqrt(), requires_grad=shape != "identity")

    def forward(self) -> Tensor:
        weights = ((self.roots + self.roots.T).square() + FLOOR) * self.allowed
        return weights / weights.sum()

    def assign(self, weights: Tensor) -> None:
        if self.shape != "identity":
            self.roots.data.copy_(weights.sqrt())


class Decay(nn.Module):
    """ln d at distances 0 to `distances` - 1, piecewise linear in log distance, with d(1) = 1.

    The power law is the case of a single piece.
    """

    basis: Tensor
    bends: Tensor

    def __init__(self, distances: int, flexible: bool) -> None:
        super().__init__()
        last = max(distances - 1, 2)
        count = round(2 * math.log2(last)) + 1 if flexible else 2
        self.knots = np.unique(np.geomspace(1, last, count).round().astype(int))
        logs, places = np.log(self.knots), np.log(np.arange(last + 1).clip(1))
        identity = np.eye(len(logs))
        basis = np.stack([np.interp(places, logs, hat) for hat in identity], axis=1)
        slopes = np.diff(identity, axis=0) / np.diff(logs)[:, None]
        self.register_buffer("basis", torch.from_numpy(basis), persistent=False)
        self.register_buffer("bends", torch.from_numpy(np.diff(slopes, axis=0)), persistent=False)
        self.heights = nn.Parameter(torch.from_numpy(-logs))

    def forward(self) -> Tensor:
        return self.basis @ (self.heights - self.heights[0])

    def assign(self, log_decay: Tensor) -> None:
        self.heights.data.copy_(log_decay[self.knots])

    def roughness(self) -> Tensor:
        """A unit normal prior on each change of slope, which decides where there are no reads."""
        return (self.bends @ self.heights).square().sum() / 2


class Interactions(nn.Module):
    """Affinities, decay and β: the likelihood of state probabilities from any source."""

    def __init__(self, states: int, distances: int, settings: Settings) -> None:
        super().__init__()
        self.cis = Affinities(states, settings.cis_shape)
        shape = settings.trans_shape
        self.trans = self.cis if shape == "tied" else Affinities(states, shape)
        self.decay = Decay(distances, settings.decay == "flexible")
        self.beta = nn.Parameter(torch.tensor(-math.log(distances), dtype=torch.float64))

    def forward(self, observed: Observed, states: Tensor, best_beta: bool = False) -> Tensor:
        """The log-likelihood. `best_beta` puts the closed form in the place of the parameter."""
        beta = None if best_beta else self.beta
        return log_likelihood(observed, states, self.cis(), self.trans(), self.decay(), beta)

    def best_beta(self, observed: Observed, states: Tensor) -> Tensor:
        """For a layout with both cis and trans pairs."""
        layout, totals = observed.layout, observed.totals
        cis = _log_cis_sum(layout, states, self.cis(), self.decay()[: layout.longest])
        return (
            math.log(totals.trans / totals.cis) + cis - layout.trans_sum(states, self.trans()).log()
        )


class Model(nn.Module):
    """Free state probabilities for every bin of a layout, and their interactions."""

    def __init__(self, layout: Layout, states: int, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.states = States(len(layout.biases), states)
        self.interactions = Interactions(states, layout.longest, settings)
        parts: dict[str, nn.Module | Tensor] = {
            "states": self.states,
            "cis_weights": self.interactions.cis,
            "trans_weights": self.interactions.trans,
            "decay": self.interactions.decay,
            "beta": self.interactions.beta,
        }
        for name in settings.fixed:
            parts[name].requires_grad_(False)

    def forward(self, observed: Observed) -> Tensor:
        """The log-likelihood."""
        likelihood: Tensor = self.interactions(observed, self.states())
        return likelihood

    def objective(self, observed: Observed) -> Tensor:
        """What a fit maximises: the log-likelihood, at the best β if that is free, and priors."""
        states, interactions = self.states(), self.interactions
        total: Tensor = interactions(observed, states, interactions.beta.requires_grad)
        if self.settings.prior:
            # Relative to even probabilities, so that masked bins add nothing.
            total = total + self.settings.prior * (states * states.shape[1]).log().sum()
        return total - interactions.decay.roughness()
