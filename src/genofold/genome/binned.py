"""One value for each bin of a genome: GC content, signal tracks, peaks and labelled regions."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genofold.errors import InputError, require_file
from genofold.genome.annotations import read_bed
from genofold.genome.chromosomes import match_assembly
from genofold.genome.intervals import Interval
from genofold.genome.sequence import ALPHABET, Genome, N
from genofold.genome.signals import open_bigwig, write_bigwig_rows

log = logging.getLogger(__name__)
Vector = NDArray[np.float64]

_BASES_AT_ONCE = 1 << 24
_MISSING = ("", ".", "na", "nan")


def gc_content(genome: Genome, chromosomes: Mapping[str, int], resolution: int) -> Vector:
    """The share of G and C among a bin's known bases; NaN if it has none."""
    names = match_assembly(chromosomes, genome.lengths, "the map")
    step, parts = max(_BASES_AT_ONCE // resolution, 1), []
    for name, edges in _edges(chromosomes, resolution):
        values = np.full(len(edges) - 1, np.nan)
        for first in range(0, len(values) * (name in names), step):
            own = values[first : first + step]
            span = Interval(names[name], first * resolution, (first + len(own)) * resolution)
            codes = genome.fetch(span).reshape(len(own), resolution)
            strong = ((codes == ALPHABET.index("C")) | (codes == ALPHABET.index("G"))).sum(1)
            known = (codes != N).sum(1)
            np.divide(strong, known, out=own, where=known > 0)
        parts.append(values)
    return np.concatenate(parts)


def read_track(
    path: Path, chromosomes: Mapping[str, int], resolution: int, gaps: float = np.nan
) -> Vector:
    """Each bin's mean of a bigWig or bedGraph, or the share of it that peaks cover.

    Bases without a value count as `gaps`, or not at all if that is NaN. A chromosome that the file
    never mentions is NaN.
    """
    require_file(path, "track")
    suffixes = {suffix.lower() for suffix in path.suffixes}
    if suffixes & {".bw", ".bigwig"}:
        return _read_bigwig(path, chromosomes, resolution, gaps)
    rows = read_bed(path, chromosomes)
    if rows.empty:
        raise InputError(f"{path} holds no records")
    values = pd.to_numeric(rows["name"], errors="coerce")
    stray = rows["name"][values.isna() & ~rows["name"].str.lower().isin(_MISSING)]
    declared = bool(suffixes & {".bedgraph", ".bg", ".bdg"})
    if declared and len(stray):
        raise InputError(f"{path}: expected a number in the fourth column, not {stray.iloc[0]!r}")
    # Whole numbers in a BED file's fourth column are more often names than measurements.
    if not declared and (len(stray) or not (values % 1 > 0).any()):
        log.info("Reading %s as peaks", path.name)
        return _covered(rows, chromosomes, resolution)
    known = np.isfinite(values)
    sums, bases = (
        _integrals(rows[known], heights, chromosomes, resolution) for heights in (values[known], 1)
    )
    if not np.isnan(gaps):
        sums, bases = sums + gaps * (1 - bases), np.ones_like(bases)
    return np.asarray(sums / np.where(bases > 0.5 / resolution, bases, np.nan))


def read_labels(path: Path, chromosomes: Mapping[str, int], resolution: int) -> NDArray[np.str_]:
    """For each bin, the name in a BED file that covers over half of it, else an empty string."""
    rows = read_bed(path, chromosomes)
    labels = np.full(len(_covered(rows, chromosomes, resolution)), "", object)
    for name, own in rows[~rows["name"].str.lower().isin(_MISSING)].groupby("name"):
        labels[_covered(own, chromosomes, resolution) > 0.5] = name
    return labels.astype(str)


def write_bigwig(
    path: Path, chromosomes: Mapping[str, int], resolution: int, values: Vector
) -> None:
    """Bins that are NaN are left out."""
    records, remaining = [], iter(values.tolist())
    for name, edges in _edges(chromosomes, resolution):
        bins = zip(edges[:-1].tolist(), edges[1:].tolist(), remaining, strict=False)
        records += [(name, start, end, value) for start, end, value in bins if value == value]
    write_bigwig_rows(path, chromosomes, sorted(records))


def _edges(
    chromosomes: Mapping[str, int], resolution: int
) -> Iterator[tuple[str, NDArray[np.int64]]]:
    for name, length in chromosomes.items():
        yield name, np.append(np.arange(0, length, resolution), length)


def _read_bigwig(
    path: Path, chromosomes: Mapping[str, int], resolution: int, gaps: float
) -> Vector:
    with open_bigwig(path) as file:
        found, parts = match_assembly(file.chroms(), chromosomes, str(path)), []
        names = {ours: theirs for theirs, ours in found.items()}
        for name, edges in _edges(chromosomes, resolution):
            values = np.full(len(edges) - 1, np.nan)
            # The last bin is shorter, so it is asked for separately.
            for first, last in ((0, len(values) - 1), (len(values) - 1, len(values))):
                if name in names and first < last:
                    values[first:last] = file.values(
                        names[name],
                        int(edges[first]),
                        int(edges[last]),
                        bins=last - first,
                        exact=True,
                        uncovered=None if np.isnan(gaps) else gaps,
                        fillna=None,
                    )
            parts.append(values)
    return np.concatenate(parts)


def _covered(rows: pd.DataFrame, chromosomes: Mapping[str, int], resolution: int) -> Vector:
    rows = rows.sort_values(["chrom", "start"])
    reached = rows.groupby("chrom")["end"].cummax()
    before = reached.groupby(rows["chrom"]).shift(fill_value=0)
    disjoint = rows.assign(start=np.maximum(rows["start"], before), end=reached)
    return _integrals(disjoint, 1, chromosomes, resolution)


def _integrals(
    rows: pd.DataFrame, heights: pd.Series | int, chromosomes: Mapping[str, int], resolution: int
) -> Vector:
    """For each bin, the sum of the rows' heights times the share of the bin that they overlap."""
    by_chromosome, parts = dict(iter(rows.assign(height=heights).groupby("chrom"))), []
    for name, edges in _edges(chromosomes, resolution):
        area = np.full(len(edges), np.nan)
        if name in by_chromosome:
            own = by_chromosome[name]
            places = np.concatenate([own["start"], own["end"]])
            order = np.argsort(places)
            level = np.concatenate([own["height"], -own["height"]])[order].cumsum()
            areas = np.append(0, np.cumsum(level[:-1] * np.diff(places[order])))
            area = np.interp(edges, places[order], areas)
        parts.append(np.diff(area) / np.diff(edges))
    return np.concatenate(parts)
