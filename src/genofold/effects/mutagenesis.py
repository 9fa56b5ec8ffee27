"""The paper's mutagenesis screen: disrupt every short site, many at a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from genofold.effects.scanner import Scanner
from genofold.errors import InputError
from genofold.genome.intervals import Interval, Length
from genofold.genome.sequence import Codes, N
from genofold.orca.deployment import Deployment
from genofold.orca.windows import Placement, place_near

MOST_SITES = 20_000_000
_CORE_SHARE = 0.8
"""Of a window: only sites this central are scored in it."""
_PIXELS_FOR_A_TASK = 1 << 19


@dataclass(frozen=True)
class Design:
    site_size: Length = 10
    rounds: PositiveInt = 3
    spacing_bins: PositiveInt = 10
    """A multiplexed sequence has one disruption in each stretch of this many bins."""

    def __post_init__(self) -> None:
        if self.site_size < 1:
            raise InputError("site_size must be at least 1")


class Mutagenesis:
    """The screen of a region as a list of tasks, each a batch of mutated sequences of one window.

    Multiplexed or not, a site gets the same replacement in the same round.
    """

    def __init__(
        self, deployment: Deployment, region: Interval, design: Design, multiplex: bool, seed: int
    ) -> None:
        self.deployment, self.region, self.design, self.seed = deployment, region, design, seed
        geometry, stage, size = deployment.geometry, deployment.stage, design.site_size
        self.sites, core = (
            len(region) // size,
            int(_CORE_SHARE * geometry.finest_span(stage)) // size,
        )
        if not 0 < self.sites <= MOST_SITES or not core:
            raise InputError(
                f"a screen takes 1 to {MOST_SITES:,} sites, each shorter than a window; "
                f"{region} has {self.sites:,} of {size} bp"
            )
        stretch = max(design.spacing_bins * geometry.bin_sizes(stage)[-1] // size, 1)
        self._tiles = [range(at, min(at + core, self.sites)) for at in range(0, self.sites, core)]
        self._sequences = [min(stretch, len(t)) if multiplex else len(t) for t in self._tiles]
        self._batch = max(_PIXELS_FOR_A_TASK // geometry.map_size**2, 1)
        counts = [-(-design.rounds * sequences // self._batch) for sequences in self._sequences]
        self._firsts = np.cumsum([0, *counts])
        self._prepared: tuple[int, NDArray[np.int64], Codes] | None = None
        self._scanning: tuple[int, Scanner] | None = None

    def __len__(self) -> int:
        return int(self._firsts[-1])

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_scanning": None}

    def __call__(self, device: str, task: int) -> list[Any]:
        """(sequences, sites in each, cell types): the structural impact at each disrupted site."""
        tile, sites, replacements = self._task(task)
        placement, size = self._placement(tile), self.design.site_size
        starts = self.region.start + sites * size - placement.start
        mutants = [
            [(int(at), new) for site, at, new in zip(*columns, strict=True) if site >= 0]
            for columns in zip(sites, starts, replacements, strict=True)
        ]
        if self._scanning is None or self._scanning[0] != tile:
            deployment, core = self.deployment, self._core(tile).shifted(-placement.start)
            views = deployment.geometry.zoom(deployment.stage, (core.start + core.end) // 2)
            predictor = deployment.on(device)
            self._scanning = (
                tile,
                Scanner(predictor, placement.window, views, core.start, core.end, False),
            )
        scanner = self._scanning[1]
        return list(scanner.impacts(mutants, scanner.row_of(starts + size // 2)).tolist())

    def scores(self, results: Iterable[tuple[int, Any]]) -> NDArray[np.float32]:
        """(sites, cell types): the least impact over the rounds; NaN for sites that hold an N."""
        outputs = len(self.deployment.model.blueprint.cell_types)
        scores = np.full((self.sites, outputs), np.inf, np.float32)
        for task, impacts in results:
            sites = self._task(task)[1]
            np.minimum.at(scores, sites[sites >= 0], np.array(impacts, np.float32)[sites >= 0])
        bases = self.deployment.genome.fetch(
            self.region.part(0, self.sites * self.design.site_size)
        )
        scores[(bases.reshape(self.sites, -1) == N).any(1)] = np.nan
        return scores

    def _core(self, tile: int) -> Interval:
        sites, size = self._tiles[tile], self.design.site_size
        return self.region.part(sites.start * size, sites.stop * size)

    def _placement(self, tile: int) -> Placement:
        deployment, core = self.deployment, self._core(tile)
        where = (core.chrom, (core.start + core.end) // 2)
        return place_near(*where, deployment.geometry, deployment.stage, deployment.genome.lengths)

    def _task(self, task: int) -> tuple[int, NDArray[np.int64], Codes]:
        tile = int(np.searchsorted(self._firsts, task, "right")) - 1
        if self._prepared is None or self._prepared[0] != tile:
            self._prepared = (tile, *self._assign(tile))
        first = (task - self._firsts[tile]) * self._batch
        _, sites, replacements = self._prepared
        return tile, sites[first : first + self._batch], replacements[first : first + self._batch]

    def _assign(self, tile: int) -> tuple[NDArray[np.int64], Codes]:
        """For each sequence of each round: its sites, with -1 for none, and their new bases."""
        sites, sequences, rounds = self._tiles[tile], self._sequences[tile], self.design.rounds
        rng = np.random.default_rng([self.seed, self._core(tile).start])
        window = self._placement(tile).window.bases(self.deployment.genome)
        composition = np.bincount(window, minlength=N)[:N] + 1e-9
        shape = (rounds, len(sites), self.design.site_size)
        replacements = rng.choice(N, shape, p=composition / composition.sum()).astype(np.uint8)
        stretches = np.append(np.arange(len(sites)), [-1] * (-len(sites) % sequences)).astype(int)
        stretches = np.tile(stretches.reshape(-1, sequences), (rounds, 1, 1))
        chosen = rng.permuted(stretches, axis=2).transpose(0, 2, 1)
        new = replacements[np.arange(rounds)[:, None, None], chosen]
        numbered = np.where(chosen < 0, -1, chosen + sites.start)
        return numbered.reshape(rounds * sequences, -1), new.reshape(-1, *new.shape[2:])
