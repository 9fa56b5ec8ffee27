"""Is a region of mixed state mixed within each cell, or only across the population?"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, stats

from genofold.contacts.matrix import ContactMap
from genofold.degeco.fit import Fit
from genofold.degeco.pixels import Vector
from genofold.errors import InputError

GROUPS = ("first", "second", "mixed")
_PSEUDOCOUNT, _MIXED_WITHIN = 1e-10, 0.1


@dataclass(frozen=True, eq=False)
class Profiles:
    """Where on its chromosome each of GROUPS has its contacts, as probabilities (3, bins)."""

    bulk: Vector
    distance_only: Vector
    mixed: np.ndarray
    """(bins,) which bins are the mixed ones."""
    usable: np.ndarray
    margin: int
    """Contacts up to this many bins apart are dropped."""

    def of_cell(self, cell: sparse.coo_array) -> Vector:
        """The mixed bins' reads with each bin, from the upper triangle of a cell's chromosome."""
        rows, columns = np.concatenate([cell.coords, cell.coords[::-1]], axis=1)
        kept = self.mixed[rows] & self.usable[columns] & (np.abs(rows - columns) > self.margin)
        return np.bincount(columns[kept], np.tile(cell.data, 2)[kept], len(self.mixed)).astype(
            float
        )

    def log_ratios(self, reads: Vector) -> Vector:
        """The mixing log ratios of (cells, bins). Above 0 favours mixing within cells."""
        bulk, distance = (reads @ np.log(p).T for p in (self.bulk, self.distance_only))
        return np.asarray(bulk[:, 2] - bulk[:, :2].max(1) - distance[:, 2] + distance[:, :2].max(1))


@dataclass(frozen=True, eq=False)
class Mixing:
    cells: pd.DataFrame
    """Columns cell, reads and log_ratio, which is NaN for a cell with too few reads."""
    within_cells: Vector
    between_cells: Vector
    """The log ratios of the two simulated scenarios."""

    @property
    def measured(self) -> Vector:
        return np.asarray(self.cells["log_ratio"].dropna())

    def tests(self) -> dict[str, float]:
        """Medians, and Kolmogorov-Smirnov p-values: one-sided between the two scenarios."""
        scenarios = {"within_cells": self.within_cells, "between_cells": self.between_cells}
        apart = stats.ks_2samp(self.between_cells, self.within_cells, "greater", method="asymp")
        found = {"cells": len(self.measured), "median/data": np.median(self.measured)}
        for name, ratios in scenarios.items():
            found[f"median/{name}"] = np.median(ratios)
            found[f"p_value/data_against_{name}"] = stats.ks_2samp(self.measured, ratios).pvalue
        found["p_value/between_below_within"] = apart.pvalue
        return {name: np.asarray(value).item() for name, value in found.items()}


def groups_by_state(fit: Fit, chromosome: str, pair: tuple[int, int], purity: float) -> np.ndarray:
    """(3, bins): bins mostly in the first state of the pair, in the second, and evenly in both."""
    first, second = fit.state_probabilities[fit.extents[chromosome]][:, pair].T
    present, share = first + second > 0.5, first / (first + second)
    kinds = share >= purity, 1 - share >= purity, np.abs(share - 0.5) <= _MIXED_WITHIN
    return np.array([present & kind for kind in kinds])


def profiles(bulk: ContactMap, chromosome: str, groups: np.ndarray, min_distance: int) -> Profiles:
    """The summed balanced rows of each group, and the same from the diagonals' means."""
    extent = bulk.extents[chromosome]
    weights, margin = np.nan_to_num(bulk.weights[extent]), min_distance // bulk.resolution
    usable, bins = weights > 0, len(weights)
    groups = groups & usable
    for name, members in zip(GROUPS, groups, strict=True):
        if not members.any():
            raise InputError(f"no usable bin of {chromosome} is in the group {name!r}")
    measured, sums = np.zeros((3, bins)), np.zeros(bins)
    for row in np.flatnonzero(usable):
        pixels = slice(*bulk.indptr[extent.start + row : extent.start + row + 2])
        columns = bulk.columns[pixels] - extent.start
        kept = (columns > row + margin) & (columns < bins)
        columns = columns[kept]
        values = bulk.counts[pixels][kept] * weights[row] * weights[columns]
        measured[:, columns] += groups[:, row, None] * values
        measured[:, row] += groups[:, columns] @ values
        sums[columns - row] += values
    if not measured.any(axis=1).all():
        raise InputError(f"a group has no contact beyond {min_distance:,} bp on {chromosome}")
    means = sums / np.correlate(1.0 * usable, 1.0 * usable, "full")[bins - 1 :].clip(1)
    both_ways = np.concatenate([means[:0:-1], means])
    expected = np.array([np.convolve(both_ways, members, "valid") * usable for members in groups])
    return Profiles(_normalised(measured), _normalised(expected), groups[2], usable, margin)


def _normalised(rows: Vector) -> Vector:
    rows = rows / rows.sum(1, keepdims=True) + _PSEUDOCOUNT
    return np.asarray(rows / rows.sum(1, keepdims=True))


def mixing(
    profiles: Profiles,
    cells: Iterable[tuple[str, sparse.coo_array]],
    min_reads: int = 5,
    simulations: int = 1000,
    seed: int = 0,
) -> Mixing:
    """Score the cells, and at least `simulations` simulated ones with the same numbers of reads."""
    rows = []
    for name, cell in cells:
        reads = profiles.of_cell(cell)
        ratio = profiles.log_ratios(reads[None])[0] if reads.sum() >= max(min_reads, 1) else np.nan
        rows.append((name, round(reads.sum()), ratio))
    table = pd.DataFrame(rows, columns=["cell", "reads", "log_ratio"])
    depths = table.dropna()["reads"].to_numpy()
    if not len(depths):
        raise InputError(f"no cell has {min_reads} reads in the mixed bins")
    depths = np.tile(depths, max(-(-simulations // len(depths)), 1))
    rng = np.random.default_rng(seed)
    within, between = (
        profiles.log_ratios(rng.multinomial(depths, profiles.bulk[sources]).astype(float))
        for sources in (np.full(len(depths), 2), rng.permutation(len(depths)) % 2)
    )
    return Mixing(table, within, between)
