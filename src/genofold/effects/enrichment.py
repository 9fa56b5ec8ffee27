"""What the top sites of a screen have in common: motifs, annotations and observed contacts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import stats

from genofold.contacts.targets import Targets, View
from genofold.genome.annotations import Peaks
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval
from genofold.genome.motifs import Motif
from genofold.genome.sequence import Genome

Mask = NDArray[np.bool_]

_FLANK, _FEWEST_SITES, _BACKGROUND_SITES, _MOST_PILED = 10, 5, 100_000, 2_000


@dataclass(frozen=True, eq=False)
class Sites:
    """Equally long sites on one chromosome, by their sorted starts."""

    genome: Genome
    chrom: str
    starts: NDArray[np.int64]
    size: int

    def __getitem__(self, chosen: np.ndarray) -> "Sites":
        return Sites(self.genome, self.chrom, self.starts[chosen], self.size)

    def best_log_odds(self, motifs: Sequence[Motif], flank: int = _FLANK) -> NDArray[np.float32]:
        """(motifs, sites): the best match in each site and its flanks, widened for long motifs."""
        if not len(self.starts):
            return np.zeros((len(motifs), 0), np.float32)
        flanks = [max(flank, -((self.size - len(motif.log_odds)) // 2)) for motif in motifs]
        widest, first, last = max(flanks), int(self.starts[0]), int(self.starts[-1])
        bases = self.genome.fetch(Interval(self.chrom, first - widest, last + self.size + widest))
        rows = sliding_window_view(bases, self.size + 2 * widest)[self.starts - first]
        return np.array(
            [
                motif.best(rows[:, widest - own : widest + self.size + own])
                for motif, own in zip(motifs, flanks, strict=True)
            ]
        )

    def apart(self) -> Mask:
        """Sites at such steps that no two overlap, flanks included: every third in the paper."""
        step = -(-(self.size + 2 * _FLANK) // self.size)
        return np.asarray(self.starts // self.size % step == 0)

    def overlap(self, features: pd.DataFrame) -> Mask:
        edges = np.column_stack([self.starts, self.starts + self.size]).ravel()
        return Peaks(features).overlap(self.chrom, edges)[::2] if len(edges) else np.zeros(0, bool)


def motif_enrichment(
    sites: Sites, groups: Mapping[str, Mask], motifs: Sequence[Motif], match: float, seed: int = 0
) -> pd.DataFrame:
    """Each group of top sites against random screened sites, for each motif.

    `t` and `p_value` are Welch's, on sites that do not overlap. `fold` compares the shares of
    sites whose log-odds reach `match`.
    """
    apart = sites.apart()
    drawn = np.random.default_rng(seed).permutation(np.flatnonzero(apart))[:_BACKGROUND_SITES]
    background, tables = sites[np.sort(drawn)].best_log_odds(motifs), []
    for name, top in groups.items():
        found = sites[top & apart].best_log_odds(motifs)
        table = pd.DataFrame({"cell_type": name, "motif": [motif.name for motif in motifs]})
        table = table.assign(
            sites=found.shape[1], t=np.nan, p_value=np.nan, q_value=np.nan, fold=np.nan
        )
        if min(found.shape[1], background.shape[1]) >= _FEWEST_SITES:
            test = stats.ttest_ind(found, background, axis=1, equal_var=False)
            shares = (background >= match).mean(1)
            table["t"], table["p_value"] = test.statistic, test.pvalue
            table["q_value"] = stats.false_discovery_control(np.nan_to_num(test.pvalue, nan=1))
            table["fold"] = (found >= match).mean(1) / np.where(shares > 0, shares, np.nan)
        tables.append(table.sort_values("t", ascending=False))
    return pd.concat(tables, ignore_index=True)


def overlap_enrichment(
    sites: Sites, top: Mask, annotations: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    """How much more often top sites overlap each annotation than the rest do, by Fisher's test.

    The test takes sites as independent, which neighbours are not: read its p-value as a guide.
    """
    rows = []
    for name, features in annotations.items():
        hits = sites.overlap(features)
        counts = np.array([[(hits & g).sum(), (~hits & g).sum()] for g in (top, ~top)])
        with np.errstate(invalid="ignore", divide="ignore"):
            own, rest = counts[:, 0] / counts.sum(1)
            rows.append((name, top.sum(), own, rest, own / rest, stats.fisher_exact(counts).pvalue))
    columns = ["annotation", "top_sites", "top_share", "other_share", "fold", "p_value"]
    return pd.DataFrame(rows, columns=columns)


def pile_up(sites: Sites, targets: Targets, bin_size: int, bins: int) -> NDArray[np.float64]:
    """The mean observed log fold in windows centred on the sites, each bin counted once."""
    resolution = targets.contacts.resolution
    centres = (
        np.unique((sites.starts + sites.size // 2 + resolution // 2) // resolution) * resolution
    )
    sums, counts = np.zeros((2, bins, bins))
    half = bins * bin_size // 2
    for centre in centres[:: -(-len(centres) // _MOST_PILED) or 1].tolist():
        window = Haplotype.of(Interval(sites.chrom, centre - half, centre + half))
        log_fold = targets.log_fold(window, [View(0, bin_size, bins)], strict=True)[0]
        sums += np.nan_to_num(log_fold)
        counts += np.isfinite(log_fold)
    return np.asarray(sums / np.where(counts > 0, counts, np.nan))
