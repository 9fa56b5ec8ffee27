from dataclasses import replace

import numpy as np
import pytest
import torch

from genofold.cli.launch import configure
from genofold.errors import InputError
from genofold.genome.intervals import Interval
from genofold.orca.geometry import Geometry
from genofold.orca.model import load_model
from genofold.training.corpus import Corpus
from genofold.training.data import StageData
from genofold.training.protocols import cis_trials, trans_pixels, trans_windows
from genofold.training.settings import StageSettings
from genofold.training.splits import resolve_splits

CPU = torch.device("cpu")
SETTINGS = StageSettings(steps=1, batch_size=1, jitter=30)
LENGTHS = {"chr1": 100, "chr2": 50, "chr3": 20}


@pytest.fixture(scope="module")
def corpus(trained):
    job = configure("train", "experiment=debug", f"out={trained}", "overwrite=true").keywords
    data = replace(
        job["data"],
        validation=("chr1:2,050-4,000",),
        test=("chr2", "chr3:3000-7000"),
        stranded_tracks={"anchor": trained / "peaks.loop_anchor.bed"},
    )
    return Corpus(data, job["net"].geometry, (1, 2, 3))


def test_the_rest_of_the_genome_trains():
    splits = resolve_splits({"train": None, "test": ["1:20-30", "chr2"]}, LENGTHS, ["chr1", "chr2"])
    assert splits["train"] == (Interval("chr1", 0, 20), Interval("chr1", 30, 100))


@pytest.mark.parametrize(
    ("named", "cause"),
    [
        ({"test": ["chr9"]}, "unknown chromosome"),
        ({"test": ["chr3"]}, "no data on chr3"),
        ({"train": ["chr1"], "test": ["1:99-100"]}, "overlap"),
        ({"train": None, "test": ["chr1", "chr2"]}, "train split is empty"),
        ({"test": []}, "test split is empty"),
    ],
)
def test_bad_splits_are_refused(named, cause):
    with pytest.raises(InputError, match=cause):
        resolve_splits(named, LENGTHS, ["chr1", "chr2"])


@pytest.mark.parametrize("stage", [1, 2, 3])
def test_no_training_base_is_held_out(corpus, stage):
    windows = StageData(corpus, stage, SETTINGS).windows("train", CPU)
    held_out = corpus.splits["validation"] + corpus.splits["test"]
    draws = [windows.draw(index) for index in range(300)]
    intervals = [
        part for window, shift, _ in draws for _, part in window.shifted(shift).intervals()
    ]
    assert not any(a.overlaps(b) for a in intervals for b in held_out)
    assert {len(window) for window, _, _ in draws} == {corpus.geometry.span(stage)}
    assert {interval.reverse for interval in intervals} == {True, False}
    assert {shift for _, shift, _ in draws} <= set(range(-30, 31))
    assert len(set(intervals)) > 100
    assert (max(len(window.molecules) for window, _, _ in draws) > 1) == (stage == 3)
    assert windows.draw(7) == draws[7]


def test_labels_mark_the_motif_on_the_samples_own_strand(corpus):
    windows, found = StageData(corpus, 1, SETTINGS).windows("train", CPU), 0
    for index in range(20):
        sample = windows[index]
        assert sample.inputs.dtype == torch.uint8
        letters = "".join("ACGTN"[code] for code in sample.inputs.tolist())
        for track, motif in enumerate(["CCACTAGGTGGCAG", "CTGCCACCTAGTGG"]):
            if motif in letters:
                found += 1
                assert sample.labels[track, letters.index(motif) // 100]
    assert found > 10


def test_cached_encodings_are_the_encoders(corpus, trained, random_network):
    encoder = random_network(load_model(trained).blueprint).encoder(2)
    windows, reach = (
        StageData(corpus, 2, SETTINGS, encoder=encoder).windows("train", CPU),
        corpus.geometry.reach,
    )
    assert windows.cache.shifts == [-30, 0, 30]
    for index in range(12):
        window, shift, _ = windows.draw(index)
        bases = torch.from_numpy(window.shifted(shift).bases(corpus.genome))
        wanted = encoder(bases[None])[0, :, 0].T.detach()
        at, interval = window.intervals()[0]
        inner = slice(at // 100 + reach, (at + len(interval)) // 100 - reach)
        found = windows[index].inputs.float()
        torch.testing.assert_close(found[inner], wanted[inner], rtol=2e-3, atol=1e-3)


def test_a_blacklist_masks_bins_and_keeps_the_window(corpus, tmp_path):
    (tmp_path / "black.bed").write_text("4\t450\t460\n")
    masked = Corpus(replace(corpus.data, blacklist=tmp_path / "black.bed"), corpus.geometry, [1])
    before, after = (c.targets[1][0].contacts for c in (corpus, masked))
    changed = np.isnan(after.weights) != np.isnan(before.weights)
    assert np.flatnonzero(changed).tolist() == [after.extents["chr4"].start + 4]


def test_evaluation_tiles_as_the_paper_does():
    chr9, lengths = Interval("chr9", 0, 138_368_000), {"chr9": 138_394_717, "chr1": 248_956_422}
    trials = cis_trials(chr9, Geometry(), 2, lengths)
    assert [trial.placement.start for trial in trials] == list(range(0, 106_000_001, 500_000))
    trials = cis_trials(chr9, Geometry(), 3, lengths)
    assert sum(trial.scored[0] for trial in trials) == 1
    finest = [trial.views[-1] for trial in trials if trial.scored[-1]]
    assert np.median(np.diff([view.start for view in finest])) == 5_120_000
    assert finest[-1].end <= chr9.end
    assert {interval.chrom for _, interval in trials[0].observed.intervals()} == {"chr9"}


def test_trans_evaluation_scores_only_pairs_of_molecules():
    geometry, regions = Geometry(), [Interval(name, 0, 128_000_000) for name in "ab"]
    assert trans_windows(regions[:1], geometry, 5) == []
    for window in trans_windows(regions, geometry, 5):
        molecule = np.repeat(range(len(window.molecules)), np.diff(window.boundaries()) // 32_000)
        fine = (molecule[:, None] != molecule).reshape(250, 32, 250, 32)
        found = trans_pixels(window, geometry.views(3, [])[0])
        np.testing.assert_array_equal(found, fine.all((1, 3)))
