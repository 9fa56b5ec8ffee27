"""Testing each bin for a difference in its states between conditions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats

from genofold.degeco.pixels import Vector
from genofold.errors import InputError

_FEWEST_BINS = 20
_ALIGNED_ON = 0.8
"""The share of the bins, those that differ least, by which a sample's contrast is judged."""
_MOST_PRIOR_FREEDOM = 20
"""Keeps the tails of the test heavy, however alike the bins' variances may look."""


@dataclass(frozen=True, eq=False)
class Differences:
    """All are NaN for a bin that some sample lacks."""

    conditions: list[str]
    means: Vector
    """(conditions, bins, states), after alignment."""
    p_values: Vector
    """All NaN if no condition has replicates."""
    q_values: Vector

    @property
    def effects(self) -> Vector:
        """The largest difference in any state's probability between two conditions."""
        return np.asarray(np.ptp(self.means, axis=0).max(1))


def compare_conditions(
    states: Vector, reads: Vector, conditions: Sequence[str], negligible: float = 0.03
) -> Differences:
    """`states` is (samples, bins, states), from a joint fit; `reads` is (samples, bins).

    Only what exceeds a `negligible` difference in probability is tested: a real change moves the
    balancing weights, and with them the states of other bins, by a little.
    """
    names, group = np.unique(conditions, return_inverse=True)
    usable = np.isfinite(states).all((0, 2)) & (reads > 0).all(0)
    if usable.sum() < _FEWEST_BINS:
        raise InputError(f"the samples share {usable.sum()} usable bins, too few to compare")
    values, reads = _aligned(states[:, usable]), reads[:, usable]
    # A shallow sample counts for less, but a deep one no more: replicates differ beyond sampling.
    depths, replicated = reads.sum(1), np.bincount(group)[group] > 1
    weights = np.minimum(
        depths / stats.hmean(depths[replicated] if replicated.any() else depths), 1
    )
    own = np.array(
        [np.average(values[group == g], 0, weights[group == g]) for g in range(len(names))]
    )
    means = np.full((len(names), *states.shape[1:]), np.nan)
    means[:, usable] = own
    p_values, q_values = np.full((2, states.shape[1]), np.nan)
    if replicated.any():
        counted = 1 - negligible / np.ptp(own, axis=0).max(1).clip(negligible + 1e-12)
        p_values[usable] = _moderated_f(values, own, group, weights, reads, counted)
        q_values[usable] = stats.false_discovery_control(p_values[usable])
    return Differences(names.tolist(), means, p_values, q_values)


def _aligned(states: Vector) -> Vector:
    """Without what a linear map of the mean explains, such as a noisier library's weak contrast."""
    mean, aligned = states.mean(0), []
    for sample in states:
        kept = np.ones(len(mean), bool)
        for _ in range(3):
            residuals = sample - mean @ np.linalg.lstsq(mean[kept], sample[kept])[0]
            sizes = np.linalg.norm(residuals, axis=1)
            kept = sizes <= np.quantile(sizes, _ALIGNED_ON)
        aligned.append(mean + residuals)
    return np.array(aligned)


def _moderated_f(
    values: Vector,
    means: Vector,
    group: np.ndarray,
    weights: Vector,
    reads: Vector,
    counted: Vector,
) -> Vector:
    """P-values of an analysis of variance whose variances borrow from like bins (Smyth, 2004)."""
    overall, root = np.average(values, 0, weights), np.sqrt(weights)[:, None, None]
    # The last state follows from the others, and these are whitened by the replicates' noise.
    within, between = (root * x[..., :-1] for x in (values - means[group], means[group] - overall))
    covariance = np.einsum("sbk,sbl->kl", within, within) / within[..., 0].size
    if np.linalg.eigvalsh(covariance)[0] < 1e-14:
        raise InputError("the replicates are identical, so there is no variation to test against")
    whiten, free = np.linalg.inv(np.linalg.cholesky(covariance)).T, values.shape[2] - 1
    d_within, d_between = (len(values) - len(means)) * free, (len(means) - 1) * free
    variance = np.square(within @ whiten).sum((0, 2)) / d_within
    mixed = (1 - np.square(overall).sum(1)).clip(1e-3)
    prior, d_prior = _variance_prior(variance, d_within, np.log([stats.hmean(reads), mixed]).T)
    moderated = (d_prior * prior + d_within * variance) / (d_prior + d_within)
    ratio = counted**2 * np.square(between @ whiten).sum((0, 2)) / d_between / moderated
    return np.asarray(stats.f.sf(ratio, d_between, d_prior + d_within))


def _variance_prior(variance: Vector, freedom: int, traits: Vector) -> tuple[Vector, float]:
    """The scale for each bin, as a function of its traits, and the degrees of freedom."""

    def bias(d: float) -> float:
        return float(special.digamma(d / 2) - np.log(d / 2))

    logs = np.log(variance + 1e-12) - bias(freedom)
    design = np.column_stack([np.ones(len(logs)), traits, np.square(traits - traits.mean(0))])
    trend = design @ np.linalg.lstsq(design, logs)[0]
    excess = np.var(logs - trend, ddof=design.shape[1]) - special.polygamma(1, freedom / 2)
    excess = max(excess, special.polygamma(1, _MOST_PRIOR_FREEDOM / 2))
    d_prior = optimize.brentq(lambda d: special.polygamma(1, d / 2) - excess, 1e-3, 1e3)
    return np.exp(trend + bias(d_prior)), d_prior
