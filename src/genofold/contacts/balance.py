"""Balancing weights: computing them, and finding out what stored ones mean."""

import logging
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from genofold.contacts.matrix import ContactMap
from genofold.errors import InputError
from genofold.jit import jit

log = logging.getLogger(__name__)
Vector = NDArray[np.float64]

# cooler's defaults, so that a map balanced here equals one balanced there.
_SKIPPED_DIAGONALS, _FEWEST_PIXELS, _MOST_DEVIATIONS = 2, 10, 5
_TOLERANCE, _MOST_ITERATIONS = 1e-5, 200


def balance(contacts: ContactMap) -> ContactMap:
    """Iterative correction: weights that make every row sum to 1. Masked bins stay masked.

    A map without trans contacts is balanced one chromosome at a time.
    """
    weights = (_well_covered(contacts) & np.isfinite(contacts.weights)).astype(float)
    groups = _groups(contacts, by_chromosome=not contacts.has_trans)
    for _ in range(_MOST_ITERATIONS):
        sums = _row_sums(contacts, weights).sum(0)
        used = sums > 0
        if not used.any():
            raise InputError(
                f"the map has too few contacts to balance at {contacts.resolution} bp; "
                "use a coarser resolution"
            )
        means = _group_means(sums, groups)
        weights[used] *= means[used] / sums[used]
        if np.mean((sums - means)[used] ** 2) < _TOLERANCE * min(1, means[used].min() ** 2):
            break
    weights[used] /= np.sqrt(means[used])
    return replace(contacts, weights=np.where(used, weights, np.nan))


def adopt_weights(contacts: ContactMap, stored: Vector, name: str, trans: bool) -> ContactMap:
    """Use a file's weights, multiplying or dividing: whichever makes the row sums flat.

    Column names do not tell, as tools disagree on them. If the job uses trans contacts and the
    weights balance only cis ones, the map is balanced anew.
    """
    stored = np.where(np.isfinite(stored) & (stored > 0), stored, np.nan)
    options = {"multiply": stored, "divide": 1 / stored}
    sums = {way: _row_sums(contacts, np.nan_to_num(weights)) for way, weights in options.items()}
    if not sums["multiply"].any():
        raise InputError(f"the weights {name!r} leave no contact unmasked")
    chromosomes, genome = (_groups(contacts, by_chromosome) for by_chromosome in (True, False))
    cis = {way: _spread(sums[way][0], chromosomes) for way in options}
    whole = {way: _spread(sums[way].sum(0), genome) for way in options}
    way = min(options, key=lambda way: min(cis[way], whole[way]))
    log.info("The weights %r %s the counts", name, way)
    adopted = replace(contacts, weights=options[way])
    if trans and contacts.has_trans and cis[way] < whole[way]:
        log.info("They balance cis contacts only; balancing the whole genome")
        return balance(adopted)
    return adopted


def _well_covered(contacts: ContactMap) -> NDArray[np.bool_]:
    ones = np.ones(len(contacts.weights))
    enough = _row_sums(contacts, ones, count_pixels=True).sum(0) >= _FEWEST_PIXELS
    coverage = _row_sums(contacts, ones).sum(0)
    if not coverage.any():
        return np.asarray(enough)
    for bins in contacts.extents.values():
        if (own := coverage[bins]).any():
            own /= np.median(own[own > 0])
    logs = np.log(coverage[coverage > 0])
    centre = np.median(logs)
    lowest = np.exp(centre - _MOST_DEVIATIONS * np.median(np.abs(logs - centre)))
    return np.asarray(enough & (coverage >= lowest))


def _groups(contacts: ContactMap, by_chromosome: bool) -> NDArray[np.int64]:
    sizes = np.diff(contacts.offsets)
    return np.repeat(np.arange(len(sizes)) * by_chromosome, sizes)


def _group_means(sums: Vector, groups: NDArray[np.int64]) -> Vector:
    """For each bin, the mean of the non-zero sums in its group."""
    means = np.bincount(groups, sums) / np.maximum(np.bincount(groups, sums > 0), 1)
    return np.asarray(means[groups])


def _spread(sums: Vector, groups: NDArray[np.int64]) -> float:
    used = sums > 0
    ratios = sums[used] / _group_means(sums, groups)[used]
    return float(np.abs(np.log(ratios)).mean()) if used.any() else np.inf


def _row_sums(contacts: ContactMap, weights: Vector, count_pixels: bool = False) -> Vector:
    """(2, bins): each bin's balanced cis and trans contacts, away from the diagonal."""
    return _sum_rows(
        contacts.indptr, contacts.columns, contacts.counts, contacts.cis_ends, weights, count_pixels
    )


@jit
def _sum_rows(
    indptr: NDArray[np.int64],
    columns: NDArray[np.int32],
    counts: NDArray[np.float32],
    cis_ends: NDArray[np.int64],
    weights: Vector,
    count_pixels: bool,
) -> Vector:
    sums = np.zeros((2, len(weights)))
    for row in range(len(weights)):
        for pixel in range(indptr[row], indptr[row + 1]):
            column = columns[pixel]
            if column - row >= _SKIPPED_DIAGONALS:
                value = (1.0 if count_pixels else counts[pixel]) * weights[row] * weights[column]
                trans = int(column >= cis_ends[row])
                sums[trans, row] += value
                sums[trans, column] += value
    return sums
