"""Figures of the virtual screens."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from genofold.plots.style import LOG_FOLD, literal

_A, _B, _NEUTRAL = "#b2182b", "#2166ac", "#666666"
_MOST_POINTS, _MOST_PROFILES = 4_000, 12


def _panels(
    rows: int, columns: int, width: float, height: float, sharex: bool = False
) -> tuple[Figure, list[Axes]]:
    figure = Figure((width * columns + 0.6, height * rows + 0.6), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, sharex=sharex).ravel())
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _position_label(table: pd.DataFrame) -> str:
    return literal(f"{table['chrom'].iloc[0]} (kb)")


def draw_site_scores(
    table: pd.DataFrame, columns: Mapping[str, str], features: Mapping[str, pd.DataFrame]
) -> Figure:
    """A track for each titled column. Where sites crowd, the highest of them is drawn."""
    figure, axes = _panels(len(columns), 1, 10, 1.4, sharex=True)
    top = 1.05 * table[list(columns.values())].max(axis=None) or 1
    crowds = table.groupby(np.arange(len(table)) * _MOST_POINTS // len(table))
    for ax, (title, column) in zip(axes, columns.items(), strict=True):
        highest = table.loc[crowds[column].idxmax()]
        ax.vlines(highest["start"] / 1e3, 0, highest[column], _NEUTRAL, lw=0.8)
        ax.set_ylabel(literal(f"{title}\nimpact"), fontsize=8)
        ax.set_ylim(0, top * (1 + len(features) / 10))
    for index, (name, rows) in enumerate(features.items()):
        own = rows[
            (rows["chrom"] == table["chrom"].iloc[0])
            & rows["start"].between(*table["start"].agg(["min", "max"]))
        ]
        middles = (own["start"] + own["end"]) / 2e3
        axes[0].plot(middles, [top * (1 + index / 10)] * len(own), "v", ms=3, label=literal(name))
    if features:
        figure.legend(loc="outside upper center", ncols=4, frameon=False, fontsize=8)
    axes[-1].set_xlabel(_position_label(table))
    return figure


def draw_agreement(table: pd.DataFrame, r: float) -> Figure:
    figure, (ax,) = _panels(1, 1, 3.6, 3.4)
    ax.plot(table["single_score"], table["score"], ".", ms=3, color=_NEUTRAL, rasterized=True)
    ax.axline((0, 0), slope=1, lw=0.6, color="black")
    ax.set(xlabel="one site at a time", ylabel="multiplexed", title=f"Impact, r = {r:.3f}")
    return figure


def draw_motif_enrichment(table: pd.DataFrame) -> Figure:
    """The most enriched motifs, and the first two cell types against each other."""
    wide = table.pivot_table("t", "motif", "cell_type", sort=False)
    figure, axes = _panels(1, 1 + (wide.shape[1] > 1), 4.6, 3.8)
    shown = wide.loc[wide.max(axis=1).nlargest(15).index[::-1]]
    for index, name in enumerate(shown):
        height = 0.8 / shown.shape[1]
        axes[0].barh(
            np.arange(len(shown)) + index * height, shown[name], height, label=literal(name)
        )
    axes[0].set_yticks(range(len(shown)), [literal(name) for name in shown.index], fontsize=8)
    axes[0].set_xlabel("Welch's t, top sites against random sites")
    axes[0].legend(frameon=False, fontsize=8)
    for ax in axes[1:]:
        x, y = wide.columns[:2]
        ax.plot(wide[x], wide[y], "o", ms=4, color=_NEUTRAL)
        ax.axline((0, 0), slope=1, lw=0.6, color="black")
        for name in (wide[x] - wide[y]).abs().dropna().nlargest(6).index:
            ax.annotate(literal(name), (wide[x][name], wide[y][name]), fontsize=7)
        ax.set(xlabel=literal(f"t in {x}"), ylabel=literal(f"t in {y}"))
    return figure


def draw_maps(maps: Mapping[str, np.ndarray], span: int) -> Figure:
    """Titled log-fold maps of one span, on one colour scale."""
    figure, axes = _panels(1, len(maps), 2.9, 2.9)
    figure.set_layout_engine("compressed")
    values = np.abs(np.concatenate([m[np.isfinite(m)] for m in maps.values()] + [[0.01]]))
    limit, half = np.quantile(values, 0.99), span / 2e3
    for ax, (title, log_fold) in zip(axes, maps.items(), strict=True):
        image = ax.imshow(
            log_fold, LOG_FOLD, vmin=-limit, vmax=limit, extent=(-half, half, half, -half)
        )
        ax.set_title(literal(title), fontsize=9)
        ax.set(xlabel="kb from the centre", yticks=[])
    figure.colorbar(image, ax=axes, label="ln(contacts / expected)", shrink=0.8)
    return figure


def draw_overlaps(table: pd.DataFrame) -> Figure:
    figure, (ax,) = _panels(1, 1, 5, 1 + 0.4 * len(table))
    index = np.arange(len(table))
    ax.barh(index - 0.2, table["top_share"], 0.4, color=_A, label="top")
    ax.barh(index + 0.2, table["other_share"], 0.4, color=_NEUTRAL, label="others")
    ax.set_yticks(index, [literal(name) for name in table["annotation"]])
    ax.set_xlabel("share that overlaps")
    figure.legend(loc="outside right center", frameon=False)
    return figure


def draw_profiles(table: pd.DataFrame, targets: pd.DataFrame) -> Figure:
    """The activity of the sources, above their impact at targets that run from B to A."""
    ordered = targets.sort_values("loading", ascending=False)
    shown = ordered.iloc[
        np.unique(np.linspace(0, len(ordered) - 1, _MOST_PROFILES).round().astype(int))
    ]
    figure, (top, *axes) = _panels(1 + len(shown), 1, 10, 0.75, sharex=True)
    position, values = (table["start"] + table["end"]) / 2e3, table[list(shown["name"])]
    top.vlines(position, 0, table["score"], np.where(table["score"] > 0, _A, _B).tolist())
    top.set_ylabel("activity\n(A is up)", fontsize=8)
    for ax, target in zip(axes, shown.itertuples(), strict=True):
        ax.vlines(position, 0, table[target.name], _A if target.loading > 0 else _B)
        ax.set_ylim(min(values.min(axis=None), 0), values.max(axis=None) or 1)
        ax.axvline((target.start + target.end) / 2e3, color="black", lw=0.8, ls=":")
        ax.set_ylabel(f"{target.name}\n{'B to A' if target.loading > 0 else 'A to B'}", fontsize=7)
    axes[-1].set_xlabel(_position_label(table))
    return figure


def draw_follow_ups(table: pd.DataFrame) -> Figure:
    """The strongest A- and B-forming sources under each treatment."""
    titles = {"size": "insert size", "permutation": "length of the shuffled segments"}
    figure, axes = _panels(1, 3, 3.6, 3)
    for group, colour in (("A", _A), ("B", _B)):
        own = table[table["group"] == group]
        for ax, (treatment, title) in zip(axes, titles.items(), strict=False):
            rows = own[own["treatment"] == treatment].groupby("length")["activity"]
            ax.errorbar(rows.mean().index, rows.mean(), rows.std(), fmt="o-", color=colour, ms=4)
            ax.axhline(
                own.loc[own["treatment"] == "none", "activity"].mean(), color=colour, ls=":", lw=1
            )
            ax.set(xscale="log", xlabel=f"{title} (bp)", ylabel="activity (dotted: untreated)")
        strands = (own.loc[own["treatment"] == name, "activity"] for name in ("none", "reversed"))
        axes[2].plot(*strands, "o", color=colour, ms=4, label=f"{group}-forming")
    axes[2].axline((0, 0), slope=1, lw=0.6, color="black")
    axes[2].set(xlabel="activity", ylabel="activity of the reverse complement")
    axes[2].legend(frameon=False, fontsize=8)
    return figure


def draw_composition(table: pd.DataFrame, correlations: pd.Series) -> Figure:
    figure, axes = _panels(1, 2 + ("tss" in table), 3.8, 3)
    axes[0].plot(table["at_content"], table["score"], ".", ms=3, color=_NEUTRAL)
    axes[0].set(xlabel="A/T content", ylabel="activity")
    pairs = correlations.drop("at_content").sort_values()
    axes[1].bar(pairs.index, pairs, color=np.where(pairs > 0, _A, _B).tolist())
    axes[1].set_ylabel("correlation with activity")
    axes[1].tick_params("x", labelsize=7, rotation=90)
    for ax in axes[2:]:
        groups = {name: rows["score"] for name, rows in table.groupby("tss")}
        ax.boxplot(list(groups.values()), tick_labels=list(groups))
        ax.set(xlabel="strand of the source's TSSs", ylabel="activity")
    return figure
