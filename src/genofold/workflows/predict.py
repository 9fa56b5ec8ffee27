"""`genofold predict`"""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from genofold.contacts.read import MapFile, open_targets
from genofold.contacts.targets import View
from genofold.contacts.write import write_mcool
from genofold.degeco.fit import Fit
from genofold.effects.states import StateReader
from genofold.errors import InputError, listing
from genofold.files import atomic, write_table
from genofold.genome.annotations import lift, read_bed
from genofold.genome.chromosomes import find_region
from genofold.genome.intervals import Interval, Length
from genofold.genome.sequence import Genome
from genofold.genome.signals import read_signal
from genofold.orca.model import load_model
from genofold.orca.predictor import Prediction, Predictor
from genofold.orca.tiling import Stitcher, predict_tiled
from genofold.orca.windows import Placement, place
from genofold.plots.style import save
from genofold.plots.zoom import MapRow, TrackRow, draw_zoom

log = logging.getLogger(__name__)


def predict(
    model: Path,
    genome: Path,
    out: Path,
    region: str | None = None,
    zoom: Length | None = None,
    stage: int | None = None,
    cell_type: str | None = None,
    tile: bool = False,
    contacts: Path | None = None,
    genes: Path | None = None,
    tracks: Sequence[Path] = (),
    fit: Path | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> Prediction:
    """Write a region's zoom series as `maps.npz`, a figure and two coolers.

    With `tile`, or for a region longer than the window, the coolers cover the whole region.
    """
    loaded, sequence = load_model(model), Genome(genome)
    blueprint, lengths = loaded.blueprint, sequence.lengths
    geometry, output = blueprint.geometry, blueprint.output_of(cell_type)
    if region is None and len(lengths) > 1:
        raise InputError(f"choose a region= of {genome}, which holds {listing(lengths)}")
    interval = find_region(region or next(iter(lengths)), lengths)
    if stage is None:
        fitting = (s for s in blueprint.stages if len(interval) <= geometry.span(s))
        stage = next(fitting, max(blueprint.stages, default=1))
    predictor = Predictor(loaded, sequence, stage, device, precision)
    if zoom is None:
        zoom = (interval.start + interval.end) // 2
    if zoom > lengths[interval.chrom]:
        raise InputError(
            f"zoom={zoom} lies beyond {interval.chrom}'s {lengths[interval.chrom]:,} bp"
        )
    too_long = len(interval) > geometry.span(stage)
    shown = Interval(interval.chrom, zoom, zoom + 1) if too_long else interval
    placement = place(shown, geometry, stage, lengths)
    window, views = placement.window, placement.zoom(geometry, stage, zoom)

    features = lift(read_bed(genes, lengths), window) if genes else None
    signals = [
        TrackRow(path.name, np.array([signal.on(view.of(window), view.bin_size) for view in views]))
        for path in tracks
        for signal in [read_signal(path, lengths)]
    ]
    reader = StateReader(Fit.load(fit), lengths) if fit else None
    rows = []
    if contacts:
        file = MapFile(contacts, geometry.resolution(stage))
        targets = open_targets(file, sequence, stage == 3, loaded.provenance.recipe)
        rows.append(MapRow("observed", targets.log_fold(window, views, strict=True)))

    if tile or too_long:
        stitcher = predict_tiled(predictor, interval, output)
    prediction = predictor.predict(window, views)
    if not (tile or too_long):
        stitcher = Stitcher(interval.chrom, lengths[interval.chrom], output)
        stitcher.add(placement, prediction)
    if (unknown := prediction.unknown.mean(1).max()) > 0.05:
        log.warning(
            "Up to %.0f%% of a map is N or padding; see `masked` in maps.npz", 100 * unknown
        )

    with atomic(out / "maps.npz") as partial:
        np.savez(
            partial,
            maps=prediction.maps[:, output],
            starts=[placement.start + view.start for view in views],
            bin_sizes=[view.bin_size for view in views],
            chrom=interval.chrom,
            expected=prediction.backgrounds[:, output],
            unknown=prediction.unknown,
            masked=prediction.masked,
        )
    write_mcool(out / "log_fold.mcool", stitcher.log_folds())
    write_mcool(out / "frequency.mcool", stitcher.frequencies())
    if reader:
        shown_maps = zip(prediction.shown()[:, output], views, strict=True)
        states = np.array([reader.of_map(m, placement, view, sequence) for m, view in shown_maps])
        write_table(out / "states.tsv", _state_table(states, placement, views, reader.fit.names))
        signals.append(TrackRow(f"P({reader.fit.names[0]})", states[..., 0]))
    name = blueprint.cell_types[output]
    rows.insert(0, MapRow(f"{name}, predicted", prediction.shown()[:, output]))
    save(draw_zoom(placement, views, rows, signals, features), out / "maps.png")
    return prediction


def _state_table(
    states: np.ndarray, placement: Placement, views: Sequence[View], names: Sequence[str]
) -> pd.DataFrame:
    """A row for each bin of each level that lies on the chromosome."""
    parts = []
    for view, own in zip(views, states, strict=True):
        start = placement.start + np.arange(view.start, view.end, view.bin_size)
        bins = {"chrom": placement.chrom, "start": start, "end": start + view.bin_size}
        columns = {f"p_{name}": values for name, values in zip(names, own.T, strict=True)}
        table = pd.DataFrame(bins | {"level": view.end - view.start} | columns)
        parts.append(table[(start >= 0) & (start < placement.start + placement.limit)])
    return pd.concat(parts)
