"""How one map of a window changes under many small substitutions."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor

from genofold.contacts.targets import View
from genofold.genome.haplotype import Haplotype
from genofold.genome.sequence import reverse_complement
from genofold.hardware import on_each_core
from genofold.orca.fused import FusedEncoder
from genofold.orca.incremental import IncrementalEncoder, Mutant
from genofold.orca.predictor import Floats, Predictor, require_finite

_PIXELS_IN_A_CPU_BATCH = 1 << 15


class Scanner:
    """Predicts the last of `views`, for substitutions between `start` and `end` of the window."""

    @torch.inference_mode()
    def __init__(
        self,
        predictor: Predictor,
        window: Haplotype,
        views: Sequence[View],
        start: int,
        end: int,
        both_strands: bool,
    ) -> None:
        self.predictor, self.view = predictor, views[-1]
        geometry, device = predictor.geometry, predictor.device
        size, bins = geometry.bin_size, len(window) // geometry.bin_size
        # A change reaches some bins, and those need the bases within their own reach.
        self._changed = [
            max(start // size - geometry.reach, 0),
            min(end // size + 1 + geometry.reach, bins),
        ]
        first = max(self._changed[0] - geometry.reach, 0)
        last = min(self._changed[1] + geometry.reach, bins)
        self._start, self._end = first * size, last * size
        bases = window.window(self._start, self._end).bases(predictor.genome)
        encoder = cast(FusedEncoder, predictor.network.encoder(predictor.stage))
        self._encoders = [
            IncrementalEncoder(encoder, torch.from_numpy(strand).to(device))
            for strand in (bases, reverse_complement(bases))[: 1 + both_strands]
        ]
        self._rows = predictor.encode(window)
        self._series, self._backgrounds = predictor.zoom_inputs(window, views)
        # By the same arithmetic as the mutants, so that rounding cancels.
        self.reference = self.maps([[]])[0]

    def maps(self, mutants: Sequence[Mutant]) -> Floats:
        """(mutants, cell types, n, n)."""
        if self.predictor.device.type != "cpu":
            return self._maps(mutants)
        size = max(_PIXELS_IN_A_CPU_BATCH // self.view.bins**2, 1)
        batches = [mutants[start : start + size] for start in range(0, len(mutants), size)]
        return np.concatenate(on_each_core(self._maps, batches))

    def impacts(self, mutants: Sequence[Mutant], rows: np.ndarray) -> Floats:
        """(mutants, k, cell types): the mean absolute change along each mutant's k `rows`."""
        changes = np.abs(self.maps(mutants) - self.reference).mean(-1)
        return np.asarray(changes[np.arange(len(mutants))[:, None], :, rows])

    def row_of(self, positions: np.ndarray) -> np.ndarray:
        view = self.view
        return np.asarray(np.clip((positions - view.start) // view.bin_size, 0, view.bins - 1))

    @torch.inference_mode()
    def _maps(self, mutants: Sequence[Mutant]) -> Floats:
        network, stage, strands = self.predictor.network, self.predictor.stage, []
        for strand in range(len(self._encoders)):
            encoding = self._encode(mutants, strand).unsqueeze(1).permute(0, 3, 1, 2)
            views, backgrounds = self._series[strand], self._backgrounds[strand]
            features = network.features(stage, encoding, top_only=len(views) == 1)
            batch = backgrounds.expand(len(mutants), *backgrounds.shape)
            maps = network.zoom(stage, features, [views] * len(mutants), batch)[-1].float()
            strands.append(maps.flip(-2, -1) if strand else maps)
        averaged = torch.stack(strands).mean(0).cpu().numpy()
        require_finite(averaged)
        return averaged

    def _encode(self, mutants: Sequence[Mutant], strand: int) -> Tensor:
        """(mutants, bins, channels) of the whole window."""
        size, (first, last) = self.predictor.geometry.bin_size, self._changed
        rows = self._rows[strand].repeat(len(mutants), 1, 1)
        if strand:
            first, last = rows.shape[1] - last, rows.shape[1] - first
            offset = rows.shape[1] - self._end // size
            local = [
                [(self._end - at - len(new), reverse_complement(new)) for at, new in m]
                for m in mutants
            ]
        else:
            offset = self._start // size
            local = [[(at - self._start, new) for at, new in mutant] for mutant in mutants]
        rows[:, first:last] = self._encoders[strand](local)[:, first - offset : last - offset]
        return rows
