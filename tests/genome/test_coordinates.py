import pandas as pd
import pytest

from genofold.errors import InputError
from genofold.genome.annotations import Labels, lift, read_bed
from genofold.genome.chromosomes import find_region, match_assembly
from genofold.genome.haplotype import Gap, Haplotype
from genofold.genome.intervals import Interval, parse_length

LENGTHS = {"chr9": 140_000_000, "HLA-A*01:01": 3_000, "chrM": 16_571}


@pytest.mark.parametrize(
    "text",
    ["chr9:110,400,000-111,400,000", "9:110.4M-111.4M", " CHR9: 110400kb - 111_400_000 "],
)
def test_regions_are_read_as_typed(text):
    assert find_region(text, LENGTHS) == Interval("chr9", 110_400_000, 111_400_000)


def test_a_colon_can_be_part_of_a_name():
    assert find_region("HLA-A*01:01", LENGTHS) == Interval("HLA-A*01:01", 0, 3_000)
    assert find_region("HLA-A*01:01:5-9", LENGTHS) == Interval("HLA-A*01:01", 5, 9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("chr7", "unknown"), ("chr9:5-5", "empty"), ("chr9:5", "not a region"), ("9:0-1G", "beyond")],
)
def test_bad_regions_name_their_fault(text, cause):
    with pytest.raises(InputError, match=cause):
        find_region(text, LENGTHS)


@pytest.mark.parametrize("text", ["1,5Mb", "0.5", "1.000", "-3", "kb", "1.0001kb"])
def test_ambiguous_lengths_are_refused(text):
    with pytest.raises(InputError):
        parse_length(text)


def test_assemblies_match_by_length_not_by_spelling():
    assert match_assembly({"9": 140_000_000, "MT": 16_569, "Un": 5}, LENGTHS, "x") == {"9": "chr9"}
    with pytest.raises(InputError, match="9 has 138,000,000 bp"):
        match_assembly({"9": 138_000_000}, LENGTHS, "x")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.bed", "chr9\t10\t25\tMy gene\t0\t-\n"),
        ("a.bed", "\ufefftrack name=x\r\n#c\r\n\r\n9\t10\t25 \tMy gene\t0\t-\r\n\t\t\r\n"),
        ("a.bed", 'chrom\tstart\tend\n"chr9"\t10\t25\t"My gene"\t0\t-\nchrUn\t1\t2\n'),
        (
            "a.gtf",
            '9\tx\tgene\t11\t25\t.\t-\t.\tgene_name "My gene";\n9\tx\texon\t11\t12\t.\t-\t.\t\n',
        ),
    ],
)
def test_annotations_read_alike(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_bed(tmp_path / name, LENGTHS).values.tolist() == [["chr9", 10, 25, "My gene", "-"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("chr9 1 2\nchr9 9 3\n", "line 2"),
        ("chr9,1,2\nchr9,4,5\n", "line 1"),
        ("chr2 1 2\n", "no chromosome"),
        ("chrM 20000 20001\n", "another assembly"),
    ],
)
def test_bad_annotations_name_their_fault(tmp_path, content, cause):
    (tmp_path / "a.bed").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_bed(tmp_path / "a.bed", LENGTHS)


def test_labels_and_features_follow_the_haplotypes_strand():
    features = pd.DataFrame(
        {"chrom": "a", "start": [110, 135], "end": [120, 141], "name": "", "strand": ["+", "-"]}
    )
    window = Haplotype.of(Interval("a", 100, 150), Gap(10))
    assert Labels(features).on(window, 10).tolist() == [0, 1, 0, 1, 1, 0]
    assert Labels(features, "+").on(window, 10).tolist() == [0, 1, 0, 0, 0, 0]
    assert Labels(features, "+").on(window.flipped(), 10).tolist() == [0, 1, 1, 0, 0, 0]
    lifted = lift(features, window.flipped())
    assert lifted[["start", "end", "strand"]].values.tolist() == [[40, 50, "-"], [19, 25, "+"]]
