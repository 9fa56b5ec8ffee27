"""`genofold score`"""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt

from genofold.cache import content_digest, digest
from genofold.degeco.fit import Fit
from genofold.effects.journal import Journal, Split
from genofold.effects.scores import GeneChange, compare_with_measured, gene_changes
from genofold.effects.states import StateReader, Switch
from genofold.effects.variants import Effect, control_scores, score_allele
from genofold.errors import InputError
from genofold.files import write_json, write_table
from genofold.genome.annotations import lift, read_bed
from genofold.genome.chromosomes import find_position
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome
from genofold.genome.variants.alleles import Allele
from genofold.genome.variants.events import Phasing, read_variants
from genofold.genome.variants.records import Record
from genofold.genome.variants.vcf import Selection
from genofold.hardware import pick_device
from genofold.orca.deployment import Deployment
from genofold.workflows.score_outputs import export_alleles, read_measured, report_events

log = logging.getLogger(__name__)

_GENES_FOR_AN_EVENT, _GENES_IN_A_CELL = 20, 3


@dataclass
class _Scorer:
    """Scores one event. It keeps the best events' maps, to spare predicting them again."""

    deployment: Deployment
    events: Sequence[Allele]
    phasing: Phasing | None
    genes: pd.DataFrame | None
    shifts: Sequence[int]
    controls: int
    seed: int
    top: int
    states: StateReader | None
    best: dict[int, Effect] = field(default_factory=dict)

    def allele(self, index: int) -> Allele:
        return self.phasing.in_context(self.events[index]) if self.phasing else self.events[index]

    def effect(self, device: str, index: int) -> Effect:
        deployment = self.deployment
        return self.best.get(index) or score_allele(
            deployment.on(device), self.allele(index), deployment.output, self.shifts
        )

    def __call__(self, device: str, index: int) -> dict[str, Any]:
        predictor, allele = self.deployment.on(device), self.events[index]
        try:
            effect = self.effect(device, index)
        except InputError as error:
            return {"status": str(error)}
        ranked = sorted((self.best | {index: effect}).items(), key=lambda e: -e[1].scores["score"])
        self.best = dict(ranked[: self.top])
        result: dict[str, Any] = {"status": "scored", **effect.scores}
        if self.controls:
            # Seeded by the allele, so that its controls do not depend on the rest of the file.
            rng = np.random.default_rng([self.seed, int(digest(allele.haplotype), 16)])
            output = self.deployment.output
            null = control_scores(predictor, allele, self.controls, rng, output, self.shifts)
            result["percentile"] = 100 * np.less(null, result["score"]).mean() if null else np.nan
        if self.genes is not None:
            changes = [c for site in effect.comparisons for c in gene_changes(site, self.genes)]
            largest = {c.gene: c for c in sorted(changes, key=lambda change: change.change)}
            ordered = sorted(largest.values(), key=lambda change: -change.change)
            result["genes"] = [asdict(change) for change in ordered[:_GENES_FOR_AN_EVENT]]
        if (
            self.states is not None
            and (switches := self.states.switches(effect.comparisons)) is not None
        ):
            result["switches"] = [asdict(s) | {"genes": self._genes_in(s)} for s in switches]
            result["switched_bp"] = sum(switch.end - switch.start for switch in switches)
        return result

    def _genes_in(self, switch: Switch) -> str:
        region = Haplotype.of(Interval(switch.chrom, switch.start, switch.end))
        return "" if self.genes is None else ",".join(lift(self.genes, region)["name"].unique())


def score(
    model: Path,
    genome: Path,
    variants: str | Path | dict[str, str],
    out: Path,
    stage: int | None = None,
    cell_type: str | None = None,
    sample: str | None = None,
    filtered: bool = False,
    phased: bool = False,
    genes: Path | None = None,
    fit: Path | None = None,
    shifts: Sequence[int] = (0,),
    controls: NonNegativeInt = 0,
    top: NonNegativeInt = 5,
    viewpoint: str | None = None,
    measured: Path | None = None,
    export: Literal["windows", "chromosomes"] | None = None,
    split: Split = Split(),
    seed: NonNegativeInt = 0,
    device: str = "auto",
    precision: str = "auto",
) -> pd.DataFrame:
    """Write `scores.tsv`, highest score first, and a report of the `top` events.

    The same call again goes on where it stopped. `conf/score.yaml` explains each argument.
    """
    deployment = Deployment(model, Genome(genome), stage, cell_type, precision, preferred=(2, 1))
    pick_device(device)
    lengths, span = deployment.genome.lengths, deployment.geometry.span(deployment.stage)
    records = read_variants(variants, deployment.genome, Selection(sample, filtered))
    if phased and not any(record.phases for record in records):
        raise InputError(
            "phased=true needs a VCF with phased genotypes, and sample= if it has several"
        )
    features = None if genes is None else _named(read_bed(genes, lengths))
    states = None if fit is None else StateReader(Fit.load(fit), lengths)
    if states:
        states.require_anchors()
    changes = None if measured is None else read_measured(measured)
    locus = None if viewpoint is None else find_position(viewpoint, lengths)
    events = list(dict.fromkeys(record.allele for record in records if record.allele))
    log.info("Records: %d. Events to score: %d", len(records), len(events))

    phasing = Phasing(records, lengths, span) if phased else None
    deployment.on(device)
    shifts = list(shifts or [0])
    scorer = _Scorer(deployment, events, phasing, features, shifts, controls, seed, top, states)
    inputs = [digest((record.allele, phased and record.phases)) for record in records]
    settings = (
        deployment.output,
        genes and content_digest(genes),
        shifts,
        controls,
        seed,
        states and states.fingerprint,
    )
    journal = Journal(out, digest((deployment.fingerprint, inputs, settings)), len(events), split)
    journal.complete(scorer, device, "Scoring")

    names = _event_names(events)
    results, gene_rows, switches = _collect(journal, names)
    table = _table(records, dict(zip(events, names, strict=True)), results, split.shard == 0)
    write_table(out / "scores.tsv", table)
    if features is not None:
        write_table(out / "genes.tsv", gene_rows)
    if states is not None:
        write_table(out / "switches.tsv", switches)
    if changes is not None:
        column = f"insulation_{deployment.geometry.finest_span(deployment.stage)}"
        both = table.merge(changes, on="id").drop_duplicates("event")
        agreement = compare_with_measured(
            both.get(column, np.nan * both["measured"]), both["measured"]
        )
        write_json(
            out / "metrics.json", {f"insulation/{k}": v for k, v in asdict(agreement).items()}
        )
    scored = table[table["status"] == "scored"]["event"].unique()
    indices = {name: index for index, name in enumerate(names)}
    if export:
        alleles = ((name, scorer.allele(indices[name])) for name in scored)
        export_alleles(out / "alleles.fa", alleles, deployment.on(device), export == "chromosomes")
    effects = ((name, scorer.effect(device, indices[name])) for name in scored[:top])
    report_events(out, table, effects, deployment.output, features, locus)
    log.info("Scored %d of %d records", (table["status"] == "scored").sum(), len(table))
    return table


def _named(features: pd.DataFrame) -> pd.DataFrame:
    places = (
        features["chrom"] + ":" + features["start"].astype(str) + "-" + features["end"].astype(str)
    )
    return features.assign(name=features["name"].mask(features["name"].isin(["", "."]), places))


def _event_names(events: Sequence[Allele]) -> list[str]:
    """Different alleles of one kind at one place are told apart by a mark of their sequence."""
    counts = Counter(event.name for event in events)
    return [
        event.name + f" #{digest(event.haplotype)[:6]}" * (counts[event.name] > 1)
        for event in events
    ]


def _collect(journal: Journal, names: Sequence[str]) -> tuple[pd.DataFrame, ...]:
    """A row for each event, for each gene of each event, and for each region that it switches."""
    columns: dict[str, np.ndarray] = {"status": np.full(len(names), None)}
    gene_rows, switch_rows = [], []
    for index, result in journal.results():
        if (changes := result.get("genes")) is not None:
            gene_rows += [{"event": names[index], **change} for change in changes]
            result["genes"] = ",".join(change["gene"] for change in changes[:_GENES_IN_A_CELL])
        if (found := result.get("switches")) is not None:
            switch_rows += [{"event": names[index], **switch} for switch in found]
            kinds = sorted({f"{switch['before']} to {switch['after']}" for switch in found})
            result["switches"] = ", ".join(kinds) or "none"
        for key, value in result.items():
            if key not in columns:
                columns[key] = np.full(len(names), None if isinstance(value, str) else np.nan)
            columns[key][index] = value
    genes = pd.DataFrame(gene_rows, columns=["event", *(f.name for f in fields(GeneChange))])
    results = pd.DataFrame({"event": names, "score": np.nan, **columns}).dropna(subset="status")
    switches = pd.DataFrame(
        switch_rows, columns=["event", *(f.name for f in fields(Switch)), "genes"]
    )
    order: dict[str, Any] = {"by": ["change", "event"], "ascending": [False, True]}
    return results, genes.sort_values(**order), switches.sort_values(**order)


def _table(
    records: Sequence[Record], names: Mapping[Allele, str], results: pd.DataFrame, unscorable: bool
) -> pd.DataFrame:
    """The records of this shard's events, and if asked, those that have no allele."""
    rows = pd.DataFrame(
        [(r.id, names[r.allele] if r.allele else "", r.reason, r.line) for r in records],
        columns=["id", "event", "reason", "line"],
    )
    table = rows.merge(results.astype({"event": rows["event"].dtype}), "left", on="event")
    if unscorable:
        table["status"] = table["status"].mask(table["event"] == "", table["reason"])
    table = table.dropna(subset="status").drop(columns="reason")
    first = [
        name
        for name in ("id", "event", "status", "score", "percentile", "genes", "switches")
        if name in table
    ]
    table = table[[*first, *table.columns.difference(first, sort=False)]]
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)
