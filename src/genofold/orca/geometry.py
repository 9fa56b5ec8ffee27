"""The sizes of a network, and where the maps of a zoom series lie."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import mul

from genofold.contacts.targets import View
from genofold.errors import InputError
from genofold.genome.intervals import Length

STAGES = (1, 2, 3)
MOST_MAP_BINS = 32_768
"""The side of the dense matrix that one target is made from: 4 GB at this size."""

_DILATIONS = (1, 2, 4, 8, 16, 32, 64)


@dataclass(frozen=True)
class Geometry:
    """The defaults are the paper's: 4 kb bins, and levels of 1, 1-32 and 32-256 Mb."""

    pools: tuple[int, ...] = (4, 4, 5, 5, 5, 2)
    """Max-pooling between the encoder's blocks. Their product is the finest bin size."""
    channels: tuple[int, ...] = (64, 96, 128, 128, 128, 128, 128)
    kernel_size: int = 9
    map_size: int = 250
    levels: tuple[int, int] = (6, 4)
    """How many levels stages 2 and 3 have. Stage 3's finest is stage 2's coarsest."""
    resolutions: tuple[Length, Length, Length] = (1_000, 4_000, 32_000)
    """The resolution at which each stage reads the contact map."""
    decoder_channels: int = 64
    unit_channels: int = 32
    head_channels: int = 5
    local_dilations: tuple[int, ...] = _DILATIONS + 2 * _DILATIONS[1:]
    cascade_dilations: tuple[int, ...] = 4 * _DILATIONS

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            values = value if isinstance(value, tuple) else (value,)
            self._require(min(values, default=0) > 0, f"{name} must be positive, not {value}")
        self._require(
            len(self.channels) == len(self.pools) + 1,
            f"{len(self.pools)} pools need {len(self.pools) + 1} channel counts",
        )
        self._require(
            self.kernel_size % 2 == 1 and self.kernel_size > 1,
            f"kernel_size {self.kernel_size} must be odd and at least 3",
        )
        self._require(self.map_size % 2 == 0, f"map_size {self.map_size} must be even, to zoom")
        self._require(max(self.levels) <= 16, f"levels {self.levels} exceed 16")
        for stage in STAGES:
            resolution, finest = self.resolution(stage), self.bin_sizes(stage)[-1]
            self._require(
                finest % resolution == 0,
                f"stage {stage}'s resolution, {resolution} bp, must divide its {finest} bp bins",
            )
            self._require(
                self.span(stage) // resolution <= MOST_MAP_BINS,
                f"stage {stage} spans over {MOST_MAP_BINS} bins of {resolution} bp",
            )

    @staticmethod
    def _require(holds: bool, message: str) -> None:
        if not holds:
            raise InputError(f"impossible geometry: {message}")

    @property
    def bin_size(self) -> int:
        return math.prod(self.pools)

    @property
    def reach(self) -> int:
        """How many bins to each side of its own the encoder sees."""
        strides = accumulate(self.pools, mul, initial=1)
        return -(-4 * (self.kernel_size // 2) * sum(strides) // self.bin_size)

    def bin_sizes(self, stage: int) -> list[int]:
        """Of the stage's levels, coarsest first."""
        skipped = self.levels[0] - 1 if stage == 3 else 0
        count = (1, *self.levels)[stage - 1]
        return [self.bin_size << (skipped + level) for level in reversed(range(count))]

    def span(self, stage: int) -> int:
        return self.bin_sizes(stage)[0] * self.map_size

    def finest_span(self, stage: int) -> int:
        return self.bin_sizes(stage)[-1] * self.map_size

    def resolution(self, stage: int) -> int:
        return self.resolutions[stage - 1]

    def grid(self, stage: int) -> int:
        """Segments that start and end on multiples of this fit both the map and the encoder."""
        return math.lcm(self.resolution(stage), self.bin_size)

    def views(self, stage: int, offsets: Sequence[int]) -> list[View]:
        """A zoom series. Each level starts an offset of its parent's bins into the parent."""
        views = [View(0, self.bin_sizes(stage)[0], self.map_size)]
        for offset in offsets:
            views.append(views[-1].child(offset))
        return views

    def zoom(self, stage: int, position: int, limit: int | None = None) -> list[View]:
        """The series that centres on a position of the window, and ends by `limit` if it can."""
        views = self.views(stage, [])
        for _ in self.bin_sizes(stage)[1:]:
            parent = views[-1]
            half = (parent.end - parent.start) // 2
            start = position - half // 2
            if limit is not None:
                start = min(start, limit - half)
            offset = (start - parent.start) // parent.bin_size
            views.append(parent.child(min(max(offset, 0), self.map_size // 2)))
        return views
