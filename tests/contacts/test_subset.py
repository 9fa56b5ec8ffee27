import cooler
import numpy as np
import pytest
from scipy import sparse

from genofold.contacts.cells import read_cells
from genofold.contacts.matrix import from_sparse
from genofold.contacts.subset import select_chromosomes, split_reads
from genofold.errors import InputError

COUNTS = np.triu(np.random.default_rng(0).poisson(20, (12, 12)))
MAP = from_sparse({"chrM": 15, "chr1": 60, "chr2": 40}, 10, sparse.csr_array(COUNTS))


def upper(contacts):
    bins = slice(0, len(contacts.weights))
    return np.triu(contacts.block(bins, bins))


def test_chromosomes_apart_and_reversed_keep_their_trans_contacts():
    chosen, bins = select_chromosomes(MAP, ["2", "MT"]), [0, 1, 8, 9, 10, 11]
    assert list(chosen.chromosomes) == ["chrM", "chr2"]
    np.testing.assert_array_equal(upper(chosen), COUNTS[np.ix_(bins, bins)])


def test_split_reads_add_up():
    first, second = split_reads(MAP, 0.05, np.random.default_rng(0))
    np.testing.assert_array_equal(upper(first) + upper(second), COUNTS)
    assert first.counts.min() == 1
    assert first.counts.sum() == pytest.approx(0.05 * COUNTS.sum(), rel=0.3)
    halves = from_sparse(MAP.chromosomes, 10, sparse.csr_array(COUNTS / 2))
    with pytest.raises(InputError, match="whole counts"):
        split_reads(halves, 0.5, np.random.default_rng(0))


def test_real_cells_keep_their_reads(shared):
    path = shared / "data/single_cell/mouse5.mm9.100kb.scool"
    cells = dict(read_cells(path, "chr19", 61_342_430, 1_000_000))
    assert len(cells) == 5
    for name, cell in cells.items():
        pixels = cooler.Cooler(f"{path}::/cells/{name}").matrix(balance=False, as_pixels=True)
        assert cell.shape == (62, 62) and cell.sum() == pixels.fetch("19")["count"].sum() > 0
    with pytest.raises(InputError, match="different assemblies"):
        next(read_cells(path, "chr19", 59_128_983, 1_000_000))
