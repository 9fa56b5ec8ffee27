"""Running one stage with Lightning."""

import logging
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.loggers import Logger

from genofold.errors import InputError
from genofold.hardware import keep_freed_memory
from genofold.orca.architecture import PlainBlock
from genofold.orca.layers import Block
from genofold.training.averaging import AverageLastSteps
from genofold.training.callbacks import LowerRateOnPlateau, Throughput
from genofold.training.checkpoints import AtomicCheckpoints, SaveAndStop, StageFolder
from genofold.training.data import StageData
from genofold.training.modules import StageModule
from genofold.training.settings import TrainerSettings

Precision = Literal["32-true", "16-mixed", "bf16-mixed"]
_PRECISIONS: dict[str, Precision] = {"32": "32-true", "16": "16-mixed", "bf16": "bf16-mixed"}


def training_precision(precision: str, device: torch.device) -> Precision:
    if precision == "auto":
        fast = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return "bf16-mixed" if fast else "32-true"
    if precision not in _PRECISIONS:
        raise InputError(f"precision={precision} is not one of auto, {', '.join(_PRECISIONS)}")
    return _PRECISIONS[precision]


@dataclass(frozen=True)
class Runner:
    """What all stages of a job share."""

    device: torch.device
    settings: TrainerSettings
    precision: Precision = "32-true"
    loggers: Sequence[Logger] = ()
    callbacks: Sequence[Callback] = ()

    def fit(
        self, module: StageModule, data: StageData, folder: StageFolder, finish: Callable[[], None]
    ) -> None:
        """Train, going on from the folder's checkpoint. The first rank then calls `finish`."""
        saver = SaveAndStop(folder.checkpoint)
        if self.device.type == "cpu":
            keep_freed_memory()
        if self.settings.compile:
            for part in module.trained_parts():
                for block in part.modules():
                    if isinstance(block, Block | PlainBlock):
                        block.compile()
        for name in ("pytorch_lightning", "lightning_fabric"):
            logging.getLogger(name).setLevel(logging.ERROR)
        with warnings.catch_warnings():
            # Its advice on workers, frozen modules and endless loaders does not apply here.
            warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
            trainer = self._trainer(module, data, saver)
            resumed = folder.checkpoint if folder.resumable else None
            trainer.fit(module, datamodule=data, ckpt_path=resumed, weights_only=True)
        if trainer.is_global_zero:
            finish()
        trainer.strategy.barrier()
        saver.exit_if_asked(trainer)

    def _trainer(self, module: StageModule, data: StageData, saver: SaveAndStop) -> Trainer:
        stage, chosen, index = module.settings, self.settings, self.device.index
        log_every = min(chosen.log_every, stage.steps)
        callbacks = [Throughput(module.stage, log_every), *self.callbacks, saver]
        if averaged := round(stage.average_last * stage.steps):
            callbacks.append(AverageLastSteps(stage.steps - averaged, data))
        if module.stage == 1 and module.optimizer.schedule == "paper":
            callbacks.append(LowerRateOnPlateau())
        return Trainer(
            accelerator=self.device.type,
            devices=[index] if index is not None and chosen.devices == 1 else chosen.devices,
            num_nodes=chosen.nodes,
            strategy="ddp" if chosen.ranks > 1 else "auto",
            precision=self.precision,
            accumulate_grad_batches=chosen.accumulate,
            max_steps=stage.steps,
            val_check_interval=min(stage.validate_every, stage.steps) * chosen.accumulate,
            check_val_every_n_epoch=None,
            num_sanity_val_steps=0,
            log_every_n_steps=log_every,
            use_distributed_sampler=False,
            benchmark=True,
            logger=list(self.loggers) or False,
            callbacks=callbacks,
            plugins=[AtomicCheckpoints(), LightningEnvironment()],
            enable_model_summary=False,
            enable_progress_bar=sys.stdout.isatty(),
        )
