"""What users bring, through the command line."""

import gzip
import os
import re
import shutil
from dataclasses import replace

import cooler
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from genofold.contacts.balance import balance
from genofold.contacts.matrix import from_sparse
from genofold.contacts.read import open_contacts
from genofold.contacts.write import write_cooler, write_mcool
from genofold.degeco.fit import Fit
from genofold.degeco.generate import sample_map
from genofold.degeco.planted import planted_fit
from genofold.genome.binned import write_bigwig
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome, to_letters
from tests.forked import without_figures

LENGTHS = {"chr1": 700_000, "chr2": 600_000, "chr3": 400_000}
TRUTH = planted_fit(LENGTHS, 10_000, 2, np.random.default_rng(0))
MAP = balance(sample_map(TRUTH, 600_000, np.random.default_rng(0)))
QUICK = ("degeco.spectral_starts=1", "degeco.random_starts=0")


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    """Run a command in a folder of its own, with a new `out`. Returns that, and what it said."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, ok=True):
        out = tmp_path / f"out{len(list(tmp_path.glob('out*')))}"
        return out, command(*arguments, f"out={out}", ok=ok, before=without_figures)

    return call


@pytest.fixture
def fit(run, tmp_path):
    write_cooler(tmp_path / "clean.cool", MAP)

    def call(*keys):
        out, said = run("compartments", *QUICK, *keys)
        return Fit.load(out), said

    return call


def same(found, wanted, tolerance=1e-6):
    np.testing.assert_allclose(
        found.state_probabilities, wanted.state_probabilities, atol=tolerance
    )


def upper(contacts):
    bins = slice(0, len(contacts.weights))
    return np.triu(contacts.block(bins, bins))


def test_every_container_opens_and_resolutions_are_coarsened_or_listed(run, fit, tmp_path):
    write_mcool(tmp_path / "a.mcool", [MAP, balance(MAP.coarsen(2))])
    source = cooler.Cooler("clean.cool")
    cooler.create_scool("a.scool", {"c": source.bins()[:]}, {"c": source.pixels()[:]})
    wanted = fit("contacts=clean.cool", "resolution=20kb")[0]
    for keys in (
        ["a.mcool::/resolutions/20000"],
        ["a.mcool", "resolution=20,000"],
        ["a.scool::/cells/c", "resolution=0.02M"],
    ):
        same(fit(f"contacts={keys[0]}", *keys[1:])[0], wanted, 1e-3)
    assert "10000, 20000" in run("compartments", "contacts=a.mcool", "resolution=25kb", ok=False)[1]


def test_a_hic_file_opens(fit, shared):
    found, _ = fit(f"contacts={shared}/data/formats/chr21_22.hg19.50kb.hic")
    assert found.chromosomes == {"21": 48_129_895, "22": 51_304_566}


def test_weights_that_divide_multiply_or_are_missing(fit):
    wanted, said = fit("contacts=clean.cool")
    assert "multiply the counts" in said
    for name, cause in (("KR", "divide the counts"), (None, "Balancing")):
        with h5py.File(shutil.copy("clean.cool", f"{name}.cool"), "r+") as file:
            del file["bins/weight"]
            if name:
                file[f"bins/{name}"] = 1 / MAP.weights
        found, said = fit(f"contacts={name}.cool")
        same(found, wanted, 1e-3)
        assert cause in said


def test_cis_only_weights_and_missing_trans_contacts(run, fit, tmp_path):
    chromosome = np.repeat(range(3), np.diff(MAP.offsets))
    cis = balance(
        from_sparse(
            LENGTHS, 10_000, sparse.csr_array(upper(MAP) * np.equal.outer(chromosome, chromosome))
        )
    )
    write_cooler(tmp_path / "cis.cool", cis)
    write_cooler(tmp_path / "mixed.cool", replace(MAP, weights=cis.weights))
    found, said = fit("contacts=mixed.cool")
    assert "cis contacts only" in said
    same(found, fit("contacts=clean.cool")[0], 0.01)
    assert fit("contacts=cis.cool")[0].beta == -np.inf
    refusal = run("compartments", "contacts=cis.cool", "degeco.pairs=both", ok=False)[1]
    assert "needs contacts between chromosomes" in refusal


def test_other_names_tiny_contigs_and_any_order_of_chromosomes(fit, tmp_path):
    names = {"chrM": 900, "1": 700_000, "HLA:1": 600_000, "3": 400_000}
    names |= {f"scaffold{number}": 500 for number in range(300)}
    counts = sparse.csr_array(np.pad(upper(MAP), (1, 300)))
    weights = np.pad(MAP.weights, (1, 300), constant_values=np.nan)
    write_cooler(tmp_path / "odd.cool", from_sparse(names, 10_000, counts, weights))
    found, said = fit("contacts=odd.cool")
    same(found, fit("contacts=clean.cool")[0])
    assert "without data: chrM, scaffold0" in said
    apart = fit("contacts=odd.cool", "chroms=[chr3,chr1]")[0]
    same(apart, fit("contacts=clean.cool", "chroms=[1,3]")[0])
    assert apart.layout.trans


def test_a_track_tells_a_from_b_and_every_bin_has_a_row(run, fit, tmp_path):
    assert "unoriented" in fit("contacts=clean.cool")[1]
    (tmp_path / "bad.bed").write_bytes(b"\xef\xbb\xbftrack name=x\r\n\r\n1 100000 120000 \r\n")
    for state in (0, 1):
        finer = TRUTH.state_probabilities[:, state].repeat(4)
        write_bigwig(tmp_path / "track.bw", LENGTHS, 2_500, finer)
        out, said = run(
            "compartments", *QUICK, "contacts=clean.cool", "track=track.bw", "blacklist=bad.bed"
        )
        table = pd.read_table(out / "states.tsv")
        assert table["p_A"].corr(pd.Series(TRUTH.state_probabilities[:, state])) > 0.95
        assert "Correlation with the orienting track: A +0.9" in said
    assert len(table) == 170 and list(table["status"][10:12]) == ["blacklisted"] * 2
    (tmp_path / "bad.bed").write_text("chr1\t0\t9\nchr1\tten\t20\n")
    assert "line 2" in run("compartments", "contacts=clean.cool", "blacklist=bad.bed", ok=False)[1]


def test_arms_are_flagged_and_can_be_given_as_regions(fit, tmp_path):
    one = planted_fit({"chr1": 800_000}, 10_000, 2, np.random.default_rng(1))
    arms = replace(one, state_probabilities=np.repeat([[0.9, 0.1], [0.1, 0.9]], 40, 0))
    write_cooler(tmp_path / "arms.cool", sample_map(arms, 300_000, np.random.default_rng(0)))
    assert "may only follow the arms" in fit("contacts=arms.cool")[1]
    (tmp_path / "arms.bed").write_text("chr1\t0\t400000\nchr1\t400000\t800000\n")
    assert fit("contacts=arms.cool", "regions=arms.bed")[0].blocks.tolist() == [40, 40]


def test_thinned_halves_of_one_map_do_not_differ(run, tmp_path):
    rng, lines = np.random.default_rng(0), ["sample;condition;contacts"]
    counts = rng.multinomial(upper(MAP).astype(int), [0.25] * 4)
    for part, condition in enumerate("aabb"):
        write_cooler(
            tmp_path / f"{part}.cool",
            balance(from_sparse(LENGTHS, 10_000, sparse.csr_array(counts[..., part]))),
        )
        lines.append(f"={part};{condition};{part}.cool")
    (tmp_path / "sheet.csv").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    out, _ = run("compartments", *QUICK, "samples=sheet.csv")
    assert pd.read_table(out / "differences.tsv")["q_value"].min() > 0.05


def test_a_damaged_cache_or_a_changed_input_is_rebuilt(fit, tmp_path, monkeypatch):
    monkeypatch.setenv("GENOFOLD_CACHE", str(tmp_path / "cache"))
    wanted = fit("contacts=clean.cool")[0]
    os.truncate(next(tmp_path.glob("cache/counts/*/counts")), 400)
    same(fit("contacts=clean.cool")[0], wanted)
    write_cooler(tmp_path / "clean.cool", balance(MAP.coarsen(2)))
    assert fit("contacts=clean.cool")[0].resolution == 20_000


def test_too_many_bins_are_refused_before_reading(run, tmp_path):
    counts = sparse.coo_array(([1.0], ([0], [1])), (5_000_001,) * 2)
    write_cooler(tmp_path / "fine.cool", from_sparse({"chr1": 5_000_001}, 1, counts))
    said = run("compartments", "contacts=fine.cool", ok=False)[1]
    assert "5,000,001 bins are over the limit" in said and "Reading" not in said


def test_bad_splits_assemblies_and_flat_maps_are_refused_before_training(run, trained, tmp_path):
    (tmp_path / "other.fa").write_text((trained / "genome.fa").read_text() + "ACGT\n")
    real = open_contacts(trained / "contacts.mcool", 100)
    flat = sparse.csr_array(np.triu(np.ones((len(real.weights),) * 2)))
    write_cooler(tmp_path / "flat.cool", from_sparse(real.chromosomes, 100, flat))
    job = (
        "train",
        "experiment=debug",
        "stages=[1]",
        "~simulation",
        f"data.genome={trained}/genome.fa",
    )
    faults = {
        "data.genome=other.fa": "different assemblies: chr6",
        "data.test=[chr77]": "unknown chromosome 'chr77'",
        "data.test=[chr1:0-2k]": "the splits overlap",
        "data.test=[]": "the test split is empty",
        "data.contacts=flat.cool": "same value",
    }
    for key, cause in faults.items():
        out, said = run(*job, f"data.contacts={trained}/contacts.mcool", key, ok=False)
        assert cause in said and not (out / "checkpoints").exists()


def test_windows_without_pixels_train_and_a_diverging_run_names_its_window(run, tmp_path):
    (tmp_path / "most.bed").write_text("chr4\t0\t7000\nchr5\t0\t7000\nchr6\t0\t6000\n")
    job = ("train", "experiment=debug", "stages=[1]", "stage1.batch_size=1", "trainer.log_every=1")
    out, _ = run(*job, "data.blacklist=most.bed", "evaluation.stride=8")
    losses = pd.read_csv(out / "logs/version_0/metrics.csv")["train/maps_loss/stage1"].dropna()
    assert len(losses) == 6 and losses.min() == 0
    assert "of stage 1, on chr" in run(*job, "optimizer=sgd", "optimizer.rate=1e30", ok=False)[1]


def test_a_fasta_and_a_region_as_they_come(run, trained, lively, tmp_path):
    def maps(genome, region):
        out, said = run("predict", f"model={lively}", f"genome={genome}", f"region={region}")
        return np.load(out / "maps.npz"), said

    wanted = maps(trained / "genome.fa", "chr2:1000-2600")[0]["maps"]
    text = (trained / "genome.fa").read_text().replace("N", "R").lower().replace(">chr", ">")
    (folder := tmp_path / "read only").mkdir()
    (folder / "a.fa.gz").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode()))
    folder.chmod(0o555)
    for region in ("chr2:1,000-2,600", "2:1k-0.0026M"):
        np.testing.assert_array_equal(maps(folder / "a.fa.gz", region)[0]["maps"], wanted)
    assert list(folder.iterdir()) == [folder / "a.fa.gz"]
    (tmp_path / "short.fa").write_text(">a:b\n" + "ACGT" * 100 + "N" * 300)
    found, said = maps("short.fa", "a:b")
    assert found["masked"][0].tolist() == [False] * 4 + [True] * 12 and "75% of a map is N" in said


@pytest.fixture
def scores(run, trained, lively, tmp_path):
    """Score VCF records, in which `{chr1:5}` stands for the genome's bases at those positions."""
    genome = Genome(trained / "genome.fa")

    def call(*records, ok=True):
        def bases(match):
            chrom, first, last = match[1], int(match[2]), int(match[3] or match[2])
            return to_letters(genome.fetch(Interval(chrom, first - 1, last)))

        lines = [re.sub(r"\{(\w+):(\d+)-?(\d*)\}", bases, r).split() for r in records]
        rows = ["\t".join([*line[:5], ".", "PASS", *(line[5:] or ["."])]) for line in lines]
        header = "##fileformat=VCFv4.2\r\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\r\n"
        (tmp_path / "a.vcf").write_bytes((header + "\r\n".join(rows)).encode("utf-8-sig"))
        inputs = (f"model={lively}", f"genome={trained}/genome.fa", "variants=a.vcf")
        out, said = run("score", *inputs, "stage=1", "top=0", "export=chromosomes", ok=ok)
        return (pd.read_table(out / "scores.tsv").set_index("id"), out) if ok else said

    return call


def test_each_record_gets_its_event_or_its_reason(scores):
    table, out = scores(
        "chr1 3000 symbolic N <DEL> END=3200",
        "chr1 3000 length N <DEL> SVLEN=-200",
        "chr1 3000 spelled {chr1:3000-3200} {chr1:3000}",
        "chr1 3000 mate1 N N[chr1:3201[ MATEID=mate2",
        "chr1 3201 mate2 N ]chr1:3000]N MATEID=mate1",
        "chr2 2000 inv1 N N]chr2:4000]",
        "chr2 2001 inv2 N [chr2:4001[N",
        "chr3 2000 tra1 N N[chr4:3001[",
        "chr3 2001 tra2 N ]chr4:3000]N",
        "chr5 2000 lone N <INV> END=5000;INV3",
        "chr6 2000 inserted N NGATTACAGATTACA[chr6:4001[ CHR2=chr1;END=7",
        "chr1 5000 backward N <DEL> END=4000",
        "chr1 5000 single N N.",
        "chr1 5000 bare N <BND>",
        "chr1 5000 empty N <INS> SVLEN=90",
        "chr1 5000 copies N <CNV> END=5500",
        "chr77 50 contig N <DEL> END=90",
        "chr1 100 wrong AAAAAAAAAAAA A",
        "chr1 200 right {chr1:200-205} {chr1:200}",
    )
    events = table.groupby("event")["score"].agg(["size", "nunique"])
    assert events.loc["deletion chr1:3000-3200"].tolist() == [5, 1]
    assert table["event"]["inv1"] == table["event"]["inv2"] == "inversion chr2:2000-4000"
    assert (
        table["event"]["tra1"] == table["event"]["tra2"]
        and "translocation" in table["event"]["tra1"]
    )
    assert "junction" in table["event"]["lone"] and table["status"]["inserted"] == "scored"
    assert "GATTACAGATTACA" in (out / "alleles.fa").read_text().replace("\n", "")
    bad = table.loc[["backward", "single", "bare", "empty", "copies", "contig", "wrong"]]
    assert bad["score"].isna().all() and bad["status"].nunique() == 7
    assert (
        "differs from the genome" in bad["status"]["wrong"] and "chr77" in bad["status"]["contig"]
    )


def test_mostly_wrong_references_stop_the_run(scores):
    records = [f"chr1 {at} v{at} AAAAAAAAAAAA A" for at in range(100, 3000, 100)]
    assert "assembly" in scores(*records, ok=False)


def test_what_a_deletion_only_shifts_is_compared_with_itself(run, lively, tmp_path):
    rng = np.random.default_rng(0)
    unit = "".join(rng.choice(list("ACGT"), 300))
    # One repeat fewer leaves the window's bases as they were, but moves half of them by 3 bins.
    (tmp_path / "repeats.fa").write_text(">r\n" + unit * 40)
    keys = (f"model={lively}", "genome=repeats.fa", "variants=del:r:6000-6300", "stage=1")
    maps = np.load(run("score", *keys)[0] / "events/1_breakpoint1.npz")
    assert np.diff(maps["positions"][0]).tolist() == [100] * 7 + [400] + [100] * 7
    for flank in (slice(0, 3), slice(13, 16)):  # which only their own flank's reference holds
        found, wanted = (maps[key][0, flank, flank] for key in ("alternate", "reference"))
        np.testing.assert_allclose(found, wanted, atol=1e-3 * wanted.std() + 1e-4)
