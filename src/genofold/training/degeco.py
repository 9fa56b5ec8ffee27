"""Fitting deGeco under Lightning, for its devices, loggers and signals."""

import itertools
import logging
import signal
import time
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import pytorch_lightning as pl
import torch
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from pytorch_lightning.utilities.exceptions import SIGTERMException
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from genofold.degeco.fit import Fit
from genofold.degeco.problem import Problem
from genofold.degeco.search import Search
from genofold.errors import InputError
from genofold.files import atomic
from genofold.genome.intervals import format_length

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_SAVES = 5


class CompartmentData(pl.LightningDataModule):
    """The likelihood is exact, so every batch is the whole map, with its coarser levels."""

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        self.problem = problem

    def setup(self, stage: str) -> None:
        sizes = dict.fromkeys(format_length(level.resolution) for level in self.problem.levels)
        log.info("Fitting %d states at %s", self.problem.states, ", then ".join(sizes))

    def train_dataloader(self) -> Iterator[Problem]:
        return itertools.repeat(self.problem)

    def transfer_batch_to_device(self, batch: Problem, device: torch.device, index: int) -> Problem:
        """Pixels are copied to a device when first used there, and stay."""
        return batch


class CompartmentModule(pl.LightningModule):
    """A step is one round of the search. With a `checkpoint` file, the search resumes from it."""

    search: Search

    def __init__(self, checkpoint: Path | None = None) -> None:
        super().__init__()
        self.automatic_optimization = False
        self._checkpoint, self._saved = checkpoint, time.monotonic()

    def configure_optimizers(self) -> None:
        """Each round makes its own L-BFGS, scaled for the point that it starts from."""

    def training_step(self, problem: Problem, index: int) -> None:
        if index == 0:
            self.search = Search(problem, self.device)
            self._resume()
        step = self.search.step()
        values = {"objective": step.objective, "resolution": step.resolution, "start": step.start}
        for logger in self.loggers:
            logger.log_metrics({f"degeco/{key}": v for key, v in values.items()}, index)
        self.trainer.should_stop = self.search.done
        due = time.monotonic() - self._saved > _SECONDS_BETWEEN_SAVES
        if (due or self.trainer.received_sigterm) and not self.search.done:
            where = f"Start {step.start + 1} at {format_length(step.resolution)}"
            log.info("%s: %.6f per read", where, step.objective)
            self._save()

    def _save(self) -> None:
        self._saved = time.monotonic()
        if self._checkpoint is not None:
            with atomic(self._checkpoint) as partial:
                metadata = {"problem": self.search.problem.fingerprint}
                save_file(self.search.state(), partial, metadata)

    def _resume(self) -> None:
        if self._checkpoint is None or not self._checkpoint.exists():
            return
        try:
            with safe_open(self._checkpoint, "pt") as file:
                same = (file.metadata() or {}).get("problem") == self.search.problem.fingerprint
        except SafetensorError as error:
            raise InputError(f"{self._checkpoint} is damaged; delete it to start anew") from error
        if not same:
            raise InputError(
                f"{self._checkpoint} is of another map or other settings; delete it to start anew"
            )
        log.info("Resuming from %s", self._checkpoint)
        self.search.restore(load_file(self._checkpoint))


def fit_compartments(
    problem: Problem,
    device: torch.device,
    loggers: Sequence[Logger] = (),
    checkpoint: Path | None = None,
) -> Fit:
    """Always on one device: more starts and sweeps go to more jobs."""
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    module = CompartmentModule(checkpoint)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning")
        trainer = pl.Trainer(
            accelerator=device.type,
            devices=[device.index or 0] if device.type == "cuda" else 1,
            plugins=[LightningEnvironment()],  # or the tasks of a SLURM job would become ranks
            logger=list(loggers) or False,
            max_epochs=1,
            enable_checkpointing=False,
            enable_model_summary=False,
            enable_progress_bar=False,
        )
        try:
            trainer.fit(module, CompartmentData(problem))
        except SIGTERMException:
            raise SystemExit(128 + signal.SIGTERM) from None  # Lightning's own status is 0
    return module.search.result()
