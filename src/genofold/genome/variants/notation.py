"""Variants as people type them: alone, in a table, or as BEDPE. Positions are 0-based."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from genofold.errors import InputError
from genofold.files import split_fields
from genofold.genome.chromosomes import Contigs
from genofold.genome.haplotype import Segment
from genofold.genome.intervals import Interval, parse_length
from genofold.genome.sequence import Genome
from genofold.genome.variants import alleles
from genofold.genome.variants.alleles import Allele, Breakend, Junction
from genofold.genome.variants.records import Record, attempt, check_reference
from genofold.tables import NoTitles, titled_rows

_KINDS = r"del(?:etion)?|dup(?:lication)?|inv(?:ersion)?|ins(?:ertion)?|sub(?:stitution)?|cn\d+"
TYPED = re.compile(
    rf"(?P<kind>{_KINDS}|junction|translocation|custom)[: ](?P<rest>.+)"
    r"|(?P<chrom>.+):(?P<position>[\d,]+):?(?P<ref>[A-Z]+)>(?P<alt>[A-Z]+)",
    re.IGNORECASE,
)
_JUNCTION = re.compile(r"(.+):([^:]+)([+-])[: ](.+):([^:]+)([+-])(?::([A-Za-z]+))?")
_TITLES = {"chr": "chrom", "chromosome": "chrom", "svtype": "type", "name": "id", "stop": "end"}


class Notation:
    def __init__(self, genome: Genome) -> None:
        self.genome, self.lengths, self.contigs = genome, genome.lengths, Contigs(genome.lengths)

    def parse(self, text: str) -> Allele:
        """`docs/variants.md` lists the forms."""
        typed = TYPED.fullmatch(text.strip())
        if not typed:
            raise InputError(f"{text[:60]!r} is not a variant, such as del:chr2:1000-2000")
        if typed["ref"]:
            chrom, start = self.contigs.find(typed["chrom"]), parse_length(typed["position"])
            check_reference(self.genome, chrom, start, typed["ref"])
            end = start + len(typed["ref"])
            return alleles.substitution(chrom, start, end, typed["alt"], self.lengths)
        kind, rest = typed["kind"].lower(), typed["rest"]
        if kind == "custom":
            return alleles.custom(map(self._segments, rest.split("|")))
        if kind in ("junction", "translocation"):
            return self._junction(rest, kind == "translocation")
        if kind[:3] in ("ins", "sub"):
            place, _, letters = rest.rpartition(":")
            chrom, _, span = place.rpartition(":")
            ends = [parse_length(end) for end in span.split("-")]
            chrom = self.contigs.find(chrom)
            return alleles.substitution(chrom, ends[0], ends[-1], letters, self.lengths)
        region = self._region(rest)
        if kind[:3] == "inv":
            return alleles.inversion(region, self.lengths)
        count = int(kind[2:]) if kind[:2] == "cn" else {"del": 0, "dup": 2}[kind[:3]]
        return alleles.copies(region, count, self.lengths)

    def _region(self, text: str) -> Interval:
        region = Interval.parse(text)
        chrom = self.contigs.find(region.chrom)
        if region.end > self.lengths[chrom]:
            raise InputError(f"{region} does not lie within {chrom}")
        return Interval(chrom, region.start, region.end)

    def _segments(self, text: str) -> Iterator[Segment]:
        for part in map(str.strip, text.split("+")):
            if ":" not in part:
                yield from alleles.literal(part)
            else:
                region = self._region(part.removesuffix("(-)"))
                yield region.flipped() if part.endswith("(-)") else region

    def _junction(self, text: str, reciprocal: bool) -> Allele:
        if not (found := _JUNCTION.fullmatch(text)):
            raise InputError(f"{text[:60]!r} is not two breakends, such as chr1:500+:chr2:900-")
        a, b = (
            Breakend(self.contigs.find(chrom), parse_length(position), side == "+")
            for chrom, position, side in (found.groups()[:3], found.groups()[3:6])
        )
        junction = Junction(a, b, found[7] or "")
        if not reciprocal:
            return alleles.joined(junction, self.lengths)
        if a.chrom == b.chrom:
            raise InputError("a translocation joins two different chromosomes")
        return alleles.balanced(junction, Junction(a.opposite(), b.opposite()), self.lengths)

    def read_table(self, lines: Iterable[str], source: str) -> list[Record]:
        """A `variant` column, or chrom, start, end and type; with `id` and `sequence` if wanted."""
        needed = {"chrom", "start", "end", "type"}
        rows = titled_rows(lines, lambda titles: "variant" in titles or needed <= titles, _TITLES)
        try:
            return [attempt(row.get("id") or ".", at, partial(self._row, row)) for at, row in rows]
        except NoTitles:
            raise InputError(
                f"{source} is not named .vcf or .bedpe, and has no line of titles with "
                "`variant`, or with chrom, start, end and type"
            ) from None

    def _row(self, row: dict[str, str]) -> Allele:
        if row.get("variant"):
            return self.parse(row["variant"])
        kind, chrom, start, end = (row.get(key, "") for key in ("type", "chrom", "start", "end"))
        kind = "sub" if kind.lower() in ("snv", "snp") else kind
        needs_bases = kind.lower()[:3] in ("ins", "sub")
        if needs_bases and not row.get("sequence"):
            raise InputError(f"{kind} without a sequence")
        return self.parse(f"{kind}:{chrom}:{start}-{end}" + needs_bases * f":{row.get('sequence')}")

    def read_bedpe(self, lines: Iterable[str]) -> list[Record]:
        records = []
        for number, fields in enumerate(map(split_fields, lines), 1):
            titles = [field[:1].isalpha() for field in fields[1:3]] == [True, True]
            if any(fields) and not titles and not re.match("#|track|browser", fields[0]):
                name = [*fields[6:], "."][0]
                records.append(attempt(name, number, partial(self._pair, fields)))
        return records

    def _pair(self, fields: list[str]) -> Allele:
        if "." in (fields[0], fields[3]):
            raise InputError("single breakend: its other side is unknown")
        # The middle base of each interval is the last one kept.
        chroms = [self.contigs.find(fields[at]) for at in (0, 3)]
        bases = [
            (int(fields[at]) + max(int(fields[at + 1]) - 1, int(fields[at]))) // 2 for at in (1, 4)
        ]
        if len(fields) < 10 or not set(fields[8:10]) <= {"+", "-"}:
            raise InputError("no orientation: columns 9 and 10 must be + or -")
        a, b = (
            Breakend(chrom, base + (side == "+"), side == "+")
            for chrom, base, side in zip(chroms, bases, fields[8:10], strict=True)
        )
        return alleles.joined(Junction(a, b), self.lengths)
