"""The files of one compartment fit."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb

from genofold.contacts.matrix import ContactMap
from genofold.degeco.fit import Fit, bin_table
from genofold.degeco.labels import arm_like
from genofold.degeco.overview import map_pair, saddles
from genofold.degeco.problem import Problem
from genofold.files import write_json, write_table, write_text
from genofold.genome.binned import write_bigwig
from genofold.plots import compartments as plots
from genofold.plots.style import save


def write_fit(
    out: Path,
    fit: Fit,
    problem: Problem,
    whole: ContactMap,
    allowed: ContactMap,
    metrics: Mapping[str, float],
) -> list[Path]:
    """Write the fit, its tables and tracks, and its figures, whose paths are returned."""
    fit.save(out / "fit.npz")
    write_json(out / "metrics.json", metrics)
    _write_states(out, fit, _state_table(fit, problem, whole, allowed))
    raw = problem.settings.values == "raw"
    observed = problem.observed if raw else fit.observe(problem.contacts)
    figures = {
        out / "map.png": plots.map_figure(map_pair(fit, observed)),
        out / "states.png": plots.states_figure(fit),
        out / "affinities.png": plots.affinities_figure(fit),
        out / "saddles.png": plots.saddles_figure(fit, saddles(fit, observed)),
    }
    for path, figure in figures.items():
        save(figure, path)
    return list(figures)


def fit_metrics(fit: Fit, problem: Problem) -> dict[str, float]:
    observed, arms = problem.observed, arm_like(fit)
    metrics = {
        "log_likelihood_per_read": fit.log_likelihood_per_read(observed),
        "reads": round(observed.totals.reads),
        "reads_per_bin": observed.reads_per_bin,
        "usable_bins": int(fit.usable.sum()),
        "oriented": fit.orientation is not None,
    }
    if fit.alpha is not None:
        metrics["alpha"] = fit.alpha
    if fit.layout.cis and fit.layout.trans:
        metrics["beta"] = fit.beta
    for index, name in enumerate(fit.names):
        metrics[f"share/{name}"] = float(fit.state_probabilities[fit.usable, index].mean())
        metrics[f"arm_like_chromosomes/{name}"] = len(arms.get(name, []))
        for kind, weights in fit.affinities.items():
            metrics[f"{kind}_self_affinity/{name}"] = float(weights[index, index])
        if fit.orientation is not None:
            metrics[f"track_correlation/{name}"] = float(fit.orientation[index])
    return metrics


def _state_table(
    fit: Fit, problem: Problem, whole: ContactMap, allowed: ContactMap
) -> pd.DataFrame:
    """Every bin of `whole`, with the reason if it has no call. `allowed` has the blacklist."""
    table = bin_table(whole.chromosomes, whole.resolution)
    fitted = table["chrom"].isin(list(fit.chromosomes)).to_numpy()
    inside, reads = np.ones(len(table), bool), np.zeros(len(table))
    inside[fitted], reads[fitted] = problem.inside, problem.observed.totals.by_bin
    reasons = {
        "masked in the map": np.isnan(whole.weights),
        "blacklisted": np.isnan(allowed.weights),
        "outside the regions": ~inside,
        "no contacts": reads == 0,
    }
    status = np.select(list(reasons.values()), list(reasons), "called")
    probabilities = np.zeros((len(table), fit.states))
    probabilities[fitted] = fit.filled
    calls = np.where(status == "called", np.array(fit.names)[probabilities.argmax(1)], "")
    probabilities[status != "called"] = np.nan
    columns = {f"p_{name}": own for name, own in zip(fit.names, probabilities.T, strict=True)}
    return table.assign(state=calls, **columns, status=status)


def _write_states(out: Path, fit: Fit, table: pd.DataFrame) -> None:
    write_table(out / "states.tsv", table)
    fitted = table[table["chrom"].isin(list(fit.chromosomes))]
    for stale in (out / "tracks").glob("state_*.bw"):
        stale.unlink()
    for name in fit.names:
        path, values = out / "tracks" / f"state_{name}.bw", fitted[f"p_{name}"].to_numpy()
        write_bigwig(path, fit.chromosomes, fit.resolution, values)
    keys = table[["chrom", "state"]]
    runs = table.assign(best=table.filter(regex="^p_").max(axis=1)).groupby(
        (keys != keys.shift()).any(axis=1).cumsum()
    )
    merged = runs.agg(
        {"chrom": "first", "start": "min", "end": "max", "state": "first", "best": "mean"}
    )
    colours = {
        name: ",".join(str(round(255 * part)) for part in to_rgb(colour))
        for name, colour in zip(fit.names, plots.state_colours(fit), strict=True)
    }
    lines = [
        f"{chrom}\t{start}\t{end}\t{name}\t{1000 * best:.0f}\t.\t{start}\t{end}\t{colours[name]}\n"
        for chrom, start, end, name, best in merged.itertuples(index=False)
        if name
    ]
    write_text(out / "states.bed", "".join(lines))
