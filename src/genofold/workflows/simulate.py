"""`genofold simulate`"""

import json
import logging
from dataclasses import asdict
from itertools import starmap
from pathlib import Path

import pandas as pd
from filelock import FileLock

from genofold.contacts.balance import balance
from genofold.contacts.write import write_mcool
from genofold.files import write_json, write_text
from genofold.genome.sequence import fasta_record
from genofold.progress import track
from genofold.simulate.folding import CONDITIONS, states
from genofold.simulate.genome import MOTIFS, PlantedGenome, Simulation, plant_genome
from genofold.simulate.reads import sample_map

log = logging.getLogger(__name__)

_ZOOM = 4


def simulate(out: Path, simulation: Simulation) -> PlantedGenome:
    """Write a simulated genome, a map for each condition, peaks, and what was planted.

    Files that `out` already holds from the same simulation are left as they are.
    """
    genome = plant_genome(simulation)
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / ".simulation.lock"):  # every node of a job comes here
        _write(out, genome, simulation)
    return genome


def _write(out: Path, genome: PlantedGenome, simulation: Simulation) -> None:
    record = out / "simulation.json"
    maps = {
        condition: out / (f"contacts.{condition.name}.mcool" if index else "contacts.mcool")
        for index, condition in enumerate(CONDITIONS)
    }
    texts = {
        out / "genome.fa": "".join(starmap(fasta_record, genome.sequences.items())),
        out / "motifs.jaspar": _jaspar(),
        out / "planted.bed": _bed(genome.planted),
        out / "compartment_a.bedGraph": _compartments(genome, simulation.bin_size),
        **{
            out / f"peaks.{name}.bed": _bed(genome.planted[genome.planted["name"] == name])
            for name in MOTIFS
        },
    }
    settings = json.loads(json.dumps(asdict(simulation)))
    present = all(path.exists() for path in (record, *maps.values(), *texts))
    if present and json.loads(record.read_bytes()) == settings:
        return
    log.info("Simulating %d chromosomes in %d conditions", len(genome.lengths), len(CONDITIONS))
    record.unlink(missing_ok=True)
    for path, text in texts.items():
        write_text(path, text)
    for condition in track(CONDITIONS, "Sampling reads"):
        fine = sample_map(genome, simulation, condition)
        write_mcool(maps[condition], [balance(fine), balance(fine.coarsen(_ZOOM))])
    write_json(record, settings)


def _jaspar() -> str:
    """The planted motifs. Only one repeat of the TSS's is given, as it is longer than a site."""
    return "".join(
        f">{name}\n"
        + "".join(
            f"{base} [{' '.join('97' if base == b else '1' for b in motif[:18])}]\n"
            for base in "ACGT"
        )
        for name, motif in MOTIFS.items()
    )


def _bed(elements: pd.DataFrame) -> str:
    columns = ["chrom", "start", "end", "name", "score", "strand"]
    return str(elements.assign(score=0)[columns].to_csv(sep="\t", header=False, index=False))


def _compartments(genome: PlantedGenome, size: int) -> str:
    return "".join(
        f"{chrom}\t{index * size}\t{(index + 1) * size}\t{a:.4f}\n"
        for chrom, elements in genome.planted.groupby("chrom", sort=False)
        for index, (a, _) in enumerate(states(elements, genome.lengths[chrom] // size, size))
    )
