"""The contact frequency expected from distance alone."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from genofold.contacts.matrix import ContactMap
from genofold.errors import InputError
from genofold.genome.haplotype import Haplotype
from genofold.jit import jit

Vector = NDArray[np.float64]

# The paper smooths lightly from 1.6 to 41.6 Mb, and heavily beyond.
_LIGHT, _HEAVY, _HEAVY_FROM = 0.01, 0.1, 26


@dataclass(frozen=True, eq=False)
class Expected:
    """Mean balanced value at each distance in bins, and between chromosomes."""

    resolution: int
    cis: Vector
    trans: float

    def at(self, distances: Vector, bin_size: int) -> Vector:
        """The block means at distances in bins of `bin_size`, which need not be whole."""
        factor = bin_size // self.resolution
        reach = min(int(distances.max()), len(self.cis) // factor) + 2
        curve = self.cis[
            np.minimum(np.abs(np.arange(1 - factor, reach * factor)), len(self.cis) - 1)
        ]
        shares = (factor - np.abs(np.arange(1 - factor, factor))) / factor**2
        means = sliding_window_view(curve, len(shares))[::factor] @ shares
        return np.asarray(np.interp(distances, np.arange(len(means)), means))

    def background(self, haplotype: Haplotype, bin_size: int) -> Vector:
        """(bins, bins): the block means of the expected matrix, without ever building that."""
        factor = bin_size // self.resolution
        edges = np.arange(len(haplotype) // bin_size + 1) * factor
        curve = self.cis[np.minimum(np.arange(edges[-1]), len(self.cis) - 1)]
        # The sum of a Toeplitz matrix over a rectangle is a second difference of this.
        integral = np.concatenate([[0], np.cumsum(np.cumsum(curve) - curve[0] / 2)])
        sums, cis_pairs = np.zeros((2, len(edges) - 1, len(edges) - 1))
        for start, end in pairwise(round(at / self.resolution) for at in haplotype.boundaries()):
            first, last = start // factor, -(-end // factor)
            own, bins = np.clip(edges[first : last + 1], start, end), slice(first, last)
            corners = integral[np.abs(own[:, None] - own)]
            sums[bins, bins] -= np.diff(np.diff(corners, axis=0), axis=1)
            cis_pairs[bins, bins] += np.outer(np.diff(own), np.diff(own))
        return np.asarray((sums + self.trans * (factor**2 - cis_pairs)) / factor**2)


def mean_contacts(contacts: ContactMap) -> Expected:
    """Unsmoothed means over all valid pixels, pooled over chromosomes; NaN where there are none."""
    valid = np.isfinite(contacts.weights)
    longest = int(np.diff(contacts.offsets).max())
    pairs, trans_pairs = np.zeros(longest), int(valid.sum()) ** 2
    for bins in contacts.extents.values():
        own = valid[bins].astype(float)
        size = fft.next_fast_len(2 * len(own), real=True)
        pairs[: len(own)] += fft.irfft(np.abs(fft.rfft(own, size)) ** 2, size)[: len(own)].round()
        trans_pairs -= int(own.sum()) ** 2
    sums = np.zeros(longest + 1)
    weights = np.nan_to_num(contacts.weights)
    _sum_diagonals(
        contacts.indptr, contacts.columns, contacts.counts, contacts.cis_ends, weights, sums
    )
    cis = sums[:-1] / np.where(pairs > 0, pairs, np.nan)
    return Expected(contacts.resolution, cis, 2 * sums[-1] / trans_pairs if trans_pairs else np.nan)


def expected_curve(contacts: ContactMap, smooth_from: int, monotonic: bool) -> Expected:
    """The paper's curve: the means up to their first gap, smoothed beyond `smooth_from` bp."""
    means = mean_contacts(contacts)
    filled = np.flatnonzero(means.cis > 0)
    if len(filled) < 2:
        raise InputError("the map has no contacts between different bins of a chromosome")
    curve = means.cis.copy()
    # Some pipelines empty the first diagonals.
    curve[: filled[0]] = curve[filled[0]]
    logs = np.log(curve[: np.argmin(np.append(curve > 0, False))])
    light = max(smooth_from // contacts.resolution, 1)
    heavy = light * _HEAVY_FROM
    smoothed = np.concatenate(
        [logs[:light], _lowess(logs, light, _LIGHT)[: heavy - light], _lowess(logs, heavy, _HEAVY)]
    )
    if monotonic:
        smoothed = np.minimum.accumulate(smoothed)
    # Without trans contacts, the farthest cis value is the best guess for a second molecule.
    trans = means.trans if means.trans > 0 else float(np.exp(smoothed[-1]))
    return Expected(contacts.resolution, np.exp(smoothed), float(trans))


def _lowess(logs: Vector, start: int, fraction: float) -> Vector:
    if fraction * (len(logs) - start) < 3:  # too few neighbours to fit a line to
        return logs[start:]
    from statsmodels.nonparametric.smoothers_lowess import lowess

    distances = np.log(np.arange(start, len(logs)))
    smooth = lowess(logs[start:], distances, frac=fraction, delta=1e-3, return_sorted=False)
    return np.asarray(smooth)


@jit
def _sum_diagonals(
    indptr: NDArray[np.int64],
    columns: NDArray[np.int32],
    counts: NDArray[np.float32],
    cis_ends: NDArray[np.int64],
    weights: Vector,
    sums: Vector,
) -> None:
    """Add each balanced value to `sums` at its distance, or to the last entry if it is trans."""
    for row in range(len(weights)):
        for pixel in range(indptr[row], indptr[row + 1]):
            column = columns[pixel]
            slot = column - row if column < cis_ends[row] else len(sums) - 1
            sums[slot] += counts[pixel] * weights[row] * weights[column]
