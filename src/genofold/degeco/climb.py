"""The optimiser's step: a round of L-BFGS in coordinates scaled by their Fisher information."""

from collections.abc import Sequence
from functools import reduce

import torch
from torch import Tensor

from genofold.degeco.model import Decay, Model
from genofold.degeco.observed import Observed

_ITERATIONS, _HISTORY = 40, 15
# The share of the information that is left because the states of a read's ends are not seen.
_VISIBLE = 0.25


def climb(maps: Sequence[tuple[Model, Observed]], tolerance: float) -> tuple[float, float]:
    """Improve in place the models of some maps, which may share parts.

    Returns their objective per read, before and after. A round depends only on the parameters that
    it starts from, so a search resumes exactly.
    """
    reads = sum(observed.totals.reads for _, observed in maps)
    information: dict[Tensor, Tensor] = {}
    for model, observed in maps:
        for parameter, own in _information(model, observed).items():
            if parameter.requires_grad:
                information[parameter] = own + information.get(parameter, 0)

    def total() -> Tensor:
        return reduce(torch.add, (model.objective(observed) for model, observed in maps))

    if not information:
        value = total().item() / reads
        return value, value
    free = list(information)
    origin = torch.cat([parameter.detach().flatten() for parameter in free])
    scale = torch.cat([(reads / information[p]).sqrt().expand_as(p).flatten() for p in free])
    step = torch.zeros_like(origin, requires_grad=True)
    values = []

    def move() -> None:
        torch.nn.utils.vector_to_parameters(torch.addcmul(origin, scale, step.detach()), free)

    def loss() -> float:
        move()
        objective = total()
        gradients = torch.autograd.grad(objective, free, materialize_grads=True)
        step.grad = torch.cat([gradient.flatten() for gradient in gradients]) * scale / -reads
        values.append(objective.item() / reads)
        return -values[-1]

    torch.optim.LBFGS(
        [step],
        max_iter=_ITERATIONS,
        history_size=_HISTORY,
        tolerance_grad=0,
        tolerance_change=tolerance / 100,
        line_search_fn="strong_wolfe",
    ).step(loss)
    move()
    return values[0], max(values)


@torch.no_grad()
def _information(model: Model, observed: Observed) -> dict[Tensor, Tensor]:
    """Roughly the diagonal of the Fisher information, once all roots have unit length."""
    totals, interactions, states = observed.totals, model.interactions, model.states()
    model.states.assign(states)
    by_bin = torch.as_tensor(totals.by_bin, device=states.device)
    pseudo_reads = max(model.settings.prior, 1) * states.shape[1]
    information: dict[Tensor, Tensor] = {}
    information[model.states.roots] = 4 * (_VISIBLE * by_bin[:, None] + pseudo_reads)
    mean = by_bin @ states / by_bin.sum() + 1e-3
    for affinities, reads in ((interactions.cis, totals.cis), (interactions.trans, totals.trans)):
        if reads:
            weights = affinities()
            affinities.assign(weights)
            own = 4 * _VISIBLE * reads * torch.outer(mean, mean) / (mean @ weights @ mean)
            information[affinities.roots] = own + information.get(affinities.roots, 0)
    if totals.cis:
        by_distance = torch.as_tensor(totals.by_distance, device=states.device)
        information[interactions.decay.heights] = _curvature(interactions.decay, by_distance).diag()
    return information


def _curvature(decay: Decay, reads: Tensor) -> Tensor:
    basis = decay.basis[: len(reads)]
    ridge = 1e-6 * torch.eye(basis.shape[1], device=reads.device)  # for a map with one distance
    return basis.T @ (reads[:, None] * basis) + decay.bends.T @ decay.bends + ridge


@torch.no_grad()
def fit_decay(model: Model, observed: Observed) -> None:
    """Set the decay to its best given the states and affinities: a small Poisson regression."""
    decay = model.interactions.decay
    if not (decay.heights.requires_grad and observed.layout.cis):
        return
    exposure = observed.layout.cis_sums(model.states(), model.interactions.cis()).clamp(min=0)
    reads = torch.as_tensor(observed.totals.by_distance, device=exposure.device)
    basis, heights = decay.basis[: len(reads)], decay.heights.clone()
    heights += (reads.sum() / (exposure @ (basis @ heights).exp())).log()
    for _ in range(10):
        expected = exposure * (basis @ heights).exp()
        gradient = basis.T @ (reads - expected) - decay.bends.T @ (decay.bends @ heights)
        newton = torch.linalg.solve(_curvature(decay, expected), gradient)
        heights += newton / newton.abs().max().clamp(min=1)
    decay.heights.copy_(heights)
