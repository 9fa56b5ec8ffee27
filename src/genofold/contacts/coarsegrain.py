"""Adaptive coarse-graining: pooling sparse pixels with their neighbours until they hold reads."""

import numpy as np
from numpy.typing import NDArray

from genofold.jit import jit

Matrix = NDArray[np.float32]


def coarsegrain(
    counts: Matrix,
    row_weights: NDArray[np.float64],
    column_weights: NDArray[np.float64],
    cutoff: float,
    max_levels: int,
    min_shape: int,
) -> Matrix:
    """The smoothed balanced values of a block of counts; NaN in masked rows and columns.

    Equals cooltools' `adaptive_coarsegrain` on the block padded to a square with NaN. A 2 x 2
    group of pixels with any count under `cutoff` takes the mean of its parent, at every scale.
    """
    rows, columns = (np.isfinite(w).astype(np.float32) for w in (row_weights, column_weights))
    weights = [np.nan_to_num(w).astype(np.float32) for w in (row_weights, column_weights)]
    values = counts * weights[0][:, None]
    values *= weights[1]
    # A mask is the product of its rows and columns, so vectors can count each group's pixels.
    pyramid = [(values, counts, rows, columns)]
    side = 1 << (max(counts.shape) - 1).bit_length()
    sparse: list[NDArray[np.bool_]] = []
    while len(sparse) < max_levels and side >> len(sparse) > min_shape:
        sums, reads, too_few = _pool(*pyramid[-1], cutoff, len(sparse) == 0)
        rows, columns = (np.add.reduceat(v, np.arange(0, len(v), 2)) for v in (rows, columns))
        pyramid.append((sums, reads, rows, columns))
        sparse.append(too_few)
    sums, _, rows, columns = pyramid.pop()
    with np.errstate(invalid="ignore"):
        means = np.asarray(sums / np.outer(rows, columns))
    while pyramid:
        sums, _, rows, columns = pyramid.pop()
        _refine(sums, rows, columns, means, sparse.pop())
        means = sums
    return means


@jit
def _pool(
    values: Matrix, counts: Matrix, rows: Matrix, columns: Matrix, cutoff: float, mask: bool
) -> tuple[Matrix, Matrix, NDArray[np.bool_]]:
    """Sums of values and of counts over 2 x 2 groups, and which groups have a sparse member."""
    height, width = values.shape
    shape = ((height + 1) // 2, (width + 1) // 2)
    sums, reads = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    too_few = np.zeros(shape, np.bool_)
    for row in range(height):
        for column in range(width):
            count = counts[row, column]
            if mask:
                count *= rows[row] * columns[column]
            sums[row >> 1, column >> 1] += values[row, column]
            reads[row >> 1, column >> 1] += count
            too_few[row >> 1, column >> 1] |= count < cutoff
    # An odd edge is padded with pixels that have no reads.
    if height & 1:
        too_few[-1, :] = cutoff > 0
    if width & 1:
        too_few[:, -1] = cutoff > 0
    return sums, reads, too_few


@jit
def _refine(
    sums: Matrix, rows: Matrix, columns: Matrix, parents: Matrix, too_few: NDArray[np.bool_]
) -> None:
    """Turn sums into means in place, taking the parent's mean in sparse groups."""
    for row in range(sums.shape[0]):
        for column in range(sums.shape[1]):
            pixels = rows[row] * columns[column]
            if pixels == 0:
                sums[row, column] = np.nan
            elif too_few[row >> 1, column >> 1]:
                sums[row, column] = parents[row >> 1, column >> 1]
            else:
                sums[row, column] /= pixels
