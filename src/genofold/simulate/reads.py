"""Sequencing a simulated genome's contacts."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from genofold.contacts.matrix import ContactMap, from_sparse
from genofold.simulate.folding import CONDITIONS, Array, Condition, cis_intensity, covered, states
from genofold.simulate.genome import PlantedGenome, Simulation

_COVERAGE_SPREAD = 0.3


def sample_map(genome: PlantedGenome, simulation: Simulation, condition: Condition) -> ContactMap:
    """Raw counts, with uneven coverage and none in unmappable bins."""
    rng = np.random.default_rng([simulation.seed, 1, CONDITIONS.index(condition)])
    condition = replace(condition, loop_strength=simulation.loop_strength)
    size, blocks, visible = simulation.bin_size, [], []
    for chrom, length in genome.lengths.items():
        elements, bins = genome.planted[genome.planted["chrom"] == chrom], length // size
        coverage = rng.lognormal(0, _COVERAGE_SPREAD, bins)
        coverage *= 1 - covered(elements, "unmappable", bins, size)
        rates = np.triu(
            cis_intensity(elements, bins, size, condition) * np.outer(coverage, coverage)
        )
        counts = rng.poisson(rates * (simulation.cis_reads_per_bin * bins / rates.sum()))
        blocks.append(sparse.csr_array(counts))
        visible.append(coverage[:, None] * states(elements, bins, size))
    trans = _trans_reads(visible, condition, simulation.trans_reads_per_bin, rng)
    return from_sparse(genome.lengths, size, sparse.block_diag(blocks, "csr") + trans)


def _trans_reads(
    visible: list[Array], condition: Condition, per_bin: float, rng: np.random.Generator
) -> sparse.csr_array:
    """Draw a pair of states for each read, then a bin for each state. Cis pairs are dropped."""
    chromosome = np.repeat(np.arange(len(visible)), [len(part) for part in visible])
    weights = np.concatenate(visible).T
    bins, totals = len(chromosome), weights.sum(1)
    shares = condition.affinities * np.outer(totals, totals)
    reads = rng.poisson(per_bin * bins * shares / shares.sum())

    def draw(state: int, count: int) -> np.ndarray:
        drawn = np.repeat(np.arange(bins), rng.multinomial(count, weights[state] / totals[state]))
        return rng.permutation(drawn)

    ends = np.hstack([[draw(a, count), draw(b, count)] for (a, b), count in np.ndenumerate(reads)])
    ends = ends[:, chromosome[ends[0]] != chromosome[ends[1]]]
    return sparse.csr_array((np.ones(ends.shape[1]), (ends.min(0), ends.max(0))), (bins, bins))
