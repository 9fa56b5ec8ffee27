"""Handing one job of Hydra's to a worker process.

Lightning starts further DDP ranks by repeating a process's arguments. A worker's arguments name one
resolved config, so those ranks run that job and not the whole sweep again.
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any, cast

import yaml
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from genofold.errors import InputError, listing
from genofold.jobs import STOP_SIGNALS, flatten, write_config


class JobFailed(Exception):
    """Hydra goes on with the rest of a sweep after this, and raises it again at the end."""


def resolve(config: DictConfig) -> dict[str, Any]:
    missing = sorted(OmegaConf.missing_keys(config))
    if missing:
        raise InputError(f"missing {', '.join(f'{key}=' for key in missing)}")
    settings = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
    if not settings["overwrite"]:
        _refuse_other_results(Path(settings["out"]), settings)
    return settings


def run_job(config: DictConfig) -> float | None:
    """Returns the metric that `objective` names, for sweepers that optimise."""
    run = HydraConfig.get()
    out, alone = Path(run.runtime.output_dir), run.mode == RunMode.RUN
    config.out = str(out)
    try:
        settings = resolve(config)
    except (InputError, OmegaConfBaseException) as error:
        reason = f"error: {str(error).strip().splitlines()[0]}"
        if alone:
            sys.exit(reason)  # here, because Hydra adds lines of its own to a job's exception
        print(reason, file=sys.stderr)
        raise JobFailed(f"the job in {out} did not start; the sweep's others have run") from None
    typed = [text for text in run.overrides.task if not text.startswith(("out=", "overwrite="))]
    settings["command"]["overrides"] = typed
    if not alone and settings.get("logger", {}).get("wandb"):
        logger = settings["logger"]
        logger["group"] = logger["group"] or out.parent.name
        logger["name"] = logger["name"] or f"{out.name}: {' '.join(typed)}"[:120]
    write_config(out, settings)
    worker = [sys.executable, "-P", "-m", "genofold.cli.worker", str(out / "config.yaml")]
    if alone:
        os.execv(sys.executable, worker)  # so that signals reach the worker
    print(f"Job {out.name}: {' '.join(typed)}", file=sys.stderr)
    if status := _supervise(worker):
        raise JobFailed(
            f"the job in {out} failed with status {status}; the sweep's others have run"
        )
    if (objective := settings["objective"]) is None:
        return None
    if objective not in (metrics := json.loads((out / "metrics.json").read_bytes())):
        raise JobFailed(f"objective={objective} is not in {out / 'metrics.json'}")
    return cast(float, metrics[objective])


def _supervise(worker: list[str]) -> int:
    """A signal goes to the worker first. Once that has saved, it ends or requeues the sweep."""
    received = []
    with subprocess.Popen(worker) as process:

        def forward(number: int, _: object) -> None:
            received.append(number)
            process.send_signal(number)

        handlers = {number: signal.signal(number, forward) for number in STOP_SIGNALS}
        status = process.wait()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    for stop in dict.fromkeys(received):
        signal.raise_signal(stop)
    return status


def _refuse_other_results(out: Path, settings: dict[str, Any]) -> None:
    """The same job may run again, to resume. A job that failed early left nothing to lose."""
    outputs, differing = settings["command"]["outputs"], ""
    if (out / "config.yaml").exists():
        earlier = yaml.safe_load((out / "config.yaml").read_bytes())
        if isinstance(earlier, dict) and "command" in earlier:
            old, new = _deciding(earlier), _deciding(settings)
            if not (changed := [key for key, value in old.items() if new.get(key, ...) != value]):
                return
            outputs, differing = [*outputs, *earlier["command"]["outputs"]], listing(changed, 3)
        else:
            outputs = [*outputs, "config.yaml"]
    if found := sorted({name for name in outputs if (out / name).exists()}):
        raise InputError(
            f"{out} already holds {listing(found)} of another run"
            + f", which differs in {differing}" * bool(differing)
            + "; choose another out= or add overwrite=true"
        )


def _deciding(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that decide a job's results."""
    ignored = ("command", "overwrite", "objective", "logger")
    kept = {key: value for key, value in settings.items() if key not in ignored}
    return {"command": settings["command"]["function"]} | flatten(kept, 2)
