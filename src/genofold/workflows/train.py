"""`genofold train`"""

import logging
import time
from dataclasses import asdict
from pathlib import Path

import torch
from pydantic import NonNegativeInt

from genofold.cache import digest
from genofold.errors import InputError
from genofold.hardware import pick_device
from genofold.orca.geometry import STAGES
from genofold.orca.layers import weights_digest
from genofold.orca.model import Model, Provenance, load_model
from genofold.orca.network import Blueprint
from genofold.simulate.genome import Simulation
from genofold.training.corpus import Corpus, DataSettings
from genofold.training.data import StageData
from genofold.training.loggers import LoggerSettings, open_loggers
from genofold.training.modules import MODULES
from genofold.training.settings import (
    EvaluationSettings,
    NetSettings,
    OptimizerSettings,
    StageSettings,
    TrainerSettings,
)
from genofold.training.stage import fit_stage, training_precision
from genofold.training.transfer import grow, plan_stages, require_foundation
from genofold.workflows.evaluate import Evaluation, evaluate_on
from genofold.workflows.simulate import simulate

log = logging.getLogger(__name__)


def train(
    out: Path,
    data: DataSettings,
    net: NetSettings,
    stage1: StageSettings | None = None,
    stage2: StageSettings | None = None,
    stage3: StageSettings | None = None,
    stages: tuple[int, ...] = STAGES,
    init: Path | None = None,
    optimizer: OptimizerSettings = OptimizerSettings(),
    trainer: TrainerSettings = TrainerSettings(),
    logger: LoggerSettings = LoggerSettings(),
    evaluation: EvaluationSettings = EvaluationSettings(),
    simulation: Simulation | None = None,
    seed: NonNegativeInt = 0,
    device: str = "auto",
    precision: str = "auto",
) -> Evaluation | None:
    """Train the stages in order, write `model/`, and evaluate it. DDP's other ranks return None.

    The same call again goes on from the last checkpoint. With a `simulation`, its files are first
    written into `out`, where `data` can name them.
    """
    hardware = pick_device(device)
    if hardware.type == "cuda" and trainer.devices > torch.cuda.device_count():
        raise InputError(f"trainer.devices={trainer.devices} exceeds the number of GPUs")
    lightning_precision = training_precision(precision, hardware)
    plan = plan_stages(stages, {1: stage1, 2: stage2, 3: stage3}, trainer.devices)
    model = start = load_model(init) if init else None
    base = start.blueprint if start else Blueprint(net.geometry, net.architecture, stages=())
    require_foundation(base, min(plan), tuple(data.maps))
    if simulation:
        simulate(out, simulation)
    corpus = Corpus(data, base.geometry, plan)
    for stage, settings in plan.items():
        for split in corpus.splits:
            corpus.regions(split, stage, settings.jitter * (split == "train"))
    if start:
        corpus.require_unseen(evaluation.split, start.provenance)
    if dropped := [stage for stage in base.stages if stage > max(plan)]:
        log.warning("Stages %s of %s are left out: what they build on will change", dropped, init)
    provenance = _provenance(corpus, start)

    # Named by all that decides the weights, so that no run resumes from another's checkpoint.
    origin = (weights_digest(start.network) if start else None, base, data.digest())
    recipe: tuple[object, ...] = (origin, optimizer, seed, trainer.devices, lightning_precision)
    started, leads = time.monotonic(), True
    with open_loggers(logger, out) as loggers:
        described = {"data": data.portable(), "net": asdict(base), "optimizer": asdict(optimizer)}
        described |= {f"stage{stage}": asdict(settings) for stage, settings in plan.items()}
        for sink in loggers:
            sink.log_hyperparams({**described, "seed": seed})
        for stage, settings in plan.items():
            recipe = (recipe, stage, settings)
            folder = out / "checkpoints" / f"stage{stage}-{digest(recipe)[:8]}"
            if not (folder / "model" / "model.json").exists():
                if any(other != folder for other in folder.parent.glob(f"stage{stage}-*")):
                    log.warning("Stage %d starts anew: its files or settings have changed", stage)
                torch.manual_seed(seed + stage)
                network = grow(base, stage, settings, corpus, start, model)
                module = MODULES[stage](network, settings, optimizer, seed)
                cached = stage > 1 and settings.encoder == "cached"
                encoder = network.encoder(stage) if cached else None
                windows = StageData(corpus, stage, settings, seed, trainer.workers, encoder)
                run = (hardware, trainer.devices, lightning_precision, loggers)
                lightning = fit_stage(module, windows, folder / "last.ckpt", *run)
                if lightning.is_global_zero:
                    curves = tuple(targets.expected for targets in corpus.targets[stage])
                    earlier = model.expected if model else {}
                    Model(network, earlier | {stage: curves}, provenance).save(folder / "model")
                lightning.strategy.barrier()
                leads = lightning.is_global_zero
            # Every rank reads it back, because their norm statistics differ.
            model = load_model(folder / "model")
        if torch.distributed.is_initialized():
            torch.distributed.destroy_process_group()
        if not leads or model is None:
            return None
        model.save(out / "model")
        facts = {"world_size": trainer.devices, "train_seconds": time.monotonic() - started}
        scoring = "32" if precision == "32" else "auto"
        result = evaluate_on(model, corpus, out, evaluation, device, scoring, facts)
        for sink in loggers:
            sink.log_metrics(result.metrics)
            sink.save()
    return result


def _provenance(corpus: Corpus, start: Model | None) -> Provenance:
    """A model made from another has also seen that one's regions, and keeps its terms of use."""
    splits = {split: tuple(map(str, regions)) for split, regions in corpus.splits.items()}
    if start:
        seen = map(str, corpus.seen_by(start.provenance))
        splits["train"] = tuple(dict.fromkeys([*splits["train"], *seen]))
    return Provenance(
        corpus.data.recipe,
        corpus.genome.lengths,
        splits,
        corpus.data.portable(),
        start.provenance.notice if start else "",
    )
