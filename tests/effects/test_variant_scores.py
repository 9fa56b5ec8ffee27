import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from genofold.effects.scores import compare_with_measured, gene_changes, insulation, level_scores
from genofold.effects.variants import moved, score_allele
from genofold.genome.annotations import lift, read_bed
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome, fasta_record
from genofold.genome.variants.events import read_variants
from genofold.orca.model import load_model
from genofold.orca.predictor import Prediction, Predictor
from genofold.orca.windows import place
from genofold.simulate.folding import CONDITIONS, cis_intensity


@pytest.fixture(scope="module")
def genome(trained):
    return Genome(trained / "genome.fa")


def allele(text, genome):
    return read_variants(text, genome)[0].allele


@pytest.mark.parametrize("stage", [1, 2, 3])
@settings(max_examples=8)
@given(
    kind=st.sampled_from(["del", "dup", "inv", "cn3", "ins", "junction"]),
    start=st.integers(100, 5_000),
    size=st.integers(1, 1_900),
)
def test_a_variant_predicts_as_the_edited_fasta_does(
    lively, genome, tmp_path_factory, stage, kind, start, size
):
    forms = {"ins": f"{start}:{'GATC' * (size // 8 + 1)}", "junction": f"{start}-:chr1:{size}-"}
    variant = allele(f"{kind}:chr1:" + forms.get(kind, f"{start}-{start + size}"), genome)
    model, path = load_model(lively), tmp_path_factory.mktemp("edited") / "genome.fa"
    sequences = {c: genome.fetch(Interval(c, 0, n)) for c, n in genome.lengths.items()}
    sequences["chr1"] = variant.haplotype.bases(genome)
    path.write_text("".join(fasta_record(*record) for record in sequences.items()))
    afresh = Predictor(model, Genome(path), stage)
    for comparison in score_allele(Predictor(model, genome, stage), variant).comparisons:
        point, geometry = comparison.alternate.point, afresh.geometry
        placement = place(
            Interval("chr1", point, point + 1), geometry, stage, afresh.genome.lengths
        )
        wanted = afresh.predict(placement.window, placement.zoom(geometry, stage, point)).maps
        found = comparison.alternate.prediction.maps
        np.testing.assert_allclose(found, wanted, atol=1e-4 * np.abs(wanted).max())


class Positional(Predictor):
    """A toy whose log fold depends only on where in the reference two bins come from."""

    def predict(self, window, views):
        position = np.concatenate(
            [
                np.arange(s.start, s.end)[:: -1 if s.reverse else 1] + 0.5
                if isinstance(s, Interval)
                else np.zeros(len(s))
                for _, _, s in window.placed()
            ]
        )
        rows = [position[v.start : v.end][v.bin_size // 2 :: v.bin_size] / 1e3 for v in views]
        maps = np.array([[row[:, None] + row] for row in rows])
        return Prediction(window, views, maps, np.ones_like(maps), np.zeros(maps.shape[::2]))

    def remember_last(self):
        pass


@pytest.mark.parametrize(
    "text",
    [
        "del:1:3300-3437",
        "dup:1:3300-3650",
        "inv:1:3300-3777",
        "ins:1:3500:" + "A" * 230,
        "1:3500:N>C",
    ],
)
def test_a_shift_is_not_an_effect(lively, genome, text):
    predictor = Positional(load_model(lively), genome, 2)
    for comparison in score_allele(predictor, allele(text, genome)).comparisons:
        for level in comparison.levels:
            change = (level.alternate - level.reference)[2:-2, 2:-2]
            # New bases have no position in the toy, and neither has a bin centred on one.
            kept = np.abs(np.diagonal(change)) < 1
            assert kept.mean() > 0.7 and np.nanmax(np.abs(change[kept][:, kept])) < 0.01


@pytest.mark.parametrize("stage", [1, 2, 3])
@pytest.mark.parametrize(
    "text", ["del:1:0-3000", "junction:3:350+:2:4000-", "junction:1:900+:2:5000+"]
)
def test_each_flank_is_compared_whole_near_a_molecules_end(lively, genome, stage, text):
    predictor = Predictor(load_model(lively), genome, stage)
    for level in score_allele(predictor, allele(text, genome)).comparisons[0].levels:
        within = (level.origins.chrom[:, None] == level.origins.chrom) & np.isfinite(
            level.alternate
        )
        assert np.isfinite(level.reference[within]).mean() > 0.85


def test_scores_follow_their_definitions(lively, genome):
    predictor = Predictor(load_model(lively), genome, 1)
    comparison = score_allele(predictor, allele("junction:1:3000+:2:4000-", genome)).comparisons[0]
    (level,), (left, right) = comparison.levels, comparison.references
    alternate, reference = comparison.alternate.prediction.maps[0, 0], np.zeros((16, 16))
    reference[:8, :8] = left.prediction.maps[0, 0, :8, :8]
    reference[8:, 8:] = right.prediction.maps[0, 0, 8:, 8:]
    scores, shared = level_scores(level), (reference != 0) & np.isfinite(level.alternate)
    difference = np.where(np.isfinite(level.alternate), alternate - reference, np.nan)
    assert scores["mse"] == pytest.approx(np.nanmean(difference**2))
    assert scores["impact"] == pytest.approx(np.nanmean(np.abs(difference[7:9])))
    assert scores["spearman"] == pytest.approx(
        stats.spearmanr(alternate[shared], reference[shared])[0], abs=1e-3
    )
    assert np.isnan(scores["insulation"]) and scores["gained"] > 0
    genes = pd.DataFrame(
        [
            ("chr1", 2900, 2950, "near", "+"),
            ("chr1", 10, 20, "far", "+"),
            ("chr2", 4000, 4800, "new", "-"),
        ],
        columns=["chrom", "start", "end", "name", "strand"],
    )
    changes = {change.gene: change for change in gene_changes(comparison, genes)}
    assert set(changes) == {"near", "new"}
    assert changes["near"].change == pytest.approx(np.nanmean(np.abs(difference[7])))


def test_insulation_is_within_less_between():
    domains = np.kron([[1.0, -1], [-1, 3]], np.ones((10, 10)))
    assert insulation(domains, 10) == 3


def test_the_label_flipping_test():
    same = compare_with_measured([1, 2, -3, 4, np.nan], [2, 4, -6, 8, 1])
    assert (same.cosine, same.sites) == (pytest.approx(1), 4)
    assert same.p_value == pytest.approx(1 / 16, rel=0.05)
    assert compare_with_measured([1, 2], [-1, -2]).p_value == 1


@given(st.integers(0, 99))
def test_controls_match_in_kind_and_size(genome, seed):
    control = moved(allele("inv:1:3000-3500", genome), genome.lengths, np.random.default_rng(seed))
    _, middle, _ = control.haplotype.molecules[0]
    assert len(middle) == 500 and control == allele(f"inv:{middle.flipped()}", genome)


@pytest.mark.slow
@pytest.mark.parametrize("stage", [1, 2])
@pytest.mark.parametrize("kind", ["del", "inv"])
def test_planted_anchors_outrank_neutral_variants(demo, kind, stage):
    genome = Genome(demo / "genome.fa")
    predictor, planted = (
        Predictor(load_model(demo), genome, stage),
        read_bed(demo / "planted.bed", genome.lengths),
    )
    rng, scores, signs = np.random.default_rng(0), {True: [], False: []}, []
    for chrom in ("chr2", "chr3", "chr4", "chr5"):
        own = planted[(planted["chrom"] == chrom) & (planted["name"] != "at_rich")]
        anchors = own.loc[own["name"] == "loop_anchor", "start"].to_numpy() - 23
        for start in [*anchors[anchors > 0], *rng.integers(1, genome.lengths[chrom] - 61, 60)]:
            hit = own.loc[(own["start"] < start + 60) & (own["end"] > start), "name"].tolist()
            if hit not in ([], ["loop_anchor"]) or (hit and start not in anchors):
                continue
            variant = allele(f"{kind}:{chrom}:{start}-{start + 60}", genome)
            effect = score_allele(predictor, variant)
            scores[bool(hit)].append(effect.scores["score"])
            if hit:
                signs.append(agreement(effect.comparisons[0], planted))
    auroc = roc_auc_score(
        np.repeat([1, 0], [len(scores[True]), len(scores[False])]), scores[True] + scores[False]
    )
    medians = {anchor: round(np.median(values), 4) for anchor, values in scores.items()}
    print(kind, stage, f"AUROC {auroc:.3f}", medians, len(scores[True]), len(scores[False]))
    print(f"signs agree in {np.nanmean(signs):.3f} of strong pixels")
    assert auroc >= 0.9 and np.nanmean(signs) >= 0.8


def agreement(comparison, planted):
    """Among pixels that the simulator's rules change by 0.2 or more, the share with that sign."""
    level, placement = comparison.levels[-1], comparison.alternate.placement
    chrom = comparison.references[0].placement.chrom
    window = placement.window.window(level.view.start, level.view.end)
    after = lift(planted, window)
    # The same layout, with the anchor where and as it was.
    point = comparison.alternate.point - placement.start - level.view.start
    if not 0 <= point + 30 < len(window):  # at a chromosome's very end
        return np.nan
    anchors = planted[(planted["chrom"] == chrom) & (planted["name"] == "loop_anchor")]
    anchor = anchors[anchors["start"] == comparison.alternate.point + 23].assign(
        start=point + 23, end=point + 37
    )
    others = after[(after["name"] != "loop_anchor") | ~after["start"].between(point, point + 30)]
    maps = (
        cis_intensity(elements, level.view.bins, level.view.bin_size, CONDITIONS[0])
        for elements in (after, pd.concat([others, anchor]))
    )
    truth = np.log(next(maps) / next(maps))
    strong = (np.abs(truth) >= 0.2) & np.isfinite(level.reference)
    return (
        np.mean(np.sign(level.difference[strong]) == np.sign(truth[strong]))
        if strong.any()
        else np.nan
    )
