"""What `genofold score` reads and writes besides its variants and its table."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from genofold.effects.comparison import Comparison, sites
from genofold.effects.scores import gene_changes, virtual_4c
from genofold.effects.variants import Effect
from genofold.errors import InputError
from genofold.files import atomic, write_table
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import format_length
from genofold.genome.sequence import fasta_record
from genofold.genome.variants.alleles import Allele
from genofold.orca.predictor import Predictor
from genofold.orca.windows import window_start
from genofold.plots.report import Section, write_report
from genofold.plots.style import save
from genofold.plots.variants import draw_comparison, draw_references, draw_virtual_4c
from genofold.tables import read_table

_ROWS_IN_THE_REPORT, _BREAKPOINTS_IN_THE_REPORT = 30, 2
_LEAD = (
    "These are a model's predictions, not measurements. The score is the root mean square change "
    "of log fold contacts around a variant's most affected breakpoint, averaged over the levels."
)


def read_measured(path: Path) -> pd.DataFrame:
    """Columns `id` and `measured`, from a table with `id` and `insulation`."""
    rows = []
    for line, row in read_table(path, "table of measurements", ("id", "insulation")):
        text = row.get("insulation", "")
        try:
            rows.append((row["id"], np.nan if text.lower() in ("", "na", ".") else float(text)))
        except (KeyError, ValueError):
            raise InputError(
                f"{path}, line {line}: {text!r} is not a number such as -0.25"
            ) from None
    return pd.DataFrame(rows, columns=["id", "measured"])


def export_alleles(
    path: Path, alleles: Iterable[tuple[str, Allele]], predictor: Predictor, whole: bool
) -> None:
    """Each derivative chromosome, or the window around each breakpoint, as a FASTA record."""
    geometry, stage = predictor.geometry, predictor.stage
    with atomic(path) as partial, partial.open("w", encoding="utf-8") as fasta:
        for name, allele in alleles:
            parts = [Haplotype.of(*molecule) for molecule in allele.haplotype.molecules]
            if not whole:
                parts = [
                    molecule.window(max(start, 0), min(start + geometry.span(stage), len(molecule)))
                    for molecule, point in sites(allele, predictor)
                    for start in [window_start(point, len(molecule), geometry, stage)]
                ]
            for number, part in enumerate(parts, 1):
                title = f"{name.replace(' ', '_')}/{number} {str(part)[:500]}"
                fasta.write(fasta_record(title, part.bases(predictor.genome)))


def report_events(
    out: Path,
    table: pd.DataFrame,
    effects: Iterable[tuple[str, Effect]],
    output: int,
    genes: pd.DataFrame | None,
    viewpoint: tuple[str, int] | None,
) -> None:
    """Figures, the maps behind them and a virtual 4C for each event, and one page of it all."""
    shown = table.filter(["id", "event", "status", "score", "percentile", "genes", "switches"])
    statuses = table["status"].str.replace(r"^REF .*", "REF differs from the genome", regex=True)
    sections = [
        Section("Highest scores", "", table=shown.head(_ROWS_IN_THE_REPORT)),
        Section("Records", "", table=statuses.value_counts().head(20).reset_index()),
    ]
    for rank, (name, effect) in enumerate(effects, 1):
        for number, comparison in enumerate(effect.comparisons[:_BREAKPOINTS_IN_THE_REPORT], 1):
            # Files are named by rank, so that no text of the user's becomes a path.
            stem = out / "events" / f"{rank}_breakpoint{number}"
            save(draw_comparison(comparison, genes), figure := stem.with_suffix(".png"))
            _save_maps(comparison, stem.with_suffix(".npz"))
            text = f"Score {effect.scores['score']:.3g}. Grey reference pixels are new neighbours."
            sections.append(Section(f"{rank}. {name}, breakpoint {number}", text, figure))
        strongest = effect.comparisons[0]
        for number, series in enumerate(strongest.references, 1):
            figure = out / "events" / f"{rank}_reference{number}.png"
            save(draw_references(series, output, genes), figure)
            place = f"{series.placement.chrom}:{series.point:,}"
            sections.append(Section("", f"The reference in its own order, around {place}.", figure))
        stem = out / "events" / f"{rank}_virtual_4c"
        if _write_virtual_4c(strongest, viewpoint or _viewpoint(strongest, genes), stem):
            sections.append(Section("", "", stem.with_suffix(".png")))
    write_report(out / "report.html", "Predicted effects of variants", _LEAD, sections)


def _save_maps(comparison: Comparison, path: Path) -> None:
    levels = comparison.levels
    with atomic(path) as partial:
        np.savez(
            partial,
            reference=np.array([level.reference for level in levels], np.float32),
            alternate=np.array([level.alternate for level in levels], np.float32),
            chroms=np.array([level.origins.chrom for level in levels], str),
            positions=[level.origins.position for level in levels],
            bin_sizes=[level.view.bin_size for level in levels],
        )


def _viewpoint(comparison: Comparison, genes: pd.DataFrame | None) -> tuple[str, int]:
    """The gene that changes most, else the last bin before the breakpoint."""
    if genes is not None and (changes := gene_changes(comparison, genes)):
        return changes[0].chrom, changes[0].position
    finest = comparison.levels[-1]
    row = min(max(finest.cut - 1, 0), finest.view.bins - 1)
    return finest.origins.chrom[row], int(finest.origins.position[row])


def _write_virtual_4c(comparison: Comparison, viewpoint: tuple[str, int], stem: Path) -> bool:
    """False if no map shows the viewpoint."""
    profiles = {
        level.view.end - level.view.start: profile
        for level in comparison.levels
        if (profile := virtual_4c(level, *viewpoint)) is not None
    }
    if profiles:
        table = pd.concat(profiles, names=["level"]).reset_index("level")
        write_table(stem.with_suffix(".tsv"), table[table["chrom"] != ""])
        titled = [(format_length(span), profile) for span, profile in profiles.items()]
        save(draw_virtual_4c(titled, "{}:{:,}".format(*viewpoint)), stem.with_suffix(".png"))
    return bool(profiles)
