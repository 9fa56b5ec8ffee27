"""What a training run can be told. `conf/` holds the defaults, with a comment on each."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from genofold.errors import InputError
from genofold.genome.intervals import Length
from genofold.orca.geometry import Geometry
from genofold.orca.network import Architecture


@dataclass(frozen=True)
class NetSettings:
    geometry: Geometry = field(default_factory=Geometry)
    architecture: Architecture = field(default_factory=Architecture)


@dataclass(frozen=True)
class StageSettings:
    steps: PositiveInt
    batch_size: PositiveInt
    """Summed over all ranks."""
    rate_factor: PositiveFloat = 1.0
    jitter: Length = 0
    flip_strands: bool = True
    average_last: NonNegativeFloat = 0.0
    validate_every: PositiveInt = 2000
    validation_windows: PositiveInt = 64
    track_weight: NonNegativeFloat = 1.0
    encoder: Literal["cached", "frozen", "trained"] = "cached"
    """Stage 1 always trains the encoder."""
    cached_offsets: PositiveInt = 3
    block_bins: PositiveInt = 200

    def __post_init__(self) -> None:
        if self.average_last > 1:
            raise InputError(f"average_last is a share of the steps, not {self.average_last}")


@dataclass(frozen=True)
class OptimizerSettings:
    name: Literal["sgd", "adamw"] = "sgd"
    rate: PositiveFloat = 0.002
    momentum: NonNegativeFloat = 0.98
    weight_decay: NonNegativeFloat = 0.0
    schedule: Literal["paper", "cosine"] = "paper"


@dataclass(frozen=True)
class TrainerSettings:
    devices: PositiveInt = 1
    workers: NonNegativeInt | None = None
    """Loader processes for each rank. By default 8 beside a GPU, and none on the CPU."""


@dataclass(frozen=True)
class EvaluationSettings:
    split: Literal["test", "validation"] = "test"
    stride: PositiveFloat = 1.0
    """The step between windows, as a multiple of the paper's."""
    trans_windows: NonNegativeInt = 100
