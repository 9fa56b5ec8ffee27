import gzip
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genofold.errors import InputError
from genofold.genome.haplotype import Bases, Gap, Haplotype
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome, to_letters

RECORDS = {"chr1": "ACGTNACGGTTACA", "HLA:1": "GGATC"}
CLEAN = b">chr1\nACGTNAC\nGGTTACA\n>HLA:1\nGGATC\n"


def letters(path):
    genome = Genome(path)
    return {c: to_letters(genome.fetch(Interval(c, 0, n))) for c, n in genome.lengths.items()}


def flip(text):
    return text[::-1].translate(str.maketrans("ACGT", "TGCA"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.fa", CLEAN),
        ("a.fa.gz", gzip.compress(CLEAN, mtime=0)),
        ("a.fa", b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n")),
        ("a.fa", b"\n> chr1 a > b\nacg \ntRACGGT\n\nTACA\n>none\n>HLA:1\nGG ATC"),
    ],
)
def test_every_way_of_saving_a_fasta_reads_alike(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert letters(tmp_path / name) == RECORDS
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"ACGT\n", "does not start with >"),
        (b">a\nAC\n>a\nGT\n", "Duplicate"),
        (b">a\n1 ACGT\n", "'1' is not a base"),
        (gzip.compress(CLEAN, mtime=0), "not a readable FASTA"),
    ],
)
def test_a_bad_fasta_is_refused(tmp_path, content, cause):
    (tmp_path / "a.fa").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        Genome(tmp_path / "a.fa")


def test_the_cache_survives_races_damage_and_edits(tmp_path, monkeypatch):
    monkeypatch.setenv("GENOFOLD_CACHE", str(tmp_path / "cache"))
    path = tmp_path / "a.fa"
    path.write_bytes(CLEAN)
    with ProcessPoolExecutor(2) as pool:
        assert [g.lengths["chr1"] for g in pool.map(Genome, [path] * 4)] == [14] * 4
    os.truncate(next(Path(tmp_path / "cache").rglob("genome.fa")), 9)
    assert letters(path) == RECORDS
    path.write_bytes(CLEAN.replace(b"GGATC", b"TTTTT"))
    assert letters(path)["HLA:1"] == "TTTTT"


@pytest.fixture(scope="module")
def genome(tmp_path_factory):
    path = tmp_path_factory.mktemp("genome") / "a.fa"
    path.write_bytes(CLEAN)
    return Genome(path)


def spell(segment):
    if isinstance(segment, Interval):
        text = ("N" * 9 + RECORDS["chr1"] + "N" * 30)[segment.start + 9 : segment.end + 9]
        return flip(text) if segment.reverse else text
    return segment.letters if isinstance(segment, Bases) else "N" * len(segment)


intervals = st.builds(
    lambda start, size, reverse: Interval("chr1", start, start + size, reverse),
    st.integers(-9, 20),
    st.integers(1, 20),
    st.booleans(),
)
segments = intervals | st.builds(Bases, st.text("ACGTN", min_size=1)) | st.builds(Gap, st.just(3))
molecules = st.lists(segments, min_size=1, max_size=3).map(tuple)


@given(st.lists(molecules, min_size=1, max_size=3), st.integers(-9, 60), st.integers(1, 60))
def test_haplotypes_behave_as_strings(genome, molecules, start, size):
    haplotype = Haplotype(tuple(molecules))
    text = "".join(spell(segment) for molecule in molecules for segment in molecule)
    assert to_letters(haplotype.bases(genome)) == text
    assert to_letters(haplotype.flipped().bases(genome)) == flip(text)
    padded = "N" * 9 + text + "N" * 120
    window = haplotype.window(start, start + size)
    assert to_letters(window.bases(genome)) == padded[start + 9 : start + 9 + size]
