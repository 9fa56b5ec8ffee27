"""From features along a window to a map of its pairs."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from genofold.orca.architecture import Architecture
from genofold.orca.geometry import Geometry
from genofold.orca.layers import Block, head

_KERNEL = (3, 3)


def _pairwise_sum(features: Tensor) -> Tensor:
    return (features + features.transpose(2, 3)).contiguous(memory_format=torch.channels_last)


def _append(x: Tensor, channels: Tensor) -> Tensor:
    joined = torch.cat([x.permute(0, 2, 3, 1), channels.to(x.dtype).permute(0, 2, 3, 1)], -1)
    return joined.permute(0, 3, 1, 2)


class Trunk(nn.Module):
    """Dilated residual units and a symmetric head. Only the first unit changes the width."""

    def __init__(
        self,
        geometry: Geometry,
        inputs: int,
        outputs: int,
        dilations: Sequence[int],
        dropout: float,
        mix_first: bool = False,
    ) -> None:
        super().__init__()
        width, hidden = geometry.decoder_channels, geometry.unit_channels
        self.dropout = nn.Dropout(dropout)
        first = (
            Block(inputs, width, _KERNEL)
            if mix_first
            else Block(inputs, width, _KERNEL, hidden=hidden, dilation=dilations[0])
        )
        rest = (
            Block(width, width, _KERNEL, hidden=hidden, dilation=dilation, skip_linear=True)
            for dilation in dilations[1:]
        )
        self.units = nn.Sequential(first, *rest)
        self.head = head(width, geometry.head_channels, outputs)

    def forward(self, x: Tensor) -> Tensor:
        maps: Tensor = self.head(self.units(self.dropout(x)))
        return (maps + maps.transpose(2, 3)) / 2


class LocalDecoder(nn.Module):
    """Stage 1's decoder: (B, C, 1, n) features to (B, cell types, n, n)."""

    def __init__(self, geometry: Geometry, architecture: Architecture, outputs: int) -> None:
        super().__init__()
        inputs, dilations = geometry.channels[-1], geometry.local_dilations
        self.context = architecture.context_class(inputs)
        self.trunk = Trunk(geometry, inputs, outputs, dilations, architecture.dropout)

    def forward(self, features: Tensor) -> Tensor:
        maps: Tensor = self.trunk(_pairwise_sum(self.context(features)))
        return maps


class CascadeDecoder(nn.Module):
    """One level of stage 2 or 3. It also sees ln(expected), and the level above if there is one."""

    def __init__(
        self, geometry: Geometry, architecture: Architecture, outputs: int, top: bool
    ) -> None:
        super().__init__()
        features, width = geometry.channels[-1], geometry.decoder_channels
        self.sees_distance = architecture.distance_input
        self.sees_parent = architecture.parent_map and not top
        self.context = architecture.context_class(features)
        self.mix = Block(features + outputs * self.sees_distance, width, _KERNEL)
        inputs, dilations = width + outputs * self.sees_parent, geometry.cascade_dilations
        self.trunk = Trunk(geometry, inputs, outputs, dilations, architecture.dropout, not top)

    def forward(self, features: Tensor, log_expected: Tensor, parent: Tensor | None) -> Tensor:
        x = _pairwise_sum(self.context(features))
        x = self.mix(_append(x, log_expected) if self.sees_distance else x)
        maps: Tensor = self.trunk(
            _append(x, parent) if parent is not None and self.sees_parent else x
        )
        return maps
