"""A trained model, and the folder that stores it."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import TypeAdapter
from safetensors.torch import load, save

from genofold.contacts.expected import Expected
from genofold.contacts.targets import Recipe
from genofold.errors import InputError, require_file
from genofold.files import atomic, write_json
from genofold.orca.network import Blueprint, Network

FORMAT_VERSION = 1
_CARD, _WEIGHTS, _CURVES = "model.json", "weights", "expected"


@dataclass(frozen=True)
class Provenance:
    """What a model learnt from."""

    recipe: Recipe = field(default_factory=Recipe)
    assembly: dict[str, int] = field(default_factory=dict)
    splits: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The regions of `train`, `validation` and `test`."""
    data: dict[str, Any] = field(default_factory=dict)
    """The training's data settings, so that `evaluate` can find the same files."""
    notice: str = ""


@dataclass(frozen=True, eq=False)
class Model:
    """All that prediction needs. `expected` holds each stage's curve for each cell type."""

    network: Network
    expected: dict[int, tuple[Expected, ...]]
    provenance: Provenance = field(default_factory=Provenance)

    @property
    def blueprint(self) -> Blueprint:
        return self.network.blueprint

    def save(self, folder: Path) -> None:
        curves = {
            f"stage{stage}.{output}.{part}": torch.from_numpy(np.array(getattr(curve, part), float))
            for stage in self.blueprint.stages
            for output, curve in enumerate(self.expected[stage])
            for part in ("cis", "trans")
        }
        weights = {
            key: value.cpu().contiguous() for key, value in self.network.state_dict().items()
        }
        checksums = {}
        for name, content in ((_WEIGHTS, save(weights)), (_CURVES, save(curves))):
            checksums[name] = hashlib.sha256(content).hexdigest()
            with atomic(_file(folder, name, checksums[name])) as partial:
                partial.write_bytes(content)
        card = {
            "format_version": FORMAT_VERSION,
            **asdict(self.blueprint),
            **asdict(self.provenance),
        }
        write_json(folder / _CARD, card | {"sha256": checksums})
        for name, checksum in checksums.items():
            for stale in {*folder.glob(f"{name}.{'[0-9a-f]' * 8}.safetensors")} - {
                _file(folder, name, checksum)
            }:
                stale.unlink()


def _file(folder: Path, name: str, checksum: str) -> Path:
    """Named by its content, so that renaming the card replaces one whole model by another."""
    return folder / f"{name}.{int(checksum[:8], 16):08x}.safetensors"


def load_model(folder: Path) -> Model:
    """Open a model folder, or the output folder of the run that holds it as `model/`."""
    if (folder / "model" / _CARD).is_file():
        folder = folder / "model"
    require_file(folder / _CARD, "model")
    try:
        card = json.loads((folder / _CARD).read_text(encoding="utf-8-sig"))
        if card["format_version"] > FORMAT_VERSION:
            raise ValueError(f"its format, {card['format_version']}, needs a newer genofold")
        blueprint = TypeAdapter(Blueprint).validate_python(card)
        provenance = TypeAdapter(Provenance).validate_python(card)
        weights, curves = (
            _read(folder, name, card["sha256"][name]) for name in (_WEIGHTS, _CURVES)
        )
    except (ValueError, KeyError, TypeError, OSError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"cannot open the model in {folder}: {reason}") from error
    network = Network(blueprint)
    network.load_state_dict(weights)
    expected = {
        stage: tuple(
            Expected(
                blueprint.geometry.resolution(stage),
                curves[f"stage{stage}.{output}.cis"].numpy(),
                curves[f"stage{stage}.{output}.trans"].item(),
            )
            for output in range(len(blueprint.cell_types))
        )
        for stage in blueprint.stages
    }
    return Model(network.eval(), expected, provenance)


def _read(folder: Path, name: str, checksum: str) -> dict[str, torch.Tensor]:
    path = _file(folder, name, checksum)
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != checksum:
        raise ValueError(f"{path.name} is damaged, or belongs to another model")
    return load(content)
