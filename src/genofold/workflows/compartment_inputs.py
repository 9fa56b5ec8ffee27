"""From a user's files to the map, track and regions that deGeco fits."""

import logging
from collections.abc import Sequence
from pathlib import Path

from genofold.contacts.matrix import ContactMap
from genofold.contacts.read import MapFile
from genofold.contacts.subset import select_chromosomes
from genofold.degeco.pixels import Vector
from genofold.degeco.settings import MOST_BINS, Settings
from genofold.errors import InputError, listing
from genofold.genome.binned import gc_content, read_track
from genofold.genome.chromosomes import find_chromosome
from genofold.genome.sequence import Genome

log = logging.getLogger(__name__)

Names = Sequence[str] | str | None


def read_chromosomes(
    file: MapFile, weight: str | None, chroms: Names, settings: Settings
) -> ContactMap:
    """The named chromosomes, or all, with the weights that `settings` need."""
    if (bins := sum(file.chromosomes.values()) // file.resolution) > MOST_BINS:
        raise InputError(
            f"{bins:,} bins are over the limit of {MOST_BINS:,}: set a coarser resolution"
        )
    names = chroms.split(",") if isinstance(chroms, str) else chroms or list(file.chromosomes)
    names = [find_chromosome(name.strip(), file.chromosomes) for name in names]
    if not settings.needs_weights and weight is None:
        return select_chromosomes(file.raw(), names)
    trans = settings.pairs != "cis" and len(set(names)) > 1
    return select_chromosomes(file.balanced(weight, trans), names)


def without_empty(contacts: ContactMap) -> ContactMap:
    covered = contacts.covered()
    if not covered:
        raise InputError(f"every bin of {listing(contacts.chromosomes)} is masked")
    if skipped := [name for name in contacts.chromosomes if name not in covered]:
        log.info("Skipping chromosomes without data: %s", listing(skipped))
    return select_chromosomes(contacts, covered)


def orienting_track(contacts: ContactMap, genome: Path | None, track: Path | None) -> Vector | None:
    if genome is not None and track is not None:
        raise InputError("give genome= or track= to orient the states, not both")
    if genome is not None:
        return gc_content(Genome(genome), contacts.chromosomes, contacts.resolution)
    return None if track is None else read_track(track, contacts.chromosomes, contacts.resolution)
