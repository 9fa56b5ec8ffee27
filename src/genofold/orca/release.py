"""Translating the published Orca release into a model. No other code knows its names."""

import io
import pickle
import re
import tarfile
import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
import torch
from torch import Tensor, nn

from genofold.contacts.expected import Expected
from genofold.errors import InputError, listing
from genofold.orca.architecture import Architecture
from genofold.orca.layers import Block
from genofold.orca.model import Model, Provenance
from genofold.orca.network import Blueprint, Network

NOTICE = (
    "These weights are from Orca (Zhou, Nat Genet 2022) and are for academic use only; "
    "genofold's MIT licence does not cover them."
)


@dataclass(frozen=True)
class _Published:
    curves: str
    stages: tuple[int, ...]
    architecture: Architecture


_MODELS = {
    "h1esc": _Published("4DNFI9GMP2J8", (1, 2, 3), Architecture()),
    "hff": _Published("4DNFI643OYP9", (1, 2, 3), Architecture()),
    "hctnoc": _Published(
        "4DNFILP99QJS.HCT_auxin6h",
        (2,),
        Architecture(top_down=False, parent_upsampling="nearest", add_local_decoder=False),
    ),
}
_CURVES = {1: ["res1000"], 2: ["res4000"], 3: ["res32000.mono", "res32000.trans"]}
_LEVELS = {2: (32, 16, 8, 4, 2, 1), 3: (256, 128, 64, 32)}
_SPLITS = {"validation": ("chr8",), "test": ("chr9", "chr10")}

State = dict[str, Tensor]


def import_release(release: Path, cell_type: str) -> Model:
    """Read one cell type from the release: a folder, a tar archive or a zip archive."""
    if cell_type not in _MODELS:
        raise InputError(f"the release has no {cell_type!r}; choose from {listing(_MODELS)}")
    published = _MODELS[cell_type]
    weight_files = {"net0": f"orca_{cell_type}.net0.statedict"}
    for stage in set(published.stages) & set(_LEVELS):
        prefix = f"orca_{cell_type}" + ("_256m" if stage == 3 else "")
        for part in ("net", *(f"d{level}" for level in _LEVELS[stage])):
            weight_files[f"{stage}.{part}"] = f"{prefix}.{part}.statedict"
    curve_files = {
        stage: [f"{published.curves}.rebinned.mcool.expected.{end}.npy" for end in _CURVES[stage]]
        for stage in published.stages
    }
    wanted = [*weight_files.values(), *(name for names in curve_files.values() for name in names)]
    files = _read_files(release, wanted)
    states = {part: _state(name, files[name]) for part, name in weight_files.items()}
    tracks = range(len(states["net0"].get("final_1d.3.bias", ())))
    blueprint = Blueprint(
        architecture=published.architecture,
        stages=published.stages,
        cell_types=(cell_type,),
        tracks=tuple(f"track{index + 1}" for index in tracks),
    )
    network = Network(blueprint)
    try:
        _translate(network, states)
    except (ValueError, RuntimeError) as error:
        raise InputError(f"the weights in {release} are not those of Orca's {cell_type}") from error
    expected: dict[int, tuple[Expected, ...]] = {}
    for stage, names in curve_files.items():
        curves = [np.exp(np.load(io.BytesIO(files[name])).astype(float)) for name in names]
        # Only stage 3 has a trans value, which is then its last array.
        trans = float(curves[-1].ravel()[-1])
        expected[stage] = (Expected(blueprint.geometry.resolution(stage), curves[0], trans),)
    provenance = Provenance(splits=dict(_SPLITS), notice=NOTICE)
    return Model(network.eval(), expected, provenance)


def _read_files(release: Path, names: Collection[str]) -> dict[str, bytes]:
    """The files of those names, wherever they lie in the release. Nothing is unpacked."""
    if not release.exists():
        raise InputError(f"Orca release not found: {release}")
    found = {}
    try:
        if release.is_dir():
            found = {p.name: p.read_bytes() for p in release.rglob("*") if p.name in names}
        elif release.suffix == ".zip":
            with zipfile.ZipFile(release) as zipped:
                paths = {PurePosixPath(path).name: path for path in zipped.namelist()}
                found = {name: zipped.read(paths[name]) for name in names if name in paths}
        else:
            with tarfile.open(release, "r|*") as archive:
                for member in archive:
                    name = PurePosixPath(member.name).name
                    if name in names and member.isfile() and (file := archive.extractfile(member)):
                        found[name] = file.read()
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise InputError(f"{release} is not a whole tar or zip archive: {error}") from error
    if missing := [name for name in names if name not in found]:
        raise InputError(f"{release} lacks {listing(missing, 3)}")
    return found


def _state(name: str, content: bytes) -> State:
    try:
        state = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"{name} is damaged, or holds more than tensors") from error
    return {re.sub(r"^(module\.)+", "", key): value for key, value in state.items()}


def _translate(network: Network, states: dict[str, State]) -> None:
    base = states["net0"]
    for depth, block in enumerate(network.encoder(1).blocks, 1):
        _fill_block(block, base, f"conv{depth}")
    if network.local is not None:
        _fill_trunk(network.local.trunk, base, "convtwos.0")
    if network.tracks is not None:
        _fill(network.tracks, base, "final_1d")
    for stage in map(int, network.cascades):
        cascade, pyramid = network.cascade(stage), states[f"{stage}.net"]
        for index, block in enumerate(cascade.pyramid.up):
            _fill_block(block, pyramid, f"blocks.{index}")
        for index, block in enumerate(cascade.pyramid.down):
            _fill_block(block, pyramid, f"blocks.{index}", prefix="down")
        for level, decoder in zip(_LEVELS[stage], cascade.decoders, strict=True):
            state, top = states[f"{stage}.d{level}"], level == _LEVELS[stage][0]
            _fill_block(decoder.get_submodule("mix"), state, "combinerD")
            _fill_trunk(decoder.get_submodule("trunk"), state, "convtwos.0" if top else "combiner")


def _fill_trunk(trunk: nn.Module, state: State, first: str) -> None:
    for index, unit in enumerate(trunk.get_submodule("units").children()):
        _fill_block(unit, state, f"convtwos.{index}" if index else first)
    _fill(trunk.get_submodule("head"), state, "final")


def _fill_block(block: nn.Module, state: State, name: str, prefix: str = "") -> None:
    assert isinstance(block, Block)
    _fill(block.linear, state, f"{prefix}l{name}")
    _fill(block.relu, state, f"{prefix}{name}")


def _fill(module: nn.Module, state: State, name: str) -> None:
    """Copy the published Sequential `name`, whose layers come in the same order as ours."""
    keys = [key for key in state if key.startswith(f"{name}.")]
    indices = sorted({int(key.split(".")[-2]) for key in keys})
    layers = [m for m in module.modules() if isinstance(m, nn.Conv2d | nn.BatchNorm2d)]
    for index, layer in zip(indices, layers, strict=True):
        own = {key.split(".")[-1]: state[key] for key in keys if key.startswith(f"{name}.{index}.")}
        if own["weight"].ndim == 3:
            own["weight"] = own["weight"].unsqueeze(2)
        layer.load_state_dict(own)
