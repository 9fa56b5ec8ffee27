import subprocess
import sys

import numpy as np
import pytest
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser

from genofold.cli import catalog
from genofold.cli.launch import configure
from genofold.cli.overrides import quote
from genofold.errors import InputError
from genofold.orca.geometry import Geometry


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("region=chr9:110,404,000-111,404,000", "chr9:110,404,000-111,404,000"),
        ("genome=my genomes/é (1)'s>a=b,c~.fa", "my genomes/é (1)'s>a=b,c~.fa"),
        ("out=2024", "2024"),
        ("region='chr1:1-2'", "chr1:1-2"),
        ("data.test=[1, chr2:1,000-2,000,é]", [1, "chr2:1000-2000", "é"]),
        ("tracks=[]", []),
        ("stage=2", 2),
        ("zoom=null", None),
    ],
)
def test_hydra_reads_what_was_typed(typed, value):
    assert OverridesParser.create().parse_override(quote(typed, multirun=False)).value() == value


def test_sweeps_split_between_regions_and_not_inside_them():
    typed = quote("region=chr1:1,000-2,000,chr2:0-9", multirun=True)
    assert typed == "region='chr1:1000-2000','chr2:0-9'"


def test_help_imports_nothing_heavy():
    code = "from genofold.cli.main import main, sys; main(); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", code, "--help"], text=True).split()
    assert "predict" in words and not {"torch", "hydra", "numpy"} & set(words)


@pytest.mark.parametrize("command", catalog.commands())
def test_every_command_explains_itself(genofold, command):
    assert f"usage: genofold {command}" in genofold(command, "--help").stdout
    shown = genofold(command, "device=cpu", "precision=32", "--cfg", "job").stdout
    assert yaml.safe_load(shown)["device"] == "cpu"


@pytest.mark.parametrize(
    ("command", "experiment"),
    [(c, name) for c in catalog.commands() if c != "demo" for name in catalog.experiments(c)],
)
def test_every_job_of_every_experiment_composes(command, experiment):
    hydra = yaml.safe_load(catalog.experiments(command)[experiment].read_text()).get("hydra", {})
    swept = hydra.get("sweeper", {}).get("params", {})
    choices = [f"{key}={v}" for key in swept.keys() - {"seed"} for v in swept[key].split(",")]
    needs = {
        "finetune": ["init=m", "data.genome=g", "data.contacts=c"],
        "orca_paper": ["model=m", "genome=g"],
    }
    jobs = [
        configure(
            command,
            f"experiment={experiment}",
            "out=o",
            "hydra.mode=RUN",
            choice,
            *needs.get(experiment, []),
        ).keywords
        for choice in choices or ["device=cpu"]
    ]
    assert len({str(job) for job in jobs}) == len(jobs)
    if experiment in ("h1esc", "hff", "hctnoc"):
        assert jobs[0]["net"].geometry == Geometry()


def test_bad_input_gets_one_line(command, trained, tmp_path):
    (tmp_path / "other.fa").write_text(">chr1\nACGT\n")
    predict = ("predict", f"model={trained}/model")
    train = ("train", f"data.contacts={trained}/contacts.mcool", "net=miniature")
    faults = {
        "genome not found": (*predict, "genome=none.fa"),
        "unknown chromosome 'chr99'": (*predict, f"genome={trained}/genome.fa", "region=chr99"),
        "different assemblies: chr1": (*train, f"data.genome={tmp_path}/other.fa"),
        "impossible geometry": (*train, "data.genome=x", "net.geometry.map_size=33"),
        "missing genome=": predict,
        "no setting 'regoin'; did you mean region?": (*predict, "regoin=chr1"),
        "did you mean stage1.steps?": ("train", "experiment=debug", "stage1.step=3"),
        "choose from ablations, debug": ("train", "experiment=yest"),
        "less than or equal to 32": ("compartments", "contacts=none.cool", "states=33"),
    }
    for cause, arguments in faults.items():
        said = command(*arguments, f"out={tmp_path}/out", ok=False)
        lines = [line for line in said.splitlines() if not line.startswith("Indexing")]
        assert len(lines) == 1 and cause in lines[0], said


def test_a_sweep_gives_each_job_a_folder_and_overwrites_nothing(genofold, trained, tmp_path):
    inputs = ("predict", f"model={trained}", f"genome={trained}/genome.fa")
    said = genofold(*inputs, "-m", "region=chr1:0-1,600,chr2:1,000-2,600", f"out={tmp_path}").stdout
    assert [np.load(tmp_path / job / "maps.npz")["starts"][0] for job in "01"] == [0, 1_000]
    assert yaml.safe_load((tmp_path / "1/config.yaml").read_text())["region"] == "chr2:1000-2600"
    assert said.splitlines()[-1].endswith(f"maps.npz, maps.png in {tmp_path}/1")
    refused = genofold(*inputs, "region=chr3", f"out={tmp_path}/1", ok=False)
    assert "overwrite=true" in refused.stderr


def test_a_mistyped_command_gets_a_suggestion(genofold):
    assert "did you mean summarize?" in genofold("summarise", ok=False).stderr


def test_the_same_call_may_run_again_from_python_and_another_may_not(tmp_path):
    job = ("simulate", "simulation=tiny", f"out={tmp_path}")
    assert configure(*job)().lengths == configure(*job)().lengths
    with pytest.raises(InputError, match=r"differs in simulation\.seed"):
        configure(*job, "simulation.seed=1")
