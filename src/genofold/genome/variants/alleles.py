"""Building the molecules that a variant gives. Later code never asks for a variant's kind."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from genofold.errors import InputError
from genofold.genome.haplotype import Bases, Haplotype, Molecule, Segment
from genofold.genome.intervals import Interval

Lengths = Mapping[str, int]

MOST_COPIES, MOST_BASES = 1_000, 50_000_000


@dataclass(frozen=True)
class Edit:
    """The bases of a chromosome from `start` to `end`, replaced by some segments."""

    chrom: str
    start: int
    end: int
    replacement: tuple[Segment, ...] = ()


@dataclass(frozen=True, order=True)
class Breakend:
    """A cut after `position` bases of a chromosome, and the side of it that is kept."""

    chrom: str
    position: int
    keeps_left: bool

    def __str__(self) -> str:
        return f"{self.chrom}:{self.position}{'+' if self.keeps_left else '-'}"

    def opposite(self) -> "Breakend":
        return replace(self, keeps_left=not self.keeps_left)


@dataclass(frozen=True)
class Junction:
    """Read from the far end of the first arm, through any inserted bases, into the second."""

    first: Breakend
    second: Breakend
    inserted: str = ""

    def canonical(self) -> "Junction":
        """The same for both strands' descriptions, and on the forward strand where it can be."""
        if (not self.first.keeps_left, self.first) <= (not self.second.keeps_left, self.second):
            return self
        return Junction(self.second, self.first, Bases(self.inserted).flipped().letters)


@dataclass(frozen=True)
class Allele:
    """Whole derivative chromosomes. Two alleles are equal if their molecules are."""

    haplotype: Haplotype
    name: str = field(compare=False)
    """Its kind, a space, and its place."""
    edit: Edit | None = field(default=None, compare=False)
    """Where it changes one stretch of one chromosome."""
    junction: Junction | None = field(default=None, compare=False)
    """Where it is a lone junction, which may have a reciprocal."""
    focus: tuple[tuple[int, ...], ...] | None = None
    """The breakpoints that matter in each molecule, if not all do."""

    def breakpoints(self) -> Sequence[Sequence[int]]:
        """For each molecule, the positions at which segments meet, or its ends were changed."""
        if self.focus is not None:
            return self.focus
        return [
            [at for _, at, _ in Haplotype.of(*molecule).placed()][1:]
            or [sum(map(len, molecule)) // 2]
            for molecule in self.haplotype.molecules
        ]


def literal(letters: str) -> tuple[Segment, ...]:
    if len(letters) > MOST_BASES:
        raise InputError(f"the allele spells out over {MOST_BASES:,} bases")
    if not re.fullmatch("[ACGTNRYSWKMBDHV]*", letters, re.IGNORECASE):
        raise InputError(f"{letters[:20]!r} is not a sequence of bases")
    return (Bases(letters.upper()),) if letters else ()


def _stretch(chrom: str, start: int, end: int) -> tuple[Segment, ...]:
    return (Interval(chrom, start, end),) if start < end else ()


def _joined(segments: Iterable[Segment]) -> Molecule:
    """With neighbours that continue each other merged, so that only real breakpoints remain."""
    merged: list[Segment] = []
    for segment in segments:
        last = merged[-1] if merged else None
        if isinstance(last, Interval) and isinstance(segment, Interval):
            longer = last.part(0, len(last) + len(segment))
            if longer.part(len(last), len(longer)) == segment:
                merged[-1] = longer
                continue
        merged.append(segment)
    if not merged:
        raise InputError("the variant leaves nothing of its chromosome")
    return tuple(merged)


def apply_edits(edits: Sequence[Edit], lengths: Lengths) -> tuple[Molecule, dict[Edit, list[int]]]:
    """The chromosome with edits that do not overlap, and where each one's new bases lie in it."""
    edits = sorted(edits, key=lambda edit: (edit.start, edit.end))
    chrom = edits[0].chrom
    segments: list[Segment] = []
    places, done, length = {}, 0, 0
    for edit in edits:
        if not 0 <= edit.start <= edit.end <= lengths[chrom]:
            raise InputError(f"{chrom}:{edit.start}-{edit.end} does not lie within {chrom}")
        segments += [*_stretch(chrom, done, edit.start), *edit.replacement]
        start = length + edit.start - done
        length, done = start + sum(map(len, edit.replacement)), edit.end
        places[edit] = [start, length]
    return _joined([*segments, *_stretch(chrom, done, lengths[chrom])]), places


def edited(kind: str, edit: Edit, lengths: Lengths) -> Allele:
    molecule, places = apply_edits([edit], lengths)
    if molecule == (Interval(edit.chrom, 0, lengths[edit.chrom]),):
        raise InputError("the allele equals the reference")
    # An edit that takes a chromosome's end, or all of it, may leave no seam to look at.
    focus = (tuple(places[edit]),) if len(molecule) == 1 else None
    name = f"{kind} {edit.chrom}:{edit.start}-{edit.end}"
    return Allele(Haplotype((molecule,)), name, edit=edit, focus=focus)


def substitution(chrom: str, start: int, end: int, letters: str, lengths: Lengths) -> Allele:
    """SNVs, insertions, deletions and their mixtures."""
    if end - start == len(letters):
        kind = "snv" if len(letters) == 1 else "substitution"
    else:
        kind = "deletion" if end - start > len(letters) else "insertion"
    return edited(kind, Edit(chrom, start, end, literal(letters)), lengths)


def copies(region: Interval, count: int, lengths: Lengths, between: str = "") -> Allele:
    """The region `count` times in tandem, with any bases at the new junctions."""
    if not 0 <= count <= MOST_COPIES:
        raise InputError(f"a copy number must lie within 0 and {MOST_COPIES}, not {count}")
    segments = ((*literal(between), region) * count)[len(literal(between)) :]
    kind = {0: "deletion", 2: "duplication"}.get(count, f"copies={count}")
    return edited(kind, Edit(region.chrom, region.start, region.end, segments), lengths)


def inversion(region: Interval, lengths: Lengths) -> Allele:
    edit = Edit(region.chrom, region.start, region.end, (region.flipped(),))
    return edited("inversion", edit, lengths)


def _derivative(junction: Junction, lengths: Lengths) -> Molecule:
    arms = []
    for end in (junction.first, junction.second):
        length = lengths[end.chrom]
        start, stop = (0, end.position) if end.keeps_left else (end.position, length)
        if not 0 <= start < stop <= length:
            raise InputError(f"the breakend {end} does not lie within {end.chrom}")
        arms.append(Interval(end.chrom, start, stop, reverse=not end.keeps_left))
    return (arms[0], *literal(junction.inserted), arms[1].flipped())


def joined(junction: Junction, lengths: Lengths) -> Allele:
    """A junction that keeps one chromosome's direction is a deletion or a duplication."""
    junction = junction.canonical()
    a, b, inserted = junction.first, junction.second, junction.inserted
    if a.chrom == b.chrom and a.keeps_left != b.keeps_left:
        if a.position <= b.position:
            return substitution(a.chrom, a.position, b.position, inserted, lengths)
        return copies(Interval(a.chrom, b.position, a.position), 2, lengths, inserted)
    molecule = _derivative(junction, lengths)
    return Allele(Haplotype((molecule,)), f"junction {a} {b}", junction=junction)


def balanced(one: Junction, other: Junction, lengths: Lengths) -> Allele:
    """Two reciprocal junctions: an inversion within a chromosome, else a translocation."""
    pair = sorted(
        (one.canonical(), other.canonical()), key=lambda j: (not j.first.keeps_left, j.first)
    )
    left, right = pair
    if left.first.chrom != left.second.chrom:
        molecules = tuple(_derivative(junction, lengths) for junction in pair)
        return Allele(Haplotype(molecules), f"translocation {left.first} {left.second}")
    inverted = Interval(left.first.chrom, right.first.position, left.second.position, reverse=True)
    replacement = (*literal(left.inserted), inverted, *literal(right.inserted))
    edit = Edit(inverted.chrom, left.first.position, right.second.position, replacement)
    return edited("inversion", edit, lengths)


def custom(molecules: Iterable[Iterable[Segment]]) -> Allele:
    haplotype = Haplotype(tuple(map(_joined, molecules)))
    return Allele(haplotype, f"custom {str(haplotype)[:200]}")
