"""`genofold evaluate`"""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from genofold.errors import InputError, listing
from genofold.files import write_json, write_table
from genofold.genome.intervals import format_length
from genofold.orca.model import Model, load_model
from genofold.orca.predictor import Predictor
from genofold.plots.accuracy import draw_accuracy
from genofold.plots.style import save
from genofold.plots.zoom import MapRow, draw_zoom
from genofold.training.corpus import Corpus, DataSettings
from genofold.training.evaluation import Example, StageEvaluation
from genofold.training.settings import EvaluationSettings

log = logging.getLogger(__name__)

_WITHOUT_FILES = ("validation", "test", "cell_type", "recipe", "weight")


@dataclass(frozen=True, eq=False)
class Evaluation:
    metrics: dict[str, float]
    """What `metrics.json` holds."""
    levels: pd.DataFrame
    """The scores as a table, with a row for each stage, level and cell type."""
    figures: list[Path]


def evaluate(
    model: Path | tuple[Path, ...],
    out: Path,
    data: Mapping[str, Any] | None = None,
    stages: tuple[int, ...] | None = None,
    evaluation: EvaluationSettings = EvaluationSettings(),
    device: str = "auto",
    precision: str = "auto",
) -> Evaluation:
    """Score a model on the data that it was trained with, but for the settings given in `data`.

    Several models, each for its own cell types, are scored as one, with their differences.
    """
    models = [load_model(path) for path in ([model] if isinstance(model, Path) else model)]
    blueprints = [each.blueprint for each in models]
    cell_types = tuple(name for each in blueprints for name in each.cell_types)
    if len({each.geometry for each in blueprints}) != 1 or len({*cell_types}) < len(cell_types):
        raise InputError(
            "models are scored together only with one geometry, on different cell types"
        )
    settings = _data_settings(models, data or {})
    stages = stages or blueprints[0].stages or (1,)
    for blueprint, stage in product(blueprints, stages):
        blueprint.require_stage(stage)
    for name in settings.maps:
        replace(blueprints[0], cell_types=cell_types).output_of(name)
    corpus = Corpus(settings, blueprints[0].geometry, stages, [evaluation.split])
    for each in models:
        corpus.require_unseen(evaluation.split, each.provenance)
    return evaluate_on(models, corpus, stages, out, evaluation, device, precision)


def _data_settings(models: Sequence[Model], data: Mapping[str, Any]) -> DataSettings:
    blueprint, provenance = models[0].blueprint, models[0].provenance
    given = {key: value for key, value in data.items() if value is not None}
    known = {**provenance.splits, **provenance.data, "cell_type": blueprint.cell_types[0]}
    if all(trained := [each.provenance.data for each in models]):
        known["contacts"] = {k: v for own in trained for k, v in DataSettings(**own).maps.items()}
    if "genome" in given and str(Path(given["genome"]).absolute()) != known.get("genome"):
        # The training's annotations belong to another copy of the genome, or another genome.
        annotations = ("blacklist", "tracks", "stranded_tracks", "track_table", "region_types")
        if dropped := [key for key in annotations if known.get(key) and key not in given]:
            log.warning(
                "With another genome file, give these again to use them: %s", listing(dropped)
            )
        known = {key: known[key] for key in _WITHOUT_FILES if key in known}
    try:
        return TypeAdapter(DataSettings).validate_python(known | given)
    except ValidationError as error:
        keys = listing(dict.fromkeys(f"data.{fault['loc'][0]}" for fault in error.errors()))
        raise InputError(f"to evaluate this model, give a valid {keys}") from error


def evaluate_on(
    models: Sequence[Model],
    corpus: Corpus,
    stages: Sequence[int],
    out: Path,
    settings: EvaluationSettings,
    device: str,
    precision: str,
    facts: Mapping[str, float] | None = None,
) -> Evaluation:
    """Score the stages, and write the scores with any further `facts`, and figures."""
    metrics, tables, figures = dict(facts or {}), [], []
    for stage in stages:
        predictors = [Predictor(each, corpus.genome, stage, device, precision) for each in models]
        result = StageEvaluation(predictors, corpus, settings).run()
        metrics |= result.metrics
        tables.append(result.windows)
        figures.append(out / f"example_stage{stage}.png")
        _draw_example(result.example, list(corpus.data.maps), figures[-1])
    write_json(out / "metrics.json", metrics)
    for key in (key for key in metrics if "/state_pearson/" in key):
        log.info("%s: %.3f", key, metrics[key])
    if not stages:
        return Evaluation(metrics, pd.DataFrame(), [])
    levels = _by_level(metrics)
    write_table(out / "windows.tsv", pd.concat(tables))
    save(draw_accuracy(levels, f"Pooled Pearson r, {settings.split} split"), out / "accuracy.png")
    for (stage, level), rows in levels.groupby(["stage", "level"]):
        scores = ", ".join(f"{row.cell_type} {row.pearson:.3f}" for row in rows.itertuples())
        log.info("Stage %d at %s, %s r: %s", stage, format_length(level), settings.split, scores)
    return Evaluation(metrics, levels, [*figures, out / "accuracy.png"])


def _by_level(metrics: Mapping[str, float]) -> pd.DataFrame:
    rows: dict[tuple[int, int, str], dict[str, float]] = {}
    for key, value in metrics.items():
        if match := re.fullmatch(r"\w+/(\w+)/stage(\d)/(\d+)/(.+)", key):
            rows.setdefault((int(match[2]), int(match[3]), match[4]), {})[match[1]] = value
    table = pd.DataFrame.from_dict(rows, orient="index")
    return table.rename_axis(["stage", "level", "cell_type"]).sort_index().reset_index()


def _draw_example(example: Example, cell_types: list[str], path: Path) -> None:
    predicted, rows = example.prediction.shown(), []
    for index, name in enumerate(cell_types):
        rows.append(MapRow(f"{name}, predicted", predicted[:, index]))
        rows.append(MapRow(f"{name}, observed", example.observed[:, index]))
    save(draw_zoom(example.placement, example.prediction.views, rows), path)
