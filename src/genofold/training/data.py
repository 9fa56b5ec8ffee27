"""Fresh windows at every step, with their targets."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from pytorch_lightning import LightningDataModule, Trainer
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, Sampler

from genofold.contacts.targets import backgrounds
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval
from genofold.orca.encoder import Encoder
from genofold.training import samplers
from genofold.training.checkpoints import ignore_stop_signals
from genofold.training.corpus import Corpus
from genofold.training.encoding_cache import EncodingCache
from genofold.training.settings import StageSettings, StateSettings

_MOST_DRAWS, _WORKERS_FOR_A_GPU = 20, 8


class Sample(NamedTuple):
    """One window, or with a leading batch dimension several."""

    inputs: Tensor
    """(length,) bases as bytes, or (bins, channels) cached encodings."""
    offsets: Tensor
    """(levels - 1,): where each level starts, in its parent's bins."""
    targets: Tensor
    """(levels, cell types, n, n), NaN where missing; empty if only states are trained."""
    backgrounds: Tensor
    labels: Tensor
    """(tracks, n) at stage 1, and empty later."""
    counts: Tensor
    """(cell types, m, m) raw reads at the states' resolution; empty if no states are trained."""
    biases: Tensor
    """(cell types, m), 0 where masked."""
    name: str


@dataclass(frozen=True)
class Windows(Dataset[Sample]):
    """An endless series of windows. Each depends on its index alone, so runs can resume."""

    corpus: Corpus
    stage: int
    settings: StageSettings
    regions: list[Interval]
    seed: int
    training: bool
    cache: EncodingCache | None = None
    states: StateSettings | None = None

    def draw(self, index: int) -> tuple[Haplotype, int, list[int]]:
        """The window, the jitter of its bases, and its zoom offsets."""
        geometry, stage, settings = self.corpus.geometry, self.stage, self.settings
        rng = np.random.default_rng([self.seed, stage, self.training, index])
        sampler = samplers.many_chromosomes if stage == 3 else samplers.one_chromosome
        grid = geometry.resolution(1) if stage == 1 else geometry.grid(stage)
        for _ in range(_MOST_DRAWS):
            window = sampler(self.regions, geometry.span(stage), grid, rng)
            if stage == 1 or self._observed_share(window) >= 0.5:
                break
        if self.training and settings.flip_strands and rng.integers(2):
            window = window.flipped()
        if self.cache is not None:
            shift = rng.choice(self.cache.shifts)
        else:
            shift = self.training * rng.integers(-settings.jitter, settings.jitter + 1)
        offsets = rng.integers(geometry.map_size // 2 + 1, size=len(geometry.bin_sizes(stage)) - 1)
        return window, int(shift), offsets.tolist()

    def _observed_share(self, window: Haplotype) -> float:
        """Of the pixels that are not padding, in the cell type that has most."""
        bins = max(np.isfinite(t.weights(window)).sum() for t in self.corpus.targets[self.stage])
        length = sum(len(interval) for _, interval in window.intervals())
        return float(bins * self.corpus.geometry.resolution(self.stage) / length) ** 2

    def __getitem__(self, index: int) -> Sample:
        window, shift, offsets = self.draw(index)
        geometry, cell_types = self.corpus.geometry, self.corpus.targets[self.stage]
        views, jittered = geometry.views(self.stage, offsets), window.shifted(shift)
        tracks = self.corpus.labels.values() if self.stage == 1 else ()
        dense = [] if self.states and self.states.alone else cell_types
        targets = [t.log_fold(window, views, not self.training) for t in dense]
        expected = [backgrounds(t.expected, window, views) for t in dense]
        arrays = (
            self.cache.read(jittered) if self.cache else jittered.bases(self.corpus.genome),
            np.array(offsets, int),
            *(np.stack(maps, 1) if dense else np.zeros(0) for maps in (targets, expected)),
            np.array([track.on(jittered, geometry.bin_size) for track in tracks], bool),
            *(self._reads(window, self.states) if self.states else [np.zeros(0)] * 2),
        )
        return Sample._make([*map(torch.from_numpy, arrays), str(window)])

    def _reads(self, window: Haplotype, states: StateSettings) -> tuple[np.ndarray, np.ndarray]:
        geometry, cell_types = self.corpus.geometry, self.corpus.targets[self.stage]
        factor = states.bin_size(geometry) // geometry.resolution(self.stage)
        biases = np.nan_to_num([1 / t.weights(window) for t in cell_types])
        counts = np.stack([t.counts(window) for t in cell_types])
        counts *= (biases[:, :, None] > 0) & (biases[:, None] > 0)
        bins = (len(cell_types), biases.shape[1] // factor, factor)
        return counts.reshape(*bins, -1, factor).sum((2, 4)), biases.reshape(bins).sum(2)


class _Stream(Sampler[int]):
    """This rank's indices from the current step on. Lightning needs its length to stay fixed."""

    def __init__(self, trainer: Trainer, settings: StageSettings) -> None:
        self.trainer, self.settings = trainer, settings

    def __len__(self) -> int:
        return self.settings.steps * self.settings.batch_size // self.trainer.world_size

    def __iter__(self) -> Iterator[int]:
        trainer, size = self.trainer, self.settings.batch_size
        first = trainer.global_step * size + trainer.global_rank
        return iter(range(first, self.settings.steps * size, trainer.world_size))


class StageData(LightningDataModule):
    """Stage 1's windows, stage 2's zoom series, or stage 3's sequences of many chromosomes.

    Given an `encoder`, samples hold its cached output in place of bases.
    """

    trainer: Trainer

    def __init__(
        self,
        corpus: Corpus,
        stage: int,
        settings: StageSettings,
        seed: int = 0,
        workers: int | None = None,
        encoder: Encoder | None = None,
        states: StateSettings | None = None,
    ) -> None:
        super().__init__()
        self.corpus, self.stage, self.settings = corpus, stage, settings
        self.seed, self.workers, self.encoder, self.states = seed, workers, encoder, states

    def setup(self, stage: str) -> None:
        device = self.trainer.strategy.root_device
        self._windows = {split: self.windows(split, device) for split in ("train", "validation")}

    def windows(self, split: str, device: torch.device) -> Windows:
        training = split == "train"
        jitter = self.settings.jitter * training
        regions, cache = self.corpus.regions(split, self.stage, jitter), None
        if self.encoder is not None:
            count = self.settings.cached_offsets
            shifts = {round(jitter * (2 * k + 1 - count) / max(count - 1, 1)) for k in range(count)}
            cache = EncodingCache(self.encoder, self.corpus.genome, regions, sorted(shifts), device)
        # Validation windows ignore the seed, so that runs are compared on the same ones.
        seed = self.seed * training
        chosen = (self.settings, regions, seed, training, cache, self.states)
        return Windows(self.corpus, self.stage, *chosen)

    def train_dataloader(self) -> DataLoader[Sample]:
        return self._loader("train", _Stream(self.trainer, self.settings))

    def val_dataloader(self) -> DataLoader[Sample]:
        return self.first_windows("validation", self.settings.validation_windows)

    def first_windows(self, split: str, count: int) -> DataLoader[Sample]:
        """This rank's share of them. None is repeated to even out the ranks."""
        ranks = self.trainer.world_size
        return self._loader(split, range(self.trainer.global_rank, max(count, ranks), ranks))

    def _loader(self, split: str, indices: Sampler[int] | range) -> DataLoader[Sample]:
        trainer, workers = self.trainer, self.workers
        on_gpu = trainer.strategy.root_device.type == "cuda"
        if workers is None:
            workers = min(_WORKERS_FOR_A_GPU, (os.cpu_count() or 1) // trainer.num_devices) * on_gpu
        return DataLoader(
            self._windows[split],
            self.settings.batch_size // (trainer.world_size * trainer.accumulate_grad_batches),
            sampler=indices,
            num_workers=workers,
            pin_memory=on_gpu,
            worker_init_fn=ignore_stop_signals,
        )
