"""Predicting zoom series, with both strands averaged."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from genofold.contacts.targets import View, backgrounds
from genofold.errors import InputError
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome, N, reverse_complement
from genofold.hardware import inference_dtype, pick_device
from genofold.orca.encodings import Encodings
from genofold.orca.fused import fuse
from genofold.orca.model import Model

Floats = NDArray[np.float32]


def require_finite(maps: Floats) -> None:
    if not np.isfinite(maps).all():
        raise FloatingPointError("a prediction is not finite; try precision=32")


@dataclass(frozen=True, eq=False)
class Prediction:
    """A zoom series. Levels run from the coarsest."""

    window: Haplotype
    views: Sequence[View]
    maps: Floats
    """(levels, cell types, n, n): log fold over background."""
    backgrounds: Floats
    """Like `maps`: the balanced value expected from distance."""
    unknown: Floats
    """(levels, n): each bin's share of N and padding."""

    @property
    def masked(self) -> NDArray[np.bool_]:
        """(levels, n): the bins whose predictions rest on too few bases to mean anything."""
        return self.unknown > 0.5

    def shown(self) -> Floats:
        """`maps`, with NaN in the masked rows and columns."""
        hidden = self.masked[:, None, :, None] | self.masked[:, None, None, :]
        return np.where(hidden, np.nan, self.maps)


@dataclass
class _Window:
    """What is kept of the last window, for further zooms into it. Tensors hold both strands."""

    haplotype: Haplotype
    unknown: Floats
    rows: Floats
    features: list[Tensor]
    views: Sequence[View] = ()
    maps: list[Tensor] = field(default_factory=list)


class Predictor:
    """One stage of a model, in its fused form, on one genome."""

    def __init__(
        self,
        model: Model,
        genome: Genome,
        stage: int,
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        model.blueprint.require_stage(stage)
        self.model, self.genome, self.stage = model, genome, stage
        self.geometry = model.blueprint.geometry
        self.device = pick_device(device)
        self._dtype = inference_dtype(precision, self.device)
        self.network = fuse(model.network, stage, self.device, self._dtype)
        self.forget()

    def forget(self) -> None:
        self._encodings = Encodings(self.geometry.bin_size)
        self._last: _Window | None = None

    def remember_last(self) -> None:
        """Keep the last window's encoding, for later windows that share a part of it."""
        assert self._last is not None
        window = self._last.haplotype
        for strand, rows in zip((window, window.flipped()), self._last.rows, strict=True):
            self._encodings.add_haplotype(strand, rows)

    def remember(self, region: Interval) -> None:
        """Encode a region once, for all later windows that lie on its bin grid."""
        whole = region.part(0, len(region) + -len(region) % self.geometry.bin_size)
        forward, reverse = self._encode(Haplotype.of(whole))
        self._encodings.add(whole, forward)
        self._encodings.add(whole.flipped(), reverse)

    @torch.inference_mode()
    def predict(self, window: Haplotype, views: Sequence[View]) -> Prediction:
        last, (series, expected) = self._open(window), self.zoom_inputs(window, views)
        shared = len(list(takewhile(bool, map(View.__eq__, views, last.views))))
        last.maps = self.network.zoom(
            self.stage, last.features, series, expected, last.maps[:shared]
        )
        last.views = views
        strands = torch.stack(last.maps, 1).float()
        maps = ((strands[0] + strands[1].flip(-2, -1)) / 2).cpu().numpy()
        require_finite(maps)
        size = self.geometry.bin_size
        unknown = [
            last.unknown[v.start // size : v.end // size].reshape(v.bins, -1).mean(1) for v in views
        ]
        return Prediction(window, views, maps, expected[0].cpu().numpy(), np.array(unknown))

    def zoom_inputs(
        self, window: Haplotype, views: Sequence[View]
    ) -> tuple[list[Sequence[View]], Tensor]:
        """For both strands: the views, and their backgrounds."""
        curves = self.model.expected[self.stage]
        expected = np.stack([backgrounds(curve, window, views) for curve in curves], 1)
        forward = torch.from_numpy(expected).to(self.device)
        mirrored = [view.mirrored(len(window)) for view in views]
        return [views, mirrored], torch.stack([forward, forward.flip(-2, -1)])

    def encode(self, window: Haplotype) -> Tensor:
        """(strands, bins, channels)."""
        return torch.from_numpy(self._open(window).rows).to(self.device, self._dtype)

    @torch.inference_mode()
    def tracks(self, window: Haplotype) -> Floats:
        """(tracks, bins): stage 1's probability of each auxiliary label, on the forward strand."""
        logits = self.network.track_logits(self._open(window).features[0][:1])
        return logits[0].float().sigmoid().cpu().numpy()

    def _open(self, window: Haplotype) -> _Window:
        if self._last is not None and self._last.haplotype == window:
            return self._last
        span, size = self.geometry.span(self.stage), self.geometry.bin_size
        if len(window) != span:
            raise InputError(f"stage {self.stage} takes {span:,} bp, not {len(window):,}")
        rows = self._pieced_together(window)
        encoding = (
            torch.from_numpy(rows).to(self.device, self._dtype).unsqueeze(1).permute(0, 3, 1, 2)
        )
        unknown = (window.bases(self.genome).reshape(-1, size) == N).mean(1, dtype=np.float32)
        self._last = _Window(window, unknown, rows, self.network.features(self.stage, encoding))
        return self._last

    def _pieced_together(self, window: Haplotype) -> Floats:
        """(strands, bins, channels), encoding afresh only what was not remembered."""
        size, reach = self.geometry.bin_size, self.geometry.reach
        bins = len(window) // size
        rows = np.empty((2, bins, self.geometry.channels[-1]), np.float32)
        forward = self._encodings.fill(rows[0], window, reach)
        reverse = self._encodings.fill(rows[1], window.flipped(), reach)
        edges = np.flatnonzero(np.diff(forward & reverse[::-1], prepend=True, append=True))
        for first, last in edges.reshape(-1, 2).tolist():
            left, right = max(first - reach, 0), min(last + reach, bins)
            piece = window.window(left * size, right * size)
            fresh = self._encode(piece)
            rows[0, first:last] = fresh[0, first - left : last - left]
            rows[1, bins - last : bins - first] = fresh[1, right - last : right - first]
        return rows

    @torch.inference_mode()
    def _encode(self, sequence: Haplotype) -> Floats:
        bases = sequence.bases(self.genome)
        codes = torch.from_numpy(np.stack([bases, reverse_complement(bases)]))
        encoding = self.network.encoder(self.stage)(codes.to(self.device))
        return np.asarray(encoding[:, :, 0].transpose(1, 2).float().cpu().numpy())
