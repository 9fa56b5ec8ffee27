import json
import textwrap

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

from genofold.cli import catalog
from genofold.cli.launch import configure
from genofold.contacts.read import open_contacts
from genofold.contacts.subset import select_chromosomes
from genofold.contacts.write import write_cooler
from genofold.errors import InputError
from genofold.orca.architecture import Architecture
from genofold.orca.fused import fuse
from genofold.orca.layers import weights_digest
from genofold.orca.model import load_model
from genofold.training.metrics import Differences
from genofold.workflows.dashboard import CURVES, FIGURES, dashboard
from genofold.workflows.evaluate import evaluate
from genofold.workflows.summarize import summarize


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def test_every_ablation_changes_what_is_learnt(trained, train):
    short = ("stages=[1,2]", "stage1.steps=3", "stage2.steps=2", "evaluation.stride=20")
    data = (
        f"+data.tracks.tss={trained}/peaks.tss.bed",
        "data.test=[chr2]",
        "stage1.average_last=0.9",
    )
    names = catalog.groups("train")["ablation"]
    # A key typed on the command line would win over the ablation's.
    models = [
        train(*short, *data[: 2 + (name != "no_averaging")], f"ablation={name}", out=name)
        for name in names
    ]
    assert len({weights_digest(model.network) for model in models}) == len(names) == 11


@pytest.mark.parametrize("parts", [{"block": "plain"}, {"context": "attention"}])
def test_other_architectures_predict_as_they_train(trained, random_network, parts):
    from dataclasses import replace

    blueprint = replace(load_model(trained).blueprint, architecture=Architecture(**parts))
    network, geometry = random_network(blueprint), blueprint.geometry
    fused, codes = fuse(network, 1, torch.device("cpu")), torch.randint(5, (1, 150_000)).byte()
    with torch.no_grad():
        wanted, found = (
            each.zoom(1, [each.encoder(1)(codes)[..., -40:]], [geometry.views(1, [])], None)[0]
            for each in (network, fused)
        )
        torch.testing.assert_close(found, wanted, atol=1e-3, rtol=1e-3)
        encodings = [each.encoder(1)(codes) for each in (network, fused)]
        torch.testing.assert_close(*encodings, atol=1e-3, rtol=1e-3)


def test_a_model_cannot_name_just_any_function():
    with pytest.raises(InputError, match="genofold_MODULE:CLASS"):
        Architecture(context="os:system")


def test_a_users_folder_adds_data_an_architecture_and_a_sweep(genofold, trained, tmp_path):
    files = {
        "genofold_lab.py": """
            from torch import nn

            class Smooth(nn.Conv2d):
                def __init__(self, channels):
                    super().__init__(channels, channels, (1, 5), padding=(0, 2))
            """,
        "architecture/smooth.yaml": "# @package net.architecture\ncontext: genofold_lab:Smooth",
        "data/mine.yaml": f"""
            defaults: [custom, _self_]
            genome: {trained}/genome.fa
            contacts: {trained}/contacts.mcool
            validation: [chr1]
            test: [chr2]
            """,
        "experiments/train/mine.yaml": """
            defaults: [{override /data: mine}, {override /net: miniature}, _self_]
            stages: [1]
            stage1: {steps: 2, batch_size: 2, jitter: 0, validation_windows: 2}
            hydra: {mode: MULTIRUN, sweeper: {params: {seed: "0,1"}}}
            """,
    }
    for name, text in files.items():
        (path := tmp_path / "my lab" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
    keys = ("experiment=mine", "architecture=smooth", "out=sweep", "logger=wandb")
    genofold("train", "--config-dir", "my lab", *keys, cwd=tmp_path)
    assert "genofold_lab:Smooth" in (tmp_path / "sweep/1/model/model.json").read_text()

    key = "test/pearson/stage1/3200/sample"
    scores = [metrics(tmp_path / "sweep" / job)[key] for job in "01"]
    (row,) = summarize(tmp_path / "sweep", tmp_path / "summary").to_dict("records")
    assert row["runs"] == 2 and row[key] == pytest.approx(np.mean(scores))
    assert row[f"{key} sd"] == pytest.approx(np.std(scores, ddof=1)) and row[f"{key} sd"] > 0

    runs = [read_wandb(tmp_path / "sweep" / job) for job in "01"]
    assert [run["group"] for run in runs] == ["sweep", "sweep"] and runs[0]["id"] != runs[1]["id"]
    assert [run["config"]["seed"] for run in runs] == [0, 1]
    logged = runs[1]["history"]
    assert logged[key] == pytest.approx(scores[1]) and logged["train/windows_per_second/stage1"] > 0
    assert {"figures/validation_stage1", "figures/accuracy"} <= logged.keys()
    for section in ("Accuracy", "Losses", "Speed"):
        assert pd.Series(list(logged)).str.match(next(iter(CURVES[section].values()))).any()


def read_wandb(folder):
    """The one offline run in a folder. Its history holds each key's last value."""
    from wandb.proto.wandb_internal_pb2 import Record

    (path,) = folder.glob("wandb/offline-run-*/*.wandb")
    # A LevelDB log: after the file's header, blocks of 32 kB whose chunks have 7 bytes of header.
    content, at, pending, run = path.read_bytes(), 7, b"", {"config": {}, "history": {}}
    while at + 7 <= len(content):
        if (left := -at % 32768) in range(1, 7):
            at += left
            continue
        size, kind = int.from_bytes(content[at + 4 : at + 6], "little"), content[at + 6]
        pending, at = pending + content[at + 7 : at + 7 + size], at + 7 + size
        if kind in (1, 4):
            record, pending = Record.FromString(pending), b""
            if record.HasField("run"):
                run |= {"id": record.run.run_id, "group": record.run.run_group}
            for part, items in (("config", record.config.update), ("history", record.history.item)):
                run[part] |= {i.key or i.nested_key[0]: json.loads(i.value_json) for i in items}
    return run


def test_a_degeco_sweep_is_logged_and_summarised(genofold, trained, tmp_path):
    keys = (f"contacts={trained}/contacts.no_cohesin.mcool", "resolution=400", "logger=wandb")
    quick = ("seed=0", "states=1,2", "degeco.random_starts=0", "depth=0.5")
    genofold("compartments", "experiment=sweep_states", *keys, *quick, f"out={tmp_path}/sweep")
    table = summarize(tmp_path / "sweep", tmp_path, "held_out*").set_index("setting")
    assert table.iloc[:, 1].idxmax() == "states=2" and (tmp_path / "summary.png").exists()
    logged = read_wandb(tmp_path / "sweep/1")["history"]
    assert {"degeco/objective", *(f"figures/{name}" for name in FIGURES["deGeco"])} <= logged.keys()


def test_the_dashboard_builds_offline(tmp_path):
    dashboard(tmp_path)
    sections = json.loads((tmp_path / "dashboard.json").read_text())
    assert [section["name"] for section in sections] == list(CURVES)
    assert sections[0]["panels"][0]["metric_regex"] == "^validation/mean_pearson/"


def test_differences_follow_their_definition():
    rng, metric = np.random.default_rng(0), Differences(2, 30 * 20 * 20)
    observed = rng.normal(size=(30, 2, 20, 20)) + np.where(
        rng.random((30, 2, 20, 20)) < 0.2, np.nan, 0
    )
    predicted = np.nan_to_num(observed) + rng.normal(0, 6, observed.shape)
    for window in range(30):
        metric.update(*(torch.tensor(maps[window, None]) for maps in (predicted, observed)))
    scores = metric.compute()
    for level in (0, 1):
        x, y = (maps[:, level][np.isfinite(observed[:, level])] for maps in (predicted, observed))
        top = np.argsort(-np.abs(y))[: len(y) // 100]
        assert scores["pearson"][level] == pytest.approx(np.corrcoef(x, y)[0, 1])
        assert scores["auroc"][level] == pytest.approx(roc_auc_score(y[top] > 0, x[top]))


def test_separate_models_are_scored_as_a_shared_one_is(trained, train, tmp_path):
    for name, file in (("a", "contacts"), ("b", "contacts.no_cohesin")):
        train(
            "stages=[1]",
            f"data.contacts={trained}/{file}.mcool",
            f"data.cell_type={name}",
            out=name,
        )
    both = evaluate((tmp_path / "a", tmp_path / "b"), tmp_path / "both").metrics
    alone = evaluate(tmp_path / "b", tmp_path / "one").metrics
    assert both["test/pearson/stage1/1600/b"] == alone["test/pearson/stage1/1600/b"]
    assert -1 <= both["test/difference/pearson/stage1/1600/a-b"] <= 1
    assert -1 <= metrics(trained)["test/difference/pearson/stage2/6400/type_a-no_cohesin"] <= 1


def test_cell_types_may_cover_different_chromosomes(trained, train, tmp_path):
    whole = open_contacts(trained / "contacts.type_b.mcool", 100)
    write_cooler(tmp_path / "part.cool", select_chromosomes(whole, ["chr1", "chr3", "chr5"]))
    train("stages=[1,2]", f"data.contacts.type_b={tmp_path}/part.cool")
    scored = pd.read_table(tmp_path / "run/windows.tsv").groupby("cell_type")["chrom"].agg(set)
    assert scored["type_b"] == {"chr3"} and scored["type_a"] == {"chr2", "chr3"}


def test_a_model_of_three_cell_types_is_tuned_to_one_new_map(trained, tmp_path):
    data = (f"data.genome={trained}/genome.fa", f"data.contacts={trained}/contacts.type_b.mcool")
    splits = ("data.validation=[chr1]", "data.test=[chr2]", "data.cell_type=type_b")
    short = [
        f"stage{s}.{key}" for s in "123" for key in ("steps=2", "jitter=0", "validation_windows=2")
    ]
    job = ("experiment=finetune", f"init={trained}", f"out={tmp_path}")
    configure("train", *job, *data, *splits, *short)()
    before, after = (load_model(folder).network for folder in (trained, tmp_path))
    assert (after.blueprint.stages, after.blueprint.cell_types) == ((1, 2, 3), ("type_b",))
    old, new = (net.cascade(3).decoders[1].trunk.head[1].conv.weight for net in (before, after))
    assert 0 < (new[0] - old[1]).abs().max() < 1e-3
