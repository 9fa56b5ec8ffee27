import numpy as np
import pandas as pd
import pytest

from genofold.contacts.balance import balance
from genofold.contacts.expected import mean_contacts
from genofold.genome.sequence import reverse_complement, to_letters
from genofold.simulate.folding import CONDITIONS, cis_intensity, covered, states
from genofold.simulate.genome import MOTIFS, Simulation, plant_genome
from genofold.simulate.reads import sample_map

SIMULATION = Simulation(chromosomes=3, seed=5)
A, B, DEPLETED = CONDITIONS


@pytest.fixture(scope="module")
def genome():
    return plant_genome(SIMULATION)


def enrichment(condition, *elements):
    table = pd.DataFrame(
        [(100 * at, 100 * at + 14, name, strand) for at, name, strand in elements],
        columns=["start", "end", "name", "strand"],
    )
    return cis_intensity(table, 40, 100, condition) / cis_intensity(table[:0], 40, 100, condition)


def test_the_sequence_holds_what_is_listed(genome):
    matches = []
    for row in genome.planted[genome.planted["name"].isin(MOTIFS)].itertuples():
        codes = genome.sequences[row.chrom][row.start : row.end]
        letters = to_letters(reverse_complement(codes) if row.strand == "-" else codes)
        matches += [a == b for a, b in zip(letters, MOTIFS[row.name], strict=True)]
    assert 0.95 < np.mean(matches) < 1


def test_only_anchors_that_face_each_other_loop():
    facing = enrichment(A, (10, "loop_anchor", "+"), (20, "loop_anchor", "-"))
    away = enrichment(A, (10, "loop_anchor", "-"), (20, "loop_anchor", "+"))
    assert facing[10, 20] > 2 * away[10, 20]
    assert facing[5, 15] < 0.6 < facing[12, 18]


def test_conditions_differ_as_described():
    motif, anchor = (20, "cell_motif", "+"), (20, "loop_anchor", "+")
    assert enrichment(B, motif)[15, 25] < 0.6
    np.testing.assert_allclose(enrichment(A, motif), 1)
    np.testing.assert_allclose(enrichment(DEPLETED, motif, anchor), 1)


def test_reads_follow_the_planted_states(genome):
    contacts = balance(sample_map(genome, SIMULATION, DEPLETED))
    a, gaps = [], []
    for chrom, length in genome.lengths.items():
        elements = genome.planted[genome.planted["chrom"] == chrom]
        a.append(states(elements, length // 100, 100)[:, 0])
        gaps.append(covered(elements, "unmappable", length // 100, 100) > 0)
    assert np.isnan(contacts.weights[np.concatenate(gaps)]).all()
    rows, columns = contacts.extents["chr1"], contacts.extents["chr2"]
    trans = contacts.block(rows, columns) * np.outer(
        contacts.weights[rows], contacts.weights[columns]
    )
    alike, unlike = (np.nanmean(trans[a[0] > 0.8][:, side]) for side in (a[1] > 0.8, a[1] < 0.2))
    assert alike > mean_contacts(contacts).trans > unlike
