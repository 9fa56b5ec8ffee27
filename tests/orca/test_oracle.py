"""Predictions of the published code, from a release with its layout but seeded weights."""

import os
import pickle
import resource
import subprocess
import sys
import tarfile
import zipfile

import numpy as np
import pytest

from genofold.errors import InputError
from genofold.orca.layers import weights_digest
from genofold.orca.release import import_release

slow = pytest.mark.slow
CASES = [
    ("h1esc_1mb", ["region=chr3:1000000-2000000"]),
    pytest.param("h1esc_32mb", ["region=chr2:40M-72M", "zoom=51,234,567"], marks=slow),
    pytest.param("hctnoc_32mb", ["region=chr2:40M-72M", "zoom=51234567"], marks=slow),
    pytest.param("h1esc_256mb", ["region=chr2", "zoom=101234567", "stage=3"], marks=slow),
]


def peak_of_children():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e9


@pytest.fixture(scope="module")
def release(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    subprocess.run([sys.executable, shared / "oracles/orca/stand_in.py", folder], check=True)
    return folder


@pytest.mark.parametrize(("case", "arguments"), CASES)
def test_predictions_match_the_published_code(shared, release, genofold, tmp_path, case, arguments):
    model, cell_type = tmp_path / "model", case.split("_")[0]
    imported = genofold(
        "import-orca", f"release={release}", f"cell_type={cell_type}", f"out={model}"
    )
    assert "academic use only" in imported.stderr
    inputs = (f"model={model}", f"genome={release}/genome.fa", "device=cpu", "precision=32")
    genofold("predict", *inputs, *arguments, f"out={tmp_path}/maps")
    found, oracle = (
        np.load(tmp_path / "maps/maps.npz"),
        np.load(shared / "oracles/orca/expected.npz"),
    )
    wanted = oracle[f"{case}/maps"]
    np.testing.assert_array_equal(found["starts"], oracle[f"{case}/starts"])
    errors = np.sqrt(((found["maps"] - wanted) ** 2).mean((1, 2))) / wanted.std((1, 2))
    print(case, "errors", errors, "peak GB", peak_of_children())
    assert errors.max() < 2e-3
    assert "256mb" not in case or peak_of_children() < 4


def test_archives_import_as_folders_do(release, tmp_path):
    files = [path for path in release.glob("*/*") if "hct" in path.name.lower()]
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz", compresslevel=0) as archive:
        for path in files:
            archive.add(path, f"./orca/{path.relative_to(release)}")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for path in files:
            archive.write(path, path.relative_to(release))
    sources = (release, tmp_path / "a.tar.gz", tmp_path / "a.zip")
    assert len({weights_digest(import_release(path, "hctnoc").network) for path in sources}) == 1
    with pytest.raises(InputError, match=r"lacks orca_hff\.net0"):
        import_release(release, "hff")


def test_weights_that_hold_code_are_not_run(release, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for path in release.glob("*/*"):
        (tmp_path / path.name).write_bytes(pickle.dumps(MakesFolder(), protocol=2))
    with pytest.raises(InputError, match="more than tensors"):
        import_release(tmp_path, "hctnoc")
    assert not (tmp_path / "ran").exists()
