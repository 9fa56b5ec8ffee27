"""From a file of records to events, each of which is scored once."""

import os
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path

from genofold.errors import InputError, require_file
from genofold.files import UNREADABLE_TEXT, open_text
from genofold.genome.haplotype import Haplotype
from genofold.genome.sequence import Genome
from genofold.genome.variants.alleles import Allele, Edit, Junction, Lengths, apply_edits, balanced
from genofold.genome.variants.notation import TYPED, Notation
from genofold.genome.variants.records import Record, attempt
from genofold.genome.variants.vcf import Selection, VcfReader

RECIPROCAL_WITHIN = 1_000
"""Repair often loses or repeats some bases, so two junctions' cuts need only be this close."""


def read_variants(
    source: str | Path | Mapping[str, str], genome: Genome, selection: Selection = Selection()
) -> list[Record]:
    """The records of a VCF, a BEDPE, a table, one typed variant, or several by their names.

    Records that describe one event, as mates and reciprocal junctions do, get equal alleles.
    """
    notation = Notation(genome)
    if isinstance(source, Mapping):
        typed = enumerate(source.items(), 1)
        return [attempt(name, line, partial(notation.parse, text)) for line, (name, text) in typed]
    path = Path(source)
    if TYPED.fullmatch(str(source)) and not os.path.isfile(source):  # noqa: PTH113 (may be too long)
        return [Record(str(source)[:200], 1, notation.parse(str(source)))]
    require_file(path, "variant file")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty")
    suffixes = {suffix.lower() for suffix in path.suffixes}
    try:
        with open_text(path) as lines:
            if ".vcf" in suffixes:
                records = VcfReader(path, genome, selection).read(lines)
            elif ".bedpe" in suffixes:
                records = notation.read_bedpe(lines)
            else:
                records = notation.read_table(lines, str(path))
    except UNREADABLE_TEXT as error:
        raise InputError(f"{path} is not UTF-8 text: {error}") from error
    return _merge_reciprocals(_pair_mates(records), genome.lengths)


def _pair_mates(records: list[Record]) -> list[Record]:
    """Callers shift mates against each other within microhomology, so one speaks for both."""
    by_id = {record.id: record for record in records if record.mates and record.allele}
    paired = []
    for record in records:
        mate = by_id.get(record.mates[0]) if record.mates else None
        follows = record.allele and mate and mate.mates == (record.id,) and mate.id < record.id
        paired.append(replace(record, allele=mate.allele) if mate and follows else record)
    return paired


def _merge_reciprocals(records: list[Record], lengths: Lengths) -> list[Record]:
    lone = {r.allele.junction: r.allele for r in records if r.allele and r.allele.junction}
    ends = {junction: sorted((junction.first, junction.second)) for junction in lone}
    ordered = sorted(lone, key=lambda junction: (ends[junction], junction.inserted))
    candidates = []
    for index, one in enumerate(ordered):
        a, b = ends[one]
        for later in range(index + 1, len(ordered)):
            c, d = ends[ordered[later]]
            if c.chrom != a.chrom or c.position - a.position > RECIPROCAL_WITHIN:
                break
            gap = max(c.position - a.position, abs(d.position - b.position))
            facing = (
                b.chrom == d.chrom and a.keeps_left != c.keeps_left and b.keeps_left != d.keeps_left
            )
            # Two fold-backs that merely lie close together are no inversion.
            overlapping = a.chrom != b.chrom or 2 * gap < b.position - a.position
            if facing and overlapping and gap <= RECIPROCAL_WITHIN:
                candidates.append((gap, index, later))
    merged: dict[Allele | None, Allele] = {}
    for _, index, later in sorted(candidates):
        pair: tuple[Junction, Junction] = (ordered[index], ordered[later])
        if not any(lone[junction] in merged for junction in pair):
            merged |= dict.fromkeys((lone[junction] for junction in pair), balanced(*pair, lengths))
    return [replace(record, allele=merged.get(record.allele, record.allele)) for record in records]


class Phasing:
    """The edits that share a haplotype in one sample."""

    def __init__(self, records: Sequence[Record], lengths: Lengths, reach: int) -> None:
        self.lengths, self.reach = lengths, reach
        self._phases: dict[Edit, tuple[tuple[str, int], ...]] = {
            r.allele.edit: r.phases for r in records if r.allele and r.allele.edit and r.phases
        }
        self._edits: dict[str, list[Edit]] = defaultdict(list)
        self._longest: dict[str, int] = defaultdict(int)
        for edit in sorted(self._phases, key=lambda edit: edit.start):
            self._edits[edit.chrom].append(edit)
            self._longest[edit.chrom] = max(self._longest[edit.chrom], edit.end - edit.start)

    def in_context(self, allele: Allele) -> Allele:
        """The allele with the other edits of its haplotypes, within `reach`, applied as well."""
        focal = allele.edit
        if focal is None or focal not in self._phases:
            return allele
        edits, start = self._edits[focal.chrom], attrgetter("start")
        first = bisect_left(edits, focal.start - self.reach - self._longest[focal.chrom], key=start)
        near = edits[first : bisect_right(edits, focal.end + self.reach, key=start)]
        focus = {}
        for phase_set, copy in self._phases[focal]:
            if phase_set == "*":  # on every copy: take the phase set of the closest phased edit
                sets = [(abs(e.start - focal.start), self._phases[e][0][0]) for e in near]
                phase_set = min((item for item in sets if item[1] != "*"), default=(0, "*"))[1]
            together = [e for e in near if {(phase_set, copy), ("*", copy)} & set(self._phases[e])]
            molecule, places = apply_edits(_compatible(focal, together), self.lengths)
            focus[molecule] = tuple(places[focal])
        return Allele(Haplotype(tuple(focus)), allele.name, focus=tuple(focus.values()))


def _compatible(focal: Edit, edits: Sequence[Edit]) -> list[Edit]:
    """Calls on one haplotype often overlap. The focal one wins, and else the earlier."""
    kept, reached = [focal], 0
    for edit in sorted(edits, key=attrgetter("start", "end")):
        clear = edit.end <= focal.start or focal.end <= edit.start
        if edit != focal and clear and reached <= edit.start:
            kept.append(edit)
            reached = edit.end
    return kept
