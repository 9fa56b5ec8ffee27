"""A fit with made-up, known parameters, to test what a search recovers."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from genofold.contacts.matrix import bin_offsets
from genofold.degeco.fit import Fit

_DOMAIN_BINS, _TRANS_SHARE, _MASKED_SHARE = 6, 0.3, 0.02


def planted_fit(
    chromosomes: dict[str, int], resolution: int, states: int, rng: np.random.Generator
) -> Fit:
    """Domains of a few bins, a 1/s decay, uneven biases, and affinities that differ in trans."""
    lengths = np.diff(bin_offsets(chromosomes, resolution))
    bins, distances = int(lengths.sum()), np.arange(lengths.max())
    field = gaussian_filter1d(rng.normal(size=(bins, states)), _DOMAIN_BINS / 2, axis=0)
    strengths = np.exp(1.5 * field / field.std())
    biases = np.where(rng.random(bins) < _MASKED_SHARE, np.nan, rng.lognormal(0, 0.25, bins))
    probabilities = strengths / strengths.sum(1, keepdims=True)
    cis, trans = np.diag(np.linspace(1, 1.5, states)), np.diag(np.linspace(2, 1, states)) + 0.1
    decay = (distances > 0) / distances.clip(1)
    trans_pairs = (bins**2 - np.square(lengths).sum()) / 2
    cis_sum = sum(decay[:length] @ (length - distances[:length]) for length in lengths)
    odds = _TRANS_SHARE / (1 - _TRANS_SHARE)
    return Fit(
        chromosomes,
        resolution,
        np.where(np.isnan(biases)[:, None], np.nan, probabilities),
        cis / cis.sum(),
        trans / trans.sum(),
        decay,
        float(np.log(odds * cis_sum / trans_pairs)) if trans_pairs else -np.inf,
        biases,
        lengths,
        alpha=-1.0,
    )
