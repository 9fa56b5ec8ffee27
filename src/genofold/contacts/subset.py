"""Parts of a map: some of its chromosomes, or some of its reads."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from genofold.contacts.matrix import ContactMap
from genofold.errors import InputError
from genofold.genome.chromosomes import find_chromosome
from genofold.jit import jit


def select_chromosomes(contacts: ContactMap, names: Sequence[str]) -> ContactMap:
    """The named chromosomes and the contacts among them, always in the map's own order."""
    wanted = {find_chromosome(name, contacts.chromosomes) for name in names}
    if len(wanted) == len(contacts.chromosomes):
        return contacts
    kept = np.repeat([name in wanted for name in contacts.chromosomes], np.diff(contacts.offsets))
    return ContactMap(
        {name: length for name, length in contacts.chromosomes.items() if name in wanted},
        contacts.resolution,
        *_keep_bins(contacts.indptr, contacts.columns, contacts.counts, kept),
        contacts.weights[kept],
    )


def split_reads(
    contacts: ContactMap, share: float, rng: np.random.Generator
) -> tuple[ContactMap, ContactMap]:
    """Two independent maps: each read goes to the first with probability `share`.

    Their weights are 1, or NaN where the map is masked: its own weights have seen all the reads.
    """
    if not 0 < share <= 1:
        raise InputError(f"a share of the reads must be above 0 and at most 1, not {share}")
    if (contacts.counts % 1).any():
        raise InputError("reads can be drawn only from a map of whole counts")
    first = rng.binomial(contacts.counts.astype(np.int64), share).astype(np.float32)
    return _with_counts(contacts, first), _with_counts(contacts, contacts.counts - first)


def _with_counts(contacts: ContactMap, counts: NDArray[np.float32]) -> ContactMap:
    kept = np.flatnonzero(counts)
    return replace(
        contacts,
        indptr=np.searchsorted(kept, contacts.indptr),
        columns=contacts.columns[kept],
        counts=counts[kept],
        weights=np.where(contacts.weights > 0, 1.0, np.nan),
    )


@jit
def _keep_bins(
    indptr: NDArray[np.int64],
    columns: NDArray[np.int32],
    counts: NDArray[np.float32],
    kept: NDArray[np.bool_],
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]:
    rows, target = np.flatnonzero(kept), np.cumsum(kept) - 1
    most = (indptr[rows + 1] - indptr[rows]).sum()
    ends, found = np.zeros(len(rows) + 1, np.int64), 0
    kept_columns, kept_counts = np.empty(most, np.int32), np.empty(most, np.float32)
    for row in rows:
        for pixel in range(indptr[row], indptr[row + 1]):
            if kept[columns[pixel]]:
                kept_columns[found], kept_counts[found] = target[columns[pixel]], counts[pixel]
                found += 1
        ends[target[row] + 1] = found
    return ends, kept_columns[:found], kept_counts[:found]
