"""`genofold compartments`: a contact map in, its states and affinities out."""

import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from genofold.contacts.balance import balance
from genofold.contacts.read import MapFile
from genofold.contacts.samples import on_common_bins, open_samples, pool, read_sheet
from genofold.degeco import depth as depth_analyses
from genofold.degeco.fit import Fit
from genofold.degeco.labels import arm_like
from genofold.degeco.problem import Problem
from genofold.degeco.settings import MOST_STATES, Settings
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
from genofold.workflows.compartment_outputs import fit_metrics, write_fit
from genofold.workflows.compartment_samples import compare_samples

log = logging.getLogger(__name__)

_FEWEST_READS_PER_BIN = 60
_WEAKEST_ORIENTATION = 0.2


def compartments(
    out: Path,
    contacts: str | None = None,
    samples: Path | None = None,
    resolution: Length | None = None,
    weight: str | None = None,
    chroms: Names = None,
    states: Annotated[int, Field(ge=1, le=MOST_STATES)] = 2,
    degeco: Settings = Settings(),
    genome: Path | None = None,
    track: Path | None = None,
    blacklist: Path | None = None,
    regions: Path | None = None,
    start: Sequence[Path] | Path = (),
    depth: Annotated[float, Field(gt=0, le=1)] = 1.0,
    held_out: Annotated[float, Field(ge=0, lt=1)] = 0.0,
    fdr: Annotated[float, Field(gt=0, lt=1)] = 0.05,
    seed: int = 0,
    device: str = "auto",
    logger: LoggerSettings = LoggerSettings(),
) -> Fit:
    """Fit a map, and write the fit, its tables, tracks and figures. See docs/compartments.md.

    With a sheet of `samples`, that map is their sum, and their joint fit starts from it.
    """
    if (contacts is None) == (samples is None):
        raise InputError("give either contacts= or samples=")
    if samples and (held_out or depth < 1):
        raise InputError("depth= and held_out= are for a single map, not for samples=")
    target, sheet = pick_device(device), read_sheet(samples) if samples else []
    files = open_samples(sheet, resolution) if sheet else [MapFile(str(contacts), resolution)]
    file = files[0]
    masks, parts = (read_intervals(path, file.chromosomes) for path in (blacklist, regions))
    earlier = [Fit.load(path) for path in ([start] if isinstance(start, Path) else start)]
    maps = [read_chromosomes(each, weight, chroms, degeco) for each in files]
    whole = maps[0]
    if sheet:
        maps = on_common_bins(maps, [sample.name for sample in sheet])
        whole = balance(pool(maps)) if degeco.needs_weights else pool(maps)
        if degeco.pairs == "auto" and not all(each.has_trans for each in maps):
            degeco = replace(degeco, pairs="cis")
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
    described = {
        "contacts": str(contacts or samples),
        "states": states,
        "seed": seed,
        "depth": depth,
    }
    with open_loggers(logger, out, described | {"degeco": asdict(degeco)}) as loggers:
        fit = fit_compartments(problem, target, loggers, checkpoint)
        metrics = {"fit_seconds": time.perf_counter() - began} | fit_metrics(fit, problem)
        if unseen is not None:
            metrics["held_out_log_likelihood_per_read"] = depth_analyses.held_out(fit, unseen)
        _report_labels(fit, problem)
        if sheet:
            by_sample = dict(zip(sheet, maps, strict=True))
            metrics |= compare_samples(out, by_sample, fit, problem, fdr, target)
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
