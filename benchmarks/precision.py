"""Whether float16 changes a trained model's maps, variant scores or screen scores.

python -m benchmarks.precision MODEL GENOME CHROMOSOME [DEVICE]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import disagreement
from genofold.cli.launch import configure
from genofold.genome.sequence import Genome
from genofold.orca.model import load_model
from genofold.workflows.predict import predict
from genofold.workflows.score import score


def measure(model, genome, chrom, device="auto"):
    span, length = load_model(model).blueprint.geometry.span(1), Genome(genome).lengths[chrom]
    starts = np.random.default_rng(0).integers(1, length - span, 40)
    variants = {f"v{at}": f"del:{chrom}:{at}-{at + span // 50}" for at in starts}
    region, results = f"{chrom}:{length // 2}-{length // 2 + span}", []
    for precision in ("16", "32"):
        with tempfile.TemporaryDirectory() as name:
            out, options = Path(name), {"device": device, "precision": precision}
            maps = predict(model, genome, out, region, stage=2, **options).maps
            scores = score(model, genome, variants, out, top=0, **options).set_index("id")["score"]
            inputs = (f"model={model}", f"genome={genome}", f"region={region}", f"out={out}/screen")
            results.append((maps, scores, configure("screen", *inputs)(**options)["score"]))
    maps, scores, screens = zip(*results, strict=True)
    return {
        "map_error": disagreement(*maps),
        "variant_pearson": scores[0].corr(scores[1]),
        "screen_pearson": screens[0].corr(screens[1]),
    }


def holds(found):
    return (
        found["map_error"] <= 0.01
        and min(found["variant_pearson"], found["screen_pearson"]) >= 0.99
    )


if __name__ == "__main__":
    print(found := measure(*map(Path, sys.argv[1:3]), *sys.argv[3:]))
    sys.exit(not holds(found))
