import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# The tests run in a process for each core.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["GENOFOLD_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["WANDB_MODE"] = "offline"
    if sys.platform == "linux":
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"


@pytest.fixture(scope="session")
def shared():
    """The folder that holds `data/` and `oracles/`."""
    folder = os.environ.get("GENOFOLD_TEST_DATA")
    if not folder:
        pytest.skip("GENOFOLD_TEST_DATA does not name the folder of real data and oracles")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def genofold():
    """Run the installed command in a process of its own."""

    def run(*arguments, ok=True, **options):
        command = [Path(sys.executable).with_name("genofold"), *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert (result.returncode == 0) == ok, result.stdout + result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The output of `experiment=debug`: a simulated genome, its maps and an untaught model."""
    from genofold.cli.launch import configure

    out = tmp_path_factory.mktemp("trained")
    labels = f"+data.stranded_tracks.anchor={out}/peaks.loop_anchor.bed"
    types = f"+data.region_types.tss={out}/peaks.tss.bed"
    configure("train", "experiment=debug", f"out={out}", labels, types)()
    return out


@pytest.fixture(scope="session")
def random_network():
    """Build a network whose norm layers are far from the identity."""
    import torch

    from genofold.orca.network import Network

    def build(blueprint):
        torch.manual_seed(0)
        network = Network(blueprint).eval()
        for module in network.modules():
            if isinstance(module, torch.nn.Conv2d):
                torch.nn.init.kaiming_normal_(module.weight, nonlinearity="linear")
            if isinstance(module, torch.nn.BatchNorm2d):
                for values in (module.running_mean, module.bias.data):
                    values.normal_(0, 0.2)
                for values in (module.running_var, module.weight.data):
                    values.uniform_(0.6, 1.2)
        return network

    return build


@pytest.fixture(scope="session")
def lively(trained, random_network, tmp_path_factory):
    """A model folder with random weights, whose maps respond to any change of the sequence."""
    from dataclasses import replace

    from genofold.orca.model import load_model

    folder, model = tmp_path_factory.mktemp("lively"), load_model(trained)
    replace(model, network=random_network(model.blueprint)).save(folder)
    return folder


@pytest.fixture(scope="session")
def demo(genofold, tmp_path_factory):
    """The output of `genofold demo`, for slow tests. GENOFOLD_TEST_DEMO names one to reuse."""
    if folder := os.environ.get("GENOFOLD_TEST_DEMO"):
        return Path(folder)
    out = tmp_path_factory.mktemp("demo")
    genofold("demo", f"out={out}")
    return out


@pytest.fixture
def train(trained, tmp_path):
    """Train on the files that are already simulated, and return the model."""
    from genofold.cli.launch import configure
    from genofold.orca.model import load_model

    def run(*overrides, out="run", overwrite=False):
        quick = ("evaluation.stride=8", "evaluation.trans_windows=1", "overwrite=true")
        job = configure("train", "experiment=debug", f"out={trained}", *quick, *overrides)
        job(out=tmp_path / out, simulation=None, overwrite=overwrite)
        return load_model(tmp_path / out)

    return run


@pytest.fixture
def command(tmp_path_factory):
    """Run a command line without the wait for its imports, and return what went to stderr."""
    from tests import forked

    def run(*arguments, ok=True, before=None):
        status, said = forked.run(arguments, before, tmp_path_factory.getbasetemp() / "stderr")
        assert (status == 0) == ok and "Traceback" not in said, said
        return said

    return run
