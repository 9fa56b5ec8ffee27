"""Opening a user's map as memory-mapped arrays, with weights that multiply."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from genofold.cache import cached, digest, fingerprint
from genofold.contacts.balance import adopt_weights, balance
from genofold.contacts.expected import Expected, expected_curve
from genofold.contacts.formats import Source, open_source
from genofold.contacts.matrix import ContactMap, bin_offsets, coarse_bins
from genofold.contacts.targets import Recipe, Targets
from genofold.errors import InputError, listing, require_file
from genofold.genome.chromosomes import match_assembly
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome

log = logging.getLogger(__name__)

_USUAL_WEIGHTS = ("weight", "ICE", "GW_SCALE", "GW_KR", "SCALE", "KR")


class MapFile:
    """A .cool, .mcool, .hic or `FILE::GROUP` at one resolution. Opening it reads no pixels."""

    def __init__(self, uri: Path | str, resolution: int | None = None) -> None:
        name, _, group = str(uri).partition("::")
        self.file = Path(name)
        require_file(self.file, "contact map")
        self._source = open_source(self.file, group, resolution)
        self.chromosomes = self._source.chromosomes
        self.resolution = resolution or self._source.resolution
        self.entry = (self.file.resolve(), group, self.resolution)
        self.fingerprint = digest((fingerprint(self.file), self.entry))

    def names_in(self, genome: dict[str, int]) -> dict[str, str]:
        """The genome's name for each shared chromosome. Refuses another assembly."""
        return match_assembly(self.chromosomes, genome, str(self.file))

    def raw(self) -> ContactMap:
        """The counts, with every weight 1."""
        folder = cached("counts", self.entry, self.fingerprint, self._copy_counts)
        indptr = np.load(folder / "indptr.npy")
        # Copy-on-write maps count as writable, so numba and torch treat them as any other array.
        return ContactMap(
            self.chromosomes,
            self.resolution,
            indptr,
            np.asarray(np.memmap(folder / "columns", np.int32, "c")),
            np.asarray(np.memmap(folder / "counts", np.float32, "c")),
            np.ones(len(indptr) - 1),
        )

    def balanced(self, weight: str | None = None, trans: bool = False) -> ContactMap:
        """The counts with the named weights, else the usual ones, else our own.

        `trans` says that the job uses trans contacts, for which cis-only weights do not serve.
        """
        stored = self._source.weight_names
        if weight is not None and weight not in stored:
            raise InputError(
                f"{self.file} has no weights named {weight!r}; it has {listing(stored) or 'none'}"
            )
        name = weight or next((name for name in _USUAL_WEIGHTS if name in stored), None)
        contacts = self.raw()
        build = partial(self._save_weights, contacts, name, trans)
        folder = cached("weights", (self.entry, name, trans), self.fingerprint, build)
        return replace(contacts, weights=np.load(folder / "weights.npy"))

    def _save_weights(self, raw: ContactMap, name: str | None, trans: bool, folder: Path) -> None:
        if name is None or self.resolution != self._source.resolution:
            log.info("Balancing %s at %d bp", self.file, self.resolution)
            contacts = balance(raw)
        else:
            contacts = adopt_weights(raw, self._source.weights(name), name, trans)
        np.save(folder / "weights.npy", contacts.weights)

    def _copy_counts(self, folder: Path) -> None:
        log.info("Reading %s at %d bp", self.file, self.resolution)
        sizes = np.zeros(bin_offsets(self.chromosomes, self.resolution)[-1], np.int64)
        with (folder / "columns").open("wb") as columns, (folder / "counts").open("wb") as counts:
            for band in _coarsened(self._source, self.resolution):
                if (band.data < 0).any():
                    raise InputError(f"{self.file} holds negative values, not contact counts")
                sizes += np.diff(band.indptr)
                band.indices.astype(np.int32).tofile(columns)
                band.data.tofile(counts)
        if not sizes.any():
            raise InputError(f"{self.file} holds no contacts")
        np.save(folder / "indptr.npy", np.concatenate([[0], np.cumsum(sizes)]))


def _coarsened(source: Source, resolution: int) -> Iterator[sparse.csr_array]:
    target = coarse_bins(source.chromosomes, source.resolution, resolution // source.resolution)
    bins = int(target[-1]) + 1
    for band in source.bands(np.searchsorted(target, np.arange(bins + 1))):
        counts = np.nan_to_num(band.data.astype(np.float32), posinf=0)
        summed = sparse.csr_array((counts, (target[band.row], target[band.col])), (bins, bins))
        summed.eliminate_zeros()
        yield summed


def open_contacts(
    uri: Path | str, resolution: int | None = None, weight: str | None = None, trans: bool = False
) -> ContactMap:
    """A balanced map. A resolution that the file lacks is summed from one that divides it."""
    return MapFile(uri, resolution).balanced(weight, trans)


def open_targets(
    file: MapFile,
    genome: Genome,
    whole_chromosomes: bool,
    recipe: Recipe,
    weight: str | None = None,
    blacklist: Collection[Interval] = (),
) -> Targets:
    """A map's targets under the genome's chromosome names. Its expected curve is cached.

    `whole_chromosomes` is for stage 3, which uses trans contacts and a curve that never rises.
    """
    names = file.names_in(genome.lengths)
    contacts = file.balanced(weight, trans=whole_chromosomes).renamed(names).masked(blacklist)

    def build(folder: Path) -> None:
        curve = expected_curve(contacts, recipe.smooth_from, monotonic=whole_chromosomes)
        np.save(folder / "curve.npy", np.append(curve.cis, curve.trans))

    entry = (file.entry, whole_chromosomes, weight, recipe.smooth_from, digest(blacklist))
    values = np.load(cached("expected", entry, file.fingerprint, build) / "curve.npy")
    return Targets(contacts, Expected(file.resolution, values[:-1], float(values[-1])), recipe)
