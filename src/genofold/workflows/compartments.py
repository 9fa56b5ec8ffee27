"""`genofold compartments`: a contact map in, its states and affinities out."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb

from genofold.contacts.matrix import ContactMap
from genofold.contacts.read import MapFile
from genofold.degeco.fit import Fit, bin_table
from genofold.degeco.labels import arm_like
from genofold.degeco.overview import map_pair, saddles
from genofold.degeco.problem import Problem
from genofold.degeco.settings import Settings
from genofold.errors import InputError, listing
from genofold.files import write_json, write_table, write_text
from genofold.genome.binned import write_bigwig
from genofold.genome.intervals import Length
from genofold.hardware import pick_device
from genofold.plots import compartments as plots
from genofold.plots.style import save
from genofold.training.degeco import fit_compartments
from genofold.training.loggers import LoggerSettings, open_loggers
from genofold.workflows.compartment_inputs import (
    Names,
    orienting_track,
    read_chromosomes,
    read_intervals,
    without_empty,
)

log = logging.getLogger(__name__)

_FEWEST_READS_PER_BIN = 60
_WEAKEST_ORIENTATION = 0.2


def compartments(
    contacts: str,
    out: Path,
    resolution: Length | None = None,
    weight: str | None = None,
    chroms: Names = None,
    states: int = 2,
    degeco: Settings = Settings(),
    genome: Path | None = None,
    track: Path | None = None,
    blacklist: Path | None = None,
    regions: Path | None = None,
    start: Sequence[Path] | Path = (),
    seed: int = 0,
    device: str = "auto",
    logger: LoggerSettings = LoggerSettings(),
) -> Fit:
    """Fit a map, and write the fit, its tables, tracks and figures. See docs/compartments.md."""
    target, file = pick_device(device), MapFile(contacts, resolution)
    masks, parts = (read_intervals(path, file.chromosomes) for path in (blacklist, regions))
    earlier = [Fit.load(path) for path in ([start] if isinstance(start, Path) else start)]
    whole = read_chromosomes(file, weight, chroms, degeco)
    allowed = whole.masked(masks)
    chosen = without_empty(allowed)
    parts = [part for part in parts if part.chrom in chosen.chromosomes]
    if regions is not None and not parts:
        raise InputError(f"{regions} has no region on {listing(chosen.chromosomes)}")
    guide = orienting_track(chosen, genome, track)
    problem = Problem(chosen, states, degeco, guide, parts, earlier, seed)

    began, checkpoint = time.perf_counter(), out / "search.safetensors"
    _check_depth(problem)
    with open_loggers(logger, out) as loggers:
        fit = fit_compartments(problem, target, loggers, checkpoint)
        metrics = {"fit_seconds": time.perf_counter() - began} | _metrics(fit, problem)
        fit.save(out / "fit.npz")
        for each in loggers:
            each.log_metrics(metrics)
            each.save()
    checkpoint.unlink(missing_ok=True)
    write_json(out / "metrics.json", metrics)
    _report_labels(fit, problem)
    _write_states(out, fit, _state_table(fit, problem, whole, allowed))
    observed = problem.observed if degeco.values == "raw" else fit.observe(chosen)
    save(plots.map_figure(map_pair(fit, observed)), out / "map.png")
    save(plots.states_figure(fit), out / "states.png")
    save(plots.affinities_figure(fit), out / "affinities.png")
    save(plots.saddles_figure(fit, saddles(fit, observed)), out / "saddles.png")
    return fit


def _check_depth(problem: Problem) -> None:
    depth = problem.observed.reads_per_bin
    if depth < _FEWEST_READS_PER_BIN:
        log.warning(
            "The map has %.0f reads for each bin. Under %d, states are mostly noise: "
            "use a coarser resolution",
            depth,
            _FEWEST_READS_PER_BIN,
        )


def _metrics(fit: Fit, problem: Problem) -> dict[str, float]:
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


def _report_labels(fit: Fit, problem: Problem) -> None:
    if fit.orientation is None:
        log.info("The states are unoriented: genome= or track= would tell A from B")
    else:
        found = (f"{name} {r:+.2f}" for name, r in zip(fit.names, fit.orientation, strict=True))
        log.info("Correlation with the orienting track: %s", ", ".join(found))
        if np.abs(fit.orientation).max() < _WEAKEST_ORIENTATION:
            log.warning("The states hardly follow that track, so A and B may be swapped")
    if loose := problem.unmatched_chromosomes():
        log.warning(
            "No contact or track links the labels on %s to the rest: they may be swapped",
            listing(loose),
        )
    for name, chromosomes in arm_like(fit).items():
        log.warning(
            "State %s is one step along %s, so it may only follow the arms: give them as regions=",
            name,
            listing(chromosomes),
        )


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
