"""`genofold demo`"""

import functools
from pathlib import Path
from typing import Any

from genofold.genome.intervals import format_length
from genofold.plots.report import Section, write_report
from genofold.workflows.evaluate import Evaluation
from genofold.workflows.predict import predict
from genofold.workflows.train import train

_ABOUT = (
    "All data here is simulated, at a miniature scale. Oriented loop anchors make domains and "
    "loops, TSS-like elements make compartment A, and AT-rich stretches make B. One more motif "
    "insulates in type_b alone, and no_cohesin has compartments only. The scores show that the "
    "pipeline recovers planted causes; they say nothing about accuracy on real genomes."
)
_COLUMNS = {
    "stage": "Stage",
    "level": "Level",
    "cell_type": "Condition",
    "pearson": "Pooled r",
    "spearman": "Spearman",
    "subtracted_pearson": "Background-subtracted r",
    "trans_pearson": "Trans r",
    "mse": "MSE",
    "mse_of_zero": "MSE of zero",
}


@functools.wraps(train, assigned=["__annotations__"])
def demo(out: Path, **settings: Any) -> Evaluation | None:
    """Train with the arguments of `train`, predict a held-out chromosome, and write a report."""
    result = train(out, **settings)
    if result is None or result.levels.empty:
        return result
    data, folder = settings["data"], out / "prediction"
    cell_type, contacts = next(iter(data.maps.items()))
    predict(
        out / "model",
        data.genome,
        folder,
        region=data.test[0],
        stage=min(2, int(result.levels["stage"].max())),
        contacts=contacts,
        tracks=[out / "peaks.loop_anchor.bed", out / "peaks.tss.bed"],
        device=settings.get("device", "auto"),
    )
    scores = result.levels.assign(level=result.levels["level"].map(format_length))
    sections = [
        Section(
            "A prediction from sequence alone",
            f"{data.test[0]} in {cell_type}, which the model never saw. Each column zooms into "
            "the dashed square of the one before, and grey bins are masked.",
            folder / "maps.png",
        ),
        Section(
            "Accuracy on held-out chromosomes",
            "Predicted against observed log fold over background, at each level of each stage.",
            out / "accuracy.png",
            scores.filter(_COLUMNS).rename(columns=_COLUMNS),
        ),
        *(
            Section(f"Stage {stage} in each condition", "", out / f"example_stage{stage}.png")
            for stage in scores["stage"].unique()
        ),
    ]
    write_report(out / "report.html", "genofold demo: a simulated genome", _ABOUT, sections)
    return result
