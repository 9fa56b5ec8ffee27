"""The pieces that encoders and decoders share.

Shapes: B batch, C channels, L positions, n map bins. Sequences are (B, C, 1, L), images of
height 1, because only 2D convolutions have fast channels-last kernels.
"""

import hashlib

from torch import Tensor, nn

from genofold.orca.convolution import convolve

Kernel = tuple[int, int]


class Layer(nn.Module):
    """A convolution that keeps its size, then batch norm, then perhaps a ReLU."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: Kernel,
        dilation: int = 1,
        relu: bool = False,
        norm: bool = True,
    ) -> None:
        super().__init__()
        padding = (kernel[0] // 2 * dilation, kernel[1] // 2 * dilation)
        self.conv = nn.Conv2d(inputs, outputs, kernel, padding=padding, dilation=dilation)
        self.norm: nn.Module = nn.BatchNorm2d(outputs) if norm else nn.Identity()
        self.relu = relu

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.norm(convolve(self.conv, x))
        return y.relu_() if self.relu else y


class Block(nn.Module):
    """Two linear layers, with two ReLU layers as a residual on top of them."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: Kernel,
        *,
        hidden: int | None = None,
        dilation: int = 1,
        skip_linear: bool = False,
        skip_relu: bool = True,
        last_norm: bool = True,
    ) -> None:
        super().__init__()
        hidden = hidden or outputs
        self.linear = nn.Sequential(
            Layer(inputs, hidden, kernel, dilation), Layer(hidden, outputs, kernel, dilation)
        )
        self.relu = nn.Sequential(
            Layer(outputs, hidden, kernel, dilation, relu=True),
            Layer(hidden, outputs, kernel, dilation, relu=True, norm=last_norm),
        )
        self.skip_linear, self.skip_relu = skip_linear, skip_relu

    def forward(self, x: Tensor) -> Tensor:
        linear: Tensor = self.linear(x)
        if self.skip_linear:
            linear += x
        residual: Tensor = self.relu(linear)
        if not self.skip_relu:
            return residual
        # The ReLU's backward pass needs its output unchanged.
        return residual + linear if residual.requires_grad else residual.add_(linear)


def head(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        Layer(inputs, hidden, (1, 1), relu=True), Layer(hidden, outputs, (1, 1), norm=False)
    )


def weights_digest(module: nn.Module) -> str:
    digest = hashlib.sha256()
    for tensor in module.state_dict().values():
        digest.update(tensor.cpu().numpy().tobytes())
    return digest.hexdigest()
