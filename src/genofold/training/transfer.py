"""How one stage starts from the stages, or the model, before it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from genofold.errors import InputError, listing
from genofold.orca.model import Model
from genofold.orca.network import Blueprint, Network
from genofold.training.corpus import Corpus
from genofold.training.settings import StageSettings


def plan_stages(
    stages: Sequence[int], settings: Mapping[int, StageSettings | None], ranks: int
) -> dict[int, StageSettings]:
    """The settings of the stages to run, in order."""
    if not stages or list(stages) != list(range(stages[0], stages[0] + len(stages))):
        raise InputError(f"stages={list(stages)} must be consecutive, such as [1,2,3] or [2]")
    plan = {}
    for stage in stages:
        if (chosen := settings.get(stage)) is None:
            raise InputError(f"there are no settings for a stage {stage}")
        if chosen.batch_size % ranks:
            raise InputError(
                f"stage{stage}.batch_size={chosen.batch_size} does not divide among {ranks} devices"
            )
        plan[stage] = chosen
    return plan


def require_foundation(base: Blueprint, first: int, cell_types: tuple[str, ...]) -> None:
    """Check that training can begin at stage `first`. A fresh network's `base` has no stages."""
    if first > 1 and not {first - 1, first} & set(base.stages):
        raise InputError(
            f"stage {first} builds on stage {first - 1}: train that too, or give init="
        )
    if not base.stages:
        return
    # A stage that is not trained again goes on predicting its old cell types.
    kept = min(base.stages) < first
    if len(cell_types) != len(base.cell_types) or (kept and cell_types != base.cell_types):
        raise InputError(
            f"the given model predicts {listing(base.cell_types)}, but the data has "
            f"{listing(cell_types)}: use the same names, or as many and train from its first stage"
        )


def grow(
    base: Blueprint,
    stage: int,
    settings: StageSettings,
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
    network = Network(
        replace(
            below,
            stages=(*(earlier for earlier in below.stages if earlier < stage), stage),
            cell_types=tuple(corpus.data.maps),
            tracks=tuple(corpus.labels) if stage == 1 else below.tracks,
            tuned_encoders=tuple(sorted(tuned)),
        )
    )
    for source in filter(None, (start, latest)):
        weights = source.network.state_dict()
        if source.blueprint.tracks != network.blueprint.tracks:
            weights = {
                key: value for key, value in weights.items() if not key.startswith("tracks.")
            }
        network.load_state_dict(weights, strict=False)
        network.encoder(stage).load_state_dict(source.network.encoder(stage).state_dict())
    return network
