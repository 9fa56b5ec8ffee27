"""The states of a map's bins, given a fit's affinities and the states of their partners."""

import numpy as np

from genofold.degeco.pixels import Vector

_ROUNDS, _NEAREST = 200, 2


def enrichment(log_fold: Vector) -> Vector:
    """(..., n, n) observed over expected, NaN next to the diagonal, as in a fit."""
    bins = np.arange(log_fold.shape[-1])
    return np.where(np.abs(bins[:, None] - bins) < _NEAREST, np.nan, np.exp(log_fold))


def row_states(rows: Vector, affinities: Vector, partners: Vector, start: Vector) -> Vector:
    """(..., m, states) for (..., m, n) rows of enrichment, in which NaN is left out.

    It maximises deGeco's likelihood for each row, with a bias of the row's own. A row is then a
    mixture of what each pure state would show toward the (n, states) `partners`, and EM finds the
    shares. Partners that are NaN are left out. If they are all alike, the result is `start`.
    """
    known = np.isfinite(rows) & np.isfinite(partners[:, 0])
    profiles = np.nan_to_num(partners, nan=1) @ affinities
    with np.errstate(invalid="ignore", divide="ignore"):
        values = np.where(known, rows, 0)
        values /= values.sum(-1, keepdims=True)
        totals = known @ profiles
        shares = start * totals
        for _ in range(_ROUNDS):
            states = shares / totals
            shares = states * ((values / (states @ profiles.T)) @ profiles)
        states = shares / totals
        return np.asarray(states / states.sum(-1, keepdims=True))
