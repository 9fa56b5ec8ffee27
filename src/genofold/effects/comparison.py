"""Predicting an allele and its reference at one breakpoint, and laying one over the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from genofold.contacts.targets import View
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval
from genofold.genome.variants.alleles import Allele
from genofold.orca.predictor import Prediction, Predictor
from genofold.orca.windows import Placement, place_around, place_at

Array = NDArray[np.float64]

_FLANK_SHARE = 1 / 8
"""Of the finest map: breakpoints closer than this share a zoom series."""
_PREFERENCE = 1e4


@dataclass(frozen=True, eq=False)
class Series:
    """A prediction that zooms into position `point` of a molecule."""

    placement: Placement
    prediction: Prediction
    point: int


@dataclass(frozen=True, eq=False)
class Origins:
    """Where the middle of each bin of a map comes from. New bases and padding have chrom ""."""

    chrom: NDArray[np.object_]
    position: Array


@dataclass(frozen=True, eq=False)
class Level:
    """One level of a comparison. All maps are (n, n), on the alternate allele's bins."""

    view: View
    origins: Origins
    cut: int
    """How many of the bins lie before the breakpoint."""
    alternate: Array
    """Log fold; NaN in bins that are new, masked or filler."""
    reference: Array
    """Log fold between the same two loci in the reference; NaN too where no map holds both."""
    background: Array
    reference_background: Array
    """The expected contact at the distance that the two loci have in the reference."""
    inserted: Array
    """Log fold in the rows of bins that are new; NaN in all others."""

    @property
    def difference(self) -> Array:
        """Loci that no reference map holds together are taken to have been at background."""
        return self.alternate - np.nan_to_num(self.reference)

    @property
    def gain(self) -> Array:
        """The change in contact frequency, which counts the change in distance too."""
        before = self.reference_background * np.exp(np.nan_to_num(self.reference))
        return self.background * np.exp(self.alternate) - before


@dataclass(frozen=True, eq=False)
class Comparison:
    alternate: Series
    references: list[Series]
    levels: list[Level]


def sites(allele: Allele, predictor: Predictor) -> list[tuple[Haplotype, int]]:
    """The molecules and positions to zoom into. Copies of one junction count once."""
    flank = _flank(predictor)
    found: dict[Haplotype, tuple[Haplotype, int]] = {}
    for segments, points in zip(allele.haplotype.molecules, allele.breakpoints(), strict=True):
        molecule, last = Haplotype.of(*segments), -flank
        for point in points:
            if point - last >= flank:
                found.setdefault(molecule.window(point - flank, point + flank), (molecule, point))
                last = point
    return list(found.values())


def _flank(predictor: Predictor) -> int:
    return int(_FLANK_SHARE * predictor.geometry.finest_span(predictor.stage))


class Comparer:
    """Compares the breakpoints of one allele, predicting each reference window once."""

    def __init__(self, predictor: Predictor, output: int) -> None:
        self.predictor, self.output = predictor, output
        self._references: dict[tuple[object, ...], Series] = {}
        # What was predicted before must not reach this allele's results, even as rounding.
        predictor.forget()

    def compare(self, molecule: Haplotype, point: int, shift: int = 0) -> Comparison:
        """`shift` moves every window, and so the bin grid, by some bases."""
        predictor, geometry, stage = self.predictor, self.predictor.geometry, self.predictor.stage
        centre = min(max(point + shift, 0), len(molecule))
        name = f"der({'; '.join(dict.fromkeys(part.chrom for _, part in molecule.intervals()))})"
        placement = place_around(molecule, name, centre, geometry, stage, predictor.genome.lengths)
        views = geometry.zoom(stage, centre - placement.start, placement.limit)
        flank = _flank(predictor)
        probes = (max(point - flank, 0), min(point + flank, len(molecule) - 1))
        flanks = [
            self._reference(interval, at - placement.start, views, point - at)
            for at, interval in molecule.intervals()
            if any(at <= probe < at + len(interval) for probe in probes)
        ]
        references, alternate = list(dict.fromkeys(flanks)), self._series(placement, views, centre)
        levels = [
            self._level(alternate, references, level, point)
            for level in range(len(alternate.prediction.views))
        ]
        return Comparison(alternate, references, levels)

    def _reference(self, flank: Interval, at: int, views: Sequence[View], along: int) -> Series:
        """The reference window in which a flank lies as it does, from `at`, in the allele's.

        The two then share their bin grids and their distances from the window's ends, whose effects
        cancel. The breakpoint lies `along` the flank.
        """
        geometry, stage = self.predictor.geometry, self.predictor.stage
        start, point, span = flank.start - at, flank.start + along, geometry.span(stage)
        if flank.reverse:
            start, point = flank.end + at - span, flank.end - along
            views = [view.mirrored(span) for view in views]
        if (key := (flank.chrom, start, *views)) not in self._references:
            lengths = self.predictor.genome.lengths
            whole = Interval(flank.chrom, 0, lengths[flank.chrom])
            placement = place_at(whole, start, geometry, stage, lengths)
            self._references[key] = self._series(placement, views, point)
        return self._references[key]

    def _series(self, placement: Placement, views: Sequence[View], point: int) -> Series:
        prediction = self.predictor.predict(placement.window, views)
        self.predictor.remember_last()
        return Series(placement, prediction, point)

    def _level(
        self, alternate: Series, references: Sequence[Series], level: int, point: int
    ) -> Level:
        prediction, view = alternate.prediction, alternate.prediction.views[level]
        origins = origins_of(alternate.placement, view)
        usable = (origins.chrom != "") & ~prediction.masked[level]
        hidden = np.where(np.outer(usable, usable), 0, np.nan)
        reference = np.full(hidden.shape, np.nan)
        # Loci too far apart for this level's maps may still lie in a coarser one.
        for source in reversed(range(level + 1)):
            if references and np.isnan(reference[hidden == 0]).any():
                lifted = [_lift(series, source, self.output, origins) for series in references]
                weights = sum(weight for _, weight in lifted)
                sums = sum(values * weight for values, weight in lifted)
                means = sums / np.where(weights > 0, weights, np.nan)
                reference = np.where(np.isnan(reference), means, reference)
        expected = self.predictor.model.expected[self.predictor.stage][self.output]
        distances = np.abs(origins.position[:, None] - origins.position) / view.bin_size
        own = view.start + (np.arange(view.bins) + 0.5) * view.bin_size < alternate.placement.limit
        new = own & (origins.chrom == "") & ~prediction.masked[level]
        cis = expected.at(distances, view.bin_size)
        return Level(
            view,
            origins,
            round((point - alternate.placement.start - view.start) / view.bin_size),
            prediction.maps[level, self.output] + hidden,
            reference + hidden,
            prediction.backgrounds[level, self.output].astype(float),
            np.where(origins.chrom[:, None] == origins.chrom, cis, expected.trans),
            np.where(np.outer(new, usable), prediction.maps[level, self.output], np.nan),
        )


def origins_of(placement: Placement, view: View) -> Origins:
    middles = view.start + (np.arange(view.bins) + 0.5) * view.bin_size
    chrom, position = np.full(view.bins, "", object), np.zeros(view.bins)
    spans = [(at, part) for at, part in placement.window.intervals() if at < placement.limit]
    for at, interval in spans:
        inside = slice(*np.searchsorted(middles, (at, at + len(interval))))
        along = middles[inside] - at
        chrom[inside] = interval.chrom
        position[inside] = interval.end - along if interval.reverse else interval.start + along
    # A short substitution leaves its bin where it was.
    for before, after in pairwise(spans):
        gap = (before[0] + len(before[1]), after[0])
        if 0 < gap[1] - gap[0] < view.bin_size / 2:
            inside = slice(*np.searchsorted(middles, gap))
            chrom[inside] = before[1].chrom
            position[inside] = before[1].start if before[1].reverse else before[1].end
    return Origins(chrom, position)


def _lift(series: Series, level: int, output: int, origins: Origins) -> tuple[Array, Array]:
    """A reference map at other bins' loci, and each value's weight.

    Loci on the reference's bins are preferred to those between, since interpolation blurs, and
    those to loci beside the map's edge or a masked bin.
    """
    placement, prediction = series.placement, series.prediction
    view, bins = prediction.views[level], np.arange(prediction.views[level].bins)
    index = (origins.position - placement.start - view.start) / view.bin_size - 0.5
    own = view.start + (bins + 0.5) * view.bin_size < placement.limit
    mixing = np.maximum(1 - np.abs(index[:, None] - bins), 0) * (own & ~prediction.masked[level])
    covered = mixing.sum(1) * (origins.chrom == placement.chrom)
    mixing /= np.maximum(covered, 0.5)[:, None]
    exact = np.abs(index - index.round()) < 0.01
    weight = np.select([covered < 0.5, covered < 0.99, exact], [0, 1 / _PREFERENCE, _PREFERENCE], 1)
    return mixing @ prediction.maps[level, output] @ mixing.T, np.outer(weight, weight)
