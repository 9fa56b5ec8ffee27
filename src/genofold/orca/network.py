"""The whole network, and the one function that zooms through its levels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from genofold.contacts.targets import View
from genofold.errors import InputError, listing
from genofold.orca.architecture import Architecture
from genofold.orca.decoder import CascadeDecoder, LocalDecoder
from genofold.orca.encoder import Encoder, Pyramid
from genofold.orca.geometry import STAGES, Geometry
from genofold.orca.layers import head
from genofold.orca.states import StateHead, StateShape


@dataclass(frozen=True)
class Blueprint:
    """All that decides which weights a network has."""

    geometry: Geometry = field(default_factory=Geometry)
    architecture: Architecture = field(default_factory=Architecture)
    stages: tuple[int, ...] = STAGES
    cell_types: tuple[str, ...] = ("sample",)
    tracks: tuple[str, ...] = ()
    tuned_encoders: tuple[int, ...] = ()
    """Later stages that trained the encoder. Each has a copy, so earlier stages stay valid."""
    states: StateShape | None = None

    def require_stage(self, stage: int) -> None:
        if stage not in self.stages:
            raise InputError(
                f"the model has no stage {stage}; it has {listing(self.stages) or 'none'}"
            )

    def output_of(self, cell_type: str | None) -> int:
        """The index of a cell type among the outputs; by default the first."""
        if cell_type is not None and cell_type not in self.cell_types:
            known = listing(self.cell_types)
            raise InputError(f"the model has no cell type {cell_type!r}; it has {known}")
        return 0 if cell_type is None else self.cell_types.index(cell_type)


class Cascade(nn.Module):
    """What stage 2 or 3 adds: a pyramid, and a decoder for each level, coarsest first."""

    def __init__(self, blueprint: Blueprint, stage: int) -> None:
        super().__init__()
        geometry, architecture = blueprint.geometry, blueprint.architecture
        levels = len(geometry.bin_sizes(stage))
        self.pyramid = Pyramid(geometry, levels, architecture.top_down)
        self.decoders = nn.ModuleList(
            CascadeDecoder(geometry, architecture, len(blueprint.cell_types), level == 0)
            for level in range(levels)
        )


class Network(nn.Module):
    """Use it as `zoom(stage, features(stage, encoder(stage)(bases)), ...)`."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.blueprint = blueprint
        geometry, architecture = blueprint.geometry, blueprint.architecture
        width, outputs = geometry.channels[-1], len(blueprint.cell_types)
        self.encoders = nn.ModuleDict(
            {
                str(stage): Encoder(geometry, architecture)
                for stage in (1, *blueprint.tuned_encoders)
            }
        )
        self.local = (
            LocalDecoder(geometry, architecture, outputs) if 1 in blueprint.stages else None
        )
        self.tracks = head(width, width, len(blueprint.tracks)) if blueprint.tracks else None
        self.cascades = nn.ModuleDict(
            {str(stage): Cascade(blueprint, stage) for stage in blueprint.stages if stage > 1}
        )
        self.states = StateHead(geometry, blueprint.states, outputs) if blueprint.states else None
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def encoder(self, stage: int) -> Encoder:
        latest = max(key for key in self.encoders if int(key) <= stage)
        return cast(Encoder, self.encoders[latest])

    def cascade(self, stage: int) -> Cascade:
        return cast(Cascade, self.cascades[str(stage)])

    def features(self, stage: int, encoding: Tensor, top_only: bool = False) -> list[Tensor]:
        """For each level, coarsest first, (B, C, 1, bins) along the whole window."""
        if stage == 1:
            return [encoding]
        if stage == 3:
            encoding = self.cascade(2).pyramid.ascend(encoding)[0]
        pyramid = self.cascade(stage).pyramid
        return pyramid.ascend(encoding)[:1] if top_only else cast(list[Tensor], pyramid(encoding))

    def track_logits(self, encoding: Tensor) -> Tensor:
        """(B, tracks, bins)."""
        assert self.tracks is not None
        return cast(Tensor, self.tracks(encoding)).squeeze(2)

    def zoom(
        self,
        stage: int,
        features: Sequence[Tensor],
        series: Sequence[Sequence[View]],
        backgrounds: Tensor,
        known: Sequence[Tensor] = (),
    ) -> list[Tensor]:
        """For each level, coarsest first, (B, cell types, n, n) log fold over background.

        `series` holds each sample's views, and `backgrounds` their expected values as
        (B, levels, cell types, n, n). `known` are the first levels, where already computed.
        """
        maps, size = list(known), self.blueprint.geometry.map_size
        for level in range(len(known), len(series[0])):
            starts = [views[level].start // views[level].bin_size for views in series]
            x = torch.stack([features[level][b, ..., s : s + size] for b, s in enumerate(starts)])
            if stage == 1:
                assert self.local is not None
                return [self.local(x)]
            parent = self._parent_crop(maps[-1], series, level) if level else None
            maps.append(self.cascade(stage).decoders[level](x, backgrounds[:, level].log(), parent))
            finest = stage == 2 and series[0][level].bin_size == self.blueprint.geometry.bin_size
            if finest and self.local is not None and self.blueprint.architecture.add_local_decoder:
                maps[-1] = maps[-1] + self.local(x)
        return maps

    def _parent_crop(self, maps: Tensor, series: Sequence[Sequence[View]], level: int) -> Tensor:
        crops = []
        for parent_map, views in zip(maps.detach(), series, strict=True):
            parent, child = views[level - 1], views[level]
            first = (child.start - parent.start) // parent.bin_size
            bins = slice(first, first + parent.bins // 2)
            crops.append(parent_map[:, bins, bins])
        mode = self.blueprint.architecture.parent_upsampling
        return F.interpolate(torch.stack(crops), scale_factor=2, mode=mode)
