"""The search for the best fit: many starts on a coarse map, and the best of them on finer ones."""

import logging
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from genofold.degeco.climb import climb, fit_decay
from genofold.degeco.fit import Fit
from genofold.degeco.labels import matched_by_track, matched_by_trans
from genofold.degeco.model import Model
from genofold.degeco.pixels import Vector
from genofold.degeco.problem import Level, Problem
from genofold.degeco.starts import random_start, spectral_starts
from genofold.errors import InputError
from genofold.genome.intervals import format_length

log = logging.getLogger(__name__)

# A probability or affinity of 0 would stay there, so an inherited one is pulled toward even.
_RELEASE = 0.02
# Coarse levels only rank the starts, so their tolerance is this many times the last level's.
_ROUGH = 30


@dataclass(frozen=True)
class Round:
    resolution: int
    start: int
    objective: float
    """The log-likelihood and the priors, per read."""
    converged: bool


class Search:
    """Call `step` until `done`. All of its progress is in `state`, so it can stop at any step."""

    def __init__(self, problem: Problem, device: torch.device | str = "cpu") -> None:
        self.problem, self._device = problem, device
        self._level = self._rounds = 0
        self._relabelled = False
        self._objectives: list[float] = []
        """Of the level's starts that have finished. The next one is under way."""
        self._candidates: list[torch.Tensor] = []

    @property
    def level(self) -> Level:
        return self.problem.levels[self._level]

    @property
    def done(self) -> bool:
        """A level that has finished gives way to the next at once, so only the last can be."""
        return 0 < len(self._objectives) == len(self._candidates)

    @property
    def _last_level(self) -> bool:
        return self._level == len(self.problem.levels) - 1

    def step(self) -> Round:
        """One round of the current start."""
        self._candidates = self._candidates or self._first_candidates()
        settings, level, index = self.problem.settings, self.level, len(self._objectives)
        model = self._model(level, self._candidates[index])
        tolerance = settings.tolerance * (1 if self._last_level else _ROUGH)
        before, after = climb([(model, level.observed)], tolerance)
        if not np.isfinite(after):
            raise InputError(f"the likelihood at {format_length(level.resolution)} is not finite")
        self._rounds += 1
        converged = after - before < tolerance and not self._relabel(model)
        self._candidates[index] = _vector(model)
        if converged or self._rounds >= settings.max_rounds:
            if not converged and self._last_level:
                log.warning("A start was still improving after max_rounds=%d", self._rounds)
            self._objectives.append(after)
            self._rounds, self._relabelled = 0, False
            if self.done and not self._last_level:
                self._refine()
        return Round(level.resolution, index, after, converged)

    def result(self) -> Fit:
        best = self._candidates[int(np.argmax(self._objectives))]
        return self.problem.result(self._model(self.level, best))

    def state(self) -> dict[str, torch.Tensor]:
        return {
            "position": torch.tensor([self._level, self._rounds, self._relabelled]),
            "objectives": torch.tensor(self._objectives, dtype=torch.float64),
            "candidates": torch.stack(self._candidates),
        }

    def restore(self, state: dict[str, torch.Tensor]) -> None:
        self._level, self._rounds, self._relabelled = state["position"].tolist()
        self._objectives = state["objectives"].tolist()
        self._candidates = list(state["candidates"].cpu())

    def _model(self, level: Level, vector: torch.Tensor | None = None) -> Model:
        model = Model(level.observed.layout, self.problem.states, self.problem.settings)
        if vector is not None:
            vector_to_parameters(vector.clone(), model.parameters())
        return model.to(self._device)

    def _first_candidates(self) -> list[torch.Tensor]:
        problem, settings, observed = self.problem, self.problem.settings, self.level.observed
        rng = np.random.default_rng(problem.seed)

        def fresh() -> list[Vector]:
            starts = spectral_starts(observed, problem.states, settings.spectral_starts, rng)
            for _ in range(settings.random_starts):
                starts.append(random_start(observed, problem.states, rng))
            return starts[:1] if problem.states == 1 else starts

        if not problem.start:
            return [self._candidate(states) for states in fresh()]
        return [
            self._candidate(states, (fit.cis_weights, fit.trans_weights), fit)
            for fit in problem.start
            for states in ([self._stretched(fit)] if problem.shares_bins_with(fit) else fresh())
        ]

    def _stretched(self, fit: Fit) -> Vector:
        contacts = self.problem.contacts
        parts = [
            fit.filled[fit.extents[name]].take(
                ((np.arange(bins.stop - bins.start) + 0.5) * contacts.resolution).astype(int)
                // fit.resolution,
                axis=0,
                mode="clip",
            )
            for name, bins in contacts.extents.items()
        ]
        return np.concatenate(parts)

    def _candidate(
        self, states: Vector, weights: tuple[Vector, ...] = (), fit: Fit | None = None
    ) -> torch.Tensor:
        """The parameters of a start at the current level. `fit` supplies the decay and β."""
        model, observed = self._model(self.level), self.level.observed
        if (
            fit is not None
            and "decay" in model.settings.fixed
            and len(fit.decay) < observed.layout.longest
        ):
            raise InputError("the fixed decay does not reach the map's longest distance")
        set_start(model, states, weights, fit)
        fit_decay(model, observed)
        return _vector(model)

    @torch.no_grad()
    def _refine(self) -> None:
        settings, coarse = self.problem.settings, self.level
        kept: dict[float, Model] = {}
        for index in np.argsort(self._objectives)[::-1]:
            objective = self._objectives[index]
            distinct = min(kept, default=np.inf) - objective > _ROUGH * settings.tolerance
            if distinct and len(kept) < settings.keep:
                kept[objective] = self._model(coarse, self._candidates[index]).cpu()
        models = list(kept.values())
        if self._level == 0 and coarse.observed.layout.trans and "states" not in settings.fixed:
            models += self._rival(models[0])
        self._level += 1
        self._objectives, self._candidates = [], []
        if self.level is coarse:
            self._candidates = [_vector(model) for model in models]
            return
        parents = np.empty(self.level.target[-1] + 1, int)
        parents[self.level.target] = coarse.target
        for model in models:
            weights = model.interactions.cis().numpy(), model.interactions.trans().numpy()
            self._candidates.append(self._candidate(model.states().numpy()[parents], weights))

    def _rival(self, best: Model) -> list[Model]:
        """The best start with the labels that trans contacts suggest, if those differ."""
        states = best.states().numpy()
        matched = matched_by_trans(states, self.level.observed)
        if np.array_equal(matched, states):
            return []
        rival = deepcopy(best)
        rival.states.assign(torch.from_numpy(matched))
        return [rival]

    @torch.no_grad()
    def _relabel(self, model: Model) -> bool:
        """Once for each start, label blocks that share no contacts by the track."""
        track, layout = self.problem.track, self.level.observed.layout
        if track is None or self._relabelled or "states" in model.settings.fixed:
            return False
        states = model.states().cpu().numpy()
        matched = matched_by_track(states, layout, self.level.pooled(track))
        self._relabelled = not np.array_equal(matched, states)
        model.states.assign(torch.from_numpy(matched))
        return self._relabelled


def set_start(model: Model, states: Vector, weights: tuple[Vector, ...], fit: Fit | None) -> None:
    """`weights` are the cis and trans affinities, if any. `fit` supplies a fixed decay and β."""
    interactions = model.interactions
    model.states.assign(_released(states, model.states.roots))
    if weights:
        # Trans first: if the two are tied, cis decides.
        for part, values in ((interactions.trans, weights[1]), (interactions.cis, weights[0])):
            part.assign(_released(values / values.sum(), part.roots))
    if fit is not None and "decay" in model.settings.fixed:
        interactions.decay.assign(torch.tensor(fit.decay).log())
    if fit is not None and "beta" in model.settings.fixed:
        interactions.beta.data.fill_(fit.beta)


def _released(values: Vector, parameter: torch.Tensor) -> torch.Tensor:
    """States or affinities to start from. All of their entries have the same mean when even."""
    return torch.from_numpy(values + _RELEASE * parameter.requires_grad * (values.mean() - values))


def _vector(model: Model) -> torch.Tensor:
    return parameters_to_vector(model.parameters()).detach().cpu()


def solve(problem: Problem, device: torch.device | str = "cpu") -> Fit:
    """The whole search, without loggers or checkpoints."""
    search = Search(problem, device)
    while not search.done:
        search.step()
    return search.result()
