import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genofold.errors import InputError
from genofold.genome.haplotype import Haplotype
from genofold.genome.sequence import Genome, to_letters
from genofold.genome.variants.events import Phasing, read_variants
from genofold.genome.variants.vcf import Selection

A, B = ("".join(np.random.default_rng(seed).choice(list("ACGT"), 200)) for seed in (1, 2))
HEADER = (
    "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tnormal\ttumour\n"
)
cuts = st.lists(st.integers(1, 199), min_size=2, max_size=2, unique=True).map(sorted)
letters = st.text("ACGT", max_size=5)


def flip(text):
    return text[::-1].translate(str.maketrans("ACGT", "TGCA"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("variants")
    (folder / "genome.fa").write_text(f">chr1\n{A}\n>chr2\n{B}\n")
    return folder


@pytest.fixture(scope="module")
def genome(folder):
    return Genome(folder / "genome.fa")


def line(position, alt, info=".", id=".", chrom="1", ref=None, filter="PASS", calls=""):
    ref = ref or {"1": A, "2": B}[chrom][position - 1]
    fields = [chrom, position, id, ref, alt, ".", filter, info, *calls.split()]
    return "\t".join(map(str, fields)) + "\n"


@pytest.fixture(scope="module")
def read(folder, genome):
    def run(*lines, name="a.vcf", **selection):
        (folder / name).write_text(HEADER * name.endswith("vcf") + "".join(lines))
        return read_variants(folder / name, genome, Selection(**selection))

    return run


def spell(allele, genome):
    """Each molecule on whichever strand sorts first."""
    texts = [to_letters(Haplotype.of(*m).bases(genome)) for m in allele.haplotype.molecules]
    return either(*texts)


def either(*texts):
    return sorted(min(text, flip(text)) for text in texts)


@given(cuts, letters.filter(bool))
def test_typed_variants_edit_as_strings_do(genome, cut, new):
    s, e = cut
    wanted = {
        f"del:1:{s}-{e}": [A[:s] + A[e:]],
        f"dup:chr1:{s}-{e}": [A[:e] + A[s:]],
        f"inv:chr1:{s}-{e}": [A[:s] + flip(A[s:e]) + A[e:]],
        f"cn4:chr1:{s}-{e}": [A[:s] + 4 * A[s:e] + A[e:]],
        f"ins:chr1:{s}:{new}": [A[:s] + new + A[s:]],
        f"sub:chr1:{s}-{e}:{new}": [A[:s] + new + A[e:]],
        f"chr1:{s}:{A[s]}>{new}": [A[:s] + new + A[s + 1 :]],
        f"junction:chr1:{s}+:chr2:{e}-:{new}": [A[:s] + new + B[e:]],
        f"junction:chr1:{s}+:chr2:{e}+:{new}": [A[:s] + new + flip(B[:e])],
        f"junction:chr1:{s}-:chr2:{e}-:{new}": [flip(A[s:]) + new + B[e:]],
        f"junction:chr1:{s}-:chr2:{e}+:{new}": [flip(A[s:]) + new + flip(B[:e])],
        f"translocation:chr1:{s}+:chr2:{e}-": [A[:s] + B[e:], B[:e] + A[s:]],
        f"translocation:chr1:{s}+:chr2:{e}+": [A[:s] + flip(B[:e]), flip(B[e:]) + A[s:]],
        f"custom:2:0-{s}+{new}+1:{s}-{e}(-)|1:0-9": [B[:s] + new + flip(A[s:e]), A[:9]],
    }
    for text, molecules in wanted.items():
        assert spell(read_variants(text, genome)[0].allele, genome) == either(*molecules), text


@given(cuts, letters)
def test_every_way_to_write_a_deletion_is_one_allele(read, genome, cut, new):
    s, e = cut
    records = read(
        line(s, "<DEL>", f"END={e};SVLEN=-1;SVINSSEQ={new}"),
        line(s, "<DEL:ME>", f"SVLEN=-{e - s};SVINSSEQ={new}"),
        line(s, f"{A[s - 1]}{new}[1:{e + 1}["),
        line(e + 1, f"]chr1:{s}]{new}{A[e]}"),
        line(s, A[s - 1] + new, ref=A[s - 1 : e]),
    )
    assert len({record.allele for record in records[: 4 if new else 5]}) == 1
    for record in filter(lambda record: record.allele, records):
        assert spell(record.allele, genome) == either(A[:s] + new + A[e:])


@given(cuts, letters)
def test_breakends_keep_their_bases_and_agree_with_their_mates(read, genome, cut, new):
    p, q = cut
    a, b = A[p - 1], B[q - 1]
    cases = [
        (f"{a}{new}[2:{q}[", f"]1:{p}]{new}{b}", A[:p] + new + B[q - 1 :]),
        (f"{a}{new}]2:{q}]", f"{b}{flip(new)}]1:{p}]", A[:p] + new + flip(B[:q])),
        (f"]2:{q}]{new}{a}", f"{b}{new}[1:{p}[", B[:q] + new + A[p - 1 :]),
        (f"[2:{q}[{new}{a}", f"[1:{p}[{flip(new)}{b}", flip(B[q - 1 :]) + new + A[p - 1 :]),
    ]
    for own, mates, wanted in cases:
        first, second = read(line(p, own), line(q, mates, chrom="2"))
        assert first.allele == second.allele and spell(first.allele, genome) == either(wanted)


def test_mates_shifted_by_homology_are_one_event(read):
    lines = [line(50, "N]2:93]", "MATEID=b", "a"), line(90, "N]1:53]", "MATEID=a", "b", "2")]
    assert len({record.allele for record in read(*lines) + read(*lines[::-1])}) == 1


def test_reciprocal_junctions_merge_and_lone_ones_do_not(read, genome):
    inversion = read(line(50, "<INV>", "END=120"), line(50, "N]1:120]"), line(51, "[1:121[N"))
    flagged = read(line(50, "<INV>", "END=120;INV3"), line(50, "<INV>", "END=120;CT=5to5"))
    assert len({record.allele for record in inversion + flagged}) == 1
    (lone,) = read(line(50, "<INV>", "END=120;INV3"))
    assert lone.allele.name == "junction chr1:50+ chr1:120+"
    assert spell(lone.allele, genome) == either(A[:50] + flip(A[:120]))
    one, other = read(line(50, "N[2:91["), line(85, "N[1:56[", chrom="2"))
    assert one.allele == other.allele and one.allele.name.startswith("translocation")
    assert spell(one.allele, genome) == either(A[:50] + B[90:], B[:85] + A[55:])
    kinds = [r.allele.name.split()[0] for r in read(line(50, "N[1:121["), line(51, "]1:120]N"))]
    assert kinds == ["deletion", "duplication"]


def test_other_callers_habits(read, genome):
    wanted = {
        line(50, "<TRA>", "CHR2=2;END=20;CT=3to5"): A[:50] + B[19:],
        line(50, "<BND>", "CHR2=2;END=50;END2=20;STRANDS=+-"): A[:50] + B[19:],
        line(50, "<INS>", "END=52;SVINSSEQ=ACG"): A[:50] + "ACG" + A[52:],
        line(50, "N[2:20[", "CHR2=2;END=3"): A[:50] + B[19:],
        line(50, "<DUP:TANDEM>", "END=60;SVINSSEQ=TT"): A[:60] + "TT" + A[50:],
        line(50, "<CN3>", "END=60"): A[:60] + 2 * A[50:60] + A[60:],
        line(50, "<CNV>", "END=60", calls="GT:CN 0/0:2 ./.:1"): A[:50] + A[60:],
        line(50, "<INS>", "SVINSSEQ=ACG"): A[:50] + "ACG" + A[50:],
        line(0, "<DEL>", "END=9", ref="N"): A[9:],
        line(50, "t", ref=A[49:52].lower()).replace("\t", " "): A[:49] + "T" + A[52:],
    }
    for text, molecule in wanted.items():
        assert spell(read(text)[0].allele, genome) == either(molecule), text


def test_unscorable_records_say_why_and_the_rest_go_on(read):
    reasons = {
        line(50, "N."): "single breakend",
        line(50, "<BND>", "CHR2=2;POS2=9"): "orientation",
        line(50, "<INS>", "SVLEN=300"): "without its bases",
        line(50, "<CN0>,<CN2>", "END=60"): "multi-allelic",
        line(50, "<CPX>", "END=60"): "arranged",
        line(50, "<DEL>", "END=40"): "END is not after POS",
        line(50, "<DEL>", "END=999"): "does not lie within",
        line(50, "<DEL>", "END=x"): "malformed",
        line(50, "<CN9999>", "END=60"): "copy number",
        line(50, "N[7:5["): "unknown chromosome '7'",
        line(50, "AAAAAAAAAAAA", ref="CCCCCCCCCC"): "differs from the genome",
        line(50, "<DEL>", "END=60", filter="LowQual"): "filtered: LowQual",
        line(50, "<DEL>", "END=60", calls="GT 0/0 0|0"): "not carried",
        "1\t50\n": "malformed",
    }
    *bad, good = read(*reasons, line(50, "<DEL>", "END=60"))
    assert good.allele and len(bad) == len(reasons) + 1
    for record in bad:
        assert not record.allele and list(reasons.values())[record.line - 3] in record.reason


def test_no_calls_are_not_carried_unless_nobody_is_genotyped(read):
    lines = [line(50, "<DEL>", "END=60", calls=f"GT {calls}") for calls in ("0/1 ./.", ". ./.")]
    assert [bool(record.allele) for record in read(*lines, sample="tumour")] == [False, True]


def test_samples_and_filters_can_be_chosen(read):
    text = line(50, "<DEL>,<INV>", "SVLEN=10,20", filter="q10", calls="GT 0/1 0/2")
    names = [r.allele and r.allele.name for r in read(text, filtered=True, sample="tumour")]
    assert names == [None, "inversion chr1:50-70"]
    with pytest.raises(InputError, match="no sample 'blood', but normal, tumour"):
        read(text, sample="blood")


def test_another_assembly_stops_the_run(read):
    with pytest.raises(InputError, match="another assembly"):
        read(*(line(at, "A", ref="CCCCCCCC") for at in (5, 50, 90)))
    with pytest.raises(InputError, match="different assemblies"):
        read("##contig=<ID=2,assembly=x,length=300>\n")


def test_saved_in_any_way_the_result_is_the_same(read, folder, genome):
    wanted = read_variants("del:chr1:50-60", genome)[0].allele
    text = HEADER + line(50, "<DEL>", "END=60", "x")
    (folder / "b.vcf.gz").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig")))
    found = [
        *read_variants(folder / "b.vcf.gz", genome),
        *read("chrom1 start1 end1\n\n1 49 50 chr1 60 61 x 0 + -\n", name="a.bedpe"),
        *read("My variants\nName;Chr;Start;End;Type\n;;;;\nx;1;50;60;DEL\n", name="a.csv"),
        *read('id,variant\nx,"del:chr1:50-60"\n', name="b.csv"),
    ]
    assert [(record.id, record.allele) for record in found] == [("x", wanted)] * 4


def test_phased_variants_are_applied_together(read, genome):
    records = read(
        line(20, "<DEL>", "END=30", calls="GT:PS . 0|1:7"),
        line(50, "<INV>", "END=70", calls="GT:PS . 0|1:7"),
        line(80, "<DEL>", "END=85", calls="GT:PS . 1|0:7"),
        line(100, "<DEL>", "END=110", calls="GT . 1/1"),
        line(120, "<DEL>", "END=130", calls="GT . 0/1"),
        line(150, "<DEL>", "END=160", calls="GT:PS . 0|1:9"),
        line(25, "<DEL>", "END=26", calls="GT:PS . 0|1:7"),
        sample="tumour",
    )
    phasing = Phasing(records, genome.lengths, 1000)
    alleles = [phasing.in_context(record.allele) for record in records]
    second = A[:20] + A[30:50] + flip(A[50:70]) + A[70:100] + A[110:]
    assert spell(alleles[1], genome) == either(second) and alleles[1].focus == ((40, 60),)
    assert spell(alleles[3], genome) == either(second, A[:80] + A[85:100] + A[110:])
    assert alleles[4] == records[4].allele
