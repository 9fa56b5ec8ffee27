"""Reading VCF 4.1 to 4.4.

Lines are split here and not by htslib, which stops at the first bad record and reads no breakends.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from operator import eq
from pathlib import Path

from genofold.errors import InputError, listing
from genofold.files import split_fields
from genofold.genome.chromosomes import Contigs, match_assembly, match_names
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome
from genofold.genome.variants import alleles
from genofold.genome.variants.alleles import Allele, Breakend, Junction
from genofold.genome.variants.records import Record, WrongReference, attempt, check_reference

_CONTIG = re.compile(r"##contig=<(?=.*?\bID=([^,>]+))(?=.*?\blength=(\d+))")
_BREAKEND = re.compile(r"([A-Za-z]*)([\[\]])(.+):(\d+)\2([A-Za-z]*)")


@dataclass(frozen=True)
class Selection:
    """Which records of a VCF count."""

    sample: str | None = None
    """By default an allele counts if any sample carries it."""
    filtered: bool = False
    """Whether records that fail a FILTER count."""


@dataclass(frozen=True)
class _Call:
    """One ALT of one line."""

    chrom: str
    position: int
    ref: str
    alts: list[str]
    index: int
    info: dict[str, str]
    samples: list[dict[str, str]]

    def value(self, key: str) -> str | None:
        """An INFO value, or this ALT's part of one that is given for each ALT."""
        values = self.info.get(key, ".").split(",")
        value = values[self.index if len(values) == len(self.alts) else 0]
        return None if value == "." else value


class VcfReader:
    def __init__(self, path: Path, genome: Genome, selection: Selection) -> None:
        self.path, self.genome, self.selection = path, genome, selection
        self.contigs, self.lengths = Contigs(genome.lengths), genome.lengths
        self.sample_names: list[str] = []
        self._counts_copies_of_alleles = False
        self._right = self._wrong = 0

    def read(self, lines: Iterable[str]) -> list[Record]:
        records, declared = [], {}
        for number, text in enumerate(lines, 1):
            line = text.strip().strip('"')
            if contig := _CONTIG.match(line):
                declared[contig[1]] = int(contig[2])
            elif line.startswith("##fileformat"):
                self._counts_copies_of_alleles = line.partition("VCFv")[2] >= "4.4"
            elif line.upper().startswith("#CHROM"):
                self.sample_names = split_fields(line)[9:]
            elif line and not line.startswith("#"):
                records += self._records(split_fields(line), number)
        if match_names(declared, self.lengths):
            match_assembly(declared, self.lengths, str(self.path))
        if self._wrong > max(self._right, 1):
            raise InputError(
                f"{self.path} is of another assembly than the genome: REF differs in "
                f"{self._wrong} of {self._wrong + self._right} records"
            )
        if self.selection.sample not in (None, *self.sample_names):
            present = listing(self.sample_names) or "none"
            raise InputError(f"{self.path} has no sample {self.selection.sample!r}, but {present}")
        return records

    def _records(self, fields: list[str], line: int) -> list[Record]:
        _, _, name, _, alts, _, _, text, keys = (fields + ["."] * 9)[:9]
        info = {key: value for key, _, value in (item.partition("=") for item in text.split(";"))}
        samples = [
            dict(zip(keys.split(":"), column.split(":"), strict=False))
            for sample, column in zip(self.sample_names, fields[9:], strict=False)
            if self.selection.sample in (None, sample)
        ]
        mates = tuple(filter(None, info.get("MATEID", info.get("PARID", "")).split(",")))
        return [
            attempt(
                name,
                line,
                partial(self._allele, fields, index, info, samples),
                mates=mates if alts.count(",") == 0 and len(mates) == 1 else (),
                phases=_phases(samples[0], index) if len(samples) == 1 else (),
            )
            for index in range(alts.count(",") + 1)
        ]

    def _allele(
        self, fields: list[str], index: int, info: dict[str, str], samples: list[dict[str, str]]
    ) -> Allele:
        position, ref, alts = int(fields[1]), fields[3].upper(), fields[4].split(",")
        call = _Call(self.contigs.find(fields[0]), position, ref, alts, index, info, samples)
        if position > self.lengths[call.chrom]:
            raise InputError(f"POS lies beyond the end of {call.chrom}")
        if ref.strip("N."):
            try:
                check_reference(self.genome, call.chrom, position - 1, ref)
            except WrongReference:
                self._wrong += 1
                raise
            self._right += 1
        if fields[6:7] not in ([], ["."], ["PASS"], [""]) and not self.selection.filtered:
            raise InputError(f"filtered: {fields[6]}")
        # Many callers of structural variants genotype nobody, and then every allele counts.
        genotyped = (
            fields[8:9]
            and fields[8].startswith("GT")
            and any(re.search(r"\d", column.partition(":")[0]) for column in fields[9:])
        )
        if genotyped and samples and not any(_carries(sample, index) for sample in samples):
            raise InputError("not carried: no genotype has this allele")
        alt = alts[index]
        if breakend := _BREAKEND.fullmatch(alt):
            return self._bracketed(call, *breakend.groups())
        if alt in (".", "*", "<*>", "<NON_REF>"):
            raise InputError(f"ALT {alt} describes no sequence")
        if alt.startswith("<"):
            return self._symbolic(call, alt.strip("<>").upper())
        if alt.startswith(".") or alt.endswith("."):
            raise InputError("single breakend: its other side is unknown")
        return self._spelled(call, alt.upper())

    def _spelled(self, call: _Call, alt: str) -> Allele:
        before = _shared_start(call.ref, alt)
        after = _shared_start(call.ref[before:][::-1], alt[before:][::-1])
        start, end = call.position - 1 + before, call.position - 1 + len(call.ref) - after
        letters = alt[before : len(alt) - after]
        return alleles.substitution(call.chrom, start, end, letters, self.lengths)

    def _bracketed(
        self, call: _Call, before: str, bracket: str, chrom: str, position: str, after: str
    ) -> Allele:
        mate = _breakend(self.contigs.find(chrom), int(position), bracket == "]")
        if before:
            own = Breakend(call.chrom, call.position - 1 + len(call.ref), True)
            return alleles.joined(Junction(own, mate, before[len(call.ref) :]), self.lengths)
        own = _breakend(call.chrom, call.position, False)
        return alleles.joined(Junction(mate, own, after[: -len(call.ref)]), self.lengths)

    def _symbolic(self, call: _Call, symbol: str) -> Allele:
        kind, lengths = symbol.partition(":")[0], self.lengths
        inserted = call.value("SVINSSEQ") or call.value("INSSEQ") or ""
        other = self.contigs.find(call.value("CHR2") or call.chrom) if kind != "BND" else call.chrom
        if kind in ("BND", "TRA", "CTX") or other != call.chrom:
            return self._oriented(call, symbol, inserted)
        if kind == "INS":
            if not (letters := inserted or call.value("SEQ")):
                raise InputError("insertion without its bases")
            # Manta's END marks the bases that an insertion replaces; others add 1 or its length.
            end = int(call.value("END") or 0) if call.value("SVINSSEQ") else 0
            return alleles.substitution(
                call.chrom, call.position, max(end, call.position), letters, lengths
            )
        if symbol in ("DUP:INT", "DUP:DISPERSED", "CNV:TR") or not re.fullmatch(
            r"DEL|DUP|INV|CNV|CN=?\d+", kind
        ):
            raise InputError(f"<{symbol}> does not say how the sequence is arranged")
        region = _extent(call)
        if kind == "DEL":
            return alleles.substitution(region.chrom, region.start, region.end, inserted, lengths)
        if kind != "INV":
            return alleles.copies(region, self._copies(call, kind), lengths, inserted)
        if len(sides := _inversion_sides(call)) == 1:
            ends = (Breakend(call.chrom, at, *sides) for at in (region.start, region.end))
            return alleles.joined(Junction(next(ends), next(ends), inserted), lengths)
        return alleles.inversion(region, lengths)

    def _oriented(self, call: _Call, symbol: str, inserted: str) -> Allele:
        """A junction given by CHR2 and END, with Delly's CT or with STRANDS."""
        sides = re.match(
            r"([35+-])(?:to)?([35+-])", call.value("CT") or call.value("STRANDS") or ""
        )
        position = call.value("POS2") or call.value("END2") or call.value("END")
        if not sides or not position:
            raise InputError(f"<{symbol}> without the place and orientation of its other end")
        own = _breakend(call.chrom, call.position, sides[1] in "3+")
        chrom = self.contigs.find(call.value("CHR2") or call.chrom)
        mate = _breakend(chrom, int(position), sides[2] in "3+")
        return alleles.joined(Junction(own, mate, inserted), self.lengths)

    def _copies(self, call: _Call, kind: str) -> int:
        """How often the region stands on the variant's haplotype."""
        if sum(alt.upper().startswith("<CN") for alt in call.alts) > 1:
            raise InputError("multi-allelic CNV: the arrangement of its copies is unknown")
        if kind not in ("CNV", "DUP"):
            return int(kind.removeprefix("CN").lstrip("="))
        stated = call.value("CN")
        if stated and self._counts_copies_of_alleles:
            return round(float(stated))
        if kind == "DUP":
            return 2
        totals = {stated} if stated else {sample.get("CN", ".") for sample in call.samples} - {"."}
        if len(changed := totals - {"2"} or totals) != 1:
            raise InputError("CNV without one copy number")
        # A total: the other haplotype is taken to keep its one copy, if it can.
        return max(round(float(changed.pop())) - 1, 0)


def _shared_start(a: str, b: str) -> int:
    return sum(takewhile(bool, map(eq, a, b)))


def _breakend(chrom: str, base: int, keeps_left: bool) -> Breakend:
    """From the 1-based position of the last base that is kept."""
    return Breakend(chrom, base if keeps_left else base - 1, keeps_left)


def _extent(call: _Call) -> Interval:
    """POS is the base before the event."""
    end, length = call.value("END"), call.value("SVLEN")
    if end is None and length is None:
        raise InputError("neither END nor SVLEN is given")
    stop = int(end) if end else call.position + abs(int(length or 0))
    if stop <= call.position:
        raise InputError("END is not after POS")
    return Interval(call.chrom, call.position, stop)


def _inversion_sides(call: _Call) -> set[bool]:
    """Which of an inversion's two junctions the caller says it saw, by the side that each keeps."""
    marks = {True: ("INV3", "3to3", "++"), False: ("INV5", "5to5", "--")}
    return {
        side
        for side, (flag, connection, strands) in marks.items()
        if flag in call.info
        or call.value("CT") == connection
        or strands in call.info.get("STRANDS", "")
    }


def _carries(sample: dict[str, str], index: int) -> bool:
    """Callers of copy numbers leave the genotype open."""
    called = set(re.split("[/|]", sample.get("GT", ".")))
    return str(index + 1) in called or (called == {"."} and sample.get("CN", ".") not in (".", "2"))


def _phases(sample: dict[str, str], index: int) -> tuple[tuple[str, int], ...]:
    genotype = sample.get("GT", ".").lstrip("|/")
    carried = [called == str(index + 1) for called in re.split("[/|]", genotype)]
    if "/" in genotype and not all(carried):
        return ()
    phase_set = "*" if all(carried) else sample.get("PS", ".")
    return tuple((phase_set, copy) for copy, present in enumerate(carried) if present)
