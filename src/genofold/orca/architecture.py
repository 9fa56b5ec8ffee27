"""How a network is wired, and the parts that can take the place of the paper's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Literal, cast

import torch
from torch import Tensor, nn

from genofold.errors import InputError
from genofold.orca.layers import Block, Kernel, Layer

Part = Callable[..., nn.Module]


def paper_block(inputs: int, outputs: int, kernel: Kernel, last: bool) -> Block:
    return Block(inputs, outputs, kernel, skip_relu=not last)


class PlainBlock(nn.Module):
    """Two ordinary residual units: as deep as the paper's block, without its linear path."""

    def __init__(self, inputs: int, outputs: int, kernel: Kernel, last: bool) -> None:
        super().__init__()
        self.shortcut = Layer(inputs, outputs, (1, 1))
        self.first, self.second = (
            nn.Sequential(Layer(width, outputs, kernel, relu=True), Layer(outputs, outputs, kernel))
            for width in (inputs, outputs)
        )

    def forward(self, x: Tensor) -> Tensor:
        x = torch.relu(self.shortcut(x) + self.first(x))
        return torch.relu(x + self.second(x))


class Attention(nn.Module):
    """A transformer between a map's bins. Each head fades with distance at its own rate (ALiBi)."""

    def __init__(self, channels: int, heads: int = 4, layers: int = 2) -> None:
        super().__init__()
        if channels % heads:
            raise InputError(f"attention needs a multiple of {heads} channels, not {channels}")
        self.slopes = nn.Buffer(torch.logspace(-1, -7, heads, base=2), persistent=False)
        self.layers = nn.ModuleList(_AttentionLayer(channels) for _ in range(layers))

    def forward(self, features: Tensor) -> Tensor:
        x = features[:, :, 0].mT
        bins = torch.arange(x.shape[1], device=x.device)
        bias = -self.slopes[:, None, None] * (bins[:, None] - bins).abs()
        for layer in self.layers:
            x = layer(x, bias)
        return x.mT[:, :, None]


class _AttentionLayer(nn.Module):
    """Not torch's encoder layer, whose inference path reads a bias as a mask of True and False."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.mix = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        query, key, value = self.project(x).unflatten(2, (3, len(bias), -1)).permute(2, 0, 3, 1, 4)
        seen = nn.functional.scaled_dot_product_attention(query, key, value, bias.to(query.dtype))
        x = x + self.merge(seen.transpose(1, 2).flatten(2))
        return cast(Tensor, x + self.mix(x))


@dataclass(frozen=True)
class Architecture:
    """The defaults are those of the paper's H1-ESC and HFF models."""

    block: str = "orca"
    """The encoder's blocks. One may see four kernels' reach to each side, and no further."""
    context: str = "none"
    """What each decoder runs along its bins before it pairs them."""
    top_down: bool = True
    parent_map: bool = True
    distance_input: bool = True
    parent_upsampling: Literal["bilinear", "nearest"] = "bilinear"
    add_local_decoder: bool = True
    """Whether stage 2's finest map is a correction to the output of stage 1's decoder."""
    dropout: float = 0.1

    def __post_init__(self) -> None:
        _ = self.block_class, self.context_class

    @property
    def block_class(self) -> Part:
        """Called with inputs, outputs, kernel and whether the block is the last."""
        return _find(self.block, {"orca": paper_block, "plain": PlainBlock})

    @property
    def context_class(self) -> Part:
        """Called with the number of channels."""
        return _find(self.context, {"none": nn.Identity, "attention": Attention})


def _find(name: str, shipped: Mapping[str, Part]) -> Part:
    if name in shipped:
        return shipped[name]
    module, _, attribute = name.partition(":")
    # A model folder names its parts, and must not be able to call just anything that is installed.
    if not (module.startswith("genofold_") and module.isidentifier() and attribute):
        raise InputError(f"{name!r} is none of {', '.join(shipped)} or genofold_MODULE:CLASS")
    try:
        return cast(Part, getattr(import_module(module), attribute))
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"cannot import {name} ({error}): is its folder in --config-dir?"
        ) from error
