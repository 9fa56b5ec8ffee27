"""The figures of a compartment fit."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, to_hex
from matplotlib.figure import Figure

from genofold.degeco.fit import Fit
from genofold.degeco.overview import MapPair
from genofold.degeco.pixels import Vector
from genofold.genome.intervals import format_length
from genofold.plots.style import LOG_FOLD, MASKED, literal

_MOST_TRACKS = 25


def state_colours(fit: Fit) -> list[str]:
    """Warm for A and cold for B, strongest at the extremes; neutral if the fit is unoriented."""
    if fit.orientation is None:
        return [to_hex(colormaps["Dark2"](index % 8)) for index in range(fit.states)]
    active = int((fit.orientation > 0).sum())
    places = [*np.linspace(0.08, 0.36, active), *np.linspace(0.95, 0.72, fit.states - active)[::-1]]
    ranks = np.argsort(np.argsort(-fit.orientation))
    return [to_hex(colormaps["RdYlBu"](places[rank])) for rank in ranks]


def map_figure(pair: MapPair) -> Figure:
    figure = Figure((10, 9), layout="constrained")
    axes = figure.subplots(2, 2, sharex=True, sharey=True)
    edges = pair.edges * pair.resolution / 1e6
    low, high = np.nanpercentile(pair.frequency[1], [0.5, 99.8])
    with np.errstate(divide="ignore"):
        folds = np.log2(pair.enrichment).clip(-9)
    limit = max(np.nanpercentile(np.abs(folds[1]), 99), 0.2)
    reds = colormaps["YlOrRd"].with_extremes(bad=MASKED)
    styles = (
        (
            pair.frequency.clip(low / 2),
            "balanced reads",
            {"cmap": reds, "norm": LogNorm(low, high)},
        ),
        (folds, "log2 observed / expected", {"cmap": LOG_FOLD, "vmin": -limit, "vmax": limit}),
    )
    for row, (maps, label, style) in zip(axes, styles, strict=True):
        for axis, values in zip(row, maps, strict=True):
            image = axis.imshow(values, extent=(0, edges[-1], edges[-1], 0), **style)
            for edge in edges[1:-1]:
                axis.axhline(edge, color="black", linewidth=0.5)
                axis.axvline(edge, color="black", linewidth=0.5)
        figure.colorbar(image, ax=row, label=label, shrink=0.7)
    for top, bottom, title in zip(*axes, ("Observed", "Modelled"), strict=True):
        top.set_title(title)
        bottom.set_xlabel("Mb")
    figure.suptitle(f"{literal(' and '.join(pair.chromosomes))}, {format_length(pair.resolution)}")
    return figure


def states_figure(fit: Fit) -> Figure:
    """The probabilities along the longest chromosomes."""
    longest = sorted(fit.chromosomes, key=lambda name: -fit.chromosomes[name])[:_MOST_TRACKS]
    shown = [name for name in fit.chromosomes if name in longest]
    figure = Figure((11, 1.4 + 0.6 * len(shown) + (len(shown) < 4)), layout="constrained")
    axes = figure.subplots(len(shown), 1, sharex=True, squeeze=False)[:, 0]
    for axis, name in zip(axes, shown, strict=True):
        states = fit.state_probabilities[fit.extents[name]]
        edges = np.minimum(np.arange(len(states) + 1) * fit.resolution, fit.chromosomes[name]) / 1e6
        axis.axvspan(0, edges[-1], color=MASKED, linewidth=0)
        heights = np.nan_to_num(np.concatenate([states, states[-1:]])).T
        colours = state_colours(fit)
        axis.stackplot(edges, heights, colors=colours, labels=fit.names, step="post", linewidth=0)
        axis.set(ylim=(0, 1), yticks=[0, 1] if len(shown) < 4 else [], xmargin=0)
        axis.set_ylabel(literal(name), rotation=0, ha="right", va="center")
        axis.spines[["top", "right"]].set_visible(False)
    axes[-1].set_xlabel("Mb")
    title = "State probabilities" + " (unoriented)" * (fit.orientation is None)
    handles = axes[0].get_legend_handles_labels()
    figure.legend(
        *handles, loc="outside upper center", ncols=fit.states, title=title, frameon=False
    )
    return figure


def affinities_figure(fit: Fit) -> Figure:
    figure = Figure((8, 3.8), layout="constrained")
    axes = figure.subplots(1, len(fit.affinities), squeeze=False)[0]
    highest = max(weights.max() for weights in fit.affinities.values())
    for axis, (kind, weights) in zip(axes, fit.affinities.items(), strict=True):
        draw_table(axis, weights, fit.names, fit.names, "Purples", 0, highest)
        axis.set_title(f"Affinities in {kind}")
    return figure


def saddles_figure(fit: Fit, saddles: Mapping[str, Vector]) -> Figure:
    figure = Figure((4.6 * len(saddles), 3.9), layout="constrained")
    axes = figure.subplots(1, len(saddles), squeeze=False)[0]
    for axis, (kind, saddle) in zip(axes, saddles.items(), strict=True):
        folds = np.log2(saddle.clip(1e-3))
        limit = max(np.nanpercentile(np.abs(folds), 99), 0.1)
        image = axis.imshow(folds, cmap=LOG_FOLD, vmin=-limit, vmax=limit)
        ends, names = [0, len(saddle) - 1], [fit.names[0], fit.names[-1]]
        axis.set(xticks=ends, xticklabels=names, yticks=ends, yticklabels=names)
        axis.set(title=f"Saddle in {kind}", xlabel="quantiles of the bins' states")
        figure.colorbar(image, label="log2 observed / expected", shrink=0.8)
    return figure


def draw_table(
    axis: Axes,
    values: Vector,
    rows: Sequence[str],
    columns: Sequence[str],
    colours: str,
    low: float,
    high: float,
) -> None:
    """A small matrix as colours, with its numbers."""
    image = axis.imshow(values, cmap=colours, vmin=low, vmax=high)
    axis.set_xticks(range(len(columns)), map(literal, columns))
    axis.set_yticks(range(len(rows)), map(literal, rows))
    for (row, column), value in np.ndenumerate(values):
        dark = np.mean(image.to_rgba(np.array(value))[:3]) < 0.5
        ink = "white" if dark else "black"
        axis.text(column, row, f"{value:.2f}", ha="center", va="center", color=ink, fontsize=9)
