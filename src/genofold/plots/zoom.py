"""A zoom series: one column for each level, with maps above tracks and genes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from genofold.contacts.targets import View
from genofold.genome.intervals import format_length
from genofold.orca.windows import Placement
from genofold.plots.style import LOG_FOLD, literal

_MAP_INCHES, _TRACK_INCHES, _MOST_NAMED_GENES = 2.7, 0.45, 12
_STRAND_COLOURS = {"+": "#b2182b", "-": "#2166ac", ".": "#555555"}


@dataclass(frozen=True, eq=False)
class MapRow:
    name: str
    maps: np.ndarray
    """(levels, n, n) log fold; NaN is drawn grey."""


@dataclass(frozen=True, eq=False)
class TrackRow:
    name: str
    values: np.ndarray
    """(levels, n)."""


def draw_zoom(
    placement: Placement,
    views: Sequence[View],
    maps: Sequence[MapRow],
    tracks: Sequence[TrackRow] = (),
    genes: pd.DataFrame | None = None,
    cuts: Sequence[int] = (),
) -> Figure:
    """`genes` and `cuts` are in the window's positions. One level's maps go side by side."""
    groups = (
        [[(0, row)] for row in maps]
        if len(views) == 1
        else [[(level, row) for row in maps] for level in range(len(views))]
    )
    heights = [_MAP_INCHES] * len(groups[0]) + [_TRACK_INCHES] * len(tracks)
    heights += [2 * _TRACK_INCHES] * (genes is not None)
    figure = Figure((_MAP_INCHES * len(groups) + 1.6, sum(heights) + 0.9), layout="compressed")
    grid = figure.subplots(
        len(heights), len(groups), squeeze=False, sharex="col", height_ratios=heights
    )
    finite = np.abs(np.concatenate([row.maps[np.isfinite(row.maps)] for row in maps] + [[0.1]]))
    scale = Normalize(-(limit := float(np.quantile(finite, 0.99))), limit)
    for column, group in enumerate(groups):
        level, axes = group[0][0], iter(grid[:, column])
        view = views[level]
        for _, row in group:
            ax = next(axes)
            extent = (view.start, view.end, view.end, view.start)
            ax.imshow(
                row.maps[level], LOG_FOLD, scale, extent=extent, aspect="auto", interpolation="none"
            )
            ax.set_box_aspect(1)
            _mark(ax, placement, views[level + 1 : level + 2], cuts)
            ax.set(yticks=[], ylim=(view.end, view.start))
            if column == 0 or len(views) == 1:
                ax.set_ylabel(literal(row.name))
        edges = np.linspace(view.start, view.end, view.bins + 1)
        for track in tracks:
            ax = next(axes)
            ax.stairs(np.nan_to_num(track.values[level]), edges, fill=True, color="#555555")
            _strip(ax, track.name if column == 0 else "")
        if genes is not None:
            _draw_genes(ax := next(axes), genes, view)
            _strip(ax, "genes" if column == 0 else "")
        span, size = format_length(view.end - view.start), format_length(view.bin_size)
        grid[0, column].set_title(f"{span}, bins of {size}", fontsize=10)
        _label_positions(grid[-1, column], placement, view)
    bar = ScalarMappable(scale, LOG_FOLD)
    figure.colorbar(bar, ax=grid[0].tolist(), label="ln(contacts / expected)", shrink=0.8)
    return figure


def _mark(ax: Axes, placement: Placement, children: Sequence[View], cuts: Sequence[int]) -> None:
    for child in children:
        side = child.end - child.start
        ax.add_patch(Rectangle((child.start,) * 2, side, side, fill=False, ls="--", lw=0.8))
    for style, positions in (("-", placement.window.boundaries()[1:-1]), (":", cuts)):
        for position in positions:
            ax.axhline(position, color="black", lw=0.6, ls=style)
            ax.axvline(position, color="black", lw=0.6, ls=style)


def _strip(ax: Axes, name: str) -> None:
    ax.set_yticks([])
    ax.set_ylabel(literal(name[:24]), rotation=0, ha="right", va="center", fontsize=7)
    ax.spines[["top", "right", "left"]].set_visible(False)


def _draw_genes(ax: Axes, genes: pd.DataFrame, view: View) -> None:
    shown = genes[(genes["start"] < view.end) & (genes["end"] > view.start)].sort_values("start")
    named = len(shown) <= _MOST_NAMED_GENES
    lanes = np.arange(len(shown)) % 4 if named else np.where(shown["strand"] == "-", 1, 2)
    colours = shown["strand"].map(_STRAND_COLOURS).tolist()
    ax.hlines(lanes, shown["start"], shown["end"], colours, lw=3, capstyle="butt")
    ax.scatter(shown["start"], lanes, 9, colours, marker="|", lw=0.6)  # or short ones would vanish
    for lane, gene in zip(lanes, shown.itertuples() if named else (), strict=False):
        middle = (max(gene.start, view.start) + min(gene.end, view.end)) / 2
        ax.text(middle, lane + 0.2, literal(gene.name), ha="center", fontsize=6, clip_on=True)
    ax.set_ylim(-0.5, 4)


def _label_positions(ax: Axes, placement: Placement, view: View) -> None:
    """Ticks at round positions of the chromosome, and none on filler or padding."""
    first, last = (
        max(placement.start + view.start, 0),
        placement.start + min(view.end, placement.limit),
    )
    unit, name = (1e6, "Mb") if last >= 2e6 else (1e3, "kb")
    count = max(round(4 * (last - first) / (view.end - view.start)), 1)
    ticks = [at for at in MaxNLocator(count).tick_values(first, last) if first <= at <= last]
    labels = [f"{at / unit:g}" for at in ticks]
    ax.set_xticks([at - placement.start for at in ticks], labels, fontsize=8)
    others = ", then other chromosomes" * (view.end > placement.window.boundaries()[1])
    ax.set_xlabel(literal(f"{placement.chrom} ({name}){others}"), fontsize=9)
    ax.set_xlim(view.start, view.end)
