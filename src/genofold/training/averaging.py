"""Stochastic weight averaging over the last steps of a stage."""

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import WeightAveraging
from torch import nn

from genofold.training.data import StageData

_MOST_BATCHES_FOR_STATISTICS = 100


class AverageLastSteps(WeightAveraging):
    """Average every step from `first_step` on, then measure the average's own norm statistics."""

    def __init__(self, first_step: int, data: StageData) -> None:
        super().__init__(use_buffers=False)
        self.first_step, self.data = first_step, data

    def should_update(self, step_idx: int | None = None, epoch_idx: int | None = None) -> bool:
        return step_idx is not None and step_idx >= self.first_step

    def _swap_models(self, pl_module: LightningModule) -> None:
        """Validate the current weights: until the end, the average has no valid statistics."""

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        super().on_train_end(trainer, pl_module)
        # torch's update_bn would also reset the frozen layers.
        norms = [
            m for m in pl_module.train().modules() if isinstance(m, nn.BatchNorm2d) and m.training
        ]
        for norm in norms:
            norm.reset_running_stats()
            norm.momentum = None
        settings = self.data.settings
        count = min(settings.steps, _MOST_BATCHES_FOR_STATISTICS) * settings.batch_size
        with torch.no_grad():
            for batch in self.data.first_windows("train", count):
                pl_module(trainer.strategy.batch_to_device(batch))
