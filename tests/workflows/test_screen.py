import json

import numpy as np
import pandas as pd
import pybigtools
import pytest

from genofold.cli.launch import configure
from genofold.genome.sequence import Genome


def run(model, data, out, *overrides):
    inputs = (f"model={model}", f"genome={data}/genome.fa", f"out={out}")
    return configure("screen", *inputs, *overrides)()


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def test_mutagenesis_writes_its_analyses(trained, lively, tmp_path):
    pybigtools.open(str(tmp_path / "chip.bw"), "w").write(
        {"chr2": Genome(trained / "genome.fa").lengths["chr2"]}, [("chr2", 0, 500, 9.0)]
    )
    options = [
        "region=chr2:0-2005",
        "screen.method=both",
        "screen.min_score=0",
        f"screen.motifs={trained}/motifs.jaspar",
        "screen.ctcf.motif=loop_anchor",
        "screen.ctcf.within=20",
        f"screen.ctcf.signal={tmp_path}/chip.bw",
        f"contacts={trained}/contacts.mcool",
        f"annotations=[{trained}/peaks.tss.bed]",
    ]
    out = tmp_path / "out"
    table = run(lively, trained, out, *options)
    assert list(table.columns[:4]) == ["chrom", "start", "end", "score"]
    assert table["end"].max() == 2_000 and table["score"].equals(table["score_type_a"])
    values = pybigtools.open(str(out / "scores.bw")).values("chr2", 0, 2_000, fillna=None)
    np.testing.assert_allclose(values[table["start"]], table["score"], rtol=1e-6)
    assert len(pd.read_table(out / "motifs.tsv")) == 18 and metrics(out)["single_site_pearson"] > 0
    kept = pd.read_table(out / "site_motifs.tsv")
    assert kept["start"].min() >= 500 and kept["loop_anchor"].max() < 6
    figures = {"scores", "agreement", "motifs", "pile_ups", "annotations"}
    assert {path.stem for path in out.glob("*.png")} == figures
    other = run(
        lively, trained, tmp_path / "b", options[0], f"+screen.compare.other={out}/scores.tsv"
    )
    np.testing.assert_allclose(other["score_other"], table["score"], rtol=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        ("region=chr2:0-3000", "stage=2"),
        ("region=chr2", "screen=compartment", "screen.targets=3", "screen.follow_up=0"),
    ],
)
def test_screens_split_and_depend_only_on_their_seed(trained, lively, tmp_path, options):
    whole = run(lively, trained, tmp_path / "whole", *options)
    for shard in (0, 1):
        split = (f"split.shard={shard}", "split.shards=2")
        assert run(lively, trained, tmp_path / f"parts/{shard}", *options, *split) is None
    merged = run(lively, trained, tmp_path / "merged", *options, f"split.merge={tmp_path}/parts")
    pd.testing.assert_frame_equal(merged, whole)
    assert not (tmp_path / "merged/journal").exists()


def test_the_compartment_screen_through_the_command_line(genofold, trained, lively, tmp_path):
    inputs = (
        f"model={lively}",
        f"genome={trained}/genome.fa",
        f"contacts={trained}/contacts.mcool",
    )
    options = ("screen=compartment", "region=chr3", f"screen.tss={trained}/peaks.tss.bed")
    said = genofold("screen", *inputs, *options, f"out={tmp_path}").stderr
    assert "will take about" in said and metrics(tmp_path)["oriented_by"] == "TSSs"
    table, targets = (pd.read_table(tmp_path / f"{name}.tsv") for name in ("scores", "targets"))
    for target in targets.itertuples():  # a source swapped into its own place changes nothing
        impacts = table.set_index("start")[target.name]
        assert impacts[target.start] < 1e-3 * impacts.median()
    treatments = set(pd.read_table(tmp_path / "follow_up.tsv")["treatment"])
    assert treatments == {"none", "reversed", "size", "permutation"}
    figures = {"profiles", "composition", "follow_up", "scrambled", "annotations"}
    assert {path.stem for path in tmp_path.glob("*.png")} == figures


@pytest.mark.slow
def test_mutagenesis_finds_the_planted_motifs(demo, tmp_path):
    options = (
        f"screen.motifs={demo}/motifs.jaspar",
        "screen.ctcf.motif=loop_anchor",
        "screen.ctcf.within=20",
    )
    shown = (f"annotations=[{demo}/peaks.loop_anchor.bed]", f"contacts={demo}/contacts.mcool")
    run(demo, demo, tmp_path, "region=chr2", "screen.method=both", *options, *shown)
    anchors, motifs = (
        pd.read_table(tmp_path / "annotations.tsv"),
        pd.read_table(tmp_path / "motifs.tsv"),
    )
    print(metrics(tmp_path), anchors.to_string(), motifs.to_string(), sep="\n")
    assert anchors["top_share"][0] >= 0.9 and metrics(tmp_path)["single_site_pearson"] > 0.9
    enriched = motifs[
        (motifs["motif"] == "cell_motif") & (motifs["t"] > 0) & (motifs["q_value"] < 0.05)
    ]
    assert {name for name in enriched["cell_type"] if name.endswith(" only")} == {"type_b only"}


@pytest.mark.slow
def test_the_compartment_screen_finds_the_planted_tsss(demo, tmp_path):
    options = ("screen=compartment", "region=chr2", "cell_type=no_cohesin", "screen.top_share=0.1")
    run(demo, demo, tmp_path, *options, f"annotations=[{demo}/peaks.tss.bed]")
    follow_up, tss = (
        pd.read_table(tmp_path / "follow_up.tsv"),
        pd.read_table(tmp_path / "annotations.tsv"),
    )
    impact = (
        follow_up[follow_up["group"] == "A"].groupby(["treatment", "length"])["impact_in_b"].mean()
    )
    print(metrics(tmp_path), tss, impact, sep="\n")
    assert tss["top_share"][0] == 1
    assert impact["permutation", 2] < 0.25 * impact["none", 320]
