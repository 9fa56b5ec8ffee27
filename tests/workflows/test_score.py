import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from genofold.cli.launch import configure
from genofold.effects.journal import Split
from genofold.files import open_text
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome
from genofold.workflows import score as workflow
from genofold.workflows.score import score

TABLE = """id\tvariant
a\tdel:chr1:3000-3200
=cmd()\tinv:chr2:2000-4000
again\tjunction:chr1:3000+:chr1:3200-
<script>\ttranslocation:chr3:3000+:chr4:2000-
lost\tdel:chr77:1-2
e\tins:chr5:100:ACGT
"""


@pytest.fixture
def run(trained, lively, tmp_path):
    (tmp_path / "variants.tsv").write_text(TABLE)

    def call(out, variants=tmp_path / "variants.tsv", top=0, **options):
        score(lively, trained / "genome.fa", variants, tmp_path / out, top=top, **options)
        return pd.read_table(tmp_path / out / "scores.tsv")

    return call


def test_the_table_ranks_and_the_report_explains(run, trained, tmp_path):
    (tmp_path / "measured.csv").write_text("id,insulation\na,0.5\nagain,0.5\ne,-1\n")
    options = {"genes": trained / "planted.bed", "measured": tmp_path / "measured.csv"}
    table = run("out", top=4, stage=1, controls=3, shifts=[0, 30], export="chromosomes", **options)
    assert list(table.columns[:4]) == ["id", "event", "status", "score"]
    assert (
        table["score"][:5].is_monotonic_decreasing and table["percentile"][:5].between(0, 100).all()
    )
    rows = table.set_index("id")
    assert rows.loc["a", "event"] == rows.loc["again", "event"] == "deletion chr1:3000-3200"
    assert "chr77" in rows.loc["lost", "status"] and np.isnan(rows.loc["lost", "score"])
    assert "'=cmd()" in rows.index and "<script>" not in (tmp_path / "out/report.html").read_text()
    assert set(pd.read_table(tmp_path / "out/genes.tsv")["event"]) == set(table["event"].dropna())
    assert json.loads((tmp_path / "out/metrics.json").read_text())["insulation/sites"] == 2
    assert len(pd.read_table(tmp_path / "out/events/1_virtual_4c.tsv")) > 8
    exported, genome = Genome(tmp_path / "out/alleles.fa"), Genome(trained / "genome.fa")
    joined = exported.fetch(Interval("deletion_chr1:3000-3200/1", 3000, 3100))
    np.testing.assert_array_equal(joined, genome.fetch(Interval("chr1", 3200, 3300)))


def test_shards_processes_and_resumed_runs_give_one_table(run, tmp_path, monkeypatch):
    whole = run("whole")
    pd.testing.assert_frame_equal(run("parallel", split=Split(processes=2)), whole, rtol=1e-4)
    parts = [run(f"parts/{shard}", split=Split(shard, 3)) for shard in range(3)]
    assert sorted(pd.concat(parts)["id"]) == sorted(whole["id"])
    (journal,) = (tmp_path / "whole/journal").iterdir()
    journal.write_bytes(journal.read_bytes()[:-20])
    scored, real = [], workflow.score_allele
    monkeypatch.setattr(workflow, "score_allele", lambda *args: scored.append(args) or real(*args))
    pd.testing.assert_frame_equal(run("merged", split=Split(merge=tmp_path / "parts")), whole)
    assert not scored
    pd.testing.assert_frame_equal(run("whole"), whole)
    assert len(scored) == 1
    assert not run("whole", cell_type="type_b")["score"].equals(whole["score"])


def test_a_typed_variant_through_the_command_line(genofold, trained, tmp_path):
    inputs = (f"model={trained}", f"genome={trained}/genome.fa", f"out={tmp_path}")
    genofold("score", *inputs, "variants=chr1:3,500:N>TT", "stage=3", "export=windows")
    assert pd.read_table(tmp_path / "scores.tsv")["status"].tolist() == ["scored"]
    assert (tmp_path / "events/1_breakpoint1.png").exists()


def test_a_file_without_variants_gives_an_empty_table(run, tmp_path):
    (tmp_path / "none.vcf").write_text("##fileformat=VCFv4.3\n")
    assert run("out", tmp_path / "none.vcf").empty


def test_the_papers_variants_are_shipped(shared):
    job = configure("score", "experiment=orca_paper", "model=m", "genome=g").keywords
    paper = pd.read_table(shared / "data/sv/manuscript_svs.hg38.tsv")
    wanted = [f"{row.type}:{row.chrom}:{row.start}-{row.end}" for row in paper.itertuples()]
    assert list(job["variants"].values()) == wanted


def records_of(path):
    with open_text(path) as lines:
        return [line.split("\t") for line in lines if not line.startswith(("#", "chrom"))]


def test_every_real_record_gets_a_row_on_the_real_chr20(shared, lively, tmp_path):
    genome, scored = shared / "data/human_chr20/hg19.chr20.fa.gz", {}
    for path in sorted((shared / "data/sv").iterdir()):
        if "EA_T_1" in path.name:
            with pytest.raises(ValueError, match="different assemblies: chr20"):
                score(lively, genome, path, tmp_path, top=0)
            continue
        table = score(lively, genome, path, tmp_path, stage=1, top=0, filtered=True)
        assert len(table) == sum(fields[4].count(",") + 1 for fields in records_of(path))
        assert table["status"].str.match("scored|unknown chromosome").all()
        scored[path.name] = table["score"].notna().sum()
    assert scored["colo829_somatic_manta.vcf"] == 6


@pytest.mark.slow
@pytest.mark.parametrize("name", ["colo829_somatic_manta.vcf", "tumor.illumina.manta.EA_T_1.vcf"])
def test_whole_manta_files_on_a_genome_with_their_contigs(
    shared, demo, tmp_path, monkeypatch, name
):
    monkeypatch.setenv("GENOFOLD_CACHE", str(tmp_path / "cache"))
    path = shared / "data/sv" / name
    records, random = records_of(path), np.random.default_rng(0).choice(list(b"ACGT"), 1_000_003)
    with (tmp_path / "genome.fa").open("wb") as fasta:
        for chrom, length in re.findall(r"##contig=<ID=([^,]+),length=(\d+)", path.read_text()):
            bases = np.resize(random.astype(np.uint8), int(length))
            for _, position, _, ref, *_ in (fields for fields in records if fields[0] == chrom):
                bases[int(position) - 1 :][: len(ref)] = list(ref.encode())
            fasta.writelines([f">{chrom}\n".encode(), bases.tobytes(), b"\n"])
    table = score(demo, tmp_path / "genome.fa", path, tmp_path, stage=1, top=1, filtered=True)
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "genome.fa").unlink()
    print(
        table["status"].value_counts(),
        table["event"].drop_duplicates().str.split().str[0].value_counts(),
    )
    assert len(table) == len(records)
    assert (table["status"] != "scored").sum() == sum(fields[4] == "<INS>" for fields in records)
    events = table.set_index("id")["event"]
    for fields in records:
        if mate := re.search("MATEID=([^;]+)", fields[7]):
            assert events[fields[2]] == events[mate[1]]
