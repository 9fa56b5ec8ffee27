"""Every kind of writing command, killed part-way and on a full disk."""

import sys
from pathlib import Path

import pytest

from genofold.orca.model import load_model
from tests.forked import WORKING, full_disk, killed_before_renaming

QUICK_FIT = ("resolution=400", "degeco.random_starts=0", "degeco.spectral_starts=1")
REFIT = ("contacts={data}/contacts.mcool", "chroms=[chr{seed}]", *QUICK_FIT[1:])
STORED = Path(__file__).parents[1] / "stored/v1"
JOBS = {
    "simulate": ("simulation=tiny", "simulation.seed={seed}"),
    "train": ("experiment=debug", "stages=[1]", "evaluation.stride=8", "seed={seed}"),
    "evaluate": ("model={data}", "stages=[1]", "evaluation.stride={seed}"),
    "predict": ("model={data}", "genome={data}/genome.fa", "region=chr2:{seed}k-3k", "stage=1"),
    "score": (
        "model={model}",
        "genome={data}/genome.fa",
        "variants=del:chr2:{seed}k-3k",
        "stage=1",
    ),
    "screen": ("model={model}", "genome={data}/genome.fa", "region=chr2:{seed}k-3k"),
    "compartments": ("contacts={data}/contacts.mcool", *QUICK_FIT, "chroms=[chr{seed}]"),
    "degeco-generate": ("fit={stored}/fit.npz", "reads=9000", "seed={seed}"),
    "degeco-quality": ("fit={stored}/fit.npz", "contacts={data}/contacts.mcool", "samples={seed}"),
    "degeco-states": (*REFIT, "resolution=400", "states=[1,2]"),
    "degeco-depth": (*REFIT, "resolutions=[400]", "shares=[0.5]"),
    "degeco-recovery": (*REFIT, "resolutions=[400]", "reads=[9000]"),
}


def results(out):
    files = (path for path in out.rglob("[!.]*") if path.is_file())
    return {p: p.read_bytes() for p in files if p.relative_to(out).parts[0] not in WORKING}


@pytest.mark.parametrize("name", JOBS)
def test_a_fault_loses_nothing_and_leaves_no_part(command, trained, lively, tmp_path, name):
    def job(seed):
        keys = (
            key.format(data=trained, model=lively, stored=STORED, seed=seed) for key in JOBS[name]
        )
        return name, *keys, f"out={tmp_path}"

    command(*job(1))
    first = results(tmp_path)
    assert "overwrite=true" in command(*job(2), ok=False) and results(tmp_path) == first

    again = (*job(2), "overwrite=true")
    command(*again, ok=False, before=killed_before_renaming)
    assert (
        results(tmp_path) == first and "finished: false" in (tmp_path / "config.yaml").read_text()
    )
    full = command(*again, ok=False, before=full_disk)
    assert full.splitlines()[-1].startswith("error:") and "File too large" in full
    after_fault = results(tmp_path)
    assert after_fault.keys() >= first.keys()

    command(*again)
    second = results(tmp_path)
    assert second != first and not list(tmp_path.glob(".partial-*"))
    for path, content in after_fault.items():
        # A file that was replaced holds all of the new result, which may have a time in it.
        assert content == first.get(path) or abs(len(content) - len(second[path])) < 20, path


@pytest.mark.parametrize("renamed", [1, 2])
def test_a_model_is_replaced_whole_or_not_at_all(trained, lively, tmp_path, monkeypatch, renamed):
    old, new = load_model(trained), load_model(lively)
    old.save(tmp_path)
    ways = iter([*[Path.replace] * renamed, lambda *_: sys.exit()])
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "replace", lambda *paths: next(ways)(*paths))
        new.save(tmp_path)
    assert (
        load_model(tmp_path)
        .network.local.trunk.head[1]
        .conv.bias.equal(old.network.local.trunk.head[1].conv.bias)
    )
    new.save(tmp_path)
    assert len(list(tmp_path.glob("[!.]*"))) == 3


def test_two_jobs_do_not_write_to_one_folder(command, tmp_path):
    from filelock import FileLock

    with FileLock(tmp_path / ".lock"):
        assert "another job" in command("simulate", "simulation=tiny", f"out={tmp_path}", ok=False)
