"""Time genofold beside the published Orca, at the paper's geometry, on the CPU in float32.

    python benchmarks/orca.py CHECKOUT RELEASE

CHECKOUT is a copy of jzhoulab/orca, and RELEASE holds its `models/` and `resources/`. Both sides
get the same weights and the same random sequence, and must agree before a ratio is printed.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import torch

from genofold.effects.mutagenesis import Design, Mutagenesis
from genofold.effects.swaps import Insert, Swaps
from genofold.effects.variants import score_allele
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome, fasta_record
from genofold.genome.variants.events import read_variants
from genofold.orca.deployment import Deployment
from genofold.orca.predictor import Predictor
from genofold.orca.release import import_release

MB, ZOOM, TOLERANCE = 1_000_000, 11_234_567, 2e-3


def timed(function, *arguments):
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started


def median_seconds(function, arguments):
    """The first call warms up, and is not counted."""
    return statistics.median([timed(function, argument)[1] for argument in arguments][1:])


def require_agreement(maps, wanted):
    error = (np.sqrt(((maps - wanted) ** 2).mean((-2, -1))) / wanted.std((-2, -1))).max()
    if error > TOLERANCE:
        sys.exit(f"the predictions differ by {error:.1e} of a map's spread")
    print(f"The maps agree to {error:.1e} of their spread", flush=True)


def report(work, ours, theirs):
    print(f"{work}: {ours:.2f} s against {theirs:.1f} s, {theirs / ours:.1f}x", flush=True)


def import_published(checkout, release):
    # Its modules for reading and plotting play no part in a prediction, and are hard to install.
    for name in ("selene_sdk", "selene_sdk.sequences", "selene_utils2", "orca_utils"):
        sys.modules[name] = MagicMock()
    sys.path.insert(0, str(checkout))
    import orca_models
    import orca_predict

    orca_models.ORCA_PATH = str(release)
    return orca_models, orca_predict


@torch.no_grad()
def mutagenesis(models, deployment, one_hot):
    network, bases = models.H1esc_1M().eval(), torch.from_numpy(one_hot[:, :MB]).transpose(1, 2)
    screen = Mutagenesis(deployment, Interval("random", MB // 10, 9 * MB // 10), Design(), True, 0)
    window, views = Haplotype.of(Interval("random", 0, MB)), deployment.geometry.views(1, [])
    both = network(bases)[0, 0] + network(bases.flip(1, 2))[0, 0].flip(0, 1)
    require_agreement(deployment.on("cpu").predict(window, views).maps[0, 0], both.numpy() / 2)
    batch = len(screen("cpu", 0))
    ours = median_seconds(lambda task: screen("cpu", task), range(4)) / batch
    report("A mutated sequence", ours, median_seconds(network, [bases] * 4))


def stage_2(models, published, deployment, one_hot):
    def predict():
        predictor = Predictor(deployment.model, deployment.genome, 2, "cpu")
        window = Haplotype.of(Interval("random", 0, 32 * MB))
        return predictor.predict(window, predictor.geometry.zoom(2, ZOOM)).maps[:, 0]

    maps, ours = timed(predict)
    arguments = (one_hot[:, : 32 * MB], "random", ZOOM, 16 * MB, [models.H1esc().eval()])
    result, theirs = timed(lambda: published.genomepredict(*arguments, use_cuda=False))
    require_agreement(maps, np.array(result["predictions"][0]))
    report("A 32 Mb prediction", ours, theirs)

    # The published code answers a deletion with three such predictions, and a swap with one.
    (deletion,) = read_variants("del:random:16,500,123-17,734,690", deployment.genome)
    report("A deletion", timed(score_allele, deployment.on("cpu"), deletion.allele)[1], 3 * theirs)
    sources = [Interval("random", 12_800 * k, 12_800 * (k + 1)) for k in range(16)]
    target = Interval("random", 16_500_123, 16_512_923)
    swaps = Swaps(deployment, [target], [Insert(source) for source in sources], 0)
    batch = len(sources) / len(swaps)
    report(
        "A swap", median_seconds(lambda task: swaps("cpu", task), range(len(swaps))) / batch, theirs
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path)
    parser.add_argument("release", type=Path)
    parser.add_argument("--quick", action="store_true", help="only the 1 Mb model")
    arguments = parser.parse_args()
    models, published = import_published(arguments.checkout, arguments.release)
    codes = np.random.default_rng(0).integers(4, size=34 * MB, dtype=np.uint8)
    one_hot = np.eye(4, dtype=np.float32)[codes][None]
    print(f"{torch.get_num_threads()} threads")
    with tempfile.TemporaryDirectory() as name:
        os.environ["GENOFOLD_CACHE"], folder = name, Path(name)
        (folder / "random.fa").write_text(fasta_record("random", codes))
        import_release(arguments.release, "h1esc").save(folder)
        genome = Genome(folder / "random.fa")
        mutagenesis(models, Deployment(folder, genome, 1), one_hot)
        if not arguments.quick:
            stage_2(models, published, Deployment(folder, genome, 2), one_hot)


if __name__ == "__main__":
    main()
