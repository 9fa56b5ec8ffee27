"""Drawing windows from the regions of a split."""

from collections.abc import Callable, Sequence

import numpy as np

from genofold.genome.haplotype import Gap, Haplotype, Molecule
from genofold.genome.intervals import Interval

Sampler = Callable[[Sequence[Interval], int, int, np.random.Generator], Haplotype]
"""From regions on a grid, the span, that grid and a generator, to a window."""


def _shares(regions: Sequence[Interval]) -> np.ndarray:
    lengths = np.array([len(region) for region in regions])
    return np.asarray(lengths / lengths.sum())


def _stretch(region: Interval, length: int, grid: int, rng: np.random.Generator) -> Interval:
    """A random part of that length, or the whole region if it is shorter."""
    if len(region) <= length:
        return region
    start = grid * int(rng.integers((len(region) - length) // grid + 1))
    return region.part(start, start + length)


def one_chromosome(
    regions: Sequence[Interval], span: int, grid: int, rng: np.random.Generator
) -> Haplotype:
    region = regions[rng.choice(len(regions), p=_shares(regions))]
    return Haplotype.of(_stretch(region, span, grid, rng)).window(0, span)


def many_chromosomes(
    regions: Sequence[Interval], span: int, grid: int, rng: np.random.Generator
) -> Haplotype:
    """Whole regions until the span is full, in random order and on random strands."""
    parts, missing = [], span
    for index in rng.choice(len(regions), len(regions), replace=False, p=_shares(regions)):
        if missing:
            parts.append(_stretch(regions[index], missing, grid, rng))
            missing -= len(parts[-1])
    molecules: list[Molecule] = [
        (parts[index].flipped() if rng.integers(2) else parts[index],)
        for index in rng.permutation(len(parts))
    ]
    return Haplotype((*molecules, (Gap(missing),)) if missing else tuple(molecules))


def chromosome_parts(
    regions: Sequence[Interval], span: int, grid: int, rng: np.random.Generator
) -> Haplotype:
    """The paper's windows for evaluating trans contacts: parts of 1/4 to 1/2 of the span."""
    parts, missing = [], span
    while missing:
        length = min(grid * int(rng.integers(span // grid // 4, span // grid // 2) + 1), missing)
        parts.append(_stretch(regions[int(rng.integers(len(regions)))], length, grid, rng))
        missing -= len(parts[-1])
    return Haplotype(tuple((parts[index],) for index in rng.permutation(len(parts))))
