"""What is to be fitted: a map, its levels from coarse to fine, and the way back to a `Fit`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch

from genofold.cache import digest
from genofold.contacts.matrix import ContactMap
from genofold.degeco.convention import most_mixed, transformed
from genofold.degeco.fit import Fit
from genofold.degeco.labels import correlations, oriented
from genofold.degeco.model import FLOOR, Model
from genofold.degeco.observed import Observed, coarse_bins, observe, region_blocks
from genofold.degeco.pixels import Indices, Vector
from genofold.degeco.settings import MOST_STATES, Settings, Shape
from genofold.errors import InputError, listing
from genofold.genome.intervals import Interval

# Automatic levels are this far apart. They stop before a typical chromosome, or the whole map,
# has too few bins to tell the starts apart.
_STEP, _CHROMOSOME_BINS, _MAP_BINS = 4, 100, 150
_FEWEST_BINS = 25


@dataclass(frozen=True, eq=False)
class Level:
    resolution: int
    observed: Observed
    target: Indices
    """For each bin of the map, the bin that holds it at this level."""

    def pooled(self, values: Vector) -> Vector:
        """The means of a track of the map's bins, without NaN; NaN where there is nothing else."""
        with np.errstate(invalid="ignore"):
            sums = np.bincount(self.target, np.nan_to_num(values))
            return sums / np.bincount(self.target, np.isfinite(values))


@dataclass(frozen=True, eq=False)
class Problem:
    contacts: ContactMap
    states: int = 2
    settings: Settings = field(default_factory=Settings)
    track: Vector | None = None
    """(bins,) high in the A compartment, as GC content is; NaN where unknown."""
    regions: Sequence[Interval] = ()
    """If given, only these are fitted, and no pair between two of one chromosome."""
    start: Sequence[Fit] = ()
    """Earlier fits to start from, in the place of spectral and random starts."""
    seed: int = 0

    def __post_init__(self) -> None:
        fixed = self.settings.fixed
        if not 1 <= self.states <= MOST_STATES or self.seed < 0:
            raise InputError(f"states must be 1 to {MOST_STATES}, and the seed at least 0")
        if fixed and len(self.start) != 1:
            raise InputError(f"fixing {listing(fixed)} needs one fit to start from")
        for fit in self.start:
            if fit.states != self.states:
                raise InputError(
                    f"the fit to start from has {fit.states} states, not {self.states}"
                )
            if "states" in fixed and not self.shares_bins_with(fit):
                raise InputError("fixed states must come from a fit of the same chromosomes")
            if {"decay", "beta"} & {*fixed} and fit.resolution != self.contacts.resolution:
                raise InputError("a fixed decay or beta must come from the same resolution")
            if ({"decay", "cis_weights"} & {*fixed} and not fit.layout.cis) or (
                {"beta", "trans_weights"} & {*fixed} and not fit.layout.trans
            ):
                raise InputError(f"the fit to start from did not estimate all of {listing(fixed)}")

    def shares_bins_with(self, fit: Fit) -> bool:
        return self.contacts.chromosomes.items() <= fit.chromosomes.items()

    @cached_property
    def fingerprint(self) -> str:
        """Differs between problems whose searches would differ."""
        layout, starts = self.observed.layout, [fit.filled for fit in self.start]
        arrays = [self.observed.totals.by_bin, layout.biases, layout.lengths, *starts]
        arrays += [] if self.track is None else [self.track]
        # Rounded, because a sum's last bits may differ on the machine that resumes.
        return digest(
            (self.states, self.settings, self.seed, [a.astype("f4").tobytes() for a in arrays])
        )

    @property
    def inside(self) -> np.ndarray:
        """Which bins lie in the regions."""
        return region_blocks(self.contacts, self.regions)[2]

    def unmatched_chromosomes(self) -> list[str]:
        """Those on which neither contacts nor the track tie the labels to the largest block's."""
        layout, names = self.observed.layout, list(self.contacts.chromosomes)
        largest = max(layout.linked, key=len)
        loose = [
            names[layout.chromosome_of_bin[bins[0]]]
            for bins in layout.linked
            if bins is not largest and (self.track is None or np.isnan(self.track[bins]).all())
        ]
        inherited = any(map(self.shares_bins_with, self.start))
        return [] if self.states == 1 or inherited else list(dict.fromkeys(loose))

    @cached_property
    def observed(self) -> Observed:
        observed = observe(self.contacts, self.settings, self.regions)
        usable = observed.layout.usable
        if usable.sum() <= self.states:
            raise InputError(f"{usable.sum()} usable bins are too few for {self.states} states")
        if self.track is not None:
            known = self.track[usable & np.isfinite(self.track)]
            if len(np.unique(known)) < 2:
                raise InputError("the track that orients the states is constant on the usable bins")
        return observed

    @cached_property
    def levels(self) -> list[Level]:
        """Coarsest first. The last is the map itself, which comes twice if there is no other."""
        observed, resolution = self.observed, self.contacts.resolution
        layout = observed.layout
        typical = np.median(layout.lengths[layout.block_of_bin][layout.usable])
        if self.settings.coarse is None:
            most = min(typical / _CHROMOSOME_BINS, len(layout.biases) / _MAP_BINS)
            factors = {_STEP**power for power in range(1, 12) if _STEP**power <= most}
        else:
            factors = {round(size / resolution) for size in self.settings.coarse}
            factors = {f for f in factors if f > 1 and typical / f >= _FEWEST_BINS}
        levels = [Level(resolution, observed, coarse_bins(layout, 1))]
        for factor in [] if self.start else sorted(factors):
            coarse = observed.coarsened(factor)
            if bool(coarse.totals.cis) == layout.cis:
                levels.insert(0, Level(resolution * factor, coarse, coarse_bins(layout, factor)))
        return levels * 2 if len(levels) == 1 else levels

    def result(self, model: Model) -> Fit:
        """A model of the last level as a fit, in the convention and oriented.

        With fixed states or affinities, the states keep their basis and their order.
        """
        fit, fixed = self.as_fitted(model), self.settings.fixed
        if {"states", "cis_weights", "trans_weights"} & {*fixed}:
            return replace(fit, orientation=self._given_orientation(fit))
        return oriented(fit if "beta" in fixed else self._conventional(fit), self.track)

    @torch.no_grad()
    def as_fitted(self, model: Model) -> Fit:
        layout, settings, interactions = self.observed.layout, self.settings, model.interactions
        beta = interactions.beta.item() if layout.trans else -np.inf
        if layout.trans and "beta" not in settings.fixed:
            beta = interactions.best_beta(self.observed, model.states()).item() if layout.cis else 0
        states, cis, trans, log_decay = (
            part().cpu().numpy()
            for part in (model.states, interactions.cis, interactions.trans, interactions.decay)
        )
        biases = layout.biases if settings.values == "raw" else 1 / self.contacts.weights
        power_law = layout.cis and settings.decay == "power"
        return Fit(
            chromosomes=self.contacts.chromosomes,
            resolution=self.contacts.resolution,
            state_probabilities=np.where(layout.usable[:, None], states, np.nan),
            cis_weights=cis if layout.cis else trans,
            trans_weights=trans if layout.trans else cis,
            decay=np.exp(log_decay[: layout.longest])
            * (np.arange(layout.longest) > 0)
            * layout.cis,
            beta=beta,
            biases=np.where(layout.usable, biases, np.nan),
            blocks=layout.lengths,
            min_distance=layout.min_distance,
            alpha=float(log_decay[2] / np.log(2)) if power_law else None,
        )

    def _given_orientation(self, fit: Fit) -> Vector | None:
        """Affinities alone do not settle the labels: the track or the start's own states must."""
        if self.track is not None:
            return correlations(fit.state_probabilities, self.track)
        return self.start[0].orientation if self.shares_bins_with(self.start[0]) else None

    def _conventional(self, fit: Fit) -> Fit:
        settings = self.settings
        trans_shape = settings.cis_shape if settings.trans_shape == "tied" else settings.trans_shape
        affinities: list[tuple[Vector, Shape]] = []
        if fit.layout.cis:
            affinities.append((fit.cis_weights, settings.cis_shape))
        if fit.layout.trans and not (fit.layout.cis and settings.trans_shape == "tied"):
            affinities.append((fit.trans_weights, trans_shape))
        mixing = most_mixed(fit.state_probabilities[fit.usable], affinities)
        states = (fit.state_probabilities @ mixing).clip(FLOOR)
        # Entries that the shape holds at 0 stay exactly so.
        cis, trans = (
            transformed(weights, mixing).clip(FLOOR) * (weights > 0)
            for weights in (fit.cis_weights, fit.trans_weights)
        )
        return replace(
            fit,
            state_probabilities=states / states.sum(1, keepdims=True),
            cis_weights=(cis + cis.T) / (2 * cis.sum()),
            trans_weights=(trans + trans.T) / (2 * trans.sum()),
            beta=fit.beta + float(np.log(trans.sum() / cis.sum())),
        )
