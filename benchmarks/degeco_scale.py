"""Time and memory of `genofold compartments` on simulated genomes of growing size.

    python -m benchmarks.degeco_scale [BINS ...]

Each has 23 chromosomes, 4 planted states, 50 kb bins and about 1,700 non-zeros for each bin.
The command starts from a cooler and an empty cache.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from genofold.contacts.write import write_cooler
from genofold.degeco.fit import Fit
from genofold.degeco.generate import sample_map
from genofold.degeco.labels import state_error
from genofold.degeco.planted import planted_fit

RESOLUTION, STATES, READS_PER_BIN = 50_000, 4, 4_600


def simulate(bins: int, work: Path) -> int:
    rng, shares = np.random.default_rng(0), np.linspace(5, 1, 23)
    sizes = np.diff(np.round(np.cumsum([0, *shares]) / shares.sum() * bins)).astype(int)
    chromosomes = {f"chr{number}": int(size) * RESOLUTION for number, size in enumerate(sizes, 1)}
    truth = planted_fit(chromosomes, RESOLUTION, STATES, rng)
    truth.save(work / "truth.npz")
    contacts = sample_map(truth, bins * READS_PER_BIN, rng)
    write_cooler(work / "map.cool", contacts)
    return len(contacts.counts)


def run(bins: int, work: Path) -> str:
    # In another process, because a child's peak memory starts from that of its parent.
    with ProcessPoolExecutor(1) as pool:
        pixels = pool.submit(simulate, bins, work).result()
    command = [str(Path(sys.executable).with_name("genofold")), "compartments", f"states={STATES}"]
    began = time.perf_counter()
    job = subprocess.Popen(
        [*command, f"contacts={work / 'map.cool'}", f"out={work / 'out'}"],
        env=os.environ | {"GENOFOLD_CACHE": str(work / "cache")},
        stdout=sys.stderr,
    )
    _, status, usage = os.wait4(job.pid, 0)
    seconds = time.perf_counter() - began
    if status:
        sys.exit("the fit failed")
    fit_seconds = json.loads((work / "out" / "metrics.json").read_text())["fit_seconds"]
    found, truth = (Fit.load(work / name).state_probabilities for name in ("out", "truth.npz"))
    return (
        f"{bins:,} | {pixels / 1e6:.0f} million | {fit_seconds:.0f} s | {seconds:.0f} s | "
        f"{usage.ru_utime + usage.ru_stime:.0f} s | "
        f"{usage.ru_maxrss * 1024 / 1e9:.2f} GB | {state_error(found, truth):.3f}"
    )


if __name__ == "__main__":
    print("Bins | Non-zeros | Fit | Whole command | Its CPU time | Peak memory | State error")
    for size in map(int, sys.argv[1:] or (15_000, 30_000, 60_000)):
        with tempfile.TemporaryDirectory() as folder:
            print(run(size, Path(folder)), flush=True)
