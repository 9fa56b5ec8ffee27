"""`genofold screen`"""

from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import Field, NonNegativeInt

from genofold.effects.journal import Split
from genofold.genome.annotations import read_bed
from genofold.genome.chromosomes import find_region
from genofold.genome.sequence import Genome
from genofold.orca.deployment import Deployment
from genofold.workflows.screen_job import ScreenJob
from genofold.workflows.screen_mutagenesis import MutagenesisSettings, screen_mutagenesis
from genofold.workflows.screen_swaps import SwapSettings, screen_swaps


def screen(
    model: Path,
    genome: Path,
    region: str,
    out: Path,
    screen: Annotated[MutagenesisSettings | SwapSettings, Field(discriminator="kind")],
    stage: int | None = None,
    cell_type: str | None = None,
    contacts: Path | None = None,
    annotations: tuple[Path, ...] = (),
    split: Split = Split(),
    seed: NonNegativeInt = 0,
    device: str = "auto",
    precision: str = "auto",
) -> pd.DataFrame | None:
    """Run either screen on a region and write `scores.tsv`, a bigWig, its analyses and figures.

    One shard of several returns None: a run with `split.merge` puts them together.
    """
    preferred = (1, 2) if isinstance(screen, MutagenesisSettings) else (2, 1)
    deployment = Deployment(model, Genome(genome), stage, cell_type, precision, preferred)
    deployment.on(device)
    lengths = deployment.genome.lengths
    names = [path.name for path in annotations]
    titles = names if len(set(names)) == len(names) else list(map(str, annotations))
    features = {t: read_bed(path, lengths) for t, path in zip(titles, annotations, strict=True)}
    job = ScreenJob(
        deployment, find_region(region, lengths), out, features, contacts, split, seed, device
    )
    if isinstance(screen, MutagenesisSettings):
        return screen_mutagenesis(job, screen)
    return screen_swaps(job, screen)
