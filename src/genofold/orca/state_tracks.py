"""Predicting chromatin states along a region, with both strands averaged."""

import numpy as np
import torch
from numpy.typing import NDArray

from genofold.errors import InputError
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome, N, reverse_complement
from genofold.hardware import inference_dtype, pick_device
from genofold.orca.fused import fuse
from genofold.orca.model import Model


class StatePredictor:
    def __init__(
        self, model: Model, genome: Genome, device: str = "auto", precision: str = "auto"
    ) -> None:
        if (shape := model.blueprint.states) is None:
            raise InputError("the model has no head for states: train one with head=alone")
        self.genome, self.resolution, self._device = genome, shape.resolution, pick_device(device)
        dtype = inference_dtype(precision, self._device)
        network = fuse(model.network, shape.stage, self._device, dtype)
        assert network.states is not None
        self._encoder, self._head = network.encoder(shape.stage), network.states

    def bins(self, region: Interval) -> slice:
        """Those of the chromosome that the region touches."""
        return slice(region.start // self.resolution, -(-region.end // self.resolution))

    @torch.inference_mode()
    def __call__(self, region: Interval) -> NDArray[np.float64]:
        """(cell types, bins, states) from the region's bases alone; NaN where most are unknown."""
        bins, size = self.bins(region), self.resolution
        edges = (bins.start * size - region.start, bins.stop * size - region.start)
        bases = Haplotype.of(region).window(*edges).bases(self.genome)
        forward, reverse = (
            self._head(self._encoder(torch.from_numpy(strand)[None].to(self._device)))[0]
            for strand in (bases, reverse_complement(bases))
        )
        states = ((forward + reverse.flip(1)) / 2).double().cpu().numpy()
        return np.where((bases.reshape(-1, size, 1) == N).mean(1) > 0.5, np.nan, states)
