import cooler
import numpy as np
import pybigtools
import pytest

from genofold.contacts.targets import to_frequency
from genofold.errors import InputError
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome
from genofold.genome.signals import read_signal
from genofold.workflows.predict import predict


@pytest.fixture
def run(trained, tmp_path):
    def run(region, genome=trained / "genome.fa", **options):
        predict(trained / "model", genome, tmp_path, region, **options)
        return dict(np.load(tmp_path / "maps.npz"))

    return run


def stored(folder, name, size):
    return cooler.Cooler(f"{folder}/{name}.mcool::/resolutions/{size}").matrix()[:]


def test_coolers_hold_the_arrays(run, trained, tmp_path):
    shown = {"contacts": trained / "contacts.mcool", "genes": trained / "planted.bed"}
    result = run("chr2:400-6800", zoom=2_000, tracks=[trained / "peaks.tss.bed"], **shown)
    assert result["maps"].shape == (3, 16, 16) and result["starts"].tolist() == [400, 400, 1_200]
    assert result["bin_sizes"].tolist() == [400, 200, 100]
    for level, (start, size) in enumerate(zip(result["starts"], result["bin_sizes"], strict=True)):
        bins, kept = slice(start // size, start // size + 16), ~result["masked"][level]
        log_fold = np.where(np.outer(kept, kept), result["maps"][level], np.nan)
        frequency = to_frequency(log_fold, result["expected"][level])
        for name, wanted in (("log_fold", log_fold), ("frequency", frequency)):
            np.testing.assert_allclose(stored(tmp_path, name, size)[bins, bins], wanted, atol=1e-6)


def test_a_short_region_is_centred_and_picks_its_stage(run):
    assert run("chr2:3,001-3,101")["starts"].tolist() == [3_051 - 800]
    assert run("chr2")["bin_sizes"].tolist() == [800, 400]
    first, second = (run("chr2:0-1600", cell_type=name)["maps"] for name in (None, "type_b"))
    assert not np.allclose(first, second)


def test_a_short_record_is_padded_and_masked(run, tmp_path):
    (tmp_path / "one.fa").write_text(">plasmid\n" + "ACGGT" * 200)
    result = run(None, tmp_path / "one.fa")
    assert result["starts"].tolist() == [0]
    assert result["masked"][0].tolist() == [False] * 10 + [True] * 6
    assert stored(tmp_path, "log_fold", 100).shape == (10, 10)


@pytest.mark.parametrize("stage", [1, 2, 3])
def test_a_whole_chromosome_is_stitched(run, trained, tmp_path, stage):
    sizes = run("chr2", stage=stage, tile=stage == 3)["bin_sizes"]
    for size in sizes:
        frequency = stored(tmp_path, "frequency", size)
        assert len(frequency) == -(-Genome(trained / "genome.fa").lengths["chr2"] // size)
        near = np.diagonal(frequency, 4)
        assert np.isfinite(near).mean() > 0.6 and np.nanmin(near) > 0
    if stage == 1:  # only the first window holds the first bins
        stitched = stored(tmp_path, "log_fold", 100)[:8, :16]
        first = run("chr2:0-1600")["maps"][0, :8]
        np.testing.assert_allclose(stitched, np.where(np.isnan(stitched), np.nan, first), atol=1e-5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"stage": 4}, "no stage 4"),
        ({"cell_type": "liver"}, "it has type_a, type_b"),
        ({"zoom": 5_000}, "outside"),
        ({"device": "tpu"}, "not available"),
        ({"precision": "bf16"}, "not one of"),
    ],
)
def test_bad_requests_name_their_fault(run, options, cause):
    with pytest.raises(InputError, match=cause):
        run("chr2:0-1600", **options)


def test_bigwig_values_follow_the_window(tmp_path):
    pybigtools.open(str(tmp_path / "a.bw"), "w").write(
        {"1": 100}, [("1", 0, 15, 2.0), ("1", 15, 20, 4.0)]
    )
    signal, window = read_signal(tmp_path / "a.bw", {"chr1": 100}), Interval("chr1", 0, 30, True)
    np.testing.assert_array_equal(signal.on(Haplotype.of(window), 10), [np.nan, 3, 2])
