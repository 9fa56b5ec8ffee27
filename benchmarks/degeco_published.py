"""deGeco beside its published code: the same map, model and start, on one thread each.

CHECKOUT is a built copy of github.com/KaplanLab/deGeco, PYTHON the interpreter that runs it, and
DATA the folder of real maps. Both results are scored by the same exact likelihood.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import h5py
import numpy as np
import torch

from genofold.contacts.read import open_contacts
from genofold.degeco.fit import Fit
from genofold.degeco.problem import Problem
from genofold.degeco.search import solve
from genofold.degeco.settings import PAPER
from genofold.degeco.starts import random_start

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# Their files are pickles, so only their interpreter touches them.
TO_THEIRS = """
import sys, numpy as np, gc_datafile
f = np.load(sys.argv[1])
same = {k: f[k] for k in ("state_probabilities", "cis_weights", "trans_weights", "cis_lengths")}
beta = max(float(f["beta"]), -20)
gc_datafile.save(sys.argv[2], dict(same, cis_dd_power=float(f["alpha"]), trans_dd=beta))
"""
FROM_THEIRS = """
import sys, numpy as np, gc_datafile
f = gc_datafile.load(sys.argv[1])
np.savez(sys.argv[2], seconds=f["metadata"]["durations"][0], **f["parameters"])
"""


@dataclass(frozen=True)
class Case:
    contacts: str
    states: int
    coarse: int | None = None
    """Start from a fit at this resolution, as the paper does, not from random states."""


CASES = {
    "chr1_chr2_500kb_S2": Case("bulk/GM12878.hg38.chr1_chr2.500kb.cool", 2),
    "chr20_25kb_S2": Case("human_chr20/GM12878.chr20.25kb.cool", 2),
    "chr20_25kb_S4": Case("human_chr20/GM12878.chr20.25kb.cool", 4, 500_000),
    "mouse_1Mb_S2": Case("bulk/mouse_ESC.mm9.1Mb.cool", 2),
}


def timed(command: list[object], folder: Path) -> float:
    began = time.perf_counter()
    subprocess.run(
        list(map(str, command)), cwd=folder, env=ONE_THREAD, check=True, capture_output=True
    )
    return time.perf_counter() - began


def common_start(case: Case, path: Path, problem: Problem) -> Fit:
    """Also warms our side up: numba's cache and PyTorch's late imports are not the fit."""
    quick = replace(PAPER, spectral_starts=1, random_starts=0, max_rounds=1)
    fit = solve(replace(problem, settings=quick))
    if case.coarse is None:
        states = random_start(problem.observed, case.states, np.random.default_rng(0))
        weights = np.eye(case.states) / case.states
        return replace(fit, state_probabilities=states, cis_weights=weights, trans_weights=weights)
    coarse = solve(Problem(open_contacts(path, case.coarse), case.states, PAPER))
    states = coarse.filled.repeat(case.coarse // fit.resolution, axis=0)[: len(fit.filled)]
    return replace(fit, state_probabilities=states, cis_weights=coarse.cis_weights)


def run(case: Case, checkout: Path, python: Path, data: Path, work: Path) -> str:
    path = data / case.contacts
    contacts = open_contacts(path)
    problem = Problem(contacts, case.states, PAPER)
    start = common_start(case, path, problem)
    start.save(work / "start.npz")

    began = time.perf_counter()
    ours = solve(replace(problem, start=[start]))
    our_fit = time.perf_counter() - began
    keys = {"contacts": path, "states": case.states, "start": work / "start.npz", "out": work}
    genofold = [Path(sys.executable).with_name("genofold"), "compartments", "degeco=paper"]
    our_command = timed([*genofold, *(f"{key}={value}" for key, value in keys.items())], work)

    with h5py.File(path) as source, h5py.File(work / "map.mcool", "w") as copy:
        source.copy("/", copy.create_group("resolutions"), str(contacts.resolution))
    timed([python, "-c", TO_THEIRS, work / "start.npz", work / "init.npz"], checkout)
    options = [
        "-m",
        work / "map.mcool",
        "-kb",
        contacts.resolution,
        "-ch",
        "all",
        "-n",
        case.states,
    ]
    options += ["--init", work / "init.npz", "--iterations", 1, "--disable-checkpoint"]
    their_command = timed([python, "gc_model_main.py", *options, "-o", work / "end.npz"], checkout)
    timed([python, "-c", FROM_THEIRS, work / "end.npz", work / "plain.npz"], checkout)
    found = np.load(work / "plain.npz")
    theirs = replace(
        ours,
        **{key: found[key] for key in ("state_probabilities", "cis_weights", "trans_weights")},
        decay=np.arange(len(ours.decay)).clip(1.0) ** found["cis_dd_power"],
        beta=float(found["trans_dd"]) if ours.layout.trans else -np.inf,
    )

    their_value, our_value = (f.log_likelihood_per_read(problem.observed) for f in (theirs, ours))
    their_fit = float(found["seconds"])
    return (
        f"{len(contacts.weights):,} | {their_fit:.1f} s | {our_fit:.2f} s | "
        f"{their_fit / our_fit:.0f}x | {our_value - their_value:+.1e} | "
        f"{their_command:.1f} s | {our_command:.1f} s | {their_command / our_command:.1f}x"
    )


def report(checkout: Path, python: Path, data: Path) -> None:
    torch.set_num_threads(1)
    print(
        "Case | Bins | Their fit | Ours | Ratio | Our gain per read | Their command | Ours | Ratio"
    )
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as work:
            print(f"{name} | {run(case, checkout, python, data, Path(work))}", flush=True)
