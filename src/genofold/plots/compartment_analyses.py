"""The figures of the analyses of a compartment fit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from genofold.degeco.chromosomes import ChromosomeMap
from genofold.degeco.fit import Fit
from genofold.degeco.marks import Classification, MarkedBins
from genofold.degeco.mixing import Mixing
from genofold.degeco.pixels import Vector
from genofold.genome.intervals import format_length
from genofold.plots.compartments import draw_table, state_colours
from genofold.plots.style import LOG_FOLD, literal

_TITLES = {
    "share": "share of the reads",
    "spearman": "distance-normalised Spearman",
    "state_error": "mean error in state probability",
    "held_out": "held-out log-likelihood per read",
    "row_error_sd": "standard deviation of the rows' errors",
}


def quality_figure(table: pd.DataFrame) -> Figure:
    figure = Figure((max(4.5, 1.5 + 0.35 * len(table)), 3.8), layout="constrained")
    axis, names = figure.subplots(), [literal(name) for name in table["chrom"]]
    axis.bar(names, table["ceiling"], color="#d0d0d0", label="ceiling")
    axis.bar(names, table["spearman"], width=0.5, label="fit")
    axis.set(ylabel=_TITLES["spearman"], ylim=(None, 1), xlim=(-1, len(table)))
    axis.tick_params("x", rotation=90 * (len(table) > 4))
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def curves_figure(table: pd.DataFrame, x: str, ys: list[str], log: bool) -> Figure:
    """A panel for each of the columns `ys` against `x`, with a line for each resolution."""
    figure = Figure((4.4 * len(ys), 3.7), layout="constrained")
    axes = figure.subplots(1, len(ys))
    for axis, y in zip(axes, ys, strict=True):
        for resolution, rows in table.groupby("resolution"):
            axis.plot(rows[x], rows[y], "o-", label=format_length(resolution))
        axis.set(xlabel=_TITLES.get(x, x), ylabel=_TITLES[y], xscale="log" if log else "linear")
        axis.ticklabel_format(axis="y", useOffset=False)
        ticks = table[x].unique()
        axis.set_xticks(ticks, [f"{tick:,.10g}" for tick in ticks], rotation=45 * log)
        axis.minorticks_off()
    axes[0].legend(frameon=False)
    return figure


def distributions_figure(fit: Fit, correlations: Vector) -> Figure:
    figure = Figure((9, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    columns = fit.state_probabilities[fit.usable].T
    for name, colour, values in zip(fit.names, state_colours(fit), columns, strict=True):
        left.hist(
            values,
            np.linspace(0, 1, 41).tolist(),
            histtype="step",
            color=colour,
            linewidth=1.5,
            label=name,
        )
    left.set(xlabel="state probability", ylabel="bins")
    left.legend(frameon=False)
    draw_table(right, correlations, fit.names, fit.names, "RdBu_r", -1, 1)
    right.set_title("Correlations between states")
    return figure


def chromosome_affinities_figure(fit: Fit, affinities: Mapping[str, Vector]) -> Figure:
    figure = Figure((max(5, 2 + 0.35 * len(affinities)), 3.8), layout="constrained")
    axis, names = figure.subplots(), [literal(name) for name in affinities]
    own = np.array([weights.diagonal() for weights in affinities.values()])
    for index, (name, colour) in enumerate(zip(fit.names, state_colours(fit), strict=True)):
        axis.plot(names, own[:, index], "o", color=colour, label=name)
        axis.axhline(fit.cis_weights[index, index], color=colour, linewidth=0.8)
    axis.plot(names, 1 - own.sum(1), "x", color="grey", label="between states, summed")
    axis.set(ylabel="cis affinity (lines: the joint fit)")
    axis.tick_params("x", rotation=90 * (len(names) > 4))
    figure.legend(loc="outside upper center", ncols=min(fit.states + 1, 5), frameon=False)
    return figure


def chromosome_map_figure(names: list[str], contacts: ChromosomeMap) -> Figure:
    figure = Figure((10.5, 5), layout="constrained")
    axes = figure.subplots(1, 2, sharey=True)
    folds = np.log2(np.clip([contacts.observed, contacts.modelled], 1e-3, None))
    limit = max(np.nanpercentile(np.abs(folds), 99), 0.01)
    for axis, values, title in zip(axes, folds, ("Observed", "Modelled"), strict=True):
        image = axis.imshow(values, cmap=LOG_FOLD, vmin=-limit, vmax=limit)
        axis.set_xticks(range(len(names)), map(literal, names), rotation=90, fontsize=8)
        axis.set_yticks(range(len(names)), map(literal, names), fontsize=8)
        axis.set_title(title)
    figure.colorbar(image, ax=axes, label="log2 observed / expected", shrink=0.7)
    return figure


def marks_figure(fit: Fit, bins: MarkedBins) -> Figure:
    marks = list(bins.marks)
    columns = min(len(marks), 5)
    rows = -(-len(marks) // columns)
    figure = Figure((0.5 + 2.3 * columns, 2.6 * rows), layout="constrained")
    for place, mark in enumerate(marks, 1):
        axis = figure.add_subplot(rows, columns, place)
        values = [bins.marks[mark][bins.states == state] for state in range(fit.states)]
        drawn = axis.boxplot(
            values, patch_artist=True, showfliers=False, widths=0.6, medianprops={"color": "black"}
        )
        for box, colour in zip(drawn["boxes"], state_colours(fit), strict=True):
            box.set_facecolor(colour)
        axis.set_xticks(range(1, fit.states + 1), bins.names)
        axis.set_title(literal(mark), fontsize=10)
    figure.supylabel("mean signal, or share under peaks", fontsize=10)
    return figure


def confusion_figure(result: Classification) -> Figure:
    figure = Figure((4.8, 4.4), layout="constrained")
    axis = figure.subplots()
    draw_table(axis, result.shares, result.names, result.names, "Blues", 0, 1)
    title = f"Accuracy {result.accuracy:.2f}; largest class {result.largest_class:.2f}"
    axis.set(xlabel="predicted from the marks", ylabel="fitted state", title=title)
    return figure


def mixing_figure(result: Mixing) -> Figure:
    figure = Figure((6, 4), layout="constrained")
    axis = figure.subplots()
    axis.ecdf(result.within_cells, label="simulated: mixed within cells")
    axis.ecdf(result.between_cells, label="simulated: mixed between cells")
    axis.ecdf(result.measured, color="black", label=f"{len(result.measured)} measured cells")
    axis.axvline(0, color="grey", linewidth=0.5)
    axis.set(xlabel="mixing log ratio", ylabel="cumulative share of cells")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure
