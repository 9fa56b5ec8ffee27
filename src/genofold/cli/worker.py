"""Running one resolved config: its `command` names a workflow, and its keys are the arguments."""

import inspect
import logging
import os
import sys
import time
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, get_type_hints

import yaml
from pydantic import ConfigDict, ValidationError, create_model

from genofold.errors import InputError, listing


def bind(config: dict[str, Any]) -> partial[Any]:
    """The job, with its arguments checked and converted to the workflow's types."""
    arguments = dict(config)
    module, _, name = arguments.pop("command")["function"].rpartition(".")
    function = getattr(import_module(f"genofold.workflows.{module}"), name)
    types = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {
        key: (types[key], ... if parameter.default is parameter.empty else parameter.default)
        for key, parameter in inspect.signature(function).parameters.items()
    }
    for key in {"device", "precision"} - set(fields):
        arguments.pop(key, None)  # every command takes these, though not all have a use for them
    rules = ConfigDict(extra="forbid", coerce_numbers_to_str=True, arbitrary_types_allowed=True)
    try:
        checked = create_model(name, __config__=rules, **fields).model_validate(arguments)
    except ValidationError as error:
        raise InputError(_explain(error)) from error
    return partial(function, **dict(checked))


def _explain(error: ValidationError) -> str:
    fault = error.errors()[0]
    key = ".".join(str(part) for part in fault["loc"] if "[" not in str(part))
    if fault["type"] == "value_error":
        return f"{key}: {fault['ctx']['error']}"
    return f"{key}: {fault['msg'].lower()} (got {str(fault['input'])[:60]})"


def main(path: Path) -> None:
    log, started = logging.getLogger("genofold"), time.time()
    log.addHandler(logging.StreamHandler())
    log.propagate = False
    first_rank = os.environ.get("LOCAL_RANK", "0") == "0"
    log.setLevel(logging.INFO if first_rank else logging.ERROR)
    try:
        bind(yaml.safe_load(path.read_bytes()))()
    except (InputError, OSError, FloatingPointError) as error:
        sys.exit(f"error: {' '.join(str(error).split())}")
    except KeyboardInterrupt:
        sys.exit(130)
    if first_rank:
        written = [
            entry.name + "/" * entry.is_dir()
            for entry in sorted(path.parent.iterdir())
            if entry.stat().st_mtime >= started
        ]
        print(f"Wrote {listing(written, 30)} in {path.parent}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
