"""Peaks, genes and other features from BED and GTF files, and their place on a haplotype."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genofold.errors import InputError, listing, require_file
from genofold.files import UNREADABLE_TEXT, open_text, split_fields
from genofold.genome.chromosomes import match_names
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval

_COLUMNS = ["chrom", "start", "end", "name", "strand"]
_GENE_NAME = re.compile(r'(?:gene_name|Name)[ =]"?([^";]+)')
_Row = tuple[str, int, int, str, str]


def read_bed(path: Path, chromosomes: Mapping[str, int]) -> pd.DataFrame:
    """Columns chrom, start, end, name and strand, from BED, narrowPeak, broadPeak, GTF or GFF.

    Chromosomes are spelled as in `chromosomes`, and rows on others are dropped. A GTF or GFF
    that has gene records gives only those.
    """
    require_file(path, "annotation file")
    try:
        with open_text(path) as lines:
            records = [(number, split_fields(line)) for number, line in enumerate(lines, 1)]
    except UNREADABLE_TEXT as error:
        raise InputError(f"{path} is not UTF-8 text: {error}") from error
    records = [(number, fields) for number, fields in records if _is_record(fields)]
    gff = bool({".gtf", ".gff", ".gff3"} & {suffix.lower() for suffix in path.suffixes})
    if gff:
        records = [record for record in records if record[1][2:3] == ["gene"]] or records
    elif records and [field[:1].isalpha() for field in records[0][1][1:3]] == [True, True]:
        del records[0]  # column titles
    rows = []
    for number, fields in records:
        try:
            rows.append(_gff_row(fields) if gff else _bed_row(fields))
        except (ValueError, IndexError):
            raise InputError(
                f"{path}, line {number}: expected a chromosome, a start and a later end, "
                f"separated by tabs, but found {' '.join(fields)[:60]!r}"
            ) from None
    return _on_assembly(pd.DataFrame(rows, columns=_COLUMNS), chromosomes, path)


def _is_record(fields: list[str]) -> bool:
    return any(fields) and not re.match(r"#|(track|browser)(\s|$)", fields[0])


def _bed_row(fields: list[str]) -> _Row:
    name, _, strand = [*fields[3:], "", "", ""][:3]
    return _row(fields[0], int(fields[1]), int(fields[2]), name, strand)


def _gff_row(fields: list[str]) -> _Row:
    name = _GENE_NAME.search("".join(fields[8:]))
    return _row(fields[0], int(fields[3]) - 1, int(fields[4]), name[1] if name else "", fields[6])


def _row(chrom: str, start: int, end: int, name: str, strand: str) -> _Row:
    if not 0 <= start <= end:
        raise ValueError
    return chrom, start, end, name, strand if strand in ("+", "-") else "."


def _on_assembly(table: pd.DataFrame, chromosomes: Mapping[str, int], path: Path) -> pd.DataFrame:
    present = table["chrom"].unique()
    names = match_names(present, chromosomes)
    if len(present) and not names:
        raise InputError(
            f"{path} has no chromosome of the genome: "
            f"{listing(present, 3)} against {listing(chromosomes, 3)}"
        )
    table = table.assign(chrom=table["chrom"].map(names)).dropna(subset="chrom")
    table = table.astype({"start": "int64", "end": "int64"})
    for row in table[table["start"] > table["chrom"].map(chromosomes)].head(1).itertuples():
        raise InputError(
            f"{path} is of another assembly: {row.chrom}:{row.start}-{row.end} lies beyond "
            f"that chromosome's {chromosomes[row.chrom]:,} bp"
        )
    return table.reset_index(drop=True)


def lift(features: pd.DataFrame, haplotype: Haplotype) -> pd.DataFrame:
    """The features on a haplotype, with its positions and strands, clipped to its segments."""
    parts = [features.iloc[:0]]
    for at, interval in haplotype.intervals():
        found = features[
            (features["chrom"] == interval.chrom)
            & (features["start"] < interval.end)
            & (features["end"] > interval.start)
        ]
        start = found["start"].clip(lower=interval.start) - interval.start
        end = found["end"].clip(upper=interval.end) - interval.start
        strand = found["strand"]
        if interval.reverse:
            start, end = len(interval) - end, len(interval) - start
            strand = strand.replace({"+": "-", "-": "+"})
        parts.append(found.assign(start=at + start, end=at + end, strand=strand))
    return pd.concat(parts, ignore_index=True)


class Peaks:
    """Features indexed to answer quickly which bins they touch."""

    def __init__(self, features: pd.DataFrame) -> None:
        self._edges = {
            chrom: (np.sort(rows["start"].to_numpy()), np.sort(rows["end"].to_numpy()))
            for chrom, rows in features.groupby("chrom")
        }

    def overlap(self, chrom: str, edges: NDArray[np.int64]) -> NDArray[np.bool_]:
        """For each bin between two consecutive `edges`, whether any feature overlaps it."""
        if chrom not in self._edges:
            return np.zeros(len(edges) - 1, bool)
        starts, ends = self._edges[chrom]
        begun = np.searchsorted(starts, edges[1:], "left")
        return np.asarray(begun > np.searchsorted(ends, edges[:-1], "right"))


class Labels:
    """A binary label for each bin. A stranded one is read along the haplotype, not the genome."""

    def __init__(self, features: pd.DataFrame, strand: str | None = None) -> None:
        if strand is None:
            self._forward = self._reverse = Peaks(features)
        else:
            other = "-" if strand == "+" else "+"
            self._forward = Peaks(features[features["strand"] == strand])
            self._reverse = Peaks(features[features["strand"] == other])

    def on(self, haplotype: Haplotype, bin_size: int) -> NDArray[np.bool_]:
        labels = np.zeros(len(haplotype) // bin_size, bool)
        for at, interval in haplotype.intervals():
            first, last = at // bin_size, -(-(at + len(interval)) // bin_size)
            along = np.clip(np.arange(first, last + 1) * bin_size - at, 0, len(interval))
            if interval.reverse:
                found = self._reverse.overlap(interval.chrom, interval.end - along[::-1])[::-1]
            else:
                found = self._forward.overlap(interval.chrom, interval.start + along)
            labels[first:last] |= found
        return labels


def read_intervals(path: Path | None, lengths: Mapping[str, int]) -> list[Interval]:
    rows = read_bed(path, lengths).itertuples() if path else ()
    return [Interval(row.chrom, row.start, row.end) for row in rows if row.start < row.end]
