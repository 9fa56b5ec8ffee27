"""Scoring whole alleles."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from genofold.effects.comparison import Comparer, Comparison, sites
from genofold.effects.scores import site_scores
from genofold.errors import InputError
from genofold.genome.haplotype import Haplotype, Segment
from genofold.genome.intervals import Interval
from genofold.genome.variants.alleles import Allele, Lengths
from genofold.orca.predictor import Predictor

MOST_BREAKPOINTS = 200
_DRAWS_FOR_A_CONTROL = 5


@dataclass(frozen=True, eq=False)
class Effect:
    scores: dict[str, float]
    """Those of the breakpoint with the highest `score`."""
    comparisons: list[Comparison]
    """One for each breakpoint, that one first."""


def score_allele(
    predictor: Predictor, allele: Allele, output: int = 0, shifts: Sequence[int] = (0,)
) -> Effect:
    """Scores are means over the `shifts` of the windows; the maps are those of the first."""
    comparer, places, results = Comparer(predictor, output), sites(allele, predictor), []
    if len(places) > MOST_BREAKPOINTS:
        raise InputError(f"the allele has over {MOST_BREAKPOINTS} distinct breakpoints")
    for molecule, point in places:
        comparisons = [comparer.compare(molecule, point, shift) for shift in shifts]
        each = [site_scores(comparison) for comparison in comparisons]
        scores = pd.DataFrame(each).mean().to_dict() if len(each) > 1 else each[0]
        if np.isfinite(scores["score"]) and comparisons[0].references:
            results.append((scores, comparisons[0]))
    if not results:
        raise InputError("no known reference sequence around its breakpoints")
    results.sort(key=lambda result: -result[0]["score"])
    return Effect(results[0][0], [comparison for _, comparison in results])


def moved(allele: Allele, lengths: Lengths, rng: np.random.Generator) -> Allele:
    """The same rearrangement at a random place: each chromosome's cuts move together."""
    intervals = [interval for _, interval in allele.haplotype.intervals()]
    names, sizes = list(lengths), np.array(list(lengths.values()))
    moves, taken = {}, np.zeros(len(names), bool)
    for chrom in dict.fromkeys(interval.chrom for interval in intervals):
        ends = {end for i in intervals if i.chrom == chrom for end in (i.start, i.end)}
        cuts = ends - {0, lengths[chrom]}
        room = np.maximum(sizes - (max(cuts, default=0) - min(cuts, default=0)) - 1, 0) * ~taken
        if not cuts or not room.any() or allele.focus is not None:
            raise InputError("it fits nowhere else")
        target = int(rng.choice(len(names), p=room / room.sum()))
        taken[target], offset = True, int(rng.integers(room[target])) + 1 - min(cuts)
        places = {cut: cut + offset for cut in cuts} | {0: 0, lengths[chrom]: int(sizes[target])}
        moves[chrom] = (names[target], places)

    def move(segment: Segment) -> Segment:
        if not isinstance(segment, Interval):
            return segment
        chrom, places = moves[segment.chrom]
        return replace(segment, chrom=chrom, start=places[segment.start], end=places[segment.end])

    molecules = tuple(tuple(map(move, molecule)) for molecule in allele.haplotype.molecules)
    return Allele(Haplotype(molecules), f"control of {allele.name}")


def control_scores(
    predictor: Predictor,
    allele: Allele,
    count: int,
    rng: np.random.Generator,
    output: int = 0,
    shifts: Sequence[int] = (0,),
) -> list[float]:
    """The scores of up to `count` random variants of the same kind and size."""
    scores: list[float] = []
    for _ in range(_DRAWS_FOR_A_CONTROL * count):
        if len(scores) < count:
            with suppress(InputError):  # it fell into a gap of the assembly
                control = moved(allele, predictor.genome.lengths, rng)
                # Exactly 0 means that the new bases are those already there.
                if score := score_allele(predictor, control, output, shifts).scores["score"]:
                    scores.append(score)
    return scores
