"""The CPU's pass over the non-zero pixels: the sum of x ln(left_i . right_j) and its gradients."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import Any

import numba
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from genofold.jit import jit

Floats = NDArray[np.floating]

# Small enough that the products are still in the cache when NumPy takes their logarithm.
_PIXELS_AT_ONCE = 1 << 17
_PIXELS_FOR_A_THREAD = 1 << 19


def log_products(
    indptr: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: Floats,
    left: Floats,
    right: Floats,
    threads: int,
) -> tuple[float, Floats, Floats]:
    """The sum, and its gradients in `left` and `right`, which are both (bins, states)."""
    bins, states = left.shape
    factors = np.zeros((2, bins, 1 << (states - 1).bit_length()), values.dtype)
    factors[:, :, :states] = left, right
    threads = max(1, min(threads, len(values) // _PIXELS_FOR_A_THREAD))
    pieces = threads * (len(values) // (threads * _PIXELS_AT_ONCE) + 1)
    edges = np.searchsorted(indptr, np.linspace(0, len(values), pieces + 1))
    shares = [edges[a : b + 1] for a, b in pairwise(range(0, pieces + 1, pieces // threads))]
    work = partial(_sweep, indptr, columns, values, factors)
    with ThreadPoolExecutor(threads) as pool:
        others = pool.map(work, shares[1:])
        totals, gradients = zip(work(shares[0]), *others, strict=True)
    summed = np.sum(gradients, axis=0)[:, :, :states]
    return sum(totals), summed[0], summed[1]


def _sweep(
    indptr: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: Floats,
    factors: Floats,
    edges: NDArray[np.int64],
) -> tuple[float, Floats]:
    total, gradients = 0.0, np.zeros_like(factors)
    buffer = np.empty(np.diff(indptr[edges]).max(), values.dtype)
    # A tuple's length is part of its type, so numba compiles once for each vector width.
    lanes = (0,) * factors.shape[2]
    with np.errstate(divide="ignore"):
        for top, bottom in pairwise(edges.tolist()):
            pixels = slice(indptr[top], indptr[bottom])
            products = buffer[: pixels.stop - pixels.start]
            _rows(top, bottom, indptr, columns, values, factors, gradients, products, lanes)
            total += _dot(values[pixels], np.log(products, out=products))
    return total, gradients


@jit
def _rows(
    top: int,
    bottom: int,
    indptr: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: Floats,
    factors: Floats,
    gradients: Floats,
    products: Floats,
    lanes: tuple[int, ...],
) -> None:
    for row in range(top, bottom):
        start, end = indptr[row], indptr[row + 1]
        pixels = columns[start:end], values[start:end], products[start - indptr[top] :]
        _row(pixels, (factors[0, row], factors[1], gradients[0, row], gradients[1]), lanes)


@intrinsic  # type: ignore[untyped-decorator]
def _row(_: Any, pixels: Any, factors: Any, lanes: Any) -> Any:
    """One row, with a bin's states in one SIMD register, which numba's own loops never manage.

    for p, j in enumerate(columns):
        products[p] = left @ right[j]
        left_gradient += values[p] / products[p] * right[j]
        right_gradient[j] += values[p] / products[p] * left
    """

    def generate(context: Any, build: Any, signature: Any, arguments: Any) -> None:
        width = len(lanes)
        vector = ir.VectorType(context.get_value_type(factors[0].dtype), width)
        members = [item for group in arguments[:2] for item in cgutils.unpack_tuple(build, group)]
        columns, values, products, left, right, left_gradient, right_gradient = (
            context.make_array(kind)(context, build, member)
            for kind, member in zip([*pixels, *factors], members, strict=True)
        )
        zero = ir.IntType(32)(0)

        def at(array: Any, row: Any = zero) -> Any:
            return build.gep(build.bitcast(array.data, vector.as_pointer()), [row])

        def shuffled(source: Any, order: list[int]) -> Any:
            return build.shuffle_vector(source, source, ir.VectorType(zero.type, width)(order))

        def add(pointer: Any, a: Any, b: Any) -> None:
            term = build.fmul(a, b, flags=["contract"])
            build.store(
                build.fadd(build.load(pointer, align=4), term, flags=["contract"]), pointer, 4
            )

        own = build.load(at(left), align=4)
        gathered = cgutils.alloca_once_value(build, vector(None))
        with cgutils.for_range(build, columns.nitems) as loop:
            column, value = (build.load(build.gep(a.data, [loop.index])) for a in (columns, values))
            other = build.load(at(right, column), align=4)
            sums = build.fmul(own, other)
            for bit in range(width.bit_length() - 1):
                sums = build.fadd(sums, shuffled(sums, [k ^ (1 << bit) for k in range(width)]))
            product = build.extract_element(sums, zero)
            build.store(product, build.gep(products.data, [loop.index]))
            ratio = build.insert_element(sums, build.fdiv(value, product), zero)
            ratio = shuffled(ratio, [0] * width)
            add(gathered, ratio, other)
            add(at(right_gradient, column), ratio, own)
        build.store(build.load(gathered), at(left_gradient), 4)

    return numba.void(pixels, factors, lanes), generate


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})  # type: ignore[untyped-decorator]
def _dot(a: Floats, b: Floats) -> float:
    """Summed in float64, whatever the inputs are."""
    total = 0.0
    for index in range(len(a)):
        total += np.float64(a[index]) * b[index]
    return total
