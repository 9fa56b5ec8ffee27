"""What a fit's figures show: the map beside its model, and saddles."""

from dataclasses import dataclass, replace

import numpy as np

from genofold.degeco.fit import Fit
from genofold.degeco.observed import Observed, coarse_bins
from genofold.degeco.pixels import Vector

_MOST_PIXELS_A_SIDE = 700


@dataclass(frozen=True, eq=False)
class MapPair:
    """Arrays are (2, n, n): observed, then modelled. NaN where the model has no pair."""

    chromosomes: list[str]
    edges: Vector
    """Where the chromosomes start, then where the last ends, in pixels."""
    resolution: int
    frequency: Vector
    """Reads over biases."""
    enrichment: Vector
    """The frequency over the mean of its diagonal, or of all trans pairs."""


def map_pair(fit: Fit, observed: Observed) -> MapPair:
    """The longest chromosome, or the longest two if the fit has trans pairs.

    `observed` is `fit.observe` of the map.
    """
    own = fit.layout.chromosome_of_bin
    shown = np.sort(np.argsort(-np.bincount(own, fit.usable))[: 1 + fit.layout.trans])
    factor = -(-int(np.isin(own, shown).sum()) // _MOST_PIXELS_A_SIDE)
    coarse, target = observed.coarsened(factor), coarse_bins(fit.layout, factor)
    bins = np.flatnonzero(np.isin(coarse.layout.chromosome_of_bin, shown))
    biases = np.where(coarse.layout.usable, coarse.layout.biases, np.nan)
    counts = (coarse.cis.matrix()[bins] + coarse.trans.matrix()[bins])[:, bins]
    measured = (counts + counts.T).toarray() / np.outer(biases[bins], biases[bins])
    # Each coarse bin is modelled by its first fine one, which is given the mean of their states.
    pooled = np.stack([np.bincount(target, s * fit.layout.biases) for s in fit.filled.T], axis=1)
    smooth = replace(
        fit,
        state_probabilities=(pooled / biases[:, None])[target],
        biases=(biases / biases)[target],
    )
    firsts = np.searchsorted(target, bins)
    modelled = smooth.probabilities(firsts[:, None], firsts)
    frequency = np.where(np.isfinite(modelled), [measured, modelled], np.nan)
    frequency[1] *= np.nansum(frequency[0]) / np.nansum(frequency[1])
    cis = own[firsts, None] == own[firsts]
    diagonals = np.where(cis, np.abs(bins[:, None] - bins), 0).ravel()
    return MapPair(
        [list(fit.chromosomes)[index] for index in shown],
        np.append(np.searchsorted(own[firsts], shown), len(bins)),
        fit.resolution * factor,
        frequency,
        np.array([over_means(m.ravel(), diagonals).reshape(m.shape) for m in frequency]),
    )


def over_means(values: Vector, groups: np.ndarray) -> Vector:
    """Each value over the mean of its group, which skips NaN; NaN if that is 0."""
    with np.errstate(invalid="ignore"):
        means = np.bincount(groups, np.nan_to_num(values)) / np.bincount(groups, values == values)
        return np.asarray(values / means[groups])


def saddles(fit: Fit, observed: Observed, quantiles: int = 20) -> dict[str, Vector]:
    """Mean observed over expected contacts between groups of bins, for `cis` and `trans`.

    Bins are sorted from the first state to the last, by the mean of their state's number.
    """
    layout, usable = fit.layout, np.flatnonzero(fit.usable)
    groups = np.zeros(len(fit.usable), int)
    order = np.argsort(fit.filled[usable] @ np.arange(fit.states))
    groups[usable[order]] = np.arange(len(usable)) * quantiles // len(usable)
    members = np.eye(quantiles)[groups] * fit.usable[:, None]
    before = np.concatenate([np.zeros((1, quantiles)), members.cumsum(0)])
    found = {}
    for kind, (first, stop) in (("cis", layout.cis_columns()), ("trans", layout.trans_columns())):
        if getattr(layout, kind):
            sums, pairs = np.zeros(quantiles**2), members.T @ (before[stop] - before[first])
            for rows, columns, ratios in observed.enrichment(cis=kind == "cis"):
                sums += np.bincount(groups[rows] * quantiles + groups[columns], ratios, len(sums))
            sums = sums.reshape(pairs.shape)
            with np.errstate(invalid="ignore"):
                found[kind] = (sums + sums.T) / (pairs + pairs.T)
    return found
