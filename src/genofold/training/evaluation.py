"""Scoring one stage of a model on held-out regions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torchmetrics.classification import BinaryAUROC

from genofold.contacts.targets import View
from genofold.genome.haplotype import Haplotype
from genofold.orca.predictor import Floats, Prediction, Predictor
from genofold.orca.windows import Placement
from genofold.progress import track
from genofold.training.corpus import Corpus
from genofold.training.metrics import Differences, PooledFit, WindowCorrelations, by_level
from genofold.training.protocols import Trial, cis_trials, trans_pixels, trans_windows
from genofold.training.settings import EvaluationSettings


@dataclass(frozen=True, eq=False)
class Example:
    """The middle one of the scored windows. `observed` is shaped like the prediction's maps."""

    placement: Placement
    prediction: Prediction
    observed: Floats


@dataclass(frozen=True, eq=False)
class StageResult:
    metrics: dict[str, float]
    windows: pd.DataFrame
    """One row for each scored map, with its own correlations."""
    example: Example


class StageEvaluation:
    """Each of the corpus's cell types is predicted by the first model that has it."""

    def __init__(
        self, predictors: Sequence[Predictor], corpus: Corpus, settings: EvaluationSettings
    ) -> None:
        self.predictors, self.corpus, self.settings = predictors, corpus, settings
        self.stage, self.geometry = predictors[0].stage, predictors[0].geometry
        known = [name for each in predictors for name in each.model.blueprint.cell_types]
        self.outputs = [known.index(name) for name in corpus.data.maps]
        self.blueprint = replace(predictors[0].model.blueprint, cell_types=tuple(corpus.data.maps))
        self.shape = (len(self.geometry.bin_sizes(self.stage)), len(self.outputs))
        self.regions = corpus.regions(settings.split, self.stage)

    def run(self) -> StageResult:
        stage, split, lengths = self.stage, self.settings.split, self.corpus.genome.lengths
        trials = [
            trial
            for region in self.regions
            for trial in cis_trials(region, self.geometry, stage, lengths, self.settings.stride)
        ]
        if stage > 1:
            for predictor, region in product(self.predictors, self.regions):
                predictor.remember(region)
        pooled, each = PooledFit(*self.shape), WindowCorrelations()
        pairs = list(combinations(range(len(self.outputs)), 2))
        pixels = len(trials) * self.geometry.map_size**2
        differences = [Differences(self.shape[0], pixels) for _ in pairs]
        types = self.corpus.region_types
        by_type = {pair: PooledFit(*self.shape) for pair in combinations_with_replacement(types, 2)}
        tracks = [
            name for name in self.blueprint.tracks if name in self.corpus.labels and stage == 1
        ]
        aurocs = {name: BinaryAUROC() for name in tracks}
        for trial in track(trials, f"Evaluating stage {stage}"):
            prediction, observed = self._compare(
                trial.placement.window, trial.observed, trial.views
            )
            if trial is trials[len(trials) // 2]:
                example = Example(trial.placement, prediction, observed)
            predicted = _batch(prediction.maps)
            scored = _batch(observed, np.array(trial.scored)[:, None, None])
            pooled.update(predicted, scored)
            each.update(predicted, scored)
            for (a, b), difference in zip(pairs, differences, strict=True):
                difference.update(*(maps[:, :, a] - maps[:, :, b] for maps in (predicted, scored)))
            self._update_types(by_type, trial, predicted, scored)
            self._update_tracks(aurocs, trial.placement.window)

        correlations = {
            name: rows.reshape(-1, *self.shape) for name, rows in each.compute().items()
        }
        scores = pooled.compute() | {name: rows.nanmean(0) for name, rows in correlations.items()}
        scores |= {
            f"region_pearson/{a}-{b}": m.compute()["pearson"] for (a, b), m in by_type.items()
        }
        scores |= self._trans() if stage == 3 else {}
        metrics = by_level(scores, split, stage, self.blueprint)
        for pair, difference in zip(pairs, differences, strict=True):
            name = "-".join(self.blueprint.cell_types[index] for index in pair)
            compared = replace(self.blueprint, cell_types=(name,))
            metrics |= by_level(difference.compute(), f"{split}/difference", stage, compared)
        for name, auroc in aurocs.items():
            defined = 0 < (labels := torch.cat(auroc.target)).sum() < len(labels)
            metrics[f"{split}/auroc/{name}"] = auroc.compute().item() if defined else np.nan
        return StageResult(metrics, self._table(trials, correlations), example)

    def _compare(
        self, window: Haplotype, scored: Haplotype, views: list[View]
    ) -> tuple[Prediction, Floats]:
        each = [predictor.predict(window, views) for predictor in self.predictors]
        maps = np.concatenate([one.maps for one in each], 1)[:, self.outputs]
        backgrounds = np.concatenate([one.backgrounds for one in each], 1)[:, self.outputs]
        observed = [t.log_fold(scored, views, strict=True) for t in self.corpus.targets[self.stage]]
        return replace(each[0], maps=maps, backgrounds=backgrounds), np.stack(observed, 1)

    def _update_types(
        self,
        fits: dict[tuple[str, str], PooledFit],
        trial: Trial,
        predicted: Tensor,
        observed: Tensor,
    ) -> None:
        """Pixels with one bin of each of two types."""
        touched = {
            name: np.array(
                [labels.on(view.of(trial.observed), view.bin_size) for view in trial.views]
            )
            for name, labels in self.corpus.region_types.items()
        }
        for (a, b), fit in fits.items():
            fit.update(
                predicted, _batch(observed[0].numpy(), touched[a][:, :, None] & touched[b][:, None])
            )

    def _update_tracks(self, aurocs: dict[str, BinaryAUROC], window: Haplotype) -> None:
        if not aurocs:
            return
        probabilities = dict(
            zip(self.blueprint.tracks, self.predictors[0].tracks(window), strict=True)
        )
        for name, auroc in aurocs.items():
            labels = self.corpus.labels[name].on(window, self.geometry.bin_size)
            auroc.update(torch.from_numpy(probabilities[name]), torch.from_numpy(labels).int())

    def _trans(self) -> dict[str, Tensor]:
        windows = trans_windows(self.regions, self.geometry, self.settings.trans_windows)
        fit, views = PooledFit(*self.shape), self.geometry.zoom(3, self.geometry.span(3) // 2)
        for window in track(windows, "Evaluating trans contacts"):
            prediction, observed = self._compare(window, window, views)
            trans = np.array([trans_pixels(window, view) for view in views])
            fit.update(_batch(prediction.maps), _batch(observed, trans))
        return {"trans_pearson": fit.compute()["pearson"]} if windows else {}

    def _table(self, trials: list[Trial], correlations: dict[str, Tensor]) -> pd.DataFrame:
        rows = [
            (self.stage, cell_type, trial.placement.chrom, start + view.start, start + view.end)
            for trial in trials
            for start in [trial.placement.start]
            for view in trial.views
            for cell_type in self.blueprint.cell_types
        ]
        table = pd.DataFrame(rows, columns=["stage", "cell_type", "chrom", "start", "end"])
        values = {name: scores.flatten().numpy() for name, scores in correlations.items()}
        return table.assign(**values).dropna()


def _batch(maps: Floats, kept: np.ndarray | None = None) -> Tensor:
    """A batch of one zoom series, NaN outside the (levels, n, n) pixels that are `kept`."""
    return torch.from_numpy(maps if kept is None else np.where(kept[:, None], maps, np.nan))[None]
