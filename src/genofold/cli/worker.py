"""Running one resolved config: its `command` names a workflow, and its keys are the arguments."""

import gc
import inspect
import logging
import os
import signal
import sys
import threading
import time
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, get_type_hints

import yaml
from filelock import FileLock, Timeout
from pydantic import ConfigDict, ValidationError, create_model

from genofold.cli.catalog import user_folders
from genofold.errors import InputError, listing, suggestion
from genofold.jobs import STOP_SIGNALS, flatten, is_leader, write_config


def bind(config: dict[str, Any]) -> partial[Any]:
    """The job, with its arguments checked and converted to the workflow's types."""
    arguments = dict(config)
    sys.path += [str(folder) for folder in user_folders() if str(folder) not in sys.path]
    module, _, name = arguments.pop("command")["function"].rpartition(".")
    function = getattr(import_module(f"genofold.workflows.{module}"), name)
    types = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {
        key: (types[key], ... if parameter.default is parameter.empty else parameter.default)
        for key, parameter in inspect.signature(function).parameters.items()
    }
    for key in {"device", "precision", "overwrite", "objective"} - set(fields):
        arguments.pop(key, None)  # every command takes these, though not all have a use for them
    rules = ConfigDict(extra="forbid", coerce_numbers_to_str=True, arbitrary_types_allowed=True)
    try:
        checked = create_model(name, __config__=rules, **fields).model_validate(arguments)
    except ValidationError as error:
        raise InputError(_explain(error, arguments)) from error
    return partial(function, **dict(checked))


def _explain(error: ValidationError, arguments: dict[str, Any]) -> str:
    fault = error.errors()[0]
    key = ".".join(str(part) for part in fault["loc"] if "[" not in str(part))
    if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"there is no setting {key!r}{suggestion(key, flatten(arguments).keys() - {key})}"
    if fault["type"] == "value_error":
        return f"{key}: {fault['ctx']['error']}"
    return f"{key}: {fault['msg'].lower()} (got {str(fault['input'])[:60]})"


def _exit_with_parent() -> None:
    """A rank whose leader was killed would hold on to its GPU until DDP times out."""
    parent = os.getppid()
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def main(path: Path) -> None:
    log, started, out = logging.getLogger("genofold"), time.time(), path.parent
    log.addHandler(logging.StreamHandler())
    log.propagate = False
    config = yaml.safe_load(path.read_bytes())
    if config.get("trainer", {}).get("nodes", 1) != 1 and "SLURM_NODEID" in os.environ:
        os.environ["NODE_RANK"] = os.environ["SLURM_NODEID"]
    leader = is_leader()
    log.setLevel(logging.INFO if leader else logging.ERROR)
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    if os.environ.get("LOCAL_RANK", "0") != "0":
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        with FileLock(out / ".lock", timeout=2) if leader else nullcontext():
            for left in out.glob(".partial-*") if leader else ():
                left.unlink()
            gc.disable()  # the imports make a million objects, none of them garbage
            job = bind(config)
            gc.freeze()
            gc.enable()
            job()
            if leader:
                write_config(out, config, finished=True)
    except Timeout:
        sys.exit(f"error: another job is writing to {out}")
    except (InputError, OSError, FloatingPointError) as error:
        sys.exit(f"error: {' '.join(str(error).split())}")
    except KeyboardInterrupt:
        sys.exit(130)
    if leader:
        written = [
            entry.name + "/" * entry.is_dir()
            for entry in sorted(out.glob("[!.]*"))
            if entry.stat().st_mtime >= started
        ]
        print(f"Wrote {listing(written, 30)} in {out}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
