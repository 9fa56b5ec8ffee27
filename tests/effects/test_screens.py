import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from genofold.effects.enrichment import Sites, motif_enrichment, overlap_enrichment
from genofold.effects.mutagenesis import Design, Mutagenesis
from genofold.effects.scanner import Scanner
from genofold.effects.swaps import Axis, Insert, composition, usable_sources
from genofold.errors import InputError
from genofold.genome.annotations import read_bed
from genofold.genome.haplotype import Bases, Haplotype
from genofold.genome.intervals import Interval
from genofold.genome.motifs import read_motifs
from genofold.genome.sequence import Genome, to_letters
from genofold.orca.deployment import Deployment
from genofold.orca.fused import FusedEncoder
from genofold.orca.geometry import Geometry
from genofold.orca.incremental import IncrementalEncoder
from genofold.orca.network import Blueprint


@pytest.fixture(scope="module")
def genome(trained):
    return Genome(trained / "genome.fa")


def mutate(codes, mutant):
    codes = codes.copy()
    for start, new in mutant:
        codes[start : start + len(new)] = new
    return codes


def runs(rng, starts, size=10):
    return [(start, rng.integers(5, size=size, dtype=np.uint8)) for start in starts]


@pytest.mark.parametrize("cpu_kernels", [True, False])
@settings(max_examples=10)
@given(st.sampled_from([3, 20, 150]), st.integers(0, 999))
def test_incremental_encoding_equals_a_full_pass(random_network, cpu_kernels, bins, seed):
    geometry = Geometry((4, 5), (48, 48, 8), 9, 8, (1, 1), (20, 20, 20))
    encoder, rng = (
        random_network(Blueprint(geometry, stages=())).encoder(1),
        np.random.default_rng(seed),
    )
    codes, last = rng.integers(4, size=20 * bins, dtype=np.uint8), 20 * bins - 10
    near = int(rng.integers(last - 30))
    mutants = [
        runs(rng, at) for at in ([0, last], [], [near + 10, near, near + 27], [last], [0], [17])
    ]
    found = IncrementalEncoder(FusedEncoder(encoder, cpu_kernels), torch.from_numpy(codes))(mutants)
    wanted = encoder(torch.from_numpy(np.stack([mutate(codes, m) for m in mutants]))).detach()
    torch.testing.assert_close(found, wanted[:, :, 0].mT, atol=1e-4 * wanted.std().item(), rtol=0)


@pytest.mark.parametrize(("stage", "offsets"), [(1, []), (2, []), (2, [3, 6]), (3, [2])])
@pytest.mark.parametrize("where", [0, 0.5, 1])
def test_scanned_maps_equal_full_predictions(lively, genome, stage, offsets, where):
    predictor = Deployment(lively, genome, stage).on("cpu")
    span, views = predictor.geometry.span(stage), predictor.geometry.views(stage, offsets)
    window, start = Haplotype.of(Interval("chr1", 50, 50 + span)), int(where * (span - 300))
    rng = np.random.default_rng(0)
    mutants = [runs(rng, [start, start + 10, start + 290]), runs(rng, [start], 300)]
    found = Scanner(predictor, window, views, start, start + 300, True).maps(mutants)
    for maps, mutant in zip(found, mutants, strict=True):
        edited = Haplotype.of(Bases(to_letters(mutate(window.bases(genome), mutant))))
        wanted = predictor.predict(edited, views).maps[-1]
        np.testing.assert_allclose(maps, wanted, atol=1e-4 * wanted.std())


def test_the_design_is_the_papers(lively, genome):
    deployment = Deployment(lively, genome, 1)
    deployment.geometry = Geometry()
    screen = Mutagenesis(deployment, Interval("chr1", 0, 800_000), Design(), True, 0)
    sites, replacements = screen._assign(0)
    assert sites.shape == (12_000, 20) and (sites // 4_000 == np.arange(20)).all()
    assert (np.bincount(sites.ravel()) == 3).all() and not (
        sites[:4_000] == sites[4_000:8_000]
    ).all()
    own = genome.fetch(Interval("chr1", 0, genome.lengths["chr1"]))
    shares = [np.bincount(codes[codes < 4]) / (codes < 4).sum() for codes in (own, replacements)]
    np.testing.assert_allclose(*shares, atol=0.002)


def test_a_site_scores_its_least_impact(lively, genome):
    deployment = Deployment(lively, genome, 1)
    screen = Mutagenesis(deployment, Interval("chr1", 3_000, 3_050), Design(), False, 0)
    scores = screen.scores((task, screen("cpu", task)) for task in range(len(screen)))
    (sites, replacements), network = screen._assign(0), deployment.model.network
    bases = genome.fetch(Interval("chr1", 2_200, 3_800))
    mutants = [bases, *(mutate(bases, [(820, new)]) for new in replacements[sites == 2])]
    maps = network.local(network.encoder(1)(torch.from_numpy(np.stack(mutants)))).detach()
    wanted = (maps[1:] - maps[0])[:, :, 8].abs().mean(-1).amin(0)
    np.testing.assert_allclose(scores[2], wanted, rtol=1e-2, atol=1e-6)


def test_motif_files_agree_and_scores_are_log_odds(shared):
    (jaspar,) = read_motifs(shared / "data/motifs/MA0139.1.jaspar")
    meme = {motif.name: motif for motif in read_motifs(shared / "data/motifs/jaspar2022.meme")}
    np.testing.assert_allclose(meme["MA0139.1 CTCF"].log_odds, jaspar.log_odds, atol=1e-3)
    best = jaspar.log_odds.argmax(1).astype(np.uint8)
    rows = np.stack([np.append(best, [4, 4]), np.append([0, 0], 3 - best[::-1])]).astype(np.uint8)
    np.testing.assert_allclose(jaspar.best(rows), jaspar.log_odds.max(1).sum(), rtol=1e-5)


def test_a_broken_motif_file_is_refused(tmp_path):
    (tmp_path / "a.jaspar").write_text(">x\nA [1 2]\nC [1 2]\nG [1 2]\n")
    with pytest.raises(InputError, match="x needs four"):
        read_motifs(tmp_path / "a.jaspar")


def test_enrichment_finds_what_the_top_sites_hold(trained, genome):
    sites = Sites(genome, "chr1", np.arange(0, 7_000, 10), 10)
    anchors, motifs = (
        read_bed(trained / "peaks.loop_anchor.bed", genome.lengths),
        read_motifs(trained / "motifs.jaspar"),
    )
    top = sites.overlap(anchors)
    first = motif_enrichment(sites, {"a": top}, motifs, 12).iloc[0]
    odds = sites.best_log_odds(motifs[:1])[0, ::3]
    assert first["motif"] == "loop_anchor" and first["fold"] > 5
    assert first["t"] == pytest.approx(
        stats.ttest_ind(odds[top[::3]], odds, equal_var=False)[0], rel=1e-4
    )
    (row,) = overlap_enrichment(sites, top, {"anchors": anchors}).itertuples()
    assert (row.top_share, row.other_share) == (1, 0)


def test_permutation_keeps_segments_whole(genome):
    source = Interval("chr1", 1_000, 1_320)
    before, after = (to_letters(Insert(source, size).bases(genome, 0)) for size in (0, 8))
    pieces = [sorted(text[at : at + 8] for at in range(0, 320, 8)) for text in (before, after)]
    assert before != after and pieces[0] == pieces[1]


def test_sources_with_unknown_bases_are_left_out(tmp_path):
    (tmp_path / "a.fa").write_text(">a\n" + "AT" * 60 + "N" + "G" * 279)
    genome = Genome(tmp_path / "a.fa")
    sources = usable_sources(Interval("a", 0, 400), 80, genome, 100, None)
    assert [source.start for source in sources] == [0, 240, 320]
    shares = composition(sources, genome)
    assert shares["at_content"].tolist() == [1, 0, 0] and shares["GG"].tolist() == [0, 1, 1]


def test_activity_points_toward_a():
    a = np.random.default_rng(0).random(50)
    for profiles in (np.outer(a, [1, 2, -1]), np.outer(a, [-1, -2, 1])):
        assert np.corrcoef(Axis.fit(profiles, a > 0.5).activity(profiles), a)[
            0, 1
        ] == pytest.approx(1)
