"""What the command line and training both need to know about a job."""

import os
import signal
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from genofold.files import write_text

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGUSR2)
"""SLURM announces a pre-emption or the time limit with SIGTERM or one of the user signals."""


def flatten(settings: Mapping[str, Any], depth: int = 99) -> dict[str, Any]:
    """Nested settings by their dotted keys, of at most `depth` parts."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping) and value and depth > 1:
            flat |= {f"{key}.{name}": leaf for name, leaf in flatten(value, depth - 1).items()}
        else:
            flat[key] = value
    return flat


def is_leader() -> bool:
    """Whether this process is the one that writes. It holds before DDP has started, too."""
    return all(os.environ.get(name, "0") == "0" for name in ("LOCAL_RANK", "NODE_RANK"))


def write_config(out: Path, settings: Mapping[str, Any], finished: bool = False) -> None:
    settings = {**settings, "command": settings["command"] | {"finished": finished}}
    write_text(out / "config.yaml", yaml.safe_dump(settings, sort_keys=False, allow_unicode=True))
