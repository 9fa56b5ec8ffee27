"""How one stage starts from the stages, or the model, before it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from genofold.errors import InputError, listing
from genofold.orca.geometry import Geometry
from genofold.orca.model import Model
from genofold.orca.network import Blueprint, Network
from genofold.orca.states import StateShape
from genofold.training.corpus import Corpus
from genofold.training.settings import StageSettings, StateSettings, TrainerSettings

_FEWEST_STATE_BINS = 8


def plan_stages(
    stages: Sequence[int], settings: Mapping[int, StageSettings | None], trainer: TrainerSettings
) -> dict[int, StageSettings]:
    """The settings of the stages to run, in order."""
    if not stages or list(stages) != list(range(stages[0], stages[0] + len(stages))):
        raise InputError(f"stages={list(stages)} must be consecutive, such as [1,2,3] or [2]")
    plan = {}
    for stage in stages:
        if (chosen := settings.get(stage)) is None:
            raise InputError(f"there are no settings for a stage {stage}")
        if chosen.batch_size % (trainer.ranks * trainer.accumulate):
            raise InputError(
                f"stage{stage}.batch_size={chosen.batch_size} does not divide among "
                f"{trainer.ranks} devices and trainer.accumulate={trainer.accumulate}"
            )
        plan[stage] = chosen
    return plan


def check_states(
    states: StateSettings, plan: Mapping[int, StageSettings], geometry: Geometry
) -> None:
    stage, resolution = states.stage, states.bin_size(geometry)
    if stage not in plan or (states.alone and len(plan) > 1):
        wanted = f"stages=[{stage}]" if states.alone else "that stage among stages="
        raise InputError(f"head.stage={stage} needs {wanted}")
    if states.alone and stage == 2 and plan[stage].encoder == "trained":
        raise InputError("states alone at stage 2 keep the model's maps, so its encoder is frozen")
    span = geometry.span(stage)
    if (
        resolution % geometry.bin_size
        or span % resolution
        or span < _FEWEST_STATE_BINS * resolution
    ):
        raise InputError(
            f"head.resolution must be a multiple of {geometry.bin_size} bp that divides "
            f"stage {stage}'s {span} bp into {_FEWEST_STATE_BINS} bins or more"
        )


def require_foundation(base: Blueprint, first: int, cell_types: tuple[str, ...]) -> None:
    """Check that training can begin at stage `first`. A fresh network's `base` has no stages."""
    if first > 1 and not {first - 1, first} & set(base.stages):
        raise InputError(
            f"stage {first} builds on stage {first - 1}: train that too, or give init="
        )
    # A stage that is not trained again goes on predicting its old cell types.
    if base.stages and min(base.stages) < first and cell_types != base.cell_types:
        raise InputError(
            f"the given model predicts {listing(base.cell_types)}, but the data has "
            f"{listing(cell_types)}: use the same names, or train from its first stage"
        )


def grow(
    base: Blueprint,
    stage: int,
    settings: StageSettings,
    states: StateSettings | None,
    corpus: Corpus,
    start: Model | None,
    latest: Model | None,
) -> Network:
    """The network that `stage` trains: weights from `latest`, else from `start`, else fresh.

    Stages above it are dropped, since the features that they learnt from are about to change.
    """
    below = latest.blueprint if latest else base
    tuned = {earlier for earlier in below.tuned_encoders if earlier <= stage}
    if stage > 1 and settings.encoder == "trained":
        tuned.add(stage)
    blueprint = replace(
        below,
        stages=(*(earlier for earlier in below.stages if earlier < stage), stage),
        cell_types=tuple(corpus.data.maps),
        tracks=tuple(corpus.labels) if stage == 1 else below.tracks,
        tuned_encoders=tuple(sorted(tuned)),
        states=below.states if below.states and below.states.stage < stage else None,
    )
    if states:
        if states.alone:
            blueprint = replace(blueprint, stages=()) if stage == 1 else below
        shape = StateShape(states.count, states.bin_size(base.geometry), stage)
        blueprint = replace(blueprint, states=shape)
    network = Network(blueprint)
    for source in filter(None, (start, latest)):
        _inherit(network, source.network)
        network.encoder(stage).load_state_dict(source.network.encoder(stage).state_dict())
    return network


def _inherit(network: Network, source: Network) -> None:
    new, old, own = network.blueprint, source.blueprint, network.state_dict()
    kept = {
        "tracks": new.tracks == old.tracks,
        "states": (new.states, len(new.cell_types)) == (old.states, len(old.cell_types)),
    }
    outputs = [old.cell_types.index(n) if n in old.cell_types else 0 for n in new.cell_types]
    weights = {
        key: _resized(value, own[key].shape, outputs, len(old.cell_types))
        for key, value in source.state_dict().items()
        if key in own and kept.get(key.partition(".")[0], True)
    }
    network.load_state_dict(weights, strict=False)


def _resized(weight: Tensor, shape: torch.Size, outputs: Sequence[int], before: int) -> Tensor:
    """For another number of cell types. Each starts as the old output of its name, or the first."""
    if weight.shape == shape:
        return weight
    if len(weight) != shape[0]:
        return weight[list(outputs)]
    # A decoder's last input channels are the cell types' backgrounds or parent maps.
    shared = weight[:, -before:].sum(1, keepdim=True) / len(outputs)
    return torch.cat([weight[:, :-before], *[shared] * len(outputs)], 1)
