"""`genofold screen screen=mutagenesis`"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from genofold.contacts.targets import Targets
from genofold.effects.enrichment import Mask, Sites, motif_enrichment, pile_up
from genofold.effects.mutagenesis import Design, Mutagenesis
from genofold.errors import InputError, require_file
from genofold.files import write_table
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval, Length
from genofold.genome.motifs import Motif, read_motifs
from genofold.genome.signals import BigWig
from genofold.plots.screens import (
    draw_agreement,
    draw_maps,
    draw_motif_enrichment,
    draw_site_scores,
)
from genofold.plots.style import save
from genofold.workflows.screen_job import ScreenJob, highest

log = logging.getLogger(__name__)

_MOTIFS_PILED = 3
_SPECIFIC = 1.5
"""A site is specific to a cell type if it scores this many times as high as in any other."""


@dataclass(frozen=True)
class CtcfFilter:
    """Which sites are too close to CTCF to say anything about other motifs."""

    motif: str | None = "CTCF"
    within: Length = 200
    log_odds: float = 6
    signal: Path | None = None
    fold: float = 4


@dataclass(frozen=True)
class MutagenesisSettings:
    """`conf/screen/mutagenesis.yaml` explains each field."""

    kind: Literal["mutagenesis"] = "mutagenesis"
    design: Design = field(default_factory=Design)
    method: Literal["multiplexed", "single", "both"] = "multiplexed"
    top_share: Annotated[float, Field(gt=0, lt=1)] = 0.005
    min_score: float = 0.01
    motifs: Path | None = None
    match: float = 12
    pile_up_match: float = 10
    ctcf: CtcfFilter = field(default_factory=CtcfFilter)
    compare: dict[str, Path] = field(default_factory=dict)


def screen_mutagenesis(job: ScreenJob, settings: MutagenesisSettings) -> pd.DataFrame | None:
    deployment, region, size = job.deployment, job.region, settings.design.site_size
    methods = {"multiplexed": [True], "single": [False], "both": [True, False]}[settings.method]
    screens = [Mutagenesis(deployment, region, settings.design, m, job.seed) for m in methods]
    motifs = read_motifs(settings.motifs) if settings.motifs else []
    ctcf = _find_ctcf(motifs, settings.ctcf)
    signal = (
        BigWig(settings.ctcf.signal, deployment.genome.lengths) if settings.ctcf.signal else None
    )
    starts = region.start + size * np.arange(screens[0].sites)
    others = {name: _read_scores(path, region, starts) for name, path in settings.compare.items()}
    observed = job.observed()

    results = [
        job.run(screen, (settings.design, multiplex), f"Mutating {screen.sites:,} sites")
        for screen, multiplex in zip(screens, methods, strict=True)
    ]
    if job.is_partial():
        return None
    scores, *single = map(Mutagenesis.scores, screens, results)
    cell_types = deployment.model.blueprint.cell_types
    by_cell_type = dict(zip(cell_types, scores.T, strict=True)) | others
    table = pd.DataFrame({"chrom": region.chrom, "start": starts, "end": starts + size})
    table["score"] = scores[:, deployment.output]
    if single:
        table["single_score"] = single[0][:, deployment.output]
    columns = {cell_types[0]: "score"}
    if len(by_cell_type) > 1:
        columns = {name: f"score_{name}" for name in by_cell_type}
        table = table.assign(**{columns[name]: values for name, values in by_cell_type.items()})
    table = table.dropna(subset="score", ignore_index=True)
    if table.empty:
        raise InputError(f"every site of {region} holds an N")

    tops = {
        name: highest(table[column], settings.top_share)
        & (table[column] > settings.min_score).to_numpy()
        for name, column in columns.items()
    }
    top, sites, metrics = tops[cell_types[deployment.output]], job.sites(table), {}
    if single:
        metrics["single_site_pearson"] = float(table["score"].corr(table["single_score"]))
        save(draw_agreement(table, metrics["single_site_pearson"]), job.out / "agreement.png")
    job.write(table, top, metrics)
    save(draw_site_scores(table.fillna(0), columns, job.annotations), job.out / "scores.png")
    piles = {"top sites": sites[top]}
    if motifs:
        strong = {
            name: (table[column] > settings.min_score).to_numpy()
            for name, column in columns.items()
        }
        far = _far_from_ctcf(sites, np.any(list(strong.values()), 0), ctcf, signal, settings.ctcf)
        groups = {name: chosen & far for name, chosen in strong.items()}
        for name, column in columns.items() if len(columns) > 1 else ():
            rest = table[list(columns.values())].drop(columns=column).max(axis=1)
            groups[f"{name} only"] = groups[name] & (table[column] > _SPECIFIC * rest).to_numpy()
        piles |= _analyse_motifs(job, sites, groups, motifs, settings)
    if observed is not None:
        _draw_pile_ups(job, piles, observed)
    return table


def _find_ctcf(motifs: Sequence[Motif], settings: CtcfFilter) -> list[Motif]:
    if not motifs or settings.motif is None:
        return []
    found = [motif for motif in motifs if settings.motif.lower() in motif.name.lower().split()]
    if not found:
        log.info("No motif is named %s, so no site is left out for being near one", settings.motif)
    return found


def _read_scores(path: Path, region: Interval, starts: np.ndarray) -> np.ndarray:
    """Another screen's scores of the same sites."""
    require_file(path, "table of scores")
    try:
        table = pd.read_table(path, usecols=["chrom", "start", "score"], dtype={"chrom": str})
        own = table[table["chrom"] == region.chrom].set_index("start")["score"].reindex(starts)
    except ValueError as error:
        raise InputError(f"{path} is not the scores.tsv of a screen: {error}") from error
    if own.isna().all():
        raise InputError(f"{path} has none of the sites of {region}")
    return np.asarray(own, float)


def _far_from_ctcf(
    sites: Sites,
    candidates: Mask,
    motifs: Sequence[Motif],
    signal: BigWig | None,
    settings: CtcfFilter,
) -> Mask:
    far = candidates.copy()
    if motifs:
        far[far] = sites[far].best_log_odds(motifs, settings.within).max(0) < settings.log_odds
    if signal is not None:
        windows = (Interval(sites.chrom, at, at + sites.size) for at in sites.starts[far].tolist())
        far[far] = [not signal.on(Haplotype.of(w), sites.size)[0] >= settings.fold for w in windows]
    return far


def _analyse_motifs(
    job: ScreenJob,
    sites: Sites,
    groups: Mapping[str, Mask],
    motifs: Sequence[Motif],
    settings: MutagenesisSettings,
) -> dict[str, Sites]:
    """Write the enrichments, and return the matching sites of the most enriched motifs."""
    enrichment = motif_enrichment(sites, groups, motifs, settings.match, job.seed)
    write_table(job.out / "motifs.tsv", enrichment)
    if enrichment["t"].isna().all():
        log.warning("Too few sites score above min_score=%g to test motifs", settings.min_score)
        return {}
    save(draw_motif_enrichment(enrichment), job.out / "motifs.png")
    cell_type = job.deployment.model.blueprint.cell_types[job.deployment.output]
    strong = sites[groups[cell_type]]
    odds = strong.best_log_odds(motifs)
    best = pd.DataFrame(odds.T, columns=[motif.name for motif in motifs])
    place = pd.DataFrame(
        {"chrom": strong.chrom, "start": strong.starts, "end": strong.starts + strong.size}
    )
    write_table(job.out / "site_motifs.tsv", place.join(best))
    enriched = enrichment.loc[
        (enrichment["cell_type"] == cell_type) & (enrichment["t"] > 0), "motif"
    ]
    matches = dict(zip(best.columns, odds > settings.pile_up_match, strict=True))
    return {name: strong[matches[name]] for name in enriched[:_MOTIFS_PILED]}


def _draw_pile_ups(job: ScreenJob, piles: Mapping[str, Sites], observed: Targets) -> None:
    geometry, stage = job.deployment.geometry, job.deployment.stage
    size, bins = geometry.bin_sizes(stage)[-1], geometry.map_size
    maps = {
        f"{name} ({len(s.starts)})": pile_up(s, observed, size, bins) for name, s in piles.items()
    }
    save(draw_maps(maps, size * bins), job.out / "pile_ups.png")
