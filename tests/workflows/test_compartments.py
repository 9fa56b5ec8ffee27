import json
import os
import signal
from dataclasses import replace

import cooler
import numpy as np
import pandas as pd
import pytest
import torch

from genofold.cli import catalog
from genofold.cli.launch import configure
from genofold.contacts.matrix import ContactMap
from genofold.contacts.write import write_cooler
from genofold.degeco.fit import Fit, bin_table
from genofold.degeco.generate import sample_map
from genofold.degeco.planted import planted_fit
from genofold.degeco.problem import Problem
from genofold.degeco.search import Search, solve
from genofold.degeco.settings import PAPER, Settings
from genofold.errors import InputError
from genofold.genome.binned import read_track, write_bigwig
from genofold.training.degeco import fit_compartments

QUICK = ("degeco.spectral_starts=1", "degeco.random_starts=0")
LENGTHS = {"chr1": 700_000, "chr2": 595_000, "chr3": 400_000}
TRUTH = planted_fit(LENGTHS, 10_000, 2, np.random.default_rng(0))
MAP = sample_map(TRUTH, 500_000, np.random.default_rng(0))
COMMANDS = [name for name in catalog.commands() if name.startswith(("compartments", "degeco"))]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, genofold):
    """A map with an empty contig, a track of its second state, and their fit in `fit`."""
    folder = tmp_path_factory.mktemp("compartments")
    indptr, weights = np.append(MAP.indptr, MAP.indptr[-1]), np.append(MAP.weights, np.nan)
    padded = ContactMap(LENGTHS | {"chrUn": 900}, 10_000, indptr, MAP.columns, MAP.counts, weights)
    write_cooler(folder / "map.cool", padded)
    write_bigwig(folder / "active.bw", LENGTHS, 10_000, TRUTH.state_probabilities[:, 1])
    (folder / "bad.bed").write_text("1\t100000\t120000\n")
    keys = "contacts=map.cool", "track=active.bw", "blacklist=bad.bed", "out=fit", "logger=wandb"
    assert "without data: chrUn" in genofold("compartments", *keys, *QUICK, cwd=folder).stderr
    return folder


@pytest.fixture
def run(folder, tmp_path, monkeypatch):
    """Run a command in this process, and return its metrics."""
    monkeypatch.chdir(folder)

    def command(name, *keys):
        configure(name, *keys, f"out={tmp_path}", "overwrite=true")()
        path = tmp_path / "metrics.json"
        return json.loads(path.read_text()) if path.exists() else {}

    return command


def test_the_outputs_agree_with_each_other_and_the_truth(folder):
    out = folder / "fit"
    assert all((out / name).exists() for name in catalog.commands()["compartments"]["outputs"])
    table, stored = pd.read_table(out / "states.tsv"), np.load(out / "fit.npz")
    assert stored["cis_lengths"].tolist() == [70, 60, 40] and stored["bin_size"] == 10_000
    assert table["status"].iloc[[9, 10, -1]].tolist() == [
        "called",
        "blacklisted",
        "masked in the map",
    ]
    assert (table["state"].isna() == (table["status"] != "called")).all()
    active = table["p_A"][:-1]
    assert (active - TRUTH.state_probabilities[:, 1]).abs().mean() < 0.05
    np.testing.assert_allclose(active, stored["state_probabilities"][:, 0], atol=1e-6)
    np.testing.assert_allclose(active, read_track(out / "tracks/state_A.bw", LENGTHS, 10_000), 1e-5)
    bed = pd.read_table(out / "states.bed", header=None)
    in_bed = (bed[2] - bed[1]).groupby(bed[3]).sum()
    assert (
        in_bed.to_dict() == (table["end"] - table["start"]).groupby(table["state"]).sum().to_dict()
    )
    assert bed[8].nunique() == 2
    metrics, logged = (
        json.loads((out / "metrics.json").read_text()),
        next(out.glob("logs/*/m*.csv")),
    )
    assert metrics["track_correlation/A"] > 0.95 and metrics["fit_seconds"] > 0
    last = pd.read_csv(logged)["log_likelihood_per_read"].iloc[-1]
    assert last == pytest.approx(metrics["log_likelihood_per_read"])
    assert list(out.glob("wandb/offline-run-*/*.wandb"))


def test_the_order_of_chromosomes_changes_nothing(run, tmp_path):
    keys = "compartments", "contacts=map.cool", "resolution=20kb", *QUICK
    first, second = (run(*keys, f"chroms={names}") for names in ("[chr1,chr3]", "[3,1]"))
    assert first["log_likelihood_per_read"] == second["log_likelihood_per_read"]
    assert "beta" in first and not first["oriented"]
    assert list(Fit.load(tmp_path).chromosomes) == ["chr1", "chr3"]


def test_a_terminated_fit_resumes(tmp_path, monkeypatch):
    problem = Problem(MAP, 2, Settings(spectral_starts=1, random_starts=1))
    checkpoint, cpu, step, steps = (
        tmp_path / "search.safetensors",
        torch.device("cpu"),
        Search.step,
        [],
    )
    expected = solve(problem)

    def terminating(search):
        steps.append(step(search))
        if len(steps) == 3:
            os.kill(os.getpid(), signal.SIGTERM)
        return steps[-1]

    monkeypatch.setattr(Search, "step", terminating)
    with pytest.raises(SystemExit, match="143"):
        fit_compartments(problem, cpu, checkpoint=checkpoint)
    with pytest.raises(InputError, match="other settings"):
        fit_compartments(replace(problem, seed=1), cpu, checkpoint=checkpoint)
    resumed = fit_compartments(problem, cpu, checkpoint=checkpoint)
    np.testing.assert_array_equal(resumed.state_probabilities, expected.state_probabilities)
    assert len(steps) > 3 and steps.count(steps[0]) == 1


def test_quality_and_affinities(run):
    found = run(
        "degeco-quality", "fit=fit", "contacts=map.cool", "labels=fit/states.bed", "samples=3"
    )
    assert abs(found["spearman"] - found["ceiling"]) < 0.03 and found["labels/adjusted_rand"] == 1
    found = run("degeco-affinities", "fit=fit", "contacts=map.cool", *QUICK)
    assert found["trans/B/B"] > found["cis/B/B"] == pytest.approx(0.4, abs=0.05)
    assert found["by_chromosome/mean/B/B"] == pytest.approx(0.4, abs=0.07)


def test_the_commands_that_refit(run):
    keys = "contacts=map.cool", "chroms=chr1", *QUICK
    found = run("degeco-depth", *keys, "shares=[0.05]", "resolutions=[10kb,20kb]")
    assert 0 < found["loss/20000/0.05"] < 0.1 and found["loss/10000/0.9"] == 0
    assert run("degeco-recovery", *keys, "reads=[50000]")["spearman/10000/50000"] > 0.95
    found = run("degeco-states", *keys, "states=[1,2]")
    assert found["held_out/10000/2"] > found["held_out/10000/1"]


def test_marks(run):
    assert run("degeco-marks", "fits=fit", "marks=[active.bw]", "test=3")["accuracy"] > 0.95


def test_mixing_reads_a_scool(run, tmp_path):
    rng, cells = np.random.default_rng(0), {}
    for number, reads in enumerate([2] + [3000] * 9):
        cell = sample_map(TRUTH, reads, rng)
        rows = np.repeat(np.arange(170), np.diff(cell.indptr))
        pixels = {"bin1_id": rows, "bin2_id": cell.columns, "count": cell.counts.astype(int)}
        cells[f"cell{number}"] = pd.DataFrame(pixels)
    cooler.create_scool(str(tmp_path / "cells.scool"), bin_table(LENGTHS, 10_000), cells)
    keys = "fit=fit", "contacts=map.cool", f"cells={tmp_path}/cells.scool", "min_distance=50kb"
    found = run("degeco-mixing", *keys, "chrom=1")
    assert found["cells"] == 9 and found["median/data"] > 0 > found["median/between_cells"]
    assert (
        pd.read_table(tmp_path / "cells.tsv")["log_ratio"].isna().tolist() == [True] + [False] * 9
    )


def test_a_generated_edit_is_found_again(run, tmp_path):
    run("degeco-generate", "fit=fit", "reads=300000", "region=chr1:300kb-400kb", "state=A")
    assert cooler.Cooler(str(tmp_path / "contacts.cool")).info["sum"] == 300_000
    run("compartments", f"contacts={tmp_path}/contacts.cool", "start=fit", "track=active.bw")
    assert np.nanmin(Fit.load(tmp_path).state_probabilities[30:40, 0]) > 0.85


@pytest.mark.parametrize(
    ("command", "name"), [(c, name) for c in COMMANDS for name in catalog.experiments(c)]
)
def test_every_experiment_composes_and_finds_its_data(command, name, shared, monkeypatch):
    monkeypatch.setenv("GENOFOLD_DATA", str(shared / "data"))
    job = configure(command, f"experiment={name}", "hydra.mode=RUN").keywords
    values = [*job.values(), *job.get("marks", {}).values()]
    assert all(os.path.exists(v) for v in values if str(v).startswith(str(shared)))  # noqa: PTH110
    assert job.get("degeco", Settings()) == Settings()


def test_the_paper_config_is_the_paper_model():
    assert configure("compartments", "contacts=x", "degeco=paper").keywords["degeco"] == PAPER


def test_bad_input_is_refused_by_name(run):
    fit, generate = ("compartments", "contacts=map.cool"), ("degeco-generate", "fit=fit")
    faults = {
        "unknown chromosome 'chr9'": (*fit, "chroms=[chr9]"),
        "every bin of chrUn is masked": (*fit, "chroms=chrUn"),
        "not both": (*fit, "track=active.bw", "genome=x.fa"),
        "no region on chr2": (*fit, "chroms=chr2", "regions=bad.bed"),
        "greater than or equal to 1": (*fit, "states=0"),
        "no state 'C'": (*generate, "region=chr1", "state=C"),
        "go together": (*generate, "region=chr1"),
        "not a fit": ("degeco-generate", "fit=bad.bed"),
        "not a .scool": (
            "degeco-mixing",
            "fit=fit",
            fit[1],
            "cells=map.cool",
            "chrom=1",
            "min_distance=0",
        ),
        "at most 1": ("degeco-depth", fit[1], "shares=[5]"),
    }
    for message, keys in faults.items():
        with pytest.raises(InputError, match=message):
            run(*keys)
