"""Reusing the encoder's output wherever the same bases recur on the same bin grid."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval

Rows = NDArray[np.floating]
"""An encoding as (bins, channels)."""


class Encodings:
    """The encodings of some intervals, from which those of haplotypes can be pieced together."""

    def __init__(self, bin_size: int) -> None:
        self.bin_size = bin_size
        self._known: dict[tuple[str, bool], list[tuple[Interval, Rows]]] = defaultdict(list)

    def add(self, interval: Interval, rows: Rows) -> None:
        self._known[interval.chrom, interval.reverse].append((interval, rows))

    def add_haplotype(self, haplotype: Haplotype, rows: Rows) -> None:
        """Add the whole bins of each interval."""
        size = self.bin_size
        for at, interval in haplotype.intervals():
            first, last = -(-at // size), (at + len(interval)) // size
            if first < last:
                self.add(interval.part(first * size - at, last * size - at), rows[first:last])

    def fill(self, rows: Rows, haplotype: Haplotype, margin: int) -> NDArray[np.bool_]:
        """Copy known bins into a haplotype's `rows`, and say which they were.

        Bins within `margin` of the end of a segment or of a known interval are left out. With
        the encoder's reach as the margin, the copies equal a fresh encoding.
        """
        size, filled = self.bin_size, np.zeros(len(rows), bool)
        for at, segment in haplotype.intervals():
            for interval, known in self._known[segment.chrom, segment.reverse]:
                ahead = (
                    segment.end - interval.end
                    if segment.reverse
                    else interval.start - segment.start
                )
                origin, phase = divmod(at + ahead, size)
                first = max(-(-at // size), origin) + margin
                last = min((at + len(segment)) // size, origin + len(known)) - margin
                if phase == 0 and first < last:
                    rows[first:last] = known[first - origin : last - origin]
                    filled[first:last] = True
        return filled
