"""Stranded intervals and lengths, and how users type them. All are 0-based and half-open."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Annotated, Self

from pydantic import BeforeValidator

from genofold.errors import InputError

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_LENGTH = re.compile(r"(\d{1,3}(?:,\d{3})+|\d[\d_]*)(\.\d+)?\s*([kmg]?)(?:bp?)?", re.IGNORECASE)


def parse_length(value: str | float) -> int:
    """Base pairs from `25000`, `25,000`, `25kb` or `110.4M`."""
    match = _LENGTH.fullmatch(str(value).strip())
    if match:
        whole, fraction, unit = match.groups("")
        length = Decimal(re.sub("[,_]", "", whole) + fraction) * _UNITS[unit.lower()]
        # Without a unit, 1.000 may be a thousand.
        if length == int(length) and (unit or len(fraction) != 4):
            return int(length)
    raise InputError(f"{value!r} is not a number of base pairs, such as 25000, 25kb or 1.5Mb")


def format_length(length: int) -> str:
    for unit, size in (("Mb", 10**6), ("kb", 10**3)):
        if length >= size:
            return f"{length / size:g} {unit}"
    return f"{length} bp"


Length = Annotated[int, BeforeValidator(parse_length)]
"""Base pairs. Configs may spell them in any way that `parse_length` reads."""


@dataclass(frozen=True)
class Interval:
    """It may reach past its chromosome's ends, where bases are N and contacts are missing."""

    chrom: str
    start: int
    end: int
    reverse: bool = False

    def __post_init__(self) -> None:
        if self.end <= self.start:
            raise InputError(f"{self} is empty: its end must be greater than its start")

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `chr9:110,404,000-111,404,000` or `chr9:110.4M-111.4M`."""
        chrom, _, span = text.strip().rpartition(":")
        ends = re.split("[-\N{EN DASH}]", span)
        if not chrom or len(ends) != 2:
            raise InputError(f"{text!r} is not a region, such as chr9:110,404,000-111,404,000")
        return cls(chrom.strip(), parse_length(ends[0]), parse_length(ends[1]))

    def __str__(self) -> str:
        return f"{self.chrom}:{self.start}-{self.end}" + ("(-)" if self.reverse else "")

    def __len__(self) -> int:
        return self.end - self.start

    def flipped(self) -> Self:
        return replace(self, reverse=not self.reverse)

    def shifted(self, offset: int) -> Self:
        return replace(self, start=self.start + offset, end=self.end + offset)

    def part(self, start: int, end: int) -> Self:
        """The bases from `start` to `end`, counted along this interval's own strand."""
        if self.reverse:
            return replace(self, start=self.end - end, end=self.end - start)
        return replace(self, start=self.start + start, end=self.start + end)

    def overlaps(self, other: "Interval") -> bool:
        return self.chrom == other.chrom and self.start < other.end and other.start < self.end
