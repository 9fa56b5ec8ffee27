"""Covering a long region with overlapping maps at every level, and stitching them together."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from genofold.contacts.matrix import ContactMap, from_sparse
from genofold.contacts.targets import View, to_frequency
from genofold.genome.intervals import Interval
from genofold.orca.geometry import Geometry
from genofold.orca.predictor import Prediction, Predictor
from genofold.orca.windows import Placement, place_at
from genofold.progress import track


class Stitcher:
    """The weighted mean of one cell type's maps on a chromosome, at each bin size.

    A map that starts off the chromosome's bin grid goes to the nearest bins.
    """

    def __init__(self, chrom: str, length: int, output: int) -> None:
        self.chrom, self.length, self.output = chrom, length, output
        # For each bin size, (3, bins, distance): summed log folds, frequencies and their weights.
        self._bands: dict[int, np.ndarray] = {}
        self._seen: set[View] = set()

    def add(self, placement: Placement, prediction: Prediction) -> None:
        for level, view in enumerate(prediction.views):
            on_chromosome = replace(view, start=placement.start + view.start)
            if on_chromosome in self._seen:
                continue
            self._seen.add(on_chromosome)
            size, n = view.bin_size, view.bins
            band = self._bands.setdefault(size, np.zeros((3, -(-self.length // size), n), "f4"))
            index = np.arange(n)
            bins = round(on_chromosome.start / size) + index
            own = (view.start + (index + 0.5) * size <= placement.limit) & ~prediction.masked[level]
            own &= (bins >= 0) & (bins < band.shape[1])
            # Pixels near a map's edge saw less context, so they count for less.
            weights = np.minimum(index + 1, n - index) * own
            rows, columns = np.nonzero(np.triu(np.outer(own, own)))
            log_fold = prediction.maps[level, self.output]
            frequency = to_frequency(log_fold, prediction.backgrounds[level, self.output])
            values = np.stack([log_fold, frequency, np.ones((n, n))])[:, rows, columns]
            band[:, bins[rows], columns - rows] += values * weights[rows] * weights[columns]

    def log_folds(self) -> list[ContactMap]:
        return [self._map(size, 0) for size in self._bands]

    def frequencies(self) -> list[ContactMap]:
        return [self._map(size, 1) for size in self._bands]

    def _map(self, size: int, layer: int) -> ContactMap:
        band = self._bands[size]
        rows, distances = np.nonzero(band[2])
        values = band[layer, rows, distances] / band[2, rows, distances]
        upper = sparse.coo_array((values, (rows, rows + distances)), (band.shape[1],) * 2)
        weights = np.where(band[2, :, 0] > 0, 1.0, np.nan)
        return from_sparse({self.chrom: self.length}, size, upper, weights)


def tiles(region: Interval, geometry: Geometry, stage: int) -> Iterator[tuple[int, list[View]]]:
    """Window starts and zoom series whose maps overlap by about half at every level.

    Neighbouring series share their coarse levels, which are then predicted once.
    """
    sizes, n = geometry.bin_sizes(stage), geometry.map_size
    first = region.start - region.start % sizes[0]
    starts = []
    for size in sizes:
        # A map starts on an edge of its parent's bins.
        grid = min(2 * size, sizes[0])
        last = max(first, -(-(region.end - n * size) // grid) * grid)
        starts.append(np.array([*range(first, last, max(n // 4, 1) * 2 * size), last]))
    paths: list[list[int]] = []
    for level in reversed(range(len(sizes))):
        for start in set(starts[level].tolist()) - {
            path[level] for path in paths if len(path) > level
        }:
            path = [start]
            for parent in reversed(range(level)):
                centred = path[0] - n * sizes[parent] // 4
                path.insert(0, int(starts[parent][np.abs(starts[parent] - centred).argmin()]))
            paths.append(path)
    for path in sorted(paths):
        yield path[0], [View(at - path[0], sizes[level], n) for level, at in enumerate(path)]


def predict_tiled(predictor: Predictor, region: Interval, output: int) -> Stitcher:
    geometry, stage, lengths = predictor.geometry, predictor.stage, predictor.genome.lengths
    chromosome = Interval(region.chrom, 0, lengths[region.chrom])
    plan = list(tiles(region, geometry, stage))
    end = min(plan[-1][0] + geometry.span(stage), chromosome.end)
    predictor.remember(Interval(region.chrom, plan[0][0], end))
    stitcher = Stitcher(region.chrom, len(chromosome), output)
    for start, views in track(plan, f"Tiling {region}"):
        placement = place_at(chromosome, start, geometry, stage, lengths)
        stitcher.add(placement, predictor.predict(placement.window, views))
    return stitcher
