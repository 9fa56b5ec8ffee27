"""Choosing among the state probabilities and affinities that give the same map.

λA with A⁻¹WA⁻ᵀ models every pair as λ with W does, for any A whose rows sum to 1. The convention
is the A that leaves the bins most mixed, which makes the affinities as selective as they can be.
"""

from collections.abc import Sequence

import numpy as np
from scipy import optimize

from genofold.degeco.pixels import Vector
from genofold.degeco.settings import Shape

# Added to each probability, so that a bin without some state does not decide alone.
_OFFSET = 1e-3
_SLACK, _BINS_WATCHED, _ATTEMPTS = 1e-8, 30, 6


def most_mixed(states: Vector, affinities: Sequence[tuple[Vector, Shape]]) -> Vector:
    """The A that maximises the sum of ln(λA + 0.001), while λ and each W stay valid in shape."""
    count = states.shape[1]
    identity, (rows, columns) = np.eye(count), np.triu_indices(count, 1)
    # Adding any multiple of these to a row of A keeps its sum.
    moves = identity[:-1] - identity[-1]

    def mixing(free: Vector) -> Vector:
        return np.asarray(identity + free.reshape(count, -1) @ moves)

    def loss(free: Vector) -> tuple[float, Vector]:
        shifted = np.maximum(states @ mixing(free), 0) + _OFFSET
        gradient = states.T @ (1 / shifted) @ moves.T
        return -np.log(shifted).sum() / len(states), -gradient.ravel() / len(states)

    def positive(free: Vector, watched: Vector) -> Vector:
        weights = [transformed(w, mixing(free)) for w, _ in affinities]
        return np.concatenate([(watched @ mixing(free)).ravel(), *(w.ravel() for w in weights)])

    def zero(free: Vector) -> Vector:
        parts = [np.zeros(0)]
        for weights, shape in affinities:
            weights = transformed(weights, mixing(free))
            parts += [weights[rows, columns]] * (shape != "symmetric")
            parts += [np.diff(weights.diagonal())] * (shape == "identity")
        return np.concatenate(parts)

    start = free = np.zeros(count * (count - 1))
    if len(zero(start)) >= len(start):
        return identity
    watched = states[:0]
    # Only the bins that are poorest in a state can turn negative, so only those are constrained.
    for _ in range(_ATTEMPTS):
        poorest = np.argsort(states @ mixing(free), axis=0)[:_BINS_WATCHED]
        watched = np.unique(np.concatenate([watched, states[poorest.ravel()]]), axis=0)
        free = optimize.minimize(
            loss,
            start,
            jac=True,
            method="SLSQP",
            bounds=[(-1, 1)] * len(start),
            constraints=[
                {"type": "ineq", "fun": positive, "args": (watched,)},
                *[{"type": "eq", "fun": zero}] * bool(len(zero(start))),
            ],
            options={"ftol": 1e-10, "maxiter": 200},
        ).x
        valid = positive(free, states).min() > -_SLACK and (np.abs(zero(free)) < _SLACK).all()
        if valid and loss(free)[0] <= loss(start)[0]:
            return mixing(free)
    return identity


def transformed(weights: Vector, mixing: Vector) -> Vector:
    """A⁻¹WA⁻ᵀ."""
    inverse = np.linalg.pinv(mixing)
    return np.asarray(inverse @ weights @ inverse.T)
