from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from genofold.contacts.read import open_contacts
from genofold.degeco import quality
from genofold.degeco.chromosomes import affinities_by_chromosome, chromosome_map
from genofold.degeco.depth import down_sampling, recovery, state_numbers
from genofold.degeco.generate import probability_map, sample_map, with_affinities, with_states
from genofold.degeco.labels import agreement, correlations, state_error
from genofold.degeco.marks import classify, even_chromosomes, marked_bins
from genofold.degeco.mixing import groups_by_state, mixing, profiles
from genofold.degeco.overview import map_pair, saddles
from genofold.degeco.problem import Problem
from genofold.degeco.search import solve
from genofold.degeco.settings import PAPER
from genofold.errors import InputError
from genofold.genome.intervals import Interval


def over_diagonals(matrix):
    result = np.full_like(matrix, np.nan)
    for distance in range(1, len(matrix)):
        rows = np.arange(len(matrix) - distance)
        values = matrix[rows, rows + distance]
        if np.nansum(values):
            result[rows, rows + distance] = values / np.nanmean(values)
    return result


def test_probabilities_sum_to_one_and_reads_follow_them(truth, contacts, dense):
    expected = np.nan_to_num(dense(truth))
    assert expected.sum() / 2 == pytest.approx(1)
    np.testing.assert_allclose(dense(probability_map(truth)), expected, rtol=1e-6)
    for reads, drawn in (
        (10**6, contacts),
        (3000, sample_map(truth, 3000, np.random.default_rng(0))),
    ):
        counts, means = dense(drawn), expected * reads
        assert drawn.counts.sum() == reads and not counts[means == 0].any()
        assert np.mean((counts - means)[means > 0] ** 2 / means[means > 0]) == pytest.approx(
            1, 0.12
        )


def test_edits_change_the_map_as_they_should(truth, dense):
    first, second = Interval("chr1", 0, 100_000), Interval("chr1", 500_000, 600_000)
    alike = with_states(with_states(truth, first, [1, 0]), second, [1, 0])
    apart = with_states(alike, second, [0, 1])
    assert np.nanmin(dense(alike)[:10, 50:60]) > 0 == np.nanmax(dense(apart)[:10, 50:60])
    assert np.nanmin(dense(with_affinities(apart, "cis", [[1, 1], [1, 1]]))[:10, 50:60]) > 0
    with pytest.raises(InputError, match="sum to 1"):
        with_states(truth, first, [0.5, 0.6])
    with pytest.raises(InputError, match="symmetric"):
        with_affinities(truth, "cis", [[1, 2], [0, 1]])


def test_the_correlation_is_the_dense_one_and_the_truth_meets_its_ceiling(truth, contacts, dense):
    table, own = quality.correlations(truth, contacts).set_index("chrom"), truth.extents["chr2"]
    biases = np.outer(truth.biases, truth.biases)
    a, b = (over_diagonals((dense(x) / biases)[own, own]).ravel() for x in (contacts, truth))
    expected = stats.spearmanr(a, b, nan_policy="omit").statistic
    assert table.loc["chr2", "spearman"] == pytest.approx(expected)
    assert ((table["spearman"] - table["ceiling"]).abs() < 4 * table["ceiling_sd"]).all()


def test_some_diagonals_stand_for_a_large_chromosome(truth, contacts, monkeypatch):
    whole = quality.correlations(truth, contacts, samples=0)["spearman"]
    monkeypatch.setattr(quality, "_MOST_PAIRS", 1000)
    assert len(quality.Pairs.of(truth, "chr1").rows) <= 1000
    np.testing.assert_allclose(
        quality.correlations(truth, contacts, 0)["spearman"], whole, atol=0.02
    )


def test_row_errors_and_saddles_equal_their_dense_forms(truth, dense):
    contacts = sample_map(truth, 50_000, np.random.default_rng(0))
    own, index = truth.layout.chromosome_of_bin, np.arange(len(truth.biases))
    kinds = np.where(own[:, None] == own, np.abs(index[:, None] - index), -1)
    counts, means = dense(contacts), dense(truth) * 50_000
    expected = np.where(np.isnan(means), np.nan, np.outer(truth.biases, truth.biases))
    for kind in np.unique(kinds[counts > 0]):
        expected[kinds == kind] *= counts[kinds == kind].sum() / np.nansum(expected[kinds == kind])
    seen = np.where(np.isin(kinds, kinds[counts > 0]), expected, np.nan)
    errors = np.nanmean((np.abs(counts - means) / seen)[truth.usable], axis=1)
    observed = truth.observe(contacts)
    np.testing.assert_allclose(quality.row_errors(truth, observed)[truth.usable], errors, rtol=1e-6)
    top = truth.state_probabilities[:, 0] >= np.nanmedian(truth.state_probabilities[:, 0])
    for name, saddle in saddles(truth, observed, 2).items():
        ratios = np.where((kinds < 0) == (name == "trans"), counts / expected, np.nan)
        assert saddle[0, 0] == pytest.approx(np.nanmean(ratios[np.ix_(top, top)]))


def test_the_drawn_model_matches_a_map_of_its_probabilities(truth):
    pair = map_pair(truth, truth.observe(probability_map(truth)))
    assert pair.chromosomes == ["chr1", "chr2"] and pair.edges.tolist() == [0, 90, 150]
    np.testing.assert_allclose(*pair.enrichment, rtol=1e-5)


def test_fewer_reads_lose_accuracy(contacts, quick):
    table = down_sampling(Problem(contacts, 2, quick), [0.01, 0.1])
    assert table["share"].tolist() == [0.9, 0.1, 0.01]
    assert table["reads_per_bin"][2] / table["reads_per_bin"][1] == pytest.approx(0.1, rel=0.1)
    assert table["loss"][0] == 0 < table["loss"][1] < table["loss"][2]
    assert (table["held_out"] > table["held_out_one_state"]).all()


def test_more_reads_recover_more(contacts, quick):
    few, many = recovery(Problem(contacts, 2, quick), [2_000, 200_000]).itertuples()
    assert many.spearman > 0.98 > few.spearman and many.state_error < 0.03 < few.state_error


def test_held_out_reads_choose_the_planted_number_of_states(contacts, quick):
    table = state_numbers(Problem(contacts, 1, quick), [1, 2, 4]).set_index("states")
    _, second, further = table["held_out"].diff()
    assert second > 0.05 and further < second / 5
    assert table["row_error_sd"][2] < table["row_error_sd"][1]


def test_chromosomes_alone_and_together(truth, contacts, quick):
    alone = affinities_by_chromosome(truth, contacts, quick)
    assert list(alone) == list(truth.chromosomes)
    np.testing.assert_allclose(np.mean(list(alone.values()), 0), truth.cis_weights, atol=0.05)
    whole = chromosome_map(truth, contacts)
    np.testing.assert_allclose(whole.observed, whole.modelled, rtol=0.015)
    assert np.nanstd(whole.modelled) > 0.015


def test_the_classifier_finds_a_true_mark_and_not_a_false_one(truth):
    noise = np.random.default_rng(0).normal(size=(2, len(truth.biases)))
    marks = {"true": truth.filled[:, 0] + 0.05 * noise[0], "false": noise[1]}
    bins = marked_bins([truth], [marks])
    assert bins.summary().set_index(["mark", "state"]).loc[("true", "S1"), "median"] > 0.6
    result = classify(bins, even_chromosomes(list(truth.chromosomes)))
    assert result.confusion.sum() == (bins.chromosomes == "chr2").sum()
    assert result.accuracy > 0.95 > result.largest_class
    assert classify(replace(bins, marks=bins.marks[["false"]]), ["chr2"]).accuracy < 0.7
    with pytest.raises(InputError, match="labels do not match"):
        marked_bins([replace(truth, beta=-np.inf)], [marks])


def test_agreement_with_other_labels(truth):
    named = replace(truth, orientation=np.array([1, -1]))
    labels = np.where(truth.filled[:, 0] > 0.5, "A1", "B3")
    labels[:90] = ""
    table, scores = agreement(named, labels)
    assert scores == {"bins": truth.usable[90:].sum(), "adjusted_rand": 1, "same_compartment": 1}
    assert table.set_index("label").loc["A1", "B"] == 0


@pytest.mark.parametrize("scenario", ["within_cells", "between_cells"])
def test_cells_are_assigned_to_the_scenario_that_made_them(truth, contacts, dense, scenario):
    """The cells are drawn from the model itself, not from the profiles that score them."""
    rng, own = np.random.default_rng(0), truth.extents["chr1"]
    groups = groups_by_state(truth, "chr1", (0, 1), 0.8)
    cells = []
    for number in range(200):
        states = truth.state_probabilities.copy()
        if scenario == "between_cells":
            states[own][groups[2]] = np.eye(2)[number % 2]
        shares = np.triu(np.nan_to_num(dense(replace(truth, state_probabilities=states))[own, own]))
        cells.append((str(number), sparse.coo_array(rng.poisson(1000 * shares / shares.sum()))))
    tests = mixing(profiles(contacts, "chr1", groups, 50_000), cells).tests()
    assert tests["median/within_cells"] > 0 > tests["median/between_cells"]
    assert tests["p_value/between_below_within"] < 1e-20
    assert (tests["median/data"] > 0) == (scenario == "within_cells")


def test_two_states_follow_the_first_eigenvector(shared, quick):
    import cooler
    import cooltools

    path = shared / "data/bulk/GM12878_primary.hg19.chr22.50kb.cool"
    vectors: pd.DataFrame = cooltools.eigs_cis(cooler.Cooler(str(path)), n_eigs=1)[1]
    fit = solve(Problem(open_contacts(path), 2, quick))
    assert np.abs(correlations(fit.state_probabilities, vectors["E1"].to_numpy())).min() > 0.85
    other = solve(Problem(open_contacts(str(path).replace("primary", "replicate")), 2, quick))
    assert state_error(other.state_probabilities, fit.state_probabilities) < 0.05


@pytest.mark.slow
def test_the_default_predicts_held_out_reads_better_than_the_paper(shared):
    problem = Problem(open_contacts(shared / "data/human_chr20/GM12878.chr20.25kb.cool"))
    ours, paper = (down_sampling(p, [0.005]) for p in (problem, replace(problem, settings=PAPER)))
    assert (ours["held_out"] > paper["held_out"]).all()
