"""The commands and experiments that the package ships."""

from pathlib import Path
from typing import Any

import yaml


def _shipped(name: str) -> Path:
    """A checkout's own folder comes first, because an editable install holds a stale copy."""
    package = Path(__file__).resolve().parents[1]
    checkout = package.parents[1]
    return checkout / name if package.parent.name == "src" else package / name


CONF, EXPERIMENTS = _shipped("conf"), _shipped("experiments")


def commands() -> dict[str, dict[str, Any]]:
    """The `command` block of each top-level config: its function, summary and main outputs."""
    configs = {path.stem: yaml.safe_load(path.read_bytes()) for path in sorted(CONF.glob("*.yaml"))}
    return {name: config["command"] for name, config in configs.items() if "command" in config}


def experiments(command: str) -> dict[str, Path]:
    folder = EXPERIMENTS / commands()[command].get("experiments", command)
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def overview() -> str:
    rows = [f"  {name:<22}{command['summary']}" for name, command in commands().items()]
    return "\n".join(
        [
            "usage: genofold COMMAND [key=value ...] [--multirun] [--cfg job] [--help]\n",
            *rows,
            "\nStart with: genofold demo",
        ]
    )


def manual(command: str) -> str:
    """A command's help is its config file, whose comments explain the keys."""
    text = (CONF / f"{command}.yaml").read_text(encoding="utf-8")
    sections = [
        part for part in text.split("\n\n") if not part.startswith(("defaults:", "command:"))
    ]
    choices = {"experiment": list(experiments(command))}
    for entry in yaml.safe_load(text).get("defaults", []):
        for key in entry if isinstance(entry, dict) else ():
            files = sorted((CONF / key.partition("@")[0]).glob("*.yaml"))
            if files:
                choices[key] = [path.stem for path in files]
    return "\n".join(
        [
            f"usage: genofold {command} [key=value ...] [--multirun] [--cfg job]\n",
            f"{commands()[command]['summary']} Keys marked ??? are required.\n",
            *(f"{key}: {' | '.join(names)}" for key, names in choices.items() if names),
            "out: the folder to write; overwrite=true lets it replace another run's results",
            "device: auto | cpu | cuda | cuda:N",
            "precision: auto | 32 | 16\n",
            "\n\n".join(sections),
        ]
    )
