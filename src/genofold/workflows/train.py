"""`genofold train`"""

import logging
import time
from dataclasses import asdict, replace
from pathlib import Path

import torch
from pydantic import NonNegativeInt

from genofold.errors import InputError
from genofold.hardware import pick_device
from genofold.jobs import is_leader
from genofold.orca.geometry import STAGES
from genofold.orca.model import load_model
from genofold.orca.network import Blueprint
from genofold.simulate.genome import Simulation
from genofold.training.cluster import ranks
from genofold.training.corpus import Corpus, DataSettings
from genofold.training.course import Course
from genofold.training.loggers import LoggerSettings, log_results, open_loggers
from genofold.training.settings import (
    EvaluationSettings,
    NetSettings,
    OptimizerSettings,
    StageSettings,
    StateSettings,
    TrainerSettings,
)
from genofold.training.stage import Runner, training_precision
from genofold.training.state_evaluation import read_reference, score_states
from genofold.training.transfer import check_states, plan_stages, require_foundation
from genofold.workflows.dashboard import LogMaps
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
    stages: tuple[int, ...] | None = None,
    init: Path | None = None,
    head: StateSettings | None = None,
    optimizer: OptimizerSettings = OptimizerSettings(),
    trainer: TrainerSettings = TrainerSettings(),
    logger: LoggerSettings = LoggerSettings(),
    evaluation: EvaluationSettings = EvaluationSettings(),
    simulation: Simulation | None = None,
    seed: NonNegativeInt = 0,
    device: str = "auto",
    precision: str = "auto",
    overwrite: bool = False,
) -> Evaluation | None:
    """Train the stages in order, write `model/`, and evaluate it. DDP's other ranks return None.

    The same call again goes on from the last checkpoint. With a `simulation`, its files are first
    written into `out`, where `data` can name them.
    """
    hardware = pick_device(device)
    if hardware.type == "cuda" and trainer.devices > torch.cuda.device_count():
        raise InputError(f"trainer.devices={trainer.devices} exceeds the number of GPUs")
    runner = Runner(hardware, trainer, training_precision(precision, hardware))
    start = load_model(init) if init else None
    base = start.blueprint if start else Blueprint(net.geometry, net.architecture, stages=())
    if stages is None:
        stages = (head.stage,) if head and head.alone else base.stages or STAGES
    plan = plan_stages(stages, {1: stage1, 2: stage2, 3: stage3}, trainer)
    require_foundation(base, min(plan), tuple(data.maps))
    if head:
        check_states(head, plan, base.geometry)

    with ranks(trainer):
        if simulation:
            simulate(out, simulation)
        corpus, reference = Corpus(data, base.geometry, plan), None
        for stage, settings in plan.items():
            for split in corpus.splits:
                corpus.regions(split, stage, settings.jitter * (split == "train"))
        if start:
            corpus.require_unseen(evaluation.split, start.provenance)
        if head and head.reference:
            resolution = head.bin_size(base.geometry)
            reference = read_reference(head.reference, corpus.genome.lengths, resolution)
        course = Course(corpus, base, plan, optimizer, head, start, seed)
        folders = course.folders(out / "checkpoints", runner)
        for folder in folders.values():
            folder.check(overwrite)

        described = dict(folders[max(plan)].recipe, data=data.portable(), trainer=asdict(trainer))
        with open_loggers(logger, out, described | {"stages": list(plan)}) as loggers:
            started, used = time.monotonic(), time.process_time()
            model = course.run(folders, replace(runner, loggers=loggers, callbacks=[LogMaps()]))
            if not is_leader():
                return None
            if dropped := [stage for stage in base.stages if stage not in model.blueprint.stages]:
                log.warning(
                    "Stages %s of %s are left out: what they built on changed", dropped, init
                )
            model.save(out / "model")
            facts = {"world_size": trainer.ranks, "train_seconds": time.monotonic() - started}
            facts["train_cpu_seconds"] = time.process_time() - used
            if reference:
                facts |= score_states(model, corpus, evaluation.split, reference, device)
            scored = [] if head and head.alone else list(plan)
            scoring = "32" if precision == "32" else "auto"
            result = evaluate_on([model], corpus, scored, out, evaluation, device, scoring, facts)
            log_results(loggers, result.metrics, result.figures)
    return result
