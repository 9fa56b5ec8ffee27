"""The frozen encoder's output on disk, for both strands at several jitter offsets."""

import logging
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from genofold.cache import cached, content_digest
from genofold.genome.haplotype import Gap, Haplotype
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome
from genofold.orca.encoder import Encoder
from genofold.orca.encodings import Encodings
from genofold.orca.fused import FusedEncoder
from genofold.orca.layers import weights_digest
from genofold.progress import track

log = logging.getLogger(__name__)


class EncodingCache:
    """Each region is encoded by itself, so no encoding depends on another split's bases.

    Unlike a window encoded alone, one cut from here has seen the bases that flank it.
    """

    def __init__(
        self,
        encoder: Encoder,
        genome: Genome,
        regions: Sequence[Interval],
        shifts: Sequence[int],
        device: torch.device,
    ) -> None:
        self.geometry, self.shifts = encoder.geometry, shifts
        size = self.geometry.bin_size
        shifted = [region.shifted(shift) for region in regions for shift in shifts]
        intervals = [*shifted, *(interval.flipped() for interval in shifted)]
        starts = [0, *accumulate(len(interval) // size for interval in intervals)]

        def build(folder: Path) -> None:
            log.info("Encoding %d regions at %d offsets on both strands", len(regions), len(shifts))
            fused = FusedEncoder(encoder, device.type == "cpu").to(device)

            def encode(sequence: Haplotype) -> NDArray[np.float16]:
                codes = torch.from_numpy(sequence.bases(genome))[None].to(device)
                return np.asarray(fused(codes)[0, :, 0].T.half().cpu().numpy())

            with (folder / "rows").open("wb") as file:
                for interval in track(intervals, "Encoding"):
                    file.write(encode(Haplotype.of(interval)).tobytes())
                reach = self.geometry.reach
                file.write(encode(Haplotype.of(Gap((2 * reach + 1) * size)))[reach].tobytes())

        entry = (
            weights_digest(encoder),
            self.geometry.pools,
            content_digest(genome.path),
            intervals,
        )
        folder = cached("encodings", entry, "", build)
        rows = np.memmap(folder / "rows", np.float16, "r").reshape(-1, self.geometry.channels[-1])
        self._padding, self._encodings = rows[-1], Encodings(size)
        for interval, start, end in zip(intervals, starts, starts[1:], strict=False):
            self._encodings.add(interval, rows[start:end])

    def read(self, window: Haplotype) -> NDArray[np.float16]:
        """(bins, channels) of a window whose intervals lie in the regions, at one of `shifts`."""
        rows = np.tile(self._padding, (len(window) // self.geometry.bin_size, 1))
        filled = self._encodings.fill(rows, window, margin=0)
        wanted = sum(len(interval) for _, interval in window.intervals())
        if filled.sum() * self.geometry.bin_size != wanted:
            raise LookupError(f"{window} is not in the cache")
        return rows
