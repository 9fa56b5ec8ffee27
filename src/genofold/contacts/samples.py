"""A sheet of samples and their conditions, and their maps on common bins."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from pathlib import Path

import numpy as np
from scipy import sparse

from genofold.contacts.matrix import ContactMap, from_sparse
from genofold.contacts.read import MapFile
from genofold.contacts.subset import select_chromosomes
from genofold.errors import InputError
from genofold.genome.chromosomes import match_assembly
from genofold.tables import read_table

MOST_SAMPLES = 500
_COLUMNS = ("sample", "condition", "contacts")


@dataclass(frozen=True, order=True)
class Sample:
    name: str
    condition: str
    contacts: str

    @property
    def folder(self) -> str:
        """The name, as far as it is safe in a path."""
        return re.sub(r"[^\w.-]|^[.-]", "_", self.name)[:60]


def read_sheet(path: Path) -> list[Sample]:
    """Sorted by name, so that the sheet's order changes nothing."""
    samples: list[Sample] = []
    taken: dict[tuple[str, str], int] = {}
    spelled: dict[str, str] = {}
    for line, row in read_table(path, "sample sheet", _COLUMNS):
        where = f"{path}, line {line}"
        if empty := [column for column in _COLUMNS if not row.get(column)]:
            raise InputError(f"{where}: there is no {empty[0]}")
        sample = Sample(row["sample"], row["condition"], _located(row["contacts"], path, where))
        for key in (("name", sample.folder.casefold()), ("map", sample.contacts)):
            if taken.setdefault(key, line) != line:
                raise InputError(f"{where}: the sample has the {key[0]} of line {taken[key]}")
        plain = "".join(unicodedata.normalize("NFKC", sample.condition).casefold().split())
        if (other := spelled.setdefault(plain.rstrip("."), sample.condition)) != sample.condition:
            raise InputError(
                f"{where}: the condition {sample.condition!r} is also written {other!r}"
            )
        samples.append(sample)
        if len(samples) > MOST_SAMPLES:
            raise InputError(f"{path} has over {MOST_SAMPLES} samples")
    if len(samples) < 2:
        raise InputError(f"{path} needs at least two samples")
    return sorted(samples)


def _located(uri: str, sheet: Path, where: str) -> str:
    """A relative path may start at the sheet's folder or at the working directory."""
    name, separator, group = uri.partition("::")
    file = Path(name).expanduser()
    found = {path.resolve() for path in (sheet.parent / file, file) if path.is_file()}
    if not found:
        raise InputError(f"{where}: contact map not found: {name}")
    if len(found) > 1:
        raise InputError(f"{where}: {name} is both beside the sheet and here; give its whole path")
    return f"{found.pop()}{separator}{group}"


def open_samples(samples: Sequence[Sample], resolution: int | None) -> list[MapFile]:
    """By default at the finest resolution that all the files can give."""
    resolution = resolution or math.lcm(*(MapFile(s.contacts).resolution for s in samples))
    return [MapFile(sample.contacts, resolution) for sample in samples]


def on_common_bins(maps: Sequence[ContactMap], names: Sequence[str]) -> list[ContactMap]:
    """The chromosomes that all have, as the first spells and orders them, with all their masks."""
    first = maps[0].chromosomes
    maps = [
        own.renamed(match_assembly(own.chromosomes, first, f"the map of {name}"))
        for own, name in zip(maps, names, strict=True)
    ]
    common = [name for name in first if all(name in own.chromosomes for own in maps)]
    if not common:
        raise InputError("no chromosome is in every sample's map")
    maps = [_in_order(select_chromosomes(own, common), common) for own in maps]
    usable = np.all([own.weights > 0 for own in maps], 0)
    return [replace(own, weights=np.where(usable, own.weights, np.nan)) for own in maps]


def pool(maps: Sequence[ContactMap]) -> ContactMap:
    """The sum of maps on common bins. Weights are 1, or NaN where masked."""
    first = maps[0]
    weights = np.where(first.weights > 0, 1.0, np.nan)
    return from_sparse(first.chromosomes, first.resolution, reduce(add, map(_upper, maps)), weights)


def _upper(contacts: ContactMap) -> sparse.csr_array:
    shape = (len(contacts.weights),) * 2
    return sparse.csr_array((contacts.counts, contacts.columns, contacts.indptr), shape)


def _in_order(contacts: ContactMap, names: Sequence[str]) -> ContactMap:
    if list(contacts.chromosomes) == list(names):
        return contacts
    order = np.r_[tuple(contacts.extents[name] for name in names)]
    pixels = _upper(contacts).tocoo()
    ends = np.sort(np.argsort(order)[[pixels.row, pixels.col]], 0)
    upper = sparse.coo_array((pixels.data, tuple(ends)), pixels.shape)
    lengths = {name: contacts.chromosomes[name] for name in names}
    return from_sparse(lengths, contacts.resolution, upper, contacts.weights[order])
