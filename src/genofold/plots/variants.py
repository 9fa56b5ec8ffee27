"""An allele beside the reference."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from genofold.effects.comparison import Comparison, Series
from genofold.genome.annotations import lift
from genofold.plots.style import literal
from genofold.plots.zoom import MapRow, draw_zoom


def draw_comparison(comparison: Comparison, genes: pd.DataFrame | None) -> Figure:
    """All three rows are in the allele's order of bins, with dotted lines at its breakpoints."""
    levels, placement = comparison.levels, comparison.alternate.placement
    rows = [
        MapRow(name, np.array([getattr(level, name) for level in levels]))
        for name in ("reference", "alternate", "difference")
    ]
    cuts = [at for _, at, _ in placement.window.placed() if 0 < at < placement.limit]
    placed = None if genes is None else lift(genes, placement.window)
    return draw_zoom(placement, [level.view for level in levels], rows, (), placed, cuts[:20])


def draw_references(series: Series, output: int, genes: pd.DataFrame | None) -> Figure:
    """The reference in its own order, with whatever the allele loses."""
    placement, prediction = series.placement, series.prediction
    rows = [MapRow("reference", prediction.shown()[:, output])]
    placed = None if genes is None else lift(genes, placement.window)
    return draw_zoom(
        placement, prediction.views, rows, (), placed, [series.point - placement.start]
    )


def draw_virtual_4c(profiles: Sequence[tuple[str, pd.DataFrame]], viewpoint: str) -> Figure:
    figure = Figure((7, 0.6 + 1.3 * len(profiles)), layout="constrained")
    axes = figure.subplots(len(profiles), squeeze=False)[:, 0]
    for ax, (level, profile) in zip(axes, profiles, strict=True):
        for allele, colour in (("reference", "#777777"), ("alternate", "#b2182b")):
            ax.plot(profile[allele].to_numpy(), color=colour, label=allele, drawstyle="steps-mid")
        ax.set_ylabel(f"{level}\nlog fold", fontsize=8)
        ax.spines[["top", "right"]].set_visible(False)
    axes[0].set_title(literal(f"Virtual 4C from {viewpoint}"))
    axes[0].legend(frameon=False, fontsize=8, ncols=2)
    axes[-1].set_xlabel("bins, in the allele's order")
    return figure
