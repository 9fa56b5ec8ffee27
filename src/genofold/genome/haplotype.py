"""Every input to the network: a list of molecules, each a list of segments."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

import numpy as np

from genofold.genome.intervals import Interval
from genofold.genome.sequence import Codes, Genome, N, reverse_complement, to_codes, to_letters


@dataclass(frozen=True)
class Bases:
    """Literal bases, which have no place in the reference."""

    letters: str

    def __len__(self) -> int:
        return len(self.letters)

    def __str__(self) -> str:
        return f"{len(self)} new bases"

    def codes(self) -> Codes:
        return to_codes(self.letters.encode())

    def flipped(self) -> Self:
        return type(self)(to_letters(reverse_complement(self.codes())))

    def part(self, start: int, end: int) -> Self:
        return type(self)(self.letters[start:end])


@dataclass(frozen=True)
class Gap:
    """Padding: it reads as N, and its bins are masked."""

    length: int

    def __len__(self) -> int:
        return self.length

    def __str__(self) -> str:
        return f"{self.length} bp of padding"

    def codes(self) -> Codes:
        return np.full(self.length, N, np.uint8)

    def flipped(self) -> Self:
        return self

    def part(self, start: int, end: int) -> Self:
        return type(self)(end - start)


Segment = Interval | Bases | Gap
Molecule = tuple[Segment, ...]


@dataclass(frozen=True)
class Haplotype:
    """Molecules laid end to end. Pairs are cis within a molecule and trans between two.

    Positions on a haplotype count from its first base.
    """

    molecules: tuple[Molecule, ...]

    @classmethod
    def of(cls, *segments: Segment) -> Self:
        """One molecule."""
        return cls((segments,))

    def __len__(self) -> int:
        return self.boundaries()[-1]

    def __str__(self) -> str:
        return " | ".join(" + ".join(map(str, molecule)) for molecule in self.molecules)

    def boundaries(self) -> list[int]:
        """Where each molecule starts, and where the last one ends."""
        return [0, *accumulate(sum(map(len, molecule)) for molecule in self.molecules)]

    def placed(self) -> Iterator[tuple[int, int, Segment]]:
        """Each segment, after the index of its molecule and its position."""
        position = 0
        for index, molecule in enumerate(self.molecules):
            for segment in molecule:
                yield index, position, segment
                position += len(segment)

    def intervals(self) -> list[tuple[int, Interval]]:
        """The segments that come from the reference, each after its position."""
        return [(at, segment) for _, at, segment in self.placed() if isinstance(segment, Interval)]

    def flipped(self) -> Self:
        """The reverse complement."""
        return type(self)(
            tuple(tuple(segment.flipped() for segment in m[::-1]) for m in self.molecules[::-1])
        )

    def shifted(self, offset: int) -> Self:
        """The same layout, with each interval moved along its chromosome."""
        return type(self)(
            tuple(
                tuple(s.shifted(offset) if isinstance(s, Interval) else s for s in molecule)
                for molecule in self.molecules
            )
        )

    def window(self, start: int, end: int) -> Self:
        """The positions from `start` to `end`, padded where they lie outside."""
        kept: dict[int, list[Segment]] = {}
        if start < 0:
            kept[0] = [Gap(min(end, 0) - start)]
        for index, at, segment in self.placed():
            first, last = max(start - at, 0), min(end - at, len(segment))
            if first < last:
                kept.setdefault(index, []).append(segment.part(first, last))
        if end > len(self):
            kept.setdefault(len(self.molecules) - 1, []).append(Gap(end - max(start, len(self))))
        return type(self)(tuple(tuple(molecule) for molecule in kept.values()))

    def bases(self, genome: Genome) -> Codes:
        parts = [
            genome.fetch(segment) if isinstance(segment, Interval) else segment.codes()
            for _, _, segment in self.placed()
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
