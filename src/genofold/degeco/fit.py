"""A fitted model as plain arrays, and its file."""

import zipfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from genofold.contacts.matrix import ContactMap, bin_extents, bin_offsets
from genofold.contacts.subset import select_chromosomes
from genofold.degeco.layout import Layout
from genofold.degeco.model import log_likelihood
from genofold.degeco.observed import Observed
from genofold.degeco.pixels import Indices, Vector
from genofold.errors import InputError, listing, require_file
from genofold.files import atomic
from genofold.genome.chromosomes import match_assembly

FORMAT_VERSION = 1
_ARRAYS = ("state_probabilities", "cis_weights", "trans_weights", "decay", "biases", "blocks")


def bin_table(chromosomes: dict[str, int], resolution: int) -> pd.DataFrame:
    """Columns chrom, start and end."""
    sizes = np.diff(bin_offsets(chromosomes, resolution))
    starts = np.concatenate([np.arange(size) for size in sizes]) * resolution
    ends = np.minimum(starts + resolution, np.repeat([*chromosomes.values()], sizes))
    chroms = np.repeat(np.array([*chromosomes], object), sizes)
    return pd.DataFrame({"chrom": chroms, "start": starts, "end": ends})


def state_names(orientation: Vector) -> list[str]:
    """A for a state that rises with the orienting track, else B; numbered if several are."""
    kinds = ["A" if correlation > 0 else "B" for correlation in orientation]
    return [
        kind + (str(kinds[: index + 1].count(kind)) if kinds.count(kind) > 1 else "")
        for index, kind in enumerate(kinds)
    ]


@dataclass(frozen=True, eq=False)
class Fit:
    """With its biases it models raw counts, even if it was fitted to balanced values."""

    chromosomes: dict[str, int]
    resolution: int
    state_probabilities: Vector
    """(bins, states); NaN where masked."""
    cis_weights: Vector
    trans_weights: Vector
    decay: Vector
    """d at each distance in bins, from 0. All 0 if the fit has no cis pairs."""
    beta: float
    """A log; -inf if the fit has no trans pairs."""
    biases: Vector
    """(bins,); NaN where masked."""
    blocks: Indices
    """The bins of each chromosome, or of each part of one if the fit was given regions."""
    min_distance: int = 1
    """In bins."""
    alpha: float | None = None
    """The exponent of `decay`, if that is a power law."""
    orientation: Vector | None = None
    """(states,): the correlations with the track that ordered the states, if one did."""

    def __post_init__(self) -> None:
        bins, states = self.state_probabilities.shape
        if not bins == len(self.biases) == self.offsets[-1] == self.blocks.sum():
            raise InputError("a fit's states, biases and blocks must cover its chromosomes' bins")
        used = self.state_probabilities[self.usable]
        if not ((used >= 0).all() and np.allclose(used.sum(1), 1)):
            raise InputError("a bin's state probabilities must be non-negative and sum to 1")
        for weights in (self.cis_weights, self.trans_weights):
            square = weights.shape == (states, states) and np.allclose(weights, weights.T)
            if not (square and (weights >= 0).all() and weights.any()):
                raise InputError(
                    f"affinities must be a symmetric, non-negative {states} x {states} matrix"
                )

    @property
    def states(self) -> int:
        return len(self.cis_weights)

    @property
    def usable(self) -> np.ndarray:
        return self.biases > 0

    @cached_property
    def filled(self) -> Vector:
        """The state probabilities, with even ones in the place of NaN."""
        return np.nan_to_num(self.state_probabilities, nan=1 / self.states)

    @cached_property
    def offsets(self) -> Indices:
        return bin_offsets(self.chromosomes, self.resolution)

    @cached_property
    def extents(self) -> dict[str, slice]:
        return bin_extents(self.chromosomes, self.resolution)

    @cached_property
    def layout(self) -> Layout:
        starts = np.cumsum(self.blocks) - self.blocks
        return Layout(
            self.blocks,
            np.searchsorted(self.offsets, starts, "right") - 1,
            np.nan_to_num(self.biases),
            self.min_distance,
            cis=bool(self.decay.any()),
            trans=self.beta > -np.inf,
        )

    @property
    def names(self) -> list[str]:
        if self.orientation is None:
            return [f"S{number}" for number in range(1, self.states + 1)]
        return state_names(self.orientation)

    def state_index(self, name: str) -> int:
        if name not in self.names:
            raise InputError(f"the fit has no state {name!r}; it has {listing(self.names)}")
        return self.names.index(name)

    @property
    def affinities(self) -> dict[str, Vector]:
        """Those of `cis` and `trans` that the fit has pairs for."""
        both = {"cis": self.cis_weights, "trans": self.trans_weights}
        return {kind: weights for kind, weights in both.items() if getattr(self.layout, kind)}

    def reordered(self, order: Indices) -> Self:
        grid = np.ix_(order, order)
        return replace(
            self,
            state_probabilities=self.state_probabilities[:, order],
            cis_weights=self.cis_weights[grid],
            trans_weights=self.trans_weights[grid],
            orientation=None if self.orientation is None else self.orientation[order],
        )

    def aligned(self, contacts: ContactMap) -> ContactMap:
        """The part of a map that has the fit's bins."""
        contacts = contacts.renamed(
            match_assembly(contacts.chromosomes, self.chromosomes, "the map")
        )
        contacts = select_chromosomes(contacts, list(self.chromosomes))
        if contacts.resolution != self.resolution or [*contacts.chromosomes] != [*self.chromosomes]:
            raise InputError("the map and the fit differ in resolution or in chromosome order")
        return contacts

    def observe(self, contacts: ContactMap) -> Observed:
        """A map's raw counts on the fit's pairs, with the fit's biases."""
        contacts = self.aligned(contacts)
        return Observed.select(self.layout, (contacts.indptr, contacts.columns, contacts.counts))

    def log_likelihood_per_read(self, observed: Observed) -> float:
        log_decay = np.log(self.decay.clip(np.finfo(float).tiny))
        parts = self.filled, self.cis_weights, self.trans_weights, log_decay, self.beta
        total = log_likelihood(observed, *(torch.tensor(p, dtype=torch.float64) for p in parts))
        return total.item() / observed.totals.reads

    def cis_sums(self) -> Vector:
        """The sum of q at each distance."""
        sums = self.layout.cis_sums(torch.tensor(self.filled), torch.tensor(self.cis_weights))
        return np.asarray(sums.numpy() * self.decay)

    @cached_property
    def normaliser(self) -> float:
        trans = self.layout.trans_sum(torch.tensor(self.filled), torch.tensor(self.trans_weights))
        return float(self.cis_sums().sum() + trans.item() * np.exp(self.beta))

    def probabilities(self, rows: np.ndarray, columns: np.ndarray) -> Vector:
        """The share of raw reads in pairs of bins, which broadcast. NaN for pairs left out."""
        layout, distances = self.layout, np.abs(rows - columns)
        block, chromosome = layout.block_of_bin, layout.chromosome_of_bin
        cis = (block[rows] == block[columns]) & (distances >= self.min_distance) & layout.cis
        trans = (chromosome[rows] != chromosome[columns]) & layout.trans
        left, right = self.filled[rows], self.filled[columns]
        within = np.einsum("...k,...k", left @ self.cis_weights, right)
        within *= self.decay.take(distances, mode="clip")
        between = np.einsum("...k,...k", left @ self.trans_weights, right) * np.exp(self.beta)
        q = np.select([cis, trans], [within, between], np.nan)
        return np.asarray(q * self.biases[rows] * self.biases[columns] / self.normaliser)

    def save(self, path: Path) -> None:
        optional: dict[str, Any] = {"alpha": self.alpha, "orientation": self.orientation}
        with atomic(path) as partial, partial.open("wb") as file:
            np.savez_compressed(
                file,
                format_version=FORMAT_VERSION,
                chromosomes=list(self.chromosomes),
                chromosome_lengths=list(self.chromosomes.values()),
                cis_lengths=np.diff(self.offsets),
                bin_size=self.resolution,
                beta=self.beta,
                min_distance=self.min_distance,
                state_names=self.names,
                **{name: getattr(self, name) for name in _ARRAYS},
                **{name: value for name, value in optional.items() if value is not None},
            )

    @classmethod
    def load(cls, path: Path) -> Self:
        """From `fit.npz`, or from the folder that holds it."""
        path = path / "fit.npz" if path.is_dir() else path
        require_file(path, "fit")
        try:
            with np.load(path) as file:
                stored = dict(file)
            if stored["format_version"] != FORMAT_VERSION:
                raise ValueError(f"its format is {stored['format_version']}, not {FORMAT_VERSION}")
            names, lengths = stored["chromosomes"].tolist(), stored["chromosome_lengths"].tolist()
            return cls(
                chromosomes=dict(zip(names, lengths, strict=True)),
                resolution=int(stored["bin_size"]),
                beta=float(stored["beta"]),
                min_distance=int(stored["min_distance"]),
                alpha=float(stored["alpha"]) if "alpha" in stored else None,
                orientation=stored.get("orientation"),
                **{name: stored[name] for name in _ARRAYS},
            )
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is not a fit that this version reads: {error}") from error
