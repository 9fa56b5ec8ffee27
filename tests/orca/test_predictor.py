import json
import shutil
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from genofold.errors import InputError
from genofold.genome.haplotype import Bases, Gap, Haplotype
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome
from genofold.orca.geometry import Geometry
from genofold.orca.model import load_model
from genofold.orca.predictor import Predictor
from genofold.orca.tiling import tiles
from genofold.orca.windows import place, window_start

PAPER = Geometry()
HUMAN = {"chr2": 242_193_529, "chr1": 248_956_422, "chr9": 138_394_717}


@pytest.fixture(scope="module")
def parts(trained, lively):
    return load_model(lively), Genome(trained / "genome.fa")


def test_the_reverse_complement_gives_the_flipped_maps(parts):
    predictor = Predictor(*parts, 3)
    window = Haplotype(((Interval("chr1", 0, 4_000),), (Interval("chr2", 0, 7_000), Gap(1_800))))
    forward = predictor.predict(window, predictor.geometry.views(3, [1]))
    reverse = predictor.predict(window.flipped(), predictor.geometry.views(3, [7]))
    np.testing.assert_allclose(reverse.maps[..., ::-1, ::-1], forward.maps, atol=1e-4)
    assert forward.masked[0, -2:].all() and np.isnan(forward.shown()[0, :, -1]).all()


def test_reused_encodings_and_levels_change_nothing(parts):
    thrifty = Predictor(*parts, 2)
    thrifty.remember(Interval("chr1", 100, 6_950))
    windows = [
        Haplotype.of(Interval("chr1", 300, 6_700)),
        Haplotype.of(Interval("chr1", 350, 6_750)),
        Haplotype.of(
            Interval("chr1", 0, 3_050), Bases("ACGT" * 25), Interval("chr1", 3_300, 6_550, True)
        ),
    ]
    for window in windows:
        for offsets in ([2, 1], [2, 5], [3, 5]):
            views = thrifty.geometry.views(2, offsets)
            wanted = Predictor(*parts, 2).predict(window, views).maps
            found = thrifty.predict(window, views).maps
            np.testing.assert_allclose(found, wanted, atol=1e-4 * wanted.std())


@given(st.integers(1_000_000, 200_000_000), st.floats(0, 1))
def test_windows_keep_their_point_on_a_bin_edge(length, share):
    point = int(share * length)
    start = window_start(point, length, PAPER, 2)
    assert (point - start) % 128_000 == 0
    assert start < point < start + 32_000_000 or point in (0, length)
    if length >= 32_128_000 and 128_000 <= point <= length - 128_000:
        assert 0 <= start <= length - 32_000_000
    if 16_000_000 <= point <= length - 16_000_000:
        assert start == point - 16_000_000


def test_a_region_at_a_chromosomes_end_is_in_its_window():
    end = HUMAN["chr9"]
    assert place(Interval("chr9", 0, 2_000_000), PAPER, 2, HUMAN).start == 0
    assert place(Interval("chr9", end - 10**6, end), PAPER, 2, HUMAN).start == end - 32_000_000


def test_stage_3_fills_up_with_another_chromosome():
    for chrom, filler in (("chr9", "chr1"), ("chr1", "chr2")):
        window = place(Interval(chrom, 5, 9), PAPER, 3, HUMAN).window
        own = HUMAN[chrom] // 32_000 * 32_000
        wanted = ((Interval(chrom, 0, own),), (Interval(filler, 0, 256_000_000 - own),))
        assert window.molecules == wanted


@pytest.mark.parametrize("stage", [1, 2, 3])
@given(start=st.integers(0, 10**7), length=st.integers(1, 3 * 10**8))
def test_tiles_nest_and_cover_the_region_at_every_level(stage, start, length):
    region = Interval("a", start, start + length // (1 if stage == 3 else 7) + 1)
    plan = list(tiles(region, PAPER, stage))
    for level in range(len(PAPER.bin_sizes(stage))):
        spans = sorted({(at + views[level].start, at + views[level].end) for at, views in plan})
        starts, ends = np.array(spans).T
        assert starts[0] <= region.start and ends[-1] >= region.end
        assert (starts[1:] <= (starts + ends)[:-1] / 2).all()
    for _, views in plan:
        for parent, child in pairwise(views):
            assert child in map(parent.child, range(126))


def test_a_model_reads_back_as_it_was_saved(parts, tmp_path):
    model = parts[0]
    model.save(tmp_path)
    loaded = load_model(tmp_path)
    assert (loaded.blueprint, loaded.provenance) == (model.blueprint, model.provenance)
    torch.testing.assert_close(
        loaded.network.state_dict(), model.network.state_dict(), atol=0, rtol=0
    )
    np.testing.assert_array_equal(loaded.expected[3][2].cis, model.expected[3][2].cis)
    assert loaded.expected[3][2].trans == model.expected[3][2].trans


def test_damaged_and_newer_models_are_refused(trained, tmp_path):
    folder = shutil.copytree(trained / "model", tmp_path / "copy")
    weights, card = next(folder.glob("weights.*")), folder / "model.json"
    weights.write_bytes(weights.read_bytes()[:-4] + b"\1\2\3\4")
    with pytest.raises(InputError, match="damaged"):
        load_model(folder)
    card.write_text(json.dumps(json.loads(card.read_text()) | {"format_version": 2}))
    with pytest.raises(InputError, match="newer genofold"):
        load_model(folder)
