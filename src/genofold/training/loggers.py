"""Where a run's numbers go: always to CSV, and to wandb on request."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pytorch_lightning.loggers import CSVLogger, Logger, WandbLogger


@dataclass(frozen=True)
class LoggerSettings:
    wandb: bool = False
    offline: bool = True
    """Keep the run on disk, for `wandb sync`. It then needs no account and contacts nobody."""
    project: str = "genofold"
    group: str | None = None


@contextmanager
def open_loggers(settings: LoggerSettings, out: Path) -> Iterator[list[Logger]]:
    """The loggers of one job. Each start writes its own `logs/version_N/metrics.csv`."""
    loggers: list[Logger] = [CSVLogger(out, name="logs")]
    if not settings.wandb:
        yield loggers
        return
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    out.mkdir(parents=True, exist_ok=True)
    loggers.append(
        WandbLogger(
            name=out.name,
            save_dir=out,
            project=settings.project,
            group=settings.group,
            offline=settings.offline,
        )
    )
    try:
        yield loggers
    finally:
        wandb.finish()  # or the next job in this process would log into the same run
