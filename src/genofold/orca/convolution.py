"""A convolution that keeps its size, in the way that is fastest for its device and size."""

from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_LARGE = 2**25
"""Positions times input times output channels, from which our own backward pass is the faster."""
_VALUES_IN_CACHE = 2**17


def convolve(conv: nn.Conv2d, x: Tensor) -> Tensor:
    if x.is_cuda:
        return aligned(conv, x)
    large = x.numel() * conv.out_channels >= _LARGE and conv.in_channels >= 16
    along_a_line = x.shape[2] == conv.kernel_size[0] == conv.dilation[1] == 1
    if (
        large
        and along_a_line
        and conv.weight.requires_grad
        and not torch.is_autocast_enabled("cpu")
    ):
        return with_matrix_gradients(conv, x)
    return cast(Tensor, conv(x))


def aligned(conv: nn.Conv2d, x: Tensor) -> Tensor:
    """With its inputs padded to the 8 channels that tensor cores work on."""
    weight = conv.weight
    if missing := -x.shape[1] % 8:
        x, weight = (F.pad(t.movedim(1, -1), (0, missing)).movedim(-1, 1) for t in (x, weight))
    return F.conv2d(x, weight, conv.bias, padding=conv.padding, dilation=conv.dilation)


def with_matrix_gradients(conv: nn.Conv2d, x: Tensor) -> Tensor:
    """For images of height 1, on which oneDNN's backward pass takes six times its forward pass."""
    apply: Any = _MatrixGradients.apply
    return cast(Tensor, apply(x, conv.weight, conv.bias))


class _MatrixGradients(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(x, weight)
        return F.conv2d(x, weight, bias, padding=(0, weight.shape[3] // 2))

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, weight = context.saved_tensors
        reach = weight.shape[3] // 2
        by_x = F.conv2d(upstream, weight.transpose(0, 1).flip(3), padding=(0, reach))
        gradients, rows = (image[:, :, 0].mT.contiguous() for image in (upstream, x))
        sums = [_lagged_products(*pair, reach) for pair in zip(gradients, rows, strict=True)]
        return by_x, torch.stack(sums).sum(0).permute(1, 2, 0)[:, :, None], gradients.sum((0, 1))


def _lagged_products(left: Tensor, right: Tensor, reach: int) -> Tensor:
    """For each lag within reach, the sum over i of the outer product of left[i], right[i + lag]."""
    threads = torch.get_num_threads()
    sums = left.new_zeros(2 * reach + 1, threads, left.shape[1], right.shape[1])
    step = threads * _VALUES_IN_CACHE // right.shape[1]
    step -= step % threads
    for start in range(0, len(left), step):
        for lag, total in enumerate(sums, -reach):
            first, last = max(start, -lag), min(start + step, len(left), len(left) - lag)
            if first < last:
                parts = 1 if (last - first) % threads else threads
                a, b = left[first:last], right[first + lag : last + lag]
                total[:parts].baddbmm_(a.unflatten(0, (parts, -1)).mT, b.unflatten(0, (parts, -1)))
    return sums.sum(1)
