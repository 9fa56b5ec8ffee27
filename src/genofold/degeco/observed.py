"""The contacts that a model is fitted to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from scipy import sparse, special

from genofold.contacts.matrix import ContactMap
from genofold.degeco.kernel import Floats
from genofold.degeco.layout import Layout
from genofold.degeco.pixels import Csr, Indices, Pixels, Vector
from genofold.degeco.settings import Settings
from genofold.errors import InputError
from genofold.genome.intervals import Interval


@dataclass(frozen=True)
class Totals:
    by_bin: Vector
    by_distance: Vector
    cis: float
    trans: float
    log_biases: float
    """The sum of x ln(b_i b_j)."""

    @property
    def reads(self) -> float:
        return self.cis + self.trans


@dataclass(frozen=True, eq=False)
class Observed:
    """The non-zero values of a layout's pairs. They need not be integers."""

    layout: Layout
    cis: Pixels
    trans: Pixels

    @classmethod
    def select(cls, layout: Layout, upper: Csr, scale: Vector | None = None) -> "Observed":
        """The layout's pixels of a matrix with sorted columns, times both bins' `scale`."""
        scale = np.where(layout.usable, 1.0 if scale is None else scale, 0)
        cis = Pixels.select(upper, scale, *layout.cis_columns())
        return cls(layout, cis, Pixels.select(upper, scale, *layout.trans_columns()))

    @classmethod
    def window(cls, counts: Floats, biases: Vector, min_distance: int = 1) -> "Observed":
        """One dense cis window. A bias of 0 or NaN masks a bin."""
        layout = Layout(np.array([len(counts)]), np.array([0]), np.nan_to_num(biases), min_distance)
        upper = sparse.csr_array(np.triu(counts).astype(np.result_type(counts, np.float32)))
        return cls.select(layout, (upper.indptr.astype(np.int64), upper.indices, upper.data))

    @cached_property
    def totals(self) -> Totals:
        (cis, by_distance), (trans, _) = self.cis.sums(), self.trans.sums()
        by_bin, usable = cis + trans, self.layout.usable
        log_biases = float(by_bin[usable] @ np.log(self.layout.biases[usable]))
        by_distance = by_distance[: self.layout.longest]
        return Totals(by_bin, by_distance, float(cis.sum() / 2), float(trans.sum() / 2), log_biases)

    @property
    def reads_per_bin(self) -> float:
        return self.totals.reads / int(self.layout.usable.sum())

    @cached_property
    def expected(self) -> tuple[Vector, float]:
        """Reads over biases: at each distance, and in trans. 0 where there are no reads."""
        layout, totals = self.layout, self.totals
        even = torch.ones(len(layout.biases), 1).double(), torch.ones(1, 1).double()
        decay = totals.by_distance / np.maximum(layout.cis_sums(*even).numpy(), 1e-30)
        return decay, totals.trans / max(layout.trans_sum(*even).item(), 1e-30)

    @cached_property
    def distance_only(self) -> float:
        """The best log-likelihood of the cis reads that biases and distance alone can reach."""
        totals = self.totals
        shares = self.expected[0] / max(totals.cis, 1e-30)
        return totals.log_biases + float(special.xlogy(totals.by_distance, shares).sum())

    def enrichment(self, cis: bool) -> Iterator[tuple[Indices, np.ndarray, Vector]]:
        """Chunks of rows, columns and values over what biases and distance alone would give."""
        layout, (decay, level) = self.layout, self.expected
        for rows, columns, values in (self.cis if cis else self.trans).chunks():
            expected = layout.biases[rows] * layout.biases[columns]
            yield rows, columns, values / (expected * (decay[columns - rows] if cis else level))

    def coarsened(self, factor: int) -> "Observed":
        fine, target = self.layout, coarse_bins(self.layout, factor)
        layout = replace(
            fine,
            lengths=-(-fine.lengths // factor),
            biases=np.bincount(target, fine.biases).astype(float),
            min_distance=-(-fine.min_distance // factor),
        )
        cis = self.cis.merged(target, layout.min_distance)
        return Observed(layout, cis, self.trans.merged(target, 1))


def coarse_bins(layout: Layout, factor: int) -> Indices:
    """For each bin, the one that holds it once every block is coarsened by `factor`."""
    within = np.concatenate([np.arange(length) for length in layout.lengths])
    return np.asarray(np.cumsum(within % factor == 0) - 1)


def observe(contacts: ContactMap, settings: Settings, regions: Sequence[Interval] = ()) -> Observed:
    """The values and pairs that `settings` model. With `regions`, each is a block of its own."""
    lengths, chromosomes, inside = region_blocks(contacts, regions)
    usable = inside & (contacts.weights > 0)
    trans = contacts.has_trans and len(np.unique(np.repeat(chromosomes, lengths)[usable])) > 1
    if settings.pairs in ("trans", "both") and not trans:
        raise InputError(
            f"pairs={settings.pairs} needs contacts between chromosomes, and there are none"
        )
    layout = Layout(
        lengths,
        chromosomes,
        usable.astype(float),
        settings.min_bins(contacts.resolution),
        cis=settings.pairs != "trans",
        trans=trans and settings.pairs != "cis",
    )
    upper = contacts.indptr, contacts.columns, contacts.counts
    balanced = settings.values == "balanced"
    observed = Observed.select(layout, upper, contacts.weights if balanced else None)
    totals = observed.totals
    if not totals.reads or (layout.cis and not totals.cis) or (layout.trans and not totals.trans):
        kind = "cis" if layout.cis and not totals.cis else "trans"
        raise InputError(f"no {kind} contact is left after the masks and the minimum distance")
    if balanced:
        # In units of reads, so that the prior and the decay's smoothness weigh as for raw counts.
        scale = Observed.select(layout, upper).totals.reads / totals.reads
        for pixels in (observed.cis, observed.trans):
            np.multiply(pixels.values, scale, out=pixels.values)
        return replace(observed)
    biases = totals.by_bin if settings.biases == "coverage" else 1 / contacts.weights
    biases = np.where(usable, biases, 0)
    return replace(observed, layout=replace(layout, biases=biases / biases[biases > 0].mean()))


def region_blocks(
    contacts: ContactMap, regions: Sequence[Interval]
) -> tuple[Indices, Indices, np.ndarray]:
    """Lengths and chromosomes of the blocks, and the bins whose middle lies in a region."""
    cuts, inside = set(contacts.offsets.tolist()), np.full(len(contacts.weights), not regions)
    for region in regions:
        extent = contacts.extents[region.chrom]
        first, last = (
            extent.stop
            if position >= contacts.chromosomes[region.chrom]
            else extent.start + int(position / contacts.resolution + 0.5)
            for position in (region.start, region.end)
        )
        if inside[first:last].any():
            raise InputError(f"the region {region} overlaps another")
        inside[first:last] = True
        cuts |= {first, last}
    edges = np.array(sorted(cuts))
    return np.diff(edges), np.searchsorted(contacts.offsets, edges[:-1], "right") - 1, inside
