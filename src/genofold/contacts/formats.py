"""The file formats that maps come in, behind one interface."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Protocol

import cooler
import h5py
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from genofold.contacts.matrix import bin_offsets
from genofold.errors import InputError, listing

_PIXELS_AT_ONCE = 10_000_000


class Source(Protocol):
    """One resolution of one file."""

    chromosomes: dict[str, int]
    resolution: int
    weight_names: Sequence[str]

    def weights(self, name: str) -> NDArray[np.float64]: ...

    def bands(self, cuts: NDArray[np.int64]) -> Iterator[sparse.coo_array]:
        """The upper triangle, in bands of rows from the top that each end at one of `cuts`."""


class CoolerSource:
    def __init__(self, uri: str) -> None:
        self._cooler = cooler.Cooler(uri)
        if self._cooler.binsize is None:
            raise InputError(f"{uri} has bins of varying size; rebin it at a fixed resolution")
        self.chromosomes = {str(name): int(size) for name, size in self._cooler.chromsizes.items()}
        self.resolution = int(self._cooler.binsize)
        self.weight_names: Sequence[str] = [
            name for name in self._cooler.bins().columns if name not in ("chrom", "start", "end")
        ]

    def weights(self, name: str) -> NDArray[np.float64]:
        return np.asarray(self._cooler.bins()[name][:], float)

    def bands(self, cuts: NDArray[np.int64]) -> Iterator[sparse.coo_array]:
        with self._cooler.open("r") as group:
            indptr = group["indexes/bin1_offset"][:]
            bins = len(indptr) - 1
            if bins != cuts[-1]:
                raise InputError(f"{self._cooler.uri}: its bins do not cover its chromosomes")
            steps = np.searchsorted(indptr[cuts], np.arange(0, indptr[-1], _PIXELS_AT_ONCE))
            for top, bottom in pairwise(np.unique([*cuts[steps], bins])):
                pixels = slice(indptr[top], indptr[bottom])
                rows = np.repeat(np.arange(top, bottom), np.diff(indptr[top : bottom + 1]))
                columns, counts = group["pixels/bin2_id"][pixels], group["pixels/count"][pixels]
                # Coolers in the "square" storage mode hold both triangles.
                yield sparse.triu(sparse.coo_array((counts, (rows, columns)), (bins, bins)))


class HicSource:
    def __init__(self, path: Path, resolution: int) -> None:
        import hictkpy

        self._file = hictkpy.File(path, resolution)
        self.chromosomes: dict[str, int] = self._file.chromosomes()
        self.resolution = resolution
        self.weight_names: Sequence[str] = self._file.avail_normalizations()

    def weights(self, name: str) -> NDArray[np.float64]:
        return np.asarray(self._file.weights(name), float)

    def bands(self, cuts: NDArray[np.int64]) -> Iterator[sparse.coo_array]:
        offsets = bin_offsets(self.chromosomes, self.resolution)
        queries = [f"{name}\t0\t{length}" for name, length in self.chromosomes.items()]
        for index, rows in enumerate(queries):
            blocks = [
                self._file.fetch(rows, columns, count_type="float32", query_type="BED").to_coo()
                for columns in queries[index:]
            ]
            band, corner = sparse.hstack(blocks, "coo"), offsets[index]
            yield sparse.coo_array(
                (band.data, (band.row + corner, band.col + corner)), (offsets[-1], offsets[-1])
            )


def open_source(file: Path, group: str, resolution: int | None) -> Source:
    """The stored resolution that is `resolution`, or its largest divisor."""
    if not h5py.is_hdf5(file):
        import hictkpy

        if not hictkpy.is_hic(file):
            raise InputError(f"{file} is not a .cool, .mcool, .scool or .hic file")
        present = [int(size) for size in hictkpy.MultiResFile(file).resolutions()]
        return HicSource(file, _choose(present, resolution, file))
    try:
        groups = cooler.fileops.list_coolers(str(file))
    except OSError as error:
        raise InputError(f"{file} is damaged: {error}") from error
    chosen = [name for name in groups if not group or name.strip("/") == group.strip("/")]
    sources = [CoolerSource(f"{file}::{name}") for name in chosen]
    by_resolution = {source.resolution: source for source in sources}
    if not sources or len(by_resolution) < len(sources):
        raise InputError(f"name one map in {file} as FILE::GROUP; it holds {listing(groups)}")
    return by_resolution[_choose(list(by_resolution), resolution, file)]


def _choose(present: list[int], wanted: int | None, file: Path) -> int:
    usable = [size for size in present if wanted is None or (wanted > 0 and wanted % size == 0)]
    sizes = listing(sorted(present), 20)
    if wanted is None and len(usable) > 1:
        raise InputError(f"choose a resolution of {file}: it holds {sizes}")
    if not usable:
        raise InputError(f"{file} has no resolution that divides {wanted} bp: it holds {sizes}")
    return max(usable)
