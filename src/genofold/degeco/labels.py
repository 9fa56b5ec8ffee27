"""Which state is which: ordering by a track, matching two fits, and spotting chromosome arms."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from genofold.degeco.fit import Fit
from genofold.degeco.layout import Layout
from genofold.degeco.observed import Observed
from genofold.degeco.pixels import Indices, Vector
from genofold.errors import InputError

_SWEEPS = 3
_ARM_VARIANCE, _FEWEST_BINS = 0.75, 20


def correlations(states: Vector, track: Vector) -> Vector:
    """Each state's Pearson r with the track, over the bins that have both; 0 if one is constant."""
    both = np.isfinite(states[:, 0]) & np.isfinite(track)
    if both.sum() < 2:
        return np.zeros(states.shape[1])
    states, track = states[both] - states[both].mean(0), track[both] - track[both].mean()
    norms = np.linalg.norm(states, axis=0) * np.linalg.norm(track)
    return np.asarray(track @ states / np.maximum(norms, 1e-12))


def oriented(fit: Fit, track: Vector | None) -> Fit:
    """States in falling order of their correlation with the track, else of their abundance."""
    if track is None:
        order = np.argsort(-np.nanmean(fit.state_probabilities, axis=0))
        return replace(fit, orientation=None).reordered(order)
    orientation = correlations(fit.state_probabilities, track)
    return replace(fit, orientation=orientation).reordered(np.argsort(-orientation))


def matched_by_track(states: Vector, layout: Layout, track: Vector) -> Vector:
    """The states, relabelled so that groups of bins without shared contacts rank them alike."""
    states = states.copy()
    largest = max(layout.linked, key=lambda bins: np.isfinite(track[bins]).sum())
    ranking = np.argsort(correlations(states[largest], track[largest]))
    for bins in layout.linked:
        own = correlations(states[bins], track[bins])
        if own.any():
            states[np.ix_(bins, ranking)] = states[np.ix_(bins, np.argsort(own))]
    return states


def matched_by_trans(states: Vector, observed: Observed) -> Vector:
    """The states, relabelled in each block so that its trans contacts join like with like.

    Cis contacts hardly depend on the labels, so a gradient cannot undo a block's swapped ones.
    """
    layout, upper = observed.layout, observed.trans.matrix()
    blocks = [block for block in layout.blocks if layout.usable[block].any()]
    states, centred = states.copy(), np.zeros(states.shape, upper.dtype)
    for block in blocks:
        centred[block] = states[block] - np.average(states[block], 0, layout.biases[block])
    partners = upper @ centred + upper.T @ centred
    for block in blocks * _SWEEPS:
        order = linear_sum_assignment(partners[block].T @ centred[block], maximize=True)[1]
        if (np.diff(order) < 0).any():
            states[block], centred[block] = states[block][:, order], centred[block][:, order]
            partners = upper @ centred + upper.T @ centred
    return states


def matching(states: Vector, reference: Vector) -> Indices:
    """The order of the columns of `states` that is closest to `reference`."""
    states, reference = _shared(states, reference)
    costs = np.abs(reference[:, :, None] - states[:, None, :]).sum(0)
    return np.asarray(linear_sum_assignment(costs)[1])


def state_error(states: Vector, reference: Vector, linear: bool = False) -> float:
    """The mean absolute difference in probability, after matching labels.

    `linear` also undoes the ambiguity between states and affinities, by least squares.
    """
    states, reference = _shared(states, reference)
    if linear:
        return float(np.abs(states @ np.linalg.lstsq(states, reference)[0] - reference).mean())
    return float(np.abs(states[:, matching(states, reference)] - reference).mean())


def _shared(states: Vector, reference: Vector) -> tuple[Vector, Vector]:
    if states.shape != reference.shape:
        raise InputError("fits can be compared only on the same bins and number of states")
    both = np.isfinite(states[:, 0] + reference[:, 0])
    return states[both], reference[both]


def agreement(fit: Fit, labels: np.ndarray) -> tuple[pd.DataFrame, dict[str, float]]:
    """Bins by their likeliest state and by another caller's label, which is empty if it has none.

    `same_compartment` compares first letters, and is given if both sides are named A and B.
    """
    from sklearn.metrics import adjusted_rand_score

    both = fit.usable & (labels != "")
    if not both.any():
        raise InputError("no usable bin of the fit has a label")
    ours, theirs = np.array(fit.names)[fit.filled[both].argmax(1)], labels[both]
    scores = {"bins": int(both.sum()), "adjusted_rand": adjusted_rand_score(theirs, ours)}
    letters = ours.astype("U1"), theirs.astype("U1")
    if np.isin(letters, ["A", "B"]).all():
        scores["same_compartment"] = float(np.equal(*letters).mean())
    return pd.crosstab(theirs, ours).reset_index(names="label"), scores


def arm_like(fit: Fit) -> dict[str, list[str]]:
    """For each state that has any, the chromosomes along which it is little more than one step."""
    found: dict[str, list[str]] = {}
    for index, block in zip(fit.layout.chromosomes, fit.layout.blocks, strict=True):
        states = fit.state_probabilities[block][fit.usable[block]]
        if len(states) < _FEWEST_BINS:
            continue
        centred, before = states - states.mean(0), np.arange(1, len(states))[:, None]
        explained = centred.cumsum(0)[:-1] ** 2 * len(states) / (before * (len(states) - before))
        total = np.square(centred).sum(0)
        for state in np.flatnonzero(explained.max(0) > _ARM_VARIANCE * total + 1e-9):
            found.setdefault(fit.names[state], []).append(list(fit.chromosomes)[index])
    return found
