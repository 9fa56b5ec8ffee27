from itertools import combinations

import cooler
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import toeplitz

from genofold.contacts.coarsegrain import coarsegrain
from genofold.contacts.expected import Expected, expected_curve, mean_contacts
from genofold.contacts.read import open_contacts
from genofold.contacts.targets import Recipe, Targets, View, to_frequency, to_log_fold
from genofold.genome.haplotype import Gap, Haplotype
from genofold.genome.intervals import Interval

cooltools = pytest.importorskip("cooltools")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def cooltools_coarsegrain(balanced, counts):
    side = max(counts.shape)
    pad = [(0, side - size) for size in counts.shape]
    square = [np.pad(m.astype(float), pad, constant_values=np.nan) for m in (balanced, counts)]
    smooth = cooltools.lib.numutils.adaptive_coarsegrain(*square, cutoff=5, max_levels=12)
    return smooth[: counts.shape[0], : counts.shape[1]]


@pytest.fixture(scope="module")
def g1(shared):
    return shared / "data/yeast/G1.2kb.cool"


@pytest.fixture(scope="module")
def targets(g1):
    contacts = open_contacts(g1, trans=True)
    return Targets(contacts, expected_curve(contacts, 1_600_000, False), Recipe())


@given(st.integers(1, 70), st.integers(1, 70), st.floats(0.01, 30), st.integers(0, 99))
def test_coarsegraining_equals_cooltools(height, width, depth, seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(depth, (height, width)).astype(np.float32)
    rows, columns = (
        np.where(rng.random(size) < 0.1, np.nan, rng.uniform(0.5, 2, size))
        for size in (height, width)
    )
    balanced = counts * np.outer(rows, columns)
    wanted = cooltools_coarsegrain(balanced, counts) if max(height, width) > 8 else balanced
    np.testing.assert_allclose(coarsegrain(counts, rows, columns, 5, 12, 8), wanted, rtol=1e-5)


def test_expected_equals_cooltools(g1, targets):
    clr, ours = cooler.Cooler(str(g1)), mean_contacts(targets.contacts)
    cis = cooltools.expected_cis(clr, ignore_diags=0, smooth=False, aggregate_smoothed=False)
    pooled = cis.groupby("dist")[["balanced.sum", "n_valid"]].sum()
    np.testing.assert_allclose(ours.cis, pooled["balanced.sum"] / pooled["n_valid"], rtol=1e-9)
    trans = cooltools.expected_trans(clr)
    assert ours.trans == pytest.approx(trans["balanced.sum"].sum() / trans["n_valid"].sum())


def test_the_curve_is_raw_then_smooth(shared):
    contacts = open_contacts(shared / "data/human_chr20/GM12878.chr20.25kb.cool")
    raw, curve = mean_contacts(contacts).cis, expected_curve(contacts, 1_600_000, False).cis
    np.testing.assert_allclose(curve[:64], raw[:64])
    np.testing.assert_allclose(curve[64:1000], raw[64:1000], rtol=0.1)
    assert np.diff(np.log(curve[64:2000])).std() < np.diff(np.log(raw[64:2000])).std() / 2
    assert (np.diff(expected_curve(contacts, 1_600_000, True).cis) <= 0).all()


def test_targets_follow_the_papers_recipe(g1, targets):
    clr, region = cooler.Cooler(str(g1)), ("chrIV", 100_000, 900_000)
    fine = cooltools_coarsegrain(*(clr.matrix(balance=b).fetch(region) for b in (True, False)))
    blocks = fine[40:240, 40:240].reshape(50, 4, 50, 4)
    expected = toeplitz(targets.expected.cis[:200]).reshape(50, 4, 50, 4).mean((1, 3))
    wanted = np.log((np.nanmean(blocks, (1, 3)) + expected.min()) / (expected + expected.min()))
    window, views = Haplotype.of(Interval(*region)), [View(80_000, 8_000, 50)]
    np.testing.assert_allclose(targets.log_fold(window, views)[0], wanted, atol=1e-5)
    sparse = np.isnan(blocks).mean((1, 3)) > 0.25
    assert (sparse & np.isfinite(wanted)).any()
    np.testing.assert_array_equal(np.isnan(targets.log_fold(window, views, strict=True)[0]), sparse)


def test_stranded_molecules_give_their_trans_blocks(g1, targets):
    a, b = Interval("chrV", 20_000, 220_000, reverse=True), Interval("chrII", 0, 120_000)
    window = Haplotype(((a,), (b, Gap(8_000))))
    observed = targets.observed(window)
    matrices = (cooler.Cooler(str(g1)).matrix(balance=flag) for flag in (True, False))
    blocks = (m.fetch(("chrV", a.start, a.end), ("chrII", 0, b.end)) for m in matrices)
    np.testing.assert_allclose(observed[:100, 100:160], cooltools_coarsegrain(*blocks)[::-1], 1e-5)
    np.testing.assert_allclose(observed, observed.T, rtol=1e-5)
    np.testing.assert_allclose(targets.observed(window.flipped()), observed[::-1, ::-1], rtol=1e-5)
    np.testing.assert_array_equal(np.isnan(targets.weights(window)), np.isnan(observed).all(0))
    assert np.isnan(observed[160:]).all()


def test_two_molecules_of_one_chromosome_have_no_observed_trans(targets):
    window = Haplotype(((Interval("chrV", 0, 40_000),), (Interval("chrV", 40_000, 80_000),)))
    assert np.isnan(targets.observed(window)[:20, 20:]).all()


@given(st.lists(st.integers(1, 40), min_size=1, max_size=4), st.sampled_from([1, 2, 8]))
def test_background_is_the_block_mean_of_the_expected_matrix(lengths, factor):
    lengths = [*lengths[:-1], lengths[-1] + -sum(lengths) % factor]
    curve, size = 1 / np.arange(1, 31), sum(lengths)
    dense = toeplitz(np.pad(curve, (0, size), "edge")[:size])
    molecule = np.repeat(np.arange(len(lengths)), lengths)
    for a, b in combinations(range(len(lengths)), 2):
        dense[np.ix_(molecule == a, molecule == b)] = dense[
            np.ix_(molecule == b, molecule == a)
        ] = 1e-3
    window = Haplotype(tuple((Gap(10 * length),) for length in lengths))
    wanted = dense.reshape(size // factor, factor, -1, factor).mean((1, 3))
    np.testing.assert_allclose(Expected(10, curve, 1e-3).background(window, 10 * factor), wanted)


def test_frequency_inverts_log_fold():
    frequency, background = np.random.default_rng(0).random((2, 3, 5, 5))
    np.testing.assert_allclose(
        to_frequency(to_log_fold(frequency, background), background), frequency
    )
