"""Where the window goes for a region that a user asks about."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from genofold.contacts.targets import View
from genofold.errors import InputError
from genofold.genome.haplotype import Gap, Haplotype, Molecule
from genofold.genome.intervals import Interval
from genofold.orca.geometry import Geometry


@dataclass(frozen=True)
class Placement:
    """A window on a chromosome or a derivative of one, whose position `start` begins it."""

    window: Haplotype
    chrom: str
    start: int
    limit: int
    """The position in the window at which the chromosome's sequence ends."""

    def zoom(self, geometry: Geometry, stage: int, position: int) -> list[View]:
        """The series that centres on a position of the chromosome."""
        if not 0 <= position - self.start <= geometry.span(stage):
            end = self.start + geometry.span(stage)
            raise InputError(f"zoom={position} lies outside {self.chrom}:{self.start}-{end}")
        return geometry.zoom(stage, position - self.start, self.limit)


def window_start(point: int, length: int, geometry: Geometry, stage: int) -> int:
    """Centre a window on a point of a molecule, sliding inward from the molecule's ends.

    It slides by whole coarsest bins, so the point stays on a bin edge at every level.
    """
    span, step = geometry.span(stage), geometry.bin_sizes(stage)[0]
    earliest, latest = point % step, length - span - (length - point) % step
    if latest < earliest:
        return -(-point % step)
    start = min(max(point - span // 2, earliest), latest)
    # Within one bin of an end, a bin of padding keeps both sides of the point in view.
    return start - step * (0 < point == start) + step * (start + span == point < length)


def _placed(
    molecule: Haplotype,
    name: str,
    start: int,
    geometry: Geometry,
    stage: int,
    lengths: Mapping[str, int],
) -> Placement:
    """What the molecule leaves of the window is padding, or at stage 3 other chromosomes."""
    span, grid = geometry.span(stage), geometry.grid(stage)
    limit = min(len(molecule) - start, span)
    if stage < 3 or limit == span or limit < grid:
        return Placement(molecule.window(start, start + span), name, start, limit)
    limit -= limit % grid
    molecules: list[Molecule] = [*molecule.window(start, start + limit).molecules]
    missing, used = span - limit, {interval.chrom for _, interval in molecule.intervals()}
    for chrom in sorted(lengths.keys() - used, key=lambda other: (-lengths[other], other)):
        if length := min(lengths[chrom] - lengths[chrom] % grid, missing):
            molecules.append((Interval(chrom, 0, length),))
            missing -= length
    if missing:
        molecules.append((Gap(missing),))
    return Placement(Haplotype(tuple(molecules)), name, start, limit)


def place_at(
    within: Interval, start: int, geometry: Geometry, stage: int, lengths: Mapping[str, int]
) -> Placement:
    """The window from `start`, which sees `within` and no more of its chromosome."""
    molecule, offset = Haplotype.of(within), start - within.start
    return replace(_placed(molecule, within.chrom, offset, geometry, stage, lengths), start=start)


def place_around(
    molecule: Haplotype,
    name: str,
    point: int,
    geometry: Geometry,
    stage: int,
    lengths: Mapping[str, int],
) -> Placement:
    """The window centred on a point. At stage 3, a molecule that fits starts the window."""
    fits = stage == 3 and len(molecule) <= geometry.span(stage)
    start = 0 if fits else window_start(point, len(molecule), geometry, stage)
    return _placed(molecule, name, start, geometry, stage, lengths)


def place_near(
    chrom: str, point: int, geometry: Geometry, stage: int, lengths: Mapping[str, int]
) -> Placement:
    """The window on the encoder's grid that is most nearly centred on a point, and holds it."""
    span, size, length = geometry.span(stage), geometry.bin_size, lengths[chrom]
    start = max(min((point - span // 2) // size, -((span - length) // size)), 0) * size
    return place_at(Interval(chrom, 0, length), start, geometry, stage, lengths)


def place(
    region: Interval, geometry: Geometry, stage: int, lengths: Mapping[str, int]
) -> Placement:
    """A whole chromosome or a region as long as the span starts the window; others are centred."""
    chromosome = Interval(region.chrom, 0, lengths[region.chrom])
    if len(region) == geometry.span(stage) or region == chromosome:
        return place_at(chromosome, region.start, geometry, stage, lengths)
    middle = (region.start + region.end) // 2
    around = place_around(Haplotype.of(chromosome), region.chrom, middle, geometry, stage, lengths)
    # Sliding by whole bins can cut off a region that lies at the chromosome's very end.
    start = min(max(around.start, region.end - geometry.span(stage)), region.start)
    return place_at(chromosome, start, geometry, stage, lengths)
