"""What the two screens share."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from genofold.cache import digest
from genofold.contacts.read import MapFile, open_targets
from genofold.contacts.targets import Targets
from genofold.effects.enrichment import Mask, Sites, overlap_enrichment
from genofold.effects.journal import Journal, Split
from genofold.files import write_json, write_table
from genofold.genome.intervals import Interval
from genofold.genome.signals import write_bigwig_rows
from genofold.orca.deployment import Deployment
from genofold.plots.screens import draw_overlaps
from genofold.plots.style import save

log = logging.getLogger(__name__)


class Tasks(Protocol):
    def __len__(self) -> int: ...
    def __call__(self, device: str, task: int) -> Any: ...


@dataclass(frozen=True, eq=False)
class ScreenJob:
    deployment: Deployment
    region: Interval
    out: Path
    annotations: Mapping[str, pd.DataFrame]
    contacts: Path | None
    split: Split
    seed: int
    device: str

    def observed(self) -> Targets | None:
        if self.contacts is None:
            return None
        deployment, stage = self.deployment, self.deployment.stage
        file = MapFile(self.contacts, deployment.geometry.resolution(stage))
        return open_targets(file, deployment.genome, stage == 3, deployment.model.provenance.recipe)

    def run(self, tasks: Tasks, identity: object, description: str) -> Iterator[tuple[int, Any]]:
        """The results of this shard's tasks. `identity` is all else that decides them."""
        key = digest((self.deployment.fingerprint, self.region, self.seed, identity))
        journal = Journal(self.out, key, len(tasks), self.split)
        journal.complete(tasks, self.device, description)
        return journal.results()

    def is_partial(self) -> bool:
        if self.split.shards > 1:
            log.info("This shard is done. Run once more with split.merge= to put all together")
        return self.split.shards > 1

    def sites(self, table: pd.DataFrame) -> Sites:
        size = int(table["end"].iloc[0] - table["start"].iloc[0])
        return Sites(self.deployment.genome, self.region.chrom, table["start"].to_numpy(), size)

    def write(self, table: pd.DataFrame, top: Mask, metrics: Mapping[str, object]) -> None:
        """The scores, and how the top ones lie among the annotations."""
        write_table(self.out / "scores.tsv", table)
        rows = table[["chrom", "start", "end", "score"]].itertuples(index=False, name=None)
        write_bigwig_rows(self.out / "scores.bw", self.deployment.genome.lengths, rows)
        write_json(
            self.out / "metrics.json", {"sites": len(table), "top_sites": int(top.sum()), **metrics}
        )
        if self.annotations:
            overlaps = overlap_enrichment(self.sites(table), top, self.annotations)
            write_table(self.out / "annotations.tsv", overlaps)
            save(draw_overlaps(overlaps), self.out / "annotations.png")


def highest(scores: pd.Series, share: float) -> Mask:
    """The top share of the scores, and at least one."""
    return np.asarray(
        scores.rank(method="first", ascending=False) <= max(round(share * len(scores)), 1)
    )
