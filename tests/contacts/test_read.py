import shutil
from dataclasses import replace

import cooler
import h5py
import numpy as np
import pytest

from genofold.contacts.balance import balance
from genofold.contacts.matrix import from_sparse
from genofold.contacts.read import MapFile, open_contacts
from genofold.contacts.write import write_cooler, write_mcool
from genofold.errors import InputError
from genofold.genome.intervals import Interval


def dense(contacts):
    everything = slice(0, len(contacts.weights))
    return contacts.block(everything, everything)


@pytest.fixture
def path(shared, tmp_path):
    source = shared / "data/bulk/GM12878.hg38.chr1_chr2.500kb.cool"
    return shutil.copyfile(source, tmp_path / "map.cool")


def set_weights(path, **columns):
    with h5py.File(path, "r+") as file:
        for name in set(file["bins"]) - {"chrom", "start", "end"}:
            del file["bins"][name]
        for name, values in columns.items():
            file["bins"][name] = values


def test_counts_equal_coolers_and_nothing_is_written_beside_them(path):
    contacts, wanted = open_contacts(path), cooler.Cooler(str(path)).matrix(balance=False)[:]
    np.testing.assert_array_equal(dense(contacts), wanted)
    np.testing.assert_array_equal(
        contacts.block(slice(300, 700), slice(5, 450)), wanted[300:700, 5:450]
    )
    assert list(path.parent.iterdir()) == [path]


def test_a_map_without_weights_is_balanced_as_cooler_would(path):
    set_weights(path)
    wanted, _ = cooler.balance_cooler(cooler.Cooler(str(path)))
    np.testing.assert_allclose(open_contacts(path).weights, wanted, rtol=1e-4)


@pytest.mark.parametrize("name", ["weight", "KR", "SCALE"])
@pytest.mark.parametrize("power", [1, -1])
def test_the_direction_of_weights_does_not_depend_on_their_name(path, name, power):
    wanted = open_contacts(path).weights
    set_weights(path, **{name: wanted**power})
    np.testing.assert_allclose(open_contacts(path).weights, wanted)


def test_cis_only_weights_are_replaced_when_trans_is_used(path):
    cis, _ = cooler.balance_cooler(cooler.Cooler(str(path)), cis_only=True)
    set_weights(path, weight=cis)
    np.testing.assert_allclose(open_contacts(path).weights, cis)
    contacts = open_contacts(path, trans=True)
    sums = np.nansum(np.triu(dense(contacts), 2) * np.outer(contacts.weights, contacts.weights), 0)
    sums += np.nansum(np.triu(dense(contacts), 2) * np.outer(contacts.weights, contacts.weights), 1)
    np.testing.assert_allclose(sums[np.isfinite(contacts.weights)], 1, rtol=1e-3)


def test_a_missing_resolution_is_coarsened_from_a_divisor(path, tmp_path, monkeypatch):
    monkeypatch.setattr("genofold.contacts.formats._PIXELS_AT_ONCE", 30_000)
    cooler.coarsen_cooler(str(path), str(tmp_path / "coarse.cool"), 3, 10**6)
    wanted = cooler.Cooler(str(tmp_path / "coarse.cool")).matrix(balance=False)[:]
    np.testing.assert_array_equal(dense(open_contacts(path, 1_500_000)), wanted)
    np.testing.assert_array_equal(dense(open_contacts(path).coarsen(3)), wanted)


def test_written_maps_read_back(path, tmp_path):
    fine = open_contacts(path)
    coarse = balance(fine.coarsen(2))
    write_mcool(tmp_path / "a.mcool", [fine, coarse])
    assert cooler.fileops.is_multires_file(str(tmp_path / "a.mcool"))
    by_uri = open_contacts(f"{tmp_path}/a.mcool::/resolutions/1000000")
    for found in (by_uri, open_contacts(tmp_path / "a.mcool", 1_000_000)):
        np.testing.assert_array_equal(dense(found), dense(coarse))
        np.testing.assert_allclose(found.weights, coarse.weights)
    with pytest.raises(InputError, match="500000, 1000000"):
        open_contacts(tmp_path / "a.mcool", 750_000)


def test_hic_files_open(shared):
    import hictkpy

    path = shared / "data/formats/test.hg19.2500kb.hic"
    contacts = open_contacts(path, 2_500_000)
    np.testing.assert_array_equal(dense(contacts), hictkpy.File(path, 2_500_000).fetch().to_numpy())
    partial = open_contacts(shared / "data/formats/chr21_22.hg19.50kb.hic")
    assert partial.covered() == ["21", "22"]


def test_a_cell_of_a_scool_opens_by_name(shared):
    path = shared / "data/single_cell/mouse5.mm9.100kb.scool"
    with pytest.raises(InputError, match="FILE::GROUP"):
        MapFile(path)
    uri = f"{path}::{cooler.fileops.list_scool_cells(str(path))[0]}"
    assert MapFile(uri).raw().counts.sum() == cooler.Cooler(uri).pixels()[:]["count"].sum()


def test_a_blacklist_masks_the_bins_it_touches(path):
    contacts = replace(open_contacts(path), weights=np.ones(983))
    masked = contacts.masked([Interval("chr2", 499_999, 1_000_000), Interval("chr9", 0, 9)])
    assert np.flatnonzero(np.isnan(masked.weights)).tolist() == [498, 499]


def test_unusable_files_are_refused(path, tmp_path):
    from scipy import sparse

    (tmp_path / "text.cool").write_text("chr1\t0\t10\n")
    (tmp_path / "cut.cool").write_bytes(path.read_bytes()[:100_000])
    write_cooler(tmp_path / "empty.cool", from_sparse({"a": 50}, 10, sparse.coo_array((5, 5))))
    causes = {"text": "not a .cool", "cut": "damaged", "empty": "no contacts", "no": "not found"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            open_contacts(tmp_path / f"{name}.cool")
    with pytest.raises(InputError, match="no weights named 'VC'"):
        open_contacts(path, weight="VC")
