"""Which pairs of bins a model covers, and exact sums over all of them, zeros included."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, cast

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor

from genofold.degeco.pixels import Indices, Vector

# Transforming this many bins of padding takes about as long as starting another batch.
_MOST_PADDING = 3000


@dataclass(frozen=True, eq=False)
class Layout:
    """The bins, cut into consecutive blocks: chromosomes, or parts of them such as arms.

    A pair is cis within a block and trans between chromosomes. Pairs between two blocks of one
    chromosome are left out.
    """

    lengths: Indices
    """(blocks,) in bins."""
    chromosomes: Indices
    """(blocks,) the index of each block's chromosome, ascending."""
    biases: Vector
    """(bins,) 0 where masked."""
    min_distance: int = 1
    """In bins."""
    cis: bool = True
    trans: bool = False

    def __post_init__(self) -> None:
        if self.lengths.sum() != len(self.biases) or self.min_distance < 1:
            raise ValueError("blocks must cover the bins, and the main diagonal is never modelled")

    @cached_property
    def usable(self) -> np.ndarray:
        return self.biases > 0

    @cached_property
    def blocks(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise([0, *np.cumsum(self.lengths).tolist()])]

    @cached_property
    def linked(self) -> list[Indices]:
        """Groups of usable bins that contacts connect. Only those share their state labels."""
        spans = [slice(0, len(self.biases))] if self.trans else self.blocks
        groups = [span.start + np.flatnonzero(self.usable[span]) for span in spans]
        return [bins for bins in groups if len(bins)]

    @cached_property
    def block_of_bin(self) -> Indices:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def chromosome_of_bin(self) -> Indices:
        return np.repeat(self.chromosomes, self.lengths)

    @property
    def longest(self) -> int:
        """The bins of the longest block, and so the number of distances."""
        return int(self.lengths.max())

    def cis_columns(self) -> tuple[Indices, Indices]:
        """For each row, the first column of its cis pairs and the one after the last."""
        ends = np.repeat(np.cumsum(self.lengths), self.lengths)
        first = np.arange(len(ends)) + self.min_distance
        return (np.minimum(first, ends) if self.cis else ends), ends

    def trans_columns(self) -> tuple[Indices, Indices]:
        own = self.chromosome_of_bin
        ends = np.full(len(own), len(own))
        return (np.searchsorted(own, own, "right") if self.trans else ends), ends

    def cis_sums(self, states: Tensor, affinities: Tensor) -> Tensor:
        """(longest,): at each distance, the sum of b_i b_j λ_i' W λ_j; 0 under the minimum."""
        biased = self._biased(states)
        padded = torch.cat([biased, biased.new_zeros(1, biased.shape[1])])
        sums = biased.new_zeros(self.longest)
        for bins in self._batches:
            lags = _Correlations.apply(padded[bins].mT, affinities)  # type: ignore[no-untyped-call]
            sums = sums + torch.nn.functional.pad(lags, (0, self.longest - len(lags)))  # or cut
        return sums * (torch.arange(self.longest, device=sums.device) >= self.min_distance)

    def chromosome_sums(self, states: Tensor) -> Tensor:
        """(chromosomes, states): the sums of b λ."""
        index = torch.as_tensor(self.chromosome_of_bin, device=states.device)
        sums = states.new_zeros(int(self.chromosomes[-1]) + 1, states.shape[1])
        return sums.index_add(0, index, self._biased(states))

    def trans_sum(self, states: Tensor, affinities: Tensor) -> Tensor:
        """The sum of b_i b_j λ_i' W λ_j between chromosomes."""
        sums = self.chromosome_sums(states)
        return ((sums.cumsum(0) - sums) @ affinities * sums).sum()

    def _biased(self, states: Tensor) -> Tensor:
        return states * torch.as_tensor(self.biases, device=states.device)[:, None]

    @cached_property
    def _batches(self) -> list[Tensor]:
        """Bins of blocks that share an FFT size, padded with the index after the last bin."""
        starts, waiting = np.cumsum(self.lengths) - self.lengths, np.argsort(-self.lengths)
        batches = []
        while len(waiting):
            lengths = self.lengths[waiting]
            count = np.searchsorted(np.cumsum(lengths[0] - lengths), _MOST_PADDING, "right")
            own, waiting = waiting[:count, None], waiting[count:]
            steps = np.arange(next_fast_len(lengths[0], real=True))
            bins = np.where(steps < self.lengths[own], starts[own] + steps, len(self.biases))
            batches.append(torch.from_numpy(bins))
        return batches


class _Correlations(torch.autograd.Function):
    """For signals v (blocks, states, bins), the sum of v_i' W v_(i+s) at each lag s.

    Autograd would take twice as long: it differentiates a real FFT by a complex one.
    """

    @staticmethod
    def forward(context: Any, signals: Tensor, affinities: Tensor) -> Tensor:
        bins = signals.shape[2]
        spectra = torch.fft.rfft(signals.contiguous(), 2 * bins)
        parts = torch.view_as_real(spectra).flatten(2)
        power = ((affinities @ parts) * parts).sum((0, 1))
        context.save_for_backward(signals, affinities, spectra)
        return cast(Tensor, torch.fft.irfft(power[::2] + power[1::2], 2 * bins)[:bins])

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, Tensor]:
        signals, affinities, spectra = context.saved_tensors
        bins = len(upstream)
        response = torch.fft.rfft(upstream, 2 * bins).real
        spread = torch.fft.irfft(spectra * response, 2 * bins)[..., :bins]
        return (affinities + affinities.T) @ spread, (signals @ spread.mT).sum(0)
