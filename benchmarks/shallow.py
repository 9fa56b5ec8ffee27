"""States from sequence on shallow simulated maps: the head, beside Orca trained on the same map.

    python -m benchmarks.shallow [SHARE_OF_THE_READS ...]

Both have the encoder, windows and steps of `experiment=states`. Orca's states are read from its
predicted maps, with the affinities of a fit of two training chromosomes.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from genofold.cli.launch import configure
from genofold.workflows.evaluate import evaluate
from genofold.workflows.predict import predict


def measure(share, work):
    reads = {"cis": 40_000 * share, "trans": 300 * share}
    job = (
        "train",
        "experiment=states",
        *(f"simulation.{k}_reads_per_bin={n}" for k, n in reads.items()),
    )
    head = configure(*job, f"out={work}/head")().metrics["test/state_pearson/no_cohesin"]
    orca = configure(*job, "stages=[1]", f"out={work}/orca")
    orca(head=None)
    model, genome, name = work / "orca", work / "orca/genome.fa", "contacts.no_cohesin.mcool"
    deep = {"contacts": work.parent / "deep" / name}
    maps = evaluate(model, work / "evaluation", deep).levels["pearson"].item()
    keys = (f"contacts={model / name}", f"genome={genome}", "resolution=100", "chroms=[chr6,chr7]")
    configure("compartments", *keys, f"out={work}/fit")()
    parts, span = [], orca.keywords["net"].geometry.span(1)
    for chrom in orca.keywords["data"].test:
        for region in (f"{chrom}:0-{span}", f"{chrom}:{span}-{2 * span}"):
            predict(model, genome, work / "maps", region, fit=work / "fit")
            parts.append(pd.read_table(work / "maps/states.tsv"))
    planted = pd.read_table(model / "compartment_a.bedGraph", names=["chrom", "start", "end", "a"])
    both = pd.concat(parts).merge(planted)
    return head, both["p_A"].corr(both["a"]), maps


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        configure("simulate", f"out={folder}/deep")()
        print("Share | The head's states | Orca's states | Orca's maps, against the deep one")
        for share in map(float, sys.argv[1:] or (0.01, 0.001)):
            found = measure(share, Path(folder, str(share)))
            print(share, *(f"{r:.3f}" for r in found), sep=" | ", flush=True)
