"""Saving a stage's progress, stopping on a signal, and refusing to resume another run."""

import json
import logging
import os
import pickle
import shutil
import signal
import threading
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins import TorchCheckpointIO

from genofold.errors import InputError
from genofold.files import atomic, write_json
from genofold.jobs import STOP_SIGNALS, flatten

log = logging.getLogger(__name__)


def ignore_stop_signals(_: int) -> None:
    """For loader workers, which must outlive the step that a signal to the whole job ends."""
    if not hasattr(signal, "sigwaitinfo"):
        return

    def obey_parent() -> None:
        while True:
            received = signal.sigwaitinfo(STOP_SIGNALS)
            if received.si_pid == os.getppid():
                os._exit(0)

    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    threading.Thread(target=obey_parent, daemon=True).start()


@dataclass(frozen=True)
class StageFolder:
    """One stage's progress. `recipe` holds all the settings and inputs that decide its weights."""

    path: Path
    recipe: Mapping[str, Any]

    @property
    def checkpoint(self) -> Path:
        return self.path / "last.ckpt"

    @property
    def model(self) -> Path:
        return self.path / "model"

    @property
    def finished(self) -> bool:
        return self._is_ours() and (self.model / "model.json").exists()

    @property
    def resumable(self) -> bool:
        return self._is_ours() and self.checkpoint.exists()

    def check(self, overwrite: bool) -> None:
        """Refuse, without changing anything, what could not be resumed."""
        if not (self.checkpoint.exists() or self.model.exists()):
            return
        if (changed := self._changed()) and not overwrite:
            raise InputError(
                f"{self.path} is of a run with another {changed}: restore that to resume, "
                "choose another out=, or add overwrite=true to train the stage anew"
            )
        if self.resumable and not self.finished and not _loads(self.checkpoint):
            raise InputError(f"{self.checkpoint} is damaged; delete it to train the stage anew")

    def claim(self) -> None:
        """Clear out another run's files, which `check` has allowed."""
        if not self._is_ours():
            shutil.rmtree(self.path, ignore_errors=True)
            write_json(self.path / "recipe.json", self.recipe)

    def _is_ours(self) -> bool:
        return self._changed() is None

    def _changed(self) -> str | None:
        """A key that differs. Keys that only a later release knows are not held against it."""
        try:
            stored = flatten(json.loads((self.path / "recipe.json").read_bytes()), 2)
        except (FileNotFoundError, ValueError):
            return "recipe.json"
        ours = flatten(json.loads(json.dumps(self.recipe)), 2)
        return next((key for key, value in stored.items() if ours.get(key) != value), None)


def _loads(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:  # torch does not look at the checksums
            return archive.testzip() is None and "loops" in torch.load(
                path, "cpu", weights_only=True
            )
    except (zipfile.BadZipFile, pickle.UnpicklingError, RuntimeError, EOFError, ValueError):
        return False


class AtomicCheckpoints(TorchCheckpointIO):
    """Lightning's own pass through the temporary directory, which may be another filesystem."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, *_: Any, **__: Any) -> None:
        # Through a Python file, so that a full disk raises an OSError.
        with atomic(Path(path)) as partial, partial.open("wb") as file:
            torch.save(checkpoint, file)


class SaveAndStop(Checkpoint):
    """Saves after each validation. On a signal to any rank, all save at the same step and exit.

    The last step is never saved: a run resumed there would skip what follows it, such as averaging.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.received = path, 0

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        # Lightning puts the earlier handlers back when it is done.
        for number in STOP_SIGNALS:
            signal.signal(number, lambda received, _: setattr(self, "received", received))

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        done = trainer.fit_loop.total_batch_idx + 1
        if done % trainer.accumulate_grad_batches == 0 and done % trainer.val_check_batch:  # type: ignore[operator]
            self._save(trainer, always=False)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._save(trainer, always=True)

    def _save(self, trainer: Trainer, always: bool) -> None:
        if trainer.global_step < trainer.max_steps:
            received = self._agreed(trainer)
            if always or received:
                trainer.save_checkpoint(self.path, weights_only=False)
            if received:
                self.exit_if_asked(trainer)

    def exit_if_asked(self, trainer: Trainer) -> None:
        if received := self._agreed(trainer):
            log.warning("Stopped at step %d. The same command resumes", trainer.global_step)
            # Lightning kills the first rank, logs and all, as soon as another one fails.
            raise SystemExit(0 if trainer.local_rank else 128 + received)

    def _agreed(self, trainer: Trainer) -> int:
        if trainer.world_size == 1:
            return self.received
        received = torch.tensor(self.received, device=trainer.strategy.root_device)
        torch.distributed.all_reduce(received, torch.distributed.ReduceOp.MAX)
        return int(received)
