"""Tracks to show along a haplotype: bigWig values, or where features lie."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pybigtools
from numpy.typing import NDArray

from genofold.errors import InputError, require_file
from genofold.files import atomic
from genofold.genome.annotations import Labels, read_bed
from genofold.genome.chromosomes import match_assembly
from genofold.genome.haplotype import Haplotype


def open_bigwig(path: Path) -> Any:
    require_file(path, "track")
    try:
        return pybigtools.open(path.open("rb"))
    except (ValueError, OSError, pybigtools.BBIReadError) as error:
        raise InputError(f"{path} is not a readable bigWig file") from error


class BigWig:
    def __init__(self, path: Path, chromosomes: Mapping[str, int]) -> None:
        self._file = open_bigwig(path)
        names = match_assembly(self._file.chroms(), chromosomes, str(path))
        self._names = {ours: theirs for theirs, ours in names.items()}

    def on(self, haplotype: Haplotype, bin_size: int) -> NDArray[np.float64]:
        """The mean in each bin, or NaN where the file has no value."""
        means = np.full(len(haplotype) // bin_size, np.nan)
        for at, interval in haplotype.intervals():
            first, last = round(at / bin_size), round((at + len(interval)) / bin_size)
            if interval.chrom in self._names and first < last:
                name = self._names[interval.chrom]
                values = self._file.values(
                    name, interval.start, interval.end, last - first, exact=True, fillna=None
                )
                means[first:last] = values[::-1] if interval.reverse else values
        return means


def read_signal(path: Path, chromosomes: Mapping[str, int]) -> BigWig | Labels:
    if path.suffix.lower() in (".bw", ".bigwig"):
        return BigWig(path, chromosomes)
    return Labels(read_bed(path, chromosomes))


def write_bigwig_rows(
    path: Path, chromosomes: Mapping[str, int], rows: Iterable[tuple[str, int, int, float]]
) -> None:
    """`rows` are sorted, and do not overlap."""
    with atomic(path) as partial:
        pybigtools.open(str(partial), "w").write(dict(chromosomes), iter(rows))
