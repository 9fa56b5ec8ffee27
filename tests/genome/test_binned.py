import numpy as np
import pytest

from genofold.errors import InputError
from genofold.genome.binned import gc_content, read_labels, read_track, write_bigwig
from genofold.genome.sequence import Genome

LENGTHS = {"chr2": 25, "chr1": 10}
NAN = np.nan


def track(tmp_path, name, text, **options):
    (tmp_path / name).write_text(text)
    return read_track(tmp_path / name, LENGTHS, 10, **options)


def test_gc_counts_known_bases(tmp_path):
    (tmp_path / "g.fa").write_text(">2\nGGCCAATTAT" + "N" * 10 + "gNNNa\n")
    np.testing.assert_allclose(
        gc_content(Genome(tmp_path / "g.fa"), LENGTHS, 10), [0.4, NAN, 0.5, NAN]
    )


def test_values_are_rebinned_by_overlap(tmp_path):
    text = "2\t0\t4\t1\n2\t4\t12\t6\n2\t12\t25\tnan\n"
    np.testing.assert_allclose(track(tmp_path, "a.bedGraph", text), [4, 6, NAN, NAN])
    np.testing.assert_allclose(track(tmp_path, "a.bg", text, gaps=0), [4, 1.2, 0, NAN])
    np.testing.assert_allclose(track(tmp_path, "a.bed", "chr1\t0\t5\t0.25\n")[-1], 0.25)
    with pytest.raises(InputError, match="no records"):
        track(tmp_path, "b.bedGraph", "")
    with pytest.raises(InputError, match="not '0,5'"):
        track(tmp_path, "b.bedGraph", "chr1\t0\t5\t0,5\n")


def test_overlapping_peaks_count_once(tmp_path):
    text = "chr2\t8\t22\t7\nchr2\t2\t4\t8\nchr2\t9\t12\t9\n"
    np.testing.assert_allclose(track(tmp_path, "p.bed", text), [0.4, 1, 0.4, NAN])


def test_a_label_needs_over_half_of_a_bin(tmp_path):
    (tmp_path / "l.bed").write_text("chr2\t0\t15\tA1\nchr2\t15\t25\tB2\nchr1\t0\t10\tNA\n")
    assert read_labels(tmp_path / "l.bed", LENGTHS, 10).tolist() == ["A1", "", "B2", ""]


def test_a_bigwig_reads_back(tmp_path):
    path = tmp_path / "t.bw"
    write_bigwig(path, LENGTHS, 10, np.array([0.5, NAN, 2, 3]))
    np.testing.assert_allclose(read_track(path, LENGTHS, 10), [0.5, NAN, 2, 3])
    np.testing.assert_allclose(read_track(path, {"2": 25, "X": 5}, 20, gaps=0), [0.25, 2, NAN])
    with pytest.raises(InputError, match="different assemblies"):
        read_track(path, {"chr2": 30}, 10)
    with pytest.raises(InputError, match="not a readable bigWig"):
        track(tmp_path, "text.bw", "chr1\t0\t5\t1\n")
