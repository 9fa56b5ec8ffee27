import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.differences import measure
from genofold.contacts.balance import balance
from genofold.contacts.samples import on_common_bins, read_sheet
from genofold.contacts.write import write_cooler
from genofold.degeco.differences import compare_conditions
from genofold.degeco.fit import Fit
from genofold.degeco.generate import sample_map, with_states
from genofold.degeco.planted import planted_fit
from genofold.degeco.settings import Settings
from genofold.errors import InputError
from genofold.genome.intervals import Interval
from genofold.workflows.compartments import compartments

TRUTH = planted_fit({"chr1": 900_000, "chr2": 600_000}, 10_000, 2, np.random.default_rng(0))
ROWS = [("a1", "a"), ("../b 1", "b"), ("a2", "a"), ("b2", "b")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Four maps of unequal depth. In condition b, 50 kb are in the other state."""
    folder, rng = tmp_path_factory.mktemp("samples"), np.random.default_rng(1)
    first = int(pd.Series(TRUTH.state_probabilities[:90, 0]).rolling(5).max().argmin()) - 4
    changed = with_states(TRUTH, Interval("chr1", first * 10_000, (first + 5) * 10_000), [0.9, 0.1])
    for index, (_, condition) in enumerate(ROWS):
        reads = sample_map(changed if condition == "b" else TRUTH, (4 + index) * 10**5, rng)
        write_cooler(folder / f"{index}.cool", balance(reads))
    (folder / "changed").write_text(str(first * 10_000))
    return folder


def sheet(folder, order):
    lines = [f"{ROWS[index][0]}\t{ROWS[index][1]}\t{index}.cool\n" for index in order]
    (folder / "sheet.tsv").write_text("sample\tcondition\tcontacts\n" + "".join(lines))
    return folder / "sheet.tsv"


def test_a_changed_region_is_called_in_any_order_of_the_samples(genofold, folder, tmp_path):
    genofold("compartments", f"samples={sheet(folder, range(4))}", "states=2", f"out={tmp_path}/a")
    compartments(tmp_path / "b", samples=sheet(folder, [3, 0, 2, 1]))
    tables = [(tmp_path / out / "differences.tsv").read_text() for out in "ab"]
    assert tables[0] == tables[1] and tables[0].count("\n") == 151
    regions, start = (
        pd.read_table(tmp_path / "a/regions.tsv"),
        int((folder / "changed").read_text()),
    )
    large = regions[regions["difference"] > 0.2]
    assert large[["chrom", "start", "end"]].to_numpy().tolist() == [["chr1", start, start + 50_000]]
    assert (regions["end"] - regions["start"]).sum() <= 70_000
    fits = {path.name: Fit.load(path) for path in (tmp_path / "a/samples").iterdir()}
    assert set(fits) == {"a1", "a2", "_._b_1", "b2"}
    assert (fits["a1"].cis_weights == fits["b2"].cis_weights).all()
    assert (fits["a1"].decay != fits["b2"].decay).any()


def test_without_replicates_nothing_is_called(folder, tmp_path, caplog):
    compartments(tmp_path, samples=sheet(folder, [0, 1]), degeco=Settings(random_starts=0))
    table = pd.read_table(tmp_path / "differences.tsv")
    assert table["q_value"].isna().all() and "assuming" in caplog.text
    assert (table["status"] == "large, untested").sum() == 5


@pytest.mark.parametrize(("states", "conditions"), [(2, "aabb"), (4, "aabbcc"), (2, "aab")])
def test_p_values_are_uniform_without_differences(states, conditions):
    rng, shape = np.random.default_rng(0), (len(conditions), 6000, states)
    spread = 0.01 / np.sqrt(rng.chisquare(6, (6000, 1)) / 6) * np.arange(1, states + 1)
    noise = rng.normal(size=shape) * spread
    values = rng.dirichlet([2] * states, 6000) + noise - noise.mean(2, keepdims=True)
    found = compare_conditions(values, np.ones(shape[:2]), list(conditions), negligible=0)
    assert np.mean(found.p_values < 0.05) == pytest.approx(0.05, abs=0.015)
    assert np.mean(found.q_values < 0.05) < 0.001


def test_chromosomes_in_another_order_and_spelling_are_the_same_map():
    rng = np.random.default_rng(0)
    first = sample_map(TRUTH, 10**5, rng)
    other = sample_map(planted_fit({"2": 600_000, "1": 900_000}, 10_000, 2, rng), 10**5, rng)
    moved = on_common_bins([first, other], "ab")[1]
    assert moved.chromosomes == first.chromosomes and list(moved.chromosomes) == ["chr1", "chr2"]
    assert (
        moved.block(slice(0, 90), slice(90, 150)) == other.block(slice(60, 150), slice(0, 60))
    ).all()


@given(
    order=st.permutations(range(4)),
    columns=st.permutations(range(4)),
    delimiter=st.sampled_from("\t,;"),
    newline=st.sampled_from(["\n", "\r\n", "\n\n"]),
    above=st.sampled_from(["", "\ufeff", "My samples\n\n", "# notes\n"]),
    cell=st.sampled_from(["{}", '"{}"', " {} "]),
)
def test_a_sheet_reads_alike_however_it_was_saved(
    folder, order, columns, delimiter, newline, above, cell
):
    rows = [("Sample", "CONDITION", "contacts", ""), *((*ROWS[i], f"{i}.cool", "x") for i in order)]
    lines = [delimiter.join(cell.format(row[column]) for column in columns) for row in rows]
    (folder / "saved.csv").write_bytes((above + newline.join(lines)).encode())
    assert read_sheet(folder / "saved.csv") == read_sheet(sheet(folder, range(4)))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("A1\tb\t2.cool", "line 4: the sample has the name of line 2"),
        ("c\tb\t0.cool", "line 4: the sample has the map of line 2"),
        ("c\tB\t2.cool", "'B' is also written 'b'"),
        ("c\tb.\t2.cool", "'b.' is also written 'b'"),
        ("c\td\tb\t2.cool", "line 4: there are more cells than titles"),
        ("c\t\t2.cool", "line 4: there is no condition"),
        ("c\tb\tnone.cool", "line 4: contact map not found"),
    ],
)
def test_a_faulty_sheet_names_its_line(folder, row, cause):
    path = sheet(folder, [0, 1])
    path.write_text(path.read_text() + row)
    with pytest.raises(InputError, match=cause):
        read_sheet(path)


@pytest.mark.slow
def test_power_and_false_discoveries_at_the_real_noise(shared):
    found = measure(sorted((shared / "data/bulk").glob("*chr22.50kb.cool")), 20)
    print(found)
    assert found["power"] >= 0.8 and found["fdr"] <= 0.05 and found["null_calls"] < 1
    assert found["crossed_calls"] <= 0.01 * found["bins"]
