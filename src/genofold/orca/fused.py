"""The inference form of a network: the same function, derived from its weights, for less work."""

import copy
import math
from typing import TypeVar, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_eval

from genofold.hardware import on_each_core
from genofold.orca.encoder import Encoder, one_hot
from genofold.orca.geometry import Geometry
from genofold.orca.kernels import Direct, Lookup, Spectral, as_rows
from genofold.orca.layers import Block, Layer
from genofold.orca.network import Network

M = TypeVar("M", bound=nn.Module)
Affine = tuple[Tensor, Tensor]
"""A 1D convolution's float64 weight (outputs, inputs, taps) and bias."""

_CPU_VALUES, _GPU_VALUES = 2**19, 2**26
"""Positions times channels at a time: what stays in a core's cache, and what fills a GPU."""
_BINS_FOR_A_TASK = 4096
_SPECTRAL_FROM_CHANNELS = 48


def fuse(
    network: Network, stage: int, device: torch.device, dtype: torch.dtype = torch.float32
) -> Network:
    """A frozen copy that runs one stage."""
    unused: dict[int, object] = {id(network.encoders): nn.ModuleDict()}
    for other in set(map(int, network.cascades)) - {stage}:
        unused[id(network.cascade(other).decoders)] = nn.ModuleList()
    # deepcopy takes what its memo holds in place of copying those parts.
    fused = _fold(copy.deepcopy(network, unused))
    fused.encoders[str(stage)] = FusedEncoder(network.encoder(stage), device.type == "cpu")
    return fused.to(device, dtype)


def _fold(module: M) -> M:
    """Fold each batch norm into its convolution, in place."""
    module.cpu().float().eval().requires_grad_(False)
    for layer in module.modules():
        if isinstance(layer, Layer) and isinstance(layer.norm, nn.BatchNorm2d):
            layer.conv, layer.norm = fuse_conv_bn_eval(layer.conv, layer.norm), nn.Identity()
    return module


def _affine(layer: nn.Module) -> Affine:
    conv = cast(Layer, layer).conv
    return conv.weight[:, :, 0].double(), cast(Tensor, conv.bias).double()


def _compose(first: Affine, second: Affine) -> Affine:
    """One convolution that equals two in a row, away from the ends."""
    taps = second[0].shape[2]
    weight = F.conv1d(first[0].transpose(0, 1), second[0].flip(2), padding=taps - 1)
    return weight.transpose(0, 1), second[0].sum(2) @ first[1] + second[1]


class RowBlock(nn.Module):
    """An encoder block of any architecture, on (L, C) rows."""

    def __init__(self, block: nn.Module, geometry: Geometry, depth: int) -> None:
        super().__init__()
        self.layered, self.first = block, depth == 0
        self.width, self.margin = geometry.channels[depth], 2 * (geometry.kernel_size - 1)

    def forward(self, x: Tensor, at_start: bool, at_end: bool) -> Tensor:
        """The output without `margin` positions at each side that is not an end of the sequence.

        At an end the layered form pads between its convolutions, so it computes those positions.
        """
        margin = self.margin
        if len(x) <= 2 * margin:
            return self.padded(x[None])[0, 0 if at_start else margin : None if at_end else -margin]
        parts = [self.interior(x)]
        if at_start:
            parts.insert(0, self.padded(x[None, : 2 * margin])[0, :margin])
        if at_end:
            parts.append(self.padded(x[None, -2 * margin :])[0, margin:])
        return torch.cat(parts) if len(parts) > 1 else parts[0]

    def interior(self, x: Tensor) -> Tensor:
        return self.padded(x[None])[0, self.margin : -self.margin]

    def padded(self, x: Tensor) -> Tensor:
        """The layered form, on a batch of rows."""
        image = self._one_hot(x) if self.first else x.unsqueeze(1).permute(0, 3, 1, 2)
        return cast(Tensor, self.layered(image))[:, :, 0].transpose(1, 2)

    def _one_hot(self, codes: Tensor) -> Tensor:
        return one_hot(codes, next(self.layered.parameters()))


class FusedBlock(RowBlock):
    """The paper's block, with its linear layers composed."""

    def __init__(self, block: Block, geometry: Geometry, depth: int, cpu: bool) -> None:
        super().__init__(block, geometry, depth)
        self.looks_up = self.first and cpu
        linear = _compose(_affine(block.linear[0]), _affine(block.linear[1]))
        hidden, last = (_affine(layer) for layer in block.relu)
        kernel = Spectral if cpu and self.width >= _SPECTRAL_FROM_CHANNELS else Direct
        # From four input channels, a longer convolution is cheaper than a wider one.
        leading = (Lookup if cpu else Direct) if self.first else kernel
        self.linear = leading(*linear)
        self.hidden = leading(*(_compose(linear, hidden) if self.first else hidden))
        self.last = kernel(*last)

    def interior(self, x: Tensor) -> Tensor:
        if self.first and not self.looks_up:
            x = as_rows(self._one_hot(x[None]))
        linear = self.linear(x)
        output: Tensor = self.last(self.hidden(x if self.first else linear).relu_()).relu_()
        if self.layered.skip_relu:
            output += linear[self.margin // 2 : len(linear) - self.margin // 2]
        return output


class FusedEncoder(nn.Module):
    """An Encoder for sequences of any length, in a fixed amount of working memory."""

    def __init__(self, encoder: Encoder, cpu: bool) -> None:
        super().__init__()
        self.geometry, self.cpu_kernels = encoder.geometry, cpu
        self.blocks = nn.ModuleList(
            FusedBlock(block, self.geometry, depth, cpu)
            if type(block) is Block
            else RowBlock(block, self.geometry, depth)
            for depth, block in enumerate(_fold(copy.deepcopy(encoder)).blocks)
        )

    def forward(self, codes: Tensor) -> Tensor:
        """(B, L) bases to (B, C, 1, L / bin size)."""
        if codes.numel() * self.geometry.channels[0] <= _CPU_VALUES:
            # So short that the ends, and the number of steps, cost more than composing saves.
            x = codes
            for block, pool in zip(self.blocks, (*self.geometry.pools, 1), strict=True):
                x = cast(RowBlock, block).padded(x).unflatten(1, (-1, pool)).amax(2)
            return x.unsqueeze(1).permute(0, 3, 1, 2)
        bins = codes.shape[1] // self.geometry.bin_size
        threads = torch.get_num_threads() if self.cpu_kernels else 1
        # Tasks overlap by the receptive field, so they are as long as the threads allow.
        size = max(-(-bins * len(codes) // threads), 2 * self.geometry.reach)
        starts = range(0, bins, -(-bins // -(-bins // min(size, _BINS_FOR_A_TASK))))

        def encode(task: tuple[Tensor, int]) -> Tensor:
            row, start = task
            return self.rows(row, len(self.blocks) - 1, start, min(start + starts.step, bins))

        tasks = [(row, start) for row in codes for start in starts]
        rows = torch.cat(
            on_each_core(encode, tasks, "Encoding") if self.cpu_kernels else [*map(encode, tasks)]
        )
        return rows.view(len(codes), 1, bins, -1).permute(0, 3, 1, 2)

    def rows(
        self, codes: Tensor, depth: int, start: int, end: int, below: Tensor | None = None
    ) -> Tensor:
        """Positions `start` to `end` of the pooled output of block `depth`.

        Each piece pulls just the input that it needs from the block below, unless `below` has it.
        """
        if depth == 0:
            below = codes
        block, pools = cast(RowBlock, self.blocks[depth]), (*self.geometry.pools, 1)
        pool, length = pools[depth], len(codes) // math.prod(pools[:depth])
        step = max((_CPU_VALUES if self.cpu_kernels else _GPU_VALUES) // (block.width * pool), 1)
        pieces = []
        for piece in range(start, end, step):
            first, last = piece * pool, min(piece + step, end) * pool
            left, right = max(first - block.margin, 0), min(last + block.margin, length)
            x = self.rows(codes, depth - 1, left, right) if below is None else below[left:right]
            rows = block(x, left == 0, right == length)
            skipped = first if left == 0 else 0
            pieces.append(rows[skipped : skipped + last - first].unflatten(0, (-1, pool)).amax(1))
        return torch.cat(pieces)
