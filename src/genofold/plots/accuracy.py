"""Accuracy across the levels."""

import pandas as pd
from matplotlib.figure import Figure

from genofold.genome.intervals import format_length
from genofold.plots.style import literal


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
