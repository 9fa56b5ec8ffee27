"""`genofold compartments`: a contact map in, its states and affinities out."""

import logging
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from genofold.contacts.read import MapFile
from genofold.degeco import depth as depth_analyses
from genofold.degeco.fit import Fit
from genofold.degeco.labels import arm_like
from genofold.degeco.problem import Problem
from genofold.degeco.settings import Settings
from genofold.errors import InputError, listing
from genofold.genome.annotations import read_intervals
from genofold.genome.intervals import Length
from genofold.hardware import pick_device
from genofold.training.degeco import fit_compartments
from genofold.training.loggers import LoggerSettings, log_results, open_loggers
from genofold.workflows.compartment_inputs import (
    Names,
    orienting_track,
    read_chromosomes,
    without_empty,
)
from genofold.workflows.compartment_outputs import write_fit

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
    depth: Annotated[float, Field(gt=0, le=1)] = 1.0,
    held_out: Annotated[float, Field(ge=0, lt=1)] = 0.0,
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
    unseen = None
    if held_out or depth < 1:
        problem, unseen = depth_analyses.thinned(problem, depth, held_out)

    began, checkpoint = time.perf_counter(), out / "search.safetensors"
    _check_depth(problem)
    described = {"contacts": contacts, "states": states, "seed": seed, "depth": depth}
    with open_loggers(logger, out, described | {"degeco": asdict(degeco)}) as loggers:
        fit = fit_compartments(problem, target, loggers, checkpoint)
        metrics = {"fit_seconds": time.perf_counter() - began} | _metrics(fit, problem)
        if unseen is not None:
            metrics["held_out_log_likelihood_per_read"] = depth_analyses.held_out(fit, unseen)
        _report_labels(fit, problem)
        figures = write_fit(out, fit, problem, whole, allowed, metrics)
        log_results(loggers, metrics, figures)
    checkpoint.unlink(missing_ok=True)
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
