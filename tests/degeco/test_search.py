from dataclasses import replace
from functools import partialmethod

import numpy as np
import pytest

from genofold.contacts.subset import select_chromosomes
from genofold.degeco import kernel
from genofold.degeco.convention import most_mixed, transformed
from genofold.degeco.fit import Fit
from genofold.degeco.generate import sample_map
from genofold.degeco.labels import arm_like, state_error
from genofold.degeco.pixels import Pixels
from genofold.degeco.planted import planted_fit
from genofold.degeco.problem import Problem
from genofold.degeco.search import Search, solve
from genofold.degeco.settings import PAPER, Settings
from genofold.errors import InputError
from genofold.genome.intervals import Interval


@pytest.fixture(scope="module")
def fit(truth, contacts, quick):
    return solve(Problem(contacts, 2, quick, truth.state_probabilities[:, 0]))


def test_planted_parameters_come_back(truth, fit, dense):
    assert fit.names == ["A", "B"]
    assert np.array_equal(fit.usable, truth.usable)
    assert np.nanmean(np.abs(fit.state_probabilities - truth.state_probabilities)) < 0.04
    np.testing.assert_allclose(fit.cis_weights, truth.cis_weights, atol=0.04)
    np.testing.assert_allclose(fit.trans_weights, truth.trans_weights, atol=0.04)
    ratios = dense(fit) / dense(replace(truth, min_distance=2))
    assert np.nanmedian(np.abs(np.log(ratios))) < 0.03


def test_four_states_come_back_through_coarse_levels():
    rng = np.random.default_rng(2)
    truth = planted_fit({"a": 3_000_000, "b": 1_000_000}, 10_000, 4, rng)
    settings = Settings(spectral_starts=1, random_starts=1, keep=1, coarse=(40_000, 20_000))
    problem = Problem(sample_map(truth, 3_000_000, rng), 4, settings)
    assert [level.resolution for level in problem.levels] == [40_000, 20_000, 10_000]
    found = solve(problem).state_probabilities
    assert state_error(found, truth.state_probabilities, linear=True) < 0.02


def test_other_starts_report_the_same_numbers(truth, contacts, fit):
    settings = Settings(spectral_starts=0, random_starts=3, keep=1)
    other = solve(Problem(contacts, 2, settings, truth.state_probabilities[:, 0], seed=5))
    np.testing.assert_allclose(other.state_probabilities, fit.state_probabilities, atol=5e-3)


def test_the_operations_that_a_gpu_runs_find_the_same_fit(truth, contacts, quick, fit, monkeypatch):
    monkeypatch.setattr(Pixels, "log_products", partialmethod(Pixels.log_products, stock=True))
    monkeypatch.delattr(kernel, "log_products")
    other = solve(Problem(contacts, 2, quick, truth.state_probabilities[:, 0]))
    np.testing.assert_allclose(other.state_probabilities, fit.state_probabilities, atol=5e-3)


def test_the_convention_undoes_a_change_of_basis():
    truth = planted_fit({"a": 3_000_000}, 10_000, 3, np.random.default_rng(0))
    states = 0.7 * truth.state_probabilities[truth.usable] + 0.1
    spread = 1.15 * np.eye(3) - 0.05
    weights = np.diag([0.2, 0.3, 0.5]) + 0.01
    results = []
    for own, matrix in ((states, weights), (states @ spread, transformed(weights, spread))):
        mixing = most_mixed(own, [(matrix, "symmetric")])
        results.append(own @ mixing)
        modelled = results[-1] @ transformed(matrix, mixing) @ results[-1].T
        np.testing.assert_allclose(modelled, states @ weights @ states.T)
    np.testing.assert_allclose(*results, atol=1e-3)


def test_balanced_values_and_the_power_law(contacts):
    found = solve(Problem(contacts, 2, replace(PAPER, spectral_starts=1, random_starts=0)))
    assert found.alpha == pytest.approx(-1, abs=0.01)
    np.testing.assert_allclose(found.biases, 1 / contacts.weights)


@pytest.mark.parametrize("cis", ["diagonal", "identity"])
@pytest.mark.parametrize("trans", ["symmetric", "tied"])
def test_affinities_keep_their_shape(contacts, quick, cis, trans):
    found = solve(Problem(contacts, 2, replace(quick, cis_shape=cis, trans_shape=trans)))
    assert found.cis_weights[0, 1] == 0
    assert np.allclose(found.cis_weights.diagonal(), 0.5) == (cis == "identity")
    assert np.allclose(found.cis_weights, found.trans_weights) == (trans == "tied")


@pytest.mark.parametrize("change", [{"pairs": "trans"}, {"biases": "coverage"}])
def test_other_data_finds_the_states_too(truth, contacts, quick, change):
    found = solve(Problem(contacts, 2, replace(quick, **change)))
    assert list(found.affinities) == (["trans"] if "pairs" in change else ["cis", "trans"])
    assert state_error(found.state_probabilities, truth.state_probabilities, linear=True) < 0.08


def test_the_track_matches_labels_where_no_contact_does(truth, contacts):
    settings = Settings(pairs="cis", spectral_starts=1, random_starts=0)
    track = truth.state_probabilities[:, 0]
    for seed in range(4):
        problem = Problem(contacts, 2, settings, track, seed=seed)
        assert np.nanmean(np.abs(solve(problem).state_probabilities[:, 0] - track)) < 0.06
    assert problem.unmatched_chromosomes() == []
    assert replace(problem, track=None).unmatched_chromosomes() == ["chr2", "chr3"]


def test_trans_contacts_put_a_swapped_chromosome_right(truth, contacts, quick):
    states, own = truth.state_probabilities.copy(), truth.extents["chr2"]
    states[own] = states[own, ::-1]
    found = solve(Problem(contacts, 2, quick, start=[replace(truth, state_probabilities=states)]))
    assert state_error(found.state_probabilities, truth.state_probabilities) < 0.04


def test_regions_leave_out_the_pairs_between_them(contacts, quick, dense):
    arms = [Interval("chr1", 0, 400_000), Interval("chr1", 450_000, 900_000)]
    problem = Problem(contacts, 2, quick, regions=[*arms, Interval("chr2", 0, 595_000)])
    found = solve(problem)
    modelled = np.isfinite(dense(found))
    assert not found.usable[40:45].any() and not found.usable[150:].any()
    assert not modelled[:40, 45:90].any() and modelled[:40, 90:150].any()
    assert problem.observed.totals.reads == dense(contacts)[modelled].sum() / 2


@pytest.mark.parametrize("part", ["states", "cis_weights", "trans_weights", "decay", "beta"])
def test_a_fixed_part_keeps_its_value(truth, contacts, quick, part):
    start = replace(truth, decay=truth.decay**1.2, beta=truth.beta + 0.5)
    found = solve(Problem(contacts, 2, replace(quick, fixed=(part,)), start=[start]))
    if part in ("states", "cis_weights", "trans_weights"):
        assert not np.allclose(found.decay, start.decay, rtol=0.1)
    name = "state_probabilities" if part == "states" else part
    np.testing.assert_allclose(getattr(found, name), getattr(start, name), atol=1e-9)


def test_fixed_affinities_apply_to_other_chromosomes(truth, contacts, quick):
    other = select_chromosomes(contacts, ["chr2"]).renamed({"chr2": "new"})
    start = replace(truth, orientation=np.array([1, -1]))
    found = solve(Problem(other, 2, replace(quick, fixed=("cis_weights",)), start=[start]))
    assert found.names == ["S1", "S2"]
    np.testing.assert_allclose(found.cis_weights, truth.cis_weights, atol=1e-9)


def test_a_restored_search_ends_where_an_unbroken_one_does(contacts):
    problem = Problem(contacts, 2, Settings(spectral_starts=1, random_starts=1, coarse=(20_000,)))
    search = Search(problem)
    while not search.done:
        search.step()
        state, search = search.state(), Search(problem)
        search.restore(state)
    expected = solve(problem).state_probabilities
    np.testing.assert_array_equal(search.result().state_probabilities, expected)


def test_a_state_that_follows_the_arms_is_flagged(truth):
    states = np.tile(truth.filled[:90], (3, 1))[: len(truth.biases)]
    assert arm_like(replace(truth, state_probabilities=states)) == {}
    states[:90] = np.where(np.arange(90)[:, None] < 35, [0.8, 0.2], [0.2, 0.8])
    assert arm_like(replace(truth, state_probabilities=states)) == {"S1": ["chr1"], "S2": ["chr1"]}


def test_a_fit_survives_its_file(fit, tmp_path):
    fit.save(tmp_path / "fit.npz")
    loaded = Fit.load(tmp_path)
    for name in Fit.__dataclass_fields__:
        np.testing.assert_equal(getattr(loaded, name), getattr(fit, name))
    np.savez(tmp_path / "newer.npz", **dict(np.load(tmp_path / "fit.npz"), format_version=2))
    (tmp_path / "cut.npz").write_bytes((tmp_path / "fit.npz").read_bytes()[:500])
    for name in ("newer.npz", "cut.npz"):
        with pytest.raises(InputError, match="not a fit that this version reads"):
            Fit.load(tmp_path / name)


def test_impossible_problems_are_refused(truth, contacts):
    alone, overlapping = select_chromosomes(contacts, ["1"]), [Interval("chr1", 0, 50_000)] * 2
    faults = {
        "needs contacts between chromosomes": lambda: Problem(alone, 2, Settings(pairs="both")),
        "no cis contact is left": lambda: Problem(contacts, 2, Settings(min_distance=10**7)),
        "needs one fit to start from": lambda: Problem(contacts, 2, Settings(fixed=("decay",))),
        "has 2 states, not 3": lambda: Problem(contacts, 3, start=[truth]),
        "overlaps another": lambda: Problem(contacts, regions=overlapping),
        "is constant": lambda: Problem(contacts, track=np.ones(len(contacts.weights))),
        "states must be 1 to 32": lambda: Problem(contacts, 500),
        "prior must not be negative": lambda: Problem(contacts, 2, Settings(prior=-1)),
    }
    for message, build in faults.items():
        with pytest.raises(InputError, match=message):
            solve(build())
