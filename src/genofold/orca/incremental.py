"""Encoding many slightly changed copies of a sequence, recomputing only what each change reaches.

Positions of all copies are numbered together: position p of copy m has the key m * length + p.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from genofold.genome.sequence import Codes
from genofold.orca.fused import FusedEncoder, RowBlock

Keys = NDArray[np.int64]
Mutant = Sequence[tuple[int, Codes]]
"""New bases, each run after its start. The runs must not overlap."""

_ROWS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class _Patched:
    """One layer of all copies: the reference's rows, but for those at the sorted `keys`."""

    reference: Tensor
    keys: Keys
    patches: Tensor

    def take(self, keys: Keys) -> Tensor:
        rows = self.reference[torch.from_numpy(keys % len(self.reference))]
        if len(self.keys):
            found = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
            hits = np.flatnonzero(self.keys[found] == keys)
            rows[torch.from_numpy(hits)] = self.patches[torch.from_numpy(found[hits])]
        return rows


def _widen(keys: Keys, margin: int, length: int) -> Keys:
    """All keys within `margin` of one of the sorted `keys`, in the same copy."""
    first = keys - keys % length
    starts, ends = np.maximum(keys - margin, first), np.minimum(keys + margin + 1, first + length)
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    sizes = ends - starts
    return np.asarray(np.repeat(starts - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum()))


class IncrementalEncoder:
    """It holds every layer of the reference, about 100 bytes for each base at the paper's sizes."""

    def __init__(self, encoder: FusedEncoder, codes: Tensor) -> None:
        self._blocks = [cast(RowBlock, block) for block in encoder.blocks]
        self._pools = (*encoder.geometry.pools, 1)
        self._layers = [codes]
        for depth, pool in enumerate(self._pools):
            below = self._layers[-1]
            self._layers.append(encoder.rows(codes, depth, 0, len(below) // pool, below))

    def __call__(self, mutants: Sequence[Mutant]) -> Tensor:
        """(mutants, bins, channels), as a full pass over each would give."""
        codes = self._layers[0]
        runs = [
            (m * len(codes) + at, new) for m, mutant in enumerate(mutants) for at, new in mutant
        ]
        keys = np.concatenate([np.zeros(0, int), *(at + np.arange(len(new)) for at, new in runs)])
        bases = np.concatenate([np.zeros(0, np.uint8), *(new for _, new in runs)])
        order = np.argsort(keys)
        layer = _Patched(codes, keys[order], torch.from_numpy(bases[order]).to(codes.device))
        for block, pool, reference in zip(self._blocks, self._pools, self._layers[1:], strict=True):
            changed = np.unique(_widen(layer.keys, block.margin, len(layer.reference)) // pool)
            rows = _outputs(block, layer, (changed[:, None] * pool + np.arange(pool)).ravel())
            layer = _Patched(reference, changed, rows.unflatten(0, (len(changed), pool)).amax(1))
        bins = len(layer.reference)
        return layer.take(np.arange(len(mutants) * bins)).view(len(mutants), bins, -1)


def _outputs(block: RowBlock, layer: _Patched, keys: Keys) -> Tensor:
    """The block's output at the sorted `keys`."""
    length, margin = len(layer.reference), block.margin
    rows = next(block.parameters()).new_empty(len(keys), block.width)
    position = keys % length
    early, late = position < margin, (position >= length - margin) & (position >= margin)
    inner = np.flatnonzero(~early & ~late)
    for start in range(0, len(inner), _ROWS_AT_ONCE):
        part = inner[start : start + _ROWS_AT_ONCE]
        # The pieces go through as one sequence; outputs that straddle two of them are not used.
        needed = _widen(keys[part], margin, length)
        found = torch.from_numpy(np.searchsorted(needed, keys[part]) - margin)
        rows[torch.from_numpy(part)] = block.interior(layer.take(needed))[found]
    size = min(2 * margin, length)
    for at_end, first in ((early, 0), (late, length - size)):
        if at_end.any():
            copies, copy = np.unique(keys[at_end] // length, return_inverse=True)
            ends = layer.take((copies[:, None] * length + first + np.arange(size)).ravel())
            outputs = block.padded(ends.unflatten(0, (len(copies), size)))
            places = torch.from_numpy(copy), torch.from_numpy(position[at_end] - first)
            rows[torch.from_numpy(at_end)] = outputs[places]
    return rows
