"""Composing a command's config with Hydra, from the command line or from Python."""

import os
import re
import sys
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from genofold.cache import digest
from genofold.cli import catalog
from genofold.cli.job import JobFailed, resolve, run_job
from genofold.cli.overrides import quote
from genofold.errors import InputError, listing, suggestion
from genofold.jobs import flatten, write_config


def launch(command: str, arguments: list[str]) -> None:
    overrides = [text for text in arguments if "=" in text and not text.startswith("-")]
    # argparse takes overrides only in one unbroken run, so flags go last.
    flags = [text for text in arguments if text not in overrides]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise, so that errors are reported below
    try:
        _register_experiments(command)
        multirun = bool({"-m", "--multirun"} & set(flags)) or _is_sweep(command, overrides)
        overrides = [*_default_out(command, overrides), *overrides]
        quoted = [quote(text, multirun) for text in overrides]
        sys.argv = [f"genofold {command}", *_search_path(), *quoted, *flags]
        hydra.main(str(catalog.CONF), command, version_base="1.3")(run_job)()
    except JobFailed as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except MissingConfigException as error:
        choices = f"; choose from {listing(error.options, 30)}" if error.options else ""
        sys.exit(f"error: there is no {error.missing_cfg_file}{choices}")
    except (OSError, yaml.YAMLError) as error:
        sys.exit(f"error: {' '.join(str(error).split())}")
    except (HydraException, OmegaConfBaseException) as error:
        reason = str(error).strip().splitlines()[0]
        if unknown := re.match(r"Could not override '(.*?)'", reason):
            hint = suggestion(unknown[1], _keys(command, overrides))
            reason = f"this command has no setting {unknown[1]!r}{hint}"
        sys.exit(f"error: {reason}")


def configure(command: str, *overrides: str) -> partial[Any]:
    """A command as a Python call: `configure("train", "experiment=yeast", "out=run")()`.

    The result's `keywords` are the workflow's typed arguments.
    """
    from genofold.cli.worker import bind

    if _is_sweep(command, overrides) and "hydra.mode=RUN" not in overrides:
        raise InputError("that is a sweep: run it as a command, or add hydra.mode=RUN for one job")
    _register_experiments(command)
    config = _compose(command, [*_default_out(command, overrides), *overrides])
    if OmegaConf.is_interpolation(config, "out"):
        config.out = f"outputs/{command}/{time.strftime('%Y-%m-%d_%H-%M-%S')}"
    settings = resolve(config)
    settings["command"]["overrides"] = [text for text in overrides if not text.startswith("out=")]
    job = bind(settings)

    def run(**arguments: Any) -> Any:
        """As from the command line, it leaves its config, so that the same call may resume."""
        if any(value is not job.keywords.get(key) for key, value in arguments.items()):
            return job(**arguments)  # the config would no longer describe it
        write_config(arguments["out"], settings)
        result = job()
        write_config(arguments["out"], settings, finished=True)
        return result

    return partial(run, **job.keywords)


def _compose(command: str, overrides: Sequence[str]) -> DictConfig:
    with hydra.initialize_config_dir(str(catalog.CONF), version_base="1.3"):
        quoted = [quote(text, multirun=False) for text in overrides]
        return hydra.compose(command, [*_search_path(), *quoted])


def _register_experiments(command: str) -> None:
    ConfigStore.instance().repo.pop("experiment", None)  # those of an earlier call's command
    for name, path in catalog.experiments(command).items():
        ConfigStore.instance().store(name, OmegaConf.load(path), "experiment", "_global_")


def _search_path() -> list[str]:
    return [
        f"hydra.searchpath=[{quote(f'out=file://{folder}', False).partition('=')[2]}]"
        for folder in catalog.user_folders()
    ]


def _given(overrides: Sequence[str]) -> dict[str, str]:
    return {key: value for key, _, value in (text.partition("=") for text in overrides)}


def _is_sweep(command: str, overrides: Sequence[str]) -> bool:
    given = _given(overrides)
    path = catalog.experiments(command).get(given.get("experiment", ""))
    mode = OmegaConf.select(OmegaConf.load(path), "hydra.mode") if path else None
    return mode == "MULTIRUN" or given.get("launcher", "here") != "here"


def _default_out(command: str, overrides: Sequence[str]) -> list[str]:
    """Training is named by what was typed and not by the time, so that it resumes."""
    given = _given(overrides)
    if "out" in given or "checkpoints" not in catalog.commands()[command]["outputs"]:
        return []
    given.pop("overwrite", None)
    name = re.sub(r"\W", "_", given.get("experiment", command))
    return [f"out=outputs/{command}/{name}-{digest(sorted(given.items()))[:8]}"]


def _keys(command: str, overrides: Sequence[str]) -> list[str]:
    """All that can be set, given the groups that were chosen."""
    groups, given = catalog.groups(command), _given(overrides)
    firsts = {key: given[key].partition(",")[0] for key in groups if key in given}
    config = _compose(command, [f"{k}={name}" for k, name in firsts.items() if name in groups[k]])
    return [*groups, *flatten(yaml.safe_load(OmegaConf.to_yaml(config)))]
