"""The known rules by which planted elements fold a molecule. Distances are in bins."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter, gaussian_filter1d
from scipy.special import expit

from genofold.simulate.genome import LOOP_STRENGTH

Array = NDArray[np.float64]

_COMPARTMENT_REACH, _TSS_WEIGHT, _AT_WEIGHT, _TOWARD_B = 2.5, 9.0, 1.5, 1.5
_DOMAIN, _STRIPE, _LOOP, _LOOP_WIDTH = 1.5, 0.3, 1.0, 0.8
_PASSAGE = 0.35
"""The share of cohesin that gets past a barrier."""


@dataclass(frozen=True)
class Condition:
    name: str
    cohesin: bool
    barriers: tuple[str, ...]
    mixing: float
    """The affinity between A and B, where that within each is 1."""
    loop_strength: float = LOOP_STRENGTH

    @property
    def affinities(self) -> Array:
        return np.array([[1, self.mixing], [self.mixing, 1]])


CONDITIONS = (
    Condition("type_a", cohesin=True, barriers=("loop_anchor",), mixing=0.35),
    Condition("type_b", cohesin=True, barriers=("loop_anchor", "cell_motif"), mixing=0.35),
    Condition("no_cohesin", cohesin=False, barriers=(), mixing=0.2),
)


def covered(elements: pd.DataFrame, name: str, bins: int, bin_size: int) -> Array:
    """The share of each bin that elements of that name cover."""
    edges, found = np.arange(bins + 1) * bin_size, elements[elements["name"] == name]
    clipped = np.clip(edges[:, None], found["start"].to_numpy(), found["end"].to_numpy())
    return np.asarray(np.diff(clipped.sum(1)) / bin_size)


def _count(elements: pd.DataFrame, bins: int, bin_size: int) -> Array:
    middles = ((elements["start"] + elements["end"]) // 2).to_numpy(int)
    return np.bincount(middles // bin_size, minlength=bins).astype(float)


def states(elements: pd.DataFrame, bins: int, bin_size: int) -> Array:
    """(bins, 2): the probabilities of A, which TSSs raise, and of B, which AT-richness raises."""
    tss = _count(elements[elements["name"] == "tss"], bins, bin_size)
    pull = _TSS_WEIGHT * tss - _AT_WEIGHT * covered(elements, "at_rich", bins, bin_size) - _TOWARD_B
    a = expit(gaussian_filter1d(pull, _COMPARTMENT_REACH))
    return np.stack([a, 1 - a], 1)


def cis_intensity(elements: pd.DataFrame, bins: int, bin_size: int, condition: Condition) -> Array:
    """(bins, bins): the relative contact probability within one molecule."""
    index, probabilities = np.arange(bins), states(elements, bins, bin_size)
    intensity = probabilities @ condition.affinities @ probabilities.T
    intensity /= 1 + np.abs(index[:, None] - index)
    if condition.cohesin:
        intensity *= np.exp(_extrusion(elements, bins, bin_size, condition))
    return np.asarray(intensity)


def _extrusion(elements: pd.DataFrame, bins: int, bin_size: int, condition: Condition) -> Array:
    """Log enrichment from domains, stripes, and loops between anchors that face each other."""
    barriers = _count(elements[elements["name"].isin(condition.barriers)], bins, bin_size)
    passed = np.cumsum(barriers) - barriers / 2  # a barrier's own bin lies on both its sides
    reached = _PASSAGE ** np.abs(passed[:, None] - passed)
    anchors = elements[elements["name"] == "loop_anchor"]
    right, left = (_count(anchors[anchors["strand"] == way], bins, bin_size) for way in "+-")
    stripes = np.triu((right[:, None] + left) * reached, 1)
    pairs = np.triu(np.outer(right, left) * reached / _PASSAGE, 1)
    loops = gaussian_filter(pairs, _LOOP_WIDTH) * 2 * np.pi * _LOOP_WIDTH**2
    upper = condition.loop_strength * (_STRIPE * stripes + _LOOP * loops)
    return np.asarray(_DOMAIN * reached + upper + upper.T)
