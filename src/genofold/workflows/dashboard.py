"""`genofold dashboard`, and the figures that training sends to it."""

import dataclasses
import json
import logging
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.loggers import WandbLogger

from genofold.errors import InputError
from genofold.files import write_text
from genofold.plots.accuracy import draw_comparison

log = logging.getLogger(__name__)

CURVES = {
    "Accuracy": {
        "Validation r": "^validation/mean_pearson/",
        **{f"Stage {stage}, r by level": f"^validation/pearson/stage{stage}/" for stage in "123"},
    },
    "Losses": {
        f"Loss of the {name}": f"^train/{name}_loss/" for name in ("maps", "tracks", "states")
    },
    "Speed": {
        "Windows per second": "^train/windows_per_second/",
        "Waiting for data": "^train/data_wait_share/",
    },
    "deGeco": {"Objective per read": "^degeco/objective"},
}
"""Sections, their panels, and the keys that each panel shows."""
FIGURES = {
    "Accuracy": ["accuracy", *(f"validation_stage{stage}" for stage in "123")],
    "deGeco": ["states", "affinities", "map"],
}


class LogMaps(Callback):
    """The first validation window, predicted beside observed."""

    def on_validation_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        outputs: Any,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        for logger in trainer.loggers:
            if isinstance(logger, WandbLogger) and batch_idx == 0 and outputs is not None:
                pair = (each[0, :, 0].float().cpu().numpy() for each in (outputs, batch.targets))
                figure = draw_comparison(batch.name[0], *pair)
                key = f"figures/validation_stage{pl_module.stage}"
                logger.log_image(key, [figure], trainer.global_step)


def dashboard(out: Path, project: str = "genofold", entity: str | None = None) -> None:
    """Write the workspace as `dashboard.json`. With an `entity`, also save it to that account."""
    try:
        from wandb_workspaces import workspaces
        from wandb_workspaces.reports import v2 as panels
    except ImportError as error:
        raise InputError("this needs an extra: pip install 'genofold[dashboard]'") from error

    sections = []
    for name, curves in CURVES.items():
        shown: list[Any] = [
            panels.LinePlot(title=title, x="trainer/global_step", metric_regex=keys)
            for title, keys in curves.items()
        ]
        shown += [panels.MediaBrowser(media_keys=[f"figures/{k}"]) for k in FIGURES.get(name, ())]
        sections.append(workspaces.Section(name=name, panels=shown, is_open=True))
    workspace = workspaces.Workspace(entity or "", project, name="genofold", sections=sections)
    described = [dataclasses.asdict(section) for section in workspace.sections]
    write_text(out / "dashboard.json", json.dumps(described, indent=2, default=str) + "\n")
    if entity:
        log.info("Saved as %s", workspace.save().url)
