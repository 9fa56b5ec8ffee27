"""The states of several conditions along the genome."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from genofold.degeco.fit import Fit
from genofold.plots.style import literal

_MOST_CHROMOSOMES = 12


def draw_differences(
    table: pd.DataFrame, regions: pd.DataFrame, conditions: Sequence[str], fit: Fit
) -> Figure:
    """The first state in each condition, on the chromosomes with most regions, which are shaded."""
    counts, state = regions["chrom"].value_counts(), fit.names[0]
    most = sorted(fit.chromosomes, key=lambda name: -counts.get(name, 0))[:_MOST_CHROMOSOMES]
    shown = [name for name in fit.chromosomes if name in most]
    figure = Figure((11, 1.6 + 1.2 * len(shown)), layout="constrained")
    axes = figure.subplots(len(shown), 1, sharex=True, squeeze=False)[:, 0]
    unit, name = (1e6, "Mb") if max(fit.chromosomes.values()) >= 2e6 else (1e3, "kb")
    for ax, chrom in zip(axes, shown, strict=True):
        bins, own = table[table["chrom"] == chrom], regions[regions["chrom"] == chrom]
        edges = np.append(bins["start"], fit.chromosomes[chrom]) / unit
        for condition in conditions:
            values = bins[f"p_{state}/{condition}"]
            ax.stairs(values, edges, baseline=None, label=literal(condition), lw=1)
        spans = np.column_stack([own["start"], own["end"] - own["start"]]) / unit
        label = regions["status"].iloc[0] if len(regions) else None
        ax.broken_barh(spans.tolist(), (0, 1), color="#d9f0d3", lw=0, zorder=0, label=label)
        ax.set(ylim=(0, 1), yticks=[0, 0.5, 1], xmargin=0, ylabel=literal(f"{chrom}\nP({state})"))
        ax.spines[["top", "right"]].set_visible(False)
    axes[-1].set_xlabel(name)
    handles = axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=6, frameon=False)
    return figure
