"""What a training run can be told. `conf/` holds the defaults, with a comment on each."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from genofold.degeco.settings import MOST_STATES
from genofold.errors import InputError
from genofold.genome.intervals import Length
from genofold.orca.architecture import Architecture
from genofold.orca.geometry import Geometry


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
    """On each node."""
    nodes: PositiveInt = 1
    accumulate: PositiveInt = 1
    """A batch goes through in this many parts, one after the other."""
    log_every: PositiveInt = 50
    compile: bool = False
    workers: NonNegativeInt | None = None
    """Loader processes for each rank. By default 8 beside a GPU, and none on the CPU."""

    @property
    def ranks(self) -> int:
        return self.devices * self.nodes


@dataclass(frozen=True)
class StateSettings:
    """A head that predicts chromatin states, trained by deGeco's likelihood."""

    count: Annotated[int, Field(ge=2, le=MOST_STATES)] = 2
    resolution: Length | None = None
    """A multiple of the encoder's bin size, which is the default."""
    stage: Literal[1, 2] = 1
    weight: PositiveFloat = 1.0
    alone: bool = False
    """Train the head in the place of that stage's maps, not beside them."""
    reference: Path | None = None
    """A fit or a track to correlate the first state with."""

    def bin_size(self, geometry: Geometry) -> int:
        return self.resolution or geometry.bin_size


@dataclass(frozen=True)
class EvaluationSettings:
    split: Literal["test", "validation"] = "test"
    stride: PositiveFloat = 1.0
    """The step between windows, as a multiple of the paper's."""
    trans_windows: NonNegativeInt = 100
