"""A user's files, checked against each other and opened for training or evaluation."""

import json
import logging
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from genofold.cache import content_digest
from genofold.contacts.matrix import ContactMap
from genofold.contacts.read import MapFile, open_targets
from genofold.contacts.targets import Recipe
from genofold.errors import InputError, listing
from genofold.genome.annotations import Labels, read_bed, read_intervals
from genofold.genome.chromosomes import find_region, match_names
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome
from genofold.orca.geometry import Geometry
from genofold.orca.model import Provenance
from genofold.training.splits import on_grid, resolve_splits

log = logging.getLogger(__name__)

_MOST_TRACKS = 5_000


@dataclass(frozen=True)
class DataSettings:
    """`conf/data/custom.yaml` explains each field."""

    genome: Path
    contacts: Path | dict[str, Path]
    validation: tuple[str, ...] = ()
    test: tuple[str, ...] = ()
    train: tuple[str, ...] | None = None
    cell_type: str = "sample"
    weight: str | None = None
    blacklist: Path | None = None
    tracks: dict[str, Path] = field(default_factory=dict)
    stranded_tracks: dict[str, Path] = field(default_factory=dict)
    track_table: Path | None = None
    region_types: dict[str, Path] = field(default_factory=dict)
    recipe: Recipe = field(default_factory=Recipe)

    @property
    def maps(self) -> dict[str, Path]:
        return self.contacts if isinstance(self.contacts, dict) else {self.cell_type: self.contacts}

    def portable(self) -> dict[str, Any]:
        """As JSON values, with paths that hold from any working directory."""
        text = json.dumps(asdict(self), default=lambda path: str(path.absolute()))
        return dict(json.loads(text))

    def identity(self) -> dict[str, Any]:
        """As JSON values, with each file's content in the place of its path."""

        def identify(uri: Path) -> str:
            file, _, group = str(uri).partition("::")
            return content_digest(Path(file)) + group

        return dict(json.loads(json.dumps(asdict(self), default=identify)))


class Corpus:
    """The genome, labels and splits, and each stage's targets for each cell type."""

    def __init__(
        self,
        data: DataSettings,
        geometry: Geometry,
        stages: Collection[int],
        splits: Collection[str] = ("train", "validation", "test"),
    ) -> None:
        # Whatever can be refused cheaply comes before the maps are read.
        if not data.maps:
            raise InputError("data.contacts names no map")
        files = {
            stage: [MapFile(path, geometry.resolution(stage)) for path in data.maps.values()]
            for stage in stages
        }
        self.data, self.geometry, self.genome = data, geometry, Genome(data.genome)
        lengths, first_files = self.genome.lengths, files[min(stages)]
        mapped = {name for file in first_files for name in file.names_in(lengths).values()}
        named = {split: getattr(data, split) for split in splits}
        resolve_splits(named, lengths, mapped)
        self.labels = _read_labels(data, lengths)
        self.region_types = {
            name: Labels(read_bed(path, lengths)) for name, path in data.region_types.items()
        }
        blacklist = read_intervals(data.blacklist, lengths)

        self.targets = {
            stage: [
                open_targets(file, self.genome, stage == 3, data.recipe, data.weight, blacklist)
                for file in files[stage]
            ]
            for stage in stages
        }
        for stage in stages:
            for file, targets in zip(files[stage], self.targets[stage], strict=True):
                _require_signal(file, targets.contacts, stage)
        with_data = {name for t in self.targets[min(stages)] for name in t.contacts.covered()}
        if skipped := [name for name in lengths if name not in with_data & mapped]:
            log.info("Skipping chromosomes without contacts: %s", listing(skipped))
        self.splits = resolve_splits(named, lengths, [c for c in lengths if c not in skipped])

    def regions(self, split: str, stage: int, jitter: int = 0) -> list[Interval]:
        """A split's regions, on the stage's grid."""
        grid = self.geometry.grid(stage)
        regions = on_grid(self.splits[split], grid, self.genome.lengths, jitter)
        if not regions:
            raise InputError(
                f"the {split} split is shorter than one {grid} bp bin of stage {stage}"
            )
        return regions

    def seen_by(self, provenance: Provenance) -> list[Interval]:
        """The regions of this genome that a model was trained on."""
        lengths, seen = self.genome.lengths, []
        names = match_names(provenance.assembly, lengths)
        for text in provenance.splits.get("train", ()):
            region = find_region(text, provenance.assembly)
            if lengths.get(names.get(region.chrom, "")) == provenance.assembly[region.chrom]:
                seen.append(replace(region, chrom=names[region.chrom]))
        return seen

    def require_unseen(self, split: str, provenance: Provenance) -> None:
        for seen, region in product(self.seen_by(provenance), self.splits[split]):
            if seen.overlaps(region):
                raise InputError(f"{region} cannot be held out: the model was trained on {seen}")


def _read_labels(data: DataSettings, lengths: Mapping[str, int]) -> dict[str, Labels]:
    labels = {name: Labels(read_bed(path, lengths)) for name, path in data.tracks.items()}
    for name, path in data.stranded_tracks.items():
        features = read_bed(path, lengths)
        if not features["strand"].isin(["+", "-"]).any():
            raise InputError(f"{path} has no strands in its sixth column")
        labels |= {name + strand: Labels(features, strand) for strand in "+-"}
    if data.track_table:
        tracks = read_bed(data.track_table, lengths).groupby("name")
        if len(tracks) > _MOST_TRACKS:
            raise InputError(
                f"the fourth column of {data.track_table} should name tracks, "
                f"but it has over {_MOST_TRACKS} different values"
            )
        labels |= {name: Labels(peaks) for name, peaks in tracks}
    return labels


def _require_signal(file: MapFile, contacts: ContactMap, stage: int) -> None:
    if contacts.counts.min() == contacts.counts.max():
        raise InputError(
            f"every pixel of {file.file} has the same value: there is nothing to learn"
        )
    if stage == 3 and not contacts.has_trans:
        raise InputError(
            f"stage 3 needs trans contacts, and {file.file} has none: use stages=[1,2]"
        )
