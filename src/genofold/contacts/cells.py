"""Single cells from a .scool file."""

from collections.abc import Iterator
from pathlib import Path

import cooler
import h5py
from scipy import sparse

from genofold.errors import InputError, require_file
from genofold.genome.chromosomes import match_assembly
from genofold.progress import track


def read_cells(
    path: Path, chromosome: str, length: int, resolution: int
) -> Iterator[tuple[str, sparse.coo_array]]:
    """Each cell's name and the upper triangle of one chromosome, summed to `resolution`."""
    require_file(path, "single-cell file")
    if not h5py.is_hdf5(path):
        raise InputError(f"{path} is not a .scool file")
    with h5py.File(path) as file:
        if "cells" not in file:
            raise InputError(f"{path} is not a .scool file")
        for name in track(list(file["cells"]), "Reading cells"):
            cell = cooler.Cooler(file["cells"][name])
            if not cell.binsize or resolution % cell.binsize:
                raise InputError(f"the cells' bins of {cell.binsize} bp do not divide {resolution}")
            lengths = {str(key): int(size) for key, size in cell.chromsizes.items()}
            (spelled,) = match_assembly(lengths, {chromosome: length}, str(path))
            counts = cell.matrix(balance=False, sparse=True).fetch((spelled, None, None))
            fine, factor, bins = (
                sparse.triu(counts),
                resolution // cell.binsize,
                -(-length // resolution),
            )
            places = fine.row // factor, fine.col // factor
            yield name, sparse.coo_array((fine.data, places), (bins, bins))
