"""Composing a command's config with Hydra, and handing each job to a worker process.

Lightning starts further DDP ranks by repeating a process's arguments. A worker's arguments name one
resolved config, so those ranks run that job and not the whole sweep again.
"""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, cast

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from genofold.cli import catalog
from genofold.cli.overrides import quote
from genofold.errors import InputError, listing
from genofold.files import write_text


def launch(command: str, arguments: list[str]) -> None:
    _register_experiments(command)
    multirun = bool({"-m", "--multirun"} & set(arguments))
    # argparse takes overrides only in one unbroken run, so flags go last.
    arguments = sorted(arguments, key=lambda text: text.startswith("-") or "=" not in text)
    sys.argv = [f"genofold {command}", *(quote(argument, multirun) for argument in arguments)]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise, so that errors are reported below
    try:
        hydra.main(str(catalog.CONF), command, version_base="1.3")(_run_job)()
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
    except MissingConfigException as error:
        choices = f"; choose from {listing(error.options, 30)}" if error.options else ""
        sys.exit(f"error: there is no {error.missing_cfg_file}{choices}")
    except (OSError, HydraException, OmegaConfBaseException) as error:
        _fail(error)


def _fail(error: Exception) -> NoReturn:
    reason = str(error).strip().splitlines()[0]
    sys.exit("error: " + reason.replace("Could not override", "this command has no setting"))


def configure(command: str, *overrides: str) -> partial[Any]:
    """A command as a Python call: `configure("train", "experiment=yeast", "out=run")()`.

    The result's `keywords` are the workflow's typed arguments.
    """
    from genofold.cli.worker import bind

    _register_experiments(command)
    with hydra.initialize_config_dir(str(catalog.CONF), version_base="1.3"):
        config = hydra.compose(command, [quote(text, multirun=False) for text in overrides])
    if OmegaConf.is_interpolation(config, "out"):
        config.out = f"outputs/{command}/{time.strftime('%Y-%m-%d_%H-%M-%S')}"
    return bind(_resolve(config))


def _register_experiments(command: str) -> None:
    for name, path in catalog.experiments(command).items():
        ConfigStore.instance().store(name, OmegaConf.load(path), "experiment", "_global_")


def _resolve(config: DictConfig) -> dict[str, Any]:
    missing = sorted(OmegaConf.missing_keys(config))
    if missing:
        raise InputError(f"missing {', '.join(f'{key}=' for key in missing)}")
    settings = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
    if not settings.pop("overwrite"):
        _refuse_other_results(Path(settings["out"]), settings)
    return settings


def _run_job(config: DictConfig) -> None:
    run = HydraConfig.get()
    out = Path(run.runtime.output_dir)
    config.out = str(out)
    try:
        settings = _resolve(config)
    except (InputError, OmegaConfBaseException) as error:
        _fail(error)  # here, because Hydra adds lines of its own to a job's exception
    write_text(out / "config.yaml", yaml.safe_dump(settings, sort_keys=False, allow_unicode=True))
    worker = [sys.executable, "-P", "-m", "genofold.cli.worker", str(out / "config.yaml")]
    if run.mode == RunMode.RUN:
        os.execv(sys.executable, worker)  # so that signals reach the worker
    subprocess.run(worker, check=True)


def _refuse_other_results(out: Path, settings: dict[str, Any]) -> None:
    """The same job may run again, to resume. A job that failed early left nothing to lose."""
    outputs = settings["command"]["outputs"]
    if (out / "config.yaml").exists():
        earlier = yaml.safe_load((out / "config.yaml").read_bytes())
        if earlier == settings:
            return
        ours = isinstance(earlier, dict) and "command" in earlier
        outputs = [*outputs, *(earlier["command"]["outputs"] if ours else ["config.yaml"])]
    if found := sorted({name for name in outputs if (out / name).exists()}):
        raise InputError(
            f"{out} already holds {listing(found)} of another run; "
            "choose another out= or add overwrite=true"
        )
