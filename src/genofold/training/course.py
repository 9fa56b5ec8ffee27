"""The stages of one job, in order, each from where an earlier start of the job left it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from genofold.jobs import is_leader
from genofold.orca.layers import weights_digest
from genofold.orca.model import Model, Provenance, load_model
from genofold.orca.network import Blueprint
from genofold.training.checkpoints import StageFolder
from genofold.training.cluster import leave_group
from genofold.training.corpus import Corpus
from genofold.training.data import StageData
from genofold.training.modules import MODULES, StateModule
from genofold.training.settings import OptimizerSettings, StageSettings, StateSettings
from genofold.training.stage import Runner
from genofold.training.state_evaluation import orient_states
from genofold.training.transfer import grow


@dataclass(frozen=True)
class Course:
    corpus: Corpus
    base: Blueprint
    plan: Mapping[int, StageSettings]
    optimizer: OptimizerSettings
    states: StateSettings | None = None
    start: Model | None = None
    seed: int = 0

    def folders(self, checkpoints: Path, runner: Runner) -> dict[int, StageFolder]:
        recipe: dict[str, Any] = {
            "init": weights_digest(self.start.network) if self.start else None,
            "geometry": asdict(self.base.geometry),
            "architecture": asdict(self.base.architecture),
            "data": self.corpus.data.identity(),
            "optimizer": asdict(self.optimizer),
            "seed": self.seed,
            "trainer": {"devices": runner.settings.ranks, "accumulate": runner.settings.accumulate},
            "stages": min(self.plan),
            "head": None,
        }
        folders = {}
        for stage, settings in self.plan.items():
            recipe = recipe | {f"stage{stage}": asdict(settings)}
            if states := self._states(stage):
                recipe["head"] = asdict(replace(states, reference=None))
            folders[stage] = StageFolder(checkpoints / f"stage{stage}", recipe)
        return folders

    def run(self, folders: Mapping[int, StageFolder], runner: Runner) -> Model:
        model = self.start
        for stage, folder in folders.items():
            if not folder.finished:
                if is_leader():
                    folder.claim()
                self._train(stage, model, folder, runner)
            # Every rank reads it back, because their norm statistics differ.
            model = load_model(folder.model)
        leave_group()  # or the leader's evaluation would wait for the other ranks
        assert model is not None
        return model

    def _states(self, stage: int) -> StateSettings | None:
        return self.states if self.states and self.states.stage == stage else None

    def _train(self, stage: int, latest: Model | None, folder: StageFolder, runner: Runner) -> None:
        corpus, settings, states = self.corpus, self.plan[stage], self._states(stage)
        torch.manual_seed(self.seed + stage)
        network = grow(self.base, stage, settings, states, corpus, self.start, latest)
        module = (
            StateModule(network, settings, self.optimizer, self.seed, states)
            if states and states.alone
            else MODULES[stage](network, settings, self.optimizer, self.seed, states)
        )
        encoder = network.encoder(stage) if stage > 1 and settings.encoder == "cached" else None
        data = StageData(
            corpus, stage, settings, self.seed, runner.settings.workers, encoder, states
        )

        def finish() -> None:
            expected = dict(latest.expected) if latest else {}
            if not (states and states.alone):
                expected[stage] = tuple(targets.expected for targets in corpus.targets[stage])
            model = Model(network.eval(), expected, self._provenance)
            if states:
                orient_states(model, corpus, str(runner.device))
            model.save(folder.model)

        runner.fit(module, data, folder, finish)

    @cached_property
    def _provenance(self) -> Provenance:
        """A model made from another has also seen that one's regions, and keeps its terms."""
        corpus, start = self.corpus, self.start
        splits = {split: tuple(map(str, regions)) for split, regions in corpus.splits.items()}
        if start:
            seen = map(str, corpus.seen_by(start.provenance))
            splits["train"] = tuple(dict.fromkeys([*splits["train"], *seen]))
        notice = start.provenance.notice if start else ""
        data = corpus.data
        return Provenance(data.recipe, corpus.genome.lengths, splits, data.portable(), notice)
