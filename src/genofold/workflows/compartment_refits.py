"""The commands that fit one map many times: fewer reads, simulated reads, more states."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from pydantic import PositiveInt

from genofold.contacts.read import MapFile
from genofold.degeco.depth import down_sampling, recovery, state_numbers
from genofold.degeco.problem import Problem
from genofold.degeco.search import solve
from genofold.degeco.settings import Settings
from genofold.errors import InputError
from genofold.files import write_json, write_table
from genofold.genome.intervals import Length
from genofold.hardware import pick_device
from genofold.plots.compartment_analyses import curves_figure
from genofold.plots.style import save
from genofold.workflows.compartment_inputs import Names, read_chromosomes, without_empty

log = logging.getLogger(__name__)


def depth(
    contacts: str,
    out: Path,
    resolutions: Sequence[Length] = (),
    weight: str | None = None,
    chroms: Names = None,
    states: int = 2,
    shares: Sequence[float] = (0.1, 0.02, 0.005),
    degeco: Settings = Settings(),
    seed: int = 0,
    device: str = "auto",
) -> pd.DataFrame:
    """Refit down-sampled reads, and compare with the whole map."""
    solver = partial(solve, device=pick_device(device))
    problems = _problems(contacts, resolutions, weight, chroms, states, degeco, seed)
    tables = {size: down_sampling(each, shares, solver) for size, each in problems.items()}
    return _write(out, "depth", tables, ["spearman", "state_error"])


def recover(
    contacts: str,
    out: Path,
    reads: Sequence[PositiveInt],
    resolutions: Sequence[Length] = (),
    weight: str | None = None,
    chroms: Names = None,
    states: int = 2,
    degeco: Settings = Settings(),
    seed: int = 0,
    device: str = "auto",
) -> pd.DataFrame:
    """Take the map's fit as the truth, draw as few reads as a single cell has, and refit them."""
    _require(reads, "reads")
    solver = partial(solve, device=pick_device(device))
    problems = _problems(contacts, resolutions, weight, chroms, states, degeco, seed)
    tables = {size: recovery(each, sorted({*reads}), solver) for size, each in problems.items()}
    return _write(out, "recovery", tables, ["spearman", "state_error"])


def number_of_states(
    contacts: str,
    out: Path,
    resolution: Length | None = None,
    weight: str | None = None,
    chroms: Names = None,
    states: Sequence[PositiveInt] = (1, 2, 3, 4, 5, 6, 7, 8),
    degeco: Settings = Settings(),
    seed: int = 0,
    device: str = "auto",
) -> pd.DataFrame:
    """Fit each number of states to the same reads."""
    _require(states, "states")
    solver = partial(solve, device=pick_device(device))
    problems = _problems(contacts, [resolution], weight, chroms, 1, degeco, seed)
    tables = {size: state_numbers(each, states, solver) for size, each in problems.items()}
    return _write(out, "states", tables, ["row_error_sd", "held_out"])


def _require(values: Sequence[int], key: str) -> None:
    if not values:
        raise InputError(f"{key}= is an empty list")


def _problems(
    contacts: str,
    resolutions: Sequence[int | None],
    weight: str | None,
    chroms: Names,
    states: int,
    settings: Settings,
    seed: int,
) -> dict[int, Problem]:
    if settings.pairs == "trans":
        raise InputError("this analysis compares cis contacts, so it cannot take pairs=trans")
    files = [MapFile(contacts, resolution) for resolution in resolutions or [None]]
    maps = [without_empty(read_chromosomes(file, weight, chroms, settings)) for file in files]
    return {each.resolution: Problem(each, states, settings, seed=seed) for each in maps}


def _write(out: Path, name: str, tables: dict[int, pd.DataFrame], shown: list[str]) -> pd.DataFrame:
    """The first column of the tables is what was varied."""
    table = pd.concat(tables, names=["resolution"]).reset_index(0).reset_index(drop=True)
    varied = table.columns[1]
    write_table(out / f"{name}.tsv", table)
    cells = table.set_index(["resolution", varied]).stack()
    write_json(out / "metrics.json", {f"{k}/{r}/{v:.10g}": x for (r, v, k), x in cells.items()})
    save(curves_figure(table, varied, shown, log=varied != "states"), out / f"{name}.png")
    log.info("%s", table.to_string(index=False, float_format="{:.4f}".format))
    return table
