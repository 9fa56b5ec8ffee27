"""Three ways to compute one unpadded 1D convolution, from (L, inputs) to (L - taps + 1, outputs).

Each is built from a float64 weight (outputs, inputs, taps) and bias.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from genofold.orca.encoder import BASE_VECTORS


def as_image(x: Tensor) -> Tensor:
    """(L, C) as (1, C, 1, L), without a copy."""
    return x[None, None].permute(0, 3, 1, 2)


def as_rows(image: Tensor) -> Tensor:
    return image[0, :, 0].T


class Direct(nn.Module):
    """The stock convolution: the fastest on a GPU, and for few channels."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        if weight.shape[1] == BASE_VECTORS.shape[1]:
            weight = F.pad(weight, (0, 0, 0, 4))  # tensor cores work on 8 channels
        image = weight.float().unsqueeze(2).contiguous(memory_format=torch.channels_last)
        self.weight, self.bias = nn.Buffer(image), nn.Buffer(bias.float())

    def forward(self, x: Tensor) -> Tensor:
        if missing := self.weight.shape[1] - x.shape[1]:
            x = F.pad(x, (0, missing))
        return as_rows(F.conv2d(as_image(x), self.weight, self.bias))


class Spectral(nn.Module):
    """Overlap-save convolution, with the Fourier transforms as small matrix products.

    In the frequency domain each output costs about 2 products of the channel matrices, not one for
    each tap. Three real products replace each complex one (Gauss's trick).
    """

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.taps = weight.shape[2]
        self.tile = 2 * self.taps + 14
        steps = torch.arange(self.tile, dtype=torch.float64)
        angles = 2 * math.pi / self.tile * torch.outer(steps[: self.tile // 2 + 1], steps)
        cos, sin = angles.cos(), angles.sin()
        real, paired = [0, -1], slice(1, -1)
        wc, ws = (torch.einsum("ft,oit->fio", f[:, : self.taps], weight) for f in (cos, sin))
        # With c and s the input's cosine and sine sums, the output's are c wc + s ws and
        # s wc - c ws, which are c (wc - ws) + (c + s) ws and s (wc + ws) - (c + s) ws.
        analysis = [cos[real], cos[paired], sin[paired], (cos + sin)[paired]]
        mixing = [wc[real], (wc - ws)[paired], (wc + ws)[paired], ws[paired]]
        synthesis = [cos[real] / 2, cos[paired], sin[paired], (cos - sin)[paired]]
        kept = self.tile - self.taps + 1
        self.analysis = nn.Buffer(torch.cat(analysis).float())
        self.mixing = nn.Buffer(torch.cat(mixing).float().contiguous())
        self.synthesis = nn.Buffer(
            (2 / self.tile * torch.cat(synthesis)[:, :kept].T).float().contiguous()
        )
        self.bias = nn.Buffer((bias * self.tile).float())

    def forward(self, x: Tensor) -> Tensor:
        length, step = len(x) - self.taps + 1, len(self.synthesis)
        tiles = F.pad(x, (0, 0, 0, -length % step)).unfold(0, self.tile, step).transpose(1, 2)
        spectra = torch.bmm(self.analysis.expand(len(tiles), -1, -1), tiles)
        mixed = torch.bmm(spectra.transpose(0, 1), self.mixing)
        mixed[0] += self.bias  # a constant has only the zero frequency
        outputs = torch.bmm(self.synthesis.expand(len(tiles), -1, -1), mixed.transpose(0, 1))
        return outputs.flatten(0, 1)[:length]


class Lookup(nn.Module):
    """A convolution of one-hot bases as a sum of table rows, one for every four taps.

    Its input is (L,) bases as bytes.
    """

    _WORD = 4

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.taps = weight.shape[2]
        padded = F.pad(weight, (0, -self.taps % self._WORD)).unflatten(2, (-1, self._WORD))
        words = torch.cartesian_prod(*[torch.arange(len(BASE_VECTORS))] * self._WORD)
        table = torch.einsum("wti,oigt->gwo", BASE_VECTORS.double()[words], padded)
        table[0] += bias
        self.table = nn.Buffer(table.flatten(0, 1).float().contiguous())
        self.firsts = nn.Buffer(torch.arange(len(table), dtype=torch.int32) * len(words))

    def forward(self, codes: Tensor) -> Tensor:
        padded = F.pad(codes, (0, -self.taps % self._WORD)).int()
        count = len(padded) - self._WORD + 1
        words = padded[:count]
        for letter in range(1, self._WORD):
            words = padded[letter : letter + count].add(words, alpha=len(BASE_VECTORS))
        rows = words.as_strided((len(codes) - self.taps + 1, len(self.firsts)), (1, self._WORD))
        return F.embedding_bag(rows + self.firsts, self.table, mode="sum")
