"""Dividing a genome into regions for training, validation and testing."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations

from genofold.errors import InputError
from genofold.genome.chromosomes import find_region
from genofold.genome.intervals import Interval

Splits = dict[str, tuple[Interval, ...]]


def resolve_splits(
    named: Mapping[str, Sequence[str] | None], lengths: Mapping[str, int], covered: Collection[str]
) -> Splits:
    """Check each split's chromosomes or regions. A split given as None takes all that is left."""
    splits = {
        split: tuple(find_region(text, lengths) for text in texts)
        for split, texts in named.items()
        if texts is not None
    }
    labelled = [(split, region) for split, regions in splits.items() for region in regions]
    for (first, a), (second, b) in combinations(labelled, 2):
        if a.overlaps(b):
            raise InputError(f"the splits overlap: {a} in {first} and {b} in {second}")
    for split, region in labelled:
        if region.chrom not in covered:
            raise InputError(f"the map has no data on {region.chrom}, of the {split} split")
    for split in named:
        if split not in splits:
            whole = [Interval(chrom, 0, lengths[chrom]) for chrom in covered]
            splits[split] = tuple(_without(whole, [region for _, region in labelled]))
        if not splits[split]:
            raise InputError(f"the {split} split is empty: set data.{split}=[chromosomes]")
    return splits


def _without(chromosomes: Iterable[Interval], taken: Sequence[Interval]) -> Iterable[Interval]:
    for chromosome in chromosomes:
        start = 0
        for hole in sorted(filter(chromosome.overlaps, taken), key=lambda region: region.start):
            if start < hole.start:
                yield Interval(chromosome.chrom, start, hole.start)
            start = hole.end
        if start < chromosome.end:
            yield Interval(chromosome.chrom, start, chromosome.end)


def on_grid(
    regions: Iterable[Interval], grid: int, lengths: Mapping[str, int], jitter: int = 0
) -> list[Interval]:
    """The whole bins of each region, kept so far from its cuts that jitter cannot cross them."""
    trimmed = []
    for region in regions:
        start = region.start + jitter * (region.start > 0)
        end = region.end - jitter * (region.end < lengths[region.chrom])
        start, end = start + -start % grid, end - end % grid
        if start < end:
            trimmed.append(Interval(region.chrom, start, end))
    return trimmed
