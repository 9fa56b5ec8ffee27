"""A fit at the level of whole chromosomes: their own affinities, and their contacts."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch

from genofold.contacts.matrix import ContactMap
from genofold.contacts.subset import select_chromosomes
from genofold.degeco.fit import Fit
from genofold.degeco.labels import matching
from genofold.degeco.pixels import Vector
from genofold.degeco.problem import Problem
from genofold.degeco.quality import spearman
from genofold.degeco.search import solve
from genofold.degeco.settings import Settings
from genofold.genome.intervals import Interval
from genofold.progress import track

_BINS_FOR_A_STATE = 5


@dataclass(frozen=True, eq=False)
class ChromosomeMap:
    """(chromosomes, chromosomes): trans reads over what biases alone would give; NaN in cis."""

    observed: Vector
    modelled: Vector

    @property
    def spearman(self) -> float:
        upper = np.triu_indices(len(self.observed), 1)
        return spearman(self.observed[upper], self.modelled[upper])


def chromosome_map(fit: Fit, contacts: ContactMap) -> ChromosomeMap:
    own, count = fit.layout.chromosome_of_bin, len(fit.chromosomes)
    reads = np.zeros((count, count))
    for rows, columns, values in fit.observe(contacts).trans.chunks():
        reads += np.bincount(own[rows] * count + own[columns], values, count**2).reshape(count, -1)
    sums = fit.layout.chromosome_sums(torch.tensor(fit.filled)).numpy()
    pairs = np.outer(sums.sum(1), sums.sum(1))
    pairs[(pairs == 0) | np.eye(count, dtype=bool)] = np.nan
    observed, modelled = (
        (total / np.nansum(total + 0 * pairs)) / (pairs / np.nansum(pairs))
        for total in (reads + reads.T, sums @ fit.trans_weights @ sums.T)
    )
    return ChromosomeMap(observed, modelled)


def affinities_by_chromosome(
    fit: Fit,
    contacts: ContactMap,
    settings: Settings,
    solver: Callable[[Problem], Fit] = solve,
) -> dict[str, Vector]:
    """Cis affinities of each chromosome fitted alone, from the fit's states and with its labels.

    If `settings` fix the states, they stay the fit's. Chromosomes with under five bins for each
    state are left out.
    """
    contacts = replace(fit.aligned(contacts), weights=1 / fit.biases)
    settings, found = replace(settings, pairs="cis"), {}
    for name, bins in track(list(fit.extents.items()), "Fitting chromosomes"):
        if fit.usable[bins].sum() < _BINS_FOR_A_STATE * fit.states:
            continue
        regions = [
            Interval(name, *((at - bins.start) * fit.resolution for at in (b.start, b.stop)))
            for b in fit.layout.blocks
            if bins.start <= b.start < bins.stop
        ]
        alone = select_chromosomes(contacts, [name])
        own = solver(Problem(alone, fit.states, settings, regions=regions, start=[fit]))
        order = matching(own.state_probabilities, fit.state_probabilities[bins])
        found[name] = own.reordered(order).cis_weights
    return found
