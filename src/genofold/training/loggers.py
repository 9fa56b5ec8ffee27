"""Where a run's numbers go: always to CSV, and to wandb on request."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytorch_lightning.loggers import CSVLogger, Logger, WandbLogger

from genofold.cache import digest
from genofold.jobs import is_leader


@dataclass(frozen=True)
class LoggerSettings:
    wandb: bool = False
    offline: bool = True
    """Keep the run on disk, for `wandb sync`. It then needs no account and contacts nobody."""
    project: str = "genofold"
    entity: str | None = None
    group: str | None = None
    name: str | None = None


@contextmanager
def open_loggers(
    settings: LoggerSettings, out: Path, config: Mapping[str, Any]
) -> Iterator[list[Logger]]:
    """The loggers of one job; none on its other ranks.

    Each start writes its own `logs/version_N/metrics.csv`, and goes on with the same wandb run.
    """
    loggers: list[Logger] = [CSVLogger(out, name="logs")] if is_leader() else []
    if settings.wandb and loggers:
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        out.mkdir(parents=True, exist_ok=True)
        run = digest((out.resolve(), config))
        described = {"entity": settings.entity, "group": settings.group}
        name, project = settings.name or out.name, settings.project
        loggers.append(
            WandbLogger(name, out, run, settings.offline, project=project, **described)  # type: ignore[arg-type]
        )
    for logger in loggers:
        logger.log_hyperparams(dict(config))
    status = 1
    try:
        yield loggers
        status = 0
    finally:
        for logger in loggers:
            logger.save()
            if isinstance(logger, WandbLogger):
                # Or the next job in this process would log into the same run.
                logger.experiment.finish(status)


def log_results(
    loggers: Sequence[Logger], metrics: Mapping[str, float], figures: Sequence[Path] = ()
) -> None:
    for logger in loggers:
        logger.log_metrics(dict(metrics))
        if isinstance(logger, WandbLogger):
            for path in figures:
                logger.log_image(f"figures/{path.stem}", [str(path)])
