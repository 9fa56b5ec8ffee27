"""The commands and experiments that the package ships, and those in a user's own folder."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import yaml

USER_FOLDER = "GENOFOLD_CONFIGS"
"""The environment variable that `--config-dir` sets."""


def _shipped(name: str) -> Path:
    """A checkout's own folder comes first, because an editable install holds a stale copy."""
    package = Path(__file__).resolve().parents[1]
    checkout = package.parents[1]
    return checkout / name if package.parent.name == "src" else package / name


CONF, EXPERIMENTS = _shipped("conf"), _shipped("experiments")


def user_folders() -> list[Path]:
    folder = os.environ.get(USER_FOLDER)
    return [Path(folder).expanduser().absolute()] if folder else []


@cache
def commands() -> dict[str, dict[str, Any]]:
    """The `command` block of each top-level config: its function, summary and main outputs."""
    configs = {path.stem: yaml.safe_load(path.read_bytes()) for path in sorted(CONF.glob("*.yaml"))}
    return {name: config["command"] for name, config in configs.items() if "command" in config}


def experiments(command: str) -> dict[str, Path]:
    name = commands()[command].get("experiments", command)
    folders = [EXPERIMENTS, *(folder / "experiments" for folder in user_folders())]
    return {path.stem: path for f in folders for path in sorted((f / name).glob("*.yaml"))}


def groups(command: str) -> dict[str, list[str]]:
    """The choices of each of a command's config groups."""
    found: dict[str, list[str]] = {}
    for entry in yaml.safe_load((CONF / f"{command}.yaml").read_bytes()).get("defaults", []):
        if isinstance(entry, str) and entry != "_self_":
            found |= groups(entry)
        for key in entry if isinstance(entry, dict) else ():
            folders = [folder / key.partition("@")[0] for folder in (CONF, *user_folders())]
            found[key] = sorted({path.stem for f in folders for path in f.glob("*.yaml")})
    if command in commands():
        found["experiment"] = list(experiments(command))
    return {key: names for key, names in found.items() if names}


def overview() -> str:
    rows = [f"  {name:<22}{command['summary']}" for name, command in commands().items()]
    return "\n".join([_usage("COMMAND"), *rows, "\nStart with: genofold demo"])


def _usage(command: str) -> str:
    flags = "[--multirun] [--config-dir DIR] [--cfg job] [--help]"
    return f"usage: genofold {command} [key=value ...] {flags}\n"


def manual(command: str) -> str:
    """A command's help is its config file, whose comments explain the keys."""
    text = (CONF / f"{command}.yaml").read_text(encoding="utf-8")
    sections = [
        part for part in text.split("\n\n") if not part.startswith(("defaults:", "command:"))
    ]
    return "\n".join(
        [
            _usage(command),
            f"{commands()[command]['summary']} Keys marked ??? are required.\n",
            *(f"{key}: {' | '.join(names)}" for key, names in groups(command).items()),
            "out: the folder to write; overwrite=true lets it replace another run's results",
            "device: auto | cpu | cuda | cuda:N",
            "precision: auto | 32 | 16\n",
            "\n\n".join(sections),
        ]
    )
