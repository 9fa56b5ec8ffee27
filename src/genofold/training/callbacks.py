"""The paper's schedule of the rate, and a measure of speed."""

import time
from typing import Any, cast

from pytorch_lightning import Callback, LightningModule, Trainer
from torch.optim.lr_scheduler import ReduceLROnPlateau


class LowerRateOnPlateau(Callback):
    """Lightning would step this scheduler only after a validation's checkpoint was saved."""

    def __init__(self) -> None:
        self._state: dict[str, Any] = {}

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        scheduler = ReduceLROnPlateau(trainer.optimizers[0], "max", 0.9, patience=10)
        vars(scheduler).update(self._state)
        scheduler.step(cast(float, pl_module.score))
        self._state = scheduler.state_dict()

    def state_dict(self) -> dict[str, Any]:
        return self._state

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._state = state_dict


class Throughput(Callback):
    """Logs windows per second over all ranks, and the share of the time spent waiting for them."""

    def __init__(self, stage: int, steps: int) -> None:
        self.stage, self.steps = stage, steps

    def on_train_start(self, *_: Any) -> None:
        self._since = self._ended = time.perf_counter()
        self._windows, self._waited = 0, 0.0

    def on_validation_end(self, *_: Any) -> None:
        self.on_train_start()

    def on_train_batch_start(self, *_: Any, **__: Any) -> None:
        self._waited += time.perf_counter() - self._ended

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        self._ended = time.perf_counter()
        self._windows += len(batch.name) * trainer.world_size
        if (batch_idx + 1) % (self.steps * trainer.accumulate_grad_batches) == 0:
            seconds = self._ended - self._since
            pl_module.log(f"train/windows_per_second/stage{self.stage}", self._windows / seconds)
            pl_module.log(f"train/data_wait_share/stage{self.stage}", self._waited / seconds)
            self.on_train_start()
