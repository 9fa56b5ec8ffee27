"""Time genofold beside the published code, or else beside its own plain float32 path.

Both sides get the same weights and random sequence. Their maps must agree before anything is timed,
and again in each case that has maps.
"""

import argparse
import os
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import torch

from benchmarks import contacts, degeco_published, orca
from benchmarks.measure import Job, disagreement, isolated, limits
from genofold.cli.launch import configure
from genofold.contacts.expected import Expected
from genofold.genome.sequence import fasta_record
from genofold.hardware import pick_device
from genofold.orca.geometry import STAGES
from genofold.orca.model import Model
from genofold.orca.network import Blueprint, Network
from genofold.orca.release import import_release

# Ours, the baseline, and how often the baseline must do that for the same answer.
CASES = {
    "predict2": ((orca.predict, 2), (orca.their_prediction, 2), 1),
    "predict3": ((orca.predict, 3), (orca.their_prediction, 3), 1),
    "deletion": ((orca.deletion,), (orca.their_prediction, 2), 3),
    "mutagenesis": ((orca.mutagenesis,), (orca.their_mutagenesis,), 1),
    "swap": ((orca.swap,), (orca.their_prediction, 2), 1),
    **{f"step{s}": ((orca.step, s), (orca.their_step, s), 1) for s in STAGES},
    **{f"target{s}": ((contacts.target, s), (contacts.their_target, s), 1) for s in (1, 2)},
    "degeco": ((contacts.fit,), (contacts.stock_fit,), 1),
}


def prepare(job, stage):
    """Write the model, and a random sequence for up to that stage."""
    if job.release:
        model = import_release(job.release, "h1esc")
    else:
        torch.manual_seed(0)
        decay = 1 / np.arange(1, 2 + job.geometry.span(3) // job.geometry.resolution(1))
        curves = {s: (Expected(job.geometry.resolution(s), decay, decay[-1]),) for s in STAGES}
        network = Network(Blueprint(job.geometry))
        for conv in (m for m in network.modules() if isinstance(m, torch.nn.Conv2d)):
            torch.nn.init.normal_(conv.weight, std=0.7 / conv.weight[0].numel() ** 0.5)
        model = Model(network.eval(), curves)
    model.save(job.work)
    size = job.geometry.span(stage) * 17 // 16
    codes = np.random.default_rng(0).integers(4, size=size, dtype=np.uint8)
    (job.work / "random.fa").write_text(fasta_record("random", codes))


def report(job, cases):
    arithmetic, bandwidth = limits(job.device)
    print(
        f"{job.device}, {torch.get_num_threads()} threads: {arithmetic / 1e9:.0f} GFLOP/s, ", end=""
    )
    print(f"{bandwidth / 1e9:.0f} GB/s. Baseline: {'published' if job.orca else 'layered'}")
    run = cache(lambda function, *arguments: isolated(function, job, *arguments))
    # On a GPU the published default, TF32, is itself 3% off on untrained weights.
    tolerance = 2e-3 if job.device == "cpu" else 0.1

    def check(ours, theirs):
        if (error := disagreement(ours.maps, theirs.maps)) <= tolerance:
            return f"agree to {error:.0e}"
        sys.exit(f"the results differ by {error:.1e} of their spread")

    print("Stage 1's maps", check(run(orca.predict, 1), run(orca.their_prediction, 1)))
    print("Work | Ours | Baseline | Ratio | Our memory | Its memory | Share of the limit | Notes")
    for name in cases:
        (ours, theirs), times = (run(*side) for side in CASES[name][:2]), CASES[name][2]
        share = (ours.flops / arithmetic + ours.moved / bandwidth) / ours.seconds
        cells = [
            *(name, f"{ours.seconds:.3g} s", f"{times * theirs.seconds:.4g} s"),
            f"{times * theirs.seconds / ours.seconds:.1f}",
            *(f"{side.memory / 1e9:.1f} GB" for side in (ours, theirs)),
            f"{share:.0%}" if share else "",
            ours.note if ours.maps is None else check(ours, theirs),
        ]
        print(" | ".join(cells), flush=True)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", help=f"any of {', '.join(CASES)}")
    add("--orca", type=Path, help="a checkout of jzhoulab/orca; needs --release")
    add("--release", type=Path, help="the folder of its models/ and resources/")
    add("--degeco", type=Path, nargs=3, metavar=("CHECKOUT", "PYTHON", "DATA"))
    add("--device", default="auto")
    add("--net", default="paper", help="another geometry, for the layered baseline")
    add("--sample", type=int, help="encode only this many bases of a prediction, and scale up")
    add("--compile", action="store_true", help="train with trainer.compile=true")
    options = parser.parse_args()
    if (options.orca and not options.release) or set(options.cases) - set(CASES):
        parser.error("--orca needs --release, and the cases must be among those of --help")
    device = str(pick_device(options.device))
    cases = options.cases or [c for c in CASES if device != "cpu" or c not in ("step2", "step3")]
    keys = (f"net={options.net}", "data.genome=none", "data.contacts=none")
    geometry = configure("train", *keys).keywords["net"].geometry
    with tempfile.TemporaryDirectory() as work:
        os.environ["GENOFOLD_CACHE"] = work
        chosen = (options.orca, options.release, options.sample, options.compile)
        job = Job(Path(work), geometry, device, *chosen)
        prepare(job, 3 if {"predict3", "step3"} & set(cases) else 2)
        report(job, cases)
    if options.degeco:
        degeco_published.report(*(path.absolute() for path in options.degeco))


if __name__ == "__main__":
    main()
