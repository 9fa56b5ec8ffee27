"""deGeco's likelihood of raw reads, as a loss for predicted states."""

import torch
from torch import Tensor, nn

from genofold.degeco.model import FLOOR, Interactions, log_likelihood
from genofold.degeco.observed import Observed
from genofold.degeco.settings import Settings
from genofold.orca.network import Blueprint
from genofold.training.data import Sample


class StateLoss(nn.Module):
    """Each cell type has affinities and a decay, which all of its windows share."""

    def __init__(self, blueprint: Blueprint, weight: float) -> None:
        super().__init__()
        shape, self.weight = blueprint.states, weight
        assert shape is not None
        bins = blueprint.geometry.span(shape.stage) // shape.resolution
        self.interactions = [
            Interactions(shape.count, bins, Settings(trans_shape="tied"))
            for _ in blueprint.cell_types
        ]
        self._registered = nn.ModuleList(self.interactions)
        for interactions in self.interactions:
            interactions.beta.requires_grad_(False)  # a window has no trans pairs

    def forward(self, states: Tensor, batch: Sample) -> Tensor:
        """Minus the log-likelihood per read, counted from the best that needs no states.

        `states` is (B, cell types, bins, states).
        """
        counts, biases = batch.counts.cpu().numpy(), batch.biases.cpu().numpy()
        total, reads = states.sum() * 0.0, 0.0
        with torch.autocast(states.device.type, enabled=False):
            for output, interactions in enumerate(self.interactions):
                affinities, decay = interactions.cis(), interactions.decay()
                total = total + 0 * (affinities.sum() + decay.sum())  # DDP needs every gradient
                for index, own in enumerate(states[:, output] + FLOOR):
                    observed = Observed.window(counts[index, output], biases[index, output], 2)
                    total = total + log_likelihood(observed, own, affinities, affinities, decay)
                    total, reads = total - observed.distance_only, reads + observed.totals.reads
        return -self.weight * total / max(reads, 1)
