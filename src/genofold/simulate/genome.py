"""Random chromosomes, with the elements that will fold them planted in their sequence."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from genofold.errors import InputError
from genofold.genome.intervals import Length
from genofold.genome.sequence import Codes, N, reverse_complement, to_codes

MOTIFS = {
    "loop_anchor": "CCACTAGGTGGCAG",
    "cell_motif": "ATGCAAATGACTCA",
    # Repeated, so that no few bases are needed for its effect.
    "tss": "GGGCGGGACCAATCGCGC" * 3,
}
"""The consensus of each element. Copies differ from it at a few bases."""

LOOP_STRENGTH = 2.0

_MUTATION_RATE, _WORN_BASES = 0.03, 12
_GC, _GC_WHERE_AT_RICH = 0.47, 0.33
_AT_RICH_SHARE = 0.5
"""Of the stretches without TSSs. The rest keep composition from standing in for the TSSs."""
_COMPARTMENT_BINS = (10, 40)
_SPACING_BINS = {"loop_anchor": (5, 16), "cell_motif": (8, 22), "tss": (1, 4)}
_GAP_BINS = (2, 6)


@dataclass(frozen=True)
class Simulation:
    """Every planted distance scales with `bin_size`, so the default genome is a miniature."""

    chromosomes: int = 28
    bin_size: Length = 100
    bins: tuple[int, int] = (220, 380)
    """The range of the chromosomes' lengths."""
    cis_reads_per_bin: float = 40_000
    trans_reads_per_bin: float = 300
    loop_strength: float = LOOP_STRENGTH
    """Scales the log enrichment of loops and stripes, which is all that an anchor's strand does."""
    worn_tss: float = 0.0
    """The share of TSSs that have lost a stretch. Only those show that no few bases are needed."""
    seed: int = 0

    def __post_init__(self) -> None:
        limits = {
            "bin_size must be at least 64": self.bin_size >= 64,
            "bins must be a range within 50 to 10,000": 50 <= self.bins[0] <= self.bins[1] <= 10**4,
            "chromosomes must be 1 to 1,000": 1 <= self.chromosomes <= 1_000,
            "reads must be positive": self.cis_reads_per_bin > 0 <= self.trans_reads_per_bin,
        }
        for message, holds in limits.items():
            if not holds:
                raise InputError(message)


@dataclass(frozen=True, eq=False)
class PlantedGenome:
    sequences: dict[str, Codes]
    planted: pd.DataFrame
    """Columns chrom, start, end, name and strand. Names: those of MOTIFS, at_rich, unmappable."""

    @property
    def lengths(self) -> dict[str, int]:
        return {name: len(codes) for name, codes in self.sequences.items()}


Element = tuple[int, int, str, str]


def plant_genome(simulation: Simulation) -> PlantedGenome:
    rng, wear = (np.random.default_rng([simulation.seed, stream]) for stream in (0, 2))
    sequences, rows = {}, []
    for number in range(1, simulation.chromosomes + 1):
        bins = int(rng.integers(*simulation.bins, endpoint=True))
        elements = _lay_out(bins, simulation.bin_size, rng)
        sequences[f"chr{number}"] = _spell(elements, bins * simulation.bin_size, rng)
        for start, end, name, _ in elements:
            if name == "tss" and wear.random() < simulation.worn_tss:
                at = wear.integers(start, end - _WORN_BASES, endpoint=True)
                sequences[f"chr{number}"][at : at + _WORN_BASES] = _random_bases(
                    _WORN_BASES, _GC, wear
                )
        rows += [(f"chr{number}", *element) for element in sorted(elements)]
    return PlantedGenome(
        sequences, pd.DataFrame(rows, columns=["chrom", "start", "end", "name", "strand"])
    )


def _spaced(bins: int, spacing: tuple[int, int], rng: np.random.Generator) -> list[int]:
    positions = np.cumsum(rng.integers(*spacing, bins)) - rng.integers(spacing[0])
    return [int(position) for position in positions[positions < bins]]


def _lay_out(bins: int, size: int, rng: np.random.Generator) -> list[Element]:
    """Stretches rich in TSSs alternate with ones that have none. No bin holds two motifs."""
    edges = [0, *_spaced(bins, _COMPARTMENT_BINS, rng), bins]
    stretches = list(pairwise(edges))[rng.integers(2) :: 2]
    rich = [stretch for stretch in stretches if rng.random() < _AT_RICH_SHARE]
    elements = [(start * size, end * size, "at_rich", ".") for start, end in rich]
    silent = {position for start, end in stretches for position in range(start, end)}
    gap = range(start := int(rng.integers(bins - _GAP_BINS[1])), start + rng.integers(*_GAP_BINS))
    elements.append((gap.start * size, gap.stop * size, "unmappable", "."))
    taken = set(gap)
    for name, motif in MOTIFS.items():
        for position in _spaced(bins, _SPACING_BINS[name], rng):
            if position not in taken and not (name == "tss" and position in silent):
                taken.add(position)
                start = position * size + int(rng.integers(size - len(motif)))
                elements.append((start, start + len(motif), name, "+-"[rng.integers(2)]))
    return elements


def _random_bases(length: int, gc: float, rng: np.random.Generator) -> Codes:
    return rng.choice(
        np.arange(4, dtype=np.uint8), length, p=np.array([1 - gc, gc, gc, 1 - gc]) / 2
    )


def _spell(elements: list[Element], length: int, rng: np.random.Generator) -> Codes:
    codes = _random_bases(length, _GC, rng)
    for start, end, name, strand in elements:
        if name == "at_rich":
            codes[start:end] = _random_bases(end - start, _GC_WHERE_AT_RICH, rng)
        elif name == "unmappable":
            codes[start:end] = N
        else:
            motif = to_codes(MOTIFS[name].encode())
            mutated = rng.random(len(motif)) < _MUTATION_RATE
            motif[mutated] = rng.integers(4, size=mutated.sum())
            codes[start:end] = reverse_complement(motif) if strand == "-" else motif
    return codes
