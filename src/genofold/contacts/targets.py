"""What the network learns to predict: log fold of observed over expected contacts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from genofold.contacts.coarsegrain import Matrix, coarsegrain
from genofold.contacts.expected import Expected
from genofold.contacts.matrix import ContactMap
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval, Length
from genofold.jit import jit


@dataclass(frozen=True)
class Recipe:
    """How targets are made from counts. The defaults are the paper's."""

    cutoff: float = 5
    """Pixels are pooled until they hold this many reads. 0 turns coarse-graining off."""
    max_levels: int = 12
    min_shape: int = 8
    smooth_from: Length = 1_600_000
    """The distance beyond which the expected curve is smoothed."""
    max_missing: float = 0.25
    """Evaluation skips a pixel if more than this share of what it averages is missing."""


@dataclass(frozen=True)
class View:
    """The part of a window that one map shows, in base pairs from the window's start."""

    start: int
    bin_size: int
    bins: int

    @property
    def end(self) -> int:
        return self.start + self.bins * self.bin_size

    def of(self, window: Haplotype) -> Haplotype:
        return window.window(self.start, self.end)

    def mirrored(self, span: int) -> "View":
        """The same part of a window that long, on the other strand."""
        return View(span - self.end, self.bin_size, self.bins)

    def child(self, offset: int) -> "View":
        """Half as long and twice as fine, starting `offset` of this view's bins in."""
        return View(self.start + offset * self.bin_size, self.bin_size // 2, self.bins)


def backgrounds(expected: Expected, window: Haplotype, views: Sequence[View]) -> Matrix:
    """(views, bins, bins): the expected balanced values."""
    return np.array([expected.background(v.of(window), v.bin_size) for v in views], np.float32)


def to_log_fold(frequency: Matrix, background: Matrix) -> Matrix:
    """The smallest expected value of each map is its pseudocount."""
    floor = background.min((-2, -1), keepdims=True)
    return np.asarray(np.log((frequency + floor) / (background + floor)))


def to_frequency(log_fold: Matrix, background: Matrix) -> Matrix:
    """The inverse of `to_log_fold`, where that is not negative."""
    floor = background.min((-2, -1), keepdims=True)
    return np.asarray(np.maximum(np.exp(log_fold) * (background + floor) - floor, 0))


@dataclass(frozen=True, eq=False)
class Targets:
    """The targets of one map at one resolution."""

    contacts: ContactMap
    expected: Expected
    recipe: Recipe

    def log_fold(self, window: Haplotype, views: Sequence[View], strict: bool = False) -> Matrix:
        """(views, bins, bins), NaN where missing. `strict` applies evaluation's rule for that."""
        observed = self.observed(window)
        resolution = self.contacts.resolution
        most_missing = self.recipe.max_missing if strict else 1.0
        means = [
            _block_means(observed, v.start // resolution, v.bin_size // resolution, v.bins)
            for v in views
        ]
        frequency = np.array([np.where(gaps > most_missing, np.nan, mean) for mean, gaps in means])
        return to_log_fold(frequency, backgrounds(self.expected, window, views))

    def weights(self, window: Haplotype) -> NDArray[np.float64]:
        """The weight of each of the window's bins at the map's resolution; NaN if masked."""
        weights = np.full(len(window) // self.contacts.resolution, np.nan)
        for piece in self._pieces(window):
            weights[piece.place] = self.contacts.weights[piece.bins][:: piece.step]
        return weights

    def counts(self, window: Haplotype) -> Matrix:
        """Raw counts at the map's resolution, of a window that holds one interval."""
        counts = np.zeros((len(window) // self.contacts.resolution,) * 2, np.float32)
        for piece in self._pieces(window):
            block = self.contacts.block(piece.bins, piece.bins)
            counts[piece.place, piece.place] = block[:: piece.step, :: piece.step]
        return counts

    def observed(self, window: Haplotype) -> Matrix:
        """Balanced and coarse-grained values at the map's resolution; NaN where missing."""
        size = len(window) // self.contacts.resolution
        pieces = self._pieces(window)
        if len(pieces) == 1 and pieces[0].place == slice(0, size):
            return self._block(pieces[0], pieces[0])
        observed = np.full((size, size), np.nan, np.float32)
        for a, b in combinations_with_replacement(pieces, 2):
            # Two molecules cut from one chromosome were never observed as trans.
            if a.molecule == b.molecule if a.chrom == b.chrom else self.contacts.has_trans:
                block = self._block(a, b)
                observed[b.place, a.place] = block.T
                observed[a.place, b.place] = block
        return observed

    def _block(self, a: "_Piece", b: "_Piece") -> Matrix:
        recipe, weights = self.recipe, self.contacts.weights
        block = coarsegrain(
            self.contacts.block(a.bins, b.bins),
            weights[a.bins],
            weights[b.bins],
            recipe.cutoff,
            recipe.max_levels,
            recipe.min_shape,
        )
        return np.ascontiguousarray(block[:: a.step, :: b.step])

    def _pieces(self, window: Haplotype) -> list["_Piece"]:
        """Each interval's bins in the map, to the nearest bin if it is off the grid."""
        resolution, pieces = self.contacts.resolution, []
        for molecule, at, segment in window.placed():
            if not isinstance(segment, Interval) or segment.chrom not in self.contacts.extents:
                continue
            extent = self.contacts.extents[segment.chrom]
            left, right = round(at / resolution), round((at + len(segment)) / resolution)
            wanted = extent.start + round(segment.start / resolution)
            first, last = max(wanted, extent.start), min(wanted + right - left, extent.stop)
            if first < last:
                start = right - (last - wanted) if segment.reverse else left + first - wanted
                place, step = slice(start, start + last - first), -1 if segment.reverse else 1
                pieces.append(_Piece(molecule, segment.chrom, slice(first, last), place, step))
        return pieces


@dataclass(frozen=True)
class _Piece:
    molecule: int
    chrom: str
    bins: slice
    place: slice
    step: int


@jit
def _block_means(values: Matrix, start: int, factor: int, bins: int) -> tuple[Matrix, Matrix]:
    """Means of factor x factor blocks along the diagonal that skip NaN, and the share skipped."""
    means, missing = np.empty((bins, bins), np.float32), np.empty((bins, bins), np.float32)
    for top in range(bins):
        sums, found = np.zeros(bins * factor, np.float32), np.zeros(bins * factor, np.float32)
        for row in range(start + top * factor, start + (top + 1) * factor):
            line = values[row, start : start + bins * factor]
            for column in range(len(line)):
                present = line[column] == line[column]
                sums[column] += line[column] if present else np.float32(0)
                found[column] += np.float32(present)
        for left in range(bins):
            total, count = 0.0, 0.0
            for column in range(left * factor, (left + 1) * factor):
                total += sums[column]
                count += found[column]
            means[top, left], missing[top, left] = total / count, 1 - count / factor**2
    return means, missing
