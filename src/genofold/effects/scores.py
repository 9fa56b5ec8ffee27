"""Numbers that describe the difference between an allele and the reference."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from genofold.effects.comparison import Array, Comparison, Level
from genofold.genome.annotations import lift

_INSULATION_SHARE = 0.2
"""The paper's flanks are 200 kb of a 1 Mb map."""


def _mean(values: Array) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if known.size else np.nan


def insulation(log_fold: Array, cut: int) -> float:
    """The mean within the two flanks of a position, less the mean between them."""
    width = round(_INSULATION_SHARE * len(log_fold))
    left, right = slice(max(cut - width, 0), max(cut, 0)), slice(max(cut, 0), max(cut + width, 0))
    within = (_mean(log_fold[left, left]) + _mean(log_fold[right, right])) / 2
    return within - _mean(log_fold[left, right])


def level_scores(level: Level) -> dict[str, float]:
    """`docs/variants.md` defines each. NaN where no pixel can be compared."""
    difference, cut = level.difference, max(level.cut, 0)
    shared = np.isfinite(level.reference)
    ranks = np.array([rankdata(values[shared]) for values in (level.alternate, level.reference)])
    ranks -= (shared.sum() + 1) / 2
    spread = np.sqrt((ranks**2).sum(1).prod())
    across = level.gain[:cut, cut:]
    return {
        "impact": _mean(np.abs(difference[max(cut - 1, 0) : cut + 1])),
        "mse": _mean(difference**2),
        "spearman": float(ranks[0] @ ranks[1] / spread) if spread else np.nan,
        "insulation": insulation(level.alternate - level.reference, cut),
        "gained": _mean(np.maximum(across, 0)) / _mean(level.background[:cut, cut:] + 0 * across),
    }


def site_scores(comparison: Comparison) -> dict[str, float]:
    """Each level's scores, under keys such as `mse_1000000`, and the headline `score`."""
    levels = {level.view.end - level.view.start: level_scores(level) for level in comparison.levels}
    return {
        "score": _mean(np.sqrt([scores["mse"] for scores in levels.values()])),
        "unknown": float(comparison.alternate.prediction.unknown[-1].mean()),
        **{f"{name}_{span}": x for span, scores in levels.items() for name, x in scores.items()},
    }


@dataclass(frozen=True)
class GeneChange:
    gene: str
    chrom: str
    position: int
    """Of the gene's most changed bin."""
    level: int
    change: float
    """The mean absolute change of log fold in the gene's rows."""
    partner: str
    """The reference locus whose contact with the gene rises most."""
    partner_genes: str
    gain: float
    """That rise, as a multiple of the contact that the pair's new distance would give."""


def gene_changes(comparison: Comparison, genes: pd.DataFrame) -> list[GeneChange]:
    """Each gene, at the finest level that shows it."""
    placed, changes = lift(genes, comparison.alternate.placement.window), {}
    names = placed["name"].to_numpy()
    for level in comparison.levels:
        view, index = level.view, np.arange(level.view.bins)
        edges = view.start + np.append(index, view.bins) * view.bin_size
        touched = (placed[["start"]].to_numpy() < edges[1:]) & (
            placed[["end"]].to_numpy() > edges[:-1]
        )
        touched &= np.isfinite(level.alternate).any(1)
        difference, gain = np.abs(level.difference), level.gain / level.background
        for name in dict.fromkeys(names[touched.any(1)]):
            rows = touched[names == name].any(0)
            best = np.nan_to_num(gain[rows], nan=-np.inf).max(0)
            partner = int(np.where(rows, -np.inf, best).argmax())
            start = round(level.origins.position[partner] - view.bin_size / 2)
            own = int(np.where(rows, np.nansum(difference, 1), -1).argmax())
            changes[name] = GeneChange(
                name,
                level.origins.chrom[own],
                int(level.origins.position[own]),
                view.end - view.start,
                _mean(difference[rows]),
                f"{level.origins.chrom[partner]}:{max(start, 0)}-{start + view.bin_size}",
                ",".join(dict.fromkeys(names[touched[:, partner] & (names != name)])),
                float(best[partner]),
            )
    return sorted(changes.values(), key=lambda change: -change.change)


def virtual_4c(level: Level, chrom: str, position: float) -> pd.DataFrame | None:
    """The row of one reference locus in both alleles, or None if the map does not show it.

    Where the allele has several copies of the locus, their rows are averaged.
    """
    origins, half = level.origins, level.view.bin_size / 2
    offset = position - origins.position
    rows = (origins.chrom == chrom) & (-half <= offset) & (offset < half)
    if not rows.any():
        return None
    start = (origins.position - half).round().astype(int)
    return pd.DataFrame(
        {
            "chrom": origins.chrom,
            "start": start,
            "end": start + level.view.bin_size,
            "reference": level.reference[rows].mean(0),
            "alternate": level.alternate[rows].mean(0),
        }
    )


@dataclass(frozen=True)
class Agreement:
    cosine: float
    p_value: float
    sites: int


def compare_with_measured(
    predicted: Sequence[float], measured: Sequence[float], flips: int = 100_000, seed: int = 0
) -> Agreement:
    """The cosine similarity of two sets of insulation changes, and the paper's test of it.

    Swapping a site's wild-type and mutant labels flips the sign of its measured change.
    """
    pairs = np.array([predicted, measured], float)
    pairs = pairs[:, np.isfinite(pairs).all(0)]
    scale = np.linalg.norm(pairs, axis=1).prod()
    if not scale:
        return Agreement(np.nan, np.nan, pairs.shape[1])
    terms, rng = pairs.prod(0) / scale, np.random.default_rng(seed)
    null = sum(term * rng.choice([-1, 1], flips) for term in terms)
    as_high = np.count_nonzero(null >= terms.sum() - 1e-12)
    return Agreement(float(terms.sum()), (1 + int(as_high)) / (1 + flips), len(terms))
