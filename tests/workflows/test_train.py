import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse

from genofold.cli.launch import configure
from genofold.contacts.matrix import from_sparse
from genofold.contacts.read import open_contacts
from genofold.contacts.write import write_cooler
from genofold.errors import InputError
from genofold.orca.layers import weights_digest
from genofold.orca.model import load_model
from genofold.training.modules import StageModule
from genofold.workflows.evaluate import evaluate


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def test_training_reports_every_level_of_every_stage(trained):
    found = metrics(trained)
    levels = ["1/1600", "2/1600", "2/3200", "2/6400", "3/6400", "3/12800"]
    for name in ("pearson", "spearman", "subtracted_pearson", "region_pearson/tss-tss"):
        for level in levels:
            assert -1 <= found[f"test/{name}/stage{level}/type_b"] <= 1
    assert -1 <= found["test/trans_pearson/stage3/12800/no_cohesin"] <= 1
    assert 0 <= found["test/auroc/anchor+"] <= 1 and found["world_size"] == 1
    assert set(pd.read_table(trained / "windows.tsv")["chrom"]) == {"chr2", "chr3"}


def test_later_stages_leave_earlier_ones_as_they_were(trained):
    first, second, final = (
        load_model(folder).network.state_dict()
        for folder in sorted((trained / "checkpoints").iterdir())
    )
    for earlier in (first, second):
        torch.testing.assert_close({key: final[key] for key in earlier}, earlier, atol=0, rtol=0)


def test_evaluate_needs_only_the_model(trained, tmp_path):
    job = configure("evaluate", f"model={trained}/model", f"out={tmp_path}", "stages=[2]")
    found = job(evaluation=replace(job.keywords["evaluation"], stride=2)).metrics
    wanted = {key: value for key, value in metrics(trained).items() if "/stage2/" in key}
    assert pd.Series(found).equals(pd.Series(wanted, dtype=float))
    one_map = {"contacts": trained / "contacts.type_b.mcool", "cell_type": "type_b"}
    assert set(evaluate(trained, tmp_path, one_map, (1,)).levels["cell_type"]) == {"type_b"}
    with pytest.raises(InputError, match="the model was trained on chr4"):
        evaluate(trained, tmp_path, {"test": ["chr4:0-5000"]})


@pytest.mark.parametrize("encoder", ["frozen", "trained"])
def test_a_stage_starts_from_a_given_model(trained, train, encoder):
    before = load_model(trained).network
    after = train(
        f"init={trained}", "stages=[2]", f"stage2.encoder={encoder}", "stage2.average_last=0.5"
    )
    assert after.blueprint.stages == (1, 2)
    after = after.network
    assert weights_digest(after.encoder(1)) == weights_digest(before.encoder(1))
    assert weights_digest(after.local) == weights_digest(before.local)
    assert weights_digest(after.cascade(2)) != weights_digest(before.cascade(2))
    changed = {
        key.rpartition(".")[2]
        for key, value in after.encoder(2).state_dict().items()
        if not value.equal(before.encoder(1).state_dict()[key])
    }
    assert changed == ({"weight", "bias"} if encoder == "trained" else set())


def test_weights_are_averaged_over_the_last_steps(train, monkeypatch):
    seen = []

    def note(module, *_):
        seen.append(module.network.local.trunk.head[1].conv.weight.detach().clone())

    monkeypatch.setattr(StageModule, "on_train_batch_end", note)
    model = train("stages=[1]", "stage1.average_last=0.5")
    found = model.network.local.trunk.head[1].conv.weight
    torch.testing.assert_close(found, torch.stack(seen[3:]).mean(0), atol=1e-7, rtol=0)


def test_an_interrupted_run_resumes_to_the_same_weights(train, monkeypatch):
    options = ("stages=[1,2]", "stage1.average_last=0.9", "net.architecture.dropout=0.2")
    wanted, steps, stops = train(*options, out="whole"), [], [(1, 4), (2, 3)]

    def note(module, *_):
        if (module.stage, module.global_step) in stops:
            raise OSError(stops.pop(0))
        steps.append((module.stage, module.global_step))

    monkeypatch.setattr(StageModule, "on_train_batch_start", note)
    while stops:
        with pytest.raises(OSError):
            train(*options)
    assert weights_digest(train(*options).network) == weights_digest(wanted.network)
    assert steps.count((1, 0)) == steps.count((2, 0)) == 1


def test_a_run_resumes_on_copies_of_its_files(trained, train, tmp_path):
    train("stages=[1]")
    saved = (weights := tmp_path / "run/checkpoints/stage1/model/model.json").stat().st_mtime_ns
    train("stages=[1]", f"data.genome={shutil.copy(trained / 'genome.fa', tmp_path)}")
    assert weights.stat().st_mtime_ns == saved


def test_another_config_or_a_damaged_checkpoint_stops_and_changes_nothing(train, tmp_path):
    first, folder = train("stages=[1]"), tmp_path / "run/checkpoints/stage1"
    shutil.rmtree(folder / "model")
    content = bytearray((folder / "last.ckpt").read_bytes())
    content[3000:9000] = bytes(6000)
    (folder / "last.ckpt").write_bytes(content)
    for overrides, cause in [(["stage1.jitter=7"], r"another stage1\.jitter"), ([], "is damaged")]:
        with pytest.raises(InputError, match=cause):
            train("stages=[1]", *overrides)
        assert (folder / "last.ckpt").read_bytes() == content
        assert weights_digest(load_model(tmp_path / "run").network) == weights_digest(first.network)
    anew = train("stages=[1]", "stage1.jitter=7", overwrite=True)
    assert weights_digest(anew.network) != weights_digest(first.network)


def test_the_papers_schedule_lowers_its_rate_alike_after_a_resume(train, monkeypatch):
    options = ("stages=[1]", "optimizer=sgd", "stage1.steps=16", "stage1.validate_every=1")
    rates, stops = [], [8]

    def note(module, *_):
        if module.global_step in stops:
            raise OSError(stops.pop())
        rates.append(module.optimizers().param_groups[0]["lr"])

    monkeypatch.setattr(StageModule, "on_train_batch_start", note)
    monkeypatch.setattr(StageModule, "report", lambda module, *_: setattr(module, "score", 0.5))
    with pytest.raises(OSError):
        train(*options)
    train(*options)
    assert rates == pytest.approx([0.002] * 12 + [0.0018] * 4)


@pytest.mark.parametrize("precision", ["32", "bf16"])
def test_accumulation_sees_the_same_windows_in_every_stage(train, monkeypatch, precision):
    seen = []
    monkeypatch.setattr(StageModule, "on_train_batch_start", lambda _, b, i: seen.append(b.name))
    steps = [f"stage{stage}.steps=2" for stage in "123"]
    train(*steps, f"precision={precision}", "trainer.accumulate=2", "stage2.encoder=frozen")
    halves, seen = seen, []
    train(*steps, out="whole")
    assert [[*a, *b] for a, b in zip(halves[::2], halves[1::2], strict=True)] == [*map(list, seen)]


def test_the_papers_optimiser_runs_and_a_diverging_run_names_its_window(trained, train):
    job = configure("train", "experiment=h1esc").keywords
    paper = [f"optimizer.{key}={value}" for key, value in vars(job["optimizer"]).items()]
    assert train("stages=[1,2]", *paper).blueprint.stages == (1, 2)
    with pytest.raises(InputError, match=r"not finite at step \d of stage 1, on chr\d:\d+"):
        train("stages=[1]", *paper, "optimizer.rate=1e30", out="diverging")


def test_maps_that_cannot_teach_are_refused(trained, train, tmp_path):
    contacts = open_contacts(trained / "contacts.mcool", 100)
    blocks = [np.triu(contacts.block(bins, bins)) for bins in contacts.extents.values()]
    for name, parts, cause in [
        ("cis", blocks, "needs trans contacts"),
        ("flat", [np.triu(np.ones_like(block)) for block in blocks], "same value"),
    ]:
        upper = sparse.block_diag(parts, "csr")
        write_cooler(tmp_path / f"{name}.cool", from_sparse(contacts.chromosomes, 100, upper))
        with pytest.raises(InputError, match=cause):
            train(f"data.contacts={tmp_path}/{name}.cool")


def test_chromosome_spelling_and_extra_contigs_change_nothing(trained, train, tmp_path):
    text = (trained / "genome.fa").read_text().replace(">chr", ">").lower()
    (tmp_path / "bare.fa").write_text(">MT\nACGT\n" + text + ">scaffold:1\nAC\n")
    models = [train("stages=[1]", out="a"), train("stages=[1]", f"data.genome={tmp_path}/bare.fa")]
    assert len({weights_digest(model.network) for model in models}) == 1


def test_the_demo_writes_one_page_that_says_it_is_simulated(trained, tmp_path):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    configure("demo", "experiment=debug", "stages=[1,2]", f"out={tmp_path}", "overwrite=true")()
    page = (tmp_path / "report.html").read_text()
    assert "simulated" in page and page.count("<img") == page.count('src="data:image/png') == 4


@pytest.mark.slow
def test_the_demo_learns_every_level(demo):
    scores = [r for key, r in metrics(demo).items() if key.startswith("test/pearson/")]
    assert len(scores) == 21 and min(scores) >= 0.6
