"""Several samples in one fit: shared affinities, and states, decay and depth of their own."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import torch

from genofold.degeco.climb import climb, fit_decay
from genofold.degeco.fit import Fit
from genofold.degeco.model import Model
from genofold.degeco.problem import Problem
from genofold.degeco.search import set_start

log = logging.getLogger(__name__)


def fit_jointly(
    problems: Sequence[Problem], pooled: Fit, device: torch.device | str = "cpu"
) -> list[Fit]:
    """All problems have the bins of the pooled fit, from which they start and take their labels."""
    settings, models = problems[0].settings, []
    for problem in problems:
        model = Model(problem.observed.layout, pooled.states, settings)
        set_start(model, pooled.filled, (pooled.cis_weights, pooled.trans_weights), pooled)
        models.append(model.to(device))
        own, first = model.interactions, models[0].interactions
        own.cis, own.trans = first.cis, first.trans
        fit_decay(model, problem.observed)
    maps = [(model, problem.observed) for model, problem in zip(models, problems, strict=True)]
    for _ in range(settings.max_rounds):
        before, after = climb(maps, settings.tolerance / 10)
        if after - before < settings.tolerance / 10:
            break
    else:
        log.warning("The joint fit was still improving after max_rounds=%d", settings.max_rounds)
    return [
        replace(problem.as_fitted(model), orientation=pooled.orientation)
        for model, problem in zip(models, problems, strict=True)
    ]
