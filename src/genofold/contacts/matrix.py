"""A contact map as plain arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from genofold.genome.intervals import Interval
from genofold.jit import jit


def bin_offsets(chromosomes: Mapping[str, int], resolution: int) -> NDArray[np.int64]:
    """The first bin of each chromosome, then the number of bins."""
    sizes = (-(-length // resolution) for length in chromosomes.values())
    return np.array([0, *accumulate(sizes)], np.int64)


def bin_extents(chromosomes: Mapping[str, int], resolution: int) -> dict[str, slice]:
    """The bins of each chromosome."""
    edges = bin_offsets(chromosomes, resolution).tolist()
    return dict(zip(chromosomes, map(slice, edges, edges[1:]), strict=True))


def coarse_bins(chromosomes: Mapping[str, int], resolution: int, factor: int) -> NDArray[np.int32]:
    """For each bin, the bin that holds it at `factor` times the resolution."""
    sizes = np.diff(bin_offsets(chromosomes, resolution))
    firsts = bin_offsets(chromosomes, resolution * factor)[:-1]
    parts = [first + np.arange(size) // factor for first, size in zip(firsts, sizes, strict=True)]
    return np.concatenate(parts).astype(np.int32)


@dataclass(frozen=True, eq=False)
class ContactMap:
    """Raw counts of the whole genome's upper triangle, in CSR form with sorted columns.

    The balanced value of a pixel is its count times both bins' weights. A NaN weight masks a bin.
    """

    chromosomes: dict[str, int]
    resolution: int
    indptr: NDArray[np.int64]
    columns: NDArray[np.int32]
    counts: NDArray[np.float32]
    weights: NDArray[np.float64]

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """The first bin of each chromosome, then the number of bins."""
        return bin_offsets(self.chromosomes, self.resolution)

    @cached_property
    def extents(self) -> dict[str, slice]:
        """The bins of each chromosome."""
        return bin_extents(self.chromosomes, self.resolution)

    @cached_property
    def cis_ends(self) -> NDArray[np.int64]:
        """For each bin, the first bin of the next chromosome."""
        return np.repeat(self.offsets[1:], np.diff(self.offsets))

    @cached_property
    def has_trans(self) -> bool:
        rows = np.flatnonzero(np.diff(self.indptr))
        return bool((self.columns[self.indptr[rows + 1] - 1] >= self.cis_ends[rows]).any())

    def covered(self) -> list[str]:
        """The chromosomes that have a bin with a weight."""
        return [name for name, bins in self.extents.items() if (self.weights[bins] > 0).any()]

    def renamed(self, names: Mapping[str, str]) -> Self:
        spelled = {names.get(name, name): length for name, length in self.chromosomes.items()}
        return replace(self, chromosomes=spelled)

    def masked(self, intervals: Iterable[Interval]) -> Self:
        """The map without the bins that any of the intervals touches."""
        weights = self.weights.copy()
        for interval in intervals:
            if interval.chrom in self.extents:
                first, last = interval.start // self.resolution, -(-interval.end // self.resolution)
                weights[self.extents[interval.chrom]][max(first, 0) : last] = np.nan
        return replace(self, weights=weights)

    def coarsen(self, factor: int) -> "ContactMap":
        """Counts summed over `factor` bins a side, in memory.

        Weights are 1, or NaN where every fine bin is masked: balance the result to use it.
        """
        target = coarse_bins(self.chromosomes, self.resolution, factor)
        bins = int(target[-1]) + 1
        rows = self.indptr[np.searchsorted(target, np.arange(bins + 1))]
        summed = sparse.csr_array((self.counts.copy(), target[self.columns], rows), (bins, bins))
        summed.sum_duplicates()
        kept = np.bincount(target, np.isfinite(self.weights)) > 0
        return from_sparse(
            self.chromosomes, self.resolution * factor, summed, np.where(kept, 1.0, np.nan)
        )

    def block(self, rows: slice, columns: slice) -> NDArray[np.float32]:
        """Dense raw counts of any rectangle of bins, on either side of the diagonal."""
        block = np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.float32)
        _scatter(self.indptr, self.columns, self.counts, rows.start, columns.start, block)
        _scatter(self.indptr, self.columns, self.counts, columns.start, rows.start, block.T)
        return block


def from_sparse(
    chromosomes: Mapping[str, int],
    resolution: int,
    upper: sparse.sparray,
    weights: NDArray[np.float64] | None = None,
) -> ContactMap:
    """A map from the upper triangle of a SciPy array. Weights default to 1."""
    upper = upper.tocsr()
    upper.sum_duplicates()
    return ContactMap(
        dict(chromosomes),
        resolution,
        upper.indptr.astype(np.int64),
        upper.indices.astype(np.int32, copy=False),
        upper.data.astype(np.float32, copy=False),
        np.ones(upper.shape[0]) if weights is None else weights,
    )


@jit
def _scatter(
    indptr: NDArray[np.int64],
    columns: NDArray[np.int32],
    counts: NDArray[np.float32],
    top: int,
    left: int,
    block: NDArray[np.float32],
) -> None:
    for row in range(block.shape[0]):
        start, end = indptr[top + row], indptr[top + row + 1]
        for pixel in range(start + np.searchsorted(columns[start:end], left), end):
            column = columns[pixel] - left
            if column >= block.shape[1]:
                break
            block[row, column] = counts[pixel]
