"""Maps from a fit, which may have been edited first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from genofold.contacts.matrix import ContactMap
from genofold.degeco.fit import Fit
from genofold.degeco.pixels import Indices, Vector
from genofold.errors import InputError
from genofold.genome.intervals import Interval
from genofold.progress import track

_MOST_PIXELS = 500_000_000


def with_states(fit: Fit, region: Interval, probabilities: Sequence[float]) -> Fit:
    """The fit with these state probabilities in every unmasked bin that the region touches."""
    if len(probabilities) != fit.states:
        raise InputError(f"{region} needs {fit.states} probabilities, not {len(probabilities)}")
    states = fit.state_probabilities.copy()
    first, last = region.start // fit.resolution, -(-region.end // fit.resolution)
    states[fit.extents[region.chrom]][first:last] = probabilities
    return replace(fit, state_probabilities=np.where(fit.usable[:, None], states, np.nan))


def with_affinities(fit: Fit, kind: str, rows: Sequence[Sequence[float]]) -> Fit:
    """The fit with these `cis` or `trans` affinities, scaled to sum to 1."""
    if kind not in fit.affinities:
        raise InputError(f"the fit has no {kind} pairs")
    if {len(rows), *map(len, rows)} != {fit.states} or not np.sum(rows) > 0:
        raise InputError(f"{kind} affinities need {fit.states} rows of as many numbers, not all 0")
    weights = np.array(rows) / np.sum(rows)
    return (
        replace(fit, cis_weights=weights) if kind == "cis" else replace(fit, trans_weights=weights)
    )


def probability_map(fit: Fit) -> ContactMap:
    """Each pair's share of the raw reads. This map is dense, so its size is limited."""
    spans = fit.layout.cis_columns(), fit.layout.trans_columns()
    pairs = sum(int((stop - first).sum()) for first, stop in spans)
    if pairs > _MOST_PIXELS:
        raise InputError(f"the probabilities of {pairs:,} pairs are too many to hold; sample reads")
    rows = [(columns[q > 0], q[q > 0] / fit.normaliser) for columns, q in _rows(fit)]
    return _as_map(fit, rows)


def sample_map(fit: Fit, reads: int, rng: np.random.Generator) -> ContactMap:
    """A multinomial draw of raw reads. Memory follows the pixels that are hit."""
    if reads < 1:
        raise InputError(f"reads must be at least 1, not {reads}")
    rows, left = [], fit.normaliser
    # A multinomial is a chain of binomials, each on what the rows before it have left.
    for columns, q in _rows(fit):
        total = q.sum()
        last = left - total < 1e-10 * fit.normaliser
        own = rng.binomial(reads, 1 if last else total / left) if total else 0
        reads, left = reads - own, left - total
        if own > len(q):
            counts = rng.multinomial(own, q / total)
            hit = np.flatnonzero(counts)
            counts = counts[hit]
        else:
            drawn = np.cumsum(q).searchsorted(np.sort(rng.random(own)) * total, "right")
            hit, counts = np.unique(drawn.clip(max=len(q) - 1), return_counts=True)
        rows.append((columns[hit], counts.astype(np.float32)))
    return _as_map(fit, rows)


def _rows(fit: Fit) -> Iterator[tuple[Indices, Vector]]:
    """Each row's columns and q. `Fit.probabilities` gives the same, but has to gather."""
    biased = fit.filled * fit.layout.biases[:, None]
    cis, trans = biased @ fit.cis_weights, biased @ fit.trans_weights * np.exp(fit.beta)
    by_state, index = np.ascontiguousarray(biased.T), np.arange(len(biased), dtype=np.int32)
    spans = np.stack([*fit.layout.cis_columns(), *fit.layout.trans_columns()], axis=1).tolist()
    for row in track(range(len(biased)), "Generating the map"):
        first, stop, trans_first, trans_stop = spans[row]
        near, far = slice(first, stop), slice(trans_first, trans_stop)
        within = cis[row] @ by_state[:, near] * fit.decay[first - row : stop - row]
        q = np.concatenate([within, trans[row] @ by_state[:, far]])
        yield np.concatenate([index[near], index[far]]), q


def _as_map(fit: Fit, rows: Sequence[tuple[np.ndarray, np.ndarray]]) -> ContactMap:
    columns, values = zip(*rows, strict=True)
    return ContactMap(
        fit.chromosomes,
        fit.resolution,
        np.cumsum([0, *map(len, columns)]),
        np.concatenate(columns),
        np.concatenate(values, dtype=np.float32),
        1 / fit.biases,
    )
