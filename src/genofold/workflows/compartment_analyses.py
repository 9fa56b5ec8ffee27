"""The commands that examine a finished fit."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt

from genofold.contacts.cells import read_cells
from genofold.contacts.matrix import ContactMap
from genofold.contacts.read import MapFile
from genofold.contacts.write import write_cooler
from genofold.degeco import labels as state_labels
from genofold.degeco.chromosomes import affinities_by_chromosome, chromosome_map
from genofold.degeco.fit import Fit
from genofold.degeco.generate import probability_map, sample_map, with_affinities, with_states
from genofold.degeco.marks import Classification, classify, even_chromosomes, marked_bins
from genofold.degeco.mixing import GROUPS, Mixing, groups_by_state, mixing, profiles
from genofold.degeco.quality import correlations
from genofold.degeco.search import solve
from genofold.degeco.settings import Settings
from genofold.errors import InputError, listing
from genofold.files import write_json, write_table
from genofold.genome.binned import read_labels, read_track
from genofold.genome.chromosomes import find_chromosome, find_region
from genofold.genome.intervals import Length
from genofold.hardware import pick_device
from genofold.plots import compartment_analyses as plots
from genofold.plots.compartments import affinities_figure
from genofold.plots.style import save
from genofold.workflows.compartment_inputs import Names

log = logging.getLogger(__name__)

Matrix = Sequence[Sequence[float]]


def quality(
    fit: Path,
    contacts: str,
    out: Path,
    samples: NonNegativeInt = 20,
    track: Path | None = None,
    labels: Path | None = None,
    seed: NonNegativeInt = 0,
) -> pd.DataFrame:
    """The fit's correlation with its map, and its agreement with another tool's calls."""
    fitted, counts = _open(fit, contacts)
    metrics: dict[str, float] = {}
    if track is not None:
        values = read_track(track, fitted.chromosomes, fitted.resolution)
        found = state_labels.correlations(fitted.state_probabilities, values)
        metrics |= {f"track_correlation/{n}": r for n, r in zip(fitted.names, found, strict=True)}
    if labels is not None:
        given = read_labels(labels, fitted.chromosomes, fitted.resolution)
        shared, agreement = state_labels.agreement(fitted, given)
        write_table(out / "labels.tsv", shared)
        metrics |= {f"labels/{key}": value for key, value in agreement.items()}
    table = correlations(fitted, counts, samples, seed)
    write_table(out / "quality.tsv", table)
    _write_metrics(out, table[["spearman", "ceiling"]].mean().to_dict() | metrics)
    save(plots.quality_figure(table), out / "quality.png")
    return table


def affinities(
    fit: Path, contacts: str, out: Path, degeco: Settings = Settings(), device: str = "auto"
) -> pd.DataFrame:
    """Affinities in cis, in trans and by chromosome; chromosome contacts; the states' spread."""
    solver = partial(solve, device=pick_device(device))
    fitted, counts = _open(fit, contacts)
    joint = pd.concat(_entries(fitted, "all", *each) for each in fitted.affinities.items())
    metrics = {f"{kind}/{a}/{b}": value for _, kind, a, b, value in joint.to_numpy()}
    tables = [joint]
    save(affinities_figure(fitted), out / "affinities.png")
    if fitted.layout.cis and (alone := affinities_by_chromosome(fitted, counts, degeco, solver)):
        tables += [_entries(fitted, name, "cis", weights) for name, weights in alone.items()]
        for (a, b), values in pd.concat(tables[1:]).groupby(["state", "partner"])["affinity"]:
            metrics[f"by_chromosome/mean/{a}/{b}"] = values.mean()
            metrics[f"by_chromosome/sd/{a}/{b}"] = values.std()
        save(plots.chromosome_affinities_figure(fitted, alone), out / "by_chromosome.png")
    if fitted.layout.trans:
        metrics["chromosome_map/spearman"] = _write_chromosome_map(out, fitted, counts)
    table = pd.concat(tables, ignore_index=True)
    write_table(out / "affinities.tsv", table)
    _write_distributions(out, fitted)
    _write_metrics(out, metrics)
    return table


def _entries(fit: Fit, chrom: str, kind: str, weights: np.ndarray) -> pd.DataFrame:
    upper = np.triu_indices(fit.states)
    state, partner = (np.array(fit.names)[side] for side in upper)
    labels = {"chrom": chrom, "pairs": kind, "state": state, "partner": partner}
    return pd.DataFrame(labels | {"affinity": weights[upper]})


def _write_chromosome_map(out: Path, fit: Fit, counts: ContactMap) -> float:
    whole, names = chromosome_map(fit, counts), list(fit.chromosomes)
    upper = np.triu_indices(len(names), 1)
    pairs = {"chrom1": np.array(names)[upper[0]], "chrom2": np.array(names)[upper[1]]}
    values = {"observed": whole.observed[upper], "modelled": whole.modelled[upper]}
    write_table(out / "chromosome_map.tsv", pd.DataFrame(pairs | values))
    save(plots.chromosome_map_figure(names, whole), out / "chromosome_map.png")
    return whole.spearman


def _write_distributions(out: Path, fit: Fit) -> None:
    states = pd.DataFrame(fit.state_probabilities[fit.usable], columns=fit.names)
    spread = states.describe().T.join(states.corr().add_prefix("r_"))
    write_table(out / "distributions.tsv", spread.reset_index(names="state"))
    save(plots.distributions_figure(fit, states.corr().to_numpy()), out / "distributions.png")


def histone_marks(
    fits: Sequence[Path] | Path,
    marks: Mapping[str, Path] | Sequence[Path],
    out: Path,
    test: Names = None,
    threshold: float = 0.6,
    seed: NonNegativeInt = 0,
) -> Classification:
    """Marks by state, and a classifier of states that is tested on other chromosomes."""
    loaded = [Fit.load(path) for path in ([fits] if isinstance(fits, Path) else fits)]
    files = marks if isinstance(marks, Mapping) else {path.name: path for path in marks}
    if not loaded or not files or len(files) < len(marks):
        raise InputError("give at least one fit, and marks whose names differ")
    binned = [
        {
            name: read_track(path, each.chromosomes, each.resolution, 0)
            for name, path in files.items()
        }
        for each in loaded
    ]
    bins = marked_bins(loaded, binned, threshold)
    lengths = {name: size for each in loaded for name, size in each.chromosomes.items()}
    asked = test.split(",") if isinstance(test, str) else test or even_chromosomes(list(lengths))
    tested = [find_chromosome(name, lengths) for name in asked]
    write_table(out / "marks.tsv", bins.summary())
    save(plots.marks_figure(loaded[0], bins), out / "marks.png")
    log.info("Testing on %s", listing(tested))
    result = classify(bins, tested, seed)
    confusion = pd.DataFrame(result.confusion, result.names, result.names).add_prefix("predicted_")
    write_table(out / "confusion.tsv", confusion.reset_index(names="state"))
    save(plots.confusion_figure(result), out / "confusion.png")
    keys = ("accuracy", "balanced_accuracy", "largest_class", "train_bins", "c", "l1_ratio")
    _write_metrics(
        out, {k: getattr(result, k) for k in keys} | {"test_bins": int(result.confusion.sum())}
    )
    return result


def state_mixing(
    fit: Path,
    contacts: str,
    cells: Path,
    chrom: str,
    out: Path,
    pair: tuple[str, str] | None = None,
    purity: float = 0.7,
    groups: Path | None = None,
    min_distance: Length = 2_000_000,
    min_reads: int = 5,
    simulations: int = 1000,
    seed: NonNegativeInt = 0,
) -> Mixing:
    """The mixing log ratio of single cells, beside both simulated scenarios."""
    fitted, bulk = _open(fit, contacts)
    chrom = find_chromosome(chrom, fitted.chromosomes)
    if groups is not None:
        given = read_labels(groups, fitted.chromosomes, fitted.resolution)[fitted.extents[chrom]]
        members = given == np.array(GROUPS)[:, None]
    else:
        first, second = map(fitted.state_index, pair or (fitted.names[0], fitted.names[-1]))
        if first == second or not 0.6 < purity <= 1:
            raise InputError("mixing needs two different states, and a purity above 0.6, up to 1")
        members = groups_by_state(fitted, chrom, (first, second), purity)
    expected = profiles(bulk, chrom, members, min_distance)
    singles = read_cells(cells, chrom, fitted.chromosomes[chrom], fitted.resolution)
    result = mixing(expected, singles, min_reads, simulations, seed)
    write_table(out / "cells.tsv", result.cells)
    simulated = {"within_cells": result.within_cells, "between_cells": result.between_cells}
    write_table(out / "simulated.tsv", pd.DataFrame(simulated))
    sizes = {f"bins/{name}": int(own.sum()) for name, own in zip(GROUPS, members, strict=True)}
    _write_metrics(out, sizes | result.tests())
    save(plots.mixing_figure(result), out / "mixing.png")
    return result


def generate(
    fit: Path,
    out: Path,
    reads: int | None = None,
    region: Sequence[str] | str = (),
    state: Sequence[float] | str | None = None,
    cis_weights: Matrix | None = None,
    trans_weights: Matrix | None = None,
    seed: NonNegativeInt = 0,
) -> ContactMap:
    """A cooler of the fit's probabilities, or of reads drawn from them, after any edits."""
    edited, regions = Fit.load(fit), [region] if isinstance(region, str) else region
    if bool(regions) != (state is not None):
        raise InputError("region= and state= go together")
    if isinstance(state, str):
        state = np.eye(edited.states)[edited.state_index(state)].tolist()
    for text in regions:
        edited = with_states(edited, find_region(text, edited.chromosomes), state or ())
    for kind, rows in (("cis", cis_weights), ("trans", trans_weights)):
        if rows is not None:
            edited = with_affinities(edited, kind, rows)
    rng = np.random.default_rng(seed)
    contacts = probability_map(edited) if reads is None else sample_map(edited, reads, rng)
    write_cooler(out / "contacts.cool", contacts)
    edited.save(out / "edited_fit.npz")
    return contacts


def _open(fit: Path, contacts: str) -> tuple[Fit, ContactMap]:
    """A fit, and the counts on its bins with its biases as their weights."""
    fitted = Fit.load(fit)
    counts = fitted.aligned(MapFile(contacts, fitted.resolution).raw())
    return fitted, replace(counts, weights=1 / fitted.biases)


def _write_metrics(out: Path, metrics: Mapping[str, float]) -> None:
    write_json(out / "metrics.json", metrics)
    log.info("%s", "\n".join(f"{key}: {value:.4g}" for key, value in metrics.items()))
