"""From the encoder's features to the probabilities of chromatin states."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from genofold.orca.geometry import Geometry
from genofold.orca.layers import Block, Layer


@dataclass(frozen=True)
class StateShape:
    count: int
    resolution: int
    stage: int
    """The stage on whose encoder and windows the head was trained."""


class StateHead(nn.Module):
    """(B, C, 1, bins) features to (B, cell types, state bins, states)."""

    def __init__(self, geometry: Geometry, shape: StateShape, cell_types: int) -> None:
        super().__init__()
        width, kernel = geometry.channels[-1], (1, geometry.kernel_size)
        self.pool = shape.resolution // geometry.bin_size
        self.fine = Layer(width, width, (1, 1), relu=True)
        self.coarse = Block(width, width, kernel)
        self.logits = nn.Conv2d(width, cell_types * shape.count, 1)
        # Each state's correlation with GC content, which names it A or B.
        self.orientation = nn.Buffer(torch.zeros(cell_types, shape.count))

    def forward(self, encoding: Tensor) -> Tensor:
        logits: Tensor = self.logits(self.coarse(F.avg_pool2d(self.fine(encoding), (1, self.pool))))
        return torch.unflatten(logits[:, :, 0], 1, self.orientation.shape).mT.float().softmax(-1)

    @torch.no_grad()
    def orient(self, correlations: Tensor) -> None:
        """Put each cell type's states in falling order of their (cell types, states) values."""
        ordered, order = correlations.to(self.orientation).sort(descending=True)
        self.orientation.copy_(ordered)
        rows = order + order.shape[1] * torch.arange(len(order), device=order.device)[:, None]
        for parameter in self.logits.parameters():
            parameter.copy_(parameter[rows.flatten()])
