"""Accuracy across levels, and across the runs of a sweep."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from genofold.genome.intervals import format_length
from genofold.plots.style import LOG_FOLD, literal


def draw_accuracy(levels: pd.DataFrame, title: str) -> Figure:
    """`levels` has the columns stage, level, cell_type and pearson."""
    table = levels.pivot(index=["stage", "level"], columns="cell_type", values="pearson")
    figure = Figure((max(0.35 * table.size + 2, 4.5), 3.3), layout="constrained")
    ax = figure.subplots()
    width = 0.8 / len(table.columns)
    for index, name in enumerate(table.columns):
        centres = [group - 0.4 + (index + 0.5) * width for group in range(len(table))]
        bars = ax.bar(centres, table[name], width, label=literal(name))
        ax.bar_label(bars, fmt="%.2f", fontsize=6)
    labels = [f"{format_length(level)}\nstage {stage}" for stage, level in table.index]
    ax.set_xticks(range(len(table)), labels, fontsize=8)
    ax.set(
        title=title, ylim=(min(0, 1.2 * table.min(axis=None)), 1.05), xlim=(-0.7, len(table) - 0.3)
    )
    ax.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    return figure


def draw_comparison(title: str, predicted: np.ndarray, observed: np.ndarray) -> Figure:
    """Both are (levels, n, n)."""
    figure = Figure((2.2 * len(predicted) + 0.8, 4.8), layout="constrained")
    grid = figure.subplots(
        2, len(predicted), squeeze=False, subplot_kw={"xticks": [], "yticks": []}
    )
    limit = np.quantile(np.abs(np.append(observed[np.isfinite(observed)], 0.1)), 0.99)
    for axes, maps, name in zip(
        grid, (predicted, observed), ("predicted", "observed"), strict=True
    ):
        for ax, values in zip(axes, maps, strict=True):
            ax.imshow(values, LOG_FOLD, vmin=-limit, vmax=limit)
        axes[0].set_ylabel(name)
    figure.suptitle(literal(title[:60]), fontsize=9)
    return figure


def draw_sweep(runs: pd.DataFrame) -> Figure:
    """A panel for each column, and a dot for each run on the row of its index."""
    labels, columns = list(dict.fromkeys(runs.index)), min(len(runs.columns), 4)
    rows = -(-len(runs.columns) // columns)
    size = (2.8 * columns + 0.08 * max(map(len, labels)), rows * (0.28 * len(labels) + 1))
    figure = Figure(size, layout="constrained")
    axes = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for ax, (name, values) in zip(axes, runs.items(), strict=False):
        means = values.groupby(level=0, sort=False).mean()
        ax.scatter(values, [labels.index(label) for label in runs.index], 14, "#4393c3", alpha=0.8)
        ax.scatter(means, range(len(labels)), 140, "black", marker="|")
        ax.set_title(literal(name), fontsize=8)
        ax.locator_params("x", nbins=4)
        ax.grid(axis="y", alpha=0.3)
        ax.spines[["top", "right"]].set_visible(False)
    axes[0].set_yticks(range(len(labels)), map(literal, labels))
    axes[0].set_ylim(len(labels) - 0.5, -0.5)
    for ax in axes[len(runs.columns) :]:
        ax.set_visible(False)
    return figure
