"""`genofold screen screen=compartment`"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt

from genofold.degeco.fit import Fit
from genofold.effects.comparison import Array, Origins
from genofold.effects.states import StateReader
from genofold.effects.swaps import (
    Axis,
    Insert,
    SignedAxis,
    Swaps,
    SwapSite,
    composition,
    usable_sources,
)
from genofold.errors import InputError
from genofold.files import write_table
from genofold.genome.annotations import read_bed
from genofold.genome.intervals import Interval, Length
from genofold.genome.sequence import Genome
from genofold.plots.screens import draw_composition, draw_follow_ups, draw_maps, draw_profiles
from genofold.plots.style import save
from genofold.workflows.screen_job import ScreenJob, highest

log = logging.getLogger(__name__)

MOST_SWAPS = 50_000_000
# The paper's lengths, in its bins of 4 kb: 12.8 kb sources, 0.2-51.2 kb inserts, 1.28 Mb scrambled.
_SOURCE_BINS, _SERIES_BINS, _SCRAMBLED_SHARE = 3.2, [0.05 * 2**step for step in range(9)], 0.04


@dataclass(frozen=True)
class SwapSettings:
    """`conf/screen/compartment.yaml` explains each field."""

    kind: Literal["compartment"] = "compartment"
    size: Length | None = None
    targets: PositiveInt = 9
    random_targets: bool = False
    fit: Path | None = None
    tss: Path | None = None
    top_share: Annotated[float, Field(gt=0, lt=1)] = 0.02
    follow_up: NonNegativeInt = 5
    sizes: tuple[Length, ...] | None = None
    segments: tuple[Length, ...] = (2, 4, 8, 16, 32, 64, 128, 256)
    scramble: Length | None = None


def screen_swaps(job: ScreenJob, settings: SwapSettings) -> pd.DataFrame | None:
    deployment, genome, region = job.deployment, job.deployment.genome, job.region
    geometry, stage = deployment.geometry, deployment.stage
    size = settings.size or round(_SOURCE_BINS * geometry.bin_size)
    sizes = settings.sizes
    if sizes is None:
        sizes = tuple(max(round(bins * geometry.bin_size), 1) for bins in _SERIES_BINS)
    scrambled = settings.scramble or max(round(_SCRAMBLED_SHARE * geometry.span(stage)), 4 * size)
    room = min(geometry.span(stage), genome.lengths[region.chrom])
    if min([1, *sizes, *settings.segments]) < 1 or max(size, scrambled, *sizes) > room:
        raise InputError(f"inserts and segments must be 1 to {room:,} bp long")
    if len(region) // size * settings.targets > MOST_SWAPS:
        raise InputError(f"a screen takes at most {MOST_SWAPS:,} swaps")
    tss = read_bed(settings.tss, genome.lengths) if settings.tss else None
    states = StateReader(Fit.load(settings.fit), genome.lengths) if settings.fit else None
    if states:
        states.require_anchors(oriented=True)
    sources = usable_sources(region, size, genome, geometry.grid(stage), job.observed())
    if len(sources) < 3:
        raise InputError(f"{region} has fewer than 3 usable sources of {size} bp")
    targets = _pick_targets(sources, settings, job.seed)

    def run(inserts: Sequence[Insert], description: str) -> Array:
        swaps = Swaps(deployment, targets, inserts, job.seed, states)
        identity = (deployment.output, targets, inserts, states and states.fingerprint)
        return swaps.profiles(job.run(swaps, identity, description))

    profiles = run([Insert(source) for source in sources], f"Swapping {len(sources):,} sources")
    if job.is_partial():
        return None
    bases, table = composition(sources, genome), _table(sources)
    marks_a, oriented_by = 1 - bases["at_content"].to_numpy(), "GC content"
    if tss is not None:
        sites = job.sites(table)
        plus, minus = (sites.overlap(tss[tss["strand"] == strand]) for strand in "+-")
        found = sites.overlap(tss)
        table["tss"] = np.select(
            [plus & minus, plus, minus, found], ["both", "+", "-", "unstranded"], "none"
        )
        if found.any() and not found.all():
            marks_a, oriented_by = found.astype(float), "TSSs"
    axis: Axis | SignedAxis
    if states:
        middles = np.array([(target.start + target.end) / 2 for target in targets])
        origins = Origins(np.full(len(targets), region.chrom, object), middles)
        axis = SignedAxis(np.nan_to_num(0.5 - states.share_of_a(states.anchors(origins, size))))
        metrics: dict[str, object] = {"oriented_by": "the fit"}
    else:
        axis = Axis.fit(profiles, marks_a)
        log.info("Activity is oriented by %s, with r = %.2f", oriented_by, axis.agreement)
        metrics = {"explained_variance": axis.explained, "oriented_by": oriented_by}
        metrics["orientation_pearson"] = axis.agreement
    names = [f"T{number}" for number in range(1, len(targets) + 1)]
    table.insert(3, "score", axis.activity(profiles))
    table = table.join([bases[["at_content"]], pd.DataFrame(profiles, columns=names)])
    target_table = _table(targets).assign(name=names, loading=axis.loadings)
    correlations = bases.corrwith(table["score"])

    metrics |= correlations.add_prefix("pearson/").to_dict()
    annotations = {**job.annotations, **({} if tss is None else {"TSS": tss})}
    replace(job, annotations=annotations).write(
        table, highest(table["score"], settings.top_share), metrics
    )
    write_table(job.out / "targets.tsv", target_table)
    save(draw_profiles(table, target_table), job.out / "profiles.png")
    save(draw_composition(table, correlations), job.out / "composition.png")
    if settings.follow_up:
        order, count = (
            np.argsort(-table["score"].to_numpy()),
            min(settings.follow_up, len(sources) // 2),
        )
        groups = {
            "A": [sources[i] for i in order[:count]],
            "B": [sources[i] for i in order[::-1][:count]],
        }
        segments = [segment for segment in settings.segments if segment < size]
        _follow_up(job, groups, run, axis, sizes, segments)
        _scramble(
            job,
            {"A": targets[axis.loadings.argmin()], "B": targets[axis.loadings.argmax()]},
            scrambled,
        )
    return table


def _table(intervals: Sequence[Interval]) -> pd.DataFrame:
    return pd.DataFrame(
        [(i.chrom, i.start, i.end) for i in intervals], columns=["chrom", "start", "end"]
    )


def _pick_targets(sources: Sequence[Interval], settings: SwapSettings, seed: int) -> list[Interval]:
    count = min(settings.targets, len(sources))
    if settings.random_targets:
        chosen = np.random.default_rng(seed).choice(len(sources), count, replace=False)
    else:
        chosen = (np.arange(count) + 0.5) * len(sources) // count
    return [sources[int(index)] for index in sorted(chosen)]


def _centred(interval: Interval, length: int, genome: Genome) -> Interval:
    """Slid inward at a chromosome's end, as an insert is."""
    start = (interval.start + interval.end) // 2 - length // 2
    start = max(min(start, genome.lengths[interval.chrom] - length), 0)
    return Interval(interval.chrom, start, start + length)


def _follow_up(
    job: ScreenJob,
    groups: dict[str, list[Interval]],
    run: Callable[[Sequence[Insert], str], Array],
    axis: Axis | SignedAxis,
    sizes: Sequence[int],
    segments: Sequence[int],
) -> None:
    """The strongest sources again: reversed, at other sizes, and permuted."""
    rows, inserts = [], []
    for group, sources in groups.items():
        for source in sources:
            treatments = [
                ("none", len(source), Insert(source)),
                ("reversed", len(source), Insert(source.flipped())),
                *(
                    ("size", size, Insert(_centred(source, size, job.deployment.genome)))
                    for size in sizes
                ),
                *(("permutation", segment, Insert(source, segment)) for segment in segments),
            ]
            rows += [(group, str(source), name, length) for name, length, _ in treatments]
            inserts += [insert for *_, insert in treatments]
    profiles = run(inserts, "Following up the strongest")
    table = pd.DataFrame(rows, columns=["group", "source", "treatment", "length"])
    table["activity"] = axis.activity(profiles)
    for name, chosen in (("b", axis.loadings > 0), ("a", axis.loadings <= 0)):
        table[f"impact_in_{name}"] = pd.DataFrame(profiles[:, chosen]).mean(axis=1)
    write_table(job.out / "follow_up.tsv", table)
    save(draw_follow_ups(table), job.out / "follow_up.png")


def _scramble(job: ScreenJob, targets: dict[str, Interval], length: int) -> None:
    """Shuffle the bases of a long stretch in place, at the targets most like A and most like B."""
    deployment, maps, rows = job.deployment, {}, []
    for name, target in targets.items():
        stretch = _centred(target, length, deployment.genome)
        site = SwapSite(deployment, job.device, target, length)
        bases = [Insert(stretch, segment=1).bases(deployment.genome, job.seed)]
        maps[f"target in {name}"] = site.scanner.reference[deployment.output]
        maps[f"target in {name}, scrambled"] = site.maps(bases)[0]
        rows.append((name, str(stretch), site.impacts(bases)[0]))
    write_table(
        job.out / "scrambled.tsv", pd.DataFrame(rows, columns=["compartment", "region", "impact"])
    )
    save(draw_maps(maps, deployment.geometry.span(deployment.stage)), job.out / "scrambled.png")
