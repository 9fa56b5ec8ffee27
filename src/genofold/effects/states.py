"""What a predicted map, and a change in it, mean in the states of a deGeco fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genofold.cache import digest
from genofold.contacts.targets import View
from genofold.degeco.fit import Fit
from genofold.degeco.inference import enrichment, row_states
from genofold.effects.comparison import Array, Comparison, Level, Origins, origins_of
from genofold.errors import InputError
from genofold.genome.chromosomes import match_assembly, match_names
from genofold.genome.sequence import Genome
from genofold.orca.windows import Placement

SWITCH = 0.2
"""A bin switches if its likeliest state changes, and gains at least this much probability."""
_UNCHANGED = 0.1
_FEWEST_ANCHORS, _ROUNDS_WITHOUT_ANCHORS = 8, 5


@dataclass(frozen=True)
class Switch:
    """Neighbouring bins of the reference that go from one state to another."""

    chrom: str
    start: int
    end: int
    before: str
    after: str
    change: float
    """The mean gain in the probability of the new state."""


class StateReader:
    """Affinities cannot tell which state is which, so the fit's own bins anchor the labels."""

    def __init__(self, fit: Fit, lengths: Mapping[str, int]) -> None:
        if fit.states < 2:
            raise InputError("a fit with one state cannot tell bins apart")
        shared = match_names(fit.chromosomes, lengths)
        names = match_assembly(fit.chromosomes, lengths, "the fit") if shared else {}
        self.fit, self._extents = fit, {ours: fit.extents[name] for name, ours in names.items()}
        self.fingerprint = digest((fit.filled.tobytes(), fit.cis_weights.tobytes(), fit.names))
        usable = fit.state_probabilities[fit.usable]
        self._mean, self._spread = usable.mean(0), usable.std(0).sum()
        weighted = np.column_stack([fit.filled, np.ones(len(fit.biases))]) * fit.usable[:, None]
        self._sums = np.pad(weighted.cumsum(0), ((1, 0), (0, 0)))

    def require_anchors(self, oriented: bool = False) -> None:
        if not self._extents:
            raise InputError("the fit has no chromosome of the genome")
        if oriented and self.fit.orientation is None:
            raise InputError("the fit is unoriented: make it with genome= or track=")

    def anchors(self, origins: Origins, bin_size: int) -> Array:
        """(n, states): the fit's mean over each of a map's bins; NaN where it has none."""
        sums = np.zeros((len(origins.chrom), self.fit.states + 1))
        for chrom in self._extents.keys() & set(origins.chrom):
            own, bins = origins.chrom == chrom, self._extents[chrom]
            edges = (
                origins.position[own] + [[-bin_size / 2], [bin_size / 2]]
            ) / self.fit.resolution
            first, last = (
                (bins.start + edge.astype(int)).clip(bins.start, bins.stop)
                for edge in (np.floor(edges[0]), np.ceil(edges[1]))
            )
            sums[own] = self._sums[last] - self._sums[first]
        return sums[:, :-1] / np.where(sums[:, -1:] > 0.5, sums[:, -1:], np.nan)

    def informative(self, anchors: Array) -> bool:
        """Whether the anchors differ enough for a row's contacts with them to show its state."""
        known = anchors[np.isfinite(anchors[:, 0])]
        return len(known) >= _FEWEST_ANCHORS and known.std(0).sum() >= self._spread / 2

    def infer(self, rows: Array, anchors: Array) -> Array:
        return row_states(rows, self.fit.cis_weights, anchors, self._mean)

    def of_map(self, log_fold: Array, placement: Placement, view: View, genome: Genome) -> Array:
        """(n, states); NaN if the map shows too little of the fit's variety to tell.

        Where the fit has no bins at all, GC content gives the first guess at the partners.
        """
        origins = origins_of(placement, view)
        inside = origins.chrom != ""
        rows = np.where(np.outer(inside, inside), enrichment(log_fold), np.nan)
        anchors = self.anchors(origins, view.bin_size)
        if np.isfinite(anchors).any() or self.fit.orientation is None:
            return self.infer(rows, anchors) * (1 if self.informative(anchors) else np.nan)
        bases = view.of(placement.window).bases(genome).reshape(view.bins, -1)
        gc = pd.Series(np.isin(bases, (1, 2)).mean(1)).where(inside).rank(pct=True).to_numpy()
        states = self._mean * np.exp(np.outer(4 * gc - 2, np.sign(self.fit.orientation)))
        states /= states.sum(1, keepdims=True)
        for _ in range(_ROUNDS_WITHOUT_ANCHORS):
            states = (states + self.infer(rows, states)) / 2
        return np.asarray(states)

    def share_of_a(self, states: Array) -> Array:
        assert self.fit.orientation is not None
        return np.asarray(states @ (self.fit.orientation > 0))

    def switches(self, comparisons: Sequence[Comparison]) -> list[Switch] | None:
        """Each locus at the finest level that can tell its state, or None if no level can.

        Levels far finer than the fit are not used: there, domains would pass for states.
        """
        levels = [
            level
            for comparison in comparisons
            for level in comparison.levels
            if 2 * level.view.bin_size >= self.fit.resolution or level is comparison.levels[0]
        ]
        tables = [self._changes(level) for level in sorted(levels, key=lambda x: x.view.bin_size)]
        if not (tables := [table for table in tables if len(table)]):
            return None
        bins = tables[0]
        for table in tables[1:]:
            bins = pd.concat([bins, table[~_touches(table, bins)]])
        bins = bins[(bins["before"] != bins["after"]) & (bins["change"] >= SWITCH)]
        bins = bins.sort_values(["chrom", "start"])
        keys = bins[["chrom", "before", "after"]]
        begins = (keys != keys.shift()).any(axis=1) | (bins["start"] > bins["end"].shift() + 1)
        how = {"chrom": "first", "start": "min", "end": "max", "before": "first", "after": "first"}
        merged = bins.groupby(begins.cumsum().to_numpy()).agg(how | {"change": "mean"})
        return [Switch(**row) for row in merged.to_dict("records")]

    def _changes(self, level: Level) -> pd.DataFrame:
        """Both alleles on the same pixels, against the bins that the variant leaves unchanged."""
        both = enrichment(np.array([level.reference, level.alternate]))
        both[:, np.isnan(both).any(0)] = np.nan
        anchors = self.anchors(level.origins, level.view.bin_size)
        before, after = self.infer(both, anchors)
        anchors[~(np.abs(after - before).max(1) < _UNCHANGED)] = np.nan
        if not self.informative(anchors):
            return pd.DataFrame()
        before, after = self.infer(both, anchors)
        half, position = level.view.bin_size / 2, level.origins.position
        start, end = (position - half).round().clip(0), (position + half).round()
        bins = pd.DataFrame({"chrom": level.origins.chrom, "start": start, "end": end})
        # New bases have no state before, so they are set against the two bins that they part.
        if (new := np.asarray(np.isfinite(level.inserted).any(1))).any():
            after[new] = self.infer(enrichment(level.inserted)[new], anchors)
            before[new] = pd.DataFrame(before).interpolate().to_numpy()[new]
            places = bins.mask(np.repeat(new[:, None], 3, 1))
            left, right = places.ffill(), places.bfill()
            middle = np.where(left["start"] < right["start"], left["end"], left["start"])
            bins.loc[new] = left.assign(start=middle, end=middle + 1)[new]
        names, state = np.array(self.fit.names), after.argmax(1)
        change = (after - before)[np.arange(len(state)), state]
        bins = bins.assign(before=names[before.argmax(1)], after=names[state], change=change)
        return bins.dropna().astype({"start": int, "end": int})


def _touches(bins: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """Whether each bin's middle lies in one of the others."""
    middle = ((bins["start"] + bins["end"]) / 2).to_numpy()[:, None]
    same = bins["chrom"].to_numpy()[:, None] == others["chrom"].to_numpy()
    inside = (others["start"].to_numpy() <= middle) & (middle < others["end"].to_numpy())
    return np.asarray((same & inside).any(1))
