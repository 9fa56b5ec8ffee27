"""How well a fit explains a map, once distance is taken out of both."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch

from genofold.contacts.matrix import ContactMap
from genofold.degeco.fit import Fit
from genofold.degeco.observed import Observed
from genofold.degeco.overview import over_means
from genofold.degeco.pixels import Indices, Pixels, Vector
from genofold.errors import InputError
from genofold.progress import track

_MOST_PAIRS = 1_000_000


@dataclass(frozen=True, eq=False)
class Pairs:
    """The modelled cis pairs of one chromosome, zeros included."""

    rows: Indices
    columns: Indices

    @classmethod
    def of(cls, fit: Fit, chromosome: str, usable: np.ndarray | None = None) -> "Pairs":
        """Beyond a million pairs, evenly spaced whole diagonals stand for the rest."""
        if not fit.layout.cis:
            raise InputError("the distance-normalised correlation needs a fit with cis pairs")
        usable = fit.usable if usable is None else fit.usable & usable
        extent, block = fit.extents[chromosome], fit.layout.block_of_bin
        bins = extent.stop - extent.start
        distances = np.arange(fit.min_distance, bins, bins**2 // (2 * _MOST_PAIRS) + 1)
        lengths = bins - distances
        rows = (
            extent.start + np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
        )
        columns = rows + np.repeat(distances, lengths)
        kept = usable[rows] & usable[columns] & (block[rows] == block[columns])
        return cls(rows[kept], columns[kept])

    def counts(self, contacts: ContactMap) -> Vector:
        matrix = Pixels(contacts.indptr, contacts.columns, contacts.counts).matrix()
        return np.asarray(matrix[self.rows, self.columns] if len(self.rows) else [], float)

    def enrichment(self, raw: Vector, biases: Vector) -> Vector:
        """Balanced values over the mean of their diagonal; NaN on one without reads."""
        return over_means(
            raw / (biases[self.rows] * biases[self.columns]), self.columns - self.rows
        )

    def modelled(self, fit: Fit) -> Vector:
        return self.enrichment(fit.probabilities(self.rows, self.columns), fit.biases)


def spearman(a: Vector, b: Vector) -> float:
    """Over the entries that both have; NaN if either is constant there."""
    both = np.isfinite(a + b)
    # The margin is for a model with one state, which is 1 everywhere but for rounding.
    if not both.any() or min(np.ptp(a[both]), np.ptp(b[both])) < 1e-9:
        return np.nan
    a, b = _ranks(a[both]), _ranks(b[both])
    return float(a @ b / np.sqrt((a @ a) * (b @ b)))


def _ranks(values: Vector) -> Vector:
    """Centred, with ties averaged. SciPy's stable sort takes several times as long."""
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((ties.cumsum() - ties / 2 - len(values) / 2)[places])


def correlations(fit: Fit, contacts: ContactMap, samples: int = 20, seed: int = 0) -> pd.DataFrame:
    """For each chromosome, the Spearman correlation of map and model, and its ceiling.

    The ceiling is the same figure for maps drawn from the model, with as many reads.
    """
    contacts, rng, rows = fit.aligned(contacts), np.random.default_rng(seed), []
    for name in track(list(fit.chromosomes), "Correlating"):
        pairs = Pairs.of(fit, name)
        counts, modelled = pairs.counts(contacts), pairs.modelled(fit)
        shares = fit.probabilities(pairs.rows, pairs.columns)
        draws = (
            rng.multinomial(round(counts.sum()), shares / shares.sum()).astype(float)
            for _ in range(samples * bool(counts.any()))
        )
        ceilings = pd.Series([spearman(pairs.enrichment(x, fit.biases), modelled) for x in draws])
        rows.append(
            {
                "chrom": name,
                "reads": round(counts.sum()),
                "spearman": spearman(pairs.enrichment(counts, fit.biases), modelled),
                "ceiling": ceilings.mean(),
                "ceiling_sd": ceilings.std(),
            }
        )
    return pd.DataFrame(rows)


def row_errors(fit: Fit, observed: Observed) -> Vector:
    """Each bin's mean absolute difference between map and model; NaN where masked.

    Both are divided by what the map's biases and distances alone would give. `observed` is
    `fit.observe` of the map.
    """
    decay, level = observed.expected
    scale = observed.totals.reads / fit.normaliser
    cis = np.divide(scale * fit.decay, decay, out=np.zeros_like(decay), where=decay > 0)
    trans = scale * np.exp(fit.beta) / level if level else 0
    # First as if every pixel were 0. The non-zeros then correct their own terms.
    errors = _row_sums(fit, fit.filled, fit.cis_weights, cis, fit.trans_weights * trans)
    for within in (True, False):
        for rows, columns, ratios in observed.enrichment(within):
            left = fit.filled[rows] @ (fit.cis_weights if within else fit.trans_weights)
            modelled = np.einsum("pk,pk->p", left, fit.filled[columns])
            modelled *= cis[columns - rows] if within else trans
            corrections = np.abs(ratios - modelled) - modelled
            for ends in (rows, columns):
                errors += np.bincount(ends, corrections, len(errors))
    one = np.ones((1, 1))
    pairs = _row_sums(fit, np.ones((len(errors), 1)), one, np.sign(decay), one * (level > 0))
    return np.asarray(errors / np.where(pairs > 0.5, pairs, np.nan))


def _row_sums(fit: Fit, states: Vector, cis: Vector, decay: Vector, trans: Vector) -> Vector:
    """Each bin's sum of q over its pairs, with biases of 1."""
    layout = replace(fit.layout, biases=fit.usable.astype(float))
    free = torch.tensor(states, requires_grad=True)
    total = layout.cis_sums(free, torch.tensor(cis)) @ torch.tensor(decay)
    total = total + layout.trans_sum(free, torch.tensor(trans))
    # The total is linear in each bin's states, so the gradient picks out that bin's pairs.
    return np.asarray((torch.autograd.grad(total, free)[0].numpy() * states).sum(1))
