"""Naming a head's states by GC content, and scoring them on held-out regions."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

from genofold.contacts.matrix import bin_extents
from genofold.degeco.fit import Fit
from genofold.degeco.labels import correlations
from genofold.degeco.pixels import Vector
from genofold.errors import InputError
from genofold.genome.binned import gc_content, read_track
from genofold.genome.chromosomes import match_assembly
from genofold.genome.intervals import Interval
from genofold.orca.model import Model
from genofold.orca.state_tracks import StatePredictor
from genofold.training.corpus import Corpus

_BINS_TO_ORIENT = 1000

Tracks = Mapping[str, Vector]
"""A value for each bin, by chromosome."""


def read_reference(path: Path, lengths: Mapping[str, int], resolution: int) -> Tracks:
    """A track, or the first state of a fit."""
    if not (path.is_dir() or path.suffix == ".npz"):
        return _split(read_track(path, lengths, resolution), lengths, resolution)
    fit = Fit.load(path)
    if fit.resolution != resolution or fit.orientation is None:
        raise InputError(f"{path} must be a fit at {resolution} bp, oriented by genome= or track=")
    names = match_assembly(fit.chromosomes, lengths, str(path))
    return {ours: fit.state_probabilities[fit.extents[name], 0] for name, ours in names.items()}


def _split(values: Vector, lengths: Mapping[str, int], resolution: int) -> Tracks:
    return {name: values[bins] for name, bins in bin_extents(lengths, resolution).items()}


def _on_regions(
    predictor: StatePredictor, corpus: Corpus, regions: Sequence[Interval], reference: Tracks
) -> tuple[Vector, Vector, Vector]:
    """The predicted (cell types, bins, states), GC content, and the reference."""
    size = predictor.resolution
    lengths = {region.chrom: corpus.genome.lengths[region.chrom] for region in regions}
    gc = _split(gc_content(corpus.genome, lengths, size), lengths, size)
    known = {name: reference.get(name, gc[name] * np.nan) for name in lengths}
    content, wanted = (
        np.concatenate([track[region.chrom][predictor.bins(region)] for region in regions])
        for track in (gc, known)
    )
    return np.concatenate([predictor(region) for region in regions], 1), content, wanted


def orient_states(model: Model, corpus: Corpus, device: str) -> None:
    """The likelihood cannot tell A from B, so GC content does, on regions other than the test's."""
    predictor = StatePredictor(model, corpus.genome, device)
    regions: list[Interval] = []
    for region in (*corpus.splits["validation"], *corpus.splits["train"]):
        if sum(map(len, regions)) < _BINS_TO_ORIENT * predictor.resolution:
            regions.append(region)
    states, gc, _ = _on_regions(predictor, corpus, regions, {})
    assert model.network.states is not None
    model.network.states.orient(torch.tensor(np.array([correlations(own, gc) for own in states])))


def score_states(
    model: Model, corpus: Corpus, split: str, reference: Tracks, device: str
) -> dict[str, float]:
    """Pearson r of the first state with the reference, and of GC content on the same bins."""
    predictor = StatePredictor(model, corpus.genome, device)
    states, gc, wanted = _on_regions(predictor, corpus, corpus.splits[split], reference)
    wanted[np.isnan(states[0, :, 0])] = np.nan
    if np.isfinite(wanted).sum() < 2:
        raise InputError(f"head.reference has no values on the {split} split")
    found = {
        "gc_content": gc[:, None],
        **dict(zip(model.blueprint.cell_types, states, strict=True)),
    }
    return {
        f"{split}/state_pearson/{name}": float(correlations(values, wanted)[0])
        for name, values in found.items()
    }
