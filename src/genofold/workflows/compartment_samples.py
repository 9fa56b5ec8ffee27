"""`genofold compartments samples=SHEET.tsv`, after the fit of the pooled map."""

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from genofold.contacts.matrix import ContactMap
from genofold.contacts.samples import Sample
from genofold.contacts.subset import select_chromosomes
from genofold.degeco.differences import Differences, compare_conditions
from genofold.degeco.fit import Fit, bin_table
from genofold.degeco.joint import fit_jointly
from genofold.degeco.problem import Problem
from genofold.errors import listing
from genofold.files import write_table
from genofold.plots.differences import draw_differences
from genofold.plots.style import save
from genofold.workflows.compartment_outputs import fit_metrics, write_fit

log = logging.getLogger(__name__)

LARGE = 0.25
"""Without replicates, regions are listed from this difference in probability."""


def compare_samples(
    out: Path,
    maps: Mapping[Sample, ContactMap],
    pooled: Fit,
    problem: Problem,
    fdr: float,
    device: torch.device,
) -> dict[str, float]:
    """Write each sample's fit, and the differences between the conditions."""
    problems = []
    for contacts in maps.values():
        own = select_chromosomes(contacts, list(pooled.chromosomes))
        weights = np.where(problem.contacts.weights > 0, own.weights, np.nan)
        problems.append(replace(problem, contacts=replace(own, weights=weights)))
    sizes = Counter(sample.condition for sample in maps)
    log.info("Fitting jointly: %s", listing(f"{size} of {name}" for name, size in sizes.items()))
    fits = fit_jointly(problems, pooled, device)
    for sample, fit, part in zip(maps, fits, problems, strict=True):
        folder = out / "samples" / sample.folder
        write_fit(folder, fit, part, part.contacts, part.contacts, fit_metrics(fit, part))
    conditions = [sample.condition for sample in maps]
    if len(set(conditions)) < 2:
        log.info("All samples are of one condition, so nothing is compared")
        return {}
    differences = compare_conditions(
        np.array([fit.state_probabilities for fit in fits]),
        np.array([part.observed.totals.by_bin for part in problems]),
        conditions,
    )
    table = _table(pooled, differences, fdr)
    regions = _regions(table)
    write_table(out / "differences.tsv", table)
    write_table(out / "regions.tsv", regions)
    save(draw_differences(table, regions, differences.conditions, pooled), out / "differences.png")
    if tested := int(table["q_value"].notna().sum()):
        log.info("%d regions differ, at a false discovery rate of %g", len(regions), fdr)
    else:
        log.warning(
            "No condition has replicates, so nothing is tested and q_value is empty. "
            "The %d regions differ by %g or more, assuming that each map stands for its condition",
            *(len(regions), LARGE),
        )
    called = int((table["status"] == "differs").sum())
    return {"tested_bins": tested, "differing_bins": called, "regions": len(regions)}


def _table(pooled: Fit, differences: Differences, fdr: float) -> pd.DataFrame:
    effects, q_values = differences.effects, differences.q_values
    statuses = {
        "masked": np.isnan(effects),
        "differs": q_values <= fdr,
        "no evidence": q_values > fdr,
        "large, untested": effects >= LARGE,
    }
    table = bin_table(pooled.chromosomes, pooled.resolution).assign(
        q_value=q_values,
        p_value=differences.p_values,
        difference=effects,
        status=np.select(list(statuses.values()), list(statuses), "untested"),
    )
    # The first of the states that differ most, since with two both differ alike.
    state = np.ptp(differences.means, axis=0).round(9).argmax(1)
    highest = differences.means[:, np.arange(len(state)), state].argmax(0)
    table["state"] = np.where(np.isnan(effects), "", np.array(pooled.names)[state])
    table["highest_in"] = np.where(np.isnan(effects), "", np.array(differences.conditions)[highest])
    for condition, means in zip(differences.conditions, differences.means, strict=True):
        for name, values in zip(pooled.names, means.T, strict=True):
            table[f"p_{name}/{condition}"] = values.clip(0, 1)
    return table


def _regions(table: pd.DataFrame) -> pd.DataFrame:
    """Runs of bins that differ in the same direction."""
    keys = table[["chrom", "status", "state", "highest_in"]]
    runs = (keys != keys.shift()).any(axis=1).cumsum()
    chosen = table[table["status"].isin(["differs", "large, untested"])]
    how = {"chrom": "first", "start": "min", "end": "max", "q_value": "min", "difference": "mean"}
    return chosen.groupby(runs).agg(how | dict.fromkeys(["status", "state", "highest_in"], "first"))
