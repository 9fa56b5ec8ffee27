"""The paper's choice of windows for evaluation, at any geometry."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from genofold.contacts.targets import View
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval
from genofold.orca.geometry import Geometry
from genofold.orca.windows import Placement, place_at
from genofold.training.samplers import chromosome_parts

# The paper's steps, 0.5 Mb and 5.12 Mb, as shares of the finest level of each stage.
_STEPS = {1: 0.5, 2: 0.5, 3: 0.16}


@dataclass(frozen=True)
class Trial:
    """One zoom series to score."""

    placement: Placement
    observed: Haplotype
    """The window with any filler replaced by padding, so that only its own pairs are scored."""
    views: list[View]
    scored: list[bool]
    """For each level: False if its map leaves the region or was scored before."""


def cis_trials(
    region: Interval, geometry: Geometry, stage: int, lengths: Mapping[str, int], stride: float = 1
) -> list[Trial]:
    """Windows that tile a region, each zoomed into its centre.

    A region that fits in one window, as every chromosome does at the paper's stage 3, is tiled by
    the zoom instead.
    """
    span, grid = geometry.span(stage), geometry.grid(stage)
    finest = geometry.finest_span(stage)
    step = max(round(stride * _STEPS[stage] * finest / grid), 1) * grid
    if len(region) > span:
        plan = [(start, span // 2) for start in range(region.start, region.end - span + 1, step)]
    else:
        zooms = range(finest // 2, max(len(region) - finest // 2, finest // 2) + 1, step)
        plan = [(region.start, zoom) for zoom in zooms]
    trials = []
    seen: set[tuple[int, View]] = set()
    for start, zoom in plan:
        views = geometry.zoom(stage, zoom, region.end - start)
        scored = [
            (start, view) not in seen and (start + view.end <= region.end or view.start == 0)
            for view in views
        ]
        seen.update((start, view) for view in views)
        own = place_at(region, start, geometry, stage, {}).window
        trials.append(Trial(place_at(region, start, geometry, stage, lengths), own, views, scored))
    return trials


def trans_windows(regions: Sequence[Interval], geometry: Geometry, count: int) -> list[Haplotype]:
    """None if the regions lie on one chromosome."""
    if len({region.chrom for region in regions}) < 2:
        return []
    rng = np.random.default_rng(0)
    return [
        chromosome_parts(regions, geometry.span(3), geometry.grid(3), rng) for _ in range(count)
    ]


def trans_pixels(window: Haplotype, view: View) -> NDArray[np.bool_]:
    """(n, n): the pairs of bins that share no molecule."""
    starts = view.start + np.arange(view.bins) * view.bin_size
    first, last = (
        np.searchsorted(window.boundaries(), at, "right")
        for at in (starts, starts + view.bin_size - 1)
    )
    before = last[:, None] < first
    return np.asarray(before | before.T)
