"""Writing coolers."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import cooler
import h5py
import numpy as np
import pandas as pd

from genofold.contacts.matrix import ContactMap
from genofold.files import atomic

_PIXELS_AT_ONCE = 5_000_000


def write_cooler(path: Path, contacts: ContactMap) -> None:
    """A .cool with the map's values as `count` and its weights as `weight`."""
    with atomic(path) as partial:
        _write(str(partial), contacts)


def write_mcool(path: Path, maps: Sequence[ContactMap]) -> None:
    """A .mcool with one resolution for each map."""
    with atomic(path) as partial:
        for contacts in maps:
            _write(f"{partial}::/resolutions/{contacts.resolution}", contacts)
        with h5py.File(partial, "r+") as file:
            file.attrs.update({"format": "HDF5::MCOOL", "format-version": 2})


def _write(uri: str, contacts: ContactMap) -> None:
    bins = cooler.binnify(pd.Series(contacts.chromosomes), contacts.resolution)
    whole = bool((contacts.counts % 1 == 0).all() and (contacts.counts < 2**31).all())
    cooler.create_cooler(
        uri,
        bins.assign(weight=contacts.weights),
        _pixel_tables(contacts),
        dtypes={"count": np.int32 if whole else np.float32},
        mode="a",
        ordered=True,
        boundscheck=False,
        dupcheck=False,
        triucheck=False,
        h5opts={"compression_opts": 1},
    )


def _pixel_tables(contacts: ContactMap) -> Iterator[dict[str, np.ndarray]]:
    indptr = contacts.indptr
    steps = np.searchsorted(indptr, np.arange(0, indptr[-1], _PIXELS_AT_ONCE))
    for top, bottom in pairwise(np.unique([0, *steps, len(indptr) - 1])):
        pixels = slice(indptr[top], indptr[bottom])
        yield {
            "bin1_id": np.repeat(np.arange(top, bottom), np.diff(indptr[top : bottom + 1])),
            "bin2_id": contacts.columns[pixels],
            "count": contacts.counts[pixels],
        }
