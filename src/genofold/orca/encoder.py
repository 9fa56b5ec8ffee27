"""From bases to features for each bin, and from those to coarser bins."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from genofold.orca.architecture import Architecture
from genofold.orca.geometry import Geometry
from genofold.orca.layers import Block

BASE_VECTORS = torch.cat([torch.eye(4), torch.full((1, 4), 0.25)])
"""What the network sees for A, C, G, T and N."""


def one_hot(codes: Tensor, like: Tensor) -> Tensor:
    """(B, L) bytes to (B, 4, 1, L), channels last, with the type and device of `like`."""
    return F.embedding(codes.int(), BASE_VECTORS.to(like)).unsqueeze(1).permute(0, 3, 1, 2)


class Encoder(nn.Module):
    """(B, L) bases to (B, C, 1, L / bin size)."""

    def __init__(self, geometry: Geometry, architecture: Architecture = Architecture()) -> None:
        super().__init__()
        self.geometry = geometry
        widths, kernel = (4, *geometry.channels), (1, geometry.kernel_size)
        self.blocks = nn.ModuleList(
            architecture.block_class(
                *widths[depth : depth + 2], kernel, depth == len(geometry.pools)
            )
            for depth in range(len(geometry.channels))
        )

    def forward(self, codes: Tensor) -> Tensor:
        x: Tensor = self.blocks[0](one_hot(codes, next(self.parameters())))
        for pool, block in zip(self.geometry.pools, self.blocks[1:], strict=True):
            x = block(F.max_pool2d(x, (1, pool)))
        return x

    def blockwise(self, codes: Tensor, block_bins: int = 200) -> Tensor:
        """Horizontal checkpointing: the same outputs and gradients in the memory of one block.

        Each block overlaps its neighbours by the receptive field, and is recomputed for the
        backward pass.
        """
        if self.training:
            raise RuntimeError("blocks equal the whole only with frozen statistics: call eval()")
        size, reach = self.geometry.bin_size, self.geometry.reach
        outputs = []
        for start in range(0, codes.shape[1] // size, block_bins):
            first = max(start - reach, 0)
            block = codes[:, first * size : (start + block_bins + reach) * size]
            encoded = checkpoint(self, block, use_reentrant=False, preserve_rng_state=False)
            outputs.append(encoded[..., start - first : start - first + block_bins])
        return torch.cat(outputs, -1)


class Pyramid(nn.Module):
    """Features at successively halved resolutions, each informed by the coarser ones."""

    def __init__(self, geometry: Geometry, levels: int, top_down: bool) -> None:
        super().__init__()
        width, kernel = geometry.channels[-1], (1, geometry.kernel_size)
        self.up = nn.ModuleList(Block(width, width, kernel) for _ in range(levels - 1))
        self.down = nn.ModuleList(
            Block(width, width, kernel, last_norm=False) for _ in self.up if top_down
        )

    def ascend(self, x: Tensor) -> list[Tensor]:
        """The upward pass alone, coarsest first."""
        features = [x]
        for block in self.up:
            features.insert(0, block(F.max_pool2d(features[0], (1, 2))))
        return features

    def forward(self, x: Tensor) -> list[Tensor]:
        features = self.ascend(x)
        for level, block in enumerate(self.down, 1):
            coarser = F.interpolate(features[level - 1], scale_factor=(1, 2))
            features[level] = features[level] + block(coarser)
        return features
