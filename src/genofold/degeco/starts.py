"""State probabilities to start a search from, each (bins, states)."""

import warnings
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.cluster.vq import kmeans2
from scipy.sparse.linalg import LinearOperator, eigsh

from genofold.degeco.observed import Observed
from genofold.degeco.pixels import Vector

_HIGHEST_PERCENTILE = 99.9


def random_start(observed: Observed, states: int, rng: np.random.Generator) -> Vector:
    return rng.dirichlet(np.full(states, 8.0), len(observed.layout.biases))


def spectral_starts(
    observed: Observed, states: int, count: int, rng: np.random.Generator
) -> list[Vector]:
    """Soft k-means clusters of the leading eigenvectors of observed over expected contacts.

    Successive starts use more eigenvectors.
    """
    starts = [random_start(observed, states, rng) for _ in range(count)]
    if not count or states == 1:
        return starts
    layout, enrichment = observed.layout, _enrichment(observed)
    for bins in layout.linked:
        wanted = states - 1 + min(count - 1, 2)
        if len(bins) <= 2 * wanted + states:
            continue
        vectors = _eigenvectors(enrichment[bins][:, bins], wanted, rng)
        for index, start in enumerate(starts):
            start[bins] = _soft_clusters(vectors[:, : states - 1 + index % 3], states, rng)
    return starts


def _enrichment(observed: Observed) -> sparse.csr_array:
    """The upper triangle of observed over expected."""
    bins = len(observed.layout.biases)
    matrix = sparse.csr_array((bins, bins), dtype=np.float32)
    for pixels in (observed.cis, observed.trans):
        ratios = [chunk for *_, chunk in observed.enrichment(pixels is observed.cis)]
        if ratios:
            data = np.concatenate(ratios, dtype=np.float32)
            data = data.clip(max=np.percentile(data, _HIGHEST_PERCENTILE))
            matrix += replace(pixels, values=data).matrix()
    return matrix


def _eigenvectors(upper: sparse.csr_array, count: int, rng: np.random.Generator) -> Vector:
    """Those of the centred matrix, largest first, times the roots of their eigenvalues."""

    def product(vector: Vector) -> Vector:
        centred = (vector - vector.mean()).astype(upper.dtype)
        result = upper @ centred + centred @ upper
        # The identity keeps ARPACK from stopping on a block without contacts.
        return np.asarray(result - result.mean() + centred)

    operator = LinearOperator(upper.shape, product, dtype=float)
    values, vectors = eigsh(operator, count, which="LA", v0=rng.random(upper.shape[0]), tol=1e-2)
    return np.asarray((vectors * np.sqrt(np.abs(values)))[:, ::-1])


def _soft_clusters(points: Vector, clusters: int, rng: np.random.Generator) -> Vector:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # an empty cluster only makes a poor start
        centres, _ = kmeans2(points, clusters, minit="++", seed=rng)
    squares = np.square(points[:, None] - centres).sum(2)
    closeness = np.exp((squares.min(1, keepdims=True) - squares) / (2 * points.var(0).sum()))
    return np.asarray(0.9 * closeness / closeness.sum(1, keepdims=True) + 0.1 / clusters)
