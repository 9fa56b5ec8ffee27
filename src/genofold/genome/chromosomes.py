"""Matching chromosome names and lengths between files."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from genofold.errors import InputError, listing
from genofold.genome.intervals import Interval, parse_length


def _canonical(name: str) -> str:
    bare = name.lower().removeprefix("chr")
    return "m" if bare in ("mt", "mito") else bare


class Contigs:
    """Looks names up among known ones: `1` finds `chr1`, and `MT` finds `chrM`."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = list(known)
        self._spellings = {_canonical(name): name for name in self._known}
        self._spellings |= {name: name for name in self._known}

    def get(self, name: str) -> str | None:
        return self._spellings.get(name) or self._spellings.get(_canonical(name))

    def find(self, name: str) -> str:
        if (match := self.get(name)) is None:
            raise InputError(f"unknown chromosome {name!r}; there are {listing(self._known, 5)}")
        return match


def match_names(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each name that has one, its spelling among `known`."""
    contigs = Contigs(known)
    return {name: match for name in names if (match := contigs.get(name)) is not None}


def find_chromosome(name: str, known: Mapping[str, int]) -> str:
    return Contigs(known).find(name)


def find_position(text: str, lengths: Mapping[str, int]) -> tuple[str, int]:
    chrom, colon, position = text.strip().rpartition(":")
    if not colon:
        raise InputError(f"{text!r} is not a position, such as chr9:110,404,000")
    return find_chromosome(chrom, lengths), parse_length(position)


def find_region(text: str, lengths: Mapping[str, int]) -> Interval:
    """A whole chromosome or `chrom:start-end`, spelled as in `lengths` and checked against it."""
    text = text.strip()
    # A whole name is tried first, because contigs such as HLA-A*01:01 hold colons.
    if ":" not in text or match_names([text], lengths):
        chrom = find_chromosome(text, lengths)
        return Interval(chrom, 0, lengths[chrom])
    region = Interval.parse(text)
    chrom = find_chromosome(region.chrom, lengths)
    if region.end > lengths[chrom]:
        raise InputError(f"{text} ends beyond {chrom}, which has {lengths[chrom]:,} bp")
    return replace(region, chrom=chrom)


def match_assembly(
    lengths: Mapping[str, int], genome: Mapping[str, int], source: str
) -> dict[str, str]:
    """The genome's name for each chromosome that `source` shares with it."""
    names = match_names(lengths, genome)
    if not names:
        raise InputError(
            f"{source} and the genome share no chromosome: "
            f"{listing(lengths, 3)} against {listing(genome, 3)}"
        )
    for name, match in list(names.items()):
        if lengths[name] == genome[match]:
            continue
        if _canonical(name) != "m":
            raise InputError(
                f"{source} and the genome are of different assemblies: {name} has "
                f"{lengths[name]:,} bp in the first and {genome[match]:,} bp in the second"
            )
        # hg19 and GRCh37 differ only in their mitochondria.
        del names[name]
    return names
