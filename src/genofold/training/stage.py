"""Running one stage with Lightning."""

import logging
import signal
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import torch
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins import TorchCheckpointIO
from pytorch_lightning.utilities.exceptions import SIGTERMException

from genofold.errors import InputError
from genofold.files import atomic
from genofold.training.averaging import AverageLastSteps
from genofold.training.data import StageData
from genofold.training.modules import StageModule

Precision = Literal["32-true", "16-mixed", "bf16-mixed"]
_PRECISIONS: dict[str, Precision] = {"32": "32-true", "16": "16-mixed", "bf16": "bf16-mixed"}


class _AtomicCheckpoints(TorchCheckpointIO):
    """Lightning's own pass through the temporary directory, which may be another filesystem."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, *_: Any, **__: Any) -> None:
        with atomic(Path(path)) as partial:
            torch.save(checkpoint, partial)


def training_precision(precision: str, device: torch.device) -> Precision:
    if precision == "auto":
        fast = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return "bf16-mixed" if fast else "32-true"
    if precision not in _PRECISIONS:
        raise InputError(f"precision={precision} is not one of auto, {', '.join(_PRECISIONS)}")
    return _PRECISIONS[precision]


def fit_stage(
    module: StageModule,
    data: StageData,
    checkpoint: Path,
    device: torch.device,
    ranks: int = 1,
    precision: Precision = "32-true",
    loggers: Sequence[Logger] = (),
) -> Trainer:
    """Train, saving `checkpoint` at every validation, and going on from it if it exists."""
    settings = module.settings
    callbacks: list[Callback] = [
        ModelCheckpoint(checkpoint.parent, checkpoint.stem, enable_version_counter=False)
    ]
    if averaged := round(settings.average_last * settings.steps):
        callbacks.append(AverageLastSteps(settings.steps - averaged, data))
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        # Its advice on workers, frozen modules and endless loaders does not apply here.
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        trainer = Trainer(
            accelerator=device.type,
            devices=[device.index] if device.index is not None and ranks == 1 else ranks,
            strategy="ddp" if ranks > 1 else "auto",
            precision=precision,
            max_steps=settings.steps,
            val_check_interval=min(settings.validate_every, settings.steps),
            check_val_every_n_epoch=None,
            num_sanity_val_steps=0,
            log_every_n_steps=min(50, settings.steps),
            use_distributed_sampler=False,
            benchmark=True,
            logger=list(loggers) or False,
            callbacks=callbacks,
            # Under SLURM too, this process starts the other ranks.
            plugins=[_AtomicCheckpoints(), LightningEnvironment()],
            enable_model_summary=False,
            enable_progress_bar=sys.stdout.isatty(),
        )
        resumed = checkpoint if checkpoint.exists() else None
        try:
            trainer.fit(module, datamodule=data, ckpt_path=resumed, weights_only=True)
        except SIGTERMException:
            sys.exit(128 + signal.SIGTERM)  # Lightning would report success
    return trainer
