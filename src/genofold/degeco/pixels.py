"""Non-zero pixels in CSR form, and the data term of the likelihood."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from genofold.degeco import kernel
from genofold.degeco.kernel import Floats
from genofold.jit import jit

Indices = NDArray[np.int64]
Vector = NDArray[np.float64]
Csr = tuple[Indices, NDArray[np.int32], Floats]

_PIXELS_AT_ONCE = 1 << 21


@dataclass(frozen=True, eq=False)
class Pixels:
    """Part of an upper triangle. The data term is computed in the precision of `values`."""

    indptr: Indices
    columns: NDArray[np.int32]
    values: Floats

    @classmethod
    def select(cls, source: Csr, scale: Vector, first: Indices, stop: Indices) -> "Pixels":
        """Each row's columns from `first` to `stop`, times both bins' `scale`, without zeros."""
        return cls(*_select(*source, scale, first, stop))

    def merged(self, target: Indices, min_distance: int) -> "Pixels":
        """Summed into the coarser bins `target`, without those closer than `min_distance`."""
        return Pixels(*_merge(self.indptr, self.columns, self.values, target, min_distance))

    def matrix(self) -> sparse.csr_array:
        """It shares the pixels' memory, which SciPy allows only if all indices have one type."""
        bins, index = len(self.indptr) - 1, np.int32 if len(self.values) < 2**31 else np.int64
        return sparse.csr_array(
            (self.values, self.columns, self.indptr.astype(index)), (bins, bins)
        )

    def sums(self) -> tuple[Vector, Vector]:
        """Total values of each bin (its row and its column), and at each distance."""
        return _sums(self.indptr, self.columns, self.values)

    def chunks(self) -> Iterator[tuple[Indices, NDArray[np.int32], Floats]]:
        """Rows, columns and values, a bounded number at a time."""
        steps = np.searchsorted(self.indptr, np.arange(0, len(self.values), _PIXELS_AT_ONCE))
        for top, bottom in pairwise(np.unique([*steps, len(self.indptr) - 1])):
            own = slice(self.indptr[top], self.indptr[bottom])
            rows = np.repeat(np.arange(top, bottom), np.diff(self.indptr[top : bottom + 1]))
            yield rows, self.columns[own], self.values[own]

    def log_products(self, left: Tensor, right: Tensor, stock: bool = False) -> Tensor:
        """The sum of x_ij ln(left_i . right_j) in float64, differentiable in both factors.

        Off the CPU, or with `stock`, it runs on PyTorch's own sparse operations.
        """
        stock = stock or not left.is_cpu
        total: Tensor = _LogProducts.apply(self, left, right, stock)  # type: ignore[no-untyped-call]
        return total

    @cached_property
    def _resident(self) -> dict[torch.device, tuple[Tensor, Tensor]]:
        return {}

    def tensors(self, device: torch.device) -> tuple[Tensor, Tensor]:
        """The matrix and its transpose as CSR tensors, copied to each device once."""
        if device not in self._resident:
            own = self.matrix()
            rows, columns, values = map(torch.from_numpy, (own.indptr, own.indices, own.data))
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
                matrix = torch.sparse_csr_tensor(
                    rows, columns, values, own.shape, check_invariants=False
                ).to(device)
            self._resident[device] = matrix, matrix.t().to_sparse_csr()
        return self._resident[device]


class _LogProducts(torch.autograd.Function):
    """Both gradients come from the forward pass, so nothing is stored for each pixel."""

    @staticmethod
    def forward(context: Any, pixels: Pixels, left: Tensor, right: Tensor, stock: bool) -> Tensor:
        if stock:
            matrix, transpose = pixels.tensors(left.device)
            total, by_left = _sparse_pass(matrix, left, right)
            _, by_right = _sparse_pass(transpose, right, left)
        else:
            factors = left.detach().double().numpy(), right.detach().double().numpy()
            results = kernel.log_products(
                pixels.indptr, pixels.columns, pixels.values, *factors, torch.get_num_threads()
            )
            total, by_left, by_right = (torch.as_tensor(r, dtype=torch.float64) for r in results)
        context.save_for_backward(by_left.to(left.dtype), by_right.to(right.dtype))
        return total

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, upstream: Tensor) -> tuple[None, Tensor, Tensor, None]:
        by_left, by_right = context.saved_tensors
        return None, upstream * by_left, upstream * by_right, None


def _sparse_pass(matrix: Tensor, left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
    left, right = left.to(matrix.dtype), right.to(matrix.dtype)
    with torch.autocast(left.device.type, enabled=False):
        ratios = torch.sparse.sampled_addmm(matrix, left, right.T, beta=0)
        total = torch.xlogy(matrix.values(), ratios.values()).sum(dtype=torch.float64)
        torch.div(matrix.values(), ratios.values(), out=ratios.values())
        return total, ratios @ right


@jit
def _select(
    indptr: Indices,
    columns: NDArray[np.int32],
    values: Floats,
    scale: Vector,
    first: Indices,
    stop: Indices,
) -> Csr:
    spans = np.empty((len(scale), 2), np.int64)
    for row in range(len(scale)):
        own = columns[indptr[row] : indptr[row + 1]]
        spans[row, 0] = indptr[row] + np.searchsorted(own, min(first[row], stop[row]))
        spans[row, 1] = indptr[row] + np.searchsorted(own, stop[row])
    most = (spans[:, 1] - spans[:, 0]).sum()
    ends, kept_columns = np.zeros_like(indptr), np.empty(most, np.int32)
    kept_values, kept = np.empty(most, values.dtype), 0
    for row in range(len(scale)):
        for pixel in range(spans[row, 0], spans[row, 1]):
            kept_columns[kept] = columns[pixel]
            kept_values[kept] = values[pixel] * scale[row] * scale[columns[pixel]]
            kept += kept_values[kept] > 0
        ends[row + 1] = kept
    return ends, kept_columns[:kept], kept_values[:kept]


@jit
def _merge(
    indptr: Indices, columns: NDArray[np.int32], values: Floats, target: Indices, min_distance: int
) -> Csr:
    bins = target[-1] + 1
    # Pages that are never written take no memory.
    kept_columns, kept_values = np.empty_like(columns), np.empty_like(values)
    ends, sums, kept, last = np.zeros(bins + 1, np.int64), np.zeros(bins), 0, 0
    for row in range(len(target)):
        for pixel in range(indptr[row], indptr[row + 1]):
            sums[target[columns[pixel]]] += values[pixel]
            last = max(last, target[columns[pixel]])
        if row + 1 == len(target) or target[row + 1] != target[row]:
            for column in range(target[row] + min_distance, last + 1):
                if sums[column] > 0:
                    kept_columns[kept], kept_values[kept] = column, sums[column]
                    kept += 1
            sums[target[row] : last + 1] = 0
            ends[target[row] + 1], last = kept, 0
    return ends, kept_columns[:kept], kept_values[:kept]


@jit
def _sums(indptr: Indices, columns: NDArray[np.int32], values: Floats) -> tuple[Vector, Vector]:
    by_bin, by_distance = np.zeros(len(indptr) - 1), np.zeros(len(indptr) - 1)
    for row in range(len(by_bin)):
        total = 0.0
        for pixel in range(indptr[row], indptr[row + 1]):
            total += values[pixel]
            by_bin[columns[pixel]] += values[pixel]
            by_distance[columns[pixel] - row] += values[pixel]
        by_bin[row] += total
    return by_bin, by_distance
